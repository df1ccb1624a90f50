//! From what a user asks to review in their checkout to a base and a head.

use std::sync::Arc;

use super::default_branch::DefaultBranch;
use super::diff::ObjectId;
use super::{Checkout, GitError, Repository};

#[derive(Clone, Debug)]
pub enum LocalTarget {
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
    /// What was compared, if the user may have meant something else.
    pub note: Option<String>,
}

/// The working tree, and what a review of it compares.
pub struct CurrentChange {
    pub change: LocalChange,
    /// The id of the working tree's content, which stays the same when it is committed.
    pub tree: ObjectId,
    /// The merge base, if the working tree does not differ from it. `change` is then the last
    /// commit.
    pub unchanged_from: Option<ObjectId>,
    /// The short name of the branch that it was compared with, such as `origin/main`.
    pub default_branch: Option<String>,
}

pub struct MergedCommit {
    pub id: ObjectId,
    pub title: String,
}

/// What a target resolves to.
struct Comparison {
    /// `None` is the empty tree.
    base: Option<ObjectId>,
    head: ObjectId,
    /// The last commit that is part of the change.
    last_commit: Option<ObjectId>,
    note: Option<String>,
}

impl Comparison {
    fn of_commits(base: Option<ObjectId>, head: ObjectId) -> Self {
        Self {
            base,
            last_commit: Some(head.clone()),
            head,
            note: None,
        }
    }

    fn of_uncommitted(base: Option<ObjectId>, tree: ObjectId) -> Self {
        Self {
            base,
            head: tree,
            last_commit: None,
            note: None,
        }
    }
}

impl Checkout {
    pub async fn change(&self, target: &LocalTarget) -> Result<LocalChange, GitError> {
        let repository = self.borrow()?;
        let comparison = match target {
            LocalTarget::Staged => self.staged(&repository).await?,
            LocalTarget::Everything => {
                Comparison::of_uncommitted(None, self.working_tree(&repository).await?)
            }
            LocalTarget::Revisions(revisions) => self.revisions(revisions).await?,
        };
        let is_staged = matches!(target, LocalTarget::Staged);
        self.complete(repository, comparison, is_staged).await
    }

    /// The working tree against its merge base with the default branch, or the last commit if that
    /// is empty.
    pub async fn current_change(&self) -> Result<CurrentChange, GitError> {
        self.current_change_from(self.default_branch()).await
    }

    /// As [`Self::current_change`], with `base` in the place of the default branch.
    pub async fn change_since(&self, base: &ObjectId) -> Result<CurrentChange, GitError> {
        let named = DefaultBranch {
            name: base.short().to_owned(),
            tip: base.clone(),
            is_one_of_several: false,
        };
        self.current_change_from(async { Ok(Some(named)) }).await
    }

    /// The name of the default branch, and its last commits along first parents, the newest first.
    /// Each is one merged change.
    pub async fn merged_commits(
        &self,
        most: usize,
    ) -> Result<(String, Vec<MergedCommit>), GitError> {
        let Some(DefaultBranch { name, tip, .. }) = self.default_branch().await? else {
            return Err(GitError::Target(
                "no default branch was found; name it with `git config init.defaultBranch NAME`"
                    .to_owned(),
            ));
        };
        let most = format!("--max-count={most}");
        let git = self.git("rev-list");
        let listing = git.args(["--first-parent", "--format=%H %s", &most, tip.as_str()]);
        let listing = listing.text().await?;
        // git puts a line `commit ID` before each, which holds no id where these do.
        let commits = listing.lines().filter_map(|line| {
            let (id, title) = line.split_once(' ').unwrap_or((line, ""));
            Some(MergedCommit {
                id: ObjectId::parse(id).ok()?,
                title: title.to_owned(),
            })
        });
        Ok((name, commits.collect()))
    }

    async fn current_change_from(
        &self,
        default: impl Future<Output = Result<Option<DefaultBranch>, GitError>>,
    ) -> Result<CurrentChange, GitError> {
        let repository = self.borrow()?;
        let (tree, commit, default) =
            tokio::try_join!(self.working_tree(&repository), self.find("HEAD"), default)?;
        let default_branch = default.as_ref().map(|default| default.name.clone());
        let (comparison, unchanged_from) = match commit {
            Some(commit) => self.current(tree.clone(), commit, default).await?,
            None => (Comparison::of_uncommitted(None, tree.clone()), None),
        };
        Ok(CurrentChange {
            change: self.complete(repository, comparison, false).await?,
            tree,
            unchanged_from,
            default_branch,
        })
    }

