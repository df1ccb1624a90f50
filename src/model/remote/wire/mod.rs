//! Each API's request and reply, as pure functions.
//!
//! No request sets a temperature or forces a tool, since current models refuse both. A model's own turns are sent back
//! as they came, since their reasoning is signed. Replies are read leniently: indexing a `Value` gives null for
//! whatever is missing.

mod anthropic;
mod chat;
mod gemini;
mod ollama;
mod responses;
mod schema;

use serde_json::{Value, json};

pub use self::ollama::path as ollama_path;
use super::habits::{Calling, Habits};
use crate::config::models::Endpoint;
use crate::model::provider::{Provider, Served};
use crate::model::{Conversation, Reply, SUBMIT, Stop, ToolCall, ToolSpec, constrained, quotable};

/// Stands in for a turn in which the model said nothing, since providers refuse an empty one.
const NOTHING: &str = "(no reply)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Anthropic,
    Chat,
    Gemini,
    Ollama,
    Responses,
}

/// All that goes into one request.
pub struct Ask<'a> {
    pub model: &'a Served,
    pub window: u64,
    pub conversation: &'a Conversation,
    pub habits: Habits,
    pub calling: Calling,
    /// Whether a constrained reply may quote only what the prompt shows.
    pub holds_quotes: bool,
}

impl Ask<'_> {
    fn cap(&self) -> u64 {
        self.habits.cap(self.conversation)
    }

    /// The tools, as they are offered natively.
    fn tools(&self) -> impl Iterator<Item = ToolSpec> {
        let offered = |tool: &ToolSpec| ToolSpec { parameters: schema::for_tool(&tool.parameters), ..tool.clone() };
        self.conversation.tools.iter().map(offered)
    }

    /// What the reply is held to, if anything.
    fn schema(&self) -> Option<Value> {
        if self.calling == Calling::Native || !self.habits.schema {
            return None;
        }
        let mut tools = constrained::offered(self.conversation);
        for tool in tools.iter_mut().filter(|tool| self.holds_quotes && tool.name == SUBMIT) {
            quotable::narrow(tool, &self.conversation.quotable);
        }
        Some(schema::for_grammar(constrained::schema_for(&tools)))
    }
}

impl Wire {
    pub fn of(provider: Provider) -> Self {
        match provider {
            Provider::Anthropic => Self::Anthropic,
            // OpenAI's current models refuse tools on Chat Completions unless reasoning is off.
            Provider::OpenAi | Provider::Azure => Self::Responses,
            Provider::Gemini => Self::Gemini,
            Provider::OpenRouter | Provider::Compatible => Self::Chat,
            Provider::Ollama => Self::Ollama,
        }
    }

    /// The other APIs serve only models that call tools.
    pub fn can_constrain(self) -> bool {
        matches!(self, Self::Chat | Self::Ollama)
    }

    /// People give an endpoint as a bare host, as a base such as `/v1`, or whole.
    pub fn path(self, model: &Served, endpoint: &Endpoint) -> String {
        let given = endpoint.url().path().trim_end_matches('/');
        let (version, operation) = match self {
            Self::Ollama => return ollama::path(endpoint, "chat"),
            Self::Responses if model.provider == Provider::Azure => {
                let base: Vec<&str> = given.split('/').take_while(|segment| *segment != "openai").collect();
                return format!("{}/openai/v1/responses", base.join("/"));
            }
            Self::Anthropic => ("/v1", "/messages".into()),
            Self::Chat => ("/v1", "/chat/completions".into()),
            Self::Responses => ("/v1", "/responses".into()),
            Self::Gemini => ("/v1beta", format!("/models/{}:generateContent", model.id.trim_start_matches("models/"))),
        };
        if let Some(base) = [&operation, "/chat/completions"].iter().find_map(|end| given.strip_suffix(end)) {
            return format!("{base}{operation}");
        }
        let lacks_version = match self {
            // Their own clients add the version to any base, so gateways publish theirs without it.
            Self::Anthropic | Self::Gemini => {
                !["/v1", "/v1beta", "/v1alpha", "/publishers/google"].iter().any(|end| given.ends_with(end))
            }
            _ => given.is_empty(),
        };
        format!("{given}{}{operation}", if lacks_version { version } else { "" })
    }

