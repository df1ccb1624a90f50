//! Running the tools of one conversation. One that was not offered is refused.

use std::collections::HashMap;

use futures::channel::{mpsc, oneshot};
use futures::future::join_all;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::offer::{HANDOFF, LOAD_SKILL, tool};
use super::reading::Reader;
use super::{Job, Stage};
use crate::contract::{Denied, ReportPath, Tool};
use crate::mcp;
use crate::model::{ToolCall, ToolSpec};
use crate::report::Refusal;
use crate::text;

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
    remote: HashMap<String, &'a mcp::Session>,
}

pub(super) struct Used {
    pub answer: String,
    pub wrote: Option<ReportPath>,
}

impl<'a> Toolbox<'a> {
    pub fn new(stage: &'a Stage, job: &'a Job<'a>) -> Self {
        Self { stage, job, remote: HashMap::new() }
    }

    /// Adds MCP servers' tools to `offered`. A server that does not start costs the persona its tools, not its review.
    pub async fn connect(&mut self, offered: &mut Vec<ToolSpec>) -> Vec<Refusal> {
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
                        offered.push(tool(name, description, parameters.clone()));
                    }
                }
            }
        }
        refusals
    }

    pub async fn dispatch(&self, call: &ToolCall, offered: &[ToolSpec], max_bytes: usize) -> Result<Used, Denied> {
        if !offered.iter().any(|spec| spec.name == call.name) {
            let names: Vec<&str> = offered.iter().map(|spec| spec.name.as_str()).collect();
            return Err(Denied(format!("this persona has no such tool; it has {}", names.join(", "))));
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
