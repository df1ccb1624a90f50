//! Which branch a checkout is on, and where else that branch may have been worked on.

use std::path::PathBuf;

use super::checkout::native_path;
use super::{Checkout, GitError};
use crate::util::text;

const HEADS: &str = "refs/heads/";

impl Checkout {
    /// The branch that is checked out or being rebased. A detached head has none.
    pub async fn branch(&self) -> Result<Option<String>, GitError> {
        let head = self.git("symbolic-ref").args(["--quiet", "HEAD"]);
        let head = head.one_is_success().text().await?;
        if let Some(name) = head.strip_prefix(HEADS) {
            return Ok(Some(name.to_owned()));
        }
        // A rebase detaches the head, and notes the branch in the folder that also has the index.
        for file in ["rebase-merge/head-name", "rebase-apply/head-name"] {
            if let Ok(bytes) = std::fs::read(self.index.with_file_name(file))
                && let Some(name) = text::decode(&bytes).trim().strip_prefix(HEADS)
            {
                return Ok(Some(name.to_owned()));
            }
        }
        Ok(None)
    }

    /// The names that `branch` had before `git branch -m`, the latest first.
    pub async fn former_names(&self, branch: &str) -> Vec<String> {
        let log = self.reflog(&format!("{HEADS}{branch}")).await;
        let mut names = Vec::new();
        for entry in log.lines() {
            if let Some(rename) = entry.strip_prefix("Branch: renamed refs/heads/")
                && let Some((name, _)) = rename.split_once(' ')
            {
                names.push(name.to_owned());
            }
        }
        names
    }

    /// The roots of the repository's other working trees.
    pub async fn other_worktrees(&self) -> Result<Vec<PathBuf>, GitError> {
        let listing = self.git("worktree").args(["list", "--porcelain"]);
        let listing = listing.bytes().await?;
        let roots = listing
            .split(|byte| *byte == b'\n')
            .filter_map(|line| line.strip_prefix(b"worktree "))
            .map(native_path);
        Ok(roots.filter(|root| root != self.root()).collect())
    }

    /// git's `user.name`.
    pub async fn user_name(&self) -> Option<String> {
        self.setting("user.name").await.ok().flatten()
    }

    /// What was done to `reference`, on a line each, the latest first. One with no commit has no log.
    pub(super) async fn reflog(&self, reference: &str) -> String {
        let log = self.git("log").args([
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%gs",
            reference,
            "--",
        ]);
        log.text().await.unwrap_or_default()
    }
}
