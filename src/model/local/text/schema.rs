//! The schema of the next reply, tightened so that a small model can neither invent a place nor ramble.

use serde_json::{Map, Value, json};

use crate::model::{Conversation, SUBMIT, ToolCall, ToolSpec, constrained, quotable};

/// The tokens that one finding or checklist item takes, its path and quote included.
const TOKENS_AN_ITEM: usize = 200;
/// The longest text in an item: three or four sentences.
const CHARACTERS_IN_AN_ITEM: usize = 400;
/// So that one text leaves room for the rest of the reply.
const CHARACTERS_A_TOKEN: usize = 2;

pub fn of_reply(conversation: &Conversation, cap: usize) -> Value {
    if is_going_in_circles(conversation) {
        return of_submit(conversation, cap);
    }
    of_tools(constrained::offered(conversation), conversation, cap)
}

pub fn of_submit(conversation: &Conversation, cap: usize) -> Value {
    of_tools(conversation.tools.iter().filter(|tool| tool.name == SUBMIT).cloned().collect(), conversation, cap)
}

fn of_tools(mut tools: Vec<ToolSpec>, conversation: &Conversation, cap: usize) -> Value {
    for tool in &mut tools {
        bound(
            &mut tool.parameters,
            Bounds { items: (cap / TOKENS_AN_ITEM).max(1), characters: cap * CHARACTERS_A_TOKEN },
        );
        if tool.name == SUBMIT {
            leave_room_for_findings(&mut tool.parameters);
            quotable::narrow(tool, &conversation.quotable);
        }
    }
    let mut schema = constrained::schema_for(&tools);
    // With one way to space it, the grammar forces more tokens, and those cost a third of the others.
    schema["x-guidance"] = json!({
        "whitespace_flexible": false, "item_separator": ", ", "key_separator": ": ", "coerce_one_of": true, "lenient": true,
    });
    schema
}

/// The analysis comes first, and could use up the reply.
fn leave_room_for_findings(schema: &mut Value) {
    if schema["required"] == json!(["findings"])
        && let Some(analysis) = schema.pointer_mut("/properties/analysis").and_then(Value::as_object_mut)
    {
        lower(analysis, "minLength", "maxLength", CHARACTERS_IN_AN_ITEM);
    }
}

/// A model that always takes the likeliest token, once it has repeated a call, repeats it until the budget is gone.
fn is_going_in_circles(conversation: &Conversation) -> bool {
    let calls: Vec<&ToolCall> = conversation.replies().flat_map(|reply| &reply.calls).collect();
    let same = |a: &ToolCall, b: &ToolCall| a.name == b.name && a.arguments == b.arguments;
    calls.iter().enumerate().any(|(index, call)| calls.iter().take(index).any(|earlier| same(earlier, call)))
}

#[derive(Clone, Copy)]
struct Bounds {
    items: usize,
    characters: usize,
}

fn bound(schema: &mut Value, bounds: Bounds) {
    let Value::Object(schema) = schema else { return };
    let is = |kind: &str| {
        schema.get("type").is_some_and(|is| is == kind || is.as_array().is_some_and(|all| all.contains(&kind.into())))
    };
    let free = !["enum", "const", "pattern", "format"].iter().any(|key| schema.contains_key(*key));
    let (string, array) = (is("string") && free, is("array"));
    if string {
        lower(schema, "minLength", "maxLength", bounds.characters);
    }
    if array {
        lower(schema, "minItems", "maxItems", bounds.items);
    }
    if schema.contains_key("properties")
        && !["allOf", "anyOf", "oneOf", "$ref"].iter().any(|key| schema.contains_key(*key))
    {
        schema.entry("additionalProperties").or_insert(false.into());
    }
    for (key, value) in schema {
        match (key.as_str(), value) {
            ("items", item) => {
                bound(item, Bounds { characters: bounds.characters.min(CHARACTERS_IN_AN_ITEM), ..bounds })
            }
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(|inner| bound(inner, bounds))
            }
            ("anyOf" | "oneOf", Value::Array(listed)) => listed.iter_mut().for_each(|inner| bound(inner, bounds)),
            _ => {}
        }
    }
}

/// Never above what the schema allows, nor below what it demands.
fn lower(schema: &mut Map<String, Value>, least: &str, most: &str, to: usize) {
    let stated = |key: &str| schema.get(key).and_then(Value::as_u64);
    let limit = (to as u64).max(stated(least).unwrap_or(0)).min(stated(most).unwrap_or(u64::MAX));
    schema.insert(most.into(), limit.into());
}
