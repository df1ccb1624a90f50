//! Where some lines stand in a change.

use std::ops::RangeInclusive;

use crate::findings::report::{Anchor, Citation};
use crate::git::diff::{Content, Diff, FileDiff, Haystack, Line, LineKind, Side, is_escaped};
use crate::util::limits::change::ITEM_TEXT_BYTES;
use crate::util::text;

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// As [`FileDiff::path`] has it.
    pub path: String,
    /// The file's old name, for removed lines of a renamed file.
    pub base_path: Option<String>,
    pub side: Side,
    pub lines: RangeInclusive<u32>,
    /// The lines as the file has them.
    pub code: String,
    /// The change added or removed one of these lines.
    pub changed: bool,
    pub anchor: Option<Anchor>,
    /// The quote was these lines, to the letter.
    pub exact: bool,
}

impl Place {
    /// `text` holds the lines of that side of the file.
    pub fn new(
        diff: &Diff,
        path: &str,
        side: Side,
        lines: RangeInclusive<u32>,
        text: &Haystack,
    ) -> Self {
        let file = diff.file(path).filter(|file| file.path == path);
        Self {
            path: path.to_owned(),
            base_path: match side {
                Side::Base => file.and_then(|file| file.renamed_from.clone()),
                Side::Head => None,
            },
            side,
            code: text::prefix(&text.text(&lines), ITEM_TEXT_BYTES).to_owned(),
            changed: file.is_some_and(|file| changes(file, side, &lines)),
            anchor: file.and_then(|file| anchor(file, side, &lines)),
            exact: false,
            lines,
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.path == other.path
            && self.side == other.side
            && overlap(&self.lines, &other.lines).is_some()
    }

    /// The base's number for a line that the change removed right beside this place, with nothing
    /// added in its stead. A guard that is only removed leaves no added line to blame, so the lines
    /// around the gap stand for it.
    pub fn removal_beside(&self, diff: &Diff) -> Option<u32> {
        let file = diff
            .file(&self.path)
            .filter(|file| file.path == self.path)?;
        let beside = *self.lines.start()..=self.lines.end().saturating_add(1);
        for hunk in &file.hunks {
            for run in hunk.lines.split(|line| line.kind == LineKind::Context) {
                let adds_nothing = run
                    .last()
                    .is_some_and(|line| line.kind == LineKind::Removed);
                if adds_nothing && beside.contains(&run[0].new) {
                    let longest = run.iter().max_by_key(|line| line.text.trim().len())?;
                    return Some(longest.old);
                }
            }
        }
        None
    }

    pub fn citation(self) -> Citation {
        Citation {
            path: self.base_path.unwrap_or(self.path),
            start_line: *self.lines.start(),
            end_line: *self.lines.end(),
            side: self.side,
            quote: self.code,
        }
    }
}

/// Those of `lines` that the diff shows. Hunks and their lines are in order on both sides, so this
/// does not walk the whole file.
pub fn shown_lines<'a>(
    file: &'a FileDiff,
    side: Side,
    lines: &RangeInclusive<u32>,
) -> impl Iterator<Item = &'a Line> + use<'a> {
    let start = *lines.start();
    let end = *lines.end();
    let first = file.hunks.partition_point(|hunk| {
        hunk.lines
            .last()
            .is_none_or(|line| line.position(side) < start)
    });
    let onward = file.hunks[first..].iter().flat_map(move |hunk| {
        &hunk.lines[hunk
            .lines
            .partition_point(|line| line.position(side) < start)..]
    });
    onward
        .take_while(move |line| line.position(side) <= end)
        .filter(move |line| line.number(side).is_some())
}

/// Whether the change added or removed one of `lines`.
pub fn changes(file: &FileDiff, side: Side, lines: &RangeInclusive<u32>) -> bool {
    changed_numbers(file, side, lines).next().is_some()
}

fn changed_numbers(
    file: &FileDiff,
    side: Side,
    lines: &RangeInclusive<u32>,
) -> impl Iterator<Item = u32> {
    shown_lines(file, side, lines)
        .filter(|line| line.kind != LineKind::Context)
        .filter_map(move |line| line.number(side))
}

/// GitHub takes a comment only on lines of one hunk, so a range is narrowed to the hunk that holds
/// most of it.
fn anchor(file: &FileDiff, side: Side, lines: &RangeInclusive<u32>) -> Option<Anchor> {
    if !matches!(
        file.content,
        Content::Text | Content::Notebook | Content::Shortened { .. }
    ) || is_escaped(&file.path)
    {
        return None;
    }
    let overlaps = file
        .hunks
        .iter()
        .filter_map(|hunk| overlap(&hunk.range(side)?, lines));
    let widest = overlaps
        .rev()
        .max_by_key(|range| range.end() - range.start())?;
    if side == Side::Head {
        return Some(Anchor {
            start_line: *widest.start(),
            end_line: *widest.end(),
        });
    }
    // Unchanged lines belong to the right-hand side.
    let removed: Vec<u32> = changed_numbers(file, side, &widest).collect();
    Some(Anchor {
        start_line: *removed.first()?,
        end_line: *removed.last()?,
    })
}

fn overlap(a: &RangeInclusive<u32>, b: &RangeInclusive<u32>) -> Option<RangeInclusive<u32>> {
    Some(*a.start().max(b.start())..=*a.end().min(b.end())).filter(|shared| !shared.is_empty())
}
