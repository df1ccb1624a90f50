//! How much related code a conversation is given, and gathering it once for all who are shown the same pieces.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OnceCell, Semaphore};
use tokio::time::{Instant, timeout};

use super::brief::View;
use super::pieces;
use super::reading::Reading;
use crate::agent::lock;
use crate::context;
use crate::diff::FileDiff;
use crate::git::GitError;
use crate::limits::change::{CONTEXT_BYTES, CONTEXT_EXTRA_BYTES, CONTEXT_TIME};

/// While git searches for one group, another's matches are ranked. More at once would hold more files in memory, and
/// only delay the first request.
const AT_ONCE: usize = 2;
/// Room for the tags around the context, which count against its allowance.
const FENCE_BYTES: usize = 200;

pub struct Related {
    gathered: Mutex<HashMap<String, Arc<OnceCell<String>>>>,
    turns: Semaphore,
    spent: Mutex<Duration>,
}

impl Default for Related {
    fn default() -> Self {
        Self { gathered: Mutex::default(), turns: Semaphore::new(AT_ONCE), spent: Mutex::default() }
    }
}

impl Related {
    /// Context helps, but the diff is what has to be read, and the tools are still there. So a failure gives none.
    async fn in_turn(&self, gather: impl Future<Output = Result<String, GitError>>) -> String {
        let _turn = self.turns.acquire().await;
        let (started, left) = (Instant::now(), CONTEXT_TIME.saturating_sub(*lock(&self.spent)));
        let gathered = if left.is_zero() { None } else { timeout(left, gather).await.ok() };
        *lock(&self.spent) += started.elapsed();
        gathered.and_then(Result::ok).unwrap_or_default()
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
        let (head, evidence) = (&session.stage.change.head, &session.request.subject.evidence);
        let gather = || session.related.in_turn(context::gather(shown, head, may_quote, evidence, max_bytes));
        let key = format!("{} {own} {max_bytes} {paths}", pieces::digest(&view.pieces));
        let cell = lock(&session.related.gathered).entry(key).or_default().clone();
        session.control.cancel.run_until_cancelled(cell.get_or_init(gather)).await.cloned().unwrap_or_default()
    }

    /// The groups share it by their sizes. A slow model gets none, since every byte is seconds of waiting.
    fn share_of_extra(&self, view: &View) -> usize {
        let extra = if self.part.model.info().speed.is_some() { 0 } else { CONTEXT_EXTRA_BYTES - FENCE_BYTES };
        let size = |pieces| pieces::size(self.session.files(), pieces);
        (extra * size(&view.pieces) / size(&self.pieces).max(1)).min(CONTEXT_EXTRA_BYTES)
    }
}
