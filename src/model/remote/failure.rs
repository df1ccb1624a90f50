//! What went wrong with a request, and whether another could go better.

use std::time::Duration;

use http::HeaderMap;
use serde_json::{Value, json};

use super::{hint, scrub};
use crate::limits::KIB;
use crate::model::Conversation;
use crate::text;

/// An error that is longer than this is an echo of the request, and its wording says nothing of the cause.
const WORDING_BYTES: usize = 2 * KIB;

/// A run of the prompt this long is an echo, and not an error message that the code under review happens to quote.
const SURE_ECHO_BYTES: usize = 96;

/// It may hold a key or a prompt that the server echoed, so it has no `Debug`, and `explain` is the way out.
pub enum Failure {
    Unreachable(String),
    NotTls,
    Untrusted(String),
    BrokenOff(String),
    Late(Duration),
    Oversized,
    NotJson,
    NoReply,
    Answered(Answer),
}

pub struct Answer {
    pub status: u16,
    pub message: String,
    pub hint: Option<Duration>,
    /// The error's codes, then the whole body with its details.
    wording: String,
    /// Models answer in JSON, so this came from something that stands before one.
    is_web_page: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Overflow,
    RateLimit,
    Outage,
    NoMoney,
    NoMemory,
    BadKey,
    Intercepted,
    Moved,
    NotFound,
    Other,
}

const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "context length exceeded",
    "maximum context length",
    "max context length",
    "maximum model length",
    "maximum prompt length",
    "model's context length",
    "greater than the context length",
    "exceeds the context length",
    "exceeds the context window",
    "exceed context limit",
    "exceed_context_size_error",
    "exceeds the available context size",
    "exceeds the maximum number of tokens",
    "exceeded model token limit",
    "prompt is too long",
    "input is too long",
    "reduce the length of the messages",
    "request_too_large",
    // One request that is over the limit for a whole minute: waiting cannot help.
    "request too large",
];
const NO_MONEY: &[&str] = &[
    "insufficient_quota",
    "insufficient balance",
    "insufficient credits",
    "credit_balance_exhausted",
    "credit balance is too low",
    "spend_limit_",
    "usage_limit_exceeded",
    "api usage limits",
    "key limit exceeded",
    "billing_hard_limit",
    "perday",
    "per-day",
];
const BAD_KEY: &[&str] = &["api_key_invalid", "invalid_api_key", "authentication_error"];
const BUSY: &[&str] = &["rate_limit", "rate limit", "overloaded", "server_error", "api_error", "unavailable"];

impl Failure {
    pub fn answered(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let is_web_page = body.trim_start().starts_with('<');
        let body = if is_web_page { title(body).unwrap_or_default() } else { body };
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let error = &json.get(0).unwrap_or(&json)["error"];
        // OpenRouter's own message is only that its provider had one.
        let message = error["metadata"]["raw"].as_str().map(message_in).filter(|message| !message.is_empty());
        let message = text::prefix(&message.unwrap_or_else(|| message_in(body)), WORDING_BYTES).into();
        let wording = format!("{} {} {}", error["code"], error["type"], text::prefix(body, WORDING_BYTES));
        let hint = hint::in_headers(headers).or_else(|| hint::in_words(&wording.to_lowercase()));
        Self::Answered(Answer { status, message, hint, wording, is_web_page })
    }

    /// An `error` in the body of a 200, given the status that it would have had.
    pub fn within_success(error: &Value, headers: &HeaderMap) -> Self {
        let body = json!({"error": error}).to_string();
        let code =
            error["code"].as_u64().and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code));
        Self::answered(code.unwrap_or(if has_any(&body, BUSY) { 503 } else { 400 }), headers, &body)
    }

    /// Keeps words of the prompt, where the server repeats them, from passing for the server's own.
    pub fn without_echo(mut self, conversation: &Conversation) -> Self {
        if let Self::Answered(Answer { wording, .. }) = &mut self
            && let Some(echo) = scrub::first_echo(wording, conversation, SURE_ECHO_BYTES)
        {
            wording.truncate(wording.floor_char_boundary(echo));
        }
        self
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Answered(answer) => answer.kind(),
            Self::Unreachable(_) | Self::BrokenOff(_) => Kind::Outage,
            // After a deadline the server may still be at work, and will charge for it.
            Self::Late(_) | Self::NotTls | Self::Untrusted(_) | Self::Oversized | Self::NotJson | Self::NoReply => {
                Kind::Other
            }
        }
    }

    pub fn answer(&self) -> Option<&Answer> {
        if let Self::Answered(answer) = self { Some(answer) } else { None }
    }
}

impl Answer {
    /// Whether the server used one of `phrases`, which are in lower case.
    pub fn says(&self, phrases: &[&str]) -> bool {
        has_any(&self.wording, phrases)
    }

    pub fn kind(&self) -> Kind {
        match self.status {
            401 => Kind::BadKey,
            402 => Kind::NoMoney,
            413 => Kind::Overflow,
            _ if self.says(NO_MONEY) => Kind::NoMoney,
            _ if self.says(OVERFLOW) => Kind::Overflow,
            407 => Kind::Intercepted,
            403 if self.is_web_page => Kind::Intercepted,
            // OpenRouter's way of refusing what one request says.
            403 if self.says(&["flagged", "guardrail"]) => Kind::Other,
            403 => Kind::BadKey,
            400 if self.says(BAD_KEY) => Kind::BadKey,
            300..400 => Kind::Moved,
            404 | 405 => Kind::NotFound,
            429 => Kind::RateLimit,
            500 if self.says(&["requires more system memory"]) => Kind::NoMemory,
            // llama-server's way of saying that it cannot make a grammar, lacks tools, or has a strict template.
            500 if self.says(&["failed to parse input", "--jinja", "must alternate"]) => Kind::Other,
            408 | 409 | 425 | 500 | 502..=504 | 520..=529 => Kind::Outage,
            _ => Kind::Other,
        }
    }
}

fn has_any(words: &str, phrases: &[&str]) -> bool {
    let words = words.to_lowercase();
    phrases.iter().any(|phrase| words.contains(phrase))
}

/// What a body says in so many words. Nothing, if it is JSON of a shape that no known server has.
fn message_in(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let json = json.get(0).unwrap_or(&json);
    let places =
        [&json["error"]["message"], &json["error"], &json["message"], &json["detail"], &json["detail"][0]["msg"]];
    let is_markup = body.trim_start().starts_with(['<', '{', '[']);
    places.into_iter().find_map(Value::as_str).unwrap_or(if is_markup { "" } else { body }).into()
}

fn title(page: &str) -> Option<&str> {
    let start = page.to_ascii_lowercase().find("<title>")? + "<title>".len();
    page.get(start..)?.split('<').next()
}
