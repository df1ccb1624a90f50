//! The tree, and its values as people write them: a list may be one string with commas, and `yes`
//! is true.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Diagnostic;
use super::pasted;
use crate::persona::contract::Budget;
use crate::util::filter::PathFilter;
use crate::util::limits::persona::{LIST_ITEM_BYTES, LIST_ITEMS};

/// The name that serde knows a [`Node`] by.
pub(super) const SERDE_NAME: &str = "yaml::Node";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename = "yaml::Node")]
pub struct Node {
    pub span: Range<usize>,
    pub value: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Value {
    Null,
    Bool(bool),
    Number(serde_json::Number),
    Text(String),
    List(Vec<Node>),
    Map(Vec<Field>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub key: String,
    pub span: Range<usize>,
    pub node: Node,
}

/// One entry of a list.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub span: Range<usize>,
}

impl Node {
    /// A map of these fields, which has no place of its own in a file.
    pub fn of_fields(fields: Vec<Field>) -> Self {
        Self {
            span: 0..0,
            value: Value::Map(fields),
        }
    }

    /// The fields of every map in this value, at any depth.
    pub fn nested_fields(&self) -> Vec<&Field> {
        match &self.value {
            Value::List(items) => items.iter().flat_map(Self::nested_fields).collect(),
            Value::Map(fields) => fields
                .iter()
                .chain(fields.iter().flat_map(|it| it.node.nested_fields()))
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn expected(&self, wanted: &str) -> Diagnostic {
        let found = match &self.value {
            Value::Null => "nothing".to_owned(),
            Value::Bool(value) => format!("`{value}`"),
            Value::Number(value) => format!("`{value}`"),
            Value::Text(text) => format!("`{}`", crate::util::text::shorten(text.trim(), 40)),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a map".to_owned(),
        };
        Diagnostic::error(format!("expected {wanted}, found {found}")).at(&self.span)
    }

    /// Any scalar, so that `version: 1.2` and `name: 404` are text too.
    pub fn text(&self) -> Result<String, Diagnostic> {
        match &self.value {
            Value::Text(text) => Ok(pasted::bare(text).to_owned()),
            Value::Number(number) => Ok(number.to_string()),
            Value::Bool(value) => Ok(value.to_string()),
            _ => Err(self.expected("text")),
        }
    }

    pub fn flag(&self) -> Result<bool, Diagnostic> {
        match self.text().unwrap_or_default().to_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err(self.expected("true or false")),
        }
    }

    pub fn count(&self) -> Result<u64, Diagnostic> {
        self.text()
            .unwrap_or_default()
            .parse()
            .map_err(|_| self.expected("a whole number, 0 or more"))
    }

    /// The fields of a map. An empty document or section has none.
    pub fn fields(&self) -> Result<&[Field], Diagnostic> {
        match &self.value {
            Value::Map(fields) => Ok(fields),
            Value::Null => Ok(&[]),
            _ => Err(self.expected("`key: value` pairs")),
        }
    }

    /// A list, or one string with commas. A comma inside brackets, as in `*.{ts,tsx}`, does not
    /// divide.
    pub fn words(&self) -> Result<Vec<Word>, Diagnostic> {
        self.words_divided_by(|character| matches!(character, ',' | '，' | '\n'))
    }

    /// A list whose entries may hold commas and brackets, or one such entry.
    pub fn phrases(&self) -> Result<Vec<Word>, Diagnostic> {
        self.list(|text| Some(vec![text]))
    }

    pub fn words_divided_by(&self, divides: fn(char) -> bool) -> Result<Vec<Word>, Diagnostic> {
        self.list(|text| split(text, divides))
    }

    fn list(&self, split: impl Fn(&str) -> Option<Vec<&str>>) -> Result<Vec<Word>, Diagnostic> {
        let items = match &self.value {
            Value::List(items) => items.as_slice(),
            Value::Text(text) if !pasted::is_bulleted(text) => std::slice::from_ref(self),
            _ => return Err(self.expected("a list")),
        };
        let mut words = Vec::new();
        for item in items {
            let text = item.text()?;
            let parts = split(&text).ok_or_else(|| item.expected("brackets that close"))?;
            words.extend(parts.into_iter().map(|part| Word {
                text: pasted::bare(part).to_owned(),
                span: item.span.clone(),
            }));
        }
        if words.len() > LIST_ITEMS || words.iter().any(|word| word.text.len() > LIST_ITEM_BYTES) {
            let message =
                format!("a list holds at most {LIST_ITEMS} entries of {LIST_ITEM_BYTES} bytes");
            return Err(Diagnostic::error(message).at(&self.span));
        }
        Ok(words)
    }

    /// Patterns that are known to be well formed.
    pub fn globs(&self) -> Result<Vec<String>, Diagnostic> {
        let mut globs = Vec::new();
        for word in self.words()? {
            if word.text.contains(pasted::is_never_in_a_path) {
                return Err(Diagnostic::error("this glob is not what it looks like").at(&word.span));
            }
            PathFilter::check(&word.text)
                .map_err(|error| Diagnostic::error(error.to_string()).at(&word.span))?;
            globs.push(word.text);
        }
        Ok(globs)
    }

    pub fn budget(&self) -> Result<Budget, Diagnostic> {
        let fields = self
            .fields()
            .map_err(|error| error.help("write limits such as {calls: 8, usd: 0.25}"))?;
        for Field { key, span, .. } in fields.iter().filter(|field| field.node.is_null()) {
            if key.contains(':') {
                return Err(Diagnostic::error("a space is missing after the colon").at(span));
            }
            if key.starts_with(|first: char| first.is_ascii_digit()) {
                return Err(Diagnostic::error("a comma ends the number")
                    .at(span)
                    .help("write 300000, or 0.25"));
            }
        }
        let budget: Budget = self.to()?;
        if budget.usd.is_some_and(|usd| usd < 0.0) {
            return Err(Diagnostic::error("`usd` cannot be negative").at(&self.span));
        }
        if budget.attempts == Some(0) {
            return Err(
                Diagnostic::error("`attempts` counts the first try, so it is at least 1")
                    .at(&self.span),
            );
        }
        Ok(budget)
    }
}

/// The trimmed parts that are not empty, or `None` if a bracket is left open.
fn split(text: &str, divides: fn(char) -> bool) -> Option<Vec<&str>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    let mut characters = text.char_indices();
    while let Some((index, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '(' | '{' | '[' => depth += 1,
            ')' | '}' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 && divides(character) {
            parts.push(text[start..index].trim());
            start = index + character.len_utf8();
        }
    }
    parts.push(text[start..].trim());
    parts.retain(|part| !part.is_empty());
    (depth == 0).then_some(parts)
}
