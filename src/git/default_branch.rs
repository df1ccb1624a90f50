//! The branch that the work in a checkout is to be merged into.

use super::diff::ObjectId;
use super::{Checkout, GitError};

/// Names for the branch that work is merged into, the likeliest first.
const COMMON_NAMES: [&str; 4] = ["main", "master", "trunk", "develop"];
/// By custom, the remote that was cloned and the one that it is a fork of.
const ORIGIN: &str = "origin";
const UPSTREAM: &str = "upstream";

pub(super) struct DefaultBranch {
    /// Such as `origin/main`.
    pub name: String,
    pub tip: ObjectId,
    /// Another remote has a default branch too.
    pub is_one_of_several: bool,
}

impl DefaultBranch {
    pub fn note(&self) -> Option<String> {
        self.is_one_of_several.then(|| {
            format!(
                "Compared with {}, the nearest of the remotes' default branches. For another base, \
                 give BASE..HEAD.",
                self.name
            )
        })
    }
}

/// A branch of a remote, or a local one if `remote` is empty.
struct Branch<'a> {
    remote: &'a str,
    name: &'a str,
    /// It is the one that the remote's `HEAD` points to.
    is_head: bool,
    tip: ObjectId,
}

impl<'a> Branch<'a> {
    /// From `REF ID TARGET`, where only a symbolic ref has a target.
    fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let listed = words.next()?;
        let tip = ObjectId::parse(words.next()?).ok()?;
        let real = words.next().unwrap_or(listed);
        let (remote, name) = match real.strip_prefix("refs/remotes/") {
            Some(short_name) => short_name.split_once('/')?,
            None => ("", real.strip_prefix("refs/heads/")?),
        };
        Some(Self {
            remote,
            name,
            is_head: listed.ends_with("/HEAD"),
            tip,
        })
    }

    fn short_name(&self) -> String {
        match self.remote {
            "" => self.name.to_owned(),
            remote => format!("{remote}/{}", self.name),
        }
    }

    fn as_default(&self, is_one_of_several: bool) -> DefaultBranch {
        DefaultBranch {
            name: self.short_name(),
            tip: self.tip.clone(),
            is_one_of_several,
        }
    }
}

impl Checkout {
    /// The nearest of the remotes' default branches, or else a local branch with the configured
    /// name or a common one.
    pub(super) async fn default_branch(&self) -> Result<Option<DefaultBranch>, GitError> {
        let own = self.branch().await?.unwrap_or_default();
        let keys = [
            format!("branch.{own}.remote"),
            format!("branch.{own}.merge"),
        ];
        let (configured, tracked, merged) = tokio::try_join!(
            self.setting("init.defaultBranch"),
            self.setting(&keys[0]),
            self.setting(&keys[1])
        )?;
        let [tracked, merged] = [tracked, merged].map(Option::unwrap_or_default);
        let names = Vec::from_iter(configured.as_deref().into_iter().chain(COMMON_NAMES));
        let mut git = self.git("for-each-ref").args([
            "--format=%(refname) %(objectname) %(symref)",
            "refs/remotes/*/HEAD",
        ]);
        for name in &names {
            git = git.args([
                format!("refs/remotes/*/{name}"),
                format!("refs/heads/{name}"),
            ]);
        }
        let listing = git.text().await?;
        let mut branches: Vec<Branch<'_>> = listing.lines().filter_map(Branch::parse).collect();
        // git also lists `main/topic` for `main`.
        branches.retain(|branch| branch.is_head || names.contains(&branch.name));
        // The configured name is for new repositories, so on a remote the usual ones say more.
        branches.sort_by_key(|branch| {
            let is_usual = !branch.remote.is_empty() && COMMON_NAMES[..2].contains(&branch.name);
            let rank = names.iter().position(|name| *name == branch.name);
            let is_tracked = branch.remote == tracked
                && branch.name != own
                && merged.strip_prefix("refs/heads/") == Some(branch.name);
            (branch.remote, !branch.is_head, !is_tracked, !is_usual, rank)
        });
        branches.dedup_by_key(|branch| branch.remote);
        let local = branches.iter().find(|branch| branch.remote.is_empty());
        let remote = Vec::from_iter(branches.iter().filter(|branch| !branch.remote.is_empty()));
        Ok(match (&remote[..], local) {
            ([], local) => local.map(|local| local.as_default(false)),
            // A lone remote of another name is as often a place to deploy to.
            ([only], Some(local)) if ![ORIGIN, UPSTREAM].contains(&only.remote) => {
                Some(local.as_default(false))
            }
            ([only], _) => Some(only.as_default(false)),
            _ => {
                let nearest = self.nearest(&remote, &own, &tracked).await;
                nearest.map(|one| one.as_default(true))
            }
        })
    }

    /// The one that leaves the fewest commits to review. A copy of the checked-out branch would
    /// leave too few, so one counts only on the remote that takes the work in.
    async fn nearest<'a>(
        &self,
        branches: &[&'a Branch<'a>],
        own: &str,
        tracked: &str,
    ) -> Option<&'a Branch<'a>> {
        let destination = self.destination(branches, tracked).await?;
        let mut nearest = destination;
        let mut least = self.commits_after(&nearest.tip).await;
        for branch in branches
            .iter()
            .filter(|one| one.remote != destination.remote)
        {
            let distance = self.commits_after(&branch.tip).await;
            if distance < least && !self.is_copy_of(own, branch).await {
                nearest = branch;
                least = distance;
            }
        }
        Some(nearest)
    }

    /// The default branch of the remote that takes the work in. That is `upstream`, or else one that
    /// is tracked without being pushed to, or else `origin`.
    async fn destination<'a>(
        &self,
        branches: &[&'a Branch<'a>],
        tracked: &str,
    ) -> Option<&'a Branch<'a>> {
        let [upstream, tracked, origin] = [UPSTREAM, tracked, ORIGIN]
            .map(|remote| branches.iter().find(|branch| branch.remote == remote));
        if upstream.is_none()
            && let Some(tracked) = tracked
            && origin.is_none_or(|origin| origin.name == tracked.name)
            && !self.was_pushed_to(tracked).await
        {
            return Some(tracked);
        }
        upstream.or(origin).or(branches.first()).copied()
    }

    /// Whether `branch` has the name `own`, or got commits that only `own` has.
    async fn is_copy_of(&self, own: &str, branch: &Branch<'_>) -> bool {
        if branch.name == own {
            return true;
        }
        let holders = self.git("for-each-ref").args([
            "--format=%(refname:lstrip=2)",
            "--contains",
            branch.tip.as_str(),
            "refs/heads",
        ]);
        let holders = holders.text().await.unwrap_or_default();
        holders.lines().all(|name| name == own) && self.was_pushed_to(branch).await
    }

    /// Whether its tip came from this clone, as after `git push heroku topic:main`.
    async fn was_pushed_to(&self, branch: &Branch<'_>) -> bool {
        let log = self
            .reflog(&format!("refs/remotes/{}", branch.short_name()))
            .await;
        log.lines().next() == Some("update by push")
    }

    /// The most possible if there is no commit yet.
    async fn commits_after(&self, tip: &ObjectId) -> u64 {
        let git = self
            .git("rev-list")
            .args(["--count", &format!("{tip}..HEAD"), "--"]);
        let count = git.text().await.unwrap_or_default();
        count.parse().unwrap_or(u64::MAX)
    }
}
