//! Reads the output of `git diff-tree --raw -z --patch` a piece at a time, so that a huge diff is
//! never held whole.
//!
//! Names come from the raw records, where they are not quoted. The patches follow in the same
//! order.

use std::collections::VecDeque;

use super::{Content, Ending, Entry, FileDiff, Hunk, Line, LineKind, Mode, ObjectId, display_path};
use crate::util::limits::change::{CHANGED_FILES, DIFF_BYTES, FILE_DIFF_BYTES};
use crate::util::text;

#[derive(Debug, thiserror::Error)]
pub enum BadDiff {
    #[error("the change has more than {CHANGED_FILES} files; review it in parts")]
    TooManyFiles,
    #[error("git printed a diff that rolecall cannot read ({0})")]
    Malformed(&'static str),
}

#[derive(Default)]
pub struct Parser {
    files: Vec<FileDiff>,
    /// A raw record whose names have not all arrived.
    record: Option<RawRecord>,
    /// For each patch to come, the file that it belongs to. A file that changes type has two.
    patches: VecDeque<usize>,
    in_patches: bool,
    current: Option<PatchState>,
    kept_bytes: usize,
}

struct RawRecord {
    old: Option<Entry>,
    new: Option<Entry>,
    status: u8,
    renamed_from: Option<String>,
}

#[derive(Default)]
struct PatchState {
    file: usize,
    in_hunk: bool,
    old: u32,
    new: u32,
    bytes: usize,
}

impl Parser {
    /// For one file's patch with no raw record before it.
    pub fn for_patch_of(file: FileDiff) -> Self {
        Self {
            files: vec![file],
            patches: [0].into(),
            in_patches: true,
            ..Self::default()
        }
    }

    /// The byte that ends the next piece.
    pub fn delimiter(&self) -> u8 {
        if self.in_patches { b'\n' } else { 0 }
    }

    /// Takes one piece, with its delimiter.
    pub fn push(&mut self, piece: &[u8]) -> Result<(), BadDiff> {
        let piece = piece.strip_suffix(&[self.delimiter()]).unwrap_or(piece);
        if self.in_patches {
            self.patch_line(piece)
        } else {
            self.raw_field(piece)
        }
    }

    pub fn finish(self) -> Result<Vec<FileDiff>, BadDiff> {
        if self.record.is_some() || !self.patches.is_empty() {
            return Err(BadDiff::Malformed("it ends early"));
        }
        Ok(self.files)
    }

    fn raw_field(&mut self, field: &[u8]) -> Result<(), BadDiff> {
        match self.record.take() {
            None if field.is_empty() => self.in_patches = true,
            None => {
                self.record =
                    Some(RawRecord::parse(field).ok_or(BadDiff::Malformed("a bad raw record"))?)
            }
            Some(record) if record.status == b'R' && record.renamed_from.is_none() => {
                self.record = Some(RawRecord {
                    renamed_from: Some(display_path(field)),
                    ..record
                });
            }
            Some(_) if self.files.len() == CHANGED_FILES => return Err(BadDiff::TooManyFiles),
            Some(RawRecord {
                old,
                new,
                status,
                renamed_from,
            }) => {
                self.patches.push_back(self.files.len());
                if status == b'T' {
                    self.patches.push_back(self.files.len());
                }
                let path = display_path(field);
                self.files.push(FileDiff {
                    path,
                    renamed_from,
                    old,
                    new,
                    content: Content::Text,
                    hunks: Vec::new(),
                    new_endings: None,
                });
            }
        }
        Ok(())
    }

