//! New hunks for a file that git's own diff does not show as a person would read it.

use encoding_rs::Encoding;

use crate::git::diff::notebook::{self, Notebook, is_notebook};
use crate::git::diff::{Content, Entry, FileDiff, Hunk, Mode};
use crate::git::{GitError, Repository};
use crate::util::text;

/// git stores a file with `working-tree-encoding` as UTF-8, but one that was committed before the
/// attribute was set is still in that encoding. Each such version is replaced by what git would
/// store now.
pub async fn transcode(
    file: &mut FileDiff,
    repository: &Repository,
    encoding: &'static Encoding,
) -> Result<(), GitError> {
    let mut is_replaced = false;
    for entry in [&mut file.old, &mut file.new].into_iter().flatten() {
        let Some(bytes) = repository.content(Some(entry)).await? else {
            continue;
        };
        if bytes.contains(&0) || str::from_utf8(&bytes).is_err() {
            let (text, ..) = encoding.decode(&bytes);
            entry.id = repository.write_blob(text.into_owned().into()).await?;
            is_replaced = true;
        }
    }
    if is_replaced {
        // git's hunks show the old bytes. Marking the file as binary has `for_reading` diff it
        // again.
        file.drop_hunks(Content::Binary);
    }
    Ok(())
}

/// Leaves a file as it is if it is plain text, or if nothing can be made of it.
pub async fn for_reading(file: &mut FileDiff, repository: &Repository) -> Result<(), GitError> {
    let is_notebook = is_notebook(&file.path) && is_notebook(file.base_path());
    let has_cr = file.lines().any(|line| line.text.contains('\r'));
    if is_notebook || has_cr || file.content == Content::Binary {
        let old = bytes(repository, &file.old).await;
        let new = bytes(repository, &file.new).await;
        let (old, new) = match (old, new) {
            (Err(GitError::FileTooLarge), _) | (_, Err(GitError::FileTooLarge)) => {
                file.drop_hunks(Content::TooLarge);
                return Ok(());
            }
            (old, new) => (old?, new?),
        };
        // What was there need not be readable, as long as what replaced it is.
        let last = if file.new.is_some() { &new } else { &old };

        if is_notebook && Notebook::parse(last).is_some() {
            let [old, new] = [old, new].map(|bytes| Notebook::parse(&bytes).unwrap_or_default());
            let compared = repository
                .diff_texts(
                    file,
                    old.comparable().as_bytes(),
                    new.comparable().as_bytes(),
                )
                .await?;
            let hunks = compared.map(|compared| notebook::hunks(&old, &new, &compared));
            set_hunks(file, Content::Notebook, hunks);
            return Ok(());
        }
        let needs_decoding = file.content == Content::Binary
            || text::has_cr_line_ends(&text::decode(&old))
            || text::has_cr_line_ends(&text::decode(&new));
        if needs_decoding && text::readable(last).is_some() {
            let [old, new] = [old, new].map(|bytes| text::readable(&bytes).unwrap_or_default());
            let hunks = repository
                .diff_texts(file, old.as_bytes(), new.as_bytes())
                .await?;
            set_hunks(file, Content::Decoded, hunks);
        }
    }
    file.split_data_lines();
    Ok(())
}

/// Whether the diff shows a replacement character that the file itself does not hold.
pub async fn is_garbled(file: &FileDiff, repository: &Repository) -> Result<bool, GitError> {
    if !file.has_replacement_character() {
        return Ok(false);
    }
    let last = file.new.as_ref().or(file.old.as_ref());
    let Some(bytes) = repository.content(last).await? else {
        return Ok(false);
    };
    let (_, _, has_errors) = encoding_rs::UTF_8.decode(&bytes);
    Ok(has_errors)
}

/// `hunks` is `None` if there were too many to hold.
fn set_hunks(file: &mut FileDiff, content: Content, hunks: Option<Vec<Hunk>>) {
    match hunks {
        Some(hunks) => {
            file.content = content;
            file.hunks = hunks;
        }
        None => file.drop_hunks(Content::TooLarge),
    }
}

async fn bytes(repository: &Repository, entry: &Option<Entry>) -> Result<Vec<u8>, GitError> {
    match entry {
        Some(entry) if entry.mode != Mode::Submodule => repository.read(&entry.id).await,
        _ => Ok(Vec::new()),
    }
}
