//! Parses YAML into a tree, within limits on its size.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Location, Spanned, UserMessageFormatter};

use super::{Diagnostic, Field, Node, Value, pasted};
use crate::util::limits::persona::{YAML_ALIASES, YAML_DEPTH, YAML_NODES, YAML_TEXT_BYTES};

#[derive(Debug)]
pub enum ParseError {
    Syntax(Diagnostic),
    /// The caller must not try again line by line, as that would get round the limit.
    OverLimit(Diagnostic),
}

impl From<ParseError> for Diagnostic {
    fn from(
        (ParseError::Syntax(diagnostic) | ParseError::OverLimit(diagnostic)): ParseError,
    ) -> Self {
        diagnostic
    }
}

/// Parses `text`, which starts `offset` bytes into its file.
pub fn parse(text: &str, offset: usize) -> Result<Node, ParseError> {
    let mut budget = serde_saphyr::Budget::default();
    budget.max_depth = YAML_DEPTH;
    budget.max_nodes = YAML_NODES;
    budget.max_aliases = YAML_ALIASES;
    budget.max_total_scalar_bytes = YAML_TEXT_BYTES;
    let options = serde_saphyr::options! {
        budget: Some(budget),
        // Otherwise `language: no` and a column called `Y` are booleans.
        strict_booleans: true,
        // Otherwise `paths: !tests/**` is a tag on an empty value, and sets no limit.
        reject_unsupported_tags: true,
        with_snippet: false,
    };
    let parsed: Spanned<Parsed> = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| explain(&error, text, offset))?;
    let mut node = node_of(parsed);
    shift(&mut node, offset);
    match disguised_key(&node) {
        Some(field) => {
            let error = Diagnostic::error("this key is not what it looks like").at(&field.span);
            Err(ParseError::Syntax(error))
        }
        None => Ok(node),
    }
}

/// Such a key is valid YAML, and nobody reads it. A limit under it would be lost without a word.
fn disguised_key(node: &Node) -> Option<&Field> {
    node.nested_fields().into_iter().find(|Field { key, .. }| {
        let is_plain_word = key
            .chars()
            .all(|one| one.is_ascii_graphic() || pasted::is_hidden(one));
        pasted::bare(key) != key.trim_ascii() || (is_plain_word && key.contains(pasted::is_hidden))
    })
}

fn explain(error: &serde_saphyr::Error, text: &str, offset: usize) -> ParseError {
    let original = serde_saphyr::MessageFormatter::format_message(
        &UserMessageFormatter,
        error.original_error(),
    );
    // The scanner has a limit of its own on brackets, which it meets first and reports only in
    // words.
    let is_too_deep = match error.budget_breach() {
        Some(breach) => matches!(breach, BudgetBreach::Depth { .. }),
        None => original.contains("recursion limit"),
    };
    let mut diagnostic = match (error.budget_breach(), error.original_error()) {
        _ if is_too_deep => Diagnostic::error(format!(
            "the YAML is nested more than {YAML_DEPTH} levels deep"
        )),
        (Some(BudgetBreach::Aliases { .. }), _) => {
            Diagnostic::error(format!("the YAML has more than {YAML_ALIASES} aliases"))
        }
        (Some(_), _) => Diagnostic::error(format!(
            "with its aliases expanded, the YAML is over {YAML_NODES} values or \
             {YAML_TEXT_BYTES} bytes"
        )),
        (None, serde_saphyr::Error::UnknownAnchor { .. }) => unquoted('*', "an alias"),
        (None, serde_saphyr::Error::UnsupportedTag { .. }) => unquoted('!', "a tag"),
        (None, _) if text.contains("[bot]]") || text.contains("[bot],") => {
            Diagnostic::error(format!("invalid YAML: {original}"))
                .help("put quotes round a bot's login, as in `[\"dependabot[bot]\"]`")
        }
        (None, _) => Diagnostic::error(format!("invalid YAML: {original}")),
    };
    if let Some(span) = error.location().map(span_of) {
        diagnostic.span = Some(span.start + offset..span.end + offset);
    }
    if is_too_deep || error.budget_breach().is_some() {
        ParseError::OverLimit(diagnostic)
    } else {
        ParseError::Syntax(diagnostic)
    }
}

fn unquoted(sign: char, meaning: &str) -> Diagnostic {
    Diagnostic::error(format!("invalid YAML: `{sign}` starts {meaning}")).help(format!(
        "put quotes round a value that starts with `{sign}`"
    ))
}

fn span_of(location: Location) -> Range<usize> {
    let span = location.span();
    let start = span.byte_offset().unwrap_or(span.offset()) as usize;
    start..start + span.byte_len().unwrap_or(span.len()) as usize
}

fn shift(node: &mut Node, offset: usize) {
    node.span = node.span.start + offset..node.span.end + offset;
    match &mut node.value {
        Value::List(items) => {
            for item in items {
                shift(item, offset);
            }
        }
        Value::Map(fields) => {
            for field in fields {
                field.span = field.span.start + offset..field.span.end + offset;
                shift(&mut field.node, offset);
            }
        }
        _ => {}
    }
}

fn node_of(parsed: Spanned<Parsed>) -> Node {
    Node {
        span: span_of(parsed.referenced),
        value: parsed.value.0,
    }
}

/// A value as the YAML parser gives it.
struct Parsed(Value);

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor).map(Self)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Number(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Number(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(serde_json::Number::from_f64(value)
            .map_or_else(|| Value::Text(value.to_string()), Value::Number))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(Value::Text(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element()? {
            items.push(node_of(item));
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((key, value)) = access.next_entry::<Spanned<String>, _>()? {
            fields.push(Field {
                key: key.value,
                span: span_of(key.referenced),
                node: node_of(value),
            });
        }
        Ok(Value::Map(fields))
    }
}
