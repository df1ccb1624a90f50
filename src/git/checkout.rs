//! The user's own repository, which is only ever read.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::process::Git;
use super::{GitError, Repository};
use crate::diff::{ObjectId, display_path};

/// The settings that decide what a file in the working tree amounts to. None of them can start a program.
const WORKING_TREE_SETTINGS: &str = r"^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|sparsecheckout|sparsecheckoutcone)$";

pub struct Checkout {
    root: PathBuf,
    prefix: String,
    objects: PathBuf,
    index: PathBuf,
    excludes: PathBuf,
    sparse_patterns: PathBuf,
    object_format: String,
    pub(super) shallow: bool,
}

impl Checkout {
    pub async fn discover(folder: &Path) -> Result<Self, GitError> {
        let git =
            Git::in_checkout(folder, "rev-parse").args(["--path-format=absolute", "--show-toplevel", "--show-prefix"]);
        let inner = ["objects", "index", "info/exclude", "info/sparse-checkout"].map(|path| ["--git-path", path]);
        let git = git.args(inner.as_flattened()).args(["--show-object-format", "--is-shallow-repository"]);
        let answer = git.bytes().await.map_err(|error| match error {
            GitError::Failed { message, .. }
                if message.contains("not a git repository") || message.contains("work tree") =>
            {
                GitError::Target("this folder is not in a git working tree; run rolecall inside one".into())
            }
            error => error,
        })?;
        let lines: Vec<&[u8]> = answer.trim_ascii_end().split(|byte| *byte == b'\n').collect();
        let [root, prefix, objects, index, excludes, sparse_patterns, object_format, shallow] = lines[..] else {
            return Err(GitError::Target("rolecall needs git 2.32 or newer, and no line break in its path".into()));
        };
        Ok(Self {
            root: native_path(root),
            prefix: display_path(prefix),
            objects: native_path(objects),
            index: native_path(index),
            excludes: native_path(excludes),
            sparse_patterns: native_path(sparse_patterns),
            object_format: String::from_utf8_lossy(object_format).into_owned(),
            shallow: shallow == b"true",
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that it was discovered from, relative to the root: empty, or ending in a slash.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// Tracked files, and untracked ones that are not ignored.
    pub async fn files(&self) -> Result<Vec<String>, GitError> {
        self.list(&["--cached", "--others", "--exclude-standard"]).await
    }

    /// Tracked files at or under `folder`.
    pub async fn tracked_in(&self, folder: &str) -> Result<Vec<String>, GitError> {
        self.list(&["--cached", "--", folder]).await
    }

    async fn list(&self, which: &[&str]) -> Result<Vec<String>, GitError> {
        let listing = self.git("ls-files").args(["-z"]).args(which).bytes().await?;
        Ok(listing.split(|byte| *byte == 0).filter(|name| !name.is_empty()).map(display_path).collect())
    }

    pub(super) fn git(&self, name: &'static str) -> Git {
        Git::in_checkout(&self.root, name)
    }

    pub(super) fn borrow(&self) -> Result<Arc<Repository>, GitError> {
        Repository::borrowing(&self.objects, &self.object_format)
    }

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
        let git = repository.git("add").config(&self.working_tree_settings().await?).current_dir(&self.root);
        match git.env("GIT_WORK_TREE", &self.root).args(["--all", "--ignore-errors"]).bytes().await {
            Err(GitError::Failed { message, .. }) if only_empty_nested_repositories(&message) => {}
            result => drop(result?),
        }
        repository.git("write-tree").args(["--missing-ok"]).id().await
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

#[cfg(unix)]
fn native_path(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn native_path(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
