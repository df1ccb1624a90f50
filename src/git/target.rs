//! From what a user asks to review in their checkout to a base and a head.

use std::sync::Arc;

use super::{Checkout, GitError, Repository};
use crate::diff::ObjectId;

/// In order of trust that it is the branch that work is merged into.
const DEFAULT_BRANCHES: [&str; 7] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
    "refs/heads/trunk",
    "refs/heads/develop",
];

#[derive(Clone, Debug)]
pub enum Target {
    /// The working tree against its merge base with the default branch, or the last commit if that is empty.
    Current,
    Staged,
    /// The working tree against nothing.
    Everything,
    /// `BASE..HEAD`, or one commit.
    Revisions(String),
}

pub struct LocalChange {
    pub repository: Arc<Repository>,
    pub base: ObjectId,
    pub head: ObjectId,
    /// The messages of its commits, which stand in for a pull request's description.
    pub messages: String,
}

impl Checkout {
    pub async fn change(&self, target: &Target) -> Result<LocalChange, GitError> {
        let repository = self.borrow()?;
        let (base, head, last_commit) = match target {
            Target::Current => self.current(&repository).await?,
            Target::Staged => (self.find("HEAD").await?, self.staged_tree(&repository).await?, None),
            Target::Everything => (None, self.working_tree(&repository).await?, None),
            Target::Revisions(revisions) => {
                let (base, head) = self.revisions(revisions).await?;
                (base, head.clone(), Some(head))
            }
        };
        let messages = match last_commit {
            Some(last) => self.messages(base.as_ref(), &last).await?,
            None => String::new(),
        };
        let base = match base {
            Some(base) => base,
            None => repository.tree_of(Vec::new()).await?,
        };
        Ok(LocalChange { repository, base, head, messages })
    }

    /// The base, the head, and the last commit that is part of the change.
    async fn current(
        &self,
        repository: &Repository,
    ) -> Result<(Option<ObjectId>, ObjectId, Option<ObjectId>), GitError> {
        let (tree, commit, default) =
            tokio::try_join!(self.working_tree(repository), self.find("HEAD"), self.default_branch())?;
        let Some(commit) = commit else { return Ok((None, tree, None)) };
        let base = match default {
            Some((name, tip)) => self.merge_base((&name, &tip), ("HEAD", &commit)).await?,
            None => commit.clone(),
        };
        let (base_tree, committed_tree) = tokio::try_join!(self.tree_of(&base), self.tree_of(&commit))?;
        if tree == base_tree {
            return Ok((self.parent(&commit).await?, commit.clone(), Some(commit)));
        }
        Ok((Some(base), if tree == committed_tree { commit.clone() } else { tree }, Some(commit)))
    }

    async fn revisions(&self, revisions: &str) -> Result<(Option<ObjectId>, ObjectId), GitError> {
        let Some((from, to)) = revisions.split_once("...").or_else(|| revisions.split_once("..")) else {
            let commit = self.require(revisions).await?;
            return Ok((self.parent(&commit).await?, commit));
        };
        let [from, to] = [from, to].map(|name| if name.is_empty() { "HEAD" } else { name });
        let (start, head) = tokio::try_join!(self.require(from), self.require(to))?;
        Ok((Some(self.merge_base((from, &start), (to, &head)).await?), head))
    }

    async fn find(&self, revision: &str) -> Result<Option<ObjectId>, GitError> {
        let git = self.git("rev-parse").args(["--verify", "--quiet", "--end-of-options"]);
        Ok(ObjectId::parse(&git.args([format!("{revision}^{{commit}}")]).one_is_success().text().await?).ok())
    }

    async fn require(&self, revision: &str) -> Result<ObjectId, GitError> {
        let remedy = if self.shallow {
            "this clone is shallow, so fetch it with `git fetch --unshallow`"
        } else {
            "give BASE..HEAD, a commit or a pull request, or --path for files"
        };
        self.find(revision).await?.ok_or_else(|| GitError::Target(format!("no commit is named {revision:?}; {remedy}")))
    }

    async fn tree_of(&self, commit: &ObjectId) -> Result<ObjectId, GitError> {
        self.git("rev-parse").args([format!("{commit}^{{tree}}")]).id().await
    }

    async fn default_branch(&self) -> Result<Option<(String, ObjectId)>, GitError> {
        let git = self.git("for-each-ref").args(["--format=%(refname) %(objectname)"]);
        let listing = git.args(DEFAULT_BRANCHES).text().await?;
        Ok(DEFAULT_BRANCHES.iter().find_map(|wanted| {
            let tip = listing.lines().find_map(|line| line.strip_prefix(wanted)?.strip_prefix(' '))?;
            Some((wanted.splitn(3, '/').last()?.to_owned(), ObjectId::parse(tip).ok()?))
        }))
    }

    async fn merge_base(&self, from: (&str, &ObjectId), to: (&str, &ObjectId)) -> Result<ObjectId, GitError> {
        let found = self.git("merge-base").args([from.1.as_str(), to.1.as_str()]).one_is_success().text().await?;
        let remedy = if self.shallow {
            "this clone is shallow, so fetch more history with `git fetch --unshallow`"
        } else {
            "name the change as BASE..HEAD, with a base in the same history"
        };
        ObjectId::parse(&found)
            .map_err(|_| GitError::Target(format!("{} and {} have no commit in common; {remedy}", from.0, to.0)))
    }

    /// At a shallow clone's edge git says that there is none, which would make the whole repository look new. The
    /// commit's own text knows better.
    async fn parent(&self, commit: &ObjectId) -> Result<Option<ObjectId>, GitError> {
        let text = self.git("cat-file").args(["commit", commit.as_str()]).text().await?;
        let mut headers = text.lines().take_while(|line| !line.is_empty());
        let Some(parent) = headers.find_map(|line| line.strip_prefix("parent ")) else { return Ok(None) };
        self.find(parent).await?.map(Some).ok_or_else(|| {
            GitError::Target(format!(
                "this clone is shallow and lacks the parent of {}; fetch it with `git fetch --deepen=1`",
                commit.short()
            ))
        })
    }

    async fn messages(&self, base: Option<&ObjectId>, head: &ObjectId) -> Result<String, GitError> {
        let git = self.git("rev-list").args(["--max-count=20", "--reverse", "--format=%B%x00", head.as_str()]);
        let listing = git.args(base.map(|base| format!("^{base}"))).text().await?;
        // Each message follows a line that names its commit.
        let messages = listing.split('\0').filter_map(|entry| Some(entry.trim_start().split_once('\n')?.1.trim()));
        Ok(messages.collect::<Vec<_>>().join("\n\n"))
    }
}
