//! A model behind an HTTP API. The wire formats only translate; waiting, retrying and adapting happen here, once.

mod explain;
mod failure;
mod habits;
mod hint;
pub mod installed;
mod scrub;
mod transport;
mod wire;

use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use futures::future::BoxFuture;
use serde_json::{Map, Value};

use self::explain::explain;
use self::failure::{Failure, Kind};
use self::habits::{Calling, Habits, Tools};
use self::installed::Description;
pub use self::transport::{Clients, Transport};
use self::wire::{Ask, Wire};
use super::provider::Served;
use super::{Conversation, Model, ModelError, ModelInfo, Price, Reply, SetupError, Stop, constrained, price};
use crate::config::models::{ModelSettings, ToolCalling};
use crate::limits::model as limits;

/// For a server that does not say. Most models have at least this, and a wrong guess costs one refused request.
const ASSUMED_WINDOW: u64 = 128_000;
/// Ollama sets memory aside for the whole window when it loads a model, so more than this is the operator's to ask for.
const OLLAMA_WINDOW: u64 = 32_768;
/// Reasoning counts against the cap, and a model that spends it all on reasoning answers nothing.
const REPLY_TOKENS: u64 = 16_384;
const CONCURRENCY: usize = 8;

pub struct Remote {
    model: Served,
    info: ModelInfo,
    is_small: bool,
    wire: Wire,
    transport: Transport,
    timeout: Duration,
    retries: u8,
    extra_body: Map<String, Value>,
    memory: Mutex<Memory>,
}

/// What one call learns for the next.
struct Memory {
    habits: Habits,
    outage_until: Option<Instant>,
    /// How many calls have succeeded.
    replies: u64,
}

