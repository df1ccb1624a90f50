//! The pieces of code on offer, and the choice of those that fit.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use super::source::Source;
use super::syntax::is_source;
use crate::diff::{FileDiff, Mode, Side};
use crate::git::{GitError, Snapshot};
use crate::limits::render::{CONTEXT_FILE_BYTES, CONTEXT_LINE_BYTES};
use crate::text;

/// Why a piece of code is worth its room.
#[derive(Clone, Copy)]
pub enum Tie {
    EnclosingFunction,
    LocalDefinition,
    LocalCaller,
    Definition,
    Caller,
    /// The same logic in another file, which may need the same change.
    Twin,
    Test,
    /// Another use of a name on a changed line, which has to agree with the change.
    LocalUse,
    Use,
    Surroundings,
}

impl Tie {
    pub fn worth(self) -> f32 {
        match self {
            Self::EnclosingFunction => 100.0,
            Self::LocalDefinition => 80.0,
            Self::LocalCaller => 80.0,
            Self::Definition => 75.0,
            Self::Caller => 75.0,
            Self::Twin => 75.0,
            Self::Test => 50.0,
            Self::LocalUse => 50.0,
            Self::Use => 45.0,
            Self::Surroundings => 30.0,
        }
    }
}

/// Spare room is left empty rather than filled with less than this: more context makes models worse.
const LEAST_WORTH: f32 = 18.0;
/// An excerpt of this size has to be worth twice as much as a tiny one.
const DEAR_BYTES: f32 = 4000.0;
/// A longer definition is quoted by its start.
const DEFINITION_LINES: usize = 40;
const GAP: &str = "...\n";

struct Excerpt {
    path: String,
    lines: Vec<usize>,
    rank: f32,
}

pub struct Excerpts<'a> {
    head: &'a Snapshot,
    sources: BTreeMap<String, Arc<Source>>,
    in_diff: HashSet<(&'a str, usize)>,
    offered: Vec<Excerpt>,
}

impl<'a> Excerpts<'a> {
    pub fn new(head: &'a Snapshot, files: &'a [FileDiff]) -> Self {
        let in_diff = files.iter().flat_map(|file| {
            let numbers = file.lines().filter_map(|line| line.number(Side::Head));
            numbers.map(|number| (file.path.as_str(), (number as usize).saturating_sub(1)))
        });
        Self { head, sources: BTreeMap::new(), in_diff: in_diff.collect(), offered: Vec::new() }
    }

    /// A file of the head. One that is not there, not source code or too large has no lines.
    pub async fn open(&mut self, path: &str) -> Result<Arc<Source>, GitError> {
        if let Some(source) = self.sources.get(path) {
            return Ok(source.clone());
        }
        let is_file = self.head.entry(path).is_some_and(|entry| matches!(entry.mode, Mode::File | Mode::Executable));
        let read = if is_file && is_source(path) { self.head.read(path).await } else { Ok(None) };
        let source = Arc::new(match read {
            Ok(Some(bytes)) if bytes.len() <= CONTEXT_FILE_BYTES => Source::new(text::decode(&bytes).into_owned()),
            Ok(_) | Err(GitError::FileTooLarge) => Source::default(),
            Err(error) => return Err(error),
        });
        self.sources.insert(path.to_owned(), source.clone());
        Ok(source)
    }

    pub fn is_in_diff(&self, path: &str, line: usize) -> bool {
        self.in_diff.contains(&(path, line))
    }

    pub fn is_worth(tie: Tie, weight: f32) -> bool {
        tie.worth() * weight >= LEAST_WORTH
    }

    /// Offers lines of a file that has been opened.
    pub fn offer(&mut self, path: &str, lines: impl IntoIterator<Item = usize>, tie: Tie, weight: f32) {
        let Some(source) = self.sources.get(path).filter(|_| Self::is_worth(tie, weight)) else { return };
        let lines = lines.into_iter().filter(|at| *at < source.line_count() && !self.is_in_diff(path, *at));
        let lines: Vec<usize> = lines.collect();
        if lines.iter().any(|at| !source.line(*at).trim().is_empty()) {
            let bytes: usize = lines.iter().map(|at| source.line(*at).len()).sum();
            let rank = tie.worth() * weight / (1.0 + bytes as f32 / DEAR_BYTES);
            self.offered.push(Excerpt { path: path.to_owned(), lines, rank });
        }
    }

    pub fn offer_definition(&mut self, path: &str, source: &Source, header: usize, tie: Tie, weight: f32) {
        self.offer(path, source.block(header).take(DEFINITION_LINES), tie, weight);
    }

    /// Lines with some on either side, under the first line of the function that they are in.
    pub fn offer_place(&mut self, path: &str, source: &Source, lines: Range<usize>, tie: Tie, weight: f32) {
        let header = source.enclosing(lines.start.midpoint(lines.end)).filter(|header| *header < lines.start);
        self.offer(path, header.into_iter().chain(lines), tie, weight);
    }

    /// The best that fit, file by file. The bar after each number keeps a line from reading as part of the diff.
    pub fn write(mut self, max_bytes: usize) -> String {
        self.offered.sort_by(|a, b| b.rank.total_cmp(&a.rank));
        let mut chosen: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        let mut room = max_bytes;
        for Excerpt { path, lines, .. } in &self.offered {
            let known = chosen.get(path.as_str());
            let new: Vec<usize> =
                lines.iter().copied().filter(|at| known.is_none_or(|known| !known.contains(at))).collect();
            let gaps = new.chunk_by(|above, below| above + 1 == *below).count() * GAP.len();
            let title = if known.is_none() { title(path).len() } else { 0 };
            let cost = title + gaps + new.iter().map(|at| self.numbered(path, *at).len()).sum::<usize>();
            if let Some(left) = room.checked_sub(cost) {
                room = left;
                chosen.entry(path).or_default().extend(new);
            }
        }
        let mut written = String::new();
        for (path, lines) in chosen {
            let lines: Vec<usize> = lines.into_iter().collect();
            let runs = lines.chunk_by(|above, below| above + 1 == *below);
            let runs: Vec<String> = runs.map(|run| run.iter().map(|at| self.numbered(path, *at)).collect()).collect();
            let _ = write!(written, "{}{}", title(path), runs.join(GAP));
        }
        written
    }

    fn numbered(&self, path: &str, at: usize) -> String {
        let line = self.sources.get(path).map_or("", |source| source.line(at));
        format!("{} | {}\n", at + 1, text::shorten(line.trim_end(), CONTEXT_LINE_BYTES))
    }
}

fn title(path: &str) -> String {
    format!("### {path}\n")
}
