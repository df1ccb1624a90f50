//! The user's own repository, which is only ever read.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::diff::display_path;
use super::process::{Git, attribute_records, fields};
use super::{GitError, Repository};

pub struct Checkout {
    root: PathBuf,
    prefix: String,
    objects: PathBuf,
    pub(super) index: PathBuf,
    pub(super) excludes: PathBuf,
    pub(super) attributes: PathBuf,
    pub(super) sparse_patterns: PathBuf,
    shallow_commits: PathBuf,
    object_format: String,
    pub(super) shallow: bool,
}

/// The files of a working tree.
#[derive(Clone, Default)]
pub struct CheckoutFiles {
    pub tracked: Vec<String>,
    /// Ignored files are left out.
    pub untracked: Vec<String>,
    /// Those that pass through a `clean` filter on their way into a commit, as git-crypt's files
    /// do.
    pub filtered: HashSet<String>,
}

impl Checkout {
    pub async fn discover(folder: &Path) -> Result<Self, GitError> {
        let git = Git::in_checkout(folder, "rev-parse").args([
            "--path-format=absolute",
            "--show-toplevel",
            "--show-prefix",
        ]);
        let inner = [
            "objects",
            "index",
            "info/exclude",
            "info/attributes",
            "info/sparse-checkout",
            "shallow",
        ]
        .map(|path| ["--git-path", path]);
        let git = git
            .args(inner.as_flattened())
            .args(["--show-object-format", "--is-shallow-repository"]);
        let answer = git.bytes().await.map_err(|error| match error {
            GitError::Failed { message, .. }
                if message.contains("not a git repository") || message.contains("work tree") =>
            {
                GitError::Target(
                    "this folder is not in a git working tree; run rolecall inside one".into(),
                )
            }
            error => error,
        })?;
        let lines: Vec<&[u8]> = answer
            .trim_ascii_end()
            .split(|byte| *byte == b'\n')
            .collect();
        let [
            root,
            prefix,
            objects,
            index,
            excludes,
            attributes,
            sparse_patterns,
            shallow_commits,
            object_format,
            shallow,
        ] = lines[..]
        else {
            return Err(GitError::Target(
                "rolecall needs git 2.32 or newer, and no line break in its path".into(),
            ));
        };
        Ok(Self {
            root: native_path(root),
            prefix: display_path(prefix),
            objects: native_path(objects),
            index: native_path(index),
            excludes: native_path(excludes),
            attributes: native_path(attributes),
            sparse_patterns: native_path(sparse_patterns),
            shallow_commits: native_path(shallow_commits),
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

    /// The URL of the remote `origin`.
    pub async fn origin(&self) -> Option<String> {
        self.setting("remote.origin.url").await.ok().flatten()
    }

    /// A value of git's config, unless it is not set or is empty.
    pub(super) async fn setting(&self, key: &str) -> Result<Option<String>, GitError> {
        let git = self.git("config").args(["--get", key]);
        let value = git.one_is_success().text().await?;
        Ok((!value.is_empty()).then_some(value))
    }

    pub async fn files(&self) -> Result<CheckoutFiles, GitError> {
        let (tracked, untracked, filters) = tokio::try_join!(
            self.list(&["--cached"]),
            self.list(&["--others", "--exclude-standard"]),
            self.filters()
        )?;
        Ok(CheckoutFiles {
            tracked,
            untracked,
            filtered: filters.keys().map(|name| display_path(name)).collect(),
        })
    }

    /// The tracked files at or under `folder`.
    pub async fn tracked_in(&self, folder: &str) -> Result<Vec<String>, GitError> {
        self.list(&["--cached", "--", folder]).await
    }

    async fn list(&self, which: &[&str]) -> Result<Vec<String>, GitError> {
        let listing = self
            .git("ls-files")
            .args(["-z"])
            .args(which)
            .bytes()
            .await?;
        Ok(fields(&listing).map(display_path).collect())
    }

    /// Each file that has a `clean` filter, with the filter's name. As in git, a filter that no
    /// config defines is none.
    pub(super) async fn filters(&self) -> Result<HashMap<Vec<u8>, String>, GitError> {
        let git = self.git("config").args([
            "--name-only",
            "--get-regexp",
            r"^filter\..*\.(clean|process)$",
        ]);
        let keys = git.one_is_success().text().await?;
        let defined: HashSet<&str> = keys
            .lines()
            .filter_map(|key| Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0))
            .collect();
        if defined.is_empty() {
            return Ok(HashMap::new());
        }
        let names = self
            .git("ls-files")
            .args(["-z", "--cached", "--others", "--exclude-standard"])
            .bytes()
            .await?;
        let answer = self
            .git("check-attr")
            .args(["-z", "--stdin", "filter"])
            .input(names)
            .bytes()
            .await?;
        let mut filters = HashMap::new();
        for [name, _, filter] in attribute_records(&answer) {
            let filter = String::from_utf8_lossy(filter);
            if defined.contains(filter.as_ref()) {
                filters.insert(name.to_vec(), filter.into_owned());
            }
        }
        Ok(filters)
    }

    pub(super) fn git(&self, name: &'static str) -> Git {
        Git::in_checkout(&self.root, name)
    }

    /// A repository of our own that can read this one's objects.
    pub(super) fn borrow(&self) -> Result<Arc<Repository>, GitError> {
        let repository = Repository::borrowing(&self.objects, &self.object_format)?;
        if self.shallow {
            // Without this list git takes the parents that were never fetched for damage.
            std::fs::copy(&self.shallow_commits, repository.path().join("shallow"))?;
        }
        Ok(repository)
    }
}

#[cfg(unix)]
pub(super) fn native_path(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(super) fn native_path(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