    async fn complete(
        &self,
        repository: Arc<Repository>,
        comparison: Comparison,
        is_staged: bool,
    ) -> Result<LocalChange, GitError> {
        let Comparison {
            base,
            head,
            last_commit,
            note,
        } = comparison;
        let messages = match &last_commit {
            Some(last) => self.messages(base.as_ref(), last).await?,
            None => String::new(),
        };
        let base = match base {
            Some(base) => base,
            None => repository.tree_of(Vec::new()).await?,
        };
        let change = LocalChange {
            repository,
            base,
            head,
            messages,
            note,
        };
        self.require_objects(&change, is_staged).await?;
        Ok(change)
    }

    /// A partial clone fetches files when git first needs them. That takes the user's credentials
    /// and writes to their repository, so it is left to them.
    async fn require_objects(&self, change: &LocalChange, is_staged: bool) -> Result<(), GitError> {
        let promisors = self.git("config").args([
            "--get-regexp",
            r"^(remote\..*\.promisor|extensions\.partialclone)$",
        ]);
        if promisors.one_is_success().text().await?.is_empty() {
            return Ok(());
        }
        let LocalChange {
            repository,
            base,
            head,
            ..
        } = change;
        let diff =
            repository
                .git("diff-tree")
                .args(["-r", "--shortstat", base.as_str(), head.as_str()]);
        let Err(GitError::Failed { .. }) = diff.bytes().await else {
            return Ok(());
        };
        // A tree of uncommitted files exists only in our own repository.
        let head = if is_staged {
            " --cached".to_owned()
        } else if let Ok(Some(commit)) = self.find(head.as_str()).await {
            format!(" {commit}")
        } else {
            String::new()
        };
        Err(GitError::Target(format!(
            "this is a partial clone, and it lacks files of the change; fetch them with `git diff \
             --shortstat {base}{head}`"
        )))
    }

    /// Also gives the merge base if `tree` does not differ from it.
    async fn current(
        &self,
        tree: ObjectId,
        commit: ObjectId,
        default: Option<DefaultBranch>,
    ) -> Result<(Comparison, Option<ObjectId>), GitError> {
        let base = match &default {
            Some(DefaultBranch { name, tip, .. }) => {
                self.merge_base((name, tip), ("HEAD", &commit)).await?
            }
            None => commit.clone(),
        };
        let (base_tree, committed_tree) =
            tokio::try_join!(self.header(&base, "tree"), self.header(&commit, "tree"))?;
        let is_unchanged = Some(&tree) == base_tree.as_ref();
        let mut comparison = if is_unchanged {
            Comparison::of_commits(self.parent(&commit).await?, commit)
        } else if Some(&tree) == committed_tree.as_ref() {
            let mut comparison = Comparison::of_commits(Some(base), commit);
            comparison.note = default.and_then(|default| default.note());
            return Ok((comparison, None));
        } else {
            Comparison {
                last_commit: Some(commit),
                ..Comparison::of_uncommitted(Some(base.clone()), tree)
            }
        };
        let compared = if is_unchanged {
            "the last commit"
        } else {
            "what is not committed"
        };
        comparison.note = match default {
            Some(DefaultBranch { name, .. }) if is_unchanged => Some(format!(
                "Nothing is new since {name}, so {compared} was reviewed."
            )),
            Some(default) => default.note(),
            None => Some(format!(
                "No default branch was found, so only {compared} was reviewed. Name a base with \
                 `rolecall review BASE..HEAD`, or once with `git config init.defaultBranch BASE`."
            )),
        };
        Ok((comparison, is_unchanged.then_some(base)))
    }

    async fn staged(&self, repository: &Repository) -> Result<Comparison, GitError> {
        let commit = self.find("HEAD").await?;
        let tree = self.staged_tree(repository).await?;
        if let Some(commit) = &commit
            && self.header(commit, "tree").await?.as_ref() == Some(&tree)
        {
            let note = Some(
                "Nothing is staged. Stage files with `git add`, or leave out --staged.".to_owned(),
            );
            return Ok(Comparison {
                note,
                ..Comparison::of_uncommitted(Some(commit.clone()), commit.clone())
            });
        }
        Ok(Comparison::of_uncommitted(commit, tree))
    }

