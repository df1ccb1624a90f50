//! A model inside the binary: no key, no server.

mod choice;
mod console;
mod error;
mod files;
mod generator;
mod hub;
mod load;
mod machine;
mod network;
mod text;
#[cfg(test)]
#[path = "../../../tests/it/local/tiny.rs"]
mod tiny;
mod worker;
mod yes_or_no;

use std::path::PathBuf;
use std::sync::Arc;

pub use error::LocalError;
use futures::future::BoxFuture;

use super::{Conversation, Model, ModelError, ModelInfo, Price, Reply};
use crate::config::models::ModelSettings;
use crate::limits::local::{ASSUMED_WINDOW, MAX_WINDOW, REPLY_TOKENS};
use worker::Worker;

pub struct LocalOptions {
    /// `OWNER/NAME` on the Hugging Face hub, or a folder. `None` takes the best default that this machine can have.
    pub name: Option<String>,
    pub cache_dir: PathBuf,
    pub consent: Consent,
    /// Describe the model, but download and load nothing.
    pub dry_run: bool,
    /// Of the operator's settings, `trusted`, `window` and `reply_tokens` apply.
    pub settings: ModelSettings,
}

/// Whether weights that are not on this machine yet may be downloaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    /// The user asked for a local model.
    Given,
    /// Ask on the terminal, with the size. Without a terminal the answer is no.
    Ask,
}

pub struct Opened {
    pub model: Arc<dyn Model>,
    /// Which model was taken, and why.
    pub note: String,
}

/// Chooses a model, downloads and quantises it if that has not been done, and loads it.
pub async fn open(options: LocalOptions) -> Result<Opened, LocalError> {
    // This holds even for a model that is already downloaded: a job that has lost its API key must fail, and not carry
    // on with a weaker reviewer.
    if options.consent == Consent::Ask && !options.dry_run && !console::can_ask() {
        return Err(LocalError::Declined);
    }
    let chosen = choice::choose(&options).await?;
    let asked = options.settings.window.map(|window| usize::try_from(window.get()).unwrap_or(usize::MAX));
    let mut info = ModelInfo {
        name: format!("local/{}", chosen.name),
        window: asked.unwrap_or(ASSUMED_WINDOW).min(MAX_WINDOW) as u64,
        reply_tokens: options.settings.reply_tokens.map_or(REPLY_TOKENS, u64::from),
        price: Some(Price::FREE),
        concurrency: 1,
        advisory: !options.settings.trusted,
        by_function: !options.settings.trusted,
        speed: None,
    };
    let unloadable = |reason| LocalError::Unloadable { model: chosen.name.clone(), reason };
    let worker = match chosen.files {
        Some(files) if options.dry_run => {
            info.window = machine::window(&load::shape(&files).map_err(unloadable)?, asked) as u64;
            None
        }
        Some(files) => {
            let (worker, ready) = Worker::start(files, options.cache_dir, asked).await.map_err(unloadable)?;
            (info.window, info.speed) = (ready.window as u64, Some(ready.speed));
            Some(worker)
        }
        None => None,
    };
    info.reply_tokens = info.reply_tokens.min(info.window.div_ceil(4));
    let advice = machine::advice_on_threads().map(|advice| format!(" {advice}")).unwrap_or_default();
    let note = format!("Using {}: {}.{advice}", info.name, chosen.reason);
    Ok(Opened { model: Arc::new(Local { info, worker }), note })
}

struct Local {
    info: ModelInfo,
    /// A dry run has none.
    worker: Option<Worker>,
}

impl Model for Local {
    fn info(&self) -> &ModelInfo {
        &self.info
    }

    fn reply<'a>(&'a self, conversation: &'a Conversation) -> BoxFuture<'a, Result<Reply, ModelError>> {
        Box::pin(async move {
            let worker = self.worker.as_ref().ok_or_else(|| ModelError::Unusable("a dry run loads no model".into()))?;
            worker.reply(conversation.clone()).await
        })
    }
}
