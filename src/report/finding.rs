use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::diff::Side;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Severity {
    Low,
    Medium,
    High,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a severity; use high, medium or low")]
pub struct UnknownSeverity(String);

impl Severity {
    pub const WORST_FIRST: [Self; 3] = [Self::High, Self::Medium, Self::Low];

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "LOW",
            Self::Medium => "MEDIUM",
            Self::High => "HIGH",
        }
    }
}

impl FromStr for Severity {
    type Err = UnknownSeverity;

    fn from_str(text: &str) -> Result<Self, UnknownSeverity> {
        let found = Self::WORST_FIRST.into_iter().find(|severity| severity.name().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| UnknownSeverity(text.to_owned()))
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// Eight hex digits, given once and kept for the life of the pull request.
    pub id: String,
    pub role: String,
    pub severity: Severity,
    pub path: String,
    /// The file's name on the base, for a finding among the removed lines of a renamed file.
    pub base_path: Option<String>,
    pub start_line: u32,
    pub end_line: u32,
    pub side: Side,
    pub description: String,
    /// The lines as the file has them.
    pub quote: String,
    pub origin: Origin,
    pub verification: Verification,
    /// False once an earlier review has reported it.
    pub new: bool,
    /// Where GitHub accepts a comment on it, if anywhere.
    pub anchor: Option<Anchor>,
    /// A replacement for the lines, from a persona with `suggestions`.
    pub suggestion: Option<String>,
    /// The replaced text equals the head's lines and the anchor covers just those, so one click may apply it.
    pub suggestion_applies: bool,
    /// Other personas' reports of the same defect.
    pub also: Vec<Also>,
}

impl Finding {
    pub fn gates(&self, bar: Severity) -> bool {
        self.origin == Origin::Introduced && self.severity >= bar
    }

    /// Where to open a thread. LOW findings and old defects stay in the table.
    pub fn thread_anchor(&self) -> Option<Anchor> {
        self.anchor.filter(|_| self.gates(Severity::Medium))
    }
}

/// Lines on the finding's side that lie in one hunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub start_line: u32,
    pub end_line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Introduced,
    Preexisting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verification {
    /// Verification was turned off.
    Off,
    /// The second pass could not refute it.
    Stands,
    /// Only a dropped finding is.
    Refuted,
    /// The second pass did not finish, so the finding stays unchecked.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Also {
    pub role: String,
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unlocated {
    pub role: String,
    pub severity: Severity,
    pub path: String,
    pub quote: String,
    pub description: String,
}

/// A finding that is no longer open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Closed {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: Option<String>,
    /// The login of the person who dismissed it.
    pub by: Option<String>,
}
