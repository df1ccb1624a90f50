//! The `submit` tool, which ends a conversation.

use serde_json::{Map, Value};

use super::AgentJob;
use crate::limits::model::REASON_CHARACTERS;
use crate::model::{SUBMIT, ToolSpec};
use crate::{json_schema, outputs};

pub(super) fn submit_tool(job: &AgentJob) -> ToolSpec {
    let output = &job.contract.output;
    let (description, mut parameters) = outputs::kind(output).schema(output, job.persona.suggestions);
    if let Some(functions) = &job.functions {
        keep_required(&mut parameters, "findings");
        let findings = &mut parameters["properties"]["findings"];
        findings["maxItems"] = functions.len().into();
        // A small model that quotes a line first goes on to invent a fault in it.
        keep_required(&mut findings["items"], "description");
        findings["items"]["properties"]["description"]["maxLength"] = REASON_CHARACTERS.into();
    }
    ToolSpec { name: SUBMIT.into(), description: description.into(), parameters }
}

/// Leaves an object's schema with its required properties only, starting with `first`.
fn keep_required(schema: &mut Value, first: &str) {
    let names = std::iter::once(first).chain(json_schema::required(schema));
    let kept = names.map(|name| (name.to_owned(), schema["properties"][name].clone()));
    schema["properties"] = kept.collect::<Map<_, _>>().into();
}
