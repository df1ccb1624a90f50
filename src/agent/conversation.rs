//! The loop: reserve, call, run the tools, and stop at a valid `submit`.

use std::sync::Arc;

use futures::future::join_all;

use super::toolbox::Toolbox;
use super::{Activity, Delegate, Meter, Stage, Submission, offer, prompt};
use crate::contract::{Contract, Denied, ReportPath};
use crate::limits::change::{ATTEMPTS, TOOL_CALLS_PER_REPLY, TOOL_LINE_BYTES, TOOL_RESULT_BYTES, TURNS};
use crate::model::{
    Conversation, Message, Model, ModelError, Quotable, Reply, SUBMIT, Stop, Tokens, ToolCall, ToolResult,
};
use crate::persona::Persona;
use crate::report::Refusal;
use crate::text;

const WRAP_UP: &str = "Your budget is nearly spent. Call submit now, with what you have.";
const CUT_OFF: &str =
    "Your reply was cut off, so none of it was used. Call submit again with every item, more briefly.";
const NO_CALL: &str = "That was not a tool call. Only submit returns your result: call it now.";

/// One conversation to hold.
pub struct Job<'a> {
    pub persona: &'a Persona,
    /// Narrower than the persona's own in a handoff.
    pub contract: &'a Contract,
    pub model: &'a dyn Model,
    pub meter: &'a Meter,
    pub delegate: Option<Delegate>,
    pub message: String,
    pub quotable: Arc<[Quotable]>,
}

impl Job<'_> {
    /// Whether the budget could still pay for its message. Without that, more work on it would be for nothing.
    pub fn is_affordable(&self) -> bool {
        self.meter.can_afford(Tokens::estimate(self.message.len()), self.model.info().price)
    }
}

pub struct Ended {
    pub result: Result<Submission, Halt>,
    pub refusals: Vec<Refusal>,
    pub wrote: Vec<ReportPath>,
}

/// Why a conversation ended without a result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Halt {
    #[error("{0}")]
    OverBudget(String),
    #[error("it was interrupted")]
    Cancelled,
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("{0}")]
    Failed(String),
}

/// The first request of `job`, without what MCP servers would add.
pub fn opening(stage: &Stage, job: &Job) -> Conversation {
    Conversation {
        system: prompt::system(stage, job.persona, &job.contract.output),
        tools: offer::tools(stage, job),
        messages: vec![Message::User(job.message.clone())],
        reply_tokens: job.model.info().reply_tokens,
        must_submit: false,
        quotable: job.quotable.clone(),
    }
}

/// The bytes that can be added to `conversation` with room left in the model's window for a reply.
pub fn room(model: &dyn Model, conversation: &Conversation) -> usize {
    let info = model.info();
    let tokens = info.window - info.reply_tokens.min(info.window / 2);
    usize::try_from(tokens)
        .unwrap_or(usize::MAX)
        .saturating_mul(Tokens::BYTES_EACH)
        .saturating_sub(conversation.bytes())
}

pub async fn converse(stage: &Stage, job: &Job<'_>) -> Ended {
    let mut talk = Talk {
        stage,
        job,
        conversation: opening(stage, job),
        toolbox: Toolbox::new(stage, job),
        attempts_left: job.meter.attempts().unwrap_or(ATTEMPTS).max(1),
        first_try: None,
        refusals: Vec::new(),
        wrote: Vec::new(),
    };
    let _seat = job.meter.seat();
    let result = tokio::select! {
        biased;
        () = stage.cancel.cancelled() => Err(Halt::Cancelled),
        reason = job.meter.expired() => Err(Halt::OverBudget(reason)),
        result = talk.run() => result,
    };
    let result = match (result, talk.first_try) {
        (Ok(second), Some(first)) => Ok(second.after(first)),
        (Err(_), Some(first)) => Ok(first),
        (result, None) => result,
    };
    Ended { result, refusals: talk.refusals, wrote: talk.wrote }
}

