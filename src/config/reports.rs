//! Where reports go. These are the rules that a name alone can break; `area` looks at what is on disk.

use super::places::{self, CONFIG_FILES, INSTRUCTIONS, SKILLS};
use crate::yaml::{Diagnostic, Node, Value};

pub const DEFAULT_FOLDER: &str = ".agents/reports";

#[derive(Clone, Debug, Default)]
pub struct ReportsConfig {
    pub folder: Option<String>,
    pub branch: Option<String>,
}

impl ReportsConfig {
    pub fn read(node: &Node) -> Result<Self, Diagnostic> {
        if let Value::Text(_) = node.value {
            return Ok(Self { folder: Some(folder(node)?), branch: None });
        }
        let mut reports = Self::default();
        for field in node.fields()? {
            match field.key.to_lowercase().as_str() {
                "folder" | "branch" if field.node.is_null() => {}
                "folder" => reports.folder = Some(folder(&field.node)?),
                "branch" => reports.branch = Some(branch(&field.node)?),
                _ => return Err(Diagnostic::unknown_key(&field.key, &["folder", "branch"]).at(&field.span)),
            }
        }
        Ok(reports)
    }
}

fn folder(node: &Node) -> Result<String, Diagnostic> {
    let written = node.text()?.replace('\\', "/");
    let names: Vec<&str> = written.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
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
    let error = Diagnostic::error(format!("the reports folder `{written}` {fault}")).at(&node.span);
    Err(error.help(format!("give it a folder of its own inside the repository, such as {DEFAULT_FOLDER}")))
}

/// Rules out the other spellings of `.git`: `.git.` and `GIT~1` on Windows, and invisible characters on macOS.
fn is_plain(name: &str) -> bool {
    !name.ends_with(['.', ' '])
        && name.chars().all(|character| character.is_alphanumeric() || " .-_".contains(character))
}

fn is_read(folder: &str) -> bool {
    let others = [SKILLS, INSTRUCTIONS, ".github/workflows"].into_iter().chain(CONFIG_FILES);
    places::touches_personas(folder) || others.into_iter().any(|other| places::is_within(folder, other))
}

fn branch(node: &Node) -> Result<String, Diagnostic> {
    let is_valid = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
            && part.chars().all(|character| character.is_ascii_alphanumeric() || ".-_".contains(character))
            && !(part.contains("..") || part.ends_with('.') || part.ends_with(".lock"))
    };
    match &node.value {
        Value::Text(name) if name.split('/').all(is_valid) => Ok(name.clone()),
        _ => Err(node.expected("a branch name such as rolecall-reports")),
    }
}
