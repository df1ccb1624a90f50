//! The `bots` key: the bots whose commands and replies count.

use serde::Deserializer;

use super::widening::added;
use crate::persona::yaml::{self, Diagnostic, Node};

const SUFFIX: &str = "[bot]";
/// Bots that open pull requests. For any other, a review says so once it meets one of theirs.
pub(super) const KNOWN_BOTS: [&str; 8] = [
    "dependabot",
    "dependabot-preview",
    "depfu",
    "github-actions",
    "imgbot",
    "mergify",
    "pre-commit-ci",
    "renovate",
];

/// Each is in lower case and ends in `[bot]`, as no person's login can.
#[derive(Clone, Debug, Default)]
pub struct Bots(Vec<String>);

impl Bots {
    /// Where both have a list, a bot has to be on both.
    pub(super) fn merge(own: Option<Vec<String>>, operator: Option<Vec<String>>) -> Self {
        match (own, operator) {
            (Some(mut own), Some(operator)) => {
                own.retain(|bot| operator.contains(bot));
                Self(own)
            }
            (own, operator) => Self(own.or(operator).unwrap_or_default()),
        }
    }

    pub(super) fn widenings(&self, old: &Self) -> Vec<String> {
        added("bots: gains", &old.0, &self.0)
    }

    /// A person can have a bot's name without its `[bot]`, so `login` must be known to be a bot's.
    pub fn has(&self, login: &str) -> bool {
        self.0.contains(&bot_login(login))
    }
}

/// GitHub writes one bot as `claude[bot]`, `claude`, `@claude` and `app/claude`.
pub fn bot_login(name: &str) -> String {
    let name = name.to_lowercase();
    let name = name.trim_start_matches('@').trim_start_matches("app/");
    format!("{}{SUFFIX}", name.trim_end_matches(SUFFIX))
}

/// The login for `entry`, where that is known not to be one as it stands.
pub(super) fn meant_login(entry: &str) -> Option<String> {
    let as_bot = bot_login(entry.trim_matches('*').trim_end_matches("-bot"));
    let is_known = KNOWN_BOTS.iter().any(|name| bot_login(name) == as_bot);
    // Renovate also runs under accounts with such names.
    let may_be_an_account = entry == "renovate-bot";
    let meant = if (is_known && !may_be_an_account) || entry.starts_with("app/") {
        as_bot
    } else {
        entry.trim_start_matches('@').to_owned()
    };
    (!meant.eq_ignore_ascii_case(entry)).then_some(meant)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(
    value: D,
) -> Result<Option<Vec<String>>, D::Error> {
    yaml::read_optional(value, logins)
}

fn logins(node: &Node) -> Result<Vec<String>, Diagnostic> {
    let mut logins = Vec::new();
    for word in node.words()? {
        let login = bot_login(&word.text);
        let name = login.trim_end_matches(SUFFIX);
        let is_name = name
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character));
        if name.is_empty() || !is_name {
            let message = format!("`{}` is not a bot's login", word.text);
            return Err(Diagnostic::error(message)
                .at(&word.span)
                .help("name each bot, as in `bots: [\"claude[bot]\"]`"));
        }
        logins.push(login);
    }
    Ok(logins)
}
