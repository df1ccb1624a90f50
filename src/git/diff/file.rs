//! One changed file: its hunks and their lines.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::object::Entry;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    #[default]
    Head,
    Base,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Text,
    /// Readable once decoded, with lines that git and GitHub do not have: UTF-16, CR line ends, or
    /// a stray NUL.
    Decoded,
    /// The hunks show only the source of a Jupyter notebook's cells, under the numbers of the
    /// file's own lines.
    Notebook,
    /// The hunks show a lock file without its checksums. With `is_cut`, they stop before its end.
    Shortened {
        is_cut: bool,
    },
    /// git would not diff it, so there are no hunks.
    Binary,
    /// Past a limit on size, so there are no hunks.
    TooLarge,
}

#[derive(Clone, Debug)]
pub struct FileDiff {
    /// The path on the head, or on the base for a deleted file, as `display_path` spells it.
    pub path: String,
    pub renamed_from: Option<String>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    pub content: Content,
    pub hunks: Vec<Hunk>,
    /// Set if the hunks leave out the lines that changed only in their ending.
    pub new_endings: Option<NewEndings>,
}

/// Each is `LF`, `CRLF` or `CR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NewEndings {
    pub from: &'static str,
    pub to: &'static str,
}

impl fmt::Display for NewEndings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "from {} to {}", self.from, self.to)
    }
}

impl FileDiff {
    pub fn base_path(&self) -> &str {
        self.renamed_from.as_deref().unwrap_or(&self.path)
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.hunks.iter().flat_map(|hunk| &hunk.lines)
    }

    /// Leaves it without hunks. `content` says why.
    pub fn drop_hunks(&mut self, content: Content) {
        self.content = content;
        self.hunks = Vec::new();
    }

    /// Whether it shows U+FFFD, which may stand for bytes that are not UTF-8.
    pub fn has_replacement_character(&self) -> bool {
        self.lines().any(|line| line.text.contains('\u{fffd}'))
    }

    pub fn count(&self, kind: LineKind) -> usize {
        self.lines().filter(|line| line.kind == kind).count()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Hunk {
    /// The enclosing function, as git's language driver names it.
    pub heading: String,
    pub lines: Vec<Line>,
}

impl Hunk {
    /// The lines that this hunk shows of one side, if it shows any.
    pub fn range(&self, side: Side) -> Option<RangeInclusive<u32>> {
        let mut numbers = self.lines.iter().filter_map(|line| line.number(side));
        let first = numbers.next()?;
        Some(first..=numbers.next_back().unwrap_or(first))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

impl LineKind {
    pub fn marker(self) -> char {
        match self {
            Self::Context => ' ',
            Self::Added => '+',
            Self::Removed => '-',
        }
    }
}

#[derive(Clone, Debug)]
pub struct Line {
    pub kind: LineKind,
    /// Its number on the base. For an added line, that of the base's next line.
    pub old: u32,
    /// Its number on the head. For a removed line, that of the head's next line.
    pub new: u32,
    /// Without its marker and line ending.
    pub text: String,
    pub ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Lf,
    CrLf,
    None,
}

impl Line {
    /// Whether it is added or removed, and not blank.
    pub fn is_change(&self) -> bool {
        self.kind != LineKind::Context && !self.text.trim().is_empty()
    }

    /// Its number on `side`, or that of the next line there.
    pub fn position(&self, side: Side) -> u32 {
        if side == Side::Head {
            self.new
        } else {
            self.old
        }
    }

    /// Its number on `side`, if it exists there.
    pub fn number(&self, side: Side) -> Option<u32> {
        match (side, self.kind) {
            (Side::Head, LineKind::Removed) | (Side::Base, LineKind::Added) => None,
            (Side::Head, _) => Some(self.new),
            (Side::Base, _) => Some(self.old),
        }
    }
}
