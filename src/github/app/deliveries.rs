//! The App's webhook, and its past deliveries. GitHub never retries one by itself.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::App;
use crate::github::{Client, GithubError};

/// Attempts after which a delivery is not asked for again.
const HOPELESS: usize = 10;

/// One attempt. A redelivery has a new `id` and the same `guid`.
#[derive(Deserialize)]
pub struct Delivery {
    pub id: u64,
    pub guid: String,
    pub event: String,
    /// 0 if nothing answered, which GitHub's own `status=failure` filter would miss.
    status_code: Option<i64>,
}

impl App {
    /// The latest attempt at each delivery that never got a 2xx, the oldest first, from the newest `pages` of 100.
    pub async fn missed_deliveries(&self, pages: usize) -> Result<Vec<Delivery>, GithubError> {
        let list = |client: Client| async move { client.pages::<Vec<Delivery>>("/app/hook/deliveries", pages).await };
        let (pages, _older) = self.signer.call(list).await?;
        let mut attempts: HashMap<String, Vec<Delivery>> = HashMap::new();
        for attempt in pages.into_iter().flatten() {
            attempts.entry(attempt.guid.clone()).or_default().push(attempt);
        }
        let mut missed: Vec<Delivery> = attempts
            .into_values()
            .filter(|tries| {
                tries.len() < HOPELESS && !tries.iter().any(|one| matches!(one.status_code, Some(200..300)))
            })
            .filter_map(|tries| tries.into_iter().next())
            .collect();
        missed.sort_by_key(|attempt| attempt.id);
        Ok(missed)
    }

    pub async fn set_webhook_secret(&self, secret: &str) -> Result<(), GithubError> {
        let config = &json!({ "secret": secret, "content_type": "json" });
        let update = self.signer.call(|client| async move { client.patch("/app/hook/config", config).await });
        update.await.map(|IgnoredAny| ())
    }

    pub async fn redeliver(&self, delivery: &Delivery) -> Result<(), GithubError> {
        let route = &format!("/app/hook/deliveries/{}/attempts", delivery.id);
        let attempt = self.signer.call(|client| async move { client.post_repeatable(route, &json!({})).await });
        attempt.await.map(|IgnoredAny| ())
    }
}
