//! What a change does to one file's code, as opposed to its comments, its prose and its blank
//! lines.

use std::borrow::Cow;

use super::comments::{CodeReader, is_prose};
use super::{FileDiff, Hunk, Line, LineKind, Side};
use crate::util::short_hash::ShortHash;

/// An added or removed line that is not blank.
#[derive(Clone, Copy, Debug)]
pub struct EditedLine {
    pub side: Side,
    pub number: u32,
    /// A hash of its side and its code, or of all its text if it has no code.
    pub hash: ShortHash<4>,
    /// It changes code. A line that was only given a comment does not.
    pub is_code: bool,
}

#[derive(Debug, Default)]
pub struct Edits {
    pub lines: Vec<EditedLine>,
    /// A hash of the changed code and of where it stands. `None` if only comments or prose have
    /// changed.
    pub code: Option<ShortHash<8>>,
    /// For a file whose lines git does not show: a hash of its content, which stands for all that
    /// it may have gained.
    pub unseen: Option<ShortHash<4>>,
}

pub fn line_hash(side: Side, code: &str) -> ShortHash<4> {
    ShortHash::of([if side == Side::Head { "+" } else { "-" }, code])
}

impl FileDiff {
    /// Whether its content has changed in a way that its hunks do not show, as in a file that is
    /// too large.
    pub fn hides_its_lines(&self) -> bool {
        let is_new_content = self
            .new
            .as_ref()
            .is_some_and(|new| self.old.as_ref().is_none_or(|old| old.id != new.id));
        self.hunks.is_empty() && is_new_content
    }

    /// Whether it is renamed, deleted, or given another mode or other line endings. Any of these
    /// can break code that its hunks do not touch.
    pub fn changes_its_entry(&self) -> bool {
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => {
                self.renamed_from.is_some() || old.mode != new.mode || self.new_endings.is_some()
            }
            (Some(_), None) => true,
            (None, _) => false,
        }
    }
}

impl Edits {
    pub(super) fn of(file: &FileDiff) -> Self {
        let mut edits = Self::default();
        let mut changed_code = Vec::new();
        for hunk in &file.hunks {
            edits.add_hunk(&file.path, hunk, &mut changed_code);
        }
        if let Some(new) = &file.new
            && file.hides_its_lines()
        {
            edits.unseen = Some(ShortHash::of([new.id.as_str()]));
            changed_code.extend(edits.unseen);
        }
        if file.changes_its_entry() {
            let mode = file.new.as_ref().map_or("", |entry| entry.mode.octal());
            changed_code.push(ShortHash::of([file.base_path(), mode]));
        }
        if !changed_code.is_empty() && !is_prose(&file.path) {
            edits.code = Some(ShortHash::of(changed_code));
        }
        edits
    }

    fn add_hunk(&mut self, path: &str, hunk: &Hunk, changed_code: &mut Vec<ShortHash<4>>) {
        let lines = with_code(path, hunk);
        let mut code_above = "";
        for run in lines.chunk_by(|a, b| a.is_context() == b.is_context()) {
            if run[0].is_context() {
                if let Some(last) = run.iter().rfind(|line| !line.code.is_empty()) {
                    code_above = &last.code;
                }
                continue;
            }
            let changing = changing_code(run);
            if !changing.is_empty() {
                // The same line in another place is another change.
                changed_code.push(ShortHash::of([code_above]));
            }
            for (at, CodeLine { line, code }) in run.iter().enumerate() {
                if !line.is_change() {
                    continue;
                }
                let side = if line.kind == LineKind::Added {
                    Side::Head
                } else {
                    Side::Base
                };
                let hashed = if code.is_empty() {
                    line.text.trim()
                } else {
                    code
                };
                let hash = line_hash(side, hashed);
                let is_code = changing.binary_search(&at).is_ok();
                if is_code {
                    changed_code.push(hash);
                }
                self.lines.push(EditedLine {
                    side,
                    number: line.position(side),
                    hash,
                    is_code,
                });
            }
        }
    }
}

/// A line of a hunk, and what is left of it without its comments.
struct CodeLine<'a> {
    line: &'a Line,
    code: Cow<'a, str>,
}

impl CodeLine<'_> {
    fn is_context(&self) -> bool {
        self.line.kind == LineKind::Context
    }
}

/// The two sides are read apart, since a comment can open on one of them only.
fn with_code<'a>(path: &str, hunk: &'a Hunk) -> Vec<CodeLine<'a>> {
    if is_prose(path) {
        let lines = hunk.lines.iter().map(|line| CodeLine {
            line,
            code: Cow::default(),
        });
        return lines.collect();
    }
    let starts_at_first_line = hunk.lines.first().is_some_and(|line| line.new <= 1);
    let mut base = CodeReader::new(path, starts_at_first_line);
    let mut head = CodeReader::new(path, starts_at_first_line);
    let mut lines = Vec::new();
    for line in &hunk.lines {
        let code = match line.kind {
            LineKind::Removed => base.code(&line.text),
            LineKind::Added => head.code(&line.text),
            LineKind::Context => {
                base.code(&line.text);
                head.code(&line.text)
            }
        };
        lines.push(CodeLine { line, code });
    }
    lines
}

/// The offsets, in order, of those lines in a run of changed ones whose code is not the same on
/// both sides.
fn changing_code(run: &[CodeLine<'_>]) -> Vec<usize> {
    let with_code = (0..run.len()).filter(|at| !run[*at].code.is_empty());
    let (added, removed): (Vec<usize>, Vec<usize>) =
        with_code.partition(|at| run[*at].line.kind == LineKind::Added);
    let mut added = added.as_slice();
    let mut removed = removed.as_slice();
    // Code that both sides start with or end with has not changed.
    while let ([new, later_added @ ..], [old, later_removed @ ..]) = (added, removed)
        && run[*new].code == run[*old].code
    {
        added = later_added;
        removed = later_removed;
    }
    while let ([earlier_added @ .., new], [earlier_removed @ .., old]) = (added, removed)
        && run[*new].code == run[*old].code
    {
        added = earlier_added;
        removed = earlier_removed;
    }
    let mut changing = [removed, added].concat();
    changing.sort_unstable();
    changing
}
