//! Where in the reports folder a persona may write.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Denied;
use crate::limits::change::{REPORT_PATH_BYTES, REPORT_PATH_DEPTH};

/// A path inside the reports folder that means the same on every file system and in a git tree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ReportPath(String);

impl ReportPath {
    /// For the files that rolecall itself writes. A persona's paths come from `Contract::authorize_write`.
    pub fn parse(path: &str) -> Result<Self, Denied> {
        let path = path.strip_prefix("./").unwrap_or(path);
        if path.len() > REPORT_PATH_BYTES || path.split('/').count() > REPORT_PATH_DEPTH {
            return Err(Denied(format!(
                "a report's path is at most {REPORT_PATH_BYTES} bytes long and {REPORT_PATH_DEPTH} levels deep"
            )));
        }
        if !path.split('/').all(is_plain_name) {
            return Err(Denied(
                "a report's path is relative to the reports folder, and its names are letters, digits, `-`, `_` and \
                 inner dots"
                    .into(),
            ));
        }
        Ok(Self(path.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is `folder` itself or lies in it.
    pub fn is_within(&self, folder: &Self) -> bool {
        self.0.strip_prefix(&folder.0).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// `report.md`, `report.json` and `NAME/report.md` hold what code rendered, and a persona must not forge them.
    fn is_reserved(&self) -> bool {
        let path = self.0.to_lowercase();
        let names: Vec<&str> = path.split('/').collect();
        matches!(names[..], ["report.md" | "report.json", ..] | [_, "report.md", ..])
    }
}

/// No leading dot rules out `..`, `.git` and `.gitignore`; Windows drops a trailing one and reserves device names.
fn is_plain_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let device = matches!(
        stem.as_bytes(),
        b"con" | b"prn" | b"aux" | b"nul" | [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    );
    !stem.is_empty()
        && !device
        && !name.ends_with('.')
        && name.chars().all(|character| character.is_alphanumeric() || "-_.".contains(character))
}

impl TryFrom<String> for ReportPath {
    type Error = Denied;

    fn try_from(path: String) -> Result<Self, Denied> {
        Self::parse(&path)
    }
}

impl fmt::Display for ReportPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum WriteScope {
    Anywhere,
    Under(Vec<ReportPath>),
}

impl Default for WriteScope {
    fn default() -> Self {
        Self::Under(Vec::new())
    }
}

impl WriteScope {
    /// Prefixes as a persona writes them: `qa`, `qa/` and `qa/**` are one folder, and `*` is the whole area.
    pub fn new(prefixes: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Denied> {
        let (mut folders, mut anywhere) = (Vec::new(), false);
        for prefix in prefixes {
            match prefix.as_ref().trim() {
                "*" | "**" => anywhere = true,
                prefix => {
                    let folder = ["/**", "/*", "/"].iter().find_map(|end| prefix.strip_suffix(end));
                    folders.push(ReportPath::parse(folder.unwrap_or(prefix))?);
                }
            }
        }
        Ok(if anywhere { Self::Anywhere } else { Self::Under(folders) })
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Under(folders) if folders.is_empty())
    }

    pub fn covers(&self, path: &ReportPath) -> bool {
        match self {
            Self::Anywhere => true,
            Self::Under(folders) => folders.iter().any(|folder| path.is_within(folder)),
        }
    }

    pub fn intersect(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Anywhere, scope) | (scope, Self::Anywhere) => scope.clone(),
            (Self::Under(ours), Self::Under(theirs)) => {
                let shared = ours.iter().chain(theirs).filter(|folder| self.covers(folder) && other.covers(folder));
                let mut shared: Vec<ReportPath> = shared.cloned().collect();
                shared.sort();
                shared.dedup();
                Self::Under(shared)
            }
        }
    }

    pub(super) fn authorize(&self, path: &str) -> Result<ReportPath, Denied> {
        let path = ReportPath::parse(path)?;
        if !self.covers(&path) {
            return Err(Denied(format!("{path} is outside what this persona may write: {self}")));
        }
        if path.is_reserved() {
            return Err(Denied(format!("{path} is written by rolecall itself; choose another name")));
        }
        if !path.0.contains(['.', '/']) {
            return Err(Denied(format!("{path} could be a persona's folder; name a file, such as {path}/notes.md")));
        }
        Ok(path)
    }
}

impl fmt::Display for WriteScope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Anywhere => formatter.write_str("the whole reports folder"),
            Self::Under(folders) if folders.is_empty() => formatter.write_str("none"),
            Self::Under(folders) => {
                let folders: Vec<String> = folders.iter().map(|folder| format!("{folder}/")).collect();
                formatter.write_str(&folders.join(", "))
            }
        }
    }
}
