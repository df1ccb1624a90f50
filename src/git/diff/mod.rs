//! A diff as data: its files, hunks and lines, and the pieces that it is read in.
//!
//! Nothing here does I/O, so it knows no more of a file than it is handed.

mod comments;
mod definitions;
mod edits;
mod file;
mod index;
pub mod notebook;
mod object;
mod parse;
mod patch;
mod path;
pub mod piece;
mod quote;
mod show;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

pub use comments::{CommentSyntax, is_prose};
pub use definitions::{ChangedDefinitions, Definitions, words};
pub use edits::{EditedLine, Edits, line_hash};
pub use file::{Content, Ending, FileDiff, Hunk, Line, LineKind, NewEndings, Side};
pub use index::{KeyedLine, LineIndex, LineKey, squeeze};
pub use object::{Entry, Mode, ObjectId};
pub use parse::{BadDiff, Parser};
pub use patch::{EditedFile, Splice};
pub use path::{display_path, extension, is_escaped, is_test, subject};
pub use piece::Piece;
pub use quote::{Haystack, Occurrence, variants};
pub use show::numbered_lines;

use crate::util::short_hash::ShortHash;
use crate::util::text;

/// A change with more pieces than this is remembered file by file, or its read marks would not fit
/// in a comment.
const MARKED_PIECES: usize = 300;
/// One with more files than this is remembered by runs of neighbouring files.
const MARKED_FILES: usize = 400;

/// All the files of one change.
pub struct Diff {
    /// Every changed file, whether it is read or skipped.
    pub files: Vec<FileDiff>,
    /// Of the files that are read, in the files' order.
    pub pieces: Vec<Piece>,
    /// Empty unless whoever made the diff has looked for them.
    pub definitions: ChangedDefinitions,
    /// The position in `files` of each file, under its new name and its old one.
    index: HashMap<String, usize>,
    /// For each file, the lines that its hunks show of the head and of the base.
    shown: Vec<[OnceLock<Arc<Haystack>>; 2]>,
    /// One for each file, worked out on demand: a review that finds nothing never needs them.
    edits: OnceLock<Vec<Edits>>,
    version: OnceLock<ShortHash<8>>,
}

impl Diff {
    /// `salt` says which files are read. For each of those it gives a digest of whatever else the
    /// file's review depends on, which goes into the digests of its pieces.
    pub fn new(
        files: Vec<FileDiff>,
        mut salt: impl FnMut(usize, &FileDiff) -> Option<String>,
    ) -> Self {
        let mut index = HashMap::new();
        let mut pieces = Vec::new();
        for (at, file) in files.iter().enumerate() {
            if let Some(old_name) = &file.renamed_from {
                index.insert(old_name.clone(), at);
            }
            if let Some(salt) = salt(at, file) {
                pieces.extend(piece::cut(&files, at, &salt));
            }
        }
        // Where one file takes the name that another gave up, the name means the one that has it.
        for (at, file) in files.iter().enumerate() {
            index.insert(file.path.clone(), at);
        }
        enclose(pieces.chunk_by_mut(|a, b| a.file == b.file));
        enclose(pieces.chunk_by_mut(|a, b| a.file == b.file || !ends_run(&files[a.file])));
        Self {
            shown: files.iter().map(|_| Default::default()).collect(),
            files,
            pieces,
            definitions: ChangedDefinitions::default(),
            index,
            edits: OnceLock::new(),
            version: OnceLock::new(),
        }
    }

    /// A changed file, by its new name or its old one.
    pub fn file(&self, path: &str) -> Option<&FileDiff> {
        self.files.get(*self.index.get(path)?)
    }

    /// In the order of `files`.
    pub fn edits(&self) -> &[Edits] {
        self.edits
            .get_or_init(|| self.files.iter().map(Edits::of).collect())
    }

    pub fn edits_of(&self, path: &str) -> Option<&Edits> {
        self.edits().get(*self.index.get(path)?)
    }

    /// A hash of a file's changed code, if it has any.
    pub fn code_of(&self, path: &str) -> Option<ShortHash<3>> {
        let code = self.edits_of(path)?.code?;
        Some(ShortHash::of([code]))
    }

    /// A hash of all the changed code. Comments and prose are not in it.
    pub fn version(&self) -> ShortHash<8> {
        *self.version.get_or_init(|| {
            let files = self.files.iter().zip(self.edits());
            ShortHash::of(files.filter_map(|(file, edits)| {
                Some([file.path.as_bytes(), edits.code?.as_ref()].concat())
            }))
        })
    }

    pub fn path_of(&self, piece: &Piece) -> &str {
        &self.files[piece.file].path
    }

    pub fn pieces_of(&self, path: &str) -> &[Piece] {
        let Some(&file) = self.index.get(path) else {
            return &[];
        };
        let start = self.pieces.partition_point(|piece| piece.file < file);
        &self.pieces[start..self.pieces.partition_point(|piece| piece.file <= file)]
    }

    /// The lines of one side of a file that the diff shows.
    pub fn shown(&self, path: &str, side: Side) -> Arc<Haystack> {
        let file = self
            .index
            .get(path)
            .filter(|file| side == Side::Base || self.files[**file].path == path);
        let Some(&file) = file else {
            return Arc::default();
        };
        let lines = self.files[file]
            .lines()
            .filter_map(|line| Some((line.number(side)?, line.text.as_str())));
        self.shown[file][side as usize]
            .get_or_init(|| Arc::new(Haystack::new(lines)))
            .clone()
    }

    /// Whether it is so large that any edit to a file has all of that file read again.
    pub fn is_marked_by_file(&self) -> bool {
        self.pieces.len() > MARKED_PIECES
    }

    /// Digests that stand for exactly `pieces`. In a large change one stands for a whole file, or
    /// for several.
    pub fn digests_of<'a>(&self, pieces: &'a [Piece]) -> BTreeSet<&'a str> {
        let levels = match (self.pieces.len(), piece::by_file(&self.pieces).count()) {
            (..=MARKED_PIECES, _) => 1,
            (_, ..=MARKED_FILES) => 2,
            _ => 3,
        };
        let given: HashSet<&str> = pieces.iter().map(|piece| &*piece.digest).collect();
        let others = self
            .pieces
            .iter()
            .filter(|piece| !given.contains(&*piece.digest));
        let incomplete: HashSet<&str> = others.flat_map(Piece::digests).collect();
        let widest = pieces.iter().filter_map(|piece| {
            let digests = piece.digests().take(levels);
            digests.filter(|digest| !incomplete.contains(digest)).last()
        });
        widest.collect()
    }
}

/// Whether a run of neighbouring files ends with this one. That depends on its name alone, so
/// adding a file moves no other run's ends.
fn ends_run(file: &FileDiff) -> bool {
    text::hash([&file.path]).as_ref()[0].is_multiple_of(8)
}

/// Gives every piece the digest of the chunk that it is in.
fn enclose<'a>(chunks: impl Iterator<Item = &'a mut [Piece]>) {
    for chunk in chunks {
        let digest: Arc<str> = piece::digest(chunk).into();
        for piece in chunk {
            piece.within.push(digest.clone());
        }
    }
}
