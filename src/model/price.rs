//! What a call costs.

use super::Tokens;
use crate::config::models::Rates;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cache_read: f64,
    pub cache_write: f64,
}

impl Price {
    pub const FREE: Self = Self { input: 0.0, output: 0.0, cache_read: 0.0, cache_write: 0.0 };

    pub fn cost(&self, tokens: Tokens) -> f64 {
        let fresh = tokens.input.saturating_sub(tokens.cache_read).saturating_sub(tokens.cache_write);
        let parts = [
            (fresh, self.input),
            (tokens.cache_read, self.cache_read),
            (tokens.cache_write, self.cache_write),
            (tokens.output, self.output),
        ];
        parts.iter().map(|(count, rate)| *count as f64 * rate).sum::<f64>() / 1e6
    }
}

impl From<&Rates> for Price {
    fn from(rates: &Rates) -> Self {
        Self {
            input: rates.input.0,
            output: rates.output.0,
            cache_read: rates.cache_read.unwrap_or(rates.input).0,
            cache_write: rates.cache_write.unwrap_or(rates.input).0,
        }
    }
}

/// When [`LIST`] was last compared with what providers publish.
pub const LISTED_ON: &str = "2026-12-25";

/// Input, output, cache read, cache write. Where a cache rate was not published, a read is a tenth of the input rate
/// and a write a quarter more than it, as for that provider's other models.
const LIST: &[(&str, [f64; 4])] = &[
    ("anthropic/claude-fable-5-2", [8.0, 40.0, 0.8, 10.0]),
    ("anthropic/claude-fable-5-1", [10.0, 50.0, 0.25, 12.5]),
    ("anthropic/claude-opus-5-6", [4.0, 20.0, 0.2, 5.0]),
    ("anthropic/claude-opus-5-5", [4.0, 20.0, 0.2, 5.0]),
    ("anthropic/claude-opus-5", [5.0, 25.0, 0.5, 6.25]),
    ("anthropic/claude-sonnet-5-6", [2.0, 10.0, 0.1, 2.5]),
    ("anthropic/claude-sonnet-5-5", [2.0, 10.0, 0.1, 2.5]),
    ("anthropic/claude-sonnet-5", [2.0, 10.0, 0.2, 2.5]),
    ("anthropic/claude-sonnet-4-6", [3.0, 15.0, 0.3, 3.75]),
    ("anthropic/claude-sonnet-4-5", [3.0, 15.0, 0.3, 3.75]),
    ("anthropic/claude-haiku-5-5", [0.1, 0.5, 0.01, 0.125]),
    ("anthropic/claude-haiku-4-5", [1.0, 5.0, 0.1, 1.25]),
    ("openai/gpt-6.2-astra", [8.0, 40.0, 0.8, 10.0]),
    ("openai/gpt-6.2-sol", [2.0, 10.0, 0.2, 2.5]),
    ("openai/gpt-6.1-sol", [2.0, 10.0, 0.1, 2.5]),
    ("openai/gpt-6.1-terra", [1.0, 5.0, 0.05, 1.25]),
    ("openai/gpt-6-astra", [10.0, 50.0, 1.0, 12.5]),
    ("openai/gpt-6-sol", [2.0, 10.0, 0.2, 2.5]),
    ("openai/gpt-6-luna", [0.1, 0.5, 0.01, 0.125]),
    ("openai/gpt-5.6-sol", [4.0, 20.0, 0.4, 5.0]),
    ("openai/gpt-5.6-terra", [2.0, 12.0, 0.2, 2.5]),
    ("openai/gpt-5.6-luna", [0.2, 1.2, 0.02, 0.25]),
    ("openai/gpt-5.5", [5.0, 30.0, 0.5, 5.0]),
    ("openai/gpt-5.4-mini", [0.75, 4.5, 0.075, 0.75]),
    ("gemini/gemini-4-argon", [2.0, 10.0, 0.1, 2.0]),
    // An introductory price, until the end of 2026.
    ("gemini/gemini-3.8-flash", [0.75, 3.75, 0.075, 0.75]),
    ("gemini/gemini-3.5-flash-lite", [0.3, 2.5, 0.03, 0.3]),
];

/// The list price of `PROVIDER/NAME`.
pub fn listed(model: &str) -> Option<Price> {
    let (_, [input, output, cache_read, cache_write]) = *LIST.iter().find(|(name, _)| *name == model)?;
    Some(Price { input, output, cache_read, cache_write })
}

/// The size of request beyond which a listed price no longer holds.
pub fn holds_up_to(model: &str) -> u64 {
    if model == "anthropic/claude-haiku-5-5" { 100_000 } else { 200_000 }
}
