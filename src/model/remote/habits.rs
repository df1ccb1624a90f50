//! What a server has shown that it wants. Lists of model names go stale in weeks, so this is learnt from its answers.

use super::failure::{Failure, Kind};
use super::wire::Wire;
use crate::model::{Conversation, Tokens};

/// A cap below this leaves no room for an answer, so the prompt is what has to shrink.
const LOWEST_CAP: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tools {
    /// Offered natively, though no reply has called one yet.
    Unproven,
    Native,
    Constrained,
}

/// How one request offers its tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calling {
    Native,
    /// Both ways at once, so that the reply shows which works and no request is spent on finding out.
    Either,
    Constrained,
}

/// The names that Chat Completions servers have for the cap on a reply, in the order they are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CapField {
    MaxTokens,
    MaxCompletionTokens,
    Neither,
}

impl CapField {
    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::MaxTokens => Some("max_tokens"),
            Self::MaxCompletionTokens => Some("max_completion_tokens"),
            Self::Neither => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Habits {
    tools: Tools,
    pub cap_field: CapField,
    /// The model's own limit on a reply.
    model_cap: u64,
    /// What is left of the window beside this one prompt. It is not remembered.
    room: u64,
    /// Whether to send cache marks and ask for sealed reasoning.
    pub extras: bool,
    /// Whether a schema may be sent. Without one, the prompt alone describes a constrained reply.
    pub schema: bool,
    /// Whether the user may speak only after the model has, and not after a tool or a second time.
    pub strict_turns: bool,
}

impl Habits {
    pub fn new(tools: Tools) -> Self {
        Self {
            tools,
            cap_field: CapField::MaxTokens,
            model_cap: u64::MAX,
            room: u64::MAX,
            extras: true,
            schema: true,
            strict_turns: false,
        }
    }

    pub fn cap(&self, conversation: &Conversation) -> u64 {
        conversation.reply_tokens.min(self.model_cap).min(self.room)
    }

    /// Some servers drop `tools` without a word. A model that has answered in prose, and never with a call, may be
    /// behind one.
    pub fn calling(&self, conversation: &Conversation) -> Calling {
        match self.tools {
            Tools::Constrained => Calling::Constrained,
            Tools::Unproven if conversation.first_prose().is_some() => Calling::Either,
            Tools::Unproven | Tools::Native => Calling::Native,
        }
    }

    pub fn proved(&mut self, tools: Tools) {
        if self.tools == Tools::Unproven {
            self.tools = tools;
        }
    }

    /// Takes in what a call that succeeded has found out.
    pub fn learn(&mut self, other: Self) {
        // One native call outweighs a constrained reply, which a capable model gives too when it is asked for one.
        if other.tools == Tools::Native || self.tools == Tools::Unproven {
            self.tools = other.tools;
        }
        self.cap_field = self.cap_field.max(other.cap_field);
        self.model_cap = self.model_cap.min(other.model_cap);
        self.extras &= other.extras;
        self.schema &= other.schema;
        self.strict_turns |= other.strict_turns;
    }

    /// Gives way on what the server objected to. False if there is nothing to give.
    pub fn adapt(&mut self, failure: &Failure, wire: Wire, conversation: &Conversation) -> bool {
        let is_about_form = matches!(failure.kind(), Kind::Overflow | Kind::NotFound | Kind::Other);
        let Some(answer) = failure.answer().filter(|_| is_about_form) else { return false };
        let has = |phrases: &[&str]| answer.says(phrases);
        let lower_cap = Some((self.cap(conversation) / 2).max(LOWEST_CAP)).filter(|cap| *cap < self.cap(conversation));
        let names_cap = has(&["max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens"]);

        if failure.kind() == Kind::Overflow {
            // vLLM and others count the cap as spent, so that no prompt is small enough until it is lowered.
            let cap_takes_much = self.cap(conversation) > Tokens::estimate(conversation.bytes());
            let blames_cap =
                cap_takes_much && (names_cap || has(&["in the completion", "output tokens", "tokens per minute"]));
            return lower_cap.filter(|_| blames_cap).map(|cap| self.room = cap).is_some();
        }
        if names_cap && has(TOO_HIGH) && !has(&["instead"]) {
            return lower_cap.map(|cap| self.model_cap = cap).is_some();
        }
        if wire == Wire::Chat && self.cap_field.name().is_some_and(|name| has(&[name])) {
            let was_first = self.cap_field == CapField::MaxTokens;
            self.cap_field = if was_first { CapField::MaxCompletionTokens } else { CapField::Neither };
        } else if self.extras && has(&["cache_control", "prompt_cache_key", "encrypted content", "encrypted_content"]) {
            self.extras = false;
        } else if self.schema && self.calling(conversation) != Calling::Native && has(SCHEMA) {
            self.schema = false;
        } else if !self.strict_turns && wire.can_constrain() && has(&["after role", "must alternate"]) {
            self.strict_turns = true;
        } else if self.tools == Tools::Unproven && has(UNSUPPORTED) && has(&["tool", "function"]) {
            self.tools = Tools::Constrained;
        } else {
            return false;
        }
        true
    }
}

const TOO_HIGH: &[&str] =
    &["too large", "exceed", "at most", "less than", "greater than", "maximum", "range", "<=", " > "];
const SCHEMA: &[&str] = &["response_format", "json_schema", "json schema", "grammar", "json mode"];
const UNSUPPORTED: &[&str] = &[
    "not support",
    "unsupported",
    "n't support",
    "unrecognized",
    "unknown",
    "not permitted",
    "not allowed",
    "not enabled",
    "no endpoints found",
    "--enable-auto-tool-choice",
    "--jinja",
];
