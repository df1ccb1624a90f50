//! Ollama's own API. Its Chat Completions endpoint can neither set the window nor refuse a prompt that is over it.

use serde_json::{Value, json};

use super::{Ask, Calling, chat, number, replayed_arguments, stop, string};
use crate::config::models::Endpoint;
use crate::model::{Reply, Tokens};

pub fn path(endpoint: &Endpoint, operation: &str) -> String {
    let given = endpoint.url().path().trim_end_matches('/');
    let base = ["/v1", "/api", "/api/chat"].iter().find_map(|end| given.strip_suffix(end)).unwrap_or(given);
    format!("{base}/api/{operation}")
}

pub fn request(ask: &Ask) -> Value {
    let mut body = json!({
        "model": ask.model.id,
        "stream": false,
        // Otherwise Ollama drops the front of a prompt that does not fit, and answers as if it had read it all.
        "truncate": false,
        "shift": false,
        "options": {"num_ctx": ask.window, "num_predict": ask.cap()},
    });
    body["messages"] = chat::messages(
        ask,
        assistant,
        |id, name, content| json!({"role": "tool", "tool_call_id": id, "tool_name": name, "content": content}),
    );
    if ask.calling != Calling::Constrained {
        body["tools"] = chat::tools(ask);
    }
    if let Some(schema) = ask.schema() {
        body["format"] = schema;
    }
    body
}

fn assistant(reply: &Reply) -> Value {
    let calls = reply.calls.iter();
    let calls = calls
        .map(|call| json!({"id": call.id, "function": {"name": call.name, "arguments": replayed_arguments(call)}}));
    let mut message = json!({"role": "assistant", "content": reply.text, "tool_calls": calls.collect::<Value>()});
    chat::copy(&reply.native, &mut message, "thinking");
    message
}

pub fn reply(answer: &Value) -> Option<Reply> {
    let message = answer.get("message").filter(|message| message.is_object())?;
    let reason = if answer["done"] == false { "abort" } else { string(&answer["done_reason"]) };
    Some(Reply {
        text: string(&message["content"]).into(),
        calls: chat::calls(message),
        stop: stop(reason),
        tokens: Tokens {
            input: number(&answer["prompt_eval_count"]),
            output: number(&answer["eval_count"]),
            ..Tokens::default()
        },
        native: message.clone(),
    })
}
