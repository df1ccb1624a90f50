//! A model's replies, kept so that eval cases can run again with no model. Each reply is filed under a digest of the
//! request that drew it, so a recording cannot answer for a persona that has since changed.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cap_std::fs::{Dir, OpenOptions};
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};

use crate::limits::persona::RECORDING_BYTES;
use crate::model::{Conversation, Message, Model, ModelError, ModelInfo, Reply};
use crate::text;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Recording {
    version: u32,
    pub model: String,
    /// With `reply_tokens`, this decides how a change is split into requests.
    window: u64,
    reply_tokens: u64,
    /// For each case by name, a take for each of its runs.
    pub cases: BTreeMap<String, Vec<Take>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Take(Vec<Exchange>);

#[derive(Clone, Serialize, Deserialize)]
struct Exchange {
    request: String,
    reply: Reply,
}

#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    #[error("there is no recording; make one with `rolecall test --record`")]
    Missing,
    #[error("the recording is larger than {RECORDING_BYTES} bytes; record fewer runs")]
    TooLarge,
    #[error("this is not a recording of version {VERSION} ({0}); make a new one with `rolecall test --record`")]
    Format(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Recording {
    pub fn new(model: &ModelInfo) -> Self {
        let ModelInfo { name, window, reply_tokens, .. } = model.clone();
        Self { version: VERSION, model: name, window, reply_tokens, cases: BTreeMap::new() }
    }

    pub fn read(root: &Dir, path: &str) -> Result<Self, RecordingError> {
        let mut bytes = Vec::new();
        match root.open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(RecordingError::Missing),
            file => file?.take(RECORDING_BYTES as u64 + 1).read_to_end(&mut bytes)?,
        };
        if bytes.len() > RECORDING_BYTES {
            return Err(RecordingError::TooLarge);
        }
        match serde_json::from_str::<Self>(&text::decode(&bytes)) {
            Ok(recording) if recording.version == VERSION => Ok(recording),
            Ok(recording) => Err(RecordingError::Format(format!("it is version {}", recording.version))),
            Err(error) => Err(RecordingError::Format(error.to_string())),
        }
    }

    /// The old recording stays until the new one is whole, and a link in its place is replaced, not followed.
    pub fn write(&self, root: &Dir, path: &str) -> Result<(), RecordingError> {
        let json = serde_json::to_string_pretty(self).map_err(io::Error::from)? + "\n";
        if json.len() > RECORDING_BYTES {
            return Err(RecordingError::TooLarge);
        }
        if let Some((folder, _)) = path.rsplit_once('/') {
            root.create_dir_all(folder)?;
        }
        let draft = format!("{path}.{}.tmp", std::process::id());
        root.open_with(&draft, OpenOptions::new().write(true).create_new(true))?.write_all(json.as_bytes())?;
        Ok(root.rename(&draft, root, path)?)
    }

    pub(super) fn player(&self, take: &Take) -> Tape {
        let info = ModelInfo {
            name: self.model.clone(),
            window: self.window,
            reply_tokens: self.reply_tokens,
            price: None,
            concurrency: 1,
            advisory: false,
            speed: None,
        };
        Tape { info, live: None, state: Mutex::new(State { take: take.clone(), missed: false }) }
    }
}

/// A model that notes a live one's replies, or gives back those of a take.
pub(super) struct Tape {
    info: ModelInfo,
    live: Option<Arc<dyn Model>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    take: Take,
    /// A request got no reply: the live model failed, or the take does not hold it.
    missed: bool,
}

impl Tape {
    pub fn recorder(live: Arc<dyn Model>) -> Self {
        Self { info: live.info().clone(), live: Some(live), state: Mutex::default() }
    }

    /// What was recorded or is left unplayed, unless a request got no reply.
    pub fn finish(&self) -> Option<Take> {
        let State { mut take, missed } = std::mem::take(&mut *self.state());
        // Conversations run side by side; a fixed order keeps the file's diffs small.
        take.0.sort_by(|a, b| a.request.cmp(&b.request));
        (!missed).then_some(take)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn replay(&self, request: &str) -> Result<Reply, ModelError> {
        let exchanges = &mut self.state().take.0;
        let position = exchanges.iter().position(|exchange| exchange.request == request);
        let missing = || ModelError::Unusable("the recording has no reply to this request".into());
        Ok(exchanges.remove(position.ok_or_else(missing)?).reply)
    }
}

impl Model for Tape {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn reply<'a>(&'a self, conversation: &'a Conversation) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            let request = digest(conversation);
            let reply = match &self.live {
                Some(model) => (model.reply(conversation).await)
                    .inspect(|reply| self.state().take.0.push(Exchange { request, reply: reply.clone() })),
                None => self.replay(&request),
            };
            reply.inspect_err(|_| self.state().missed = true)
        })
    }
}

fn digest(conversation: &Conversation) -> String {
    let tools = conversation
        .tools
        .iter()
        .flat_map(|tool| [tool.name.clone(), tool.description.clone(), tool.parameters.to_string()]);
    let messages = conversation.messages.iter().flat_map(|message| match message {
        Message::User(text) => vec![text.clone()],
        Message::Assistant(reply) => {
            let calls = reply.calls.iter().map(|call| format!("{} {}", call.name, call.arguments));
            calls.chain([reply.text.clone()]).collect()
        }
        Message::Results(results) => results.iter().map(|result| result.content.clone()).collect(),
    });
    text::digest(std::iter::once(conversation.system.clone()).chain(tools).chain(messages))
}
