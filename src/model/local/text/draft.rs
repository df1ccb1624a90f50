//! A reply being written under its grammar.

use llguidance::Matcher;
use llguidance::toktrie::{SimpleVob, TokenizerEnv};

use super::vocabulary::Vocabulary;
use crate::model::Stop;

/// Kept back to close a reply: the path, quote and keys that an item which has just begun still owes.
const CLOSING_TOKENS: usize = 160;

/// In this order, since within a string all of them are allowed.
const CLOSERS: [&[u8]; 4] = [b"\"", b"}", b"]", b","];

pub struct Draft<'a> {
    grammar: Matcher,
    vocabulary: &'a Vocabulary,
    cap: usize,
    tokens: Vec<u32>,
}

impl<'a> Draft<'a> {
    pub fn new(grammar: Matcher, vocabulary: &'a Vocabulary, cap: usize) -> Self {
        Self { grammar, vocabulary, cap, tokens: Vec::new() }
    }

    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    pub fn text(&self) -> String {
        self.vocabulary.tok_trie().decode_str(&self.tokens)
    }

    pub fn stop(&self) -> Option<Stop> {
        if self.grammar.is_stopped() { Some(Stop::Finished) } else { (self.room() == 0).then_some(Stop::CutOff) }
    }

    pub fn take_forced(&mut self) -> Result<(), String> {
        if self.stop().is_some() {
            return Ok(());
        }
        let mut forced = self.grammar.compute_ff_tokens();
        forced.truncate(self.room());
        self.take(&forced)
    }

    pub fn take_best(&mut self, logits: &[f32]) -> Result<(), String> {
        let allowed = self.grammar.compute_mask().map_err(|_| "the reply's grammar is too large")?;
        let token = self.closer(&allowed).or_else(|| likeliest(logits, &allowed));
        self.take(&[token.ok_or("the model's output is not a number; its weights may be damaged")?])
    }

    fn take(&mut self, tokens: &[u32]) -> Result<(), String> {
        self.grammar.consume_tokens(tokens).map_err(|_| "the reply left its grammar")?;
        self.tokens.extend(tokens);
        Ok(())
    }

    fn room(&self) -> usize {
        self.cap.saturating_sub(self.tokens.len())
    }

    /// Near the cap, the shortest way out.
    fn closer(&self, allowed: &SimpleVob) -> Option<u32> {
        if self.room() > CLOSING_TOKENS.min(self.cap / 2) {
            return None;
        }
        // Whether there is anything to say stays the model's choice: a list emptied for it would read as a pass.
        let text = self.text();
        if ["[", "{", " ", ":", ": \""].iter().any(|opening| text.ends_with(opening)) {
            return None;
        }
        CLOSERS
            .iter()
            .filter_map(|closer| self.vocabulary.tok_trie().token_id(closer))
            .find(|id| allowed.is_allowed(*id))
    }
}

fn likeliest(logits: &[f32], allowed: &SimpleVob) -> Option<u32> {
    let mut best = (None, f32::NEG_INFINITY);
    allowed.iter_set_entries(|token| match logits.get(token) {
        Some(logit) if *logit > best.1 => best = (Some(token as u32), *logit),
        _ => {}
    });
    best.0
}