impl Remote {
    /// `described` is what Ollama says of the model.
    pub fn new(
        model: Served,
        transport: Transport,
        settings: ModelSettings,
        price: Option<Price>,
        described: Option<Description>,
    ) -> Result<Self, SetupError> {
        let name = model.to_string();
        let wire = Wire::of(model.provider);
        let asked_window = settings.window.map(NonZeroU64::get);
        let window = match &described {
            Some(described) => asked_window.unwrap_or(OLLAMA_WINDOW).min(described.window.unwrap_or(u64::MAX)),
            None if price::listed(&name).is_some() => asked_window.unwrap_or(price::holds_up_to(&name)),
            None => asked_window.unwrap_or(ASSUMED_WINDOW),
        };
        if window < limits::SMALLEST_WINDOW {
            return Err(SetupError::SmallWindow { model: name, window });
        }
        let on_own_hardware = described.as_ref().filter(|described| !described.hosted);
        let concurrency = if on_own_hardware.is_some() { 1 } else { CONCURRENCY };
        let is_small = on_own_hardware.is_some_and(Description::is_small);
        let info = ModelInfo {
            name,
            window,
            reply_tokens: settings.reply_tokens.map_or(REPLY_TOKENS.min(window / 4), NonZeroU64::get).min(window / 2),
            price: price.or(on_own_hardware.map(|_| Price::FREE)),
            concurrency: settings.concurrency.map_or(concurrency, NonZeroUsize::get),
            advisory: is_small && !settings.trusted,
            speed: None,
        };
        let tools = match (settings.tools, described.and_then(|described| described.has_tools)) {
            _ if !wire.can_constrain() => Tools::Native,
            (ToolCalling::Native, _) | (ToolCalling::Auto, Some(true)) => Tools::Native,
            (ToolCalling::Constrained, _) | (ToolCalling::Auto, Some(false)) => Tools::Constrained,
            (ToolCalling::Auto, None) => Tools::Unproven,
        };
        Ok(Self {
            model,
            info,
            is_small,
            wire,
            transport,
            timeout: settings
                .timeout_seconds
                .map_or(limits::REQUEST, |seconds| Duration::from_secs(seconds.get().into())),
            retries: settings.retries.unwrap_or(limits::RETRIES),
            extra_body: settings.extra_body,
            memory: Mutex::new(Memory { habits: Habits::new(tools), outage_until: None, replies: 0 }),
        })
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn call(&self, conversation: &Conversation) -> Result<Reply, ModelError> {
        let (mut habits, mut replies, in_outage) = {
            let memory = self.memory();
            (memory.habits, memory.replies, memory.outage_until.is_some_and(|end| Instant::now() < end))
        };
        let backoff = ExponentialBuilder::new()
            .with_min_delay(limits::FIRST_WAIT)
            .with_max_times(self.retries.into())
            .with_jitter();
        let mut waits = backoff.build();
        loop {
            let failure = match self.attempt(conversation, &mut habits).await {
                Ok(reply) => {
                    let mut memory = self.memory();
                    memory.habits.learn(habits);
                    memory.outage_until = None;
                    memory.replies += 1;
                    return Ok(reply);
                }
                Err(failure) => failure.without_echo(conversation),
            };
            // Each adaptation is a step along a short path with no way back, so this ends.
            if habits.adapt(&failure, self.wire, conversation) {
                continue;
            }
            // Calls compete for one rate limit. While others get through, this one is only waiting for its turn.
            let replies_before = std::mem::replace(&mut replies, self.memory().replies);
            if failure.kind() == Kind::RateLimit && replies > replies_before {
                waits = backoff.build();
            }
            if matches!(failure.kind(), Kind::RateLimit | Kind::Outage) {
                let hint = failure.answer().and_then(|answer| answer.hint);
                let next = waits.next().filter(|_| hint.is_some() || !in_outage);
                match next.map(|next| hint.unwrap_or(next)).filter(|wait| *wait <= limits::LONGEST_WAIT) {
                    Some(wait) => {
                        tracing::debug!(model = self.info.name, ?wait, "the model is unavailable; trying again");
                        tokio::time::sleep(wait).await;
                        continue;
                    }
                    None => self.memory().outage_until = Some(Instant::now() + limits::OUTAGE),
                }
            }
            return Err(explain(&failure, &self.model, &self.transport, Some(conversation)));
        }
    }

    async fn attempt(&self, conversation: &Conversation, habits: &mut Habits) -> Result<Reply, Failure> {
        let calling = habits.calling(conversation);
        let ask = Ask {
            model: &self.model,
            window: self.info.window,
            conversation,
            habits: *habits,
            calling,
            holds_quotes: self.is_small,
        };
        let mut body = self.wire.request(&ask);
        merge(&mut body, &self.extra_body);
        let path = self.wire.path(&self.model, self.transport.endpoint());
        let answer = self.transport.send(&path, Some(body), self.timeout).await?;

        let mut reply = self.wire.reply(answer, conversation.messages.len()).ok_or(Failure::NoReply)?;
        if let Stop::Refused(reason) = &mut reply.stop {
            *reason = scrub::quote(reason, self.transport.key(), Some(conversation));
        }
        if !reply.calls.is_empty() {
            habits.proved(Tools::Native);
        } else if self.wire.can_constrain() && (calling == Calling::Constrained || conversation.first_prose().is_some())
        {
            reply = constrained::read(reply.text, reply.stop, reply.tokens, conversation);
            if !reply.calls.is_empty() {
                habits.proved(Tools::Constrained);
            }
        }
        Ok(reply)
    }
}

/// Lays the operator's fields over a request, object into object. A null takes a field away.
fn merge(body: &mut Value, extra: &Map<String, Value>) {
    let Some(fields) = body.as_object_mut() else { return };
    for (key, value) in extra {
        match (fields.get_mut(key), value) {
            (Some(inner @ Value::Object(_)), Value::Object(extra)) => merge(inner, extra),
            (_, Value::Null) => drop(fields.shift_remove(key)),
            _ => drop(fields.insert(key.clone(), value.clone())),
        }
    }
}

impl Model for Remote {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn reply<'a>(&'a self, conversation: &'a Conversation) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(self.call(conversation))
    }
}