    async fn revisions(&self, revisions: &str) -> Result<Comparison, GitError> {
        let Some((from, to)) = revisions
            .split_once("...")
            .or_else(|| revisions.split_once(".."))
        else {
            let commit = self.require(revisions).await?;
            let note = self.is_branch(revisions).await?.then(|| {
                format!(
                    "Only the last commit of {revisions} was reviewed. For a whole branch, \
                     give BASE..BRANCH."
                )
            });
            return Ok(Comparison {
                note,
                ..Comparison::of_commits(self.parent(&commit).await?, commit)
            });
        };
        let [from, to] = [from, to].map(|name| if name.is_empty() { "HEAD" } else { name });
        let (start, head) = tokio::try_join!(self.require(from), self.require(to))?;
        let base = self.merge_base((from, &start), (to, &head)).await?;
        Ok(Comparison::of_commits(Some(base), head))
    }

    async fn is_branch(&self, name: &str) -> Result<bool, GitError> {
        let local = format!("refs/heads/{name}");
        let remote = format!("refs/remotes/{name}");
        let refs = self
            .git("for-each-ref")
            .args(["--format=%(refname)", &local, &remote])
            .text()
            .await?;
        Ok(refs.lines().any(|found| found == local || found == remote))
    }

    /// The commit that `revision` names, if any.
    async fn find(&self, revision: &str) -> Result<Option<ObjectId>, GitError> {
        let found = self
            .git("rev-parse")
            .args(["--verify", "--quiet", "--end-of-options"])
            .args([format!("{revision}^{{commit}}")])
            .one_is_success()
            .text()
            .await?;
        Ok(ObjectId::parse(&found).ok())
    }

    async fn require(&self, revision: &str) -> Result<ObjectId, GitError> {
        let remedy = if self.shallow {
            "this clone is shallow, so fetch it with `git fetch --unshallow`"
        } else {
            "give BASE..HEAD, a commit or a pull request, or --path for files"
        };
        self.find(revision)
            .await?
            .ok_or_else(|| GitError::Target(format!("no commit is named {revision:?}; {remedy}")))
    }

    /// The first `tree` or `parent` in a commit's own text. It is read from there because a shallow
    /// or partial clone may lack the object that it names.
    async fn header(&self, commit: &ObjectId, name: &str) -> Result<Option<ObjectId>, GitError> {
        let text = self
            .git("cat-file")
            .args(["commit", commit.as_str()])
            .text()
            .await?;
        let mut headers = text.lines().take_while(|line| !line.is_empty());
        Ok(headers.find_map(|line| ObjectId::parse(line.strip_prefix(name)?.trim_start()).ok()))
    }

    async fn merge_base(
        &self,
        (from_name, from): (&str, &ObjectId),
        (to_name, to): (&str, &ObjectId),
    ) -> Result<ObjectId, GitError> {
        let found = self
            .git("merge-base")
            .args([from.as_str(), to.as_str()])
            .one_is_success()
            .text()
            .await?;
        let remedy = if self.shallow {
            "this clone is shallow, so fetch more history with `git fetch --unshallow`"
        } else {
            "name the change as BASE..HEAD, with a base in the same history"
        };
        ObjectId::parse(&found).map_err(|_| {
            GitError::Target(format!(
                "{from_name} and {to_name} have no commit in common; {remedy}"
            ))
        })
    }

    /// At a shallow clone's edge `COMMIT^` names nothing, which would make the whole repository
    /// look new.
    async fn parent(&self, commit: &ObjectId) -> Result<Option<ObjectId>, GitError> {
        let Some(parent) = self.header(commit, "parent").await? else {
            return Ok(None);
        };
        self.find(parent.as_str()).await?.map(Some).ok_or_else(|| {
            GitError::Target(format!(
                "this clone is shallow and lacks the parent of {}; fetch it with `git fetch \
                 --deepen=1`",
                commit.short()
            ))
        })
    }

    async fn messages(&self, base: Option<&ObjectId>, head: &ObjectId) -> Result<String, GitError> {
        let git = self.git("rev-list").args([
            "--max-count=20",
            "--no-merges",
            "--reverse",
            "--format=%B%x00",
        ]);
        let listing = git
            .args([head.as_str()])
            .args(base.map(|base| format!("^{base}")))
            .text()
            .await?;
        // Each message follows a line that names its commit.
        let messages = listing
            .split('\0')
            .filter_map(|entry| Some(entry.trim_start().split_once('\n')?.1.trim()));
        Ok(messages.collect::<Vec<_>>().join("\n\n"))
    }
}
