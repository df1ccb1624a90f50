//! Reads a call's arguments by the tool's schema. A value that already has its schema's type is
//! never converted.

use serde_json::{Map, Value, json};

use super::json::parse_all;
use super::names::normalised;
use crate::util::iter::only;
use crate::util::json_schema::required;

/// Other words for the values of enums. One is taken only where the enum has that value and not the
/// word itself. There is none for `refuted`, since a guess must not close a finding.
const VALUE_SYNONYMS: &[(&str, &[&str])] = &[
    (
        "high",
        &[
            "critical", "blocker", "blocking", "severe", "fatal", "error", "major", "urgent", "p0",
            "p1",
        ],
    ),
    (
        "medium",
        &["moderate", "warning", "warn", "med", "normal", "p2"],
    ),
    (
        "low",
        &[
            "minor",
            "nit",
            "nitpick",
            "trivial",
            "info",
            "informational",
            "note",
            "suggestion",
            "style",
            "p3",
            "p4",
        ],
    ),
    ("pass", &["passed", "passes", "ok"]),
    ("fail", &["failed", "fails", "failure"]),
    (
        "unverified",
        &["unknown", "unverifiable", "notverified", "skipped", "na"],
    ),
    ("stands", &["stand", "confirmed", "valid", "upheld"]),
    ("head", &["new", "after", "right"]),
    ("base", &["old", "before", "left"]),
];

/// The names that models know from other agents' tools. One is taken only where the schema does not
/// have it.
const KEY_SYNONYMS: &[(&str, &[&str])] = &[
    ("path", &["file", "filepath", "filename"]),
    ("pattern", &["query", "regex"]),
    ("glob", &["pattern"]),
    ("description", &["message"]),
];

pub fn fit(arguments: &mut Value, schema: &Value) {
    // A list by itself is the value of the one list that is required. An empty one may be PHP's way
    // to write `{}`.
    let list = only(required(schema).filter(|name| schema["properties"][name]["type"] == "array"));
    if let Some(name) = list
        && let Some(first) = arguments.get(0)
        && first.get(name).is_none()
    {
        *arguments = json!({name: arguments.take()});
    }
    SchemaReader { root: schema }.fit(arguments, schema);
}

struct SchemaReader<'a> {
    root: &'a Value,
}

impl<'a> SchemaReader<'a> {
    /// The schema that `schema` refers to, or else `schema` itself.
    fn resolved(&self, schema: &'a Value) -> &'a Value {
        schema["$ref"]
            .as_str()
            .and_then(|target| self.root.pointer(target.strip_prefix('#')?))
            .unwrap_or(schema)
    }

    /// The schema's types, each with the part of the schema that allows it.
    fn alternatives(&self, schema: &'a Value) -> Vec<(&'a str, &'a Value)> {
        let schema = self.resolved(schema);
        let parts = match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
            Some(parts) if schema["type"].is_null() => parts,
            _ => std::slice::from_ref(schema),
        };
        let mut alternatives = Vec::new();
        for part in parts {
            let part = self.resolved(part);
            match &part["type"] {
                Value::String(kind) => alternatives.push((kind.as_str(), part)),
                Value::Array(kinds) => {
                    alternatives.extend(
                        kinds
                            .iter()
                            .filter_map(Value::as_str)
                            .map(|kind| (kind, part)),
                    );
                }
                _ => alternatives.push((ANY, part)),
            }
        }
        alternatives
    }

    fn allows(&self, schema: &'a Value, value: &Value) -> bool {
        self.alternatives(schema)
            .iter()
            .any(|(kind, _)| has_type(value, kind))
    }

    fn fit(&self, value: &mut Value, schema: &'a Value) {
        let alternatives = self.alternatives(schema);
        if !self.allows(schema, value)
            && let Some(converted) = alternatives
                .iter()
                .find_map(|(kind, part)| self.convert(value, kind, part))
        {
            *value = converted;
        }
        // If the value fits several alternatives, a repair for one might break it for another.
        let Some((_, schema)) = only(
            alternatives
                .into_iter()
                .filter(|(kind, _)| has_type(value, kind)),
        ) else {
            return;
        };
        match value {
            Value::String(word) => {
                if let Some(choice) = choice(word, schema) {
                    *word = choice.into();
                }
            }
            Value::Array(items) => items
                .iter_mut()
                .for_each(|item| self.fit(item, &schema["items"])),
            Value::Object(fields) => self.fit_object(fields, schema),
            _ => {}
        }
    }

    fn fit_object(&self, fields: &mut Map<String, Value>, schema: &'a Value) {
        let Some(properties) = schema["properties"].as_object() else {
            return;
        };
        if properties
            .keys()
            .any(|name| is_lacking(name, fields, schema))
            && let Some(inner) = unwrapped(fields, properties)
        {
            *fields = inner;
        }
        for (name, property) in properties {
            let written = fields
                .keys()
                .find(|key| property_for(key, properties) == Some(name))
                .cloned();
            if is_lacking(name, fields, schema)
                && let Some(key) = written
                && let Some(value) = fields.shift_remove(&key)
            {
                fields.insert(name.clone(), value);
            }
            let Some(value) = fields.get_mut(name) else {
                continue;
            };
            // Models that are used to strict schemas fill in what they mean to leave out.
            let is_blank = value.is_null()
                || value
                    .as_str()
                    .is_some_and(|text| ["", "null", "None"].contains(&text));
            let is_no_choice = property["enum"]
                .as_array()
                .is_some_and(|choices| !choices.contains(value));
            if is_blank
                && !is_required(name, schema)
                && (is_no_choice || !self.allows(property, value))
            {
                fields.shift_remove(name);
            } else if !(name == "path" && value.is_number()) {
                // A number may be the text to search for. As a path it is a mistake, which the
                // model should hear of.
                self.fit(value, property);
            }
        }
    }

