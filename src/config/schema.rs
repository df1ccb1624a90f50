//! JSON Schemas of the two config files, for editors.

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use super::mcp::McpConfig;
use super::models::ModelsConfig;
use super::server::ServerConfig;
use crate::contract::{Budget, Tool};
use crate::limits::persona::LANGUAGE_BYTES;

pub fn repository() -> Value {
    let list = |description: &str| json!({"description": description, "type": ["array", "string"], "items": {"type": "string"}});
    let mut budget = schemars::schema_for!(Budget);
    budget.remove("$schema");
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "rolecall's config for a repository",
        "type": ["object", "null"],
        "additionalProperties": false,
        "properties": {
            "version": {"description": "The version of this format.", "const": 1},
            "roles": list("The personas and skills that run unasked."),
            "ignore": list("Globs for files that are not reviewed."),
            "fail_on": {"description": "The least severity that fails the check.", "enum": ["high", "medium", "low", "none"]},
            "verify": {"description": "Whether a second pass tries to refute each finding.", "type": "boolean"},
            "language": {"description": "The language that personas write in.", "type": "string", "maxLength": LANGUAGE_BYTES},
            "drafts": {"description": "Whether draft pull requests are reviewed.", "type": "boolean"},
            "tools": {"description": "A ceiling on every persona's tools.", "type": ["array", "string"], "items": {"enum": Tool::spellings()}},
            "budget": budget,
            "rules": list("Files of standing instructions."),
            "reports": {
                "description": "Where reports are written.",
                "type": ["object", "string"],
                "additionalProperties": false,
                "properties": {
                    "folder": {"description": "A folder of its own inside the repository.", "type": "string"},
                    "branch": {"description": "A branch that keeps pull requests' reports.", "type": "string"},
                },
            },
        },
    })
}

pub fn operator() -> Value {
    let mut generator = SchemaGenerator::default();
    let mut schema = repository();
    schema["title"] = "rolecall's config for an operator".into();
    let models = ModelsConfig::json_schema(&mut generator).to_value();
    for (key, property) in models["properties"].as_object().into_iter().flatten() {
        schema["properties"][key] = property.clone();
    }
    schema["properties"]["mcp"] = generator.subschema_for::<McpConfig>().to_value();
    schema["properties"]["server"] = generator.subschema_for::<ServerConfig>().to_value();
    schema["$defs"] = generator.take_definitions(true).into();
    schema
}

#[cfg(test)]
mod tests {
    use crate::config::RepositoryConfig;

    #[test]
    fn the_schema_has_the_keys_that_the_loader_has() {
        let schema = super::repository();
        assert_eq!(schema["properties"].as_object().unwrap().keys().collect::<Vec<_>>(), RepositoryConfig::KEYS);
    }
}
