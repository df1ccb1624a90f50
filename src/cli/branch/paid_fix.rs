//! A fix that a model has written, kept so that it is paid for once.

use serde::{Deserialize, Serialize};

use crate::git::Snapshot;
use crate::git::diff::{ObjectId, Splice};
use crate::render::Sanitiser;
use crate::review::Fix;

#[derive(Clone, Serialize, Deserialize)]
pub struct PaidFix {
    pub explanation: String,
    /// It is stored because the files that it was made from may be gone when it is shown.
    pub patch: String,
    pub files: Vec<FileFix>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FileFix {
    pub path: String,
    /// The content that `splices` apply to.
    blob: ObjectId,
    pub splices: Vec<Splice>,
}

impl PaidFix {
    /// `fix` was written for `head`.
    pub fn new(fix: &Fix, head: &Snapshot, sanitiser: &Sanitiser) -> Self {
        let files = fix.files.iter().filter_map(|file| {
            Some(FileFix {
                path: file.path.clone(),
                blob: head.entry(&file.path)?.id.clone(),
                splices: file.splices(),
            })
        });
        Self {
            explanation: sanitiser.redact(&fix.explanation),
            patch: fix
                .files
                .iter()
                .map(|file| file.patch(|patch| is_printable(patch, sanitiser)))
                .collect(),
            files: files.collect(),
        }
    }

    /// Whether its files are as they were when it was written.
    pub fn fits(&self, head: &Snapshot) -> bool {
        self.files.iter().all(|file| {
            let entry = head.entry(&file.path);
            entry.is_some_and(|entry| entry.id == file.blob)
        })
    }
}

/// Whether `patch` holds no secret, and adds nothing that could act on a terminal. Its other lines
/// are the user's own, whatever characters they have.
pub fn is_printable(patch: &str, sanitiser: &Sanitiser) -> bool {
    let added: String = patch
        .split_inclusive('\n')
        .filter(|line| line.starts_with('+'))
        .collect();
    // Only in a comment on GitHub does anything act on an HTML comment.
    let added = added.replace("<!--", "");
    sanitiser.redact(patch) == patch && sanitiser.exact(&added, "").is_some()
}