    fn patch_line(&mut self, line: &[u8]) -> Result<(), BadDiff> {
        if line.starts_with(b"diff --git ") {
            let file = self
                .patches
                .pop_front()
                .ok_or(BadDiff::Malformed("a patch for no file"))?;
            self.current = Some(PatchState {
                file,
                ..PatchState::default()
            });
            return Ok(());
        }
        let patch = self
            .current
            .as_mut()
            .ok_or(BadDiff::Malformed("text before the first patch"))?;
        let file = &mut self.files[patch.file];
        if file.content != Content::Text {
            return Ok(());
        }
        let cut = (line.len() > text::ENCODED_RUN_BYTES).then(|| cut_encoded(line));
        let line = cut.as_deref().unwrap_or(line);
        // Counting what a line costs to hold bounds a diff of many empty lines too.
        let cost = line.len() + size_of::<Line>();
        patch.bytes += line.len() + 8;
        self.kept_bytes += cost;
        if patch.bytes > FILE_DIFF_BYTES || self.kept_bytes > DIFF_BYTES {
            let held: usize = file
                .lines()
                .map(|line| line.text.len() + size_of::<Line>())
                .sum();
            self.kept_bytes = self.kept_bytes.saturating_sub(held + cost);
            file.drop_hunks(Content::TooLarge);
        } else if line.starts_with(b"@@ ") {
            let heading = patch
                .start_hunk(line)
                .ok_or(BadDiff::Malformed("a bad hunk header"))?;
            file.hunks.push(Hunk {
                heading,
                lines: Vec::new(),
            });
        } else if patch.in_hunk
            && let Some(hunk) = file.hunks.last_mut()
        {
            patch.read_line(line, hunk)?;
        } else if line.starts_with(b"Binary files ") {
            file.drop_hunks(Content::Binary);
        }
        Ok(())
    }
}

/// Cuts long runs of base64 out of a line. Its marker is kept apart, since `+` is also a digit of
/// base64.
fn cut_encoded(line: &[u8]) -> Vec<u8> {
    let (marker, rest) = line.split_at(1);
    let rest = String::from_utf8_lossy(rest);
    [marker, text::cut_encoded(&rest).as_bytes()].concat()
}

/// `None` for the side on which the file does not exist, whose mode is all zeros.
fn entry(mode: &str, id: &str) -> Option<Entry> {
    Some(Entry {
        mode: Mode::parse(mode.as_bytes())?,
        id: ObjectId::parse(id).ok()?,
    })
}

/// The first line of a hunk's `START,COUNT`. git numbers an empty range by the line before it.
fn first_line(range: &str) -> Option<u32> {
    match range.split_once(',') {
        Some((start, "0")) => start.parse::<u32>().ok()?.checked_add(1),
        Some((start, _)) => start.parse().ok(),
        None => range.parse().ok(),
    }
}

impl RawRecord {
    /// `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`
    fn parse(field: &[u8]) -> Option<Self> {
        let words: Vec<&str> = str::from_utf8(field)
            .ok()?
            .strip_prefix(':')?
            .split(' ')
            .collect();
        let [old_mode, new_mode, old_id, new_id, status] = words[..] else {
            return None;
        };

        let status = status.bytes().next()?;
        Some(Self {
            old: entry(old_mode, old_id),
            new: entry(new_mode, new_id),
            status,
            renamed_from: None,
        })
    }
}

impl PatchState {
    /// Reads `@@ -OLD,COUNT +NEW,COUNT @@ HEADING` and returns the heading.
    fn start_hunk(&mut self, line: &[u8]) -> Option<String> {
        let line = String::from_utf8_lossy(line);
        let (ranges, heading) = line.strip_prefix("@@ -")?.split_once(" @@")?;
        let (old, new) = ranges.split_once(" +")?;
        self.old = first_line(old)?;
        self.new = first_line(new)?;
        self.in_hunk = true;
        Some(heading.trim().to_owned())
    }

    fn read_line(&mut self, line: &[u8], hunk: &mut Hunk) -> Result<(), BadDiff> {
        let (kind, text) = match line {
            [b' ', text @ ..] => (LineKind::Context, text),
            [b'+', text @ ..] => (LineKind::Added, text),
            [b'-', text @ ..] => (LineKind::Removed, text),
            [b'\\', ..] => {
                let last = hunk.lines.last_mut();
                last.ok_or(BadDiff::Malformed("a stray note"))?.ending = Ending::None;
                return Ok(());
            }
            _ => return Err(BadDiff::Malformed("a line with no marker")),
        };
        let (text, ending) = match text.strip_suffix(b"\r") {
            Some(text) => (text, Ending::CrLf),
            None => (text, Ending::Lf),
        };
        let text = String::from_utf8_lossy(text).into_owned();
        hunk.lines.push(Line {
            kind,
            old: self.old,
            new: self.new,
            text,
            ending,
        });
        if kind != LineKind::Added {
            self.old = self.old.saturating_add(1);
        }
        if kind != LineKind::Removed {
            self.new = self.new.saturating_add(1);
        }
        Ok(())
    }
}
