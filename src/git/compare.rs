//! Having git compare two snapshots, or two texts.

use std::collections::HashSet;
use std::ops::ControlFlow;

use super::diff::{BadDiff, Content, Entry, FileDiff, Hunk, ObjectId, Parser, display_path};
use super::process::Git;
use super::{GitError, Repository, Snapshot, tree};
use crate::util::limits::change::{CHANGED_FILES, FILE_LINES, GIT_DEADLINE};

/// The refs that replace each huge file with a tiny one. Only a diff is told to follow them.
const PLACEHOLDERS: &str = "refs/placeholders/";

impl Snapshot {
    pub async fn diff_from(&self, base: &ObjectId) -> Result<Vec<FileDiff>, GitError> {
        let blobs = self.unshared_with(base).await?;
        self.repository.fetch_omitted(&blobs).await?;
        let late = GitError::TimedOut {
            command: "cat-file",
            seconds: GIT_DEADLINE.as_secs(),
        };
        tokio::time::timeout(GIT_DEADLINE, self.repository.hide_huge(&blobs))
            .await
            .unwrap_or(Err(late))?;
        let git = self
            .repository
            .git("diff-tree")
            .env("GIT_REPLACE_REF_BASE", PLACEHOLDERS);
        let git = git.args([
            "-r",
            "-M",
            "-l5000",
            "--raw",
            "-z",
            "--patch",
            "--no-abbrev",
            "--ignore-submodules=none",
        ]);
        let git = git.args([base.as_str(), self.id().as_str()]);
        parse(git, Parser::default()).await
    }

    /// The blobs of the files that differ from `base`, on both sides. git holds every pair of a
    /// diff before it prints one, so a change of too many files has to be refused here.
    async fn unshared_with(&self, base: &ObjectId) -> Result<HashSet<ObjectId>, GitError> {
        let mut unshared = Vec::new();
        let mut shared = HashSet::new();
        let mut compare = |path: &str, old: &Entry| {
            match self.tree.entries.get_key_value(path) {
                Some((path, new)) if new == old => {
                    shared.insert(path.as_str());
                }
                _ if unshared.len() == CHANGED_FILES => {
                    return Err(GitError::from(BadDiff::TooManyFiles));
                }
                _ => unshared.push(old.id.clone()),
            }
            Ok(())
        };
        // The base is often the default branch's tip, which was listed to find its personas.
        if let Some(listed) = self.repository.listed(base).await {
            for (path, old) in &listed.entries {
                compare(path, old)?;
            }
        } else {
            let ls_tree = self.repository.git("ls-tree");
            tree::walk(ls_tree, base, |name, old| {
                compare(&display_path(name), &old)
            })
            .await?;
        }
        if self.tree.entries.len() - shared.len() > CHANGED_FILES {
            return Err(BadDiff::TooManyFiles.into());
        }
        for (path, new) in self.entries() {
            if !shared.contains(path) {
                unshared.push(new.id.clone());
            }
        }
        Ok(unshared.into_iter().collect())
    }
}

impl Repository {
    /// git would load and compare a file that is too large to read, so a diff is given a tiny
    /// binary one in its place.
    async fn hide_huge(&self, blobs: &HashSet<ObjectId>) -> Result<(), GitError> {
        let ids: String = blobs.iter().map(|id| format!("{id}\n")).collect();
        let sizes = self
            .git("cat-file")
            .args(["--batch-check=%(objectname) %(objectsize)", "--buffer"])
            .input(ids.into_bytes())
            .text()
            .await?;
        let placeholders = self.path().join(PLACEHOLDERS);
        for (id, size) in sizes.lines().filter_map(parse_size) {
            // No file has more lines than bytes, so a small one need not be read.
            if size <= FILE_LINES as u64
                || !matches!(self.read(&id).await, Err(GitError::FileTooLarge))
            {
                continue;
            }
            let placeholder = self.write_blob(format!("\0{id}").into_bytes()).await?;
            tokio::fs::create_dir_all(&placeholders).await?;
            tokio::fs::write(placeholders.join(id.as_str()), format!("{placeholder}\n")).await?;
        }
        Ok(())
    }

    /// The hunks between two texts that stand for a file's versions, or `None` if there are too
    /// many to hold.
    pub async fn diff_texts(
        &self,
        file: &FileDiff,
        old: &[u8],
        new: &[u8],
    ) -> Result<Option<Vec<Hunk>>, GitError> {
        if old == new {
            return Ok(Some(Vec::new()));
        }
        let lines = [old, new].map(|text| text.split_inclusive(|byte| *byte == b'\n').count());
        if lines.into_iter().any(|count| count > FILE_LINES) {
            return Ok(None);
        }
        let folder = tempfile::tempdir_in(self.path())?;
        tokio::fs::write(folder.path().join("old"), old).await?;
        tokio::fs::write(folder.path().join("new"), new).await?;
        let git = self.git("diff").current_dir(folder.path()).args([
            "--no-index",
            "--text",
            "old",
            "new",
        ]);
        let parser = Parser::for_patch_of(FileDiff {
            content: Content::Text,
            hunks: Vec::new(),
            ..file.clone()
        });
        let compared = parse(git.one_is_success(), parser).await?.pop();
        Ok(compared
            .filter(|file| file.content == Content::Text)
            .map(|file| file.hunks))
    }
}

async fn parse(git: Git, mut parser: Parser) -> Result<Vec<FileDiff>, GitError> {
    git.read(parser.delimiter(), |piece| {
        parser.push(piece)?;
        Ok(ControlFlow::Continue(parser.delimiter()))
    })
    .await?;
    Ok(parser.finish()?)
}

/// `ID SIZE`
fn parse_size(line: &str) -> Option<(ObjectId, u64)> {
    let (id, size) = line.split_once(' ')?;
    Some((ObjectId::parse(id).ok()?, size.parse().ok()?))
}
