//! Acting as a GitHub App: its own identity, and tokens for one repository at a time.

mod deliveries;
mod key;
pub mod manifest;
mod token;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use key::Key;
use serde::Deserialize;
use tokio::sync::OnceCell;

use self::key::Signer;
use self::token::{Access, Tokens};
use super::limiter::Limiter;
use super::{Client, Credentials, GithubError, Hosts};
use crate::config::server::Pace;

pub struct App {
    signer: Arc<Signer>,
    login: OnceCell<String>,
    pace: Pace,
    replicas: Arc<AtomicU64>,
    installations: Mutex<HashMap<i64, Installation>>,
}

struct Installation {
    limiter: Arc<Limiter>,
    repositories: HashMap<i64, Arc<Grant>>,
}

/// What the App may do in one repository.
pub struct Grant {
    review: Arc<Tokens>,
    threads: Arc<Tokens>,
    /// Locked while it is in use, which also keeps this replica's jobs from racing each other for the branch.
    reports: tokio::sync::Mutex<Arc<Tokens>>,
    limiter: Arc<Limiter>,
}

impl App {
    pub fn new(hosts: &Hosts, key: Key, pace: Pace) -> Result<Self, GithubError> {
        Ok(Self {
            signer: Arc::new(Signer::new(Client::new(hosts, Credentials::Anonymous)?, key)),
            login: OnceCell::new(),
            pace,
            replicas: Arc::new(AtomicU64::new(1)),
            installations: Mutex::default(),
        })
    }

    pub fn hosts(&self) -> &Hosts {
        self.signer.client.hosts()
    }

    /// The author of the App's comments.
    pub async fn login(&self) -> Result<&str, GithubError> {
        #[derive(Deserialize)]
        struct Profile {
            slug: String,
        }

        let login = self.login.get_or_try_init(|| async {
            let profile: Profile = self.signer.call(|client| async move { client.get("/app").await }).await?;
            Ok::<_, GithubError>(format!("{}[bot]", profile.slug))
        });
        Ok(login.await?)
    }

    /// No token is minted until a request needs one.
    pub fn grant(&self, installation: i64, repository: i64) -> Arc<Grant> {
        let mut installations = self.installations();
        let Installation { limiter, repositories } =
            installations.entry(installation).or_insert_with(|| Installation {
                limiter: Arc::new(Limiter::new(self.pace, Arc::clone(&self.replicas))),
                repositories: HashMap::new(),
            });
        let tokens = |access| Arc::new(Tokens::new(Arc::clone(&self.signer), installation, repository, access));
        let grant = repositories.entry(repository).or_insert_with(|| {
            Arc::new(Grant {
                review: tokens(Access::Review),
                threads: tokens(Access::Threads),
                reports: tokens(Access::Reports).into(),
                limiter: Arc::clone(limiter),
            })
        });
        Arc::clone(grant)
    }

    /// Divides each installation's rate limits among this many replicas.
    pub fn share_limits(&self, replicas: u64) {
        self.replicas.store(replicas, Ordering::Relaxed);
    }

    pub fn forget_idle_installations(&self) {
        self.installations().retain(|_, installation| {
            !installation.limiter.is_idle()
                || installation.repositories.values().any(|grant| Arc::strong_count(grant) > 1)
        });
    }

    fn installations(&self) -> MutexGuard<'_, HashMap<i64, Installation>> {
        self.installations.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Grant {
    /// Reads code, and writes comments and check runs.
    pub fn reviewer(&self) -> Client {
        self.review.client(&self.limiter)
    }

    /// Resolves review threads, for which GitHub wants `contents: write`. Its requests fail if the App lacks that.
    pub fn thread_resolver(&self) -> Client {
        self.threads.client(&self.limiter)
    }

    /// Runs `step` with a token that may write contents, minted for it and revoked after it.
    pub async fn writing_contents<F: Future>(&self, step: impl FnOnce(Client) -> F) -> F::Output {
        let tokens = self.reports.lock().await;
        let result = step(tokens.client(&self.limiter)).await;
        if let Err(error) = tokens.revoke().await {
            tracing::warn!(%error, "a token was not revoked, and will expire within the hour");
        }
        result
    }
}
