//! The `output` key.

use serde_json::Value as Json;

use crate::contract::OutputKind;
use crate::limits::persona::{SCHEMA_REFERENCES, TABLE_COLUMNS};
use crate::yaml::{Diagnostic, Node, Value};

const FORMS: &str = "findings, checklist, summary, answer, {table: [Column, ...]} or {schema: {...}}";

pub(super) fn read(node: &Node) -> Result<OutputKind, Diagnostic> {
    if let Value::Map(fields) = &node.value {
        return match fields.as_slice() {
            [only] if only.key.eq_ignore_ascii_case("table") => table(&only.node),
            [only] if only.key.eq_ignore_ascii_case("schema") => schema(&only.node),
            _ => Err(node.expected(FORMS)),
        };
    }
    match node.text().unwrap_or_default().to_lowercase().as_str() {
        "findings" => Ok(OutputKind::Findings),
        "checklist" => Ok(OutputKind::Checklist),
        "summary" => Ok(OutputKind::Summary),
        "answer" => Ok(OutputKind::Answer),
        "markdown" | "text" => Ok(OutputKind::Open),
        _ => Err(node.expected(FORMS)),
    }
}

fn table(node: &Node) -> Result<OutputKind, Diagnostic> {
    let columns = node.words()?.into_iter().map(|word| word.text).collect();
    table_of(columns).ok_or_else(|| {
        Diagnostic::error(format!("a table has 1 to {TABLE_COLUMNS} columns, each with a name of its own"))
            .at(&node.span)
    })
}

pub(super) fn table_of(columns: Vec<String>) -> Option<OutputKind> {
    let distinct: std::collections::HashSet<String> = columns.iter().map(|column| column.to_lowercase()).collect();
    ((1..=TABLE_COLUMNS).contains(&columns.len()) && distinct.len() == columns.len())
        .then_some(OutputKind::Table(columns))
}

fn schema(node: &Node) -> Result<OutputKind, Diagnostic> {
    if node.fields()?.is_empty() {
        return Err(node.expected("a JSON Schema with at least a `type`"));
    }
    let references = references(node);
    if references.len() > SCHEMA_REFERENCES {
        return Err(Diagnostic::error(format!("a schema has at most {SCHEMA_REFERENCES} references")).at(&node.span));
    }
    if let Some((reference, _)) = references.iter().find(|(_, target)| !target.starts_with('#')) {
        let error = Diagnostic::error("a schema's `$ref` cannot point outside the schema").at(&reference.span);
        return Err(error.help("put the definition under `$defs`, and refer to it as \"#/$defs/NAME\""));
    }
    let schema: Json = node.to()?;
    match jsonschema::validator_for(&schema) {
        Ok(_) => Ok(OutputKind::Schema(schema)),
        Err(error) => Err(Diagnostic::error(format!("the schema does not compile: {error}")).at(&node.span)),
    }
}

/// Each `$ref` in `node`, with its target.
fn references(node: &Node) -> Vec<(&Node, &str)> {
    match &node.value {
        Value::List(items) => items.iter().flat_map(references).collect(),
        Value::Map(fields) => (fields.iter())
            .flat_map(|field| match (field.key.as_str(), &field.node.value) {
                ("$ref" | "$dynamicRef", Value::Text(target)) => vec![(&field.node, target.as_str())],
                _ => references(&field.node),
            })
            .collect(),
        _ => Vec::new(),
    }
}
