//! Gemini's `generateContent`. It caches unasked.

use serde_json::{Value, json};

use super::{Ask, NOTHING, call, list, number, push_turn, stop, string};
use crate::model::{Message, Reply, Stop, Tokens, ToolResult, ToolSpec};

pub fn request(ask: &Ask) -> Value {
    let mut turns = Vec::new();
    let mut previous: &[Value] = &[];
    for message in &ask.conversation.messages {
        match message {
            // A part of text beside tools' results is refused by some models, and makes others think aloud.
            Message::User(text) => match last_output(&mut turns) {
                Some(Value::String(output)) => output.extend(["\n\n", text]),
                _ => push_turn(&mut turns, "user", vec![json!({"text": text})]),
            },
            Message::Assistant(reply) => {
                // Each signature has to come back on the part that it came with.
                previous = list(&reply.native);
                push_turn(
                    &mut turns,
                    "model",
                    if previous.is_empty() { vec![json!({"text": NOTHING})] } else { previous.into() },
                );
            }
            Message::Results(results) => {
                push_turn(&mut turns, "user", results.iter().map(|one| result(one, previous)).collect())
            }
        }
    }
    let tool = |tool: ToolSpec| json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters});
    json!({
        "systemInstruction": {"parts": [{"text": ask.conversation.system}]},
        "contents": turns.into_iter().map(|(role, parts)| json!({"role": role, "parts": parts})).collect::<Value>(),
        "tools": [{"functionDeclarations": ask.tools().map(tool).collect::<Value>()}],
        "generationConfig": {"maxOutputTokens": ask.cap()},
    })
}

/// The result of a tool, if that is what the history ends in.
fn last_output<'a>(turns: &'a mut [(&str, Vec<Value>)]) -> Option<&'a mut Value> {
    turns.last_mut()?.1.last_mut()?.pointer_mut("/functionResponse/response/output")
}

/// Newer models want the call's id back. Older ones give none, and must not be sent the one made up for them.
fn result(result: &ToolResult, calls: &[Value]) -> Value {
    let mut response = json!({"name": result.name, "response": {"output": result.content}});
    if calls.iter().any(|part| part["functionCall"]["id"] == *result.id) {
        response["id"] = result.id.as_str().into();
    }
    json!({"functionResponse": response})
}

pub fn reply(answer: &Value) -> Option<Reply> {
    let candidate = &answer["candidates"][0];
    let stop = match answer["promptFeedback"]["blockReason"].as_str() {
        Some(reason) => Stop::Refused(format!("the prompt was blocked: {reason}")),
        None if candidate.is_object() => stop(string(&candidate["finishReason"])),
        None => return None,
    };
    let parts = &candidate["content"]["parts"];
    let calls = list(parts).iter().filter_map(|part| part.get("functionCall"));
    let usage = &answer["usageMetadata"];
    Some(Reply {
        text: list(parts).iter().filter(|part| part["thought"] != true).map(|part| string(&part["text"])).collect(),
        calls: calls.map(|one| call(&one["id"], &one["name"], &one["args"])).collect(),
        stop,
        tokens: Tokens {
            input: number(&usage["promptTokenCount"]),
            cache_read: number(&usage["cachedContentTokenCount"]),
            cache_write: 0,
            output: number(&usage["candidatesTokenCount"]) + number(&usage["thoughtsTokenCount"]),
        },
        native: parts.clone(),
    })
}
