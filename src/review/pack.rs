//! Packing pieces into requests.

use std::collections::HashMap;

use crate::git::diff::piece::by_file;
use crate::git::diff::{FileDiff, Hunk, Line, Piece, is_test, subject};

/// A smaller piece is not what made a request overflow.
const SPLITTABLE_BYTES: usize = 1024;
/// What a file's heading takes in a prompt, apart from its names.
const HEADING_BYTES: usize = 40;

/// The size of `pieces` in a prompt.
pub fn size(files: &[FileDiff], pieces: &[Piece]) -> usize {
    let mut size = 0;
    for of_file in by_file(pieces) {
        let file = &files[of_file[0].file];
        size += HEADING_BYTES + file.path.len() + file.base_path().len();
        size += of_file.iter().map(|piece| piece.bytes).sum::<usize>();
    }
    size
}

/// Groups of at most `capacity` bytes. A file stays whole where it can, beside its folder and its
/// tests.
pub fn pack(files: &[FileDiff], pieces: &[Piece], capacity: usize) -> Vec<Vec<Piece>> {
    let mut packer = Packer {
        files,
        capacity,
        groups: Vec::new(),
        used: 0,
    };
    for of_file in related_order(files, pieces) {
        packer.add(of_file);
    }
    packer.groups
}

struct Packer<'a> {
    files: &'a [FileDiff],
    capacity: usize,
    groups: Vec<Vec<Piece>>,
    /// The size of the last group.
    used: usize,
}

impl Packer<'_> {
    fn add(&mut self, pieces: &[Piece]) {
        let bytes = size(self.files, pieces);
        if bytes > self.capacity
            && let Some([first, second]) = halve_any(self.files, pieces)
        {
            self.add(&first);
            self.add(&second);
        } else if self.used + bytes <= self.capacity
            && let Some(group) = self.groups.last_mut()
        {
            group.extend_from_slice(pieces);
            self.used += bytes;
        } else {
            self.groups.push(pieces.to_vec());
            self.used = bytes;
        }
    }
}

/// Two smaller groups, for one that the model would not take.
pub fn halve(files: &[FileDiff], group: &[Piece]) -> Option<[Vec<Piece>; 2]> {
    if group.len() <= 1 && size(files, group) <= SPLITTABLE_BYTES {
        return None;
    }
    halve_any(files, group)
}

/// Cuts between files if there are several, else between pieces, else between lines.
fn halve_any(files: &[FileDiff], group: &[Piece]) -> Option<[Vec<Piece>; 2]> {
    let middle = match (by_file(group).count(), group) {
        (_, []) => return None,
        (_, [only]) => {
            let [first, second] = only.halves(files)?;
            return Some([vec![first], vec![second]]);
        }
        (1, _) => group.len() / 2,
        (count, _) => by_file(group).take(count / 2).map(<[Piece]>::len).sum(),
    };
    Some([group[..middle].to_vec(), group[middle..].to_vec()])
}

/// In order of path, with each test moved up behind the source file that it is named after.
fn related_order<'a>(files: &[FileDiff], pieces: &'a [Piece]) -> Vec<&'a [Piece]> {
    let mut per_file: Vec<&[Piece]> = by_file(pieces).collect();
    let mut sources: HashMap<String, &str> = HashMap::new();
    for of_file in &per_file {
        let path = &files[of_file[0].file].path;
        if !is_test(path) {
            sources.insert(subject(path), path);
        }
    }
    per_file.sort_by_cached_key(|of_file| {
        let path = files[of_file[0].file].path.as_str();
        if is_test(path)
            && let Some(source) = sources.get(&subject(path))
        {
            (*source, true)
        } else {
            (path, false)
        }
    });
    per_file
}

/// The files as a request shows them: only `pieces`, with neighbours joined into one hunk again.
pub fn excerpt(files: &[FileDiff], pieces: &[Piece]) -> Vec<FileDiff> {
    let mut shown = Vec::new();
    for of_file in by_file(pieces) {
        let file = &files[of_file[0].file];
        let mut hunks = Vec::new();
        for joined in of_file.chunk_by(|a, b| a.hunk == b.hunk && a.lines.end == b.lines.start) {
            let lines: Vec<Line> = joined
                .iter()
                .flat_map(|piece| piece.lines(files))
                .cloned()
                .collect();
            if !lines.is_empty() {
                let heading = file.hunks[joined[0].hunk].heading.clone();
                hunks.push(Hunk { heading, lines });
            }
        }
        shown.push(FileDiff {
            new_endings: file.new_endings,
            path: file.path.clone(),
            renamed_from: file.renamed_from.clone(),
            old: file.old.clone(),
            new: file.new.clone(),
            content: file.content,
            hunks,
        });
    }
    shown
}
