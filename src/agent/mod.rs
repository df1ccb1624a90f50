//! One conversation of one persona: its prompt, its tools, its budget and its output.
//!
//! This is where a contract meets a model. Nothing here knows of other personas, of pull requests or of posting.

mod change;
mod conversation;
mod drafts;
pub mod form;
mod locate;
mod meter;
mod offer;
pub mod prompt;
mod reading;
mod submission;
mod toolbox;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub use change::Change;
pub use conversation::{Ended, Halt, Job, converse, opening, room};
pub use drafts::Drafts;
pub use locate::Place;
pub use meter::Meter;
pub use submission::{Placed, Submission};
use tokio::sync::{OnceCell, Semaphore};
use tokio_util::sync::CancellationToken;
pub use toolbox::{Delegate, Handoff};

use crate::catalog::Catalog;
use crate::mcp;
use crate::model::ModelInfo;
use crate::report::Usage;

/// What every conversation of one review shares.
pub struct Stage {
    pub change: Change,
    pub catalog: Arc<Catalog>,
    pub drafts: Drafts,
    pub cancel: CancellationToken,
    /// Each server is started when a persona first needs it, and only once.
    servers: Vec<(mcp::Server, OnceCell<Result<mcp::Session, String>>)>,
    lanes: Mutex<HashMap<String, Arc<Lane>>>,
    observer: Box<dyn Fn(Activity) + Send + Sync>,
}

pub enum Activity {
    Doing { role: String, doing: String },
    Spent(Usage),
}

/// The way to one model.
struct Lane {
    free: Semaphore,
    /// Once a key is refused or the money is gone, no other conversation has to find that out again.
    unusable: OnceLock<String>,
}

impl Stage {
    pub fn new(
        change: Change,
        catalog: Arc<Catalog>,
        servers: Vec<mcp::Server>,
        cancel: CancellationToken,
        observer: impl Fn(Activity) + Send + Sync + 'static,
    ) -> Self {
        let servers = servers.into_iter().map(|server| (server, OnceCell::new())).collect();
        let (drafts, lanes, observer) = (Drafts::default(), Mutex::default(), Box::new(observer));
        Self { change, catalog, drafts, cancel, servers, lanes, observer }
    }

    pub fn announce(&self, role: &str, doing: impl Into<String>) {
        (self.observer)(Activity::Doing { role: role.to_owned(), doing: doing.into() });
    }

    fn lane(&self, model: &ModelInfo) -> Arc<Lane> {
        let new =
            || Arc::new(Lane { free: Semaphore::new(model.concurrency.clamp(1, 1024)), unusable: OnceLock::new() });
        lock(&self.lanes).entry(model.name.clone()).or_insert_with(new).clone()
    }
}

/// Every update under these locks leaves the value whole, so a panic elsewhere is no reason to stop using it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
