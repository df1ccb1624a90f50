//! What went wrong with a request, whether another could go better, and how to say so.

use std::sync::LazyLock;
use std::time::Duration;

use http::HeaderMap;
use regex::Regex;
use serde_json::Value;

use super::{Transport, scrub};
use crate::limits::{KIB, MIB, model as limits};
use crate::model::provider::{Provider, Served};
use crate::model::{Conversation, ModelError};
use crate::text;

/// An error that is longer than this is an echo of the request, and its wording says nothing of the cause.
const WORDING_BYTES: usize = 2 * KIB;

/// A run of the prompt this long is an echo, and not an error message that the code under review happens to quote.
const SURE_ECHO_BYTES: usize = 96;

/// It may hold a key or a prompt that the server echoed, so it has no `Debug`, and [`Self::explain`] is the way out.
pub enum Failure {
    Unreachable(String),
    Late(Duration),
    Oversized,
    NotJson,
    NoReply,
    Answered(Answer),
}

pub struct Answer {
    status: u16,
    message: String,
    /// The error's codes, then the whole body with its details.
    wording: String,
    hint: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Overflow,
    Transient { hint: Option<Duration> },
    NoMoney,
    BadKey,
    NotFound,
    Other,
}

const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "maximum context length",
    "exceeds the context window",
    "exceed context limit",
    "prompt is too long",
    "request_too_large",
    "exceeds the maximum number of tokens",
    "input token count",
    "input is too long",
    "exceed_context_size_error",
    "exceeds the available context size",
    "exceeds the context length",
    "maximum model length",
    // One request that is over the limit for a whole minute: waiting cannot help.
    "request too large",
];
const NO_MONEY: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "credit balance is too low",
    "spend_limit_reached",
    "billing_hard_limit",
    "insufficient balance",
    "insufficient credits",
    "perday",
];
const BAD_KEY: &[&str] = &["api_key_invalid", "invalid_api_key", "authentication_error"];
const BUSY: &[&str] = &["rate_limit", "rate limit", "overloaded", "server_error", "api_error", "unavailable"];

impl Failure {
    pub fn answered(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = json.get(0).unwrap_or(&json);
        let places =
            [&json["error"]["message"], &json["error"], &json["message"], &json["detail"], &json["detail"][0]["msg"]];
        let is_markup = body.trim_start().starts_with(['<', '{', '[']);
        let message = places.into_iter().find_map(Value::as_str).unwrap_or(if is_markup { "" } else { body });
        let wording =
            format!("{} {} {}", json["error"]["code"], json["error"]["type"], text::prefix(body, WORDING_BYTES));
        let hint = header_hint(headers).or_else(|| worded_hint(&wording.to_lowercase()));
        Self::Answered(Answer { status, message: text::prefix(message, WORDING_BYTES).into(), wording, hint })
    }

