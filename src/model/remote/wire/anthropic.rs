//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Ask, NOTHING, call, list, number, push_turn, stop, string};
use crate::model::{Message, Reply, Stop, Tokens, ToolResult, ToolSpec};

pub fn request(ask: &Ask) -> Value {
    let mut turns = Vec::new();
    for message in &ask.conversation.messages {
        match message {
            Message::User(words) => push_turn(&mut turns, "user", vec![text(words)]),
            Message::Assistant(reply) => push_turn(&mut turns, "assistant", assistant(reply)),
            Message::Results(results) => push_turn(&mut turns, "user", results.iter().map(result).collect()),
        }
    }
    let mut system = text(&ask.conversation.system);
    if ask.habits.extras {
        // The system prompt's mark serves the persona's other file groups, the last mark its next turn. The one
        // before is where the previous turn wrote, which may lie further back than the cache looks by itself.
        let ends = turns.iter_mut().rev().filter(|(role, _)| *role == "user").take(2);
        for block in ends.filter_map(|(_, blocks)| blocks.last_mut()).chain([&mut system]) {
            block["cache_control"] = json!({"type": "ephemeral"});
        }
    }
    let tool =
        |tool: ToolSpec| json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters});
    json!({
        "model": ask.model.id,
        "max_tokens": ask.cap(),
        "system": [system],
        "tools": ask.tools().map(tool).collect::<Value>(),
        "messages": turns.into_iter().map(|(role, blocks)| json!({"role": role, "content": blocks})).collect::<Value>(),
    })
}

fn text(words: &str) -> Value {
    json!({"type": "text", "text": words})
}

fn result(result: &ToolResult) -> Value {
    json!({"type": "tool_result", "tool_use_id": result.id, "content": result.content})
}

/// The blocks in the order they came, since a signature covers what stands before it.
fn assistant(reply: &Reply) -> Vec<Value> {
    let is_blank = |block: &&Value| block["type"] == "text" && string(&block["text"]).trim().is_empty();
    let mut blocks: Vec<Value> = list(&reply.native).iter().filter(|block| !is_blank(block)).cloned().collect();
    // A turn may not be empty, nor end in thinking, as one that was cut off can.
    if blocks.last().is_none_or(|block| string(&block["type"]).ends_with("thinking")) {
        blocks.push(text(NOTHING));
    }
    blocks
}

pub fn reply(answer: &Value) -> Option<Reply> {
    let blocks = answer["content"].as_array()?;
    let of_type = |kind: &'static str| blocks.iter().filter(move |block| block["type"] == kind);
    let stop = match (stop(string(&answer["stop_reason"])), answer["stop_details"]["category"].as_str()) {
        (Stop::Refused(reason), Some(category)) => Stop::Refused(format!("{reason}, category {category}")),
        (stop, _) => stop,
    };
    let usage = &answer["usage"];
    let (cache_read, cache_write) =
        (number(&usage["cache_read_input_tokens"]), number(&usage["cache_creation_input_tokens"]));
    // Unlike the others, Anthropic leaves what was cached out of the input.
    let input = number(&usage["input_tokens"]) + cache_read + cache_write;
    Some(Reply {
        text: of_type("text").map(|block| string(&block["text"])).collect(),
        calls: of_type("tool_use").map(|block| call(&block["id"], &block["name"], &block["input"])).collect(),
        stop,
        tokens: Tokens { input, cache_read, cache_write, output: number(&usage["output_tokens"]) },
        native: answer["content"].clone(),
    })
}
