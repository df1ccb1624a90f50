//! OpenAI's Responses API, without state: nothing of the code is stored at the provider.

use serde_json::{Value, json};

use super::{Ask, call, list, number, stop, string};
use crate::model::{Message, Reply, Stop, Tokens, ToolResult, ToolSpec};
use crate::text;

pub fn request(ask: &Ask) -> Value {
    let conversation = ask.conversation;
    let mut input = vec![json!({"role": "system", "content": conversation.system})];
    for message in &conversation.messages {
        match message {
            Message::User(text) => input.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => input.extend(assistant(reply, ask.habits.extras)),
            Message::Results(results) => input.extend(results.iter().map(result)),
        }
    }
    let mut body = json!({
        "model": ask.model.id,
        "store": false,
        "input": input,
        "tools": ask.tools().map(tool).collect::<Value>(),
        "max_output_tokens": ask.cap(),
    });
    if ask.habits.extras {
        body["include"] = json!(["reasoning.encrypted_content"]);
        // Requests with one key go to one cache, and those of one persona start alike.
        body["prompt_cache_key"] = text::prefix(&text::digest([&conversation.system]), 32).into();
    }
    body
}

/// Strict mode is this API's default, and would refuse a persona's own schema or an MCP server's.
fn tool(tool: ToolSpec) -> Value {
    let ToolSpec { name, description, parameters } = tool;
    json!({"type": "function", "name": name, "description": description, "parameters": parameters, "strict": false})
}

fn result(result: &ToolResult) -> Value {
    json!({"type": "function_call_output", "call_id": result.id, "output": result.content})
}

/// The items as they came, with their `phase`. Reasoning is refused unless it is sealed and something follows it.
fn assistant(reply: &Reply, with_reasoning: bool) -> Vec<Value> {
    let is_reasoning = |item: &Value| item["type"] == "reasoning";
    let is_refused = |item: &Value| is_reasoning(item) && !(with_reasoning && item["encrypted_content"].is_string());
    let mut items = list(&reply.native).to_vec();
    if items.iter().any(is_refused) {
        items.retain(|item| !is_reasoning(item));
        // By its id the server knows that reasoning came before an item, and would demand it.
        for item in items.iter_mut().filter_map(Value::as_object_mut) {
            item.shift_remove("id");
        }
    }
    while items.pop_if(|item| is_reasoning(item)).is_some() {}
    items
}

pub fn reply(answer: &Value) -> Option<Reply> {
    let items = answer["output"].as_array()?;
    let of_type = |kind: &'static str| items.iter().filter(move |item| item["type"] == kind);
    let parts = || of_type("message").flat_map(|message| list(&message["content"]));
    let stop = match (
        parts().find_map(|part| part["refusal"].as_str()),
        stop(string(&answer["incomplete_details"]["reason"])),
    ) {
        (Some(refusal), _) => Stop::Refused(refusal.into()),
        (None, Stop::Finished) if answer["status"].as_str().is_some_and(|status| status != "completed") => Stop::CutOff,
        (None, stop) => stop,
    };
    let usage = &answer["usage"];
    Some(Reply {
        text: parts().map(|part| string(&part["text"])).collect(),
        calls: of_type("function_call").map(|item| call(&item["call_id"], &item["name"], &item["arguments"])).collect(),
        stop,
        tokens: Tokens {
            input: number(&usage["input_tokens"]),
            cache_read: number(&usage["input_tokens_details"]["cached_tokens"]),
            cache_write: number(&usage["input_tokens_details"]["cache_write_tokens"]),
            output: number(&usage["output_tokens"]),
        },
        native: answer["output"].clone(),
    })
}
