//! Which changed files are read.
//!
//! A change cannot earn itself a skip. A skip rests on trusted config, on well-known paths under
//! both of a file's names, or on its base version. The head's content can only cancel one, unless
//! it is binary and not named as source.

mod binary;
mod decode;
mod disposition;
mod line_endings;
mod lock_files;
mod machine_made;
mod notes;
mod secrets;
mod skip;

pub use self::disposition::Disposition;
use self::disposition::TOO_LARGE;
use self::lock_files::PackageFiles;
pub use self::lock_files::stale as stale_lock_files;
use self::notes::NotedFiles;
pub use self::secrets::add_withheld;
use self::skip::BuiltInSkip;
use super::Subject;
use crate::git::diff::{Content, FileDiff};
use crate::git::{Attributes, GitError};
use crate::persona::catalog::Catalog;
use crate::util::filter::PathFilter;
use crate::util::limits::change::{DELETED_FILE_BYTES, FILE_DIFF_BYTES, GROUP_BYTES};

const IGNORED: &str = "ignored by the config";
const WITHHELD: &str = "withheld, because git passes it through a filter before a commit and \
    rolecall runs no filter; `git add` it to have the filter's result reviewed, or list it under \
    `ignore`";
const NOT_TEXT: &str = "binary under a name that does not say so, or in an encoding that is not \
    read (UTF-32, or UTF-16 without a byte order mark); save it as UTF-8, or list it under \
    `ignore` if that is meant";

/// Decides on each file, and rewrites the hunks of those that git's own diff does not show well.
/// Also returns what the report should say about files that were read with some loss.
pub async fn apply(
    files: &mut [FileDiff],
    subject: &Subject,
    catalog: &Catalog,
) -> Result<(Vec<Disposition>, Vec<String>), GitError> {
    let paths = files.iter().map(|file| file.path.as_str());
    let attributes = subject
        .repository
        .attributes(catalog.attribute_files().await, paths)
        .await?;
    let newly_marked = notes::marked_by_change(files, &subject.repository).await?;
    let exceptions = catalog.ignore_exceptions();
    let ignored = catalog.ignored_by_all();
    let package_files = PackageFiles::of(files);
    let has_many_crlf = line_endings::has_many_crlf(files);
    let mut room = FILE_DIFF_BYTES;
    let mut dispositions = Vec::new();
    let mut noted = NotedFiles::default();
    for file in files {
        let attributes = attributes.get(&file.path).copied().unwrap_or_default();
        let mut disposition = dispose(
            file,
            subject,
            ignored,
            &exceptions,
            attributes,
            &package_files,
        )
        .await?;
        if let Disposition::Read | Disposition::Unreadable(TOO_LARGE) = disposition {
            line_endings::leave_out(file, has_many_crlf, &mut room, &subject.repository).await?;
            if file.new_endings.is_some() {
                disposition = Disposition::Read;
            }
        }
        // Required personas read ignored files too. But for a file that no model can be shown,
        // `ignore` is the only remedy.
        if matches!(disposition, Disposition::Unreadable(_)) && catalog.ignores(file) {
            disposition = Disposition::Skipped(IGNORED);
        }
        tracing::debug!(path = file.path, ?disposition, "changed file");
        secrets::learn_keys(file, disposition == Disposition::Read, &subject.repository);
        if disposition == Disposition::Read {
            noted.add(file, &subject.repository).await?;
            let is_marked = attributes.is_marked || newly_marked.contains(&file.path);
            if is_marked && !catalog.ignores(file) {
                noted.marked.push(file);
            }
        }
        dispositions.push(disposition);
    }
    Ok((dispositions, noted.notes(&secrets::withheld_paths(subject))))
}

