//! The tools of one conversation. A tool that the contract does not allow is not described, and not run if called.

use std::collections::HashMap;

use futures::channel::{mpsc, oneshot};
use futures::future::join_all;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::form::{described, integer, list, object, one_of, string, submit_tool, with_optional};
use super::reading::Reader;
use super::{Job, Stage};
use crate::contract::{Denied, ReportPath, TaskKind, Tool};
use crate::mcp;
use crate::model::{ToolCall, ToolSpec};
use crate::report::Refusal;
use crate::text;

const LOAD_SKILL: &str = "load_skill";
const HANDOFF: &str = "handoff";
/// Of a skill or a persona, in the list that the model chooses from.
const DESCRIPTION_BYTES: usize = 300;

/// Asks whoever started this conversation to run another persona for it, and to word the result for the model.
pub type Delegate = mpsc::UnboundedSender<(Handoff, oneshot::Sender<Result<String, Denied>>)>;

#[derive(Deserialize)]
pub struct Handoff {
    pub role: String,
    pub task: String,
    pub brief: String,
    pub paths: Option<Vec<String>>,
    pub artifacts: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct WriteReport {
    path: String,
    content: String,
    expected_version: Option<u64>,
}

#[derive(Deserialize)]
struct ReadReport {
    path: String,
}

#[derive(Deserialize)]
struct LoadSkill {
    name: String,
    file: Option<String>,
}

pub(super) struct Toolbox<'a> {
    stage: &'a Stage,
    job: &'a Job<'a>,
    pub specs: Vec<ToolSpec>,
    remote: HashMap<String, &'a mcp::Session>,
}

pub(super) struct Used {
    pub answer: String,
    pub wrote: Option<ReportPath>,
}

impl<'a> Toolbox<'a> {
    /// Every tool but those of MCP servers, which have to be asked.
    pub fn new(stage: &'a Stage, job: &'a Job<'a>) -> Self {
        let mut specs: Vec<ToolSpec> = job.contract.offered_tools().map(|tool| spec(tool, job)).collect();
        specs.extend(skills_spec(stage, job));
        specs.extend(handoff_spec(stage, job));
        specs.push(submit_tool(&job.contract.output, job.persona.suggestions));
        Self { stage, job, specs, remote: HashMap::new() }
    }

    /// A server that does not start costs the persona its tools, not its review.
    pub async fn connect(&mut self) -> Vec<Refusal> {
        let servers = self.stage.servers.iter().filter(|(server, _)| self.job.contract.mcp.allows(&server.name));
        let sessions = join_all(servers.map(|(server, session)| async move {
            (server, session.get_or_init(|| async { server.connect().await.map_err(|error| error.to_string()) }).await)
        }));
        let mut refusals = Vec::new();
        for (server, session) in sessions.await {
            match session {
                Err(reason) => refusals.push(Refusal { tool: server.name.clone(), reason: reason.clone() }),
                Ok(session) => {
                    let left_out = session.left_out().iter().cloned();
                    refusals.extend(left_out.map(|reason| Refusal { tool: server.name.clone(), reason }));
                    for mcp::Tool { name, description, parameters, .. } in session.tools() {
                        self.remote.insert(name.clone(), session);
                        self.specs.push(tool(name, description, parameters.clone()));
                    }
                }
            }
        }
        refusals
    }

    pub async fn dispatch(&self, call: &ToolCall, max_bytes: usize) -> Result<Used, Denied> {
        if !self.specs.iter().any(|spec| spec.name == call.name) {
            let offered: Vec<&str> = self.specs.iter().map(|spec| spec.name.as_str()).collect();
            return Err(Denied(format!("this persona has no such tool; it has {}", offered.join(", "))));
        }
        let reader = Reader { change: &self.stage.change, shown: &self.job.contract.paths, max_bytes };
        let answer = match Tool::named(&call.name) {
            Some(Tool::ReadFile) => reader.read_file(arguments(call)?).await?,
            Some(Tool::ListFiles) => reader.list_files(&arguments(call)?)?,
            Some(Tool::Grep) => reader.grep(arguments(call)?).await?,
            Some(Tool::ReadDiff) => reader.read_diff(&arguments(call)?)?,
            Some(Tool::WriteReport) => return self.write_report(arguments(call)?),
            Some(Tool::ReadReport) => cut(self.read_report(&arguments(call)?)?, max_bytes),
            None => cut(self.dispatch_other(call).await?, max_bytes),
        };
        Ok(Used { answer, wrote: None })
    }

    async fn dispatch_other(&self, call: &ToolCall) -> Result<String, Denied> {
        match (call.name.as_str(), &self.job.delegate, self.remote.get(&call.name)) {
            (LOAD_SKILL, ..) => self.load_skill(arguments(call)?).await,
            (HANDOFF, Some(delegate), _) => {
                let (reply, result) = oneshot::channel();
                // If nobody listens, `reply` is dropped and the wait ends at once.
                let _ = delegate.unbounded_send((arguments(call)?, reply));
                result.await.map_err(|_| Denied("the handoff was not taken".into()))?
            }
            (name, _, Some(session)) => {
                let arguments = Value::Object(arguments(call)?);
                session.call(name, arguments).await.map_err(|error| Denied(error.to_string()))
            }
            _ => Err(Denied("it cannot be used here".into())),
        }
    }

    fn write_report(&self, request: WriteReport) -> Result<Used, Denied> {
        let path = self.job.contract.authorize_write(&request.path)?;
        let expected = request.expected_version.unwrap_or(0);
        let version = self.stage.drafts.write(path.clone(), request.content, expected, &self.job.persona.id)?;
        Ok(Used { answer: format!("Wrote {path}, now at version {version}."), wrote: Some(path) })
    }

    fn read_report(&self, request: &ReadReport) -> Result<String, Denied> {
        Ok(match self.stage.drafts.read(&ReportPath::parse(&request.path)?) {
            Some(draft) => format!("Version {}, by {}:\n{}", draft.version, draft.writer, draft.content),
            None => "There is no such report yet; its version is 0.".into(),
        })
    }

    async fn load_skill(&self, request: LoadSkill) -> Result<String, Denied> {
        let skill = self.stage.catalog.skills().find(|skill| skill.name.eq_ignore_ascii_case(&request.name));
        let skill = skill.filter(|skill| self.job.contract.skills.allows(&skill.name));
        let skill = skill.ok_or_else(|| Denied(format!("this persona has no skill named {}", request.name)))?;
        let file = request.file.as_deref().filter(|file| !file.is_empty());
        self.stage.catalog.load_skill(&skill.name, file).await.map_err(|error| Denied(error.to_string()))
    }
}

fn arguments<T: DeserializeOwned>(call: &ToolCall) -> Result<T, Denied> {
    T::deserialize(&call.arguments).map_err(|error| Denied(format!("its arguments do not fit: {error}")))
}

fn cut(answer: String, max_bytes: usize) -> String {
    let kept = text::prefix(&answer, max_bytes);
    if kept.len() == answer.len() {
        answer
    } else {
        format!("{kept}\n[cut at {} of {} bytes]", kept.len(), answer.len())
    }
}

fn tool(name: &str, description: &str, parameters: Value) -> ToolSpec {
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
