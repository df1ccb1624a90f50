//! The unit of reading. A change is cut into pieces, pieces are packed into requests, and the ledger remembers which
//! pieces were finished by their content, so an amend or a rebase that leaves a piece alone costs nothing.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crate::diff::{Ending, FileDiff, Hunk, Line, Mode, is_test, subject};
use crate::text;

/// A long hunk, such as a new file, is cut into pieces of about this many lines, so one edit does not resend it all.
const SHORTEST_CUT: usize = 80;
const LONGEST_CUT: usize = 400;
/// A smaller piece is not what made a request overflow.
const SPLITTABLE_BYTES: usize = 1024;

#[derive(Clone, Debug)]
pub struct Piece {
    /// An index into the change's files.
    pub file: usize,
    hunk: usize,
    /// Empty for the piece that stands for a rename or a change of mode.
    lines: Range<usize>,
    /// The parts of a split piece share it, so it counts as read only when they all are.
    pub digest: Arc<str>,
    pub bytes: usize,
}

impl Piece {
    pub fn lines<'a>(&self, files: &'a [FileDiff]) -> &'a [Line] {
        files[self.file].hunks.get(self.hunk).map_or(&[], |hunk| &hunk.lines[self.lines.clone()])
    }

    /// The lines at these offsets in the piece.
    pub fn part(&self, files: &[FileDiff], offsets: Range<usize>) -> Self {
        let mut part = Self { lines: self.lines.start + offsets.start..self.lines.start + offsets.end, ..self.clone() };
        let heading = files[self.file].hunks.get(self.hunk).map_or(0, |hunk| hunk.heading.len());
        part.bytes = heading + "@@ \n".len() + part.lines(files).iter().map(Line::shown_bytes).sum::<usize>();
        part
    }

    fn halves(&self, files: &[FileDiff]) -> Option<[Self; 2]> {
        let count = self.lines.len();
        (count > 1).then(|| [self.part(files, 0..count / 2), self.part(files, count / 2..count)])
    }
}

/// The pieces of `files[index]`.
pub fn cut(files: &[FileDiff], index: usize) -> Vec<Piece> {
    let file = &files[index];
    let mut pieces = Vec::new();
    let modes = [&file.old, &file.new].map(|entry| entry.as_ref().map_or("", |entry| entry.mode.octal()));
    let plain_addition = modes == ["", Mode::File.octal()];
    if file.hunks.is_empty() || file.renamed_from.is_some() || (modes[0] != modes[1] && !plain_addition) {
        let digest = text::digest([file.base_path(), &file.path, modes[0], modes[1]]).into();
        pieces.push(Piece { file: index, hunk: 0, lines: 0..0, digest, bytes: 0 });
    }
    let mut repeats: HashMap<String, usize> = HashMap::new();
    for (hunk, Hunk { lines, .. }) in file.hunks.iter().enumerate() {
        for range in cuts(lines) {
            // Unchanged lines count too: the same edit somewhere else in the file is another edit.
            let content = lines[range.clone()].iter().flat_map(|line| [shape(line), &line.text]);
            let content = text::digest(std::iter::once(file.base_path()).chain(content));
            let repeat = repeats.entry(content.clone()).and_modify(|count| *count += 1).or_default();
            let digest = format!("{content}{repeat}").into();
            pieces.push(Piece { file: index, hunk, lines: 0..lines.len(), digest, bytes: 0 }.part(files, range));
        }
    }
    pieces
}

fn shape(line: &Line) -> &'static str {
    let endings = match line.kind.marker() {
        '+' => ["+n", "+r", "+"],
        '-' => ["-n", "-r", "-"],
        _ => [" n", " r", " "],
    };
    match line.ending {
        Ending::Lf => endings[0],
        Ending::CrLf => endings[1],
        Ending::None => endings[2],
    }
}

/// Cuts where the content says to, before a line that follows a blank one, so an insertion moves only the cuts near it.
fn cuts(lines: &[Line]) -> Vec<Range<usize>> {
    let (mut ranges, mut start) = (Vec::new(), 0);
    for (at, pair) in (1..).zip(lines.windows(2)) {
        let chosen = pair[0].text.trim().is_empty() && pair[1].text.bytes().map(usize::from).sum::<usize>() % 4 == 1;
        let long_enough = at - start >= SHORTEST_CUT && lines.len() - at >= SHORTEST_CUT;
        if long_enough && (chosen || at - start >= LONGEST_CUT) {
            ranges.push(start..at);
            start = at;
        }
    }
    ranges.push(start..lines.len());
    ranges
}