    /// `value` as the type `kind`, if it plainly is one.
    fn convert(&self, value: &Value, kind: &str, schema: &'a Value) -> Option<Value> {
        let parsed = match (kind, value) {
            ("array" | "object", Value::String(text)) => parsed(text),
            _ => None,
        };
        let value = parsed.as_ref().unwrap_or(value);
        let converted = match (kind, value) {
            _ if has_type(value, kind) => value.clone(),
            ("integer" | "number", Value::String(text)) => number(text)?,
            ("integer", Value::Number(float)) => number(&float.to_string())?,
            ("boolean", Value::String(text)) => {
                text.trim().to_lowercase().parse::<bool>().ok()?.into()
            }
            ("string", Value::Number(_) | Value::Bool(_)) => value.to_string().into(),
            ("string", Value::Array(lines)) => lines
                .iter()
                .map(Value::as_str)
                .collect::<Option<Vec<_>>>()?
                .join("\n")
                .into(),
            ("array", Value::Object(fields)) => match only(fields) {
                // The list is wrapped once more, as in `{"items": [...]}`.
                Some((key, list @ Value::Array(_)))
                    if schema["items"]["properties"][key].is_null() =>
                {
                    list.clone()
                }
                _ if fields.is_empty() || !self.allows(&schema["items"], value) => return None,
                _ => json!([value]),
            },
            ("array", Value::String(text))
                if schema["items"]["type"] == "string" && !text.is_empty() =>
            {
                json!([text])
            }
            (_, Value::Array(items)) => only(items)?.clone(),
            _ => return None,
        };
        has_type(&converted, kind).then_some(converted)
    }
}

fn is_required(name: &str, schema: &Value) -> bool {
    required(schema).any(|one| one == name)
}

/// Whether the property `name` is missing in a way that another key may be a slip for. Where the
/// schema takes other keys too, that holds only for a required one.
fn is_lacking(name: &str, fields: &Map<String, Value>, schema: &Value) -> bool {
    !fields.contains_key(name)
        && (schema["additionalProperties"] == false || is_required(name, schema))
}

/// Stands for the type of a schema that names none.
const ANY: &str = "any";

fn has_type(value: &Value, kind: &str) -> bool {
    kind == ANY
        || match value {
            Value::Null => kind == "null",
            Value::Bool(_) => kind == "boolean",
            Value::Number(number) => kind == "number" || (kind == "integer" && !number.is_f64()),
            Value::String(_) => kind == "string",
            Value::Array(_) => kind == "array",
            Value::Object(_) => kind == "object",
        }
}

/// The object or list that `text` holds as JSON, however often it was encoded.
fn parsed(text: &str) -> Option<Value> {
    match serde_json::from_str::<String>(text) {
        Ok(inner) => parsed(&inner),
        Err(_) => only(parse_all(text)?),
    }
}

/// Reads `20`, `20.0`, `#20`, `L20` or `Finding 20`.
fn number(text: &str) -> Option<Value> {
    let text = text.trim().to_lowercase();
    let digits = ["finding", "line", "l", "#"]
        .iter()
        .find_map(|label| text.strip_prefix(label))
        .unwrap_or(&text)
        .trim();
    if let Ok(whole) = digits.strip_suffix(".0").unwrap_or(digits).parse::<i64>() {
        return Some(whole.into());
    }
    serde_json::Number::from_f64(digits.parse().ok()?).map(Value::from)
}

/// The value of the schema's enum that `word` stands for.
fn choice<'a>(word: &str, schema: &'a Value) -> Option<&'a str> {
    let choices = schema["enum"]
        .as_array()
        .filter(|choices| !choices.iter().any(|choice| choice == word))?;
    closest(
        word,
        choices.iter().filter_map(Value::as_str),
        VALUE_SYNONYMS,
    )
}

/// The property that `key` stands for.
fn property_for<'a>(key: &str, properties: &'a Map<String, Value>) -> Option<&'a String> {
    let name = closest(key, properties.keys().map(String::as_str), KEY_SYNONYMS).unwrap_or(key);
    properties
        .get_key_value(key)
        .or(properties.get_key_value(name))
        .map(|(name, _)| name)
}

/// The one of `names` that is `word` in another case, or else its synonym.
fn closest<'a>(
    word: &str,
    names: impl Iterator<Item = &'a str> + Clone,
    synonyms: &[(&str, &[&str])],
) -> Option<&'a str> {
    let word = normalised(word);
    if word.is_empty() {
        return None;
    }
    if let Some(name) = only(names.clone().filter(|name| normalised(name) == word)) {
        return Some(name);
    }
    let (meant, _) = synonyms
        .iter()
        .find(|(_, others)| others.contains(&word.as_str()))?;
    only(names.filter(|name| normalised(name) == *meant))
}

/// The real arguments, where they sit inside an object such as
/// `{"name": "grep", "arguments": {...}}`.
fn unwrapped(
    fields: &Map<String, Value>,
    properties: &Map<String, Value>,
) -> Option<Map<String, Value>> {
    if has_property(fields, properties) {
        return None;
    }
    only(fields.values().filter_map(|value| {
        match value
            .as_str()
            .and_then(parsed)
            .unwrap_or_else(|| value.clone())
        {
            Value::Object(inner) if has_property(&inner, properties) => Some(inner),
            _ => None,
        }
    }))
}

fn has_property(fields: &Map<String, Value>, properties: &Map<String, Value>) -> bool {
    fields
        .keys()
        .any(|key| property_for(key, properties).is_some())
}
