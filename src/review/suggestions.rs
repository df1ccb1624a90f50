//! The suggestions that cannot be offered as a model made them.

use std::ops::RangeInclusive;

use super::change::Change;
use crate::findings::report::{Finding, Report, Substitute};
use crate::git::diff::{EditedFile, FileDiff, LineKind};
use crate::util::secrets::Secrets;
use crate::util::text::REDACTED;

/// Withholds each suggestion that holds a secret, and makes a patch of each that GitHub would not
/// commit.
pub async fn substitute(report: &mut Report, change: &Change) {
    for finding in &mut report.findings {
        let Some(suggestion) = &finding.suggestion else {
            continue;
        };
        let lines = finding.start_line..=finding.end_line;
        if holds_secret(suggestion, &finding.quote, &change.repository.secrets) {
            finding.suggestion = None;
            finding.suggestion_applies = false;
            finding.substitute = Some(Substitute::Withheld);
            report.notes.push(format!(
                "The suggested fix for `{}` is withheld, because it holds a secret.",
                finding.id
            ));
        } else if finding.suggestion_applies && holds_removed_line(change, &finding.path, &lines) {
            finding.substitute = patch(change, finding).await.map(Substitute::Patch);
            finding.suggestion_applies = false;
        }
    }
}

/// Whether `replacement` would be altered by redaction, or was by masking or an earlier redaction.
/// Committed, it would put the mark in the place of the secret.
pub fn holds_secret(replacement: &str, replaced: &str, secrets: &Secrets) -> bool {
    let has_mark = replacement.contains(REDACTED) && !replaced.contains(REDACTED);
    has_mark || secrets.redact(replacement) != replacement
}

/// Whether the diff shows a removed line between the first and the last of the head's `lines`.
/// GitHub takes a suggestion there, but refuses to commit it.
pub fn holds_removed_line(change: &Change, path: &str, lines: &RangeInclusive<u32>) -> bool {
    let file = change.file(path);
    // GitHub shows each line with a new ending as removed and added, where our hunks do not.
    if file.is_some_and(|file| file.new_endings.is_some()) {
        return lines.start() < lines.end();
    }
    let mut shown = file.into_iter().flat_map(FileDiff::lines);
    // A removed line has the number of the head's next line.
    shown.any(|line| {
        line.kind == LineKind::Removed && *lines.start() < line.new && line.new <= *lines.end()
    })
}

async fn patch(change: &Change, finding: &Finding) -> Option<String> {
    let before = String::from_utf8(change.head.read(&finding.path).await.ok()??).ok()?;
    let edit = (
        finding.start_line..=finding.end_line,
        finding.suggestion.as_deref()?,
    );
    let file = EditedFile::new(&finding.path, before, vec![edit])?;
    let secrets = &change.repository.secrets;
    file.is_changed()
        .then(|| file.patch(|patch| secrets.redact(patch) == patch))
}
