//! What a comment asks for.

use serde::{Deserialize, Deserializer, Serialize};

use super::arguments::Options;
use crate::findings::report::FindingId;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    pub command: Command,
    /// The word of a short form such as `/security`. Unless a persona has that name, it is some
    /// other bot's command.
    pub if_persona: Option<String>,
    /// For a command that gives way to a persona of the same name: its word, and what it means if
    /// there is such a persona.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_persona: Option<Box<(String, Command)>>,
}

impl From<Command> for Invocation {
    fn from(command: Command) -> Self {
        Self {
            command,
            if_persona: None,
            as_persona: None,
        }
    }
}

/// The App's queue stores these, so a variant keeps its name, and gains a field only with a
/// default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    Run(Who, Options),
    /// With no id, it means the finding in whose thread it was said.
    Dismiss {
        #[serde(alias = "id", deserialize_with = "one_or_many")]
        ids: Vec<FindingId>,
        reason: Option<String>,
    },
    Reopen {
        ids: Vec<FindingId>,
    },
    /// With no id, it means the finding in whose thread it was said, or else all that are open.
    Fix {
        ids: Vec<FindingId>,
    },
    /// A rule to offer. With no `id` it is about the finding in whose thread it was said, if any.
    Remember {
        id: Option<FindingId>,
        paths: Vec<String>,
        text: String,
    },
    /// The words of a reply in a review thread that holds no command.
    Reply(String),
    Pause,
    Resume,
    Roles,
    /// `problem` says what was wrong with a command that was meant as something else.
    Help {
        problem: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Who {
    #[serde(rename = "usual")]
    Automatic,
    Named(String),
    Question(String),
    Routed(String),
    Inline(String),
}

/// A job that the first release queued has one id, or none.
fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<FindingId>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Ids {
        One(Option<FindingId>),
        Many(Vec<FindingId>),
    }
    Ok(match Ids::deserialize(deserializer)? {
        Ids::One(id) => Vec::from_iter(id),
        Ids::Many(ids) => ids,
    })
}