async fn dispose(
    file: &mut FileDiff,
    subject: &Subject,
    ignored: &PathFilter,
    exceptions: &[PathFilter],
    attributes: Attributes,
    package_files: &PackageFiles,
) -> Result<Disposition, GitError> {
    let repository = &subject.repository;
    // An upgrade of a vendored package changes a manifest or a lock file too. Anything else is a
    // patch that somebody made by hand, whatever made the file in the first place.
    let may_be_a_patch = is_edited(file) && !package_files.has_any_above(&file.path);
    let mut is_patch = false;
    let mut by_name = Vec::new();
    let mut is_lock_file = false;
    for path in [file.base_path(), &file.path] {
        let mut skips = skip::by_name(path, subject).await?;
        skips.retain(|skip| !skip.is_taken_back(path, exceptions, attributes));
        is_lock_file = matches!(skips[..], [BuiltInSkip::LockFile(_)]) && !ignored.allows(path);
        is_patch = may_be_a_patch
            && skips
                .iter()
                .any(|skip| matches!(skip, BuiltInSkip::Vendored(_)));
        if is_patch {
            skips.clear();
        }
        by_name.push(if ignored.allows(path) {
            Some(IGNORED)
        } else {
            skips.first().map(|skip| skip.reason())
        });
    }
    // A skip by name has to hold under both of the file's names.
    if let [Some(_), Some(reason)] = by_name[..] {
        let mut disposition = None;
        if is_lock_file && !subject.whole_files {
            disposition = lock_files::dispose(file, package_files, repository).await?;
        }
        return Ok(disposition.unwrap_or(Disposition::Skipped(reason)));
    }
    if let Some(new) = &file.new
        && repository.is_withheld(new)
    {
        return Ok(Disposition::Unreadable(WITHHELD));
    }
    if let Some(encoding) = attributes.encoding {
        decode::transcode(file, repository, encoding).await?;
    }
    // With whole files there is no change to distrust, so the head stands for the base.
    let trusted = if subject.whole_files {
        &file.new
    } else {
        &file.old
    };
    let trusted = repository.content(trusted.as_ref()).await?;
    let before = trusted
        .as_deref()
        .and_then(|content| machine_made::detect(file.base_path(), content));
    // Renaming a generated file onto a source path must not carry the skip along.
    if let Some(skip) = before
        && file.renamed_from.is_none()
        && !is_patch
        && !skip.is_taken_back(&file.path, exceptions, attributes)
    {
        let new = repository.content(file.new.as_ref()).await?;
        let after = new.and_then(|new| machine_made::detect(&file.path, &new));
        if file.new.is_none() || after == before {
            return Ok(Disposition::Skipped(skip.reason()));
        }
    }
    if binary::is_asset(file, trusted.as_deref(), repository).await? {
        return Ok(Disposition::Skipped("binary"));
    }
    decode::for_reading(file, repository).await?;
    Ok(by_content(file))
}

fn is_edited(file: &FileDiff) -> bool {
    matches!((&file.old, &file.new), (Some(old), Some(new)) if old.id != new.id)
}

/// Decides on a file that no rule skips.
fn by_content(file: &mut FileDiff) -> Disposition {
    let is_deleted = file.new.is_none();
    if is_deleted && is_long(file) {
        file.drop_hunks(Content::TooLarge);
    }
    let is_in_place = file.renamed_from.is_none() && file.old.is_some() && !is_deleted;
    match file.content {
        Content::Notebook if file.hunks.is_empty() && is_in_place => {
            Disposition::Skipped("only its outputs or metadata changed")
        }
        Content::Text | Content::Decoded | Content::Notebook | Content::Shortened { .. } => {
            Disposition::Read
        }
        Content::TooLarge if is_deleted => Disposition::Read,
        Content::TooLarge => Disposition::Unreadable(TOO_LARGE),
        Content::Binary if is_deleted => Disposition::Skipped("binary"),
        Content::Binary => Disposition::Unreadable(NOT_TEXT),
    }
}

/// Whether a deleted file is too long to be worth showing.
fn is_long(file: &FileDiff) -> bool {
    let bytes: usize = file.lines().map(|line| line.text.len()).sum();
    bytes > DELETED_FILE_BYTES || file.lines().any(|line| line.text.len() > GROUP_BYTES / 2)
}
