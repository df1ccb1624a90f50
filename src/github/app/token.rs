//! Installation tokens, each narrowed to one repository and one purpose.

use std::sync::Arc;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::key::Signer;
use crate::github::limiter::Limiter;
use crate::github::{Client, Credentials, GithubError};

const LIFE_SECONDS: i64 = 3600;
/// git cannot change tokens in the middle of a fetch, so none is handed out with less time left than this.
const MARGIN_SECONDS: i64 = 600;

#[derive(Clone, Copy)]
pub enum Access {
    Review,
    Threads,
    Reports,
}

impl Access {
    fn permissions(self) -> Value {
        match self {
            Self::Review => {
                json!({ "checks": "write", "contents": "read", "metadata": "read", "pull_requests": "write" })
            }
            Self::Threads => json!({ "contents": "write", "metadata": "read", "pull_requests": "write" }),
            Self::Reports => json!({ "contents": "write", "metadata": "read" }),
        }
    }
}

/// One token after another, for as long as they are needed.
pub struct Tokens {
    signer: Arc<Signer>,
    installation: i64,
    repository: i64,
    access: Access,
    /// Locked while minting, so that jobs which start together share one token.
    current: Mutex<Option<Token>>,
}

struct Token {
    secret: SecretString,
    stale_at: Instant,
}

impl Tokens {
    pub fn new(signer: Arc<Signer>, installation: i64, repository: i64, access: Access) -> Self {
        Self { signer, installation, repository, access, current: Mutex::default() }
    }

    pub fn client(self: &Arc<Self>, limiter: &Arc<Limiter>) -> Client {
        let tokens = Arc::clone(self);
        let credentials = Credentials::Refreshing(Arc::new(move |refused| {
            let tokens = Arc::clone(&tokens);
            Box::pin(async move { tokens.get(refused).await })
        }));
        self.signer.client.with(credentials, Some(Arc::clone(limiter)))
    }

    pub async fn revoke(&self) -> Result<(), GithubError> {
        let Some(token) = self.current.lock().await.take() else { return Ok(()) };
        self.signer.client.with(Credentials::Token(token.secret), None).delete("/installation/token").await
    }

    async fn get(&self, refused: Option<SecretString>) -> Result<SecretString, GithubError> {
        let mut current = self.current.lock().await;
        let was_refused =
            |token: &Token| refused.as_ref().is_some_and(|old| old.expose_secret() == token.secret.expose_secret());
        let token = match current.take() {
            Some(token) if token.stale_at > Instant::now() && !was_refused(&token) => token,
            _ => self.mint().await?,
        };
        Ok(current.insert(token).secret.clone())
    }

    async fn mint(&self) -> Result<Token, GithubError> {
        #[derive(Deserialize)]
        struct Minted {
            token: String,
            expires_at: String,
        }

        let route = &format!("/app/installations/{}/access_tokens", self.installation);
        let body = &json!({ "repository_ids": [self.repository], "permissions": self.access.permissions() });
        let minted = self.signer.call(|client| async move { client.post_repeatable::<Minted>(route, body).await });
        let minted = minted.await.map_err(|error| match error.status() {
            Some(422) => GithubError::Setup(format!(
                "{error}. The installation must include this repository and grant {}",
                self.access.permissions()
            )),
            _ => error,
        })?;
        let expires = minted.expires_at.parse::<jiff::Timestamp>();
        let life = expires.map_or(LIFE_SECONDS, |expires| expires.as_second() - self.signer.now());
        let usable = life.clamp(MARGIN_SECONDS, LIFE_SECONDS) - MARGIN_SECONDS;
        Ok(Token { secret: minted.token.into(), stale_at: Instant::now() + Duration::from_secs(usable.unsigned_abs()) })
    }
}
