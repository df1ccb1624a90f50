use std::fmt;

use serde_json::Value;

/// The shape of what a persona must return.
#[derive(Clone, Debug, PartialEq)]
pub enum OutputKind {
    Findings,
    Checklist,
    Summary,
    Answer,
    /// Rows under these columns.
    Table(Vec<String>),
    /// A value that fits this JSON Schema.
    Schema(Value),
    /// Findings, Markdown in the shape that its own prompt asks for, or both.
    Open,
}

impl OutputKind {
    pub fn has_findings(&self) -> bool {
        matches!(self, Self::Findings | Self::Open)
    }
}

impl fmt::Display for OutputKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Findings => formatter.write_str("findings"),
            Self::Checklist => formatter.write_str("checklist"),
            Self::Summary => formatter.write_str("summary"),
            Self::Answer => formatter.write_str("answer"),
            Self::Table(columns) => write!(formatter, "table ({})", columns.join(", ")),
            Self::Schema(_) => formatter.write_str("its own schema"),
            Self::Open => formatter.write_str("findings or text"),
        }
    }
}
