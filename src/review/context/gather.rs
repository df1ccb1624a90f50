//! Gathering the context for a group of files, once for all who are shown that group, and within
//! the time that one review has for it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OnceCell, Semaphore};
use tokio::time::{Instant, timeout};

use super::changed_file::ChangedFile;
use super::evidence::{self, Evidence};
use super::excerpts::Excerpts;
use super::search::Wanted;
use super::source::Sources;
use super::{distant, libraries, nearby, show};
use crate::git::diff::FileDiff;
use crate::git::{GitError, Snapshot};
use crate::util::limits::change::CONTEXT_TIME;
use crate::util::sync::lock;

/// While git searches for one group, another's matches are ranked. More at once would hold more
/// files in memory, and only delay the first request.
const AT_ONCE: usize = 2;

/// A diff with the code that bears on it.
#[derive(Clone)]
pub struct DiffInContext {
    /// The changed files, each with more of its unchanged lines.
    pub files: Vec<FileDiff>,
    /// What other tools reported, and excerpts of other files.
    pub related: String,
}

/// Gathers all the context of one review.
pub struct Gatherer {
    gathered: Mutex<HashMap<String, Arc<OnceCell<Option<DiffInContext>>>>>,
    sources: Sources,
    turns: Semaphore,
    spent: Mutex<Duration>,
}

impl Default for Gatherer {
    fn default() -> Self {
        Self {
            gathered: Mutex::default(),
            sources: Sources::default(),
            turns: Semaphore::new(AT_ONCE),
            spent: Mutex::default(),
        }
    }
}

impl Gatherer {
    /// Code from the head that bears on `files` and that their hunks do not show, in at most
    /// `max_bytes`. Of other files, only those that `may_quote` allows are quoted. Calls with the
    /// same `key` share one result.
    ///
    /// A failure gives `None` and no error, since a model still has the diff and its tools.
    pub async fn gather(
        &self,
        key: String,
        files: &[FileDiff],
        head: &Snapshot,
        may_quote: impl Fn(&str) -> bool,
        evidence: &[Evidence],
        max_bytes: usize,
    ) -> Option<DiffInContext> {
        let cell = lock(&self.gathered).entry(key).or_default().clone();
        let gathering = gather(files, head, &self.sources, may_quote, evidence, max_bytes);
        cell.get_or_init(|| self.in_turn(gathering)).await.clone()
    }

    async fn in_turn(
        &self,
        gathering: impl Future<Output = Result<DiffInContext, GitError>>,
    ) -> Option<DiffInContext> {
        let _turn = self.turns.acquire().await;
        let left = CONTEXT_TIME.saturating_sub(*lock(&self.spent));
        if left.is_zero() {
            return None;
        }
        let started = Instant::now();
        let gathered = timeout(left, gathering).await;
        *lock(&self.spent) += started.elapsed();
        gathered.ok()?.ok()
    }
}

async fn gather(
    files: &[FileDiff],
    head: &Snapshot,
    sources: &Sources,
    may_quote: impl Fn(&str) -> bool,
    evidence: &[Evidence],
    max_bytes: usize,
) -> Result<DiffInContext, GitError> {
    let mut related = evidence::describe(evidence, files, max_bytes / 2);
    let mut excerpts = Excerpts::new(head, sources, files);
    let mut changes = Vec::new();
    for file in files {
        let source = excerpts.open(&file.path).await?;
        changes.push(ChangedFile::new(file, source));
    }
    let wanted = Wanted::by(&changes);
    let (matches, ()) = tokio::join!(wanted.search(head), async {
        for change in &changes {
            // This lets git be given its pattern and be read from, so that it works meanwhile.
            tokio::task::yield_now().await;
            nearby::offer(change, &mut excerpts);
        }
    });
    distant::offer(&changes, &wanted, &matches, &may_quote, &mut excerpts).await?;
    let libraries = libraries::describe(files, &changes, head, &may_quote).await;
    if related.len() + libraries.len() <= max_bytes {
        related += &libraries;
    }

    let mut chosen = excerpts.choose(max_bytes - related.len());
    let mut widened = Vec::new();
    for file in files {
        let lines = chosen.remove(&file.path).unwrap_or_default();
        widened.push(show::widen(file, lines));
    }
    for (path, lines) in &chosen {
        related += &show::unchanged_file(path, lines);
    }
    Ok(DiffInContext {
        files: widened,
        related,
    })
}
