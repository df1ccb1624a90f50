//! Keeping secrets out of prompts (masking), and out of all that is posted, logged or stored
//! (redaction).
//!
//! A secret is known by its value or by its shape. A shape may need the text around it, as the
//! lines of a private key need its header. So keys are learned where that text is at hand, and are
//! then known by their value wherever they turn up.

mod file_names;
mod looks;
pub mod operator;
mod shapes;
mod values;

use std::ops::Range;
use std::sync::{Arc, Mutex};

pub use self::file_names::is_credentials_file;
pub use self::shapes::compile_patterns;
use self::values::Values;
use super::sync::lock;
use super::text::REDACTED;

/// The bytes of keys that one review learns, which bounds its memory. Further keys are still known
/// by their shape.
const LEARNED_BYTES: usize = 1 << 20;

/// The secrets that one review has met, beside the operator's. Clones share them.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Mutex<Learned>>);

#[derive(Default)]
struct Learned {
    masked: Values,
    /// The keys on the lines under review. A model is shown those lines whole.
    shown: Values,
}

impl Learned {
    fn is_full(&self) -> bool {
        self.masked.size() + self.shown.size() > LEARNED_BYTES
    }
}

impl Secrets {
    pub fn learned_from<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let secrets = Self::default();
        for text in texts {
            secrets.learn(text);
        }
        secrets
    }

    /// From now on `secret` is masked and redacted, unless it is a placeholder.
    pub fn add(&self, secret: &str) {
        lock(&self.0).masked.add(secret);
    }

    /// From now on the keys in `text` are masked and redacted.
    pub fn learn_private(&self, text: &str) {
        self.each_key(text, |learned, key| learned.masked.add(key));
    }

    /// From now on the keys in `lines` are redacted, but not masked for their shape alone.
    pub fn learn_under_review(&self, lines: &str) {
        self.each_key(lines, |learned, key| learned.shown.add(key));
    }

    /// From now on the keys in `text` are redacted, and masked unless they are under review.
    pub fn learn(&self, text: &str) {
        self.each_key(text, |learned, key| {
            if !learned.shown.contains(key) {
                learned.masked.add(key);
            }
        });
    }

    fn each_key(&self, text: &str, note: fn(&mut Learned, &str)) {
        let keys = shapes::find(text);
        let mut learned = lock(&self.0);
        for key in keys {
            if !learned.is_full() {
                note(&mut learned, &text[key]);
            }
        }
    }

    /// `text` as a model may be shown it.
    pub fn mask(&self, text: &str) -> String {
        let mut found = shapes::find(text);
        let learned = lock(&self.0);
        found.retain(|key| !learned.shown.contains(&text[key.clone()]));
        found.extend(learned.masked.find(text));
        found.extend(operator::find(text));
        replace(text, found)
    }

    /// `text` as it may be posted, logged or stored. A key keeps the prefix that tells its kind, as
    /// in `sk_live_[redacted]`.
    pub fn redact(&self, text: &str) -> String {
        let mut found = shapes::find(text);
        let learned = lock(&self.0);
        found.extend(learned.shown.find(text));
        found.extend(learned.masked.find(text));
        found.extend(operator::find(text));
        replace(text, found)
    }
}

/// Ranges that touch or overlap share one mark.
fn replace(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_by_key(|range| range.start);
    let mut replaced = String::with_capacity(text.len());
    let mut done = 0;
    for range in secrets {
        let start = text.floor_char_boundary(range.start);
        if start > done || replaced.is_empty() {
            replaced.extend([&text[done..start], REDACTED]);
        }
        done = done.max(text.ceil_char_boundary(range.end));
    }
    replaced + &text[done..]
}

#[cfg(test)]
mod tests;
