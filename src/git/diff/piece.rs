//! The unit of reading. A piece is known by a digest of its content, so an amend or a rebase that
//! leaves it alone costs nothing.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::{Ending, FileDiff, Hunk, Line, LineKind, Mode, Side};
use crate::util::text;

/// A long hunk, such as a new file, is cut into pieces of about this many lines, so one edit does
/// not resend it all.
const SHORTEST_CUT: usize = 80;
const LONGEST_CUT: usize = 400;

#[derive(Clone, Debug)]
pub struct Piece {
    /// An index into the change's files.
    pub file: usize,
    pub hunk: usize,
    /// Empty for the piece that stands for a rename, or a change of mode or of line endings.
    pub lines: Range<usize>,
    /// The parts of a split piece share it, so it counts as read only when they all are.
    pub digest: Arc<str>,
    /// The digests of its whole file, and of the run of files that this is in.
    pub(super) within: Vec<Arc<str>>,
    pub bytes: usize,
}

impl Piece {
    pub fn lines<'a>(&self, files: &'a [FileDiff]) -> &'a [Line] {
        files[self.file]
            .hunks
            .get(self.hunk)
            .map_or(&[], |hunk| &hunk.lines[self.lines.clone()])
    }

    /// The digests under which it can be marked as read: its own, its file's, and that of its run
    /// of files.
    pub fn digests(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.digest)
            .chain(&self.within)
            .map(AsRef::as_ref)
    }

    /// Whether it holds any of these lines.
    pub fn shows(&self, files: &[FileDiff], side: Side, lines: &RangeInclusive<u32>) -> bool {
        let mut numbers = self
            .lines(files)
            .iter()
            .filter_map(|line| line.number(side));
        let Some(first) = numbers.next() else {
            return false;
        };
        first <= *lines.end() && numbers.next_back().unwrap_or(first) >= *lines.start()
    }

    /// The lines at these offsets in the piece.
    pub fn part(&self, files: &[FileDiff], offsets: Range<usize>) -> Self {
        let mut part = Self {
            lines: self.lines.start + offsets.start..self.lines.start + offsets.end,
            ..self.clone()
        };
        let heading = files[self.file]
            .hunks
            .get(self.hunk)
            .map_or(0, |hunk| hunk.heading.len());
        let lines: usize = part.lines(files).iter().map(Line::shown_bytes).sum();
        part.bytes = heading + "@@ \n".len() + lines;
        part
    }

    pub fn halves(&self, files: &[FileDiff]) -> Option<[Self; 2]> {
        let count = self.lines.len();
        (count > 1).then(|| {
            [
                self.part(files, 0..count / 2),
                self.part(files, count / 2..count),
            ]
        })
    }
}

/// The pieces of `files[index]`. `salt` goes into their digests.
pub(super) fn cut(files: &[FileDiff], index: usize, salt: &str) -> Vec<Piece> {
    let file = &files[index];
    let mut pieces = Vec::new();
    let old_mode = file.old.as_ref().map_or("", |entry| entry.mode.octal());
    let new_mode = file.new.as_ref().map_or("", |entry| entry.mode.octal());
    let is_plain_addition = file.old.is_none() && new_mode == Mode::File.octal();
    let changes_mode = old_mode != new_mode && !is_plain_addition;
    let endings = file.new_endings.map(|endings| endings.to);
    if file.hunks.is_empty() || file.renamed_from.is_some() || changes_mode || endings.is_some() {
        let entry = [salt, file.base_path(), &file.path, old_mode, new_mode];
        pieces.push(Piece {
            file: index,
            hunk: 0,
            lines: 0..0,
            digest: text::digest(entry.into_iter().chain(endings)).into(),
            within: Vec::new(),
            bytes: 0,
        });
    }
    for (hunk, Hunk { lines, .. }) in file.hunks.iter().enumerate() {
        for range in cuts(lines) {
            // Unchanged lines count too: the same edit somewhere else in the file is another edit.
            let content = lines[range.clone()]
                .iter()
                .flat_map(|line| [shape(line), &line.text]);
            let whole_hunk = Piece {
                file: index,
                hunk,
                lines: 0..lines.len(),
                digest: text::digest([salt, file.base_path()].into_iter().chain(content)).into(),
                within: Vec::new(),
                bytes: 0,
            };
            pieces.push(whole_hunk.part(files, range));
        }
    }
    tell_apart(&mut pieces);
    pieces
}

/// Gives identical pieces digests of their own. The number of copies is part of each. Otherwise,
/// when one copy is removed, the next would take its digest, and with it its findings and
/// dismissals.
fn tell_apart(pieces: &mut [Piece]) {
    let mut copies: HashMap<Arc<str>, Vec<&mut Piece>> = HashMap::new();
    for piece in pieces {
        copies.entry(piece.digest.clone()).or_default().push(piece);
    }
    for copies in copies.into_values().filter(|copies| copies.len() > 1) {
        let count = copies.len();
        for (index, piece) in copies.into_iter().enumerate() {
            piece.digest = text::digest([&*piece.digest, &format!("{index} of {count}")]).into();
        }
    }
}

/// A line's marker and ending, as they go into a digest.
fn shape(line: &Line) -> &'static str {
    let [lf, crlf, none] = match line.kind {
        LineKind::Added => ["+n", "+r", "+"],
        LineKind::Removed => ["-n", "-r", "-"],
        LineKind::Context => [" n", " r", " "],
    };
    match line.ending {
        Ending::Lf => lf,
        Ending::CrLf => crlf,
        Ending::None => none,
    }
}

/// The ranges that a hunk is cut into. A cut comes after a blank line, and a checksum of the next
/// line picks one such place in four. So an insertion moves only the cuts near it.
fn cuts(lines: &[Line]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for (at, pair) in (1..).zip(lines.windows(2)) {
        let chosen = pair[0].text.trim().is_empty()
            && pair[1].text.bytes().map(usize::from).sum::<usize>() % 4 == 1;
        let long_enough = at - start >= SHORTEST_CUT && lines.len() - at >= SHORTEST_CUT;
        if long_enough && (chosen || at - start >= LONGEST_CUT) {
            ranges.push(start..at);
            start = at;
        }
    }
    ranges.push(start..lines.len());
    ranges
}

/// The pieces of each file in turn. No slice is empty.
pub fn by_file(pieces: &[Piece]) -> impl Iterator<Item = &[Piece]> {
    pieces.chunk_by(|a, b| a.file == b.file)
}

/// One digest for all of `pieces`.
pub fn digest(pieces: &[Piece]) -> String {
    text::digest(pieces.iter().map(|piece| piece.digest.as_bytes()))[..32].to_owned()
}
