//! Describing tools to a model. One that the contract does not allow is not described.

use serde_json::Value;

use super::form::{described, integer, list, object, one_of, string, submit_tool, with_optional};
use super::{Job, Stage};
use crate::contract::{TaskKind, Tool};
use crate::model::ToolSpec;
use crate::text;

pub(super) const LOAD_SKILL: &str = "load_skill";
pub(super) const HANDOFF: &str = "handoff";
/// Of a skill or a persona, in the list that the model chooses from.
const DESCRIPTION_BYTES: usize = 300;

/// Every tool but those of MCP servers, which have to be asked.
pub(super) fn tools(stage: &Stage, job: &Job) -> Vec<ToolSpec> {
    let listed = job.contract.offered_tools().map(|tool| spec(tool, job));
    let submit = submit_tool(&job.contract.output, job.persona.suggestions);
    listed.chain(skills_spec(stage, job)).chain(handoff_spec(stage, job)).chain([submit]).collect()
}

pub(super) fn tool(name: &str, description: &str, parameters: Value) -> ToolSpec {
    ToolSpec { name: name.to_owned(), description: description.to_owned(), parameters }
}

fn spec(which: Tool, job: &Job) -> ToolSpec {
    let path = || ("path", string());
    let writes = format!("Write a report. You may write: {}.", job.contract.writes);
    let (description, parameters) = match which {
        Tool::ReadFile => (
            "Read a file as it is after the change (head) or before it (base).",
            with_optional(
                [path()],
                [("start_line", integer()), ("end_line", integer()), ("side", one_of(["head", "base"]))],
            ),
        ),
        Tool::ListFiles => ("List the files that match a glob.", object([("glob", string())])),
        Tool::Grep => {
            ("Search files with a regular expression.", with_optional([("pattern", string())], [("glob", string())]))
        }
        Tool::ReadDiff => ("Read one changed file's diff.", with_optional([path()], [("start_line", integer())])),
        Tool::WriteReport => {
            let version = serde_json::json!({"type": "integer", "description": "0 for a new report"});
            (writes.as_str(), object([path(), ("content", string()), ("expected_version", version)]))
        }
        Tool::ReadReport => ("Read a report of this run, with its version.", object([path()])),
    };
    tool(which.name(), description, parameters)
}

fn menu<'a>(choices: impl Iterator<Item = (String, &'a str)>) -> Option<String> {
    let lines = choices.map(|(name, about)| format!("\n- {name}: {}", text::shorten(about.trim(), DESCRIPTION_BYTES)));
    Some(lines.collect::<String>()).filter(|menu| !menu.is_empty())
}

fn skills_spec(stage: &Stage, job: &Job) -> Option<ToolSpec> {
    let skills = stage.catalog.skills().filter(|skill| job.contract.skills.allows(&skill.name));
    let menu = menu(skills.map(|skill| (skill.name.clone(), skill.description.as_str())))?;
    let parameters = with_optional([("name", string())], [("file", described("One of the skill's own files"))]);
    Some(tool(LOAD_SKILL, &format!("Load a skill's instructions when it fits your task:{menu}"), parameters))
}

fn handoff_spec(stage: &Stage, job: &Job) -> Option<ToolSpec> {
    job.delegate.as_ref()?;
    let targets = stage.catalog.personas().filter(|other| other.id != job.persona.id);
    let menu = menu(targets.filter(|other| job.contract.handoffs.allows(&other.id)).map(|other| {
        let accepts: Vec<&str> = other.contract.accepts.iter().map(|task| task.name()).collect();
        (format!("{} (takes {})", other.id, accepts.join(", ")), other.description.as_str())
    }))?;
    let required = [
        ("role", string()),
        ("task", one_of(TaskKind::ALL.map(TaskKind::name))),
        ("brief", described("All that it needs to know; it sees nothing of this conversation")),
    ];
    let optional = [
        ("paths", list(described("A glob of changed files to show it; all if omitted"))),
        ("artifacts", list(described("A report to hand it"))),
    ];
    let description = format!(
        "Hand a task to another persona. Calls in one reply run side by side, on your budget. Its findings go straight \
         into the review, so do not repeat them.{menu}"
    );
    Some(tool(HANDOFF, &description, with_optional(required, optional)))
}