    pub fn request(self, ask: &Ask) -> Value {
        match self {
            Self::Anthropic => anthropic::request(ask),
            Self::Chat => chat::request(ask),
            Self::Gemini => gemini::request(ask),
            Self::Ollama => ollama::request(ask),
            Self::Responses => responses::request(ask),
        }
    }

    /// `None` if `answer` holds no reply. `turn` tells this reply's calls from earlier ones, if they came without ids.
    pub fn reply(self, answer: Value, turn: usize) -> Option<Reply> {
        let mut reply = match self {
            Self::Anthropic => anthropic::reply(&answer),
            Self::Chat => chat::reply(&answer),
            Self::Gemini => gemini::reply(&answer),
            Self::Ollama => ollama::reply(&answer),
            Self::Responses => responses::reply(&answer),
        }?;
        for (index, call) in reply.calls.iter_mut().enumerate().filter(|(_, call)| call.id.is_empty()) {
            call.id = format!("call_{turn}_{index}");
        }
        if self.can_constrain() {
            match without_reasoning(&reply.text) {
                Some(text) => reply.text = text.into(),
                None if reply.calls.is_empty() => (reply.text, reply.stop) = (String::new(), Stop::CutOff),
                None => reply.text.clear(),
            }
        }
        Some(reply)
    }
}

/// The text after a leading `<think>` block, or `None` if that never ends. A tag anywhere else may be quoted code.
fn without_reasoning(text: &str) -> Option<&str> {
    match text.trim_start().strip_prefix("<think>") {
        Some(rest) => rest.split_once("</think>").map(|(_, answer)| answer.trim_start()),
        // Some templates put the opening tag in the prompt. The closing one then has a line to itself.
        None if text.contains("<think>") => Some(text),
        None => Some(text.split_once("\n</think>\n").map_or(text, |(_, answer)| answer.trim_start())),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> u64 {
    // No real count comes near this, and sums of such counts cannot overflow.
    value.as_u64().unwrap_or(0).min(u32::MAX.into())
}

/// Arguments come as an object or as the text of one. Text that is not JSON is kept, for the model to be told so.
fn call(id: &Value, name: &Value, arguments: &Value) -> ToolCall {
    let arguments = match arguments {
        Value::Null => json!({}),
        Value::String(text) if text.trim().is_empty() => json!({}),
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| arguments.clone()),
        _ => arguments.clone(),
    };
    ToolCall { id: string(id).into(), name: string(name).into(), arguments }
}

/// A call's arguments as they are sent back. Servers that parse the history refuse any that are not an object.
fn replayed_arguments(call: &ToolCall) -> Value {
    if call.arguments.is_object() { call.arguments.clone() } else { json!({}) }
}

fn stop(reason: &str) -> Stop {
    match reason.to_lowercase().as_str() {
        "length" | "max_tokens" | "max_output_tokens" | "model_context_window_exceeded" | "model_length" => {
            Stop::CutOff
        }
        "content_filter" | "refusal" | "safety" | "recitation" | "blocklist" | "prohibited_content" | "spii" => {
            Stop::Refused(reason.into())
        }
        // The provider gave up, or paused, part of the way through.
        "error" | "abort" | "insufficient_system_resource" | "other" | "continuation" => Stop::CutOff,
        _ => Stop::Finished,
    }
}

/// Adds `parts` to the history, to its last turn if that has the same role: these APIs want roles to alternate.
fn push_turn(turns: &mut Vec<(&'static str, Vec<Value>)>, role: &'static str, parts: Vec<Value>) {
    match turns.last_mut().filter(|(last, _)| *last == role) {
        Some((_, earlier)) => earlier.extend(parts),
        None => turns.push((role, parts)),
    }
}
