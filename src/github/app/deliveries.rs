//! The App's past webhook deliveries. GitHub never retries one by itself.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::App;
use crate::github::GithubError;
use crate::limits::server::DELIVERY_PAGES;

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
    /// The latest attempt at each delivery that never got a 2xx, the oldest first, and whether there may be older ones.
    pub async fn missed_deliveries(&self) -> Result<(Vec<Delivery>, bool), GithubError> {
        let pages = |client: crate::github::Client| async move {
            client.pages::<Vec<Delivery>>("/app/hook/deliveries", DELIVERY_PAGES).await
        };
        let (pages, more) = self.signer.call(pages).await?;
        let (received, mut missed): (Vec<_>, Vec<_>) =
            pages.into_iter().flatten().partition(|attempt| matches!(attempt.status_code, Some(200..300)));
        let mut settled: HashSet<String> = received.into_iter().map(|attempt| attempt.guid).collect();
        missed.retain(|attempt| settled.insert(attempt.guid.clone()));
        missed.reverse();
        Ok((missed, more))
    }

    pub async fn redeliver(&self, delivery: &Delivery) -> Result<(), GithubError> {
        let route = &format!("/app/hook/deliveries/{}/attempts", delivery.id);
        let attempt = self.signer.call(|client| async move { client.post_repeatable(route, &json!({})).await });
        attempt.await.map(|IgnoredAny| ())
    }
}
