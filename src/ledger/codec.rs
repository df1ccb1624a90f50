//! The ledger as one word of text: JSON, zlib, base64.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use super::{Ledger, Marks, Tracked};
use crate::limits::change::LEDGER_BYTES;
use crate::text;

/// Why stored state is not used. The answer to any doubt is a full review.
#[derive(Debug, thiserror::Error)]
#[error("the state of the last review {0}")]
pub struct Doubt(&'static str);

impl Ledger {
    /// Gives up detail until it fits. Each step makes the next review dearer, never kinder: work is forgotten before
    /// any finding is, so whatever is lost gets looked for again.
    pub fn encode(&self, max_bytes: usize) -> String {
        let mut ledger = self.clone();
        let mut steps = [Self::shorten_findings, Self::forget_pieces, Self::forget_work].into_iter();
        loop {
            let json = serde_json::to_vec(&ledger).unwrap_or_default();
            // `-` twice could end the HTML comment that carries this.
            let encoded = BASE64_URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(&json, 9)).replace('-', ".");
            if encoded.len() <= max_bytes && json.len() <= LEDGER_BYTES {
                return encoded;
            }
            match steps.next() {
                Some(step) => step(&mut ledger),
                None if !ledger.open.is_empty() => ledger.open.truncate(ledger.open.len() * 3 / 4),
                None if !ledger.dismissed.is_empty() => {
                    drop(ledger.dismissed.drain(..ledger.dismissed.len().div_ceil(4)))
                }
                None => return encoded,
            }
        }
    }

    pub fn decode(encoded: &str) -> Result<Self, Doubt> {
        let damaged = Doubt("is damaged");
        let compressed = BASE64_URL_SAFE_NO_PAD.decode(encoded.trim().replace('.', "-")).ok();
        let json = compressed.and_then(|bytes| decompress_to_vec_zlib_with_limit(&bytes, LEDGER_BYTES).ok());
        let ledger: Self =
            serde_json::from_slice(&json.ok_or(damaged)?).map_err(|_| Doubt("is in a format that is not known"))?;
        let sound = ledger.open.iter().chain(ledger.dismissed.iter().map(|dismissed| &dismissed.tracked)).all(is_sound);
        sound.then_some(ledger).ok_or(Doubt("holds a finding that rolecall did not write"))
    }

    fn shorten_findings(&mut self) {
        for tracked in self.open.iter_mut().chain(self.dismissed.iter_mut().map(|dismissed| &mut dismissed.tracked)) {
            let finding = &mut tracked.finding;
            finding.description = text::shorten(&finding.description, 300).into_owned();
            finding.quote = text::prefix(&finding.quote, 300).to_owned();
            (finding.suggestion, finding.suggestion_applies) = (None, false);
            for also in &mut finding.also {
                also.description = text::shorten(&also.description, 100).into_owned();
            }
        }
    }

    /// An unchanged pull request still costs nothing after this.
    fn forget_pieces(&mut self) {
        self.personas.values_mut().for_each(|memory| memory.read = Marks::default());
    }

    fn forget_work(&mut self) {
        self.personas.clear();
    }
}

fn is_sound(Tracked { finding, .. }: &Tracked) -> bool {
    let id_is_hex = finding.id.len() == 8 && finding.id.bytes().all(|byte| byte.is_ascii_hexdigit());
    id_is_hex && (1..=finding.end_line).contains(&finding.start_line)
}
