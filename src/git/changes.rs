//! The difference between two snapshots.

use std::ops::ControlFlow;

use super::process::Git;
use super::{GitError, Repository};
use crate::diff::{Content, Entry, FileDiff, Mode, ObjectId, Parser};
use crate::text;

impl Repository {
    pub async fn diff(&self, base: &ObjectId, head: &ObjectId) -> Result<Vec<FileDiff>, GitError> {
        let git = self.git("diff-tree").args(["-r", "-M", "-l5000", "--raw", "-z", "--patch", "--no-abbrev"]);
        parse(git.args(["--ignore-submodules=none", base.as_str(), head.as_str()]), Parser::default()).await
    }

    /// Diffs a file that git took for binary, if both versions turn out to be text. One NUL byte would otherwise hide
    /// a source file from its review.
    pub async fn decode(&self, file: &mut FileDiff) -> Result<(), GitError> {
        let folder = tempfile::tempdir_in(self.path())?;
        for (name, entry) in [("old", &file.old), ("new", &file.new)] {
            match self.text_of(entry.as_ref()).await {
                Ok(Some(text)) => tokio::fs::write(folder.path().join(name), text).await?,
                // What was there cannot be shown, and what replaced it can.
                Ok(None) if name == "old" && file.new.is_some() => {
                    tokio::fs::write(folder.path().join(name), "").await?
                }
                Ok(None) => return Ok(()),
                Err(GitError::FileTooLarge) => {
                    file.content = Content::TooLarge;
                    return Ok(());
                }
                Err(error) => return Err(error),
            }
        }
        let git = self.git("diff").current_dir(folder.path()).args(["--no-index", "--text", "old", "new"]);
        let parser = Parser::for_patch_of(FileDiff { content: Content::Text, ..file.clone() });
        let decoded = match parse(git.one_is_success(), parser).await {
            // git prints nothing when only the encoding differs.
            Err(GitError::Diff(_)) => None,
            result => result?.pop(),
        };
        (file.content, file.hunks) = match decoded {
            Some(decoded) if decoded.content == Content::TooLarge => (Content::TooLarge, Vec::new()),
            decoded => (Content::Decoded, decoded.map(|decoded| decoded.hunks).unwrap_or_default()),
        };
        Ok(())
    }

    async fn text_of(&self, entry: Option<&Entry>) -> Result<Option<String>, GitError> {
        let Some(entry) = entry.filter(|entry| entry.mode != Mode::Submodule) else { return Ok(Some(String::new())) };
        Ok(text::readable(&self.read(&entry.id).await?))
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
