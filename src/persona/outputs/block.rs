//! The pieces in which an output is shown, whatever the format. Their text is untrusted unless it
//! is said to be ours.

use serde_json::Value;

use crate::findings::report::Citation;

pub enum Block {
    /// Markdown.
    Prose(String),
    Heading(String),
    /// One line of a list.
    Item(ItemMark, String, Option<Citation>),
    Citation(Citation),
    Table {
        columns: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Json(Value),
    /// Folded where the format can fold. The label goes into HTML, so it must be our own words.
    Details {
        label: String,
        blocks: Vec<Block>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemMark {
    Bullet,
    Passed,
    Failed,
    Unverified,
}

impl ItemMark {
    /// An item that failed names its row among the findings, which has its lines.
    pub fn shows_citation(self) -> bool {
        self != Self::Failed
    }
}

impl Block {
    /// `blocks` under a heading, or nothing if there are none.
    pub fn section(heading: &str, blocks: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut blocks = Vec::from_iter(blocks);
        if !blocks.is_empty() {
            blocks.insert(0, Self::Heading(heading.to_owned()));
        }
        blocks
    }

    pub fn bullet(text: String) -> Self {
        Self::Item(ItemMark::Bullet, text, None)
    }

    /// Its words, one string for each thing that it says.
    pub fn texts(&self) -> Vec<String> {
        match self {
            Self::Prose(text) | Self::Item(_, text, _) => vec![text.clone()],
            Self::Table { rows, .. } => rows.iter().map(|row| row.join(" | ")).collect(),
            Self::Json(value) => vec![value.to_string()],
            Self::Details { blocks, .. } => blocks.iter().flat_map(Self::texts).collect(),
            Self::Heading(_) | Self::Citation(_) => Vec::new(),
        }
    }
}
