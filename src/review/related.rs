//! How much related code a conversation is given, and gathering it once for all who are shown the same pieces.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::{OnceCell, Semaphore};

use super::brief::View;
use super::pieces;
use super::reading::Reading;
use crate::agent::lock;
use crate::context;
use crate::diff::FileDiff;
use crate::limits::change::{CONTEXT_BYTES, CONTEXT_EXTRA_BYTES};

/// While git searches for one group, another's matches are ranked. More at once would hold more files in memory, and
/// only delay the first request.
const AT_ONCE: usize = 2;
/// Room for the tags around the context, which count against its allowance.
const FENCE_BYTES: usize = 200;

pub struct Related {
    gathered: Mutex<HashMap<String, Arc<OnceCell<String>>>>,
    turns: Semaphore,
}

impl Default for Related {
    fn default() -> Self {
        Self { gathered: Mutex::default(), turns: Semaphore::new(AT_ONCE) }
    }
}

impl Reading<'_> {
    pub async fn related_code(&self, view: &View, shown: &[FileDiff], room: usize) -> String {
        let session = self.session;
        let own: usize = shown.iter().flat_map(FileDiff::lines).map(|line| line.text.len() + 2).sum();
        let max_bytes = (own + self.share_of_extra(view)).min(CONTEXT_BYTES).min(room);
        let paths = &self.part.persona.contract.paths;
        // Context must not bring in a file that the config or the persona's `paths` keeps out.
        let may_quote = |path: &str| {
            !session.request.catalog.settings.ignore.allows(path)
                && (paths.allows(path) || session.stage.change.file(path).is_none())
        };
        let gather = || async {
            let _turn = session.related.turns.acquire().await;
            let (head, evidence) = (&session.stage.change.head, &session.request.subject.evidence);
            // Context helps, but the diff is what has to be read, and the tools are still there.
            context::gather(shown, head, may_quote, evidence, max_bytes).await.unwrap_or_default()
        };
        let key = format!("{} {own} {max_bytes} {paths}", pieces::digest(&view.pieces));
        let cell = lock(&session.related.gathered).entry(key).or_default().clone();
        cell.get_or_init(gather).await.clone()
    }

    /// The groups share it by their sizes. A slow model gets none, since every byte is seconds of waiting.
    fn share_of_extra(&self, view: &View) -> usize {
        let extra = if self.part.model.info().speed.is_some() { 0 } else { CONTEXT_EXTRA_BYTES - FENCE_BYTES };
        let size = |pieces| pieces::size(self.session.files(), pieces);
        (extra * size(&view.pieces) / size(&self.pieces).max(1)).min(CONTEXT_EXTRA_BYTES)
    }
}