    /// An `error` in the body of a 200, given the status that it would have had.
    pub fn within_success(error: &Value, headers: &HeaderMap) -> Self {
        let body = serde_json::json!({"error": error}).to_string();
        let code =
            error["code"].as_u64().and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code));
        let is_busy = BUSY.iter().any(|phrase| body.to_lowercase().contains(phrase));
        Self::answered(code.unwrap_or(if is_busy { 503 } else { 400 }), headers, &body)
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
        let answer = match self {
            Self::Answered(answer) => answer,
            Self::Unreachable(_) => return Kind::Transient { hint: None },
            // After a deadline the server may still be at work, and will charge for it.
            Self::Late(_) | Self::Oversized | Self::NotJson | Self::NoReply => return Kind::Other,
        };
        let wording = answer.wording.to_lowercase();
        let has = |phrases: &[&str]| phrases.iter().any(|phrase| wording.contains(phrase));
        match answer.status {
            401 => Kind::BadKey,
            402 => Kind::NoMoney,
            413 => Kind::Overflow,
            _ if has(NO_MONEY) => Kind::NoMoney,
            _ if has(OVERFLOW) => Kind::Overflow,
            403 => Kind::BadKey,
            400 if has(BAD_KEY) => Kind::BadKey,
            300..400 | 404 | 405 => Kind::NotFound,
            // llama-server's way of saying that it cannot make a grammar, or lacks tools.
            500 if has(&["failed to parse input", "--jinja"]) => Kind::Other,
            408 | 409 | 425 | 429 | 500 | 502..=504 | 520..=529 => Kind::Transient { hint: answer.hint },
            _ => Kind::Other,
        }
    }

    /// What the server said, in lower case, if it refused the request's form and might take another.
    pub fn objection(&self) -> Option<String> {
        match (self, self.kind()) {
            (Self::Answered(answer), Kind::Overflow | Kind::NotFound | Kind::Other) => {
                Some(answer.wording.to_lowercase())
            }
            _ => None,
        }
    }

    pub fn explain(&self, model: &Served, transport: &Transport, conversation: Option<&Conversation>) -> ModelError {
        let endpoint = transport.endpoint();
        let quote = |words: &str| scrub::quote(words, transport.key(), conversation);
        let answer = match self {
            Self::Answered(answer) => answer,
            Self::Unreachable(cause) => {
                let remedy = match model.provider {
                    Provider::Ollama => "Start it with `ollama serve`, or set OLLAMA_HOST",
                    _ => "Check the endpoint and the network",
                };
                return ModelError::Unavailable(format!(
                    "cannot reach {model} at {endpoint}: {}. {remedy}",
                    quote(cause)
                ));
            }
            Self::Late(timeout) => {
                let seconds = timeout.as_secs();
                let message = format!("{model} did not answer within {seconds} s. Its `timeout_seconds` sets that");
                return ModelError::Unavailable(message);
            }
            Self::Oversized => {
                return ModelError::Rejected(format!(
                    "{model} sent a reply of more than {} MiB",
                    limits::REPLY_BYTES / MIB
                ));
            }
            Self::NotJson => {
                return ModelError::Rejected(format!(
                    "{model} at {endpoint} did not answer in JSON. Check the endpoint"
                ));
            }
            Self::NoReply => return ModelError::Rejected(format!("{model} sent an empty answer, with no reply in it")),
        };
        let said = match quote(&answer.message) {
            words if words.is_empty() => format!("HTTP {}", answer.status),
            words => format!("HTTP {}: {words}", answer.status),
        };
        match self.kind() {
            Kind::Overflow => ModelError::Overflow,
            Kind::Transient { hint } => {
                let state = if answer.status == 429 { "is rate limited" } else { "is unavailable" };
                let when =
                    hint.filter(|hint| *hint > limits::LONGEST_WAIT).map(|hint| format!("in {} s", hint.as_secs()));
                ModelError::Unavailable(format!(
                    "{model} {state} ({said}). Try again {}",
                    when.as_deref().unwrap_or("later")
                ))
            }
            Kind::NoMoney => ModelError::Unusable(format!(
                "{model} is out of credit or quota ({said}). Add credit or raise the limit"
            )),
            Kind::BadKey => ModelError::Unusable(match transport.key() {
                Some(key) => format!("{model} refused the key ({said}). Check {}", key.variable),
                None => format!("{model} wants a key ({said}). Set ROLECALL_API_KEY"),
            }),
            Kind::NotFound => {
                let remedy = match model.provider {
                    Provider::Ollama => format!("Run `ollama pull {}`", model.id),
                    _ => "Check the model's name and the endpoint".into(),
                };
                ModelError::Unusable(format!("{model} was not found at {endpoint} ({said}). {remedy}"))
            }
            Kind::Other => ModelError::Rejected(format!("{model} rejected the request ({said})")),
        }
    }
}

fn header_hint(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let number = |name| header(name)?.trim().parse::<f64>().ok();
    let seconds = number("retry-after-ms").map(|milliseconds| milliseconds / 1e3).or_else(|| number("retry-after"));
    let seconds = seconds.or_else(|| {
        let date = jiff::fmt::rfc2822::parse(header("retry-after")?).ok()?;
        Some(jiff::Timestamp::now().duration_until(date.timestamp()).as_secs_f64().max(0.0))
    });
    Duration::try_from_secs_f64(seconds?).ok()
}

/// Gemini's `"retryDelay": "17s"`, OpenAI's "try again in 1m30.5s" and Azure's "retry after 6 seconds".
fn worded_hint(wording: &str) -> Option<Duration> {
    static HINT: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
        Regex::new(
            r#"(?:retrydelay": ?"|try again in |retry in |retry after )(?:([0-9]+)m)?([0-9]+(?:\.[0-9]+)?) ?(ms|s)"#,
        )
    });
    let found = HINT.as_ref().ok()?.captures(wording)?;
    let number = |group| found.get(group).and_then(|digits| digits.as_str().parse::<f64>().ok()).unwrap_or(0.0);
    let unit = if found.get(3)?.as_str() == "ms" { 1e-3 } else { 1.0 };
    Duration::try_from_secs_f64(number(1) * 60.0 + number(2) * unit).ok()
}
