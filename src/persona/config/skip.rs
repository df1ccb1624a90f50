//! The `skip` key: pull requests that are not reviewed automatically.

use globset::GlobBuilder;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::bots::{bot_login, meant_login};
use super::values;
use super::widening::added;

/// A pull request is skipped if it matches any one entry.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SkipRules {
    /// Logins.
    #[serde(deserialize_with = "values::names")]
    #[schemars(schema_with = "values::list_schema")]
    pub(super) authors: Vec<String>,
    /// Globs for names of branches.
    #[serde(deserialize_with = "branches")]
    #[schemars(schema_with = "values::list_schema")]
    pub(super) branches: Vec<String>,
    /// Names of labels.
    #[serde(deserialize_with = "values::phrases")]
    #[schemars(schema_with = "values::list_schema")]
    labels: Vec<String>,
    /// Whole titles, in which `*` stands for any text.
    #[serde(deserialize_with = "values::phrases")]
    #[schemars(schema_with = "values::list_schema")]
    pub(super) titles: Vec<String>,
}

fn branches<'de, D: Deserializer<'de>>(value: D) -> Result<Vec<String>, D::Error> {
    Ok(values::globs(value)?.unwrap_or_default())
}

impl SkipRules {
    pub(super) fn union(self, other: Self) -> Self {
        Self {
            authors: [self.authors, other.authors].concat(),
            branches: [self.branches, other.branches].concat(),
            labels: [self.labels, other.labels].concat(),
            titles: [self.titles, other.titles].concat(),
        }
    }

    pub(super) fn widenings(&self, old: &Self) -> Vec<String> {
        let mut widenings = [
            added("skip: authors gains", &old.authors, &self.authors),
            added("skip: branches gains", &old.branches, &self.branches),
            added("skip: labels gains", &old.labels, &self.labels),
            added("skip: titles gains", &old.titles, &self.titles),
        ]
        .concat();
        if !self.branches.is_empty() {
            let mut exceptions = old.branches.clone();
            exceptions.retain(|glob| glob.starts_with('!'));
            widenings.extend(added("skip: branches loses", &self.branches, &exceptions));
        }
        widenings
    }

    pub fn is_empty(&self) -> bool {
        [&self.authors, &self.branches, &self.labels, &self.titles]
            .iter()
            .all(|list| list.is_empty())
    }

    /// A login is no glob, since `renovate[bot]` would then match `renovateb`.
    pub fn has_author(&self, login: &str) -> bool {
        self.authors
            .iter()
            .any(|author| author.eq_ignore_ascii_case(login))
    }

    /// What to say on a pull request by the bot `login`, if `authors` has that without its `[bot]`.
    /// A person can have that name, so the entry skips nothing.
    pub fn near_miss(&self, login: &str) -> Option<String> {
        let entry = self
            .authors
            .iter()
            .find(|entry| bot_login(entry) == login.to_lowercase())?;
        // The config's own warnings name the bots that are known.
        (!self.has_author(login) && meant_login(entry).is_none()).then(|| {
            format!("`{entry}` in `skip.authors` is not this author. Did you mean `\"{login}\"`?")
        })
    }

    pub fn has_branch(&self, branch: &str) -> bool {
        let mut exceptions = self
            .branches
            .iter()
            .filter_map(|glob| glob.strip_prefix('!'));
        self.branches
            .iter()
            .any(|glob| matches_branch(glob, branch))
            && !exceptions.any(|glob| matches_branch(glob, branch))
    }

    pub fn has_label(&self, label: &str) -> bool {
        self.labels
            .iter()
            .any(|listed| listed.to_lowercase() == label.to_lowercase())
    }

    /// The pattern that `title` matches. Only `*` is special in one, so that `[WIP]*` means what it
    /// seems to.
    pub fn title_pattern(&self, title: &str) -> Option<&str> {
        self.titles.iter().map(String::as_str).find(|pattern| {
            let parts: Vec<String> = pattern.split('*').map(regex::escape).collect();
            Regex::new(&format!("(?is)^{}$", parts.join(".*")))
                .is_ok_and(|pattern| pattern.is_match(title.trim()))
        })
    }
}

fn matches_branch(glob: &str, branch: &str) -> bool {
    let glob = GlobBuilder::new(glob).literal_separator(true).build();
    glob.is_ok_and(|glob| glob.compile_matcher().is_match(branch))
}
