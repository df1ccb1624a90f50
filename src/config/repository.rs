//! The keys that a repository may set. None of them names an endpoint, a key or a program.

use std::collections::{BTreeSet, HashSet};

use super::reports::ReportsConfig;
use crate::contract::{Budget, Tool};
use crate::limits::persona::LANGUAGE_BYTES;
use crate::report::Severity;
use crate::yaml::{self, Diagnostic, Field, Node, Word};

/// What one file says. [`super::Settings`] is what holds in the end.
#[derive(Clone, Debug, Default)]
pub struct RepositoryConfig {
    pub roles: Option<Vec<Word>>,
    pub ignore: Vec<String>,
    pub fail_on: Option<Severity>,
    pub verify: Option<bool>,
    pub language: Option<String>,
    pub drafts: Option<bool>,
    pub tools: Option<BTreeSet<Tool>>,
    pub budget: Budget,
    pub rules: Vec<Word>,
    pub reports: ReportsConfig,
}

impl RepositoryConfig {
    pub const KEYS: [&str; 11] = [
        "version", "roles", "ignore", "fail_on", "verify", "language", "drafts", "tools", "budget", "rules", "reports",
    ];

    /// What could be read, and an error for each key that could not.
    pub fn parse(text: &str) -> (Self, Vec<Diagnostic>) {
        let mut config = Self::default();
        let errors = match top_level(text) {
            Ok(fields) => fields.iter().filter_map(|field| config.set(field, &Self::KEYS).err()).collect(),
            Err(error) => vec![error],
        };
        (config, errors)
    }

    /// `keys` are those to suggest for an unknown one.
    pub(super) fn set(&mut self, field: &Field, keys: &[&str]) -> Result<(), Diagnostic> {
        let node = &field.node;
        match field.key.to_lowercase().as_str() {
            // An empty `tools:` must not mean every tool.
            key if node.is_null() && key != "tools" && Self::KEYS.contains(&key) => {}
            "version" if node.count()? == 1 => {}
            "version" => return Err(node.expected("version 1").help("a later format needs a later rolecall")),
            "roles" => self.roles = Some(node.words()?),
            "ignore" => self.ignore = ignore(node)?,
            "fail_on" => self.fail_on = bar(&node.text()?).map_err(|error| error.at(&node.span))?,
            "verify" => self.verify = Some(node.flag()?),
            "language" => self.language = Some(language(node)?),
            "drafts" => self.drafts = Some(node.flag()?),
            "tools" => self.tools = Some(tools(node)?),
            "budget" => self.budget = node.budget()?,
            "rules" => self.rules = node.words()?,
            "reports" => self.reports = ReportsConfig::read(node)?,
            "model" | "models" | "hints" | "prices" | "mcp" | "server" | "base_url" | "api_key"
                if keys == Self::KEYS =>
            {
                let error = Diagnostic::error(format!("unknown key `{}`", field.key)).at(&field.span);
                return Err(error.help("a repository cannot set this; the operator's config.yml or environment does"));
            }
            _ => return Err(Diagnostic::unknown_key(&field.key, keys).at(&field.span)),
        }
        Ok(())
    }
}

pub(super) fn top_level(text: &str) -> Result<Vec<Field>, Diagnostic> {
    let fields = yaml::parse(text, 0)?.fields()?.to_vec();
    let mut seen = HashSet::new();
    match fields.iter().find(|field| !seen.insert(field.key.to_lowercase())) {
        Some(again) => Err(Diagnostic::error(format!("`{}` is given twice", again.key)).at(&again.span)),
        None => Ok(fields),
    }
}

/// A value of `fail_on`.
pub fn bar(text: &str) -> Result<Option<Severity>, Diagnostic> {
    match text.to_lowercase().as_str() {
        "none" | "never" | "off" | "false" => Ok(None),
        _ => text.parse::<Severity>().map(Some).map_err(|error| Diagnostic::error(error.to_string())),
    }
}

fn ignore(node: &Node) -> Result<Vec<String>, Diagnostic> {
    let globs = node.globs()?;
    if !globs.is_empty() && globs.iter().all(|glob| glob.starts_with('!')) {
        let error = Diagnostic::error("`ignore` has exceptions and nothing for them to be exceptions to");
        return Err(error.at(&node.span).help("add the globs to ignore; \"**\" is everything"));
    }
    Ok(globs)
}

fn language(node: &Node) -> Result<String, Diagnostic> {
    let name = node.text()?;
    let is_name = (1..=LANGUAGE_BYTES).contains(&name.len()) && !name.contains(char::is_control);
    is_name
        .then_some(name)
        .ok_or_else(|| node.expected(&format!("a language's name, in at most {LANGUAGE_BYTES} bytes")))
}

fn tools(node: &Node) -> Result<BTreeSet<Tool>, Diagnostic> {
    let mut tools = BTreeSet::new();
    for word in node.words()? {
        match word.text.to_lowercase().as_str() {
            "*" => tools.extend(Tool::ALL),
            "read" => tools.extend(Tool::READ),
            "edit" => tools.extend(Tool::EDIT),
            "command" | "browser" | "mcp" => {}
            name => tools.extend([Tool::named(name).ok_or_else(|| {
                Diagnostic::error(format!("unknown tool `{}`", word.text))
                    .at(&word.span)
                    .suggest(name, &Tool::spellings())
            })?]),
        }
    }
    Ok(tools)
}
