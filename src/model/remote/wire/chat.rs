//! Chat Completions, as OpenRouter and self-hosted servers speak it.

use serde_json::{Value, json};

use super::{Ask, Calling, NOTHING, call, list, number, replayed_arguments, stop, string};
use crate::model::provider::Provider;
use crate::model::{Message, Reply, Stop, Tokens, ToolCall, constrained};

pub fn request(ask: &Ask) -> Value {
    let mut body = json!({"model": ask.model.id});
    body["messages"] =
        messages(ask, assistant, |id, _, content| json!({"role": "tool", "tool_call_id": id, "content": content}));
    if ask.calling != Calling::Constrained {
        body["tools"] = tools(ask);
    }
    if let Some(schema) = ask.schema() {
        body["response_format"] = json!({"type": "json_schema", "json_schema": {"name": "call", "schema": schema}});
    }
    if let Some(field) = ask.habits.cap_field.name() {
        body[field] = ask.cap().into();
    }
    if ask.model.provider == Provider::OpenRouter {
        // Otherwise the middle is cut from a prompt that is over a small window, and the rest passes for the whole.
        body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
        // The other providers behind it cache unasked.
        if ask.habits.extras && ask.model.id.starts_with("anthropic/") {
            body["cache_control"] = json!({"type": "ephemeral"});
        }
    }
    body
}

pub fn tools(ask: &Ask) -> Value {
    ask.tools().map(|tool| json!({"type": "function", "function": tool})).collect()
}

/// The history, with `result` given a call's id, its tool's name and its answer.
pub fn messages(ask: &Ask, assistant: fn(&Reply) -> Value, result: fn(&str, &str, &str) -> Value) -> Value {
    if ask.calling == Calling::Constrained {
        return json!(constrained::turns(ask.conversation));
    }
    let mut messages = vec![json!({"role": "system", "content": ask.conversation.system})];
    let after_prose = ask.conversation.first_prose().map(|index| index + 1);
    for (index, message) in ask.conversation.messages.iter().enumerate() {
        let is_models_turn = messages.last().is_some_and(|last| last["role"] == "tool" || last["role"] == "user");
        if ask.habits.strict_turns && is_models_turn && matches!(message, Message::User(_)) {
            messages.push(json!({"role": "assistant", "content": NOTHING}));
        }
        match message {
            // The server may have dropped `tools`. Once said, this stays, whatever comes of it: history only grows.
            Message::User(text) if Some(index) == after_prose => {
                let instructions = constrained::instructions(ask.conversation);
                let content = format!("{text}\n\nOnly if you were given no tools to call: {instructions}");
                messages.push(json!({"role": "user", "content": content}));
            }
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => messages.push(assistant(reply)),
            Message::Results(results) => {
                messages.extend(results.iter().map(|one| result(&one.id, &one.name, &one.content)))
            }
        }
    }
    messages.into()
}

fn assistant(reply: &Reply) -> Value {
    let mut message = json!({"role": "assistant", "content": reply.text});
    if reply.text.is_empty() {
        message["content"] = if reply.calls.is_empty() { NOTHING.into() } else { Value::Null };
    }
    if !reply.calls.is_empty() {
        let replay = |(index, call): (usize, &ToolCall)| {
            let function = json!({"name": call.name, "arguments": replayed_arguments(call).to_string()});
            let mut replayed = json!({"id": call.id, "type": "function", "function": function});
            // Gemini's compatible endpoint signs a call here.
            copy(&reply.native["tool_calls"][index], &mut replayed, "extra_content");
            replayed
        };
        message["tool_calls"] = reply.calls.iter().enumerate().map(replay).collect();
    }
    // DeepSeek and OpenRouter refuse a history that lacks these.
    copy(&reply.native, &mut message, "reasoning_content");
    copy(&reply.native, &mut message, "reasoning_details");
    message
}

pub fn copy(from: &Value, to: &mut Value, field: &str) {
    if !from[field].is_null() {
        to[field] = from[field].clone();
    }
}

pub fn calls(message: &Value) -> Vec<ToolCall> {
    let read = |one: &Value| call(&one["id"], &one["function"]["name"], &one["function"]["arguments"]);
    list(&message["tool_calls"]).iter().map(read).collect()
}

pub fn reply(answer: &Value) -> Option<Reply> {
    let (choice, usage) = (&answer["choices"][0], &answer["usage"]);
    let message = choice.get("message").filter(|message| message.is_object())?;
    let text = match &message["content"] {
        Value::Array(parts) => parts.iter().map(|part| string(&part["text"])).collect(),
        content => string(content).into(),
    };
    let stop = match string(&message["refusal"]) {
        "" => stop(string(&choice["finish_reason"])),
        refusal => Stop::Refused(refusal.into()),
    };
    let cache = &usage["prompt_tokens_details"];
    let input = number(&usage["prompt_tokens"]);
    let tokens = Tokens {
        input,
        cache_read: number(&cache["cached_tokens"]).max(number(&usage["prompt_cache_hit_tokens"])),
        cache_write: number(&cache["cache_write_tokens"]),
        // Some servers count reasoning only in the total.
        output: number(&usage["completion_tokens"]).max(number(&usage["total_tokens"]).saturating_sub(input)),
    };
    Some(Reply { text, calls: calls(message), stop, tokens, native: message.clone() })
}
