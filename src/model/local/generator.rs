//! One reply: the prompt is read, and then the likeliest token that the grammar allows is taken until the call closes.

use std::time::{Duration, Instant};

use super::load::reason;
use super::network::{CHUNK, Network};
use super::text::TextCodec;
use crate::model::constrained::Turn;
use crate::model::{Conversation, ModelError, Reply, Speed, Stop, Tokens, constrained};

/// With less room than this left in the window, a reply could not name a file, quote a line and describe a defect.
const MIN_REPLY_TOKENS: usize = 256;

/// Enough tokens for a matrix product to run as fast as on a long prompt, and few enough to take no noticeable time.
const TIMED_TOKENS: usize = 32;
const TIMED_STEPS: usize = 3;

pub struct Generator {
    codec: TextCodec,
    network: Network,
    window: usize,
}

impl Generator {
    pub fn new(codec: TextCodec, network: Network, window: usize) -> Self {
        Self { codec, network, window }
    }

    pub fn window(&self) -> usize {
        self.window
    }

    /// Machines differ a hundredfold, so the estimate of a review's time rests on this one's own speed.
    pub fn measure_speed(&mut self, wanted: &dyn Fn() -> bool) -> candle_core::Result<Speed> {
        let mut tokens = Vec::new();
        let mut rate = |count: usize| {
            let start = Instant::now();
            tokens.resize(tokens.len() + count, 0);
            self.network.predict(&tokens, CHUNK, wanted)?;
            candle_core::Result::Ok(count as f64 / start.elapsed().as_secs_f64().max(1e-6))
        };
        // The first pass lays the weights out in tiles.
        rate(2)?;
        let prompt = rate(TIMED_TOKENS)?;
        let reply = (0..TIMED_STEPS).try_fold(0.0, |best: f64, _| rate(1).map(|rate| best.max(rate)))?;
        Ok(Speed { prompt, reply })
    }

    pub fn reply(&mut self, conversation: &Conversation, wanted: &dyn Fn() -> bool) -> Result<Reply, ModelError> {
        let mut tokens = self.codec.prompt(&constrained::turns(conversation)).map_err(ModelError::Unusable)?;
        let (prompt, remembered) = (tokens.len(), self.network.remembered(&tokens));
        let asked = usize::try_from(conversation.reply_tokens).unwrap_or(usize::MAX);
        let cap = asked.min(self.window.saturating_sub(prompt));
        if cap < asked.min(MIN_REPLY_TOKENS) {
            return Err(ModelError::Overflow);
        }

        let mut draft = self.codec.draft(conversation, cap).map_err(ModelError::Rejected)?;
        let mut timings = Timings::new(prompt - remembered);
        let stop = loop {
            // What the grammar leaves no choice about is read like a prompt, several tokens in a pass.
            draft.take_forced().map_err(ModelError::Rejected)?;
            if let Some(stop) = draft.stop() {
                break stop;
            }
            tokens.truncate(prompt);
            tokens.extend(draft.tokens());
            let logits = self.network.predict(&tokens, CHUNK, wanted);
            draft
                .take_best(&logits.map_err(|error| ModelError::Rejected(reason(error)))?)
                .map_err(ModelError::Rejected)?;
            timings.step(draft.tokens().len());
        };
        timings.log(draft.tokens().len(), &stop);

        let (input, output) = (prompt as u64, draft.tokens().len() as u64);
        let used = Tokens { input, cache_read: remembered as u64, cache_write: 0, output };
        Ok(constrained::read(draft.text(), stop, used, conversation))
    }

    /// How likely a reply that begins with `start` is to go on with the first of two words, and not with the second.
    pub fn likelihood(
        &mut self,
        turns: &[Turn],
        start: &str,
        words: [&str; 2],
        wanted: &dyn Fn() -> bool,
    ) -> Result<(f32, Tokens), ModelError> {
        let mut tokens = self.codec.prompt(turns).map_err(ModelError::Unusable)?;
        tokens.extend(self.codec.tokens(start));
        if tokens.len() > self.window {
            return Err(ModelError::Overflow);
        }
        let cache_read = self.network.remembered(&tokens) as u64;
        let logits =
            self.network.predict(&tokens, CHUNK, wanted).map_err(|error| ModelError::Rejected(reason(error)))?;
        let logit = |word| self.codec.tokens(word).first().and_then(|token| logits.get(*token as usize)).copied();
        let [first, second] = words.map(|word| logit(word).unwrap_or(f32::NEG_INFINITY));
        Ok((
            1.0 / (1.0 + (second - first).exp()),
            Tokens { input: tokens.len() as u64, cache_read, ..Tokens::default() },
        ))
    }
}

/// How fast one reply went, for the log.
struct Timings {
    fresh: usize,
    /// When the last pass ended, and how much of the reply had been written by then.
    last: (Instant, usize),
    /// How many tokens each pass added to the reply, and how long it took. The first read the prompt too.
    passes: Vec<(usize, Duration)>,
}

impl Timings {
    fn new(fresh: usize) -> Self {
        Self { fresh, last: (Instant::now(), 0), passes: Vec::new() }
    }

    fn step(&mut self, written: usize) {
        let (then, before) = std::mem::replace(&mut self.last, (Instant::now(), written));
        self.passes.push((written - before, self.last.0 - then));
    }

    /// A step that also reads what the grammar forced takes longer, so only the single ones compare with another
    /// engine's tokens.
    fn log(&self, written: usize, stop: &Stop) {
        let Some(((early, reading), steps)) = self.passes.split_first() else { return };
        let single = || steps.iter().filter(|(tokens, _)| *tokens == 1);
        tracing::debug!(
            prompt_tokens = self.fresh + early - 1,
            prompt_seconds = reading.as_secs_f64(),
            reply_tokens = written.saturating_sub(*early),
            reply_steps = steps.len(),
            reply_seconds = steps.iter().map(|(_, took)| took.as_secs_f64()).sum::<f64>(),
            single_steps = single().count(),
            single_seconds = single().map(|(_, took)| took.as_secs_f64()).sum::<f64>(),
            ?stop,
            "the local model replied"
        );
    }
}
