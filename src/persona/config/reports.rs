//! The `reports` key: where reports go. Only the names are checked here. What is on the disk is
//! checked when a report is written.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::places::{self, AGENTS, CONFIG_FILES, INSTRUCTIONS, SKILLS};
use super::widening::from_to;
use crate::persona::yaml::{self, Diagnostic, Node, Value};

const DEFAULT_FOLDER: &str = ".agents/reports";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reports {
    /// Relative to the repository, with `/` between plain names.
    pub folder: String,
    pub branch: Option<String>,
}

impl Reports {
    pub(super) fn merge(own: ReportsConfig, operator: ReportsConfig) -> Self {
        let folder = own
            .folder
            .or(operator.folder)
            .unwrap_or_else(|| DEFAULT_FOLDER.to_owned());
        Self {
            folder,
            branch: own.branch.or(operator.branch),
        }
    }

    /// Nothing is written through a link. So where `.agents` leads to the folder `real`, a reports
    /// folder in it goes by that name, unless the config could not have named it so.
    pub fn follow_link(&mut self, real: &str) {
        if let Some(inner) = self.folder.strip_prefix(&format!("{AGENTS}/"))
            && let Ok(folder) = checked_folder(&format!("{real}/{inner}"))
        {
            self.folder = folder;
        }
    }

    pub(super) fn widenings(&self, old: &Self) -> Vec<String> {
        let mut widenings = Vec::new();
        if self.folder != old.folder {
            widenings.push(from_to("reports", &old.folder, &self.folder));
        }
        if let Some(branch) = &self.branch
            && self.branch != old.branch
        {
            widenings.push(format!("reports: written to the branch {branch}"));
        }
        widenings
    }
}

/// Where reports are written, as one file has it. One string is the `folder`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("type" = ["object", "string"]))]
pub struct ReportsConfig {
    /// A folder of its own inside the repository.
    #[serde(deserialize_with = "folder")]
    folder: Option<String>,
    /// A branch that keeps pull requests' reports.
    #[serde(deserialize_with = "branch")]
    branch: Option<String>,
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(
    value: D,
) -> Result<Option<ReportsConfig>, D::Error> {
    yaml::read_optional(value, |node| match node.value {
        Value::Text(_) => Ok(ReportsConfig {
            folder: Some(read_folder(node)?),
            branch: None,
        }),
        _ => node.to(),
    })
}

fn folder<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    yaml::read_optional(value, read_folder)
}

fn read_folder(node: &Node) -> Result<String, Diagnostic> {
    checked_folder(&node.text()?.replace('\\', "/")).map_err(|error| error.at(&node.span))
}

fn checked_folder(written: &str) -> Result<String, Diagnostic> {
    let names: Vec<&str> = written
        .split('/')
        .filter(|name| !matches!(*name, "" | "."))
        .collect();
    let folder = names.join("/");
    // macOS and Windows take `.GIT` for `.git`.
    let folded = folder.to_lowercase();
    let fault = if written.starts_with(['/', '~']) || written.contains(':') {
        "is not relative to the repository"
    } else if names.contains(&"..") {
        "has `..` in it"
    } else if names.is_empty() {
        "is the repository itself"
    } else if folded.split('/').any(|name| name == ".git") {
        "is git's own"
    } else if !names.iter().all(|name| is_plain(name)) {
        "has a name that is not letters, digits, inner spaces, dots, `-` and `_`"
    } else if is_read(&folded) {
        "is where personas, skills, rules or workflows are read"
    } else {
        return Ok(folder);
    };
    let error = Diagnostic::error(format!("the reports folder `{written}` {fault}"));
    Err(error.help(format!(
        "give it a folder of its own inside the repository, such as {DEFAULT_FOLDER}"
    )))
}

/// Rules out the other spellings of `.git`: `.git.` and `GIT~1` on Windows, and invisible
/// characters on macOS.
fn is_plain(name: &str) -> bool {
    !name.ends_with(['.', ' '])
        && name
            .chars()
            .all(|character| character.is_alphanumeric() || " .-_".contains(character))
}

fn is_read(folder: &str) -> bool {
    let others = [SKILLS, INSTRUCTIONS, ".github/workflows"]
        .into_iter()
        .chain(CONFIG_FILES);
    places::touches_personas(folder)
        || others
            .into_iter()
            .any(|other| places::is_within(folder, other))
}

fn branch<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    yaml::read_optional(value, |node| match &node.value {
        Value::Text(name) if is_branch_name(name) => Ok(name.clone()),
        _ => Err(node.expected("a branch name such as rolecall-reports")),
    })
}

/// Stricter than git, so that the name is safe in a URL and in a refspec.
pub(super) fn is_branch_name(name: &str) -> bool {
    name.split('/').all(|part| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
            && part
                .chars()
                .all(|character| character.is_ascii_alphanumeric() || ".-_".contains(character))
            && !(part.contains("..") || part.ends_with('.') || part.ends_with(".lock"))
    })
}
