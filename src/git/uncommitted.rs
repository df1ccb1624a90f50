//! What the user has not committed, as a tree in a repository of our own.

use std::fs;
use std::path::PathBuf;

use super::checkout::native_path;
use super::process::Git;
use super::{Checkout, GitError, Repository};
use crate::diff::ObjectId;
use crate::limits::change::FILE_BYTES;

/// The settings that decide what a file in the working tree amounts to. None of them can start a program.
const WORKING_TREE_SETTINGS: &str = r"^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|sparsecheckout|sparsecheckoutcone)$";

impl Checkout {
    /// The index as a tree in `repository`.
    pub(super) async fn staged_tree(&self, repository: &Repository) -> Result<ObjectId, GitError> {
        self.lend_index(repository)?;
        repository.git("write-tree").args(["--missing-ok"]).id().await.map_err(|error| match error {
            GitError::Failed { message, .. } if message.contains("unmerged") => {
                GitError::Target("the index has conflicts; resolve them, or review without --staged".into())
            }
            error => error,
        })
    }

    /// The working tree, untracked files too, as a tree in `repository`.
    pub(super) async fn working_tree(&self, repository: &Repository) -> Result<ObjectId, GitError> {
        self.lend_index(repository)?;
        let settings = self.working_tree_settings().await?;
        let git =
            |name| repository.git(name).config(&settings).current_dir(self.root()).env("GIT_WORK_TREE", self.root());
        self.stand_in_for_huge_files(repository, git).await?;
        match git("add").args(["--all", "--ignore-errors"]).bytes().await {
            Err(GitError::Failed { message, .. }) if only_empty_nested_repositories(&message) => {}
            result => drop(result?),
        }
        repository.git("write-tree").args(["--missing-ok"]).id().await
    }

    /// A data set that nobody thought to ignore would take minutes to copy, only to be found too large. The index gets
    /// a blob just past the limit in its place, which is accounted for in the same way.
    async fn stand_in_for_huge_files(
        &self,
        repository: &Repository,
        git: impl Fn(&'static str) -> Git,
    ) -> Result<(), GitError> {
        let changed = git("ls-files").args(["-z", "--others", "--modified", "--exclude-standard"]).bytes().await?;
        let is_huge = |name: &&[u8]| {
            let metadata = fs::symlink_metadata(self.root().join(native_path(name)));
            metadata.is_ok_and(|file| file.is_file() && file.len() > FILE_BYTES as u64)
        };
        let huge: Vec<&[u8]> = changed.split(|byte| *byte == 0).filter(is_huge).collect();
        if huge.is_empty() {
            return Ok(());
        }
        let blob = repository.write_blob(vec![0; FILE_BYTES + 1]).await?;
        let listing = |lead: &str| huge.iter().flat_map(|name| [lead.as_bytes(), name, b"\0"].concat()).collect();
        git("update-index").args(["-z", "--index-info"]).input(listing(&format!("100644 {blob}\t"))).bytes().await?;
        git("update-index").args(["-z", "--assume-unchanged", "--stdin"]).input(listing("")).bytes().await.map(drop)
    }

    /// With the user's index, git hashes only the files that changed.
    fn lend_index(&self, repository: &Repository) -> Result<(), GitError> {
        let shared = self.index.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
        let shared = shared.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"sharedindex."));
        let own =
            [(&self.index, "index"), (&self.excludes, "info/exclude"), (&self.sparse_patterns, "info/sparse-checkout")];
        let own = own.into_iter().map(|(from, to)| (from.clone(), to.into()));
        for (from, to) in own.chain(shared.map(|entry| (entry.path(), entry.file_name()))) {
            let Ok(metadata) = fs::metadata(&from) else { continue };
            let mut copy = fs::File::create(repository.path().join(to))?;
            std::io::copy(&mut fs::File::open(from)?, &mut copy)?;
            // git rechecks files that are as new as the index, so a fresh time would hide a quick edit.
            copy.set_modified(metadata.modified()?)?;
        }
        Ok(())
    }

    async fn working_tree_settings(&self) -> Result<Vec<(String, String)>, GitError> {
        let git = self.git("config").args(["-z", "--type=path", "--get-regexp", WORKING_TREE_SETTINGS]);
        let listing = git.one_is_success().text().await?;
        let configured = listing.split('\0').filter_map(|setting| setting.split_once('\n'));
        let config_home = std::env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let config_home = config_home.or_else(|| Some(std::env::home_dir()?.join(".config"))).unwrap_or_default();
        let default_excludes = config_home.join("git/ignore").to_string_lossy().into_owned();
        let defaults = [("core.bare", "false"), ("core.safecrlf", "false"), ("core.excludesfile", &default_excludes)];
        Ok(defaults.into_iter().chain(configured).map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
    }
}

/// Such a repository has no commit to record, so it is no part of any change.
fn only_empty_nested_repositories(complaint: &str) -> bool {
    let errors = || complaint.lines().filter(|line| line.starts_with("error:") || line.starts_with("fatal:"));
    let is_empty_repository = |line: &str| line.contains("does not have a commit checked out");
    errors().any(is_empty_repository) && errors().all(|line| is_empty_repository(line) || line.ends_with("/'"))
}
