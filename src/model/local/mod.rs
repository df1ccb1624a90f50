//! A model inside the binary: no key, no server.

use std::path::PathBuf;
use std::sync::Arc;

use super::Model;

pub struct Options {
    /// `OWNER/NAME` on the Hugging Face hub, or a folder. `None` takes the best default that this machine can have.
    pub name: Option<String>,
    pub cache_dir: PathBuf,
    pub consent: Consent,
    /// Describe the model, but download and load nothing.
    pub dry_run: bool,
    /// The operator has said that this model's reviews may pass a gate.
    pub trusted: bool,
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

#[derive(Debug, thiserror::Error)]
pub enum LocalError {
    #[error("no model was downloaded; pass `--model local` to allow it")]
    Declined,
}

pub async fn open(_options: Options) -> Result<Opened, LocalError> {
    Err(LocalError::Declined)
}