/// The size of `pieces` in a prompt.
pub fn size(files: &[FileDiff], pieces: &[Piece]) -> usize {
    let heading = |file: &FileDiff| 40 + file.path.len() + file.base_path().len();
    by_file(pieces).map(|run| heading(&files[run[0].file]) + run.iter().map(|piece| piece.bytes).sum::<usize>()).sum()
}

/// Never yields an empty slice.
pub fn by_file(pieces: &[Piece]) -> impl Iterator<Item = &[Piece]> {
    pieces.chunk_by(|a, b| a.file == b.file)
}

/// Groups of at most `capacity` bytes. A file stays whole where it can, beside its folder and its tests.
pub fn pack(files: &[FileDiff], pieces: &[Piece], capacity: usize) -> Vec<Vec<Piece>> {
    let mut packer = Packer { files, capacity, groups: Vec::new(), used: 0 };
    related_order(files, pieces).into_iter().for_each(|file| packer.add(file));
    packer.groups
}

struct Packer<'a> {
    files: &'a [FileDiff],
    capacity: usize,
    groups: Vec<Vec<Piece>>,
    used: usize,
}

impl Packer<'_> {
    fn add(&mut self, pieces: &[Piece]) {
        let bytes = size(self.files, pieces);
        if let Some(halves) = (bytes > self.capacity).then(|| halve_any(self.files, pieces)).flatten() {
            return halves.iter().for_each(|half| self.add(half));
        }
        match self.groups.last_mut().filter(|_| self.used + bytes <= self.capacity) {
            Some(group) => {
                group.extend_from_slice(pieces);
                self.used += bytes;
            }
            None => {
                self.groups.push(pieces.to_vec());
                self.used = bytes;
            }
        }
    }
}

/// Two smaller groups, for one that the model would not take.
pub fn halve(files: &[FileDiff], group: &[Piece]) -> Option<[Vec<Piece>; 2]> {
    halve_any(files, group).filter(|_| group.len() > 1 || size(files, group) > SPLITTABLE_BYTES)
}

fn halve_any(files: &[FileDiff], group: &[Piece]) -> Option<[Vec<Piece>; 2]> {
    let middle = match (by_file(group).count(), group) {
        (_, []) => return None,
        (_, [only]) => return only.halves(files).map(|halves| halves.map(|half| vec![half])),
        (1, _) => group.len() / 2,
        (count, _) => by_file(group).take(count / 2).map(<[Piece]>::len).sum(),
    };
    Some([group[..middle].to_vec(), group[middle..].to_vec()])
}

/// In order of path, with each test moved up behind the source file that it is named after.
fn related_order<'a>(files: &[FileDiff], pieces: &'a [Piece]) -> Vec<&'a [Piece]> {
    let path = |run: &[Piece]| files[run[0].file].path.as_str();
    let sources = by_file(pieces).map(path).filter(|path| !is_test(path));
    let sources: HashMap<String, &str> = sources.map(|path| (subject(path), path)).collect();
    let mut runs: Vec<&[Piece]> = by_file(pieces).collect();
    runs.sort_by_cached_key(|run| {
        let source = Some(path(run)).filter(|path| is_test(path)).and_then(|path| sources.get(&subject(path)));
        (source.copied().unwrap_or(path(run)), source.is_some())
    });
    runs
}

/// The files as a request shows them: only `pieces`, with neighbours joined into one hunk again.
pub fn excerpt(files: &[FileDiff], pieces: &[Piece]) -> Vec<FileDiff> {
    let shown = by_file(pieces).map(|run| {
        let FileDiff { path, renamed_from, old, new, content, hunks } = &files[run[0].file];
        let joined = run.chunk_by(|a, b| a.hunk == b.hunk && a.lines.end == b.lines.start);
        let hunks = joined.filter_map(|joined| {
            let lines: Vec<Line> = joined.iter().flat_map(|piece| piece.lines(files)).cloned().collect();
            (!lines.is_empty()).then(|| Hunk { heading: hunks[joined[0].hunk].heading.clone(), lines })
        });
        let (path, renamed_from, hunks) = (path.clone(), renamed_from.clone(), hunks.collect());
        FileDiff { path, renamed_from, old: old.clone(), new: new.clone(), content: *content, hunks }
    });
    shown.collect()
}

/// One digest for all of `pieces`.
pub fn digest<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> String {
    text::digest(pieces.into_iter().map(|piece| piece.digest.as_bytes()))[..32].to_owned()
}