struct Talk<'a> {
    stage: &'a Stage,
    job: &'a Job<'a>,
    conversation: Conversation,
    toolbox: Toolbox<'a>,
    attempts_left: u64,
    /// A valid submission that went back for its quotes. It stands if nothing better comes.
    first_try: Option<Submission>,
    refusals: Vec<Refusal>,
    wrote: Vec<ReportPath>,
}

impl Talk<'_> {
    async fn run(&mut self) -> Result<Submission, Halt> {
        self.refusals = self.toolbox.connect(&mut self.conversation.tools).await;
        for turn in 1..=TURNS {
            let reply = self.call(turn == TURNS).await?;
            let results = match (&reply.stop, reply.calls.as_slice()) {
                (Stop::Refused(why), _) => return Err(Halt::Failed(format!("the model refused to answer ({why})"))),
                (Stop::CutOff, calls) => {
                    self.spend_attempt("the model's reply was cut off")?;
                    calls.iter().map(|call| result(call, CUT_OFF.into())).collect()
                }
                (Stop::Finished, []) if reply.text.trim().is_empty() => {
                    self.spend_attempt("the model's reply was empty")?;
                    Vec::new()
                }
                (Stop::Finished, []) => {
                    self.spend_attempt("the model answered in prose instead of calling submit")?;
                    Vec::new()
                }
                (Stop::Finished, calls) => {
                    let submit = calls.iter().find(|call| call.name == SUBMIT);
                    let mut results = self.use_tools(calls).await;
                    if let Some(submit) = submit {
                        let objection = match self.judge(submit, calls).await? {
                            Ok(submission) => return Ok(submission),
                            Err(objection) => objection,
                        };
                        let submits = results.iter_mut().filter(|result| result.name == SUBMIT);
                        submits.for_each(|result| result.content.clone_from(&objection));
                    }
                    results
                }
            };
            self.append(reply, results);
        }
        Err(Halt::OverBudget(format!("it did not submit within {TURNS} turns")))
    }

    fn append(&mut self, reply: Reply, results: Vec<ToolResult>) {
        let nudge = Message::User(if reply.stop == Stop::CutOff { CUT_OFF } else { NO_CALL }.into());
        // Providers reject an assistant turn with nothing in it.
        if !reply.calls.is_empty() || !reply.text.trim().is_empty() {
            self.conversation.messages.push(Message::Assistant(reply));
        }
        self.conversation.messages.push(if results.is_empty() { nudge } else { Message::Results(results) });
    }

    async fn call(&mut self, last_turn: bool) -> Result<Reply, Halt> {
        let (info, lane) = (self.job.model.info(), self.stage.lane(self.job.model.info()));
        let _place_in_lane = lane.free.acquire().await;
        if let Some(reason) = lane.unusable.get() {
            return Err(ModelError::Unusable(reason.clone()).into());
        }
        let input = Tokens::estimate(self.conversation.bytes());
        let reservation =
            self.job.meter.reserve(input, info.reply_tokens, info.price).await.map_err(Halt::OverBudget)?;
        let window_is_full = self.conversation.messages.len() > 1 && self.room() < 2 * TOOL_LINE_BYTES;
        if reservation.last || last_turn || window_is_full {
            self.conversation.messages.push(Message::User(WRAP_UP.into()));
            self.conversation.must_submit = true;
        }
        self.conversation.reply_tokens = reservation.reply_tokens;
        let reply = self.job.model.reply(&self.conversation).await;
        let tokens = match &reply {
            // A server that counts nothing must not get past the budget for free.
            Ok(reply) if reply.tokens.input == 0 => {
                Tokens { input, output: reply.tokens.output.max(Tokens::estimate(reply.bytes())), ..Tokens::default() }
            }
            Ok(reply) => reply.tokens,
            Err(_) => Tokens::default(),
        };
        (self.stage.observer)(Activity::Spent(reservation.settle(tokens)));
        if let Err(ModelError::Unusable(reason)) = &reply {
            lane.unusable.get_or_init(|| reason.clone());
        }
        Ok(reply?)
    }

    /// The bytes that the model's window still has for tools' results.
    fn room(&self) -> usize {
        room(self.job.model, &self.conversation)
    }

    /// Answers every call, side by side. `submit` is answered by the caller.
    async fn use_tools(&mut self, calls: &[ToolCall]) -> Vec<ToolResult> {
        let max_bytes = (self.room() / calls.len().max(1)).clamp(TOOL_LINE_BYTES, TOOL_RESULT_BYTES);
        let (stage, toolbox, offered) = (self.stage, &self.toolbox, &self.conversation.tools);
        let role = &self.job.persona.id;
        let uses = calls.iter().enumerate().map(|(index, call)| async move {
            if call.name == SUBMIT {
                return Ok(None);
            }
            if index >= TOOL_CALLS_PER_REPLY {
                return Err(Denied(format!("a reply makes at most {TOOL_CALLS_PER_REPLY} calls")));
            }
            let object = ["path", "pattern", "role", "name"].iter().find_map(|key| call.arguments[key].as_str());
            stage.announce(role, text::shorten(&format!("{} {}", call.name, object.unwrap_or_default()), 100));
            toolbox.dispatch(call, offered, max_bytes).await.map(Some)
        });
        let mut results = Vec::new();
        for (index, (call, used)) in calls.iter().zip(join_all(uses).await).enumerate() {
            results.push(result(
                call,
                match used {
                    Ok(None) => String::new(),
                    Ok(Some(used)) => {
                        self.wrote.extend(used.wrote);
                        used.answer
                    }
                    // Past the limit every refusal is the same, and one in the report says it.
                    Err(Denied(reason)) if index > TOOL_CALLS_PER_REPLY => format!("Refused: {reason}."),
                    Err(Denied(reason)) => self.refuse(&call.name, &reason),
                },
            ));
        }
        results
    }

    /// The submission, or what to tell the model about it.
    async fn judge(&mut self, submit: &ToolCall, calls: &[ToolCall]) -> Result<Result<Submission, String>, Halt> {
        let Job { contract, persona, .. } = self.job;
        let checked = if calls.iter().any(|other| other.name == SUBMIT && other.arguments != submit.arguments) {
            Err("it was called more than once; put everything in one call".to_owned())
        } else {
            Submission::check(&submit.arguments, &contract.output, persona, &self.stage.change).await
        };
        match checked {
            Err(fault) => {
                let answer = self.refuse(SUBMIT, &fault);
                self.spend_attempt(&format!("its output was not valid: {}", text::shorten(&fault, 300)))?;
                Ok(Err(format!("{answer} Call submit again.")))
            }
            Ok(submission)
                if submission.unlocated.is_empty() || self.first_try.is_some() || self.attempts_left == 1 =>
            {
                Ok(Ok(submission))
            }
            Ok(submission) => {
                let lost = submission.unlocated.iter();
                let lost: String =
                    lost.map(|lost| format!("\n- {}: {}", lost.path, text::shorten(&lost.quote, 200))).collect();
                self.attempts_left -= 1;
                self.first_try = Some(submission);
                Ok(Err(format!(
                    "These quotes are not in the code. Copy the lines exactly and call submit again:{lost}"
                )))
            }
        }
    }

    /// Records a refusal, and words it for the model.
    fn refuse(&mut self, tool: &str, reason: &str) -> String {
        let reason = text::shorten(reason, 500).into_owned();
        self.refusals.push(Refusal { tool: text::shorten(tool, 100).into_owned(), reason: reason.clone() });
        format!("Refused: {reason}.")
    }

    fn spend_attempt(&mut self, failure: &str) -> Result<(), Halt> {
        self.attempts_left -= 1;
        if self.attempts_left == 0 { Err(Halt::Failed(failure.to_owned())) } else { Ok(()) }
    }
}

fn result(call: &ToolCall, content: String) -> ToolResult {
    ToolResult { id: call.id.clone(), name: call.name.clone(), content }
}
