//! The public listener: deliveries, and probes of health.

use std::borrow::Cow;
use std::fmt::Display;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::routing::{get, post};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, StatusCode};
use secrecy::SecretString;
use tracing::field::Empty;
use tracing::{Instrument, Span};

use super::body::Verifier;
use super::event::{self, DeliveryAction, DeliverySource};
use super::intake::{Enqueued, Intake};
use super::service::Service;
use super::store::JobRequest;
use crate::github::pull::SuiteRerun;
use crate::util::limits::server::DELIVERY_ID_BYTES;

const ELSEWHERE: &str = "rolecall takes GitHub's deliveries at /webhook. Its status page is at \
                         ROLECALL_ADMIN_LISTEN, if that is set.\n";
/// Half of the time for which GitHub waits for an answer.
const LOOKUP_TIME: Duration = Duration::from_secs(5);
const LOGIN_TIME: Duration = Duration::from_secs(2);

struct Receiver {
    service: Arc<Service>,
    verifier: Verifier,
    intake: Intake,
}

/// GitHub shows the status and the text beside the delivery, in the App's settings.
struct DeliveryResponse {
    status: StatusCode,
    /// For the metrics and the log.
    result: &'static str,
    text: String,
}

impl DeliveryResponse {
    fn new(status: StatusCode, result: &'static str, text: impl Display) -> Self {
        Self {
            status,
            result,
            text: format!("{text:#}"),
        }
    }

    fn malformed(why: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "refused", why)
    }

    /// The cause goes to the log alone: it may name the database's host.
    fn unavailable(error: anyhow::Error) -> Self {
        tracing::warn!(%error, "a delivery is turned away");
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "unstored",
            "the delivery could not be stored; send it again",
        )
    }
}

pub fn router(service: &Arc<Service>, secret: &SecretString) -> Router {
    let receiver = Receiver {
        service: Arc::clone(service),
        verifier: Verifier::new(secret, service.config.receive_seconds.duration()),
        intake: Intake::start(Arc::clone(service)),
    };
    Router::new()
        .route("/webhook", post(deliver))
        .with_state(Arc::new(receiver))
        .merge(probes(service))
        .fallback(async || (StatusCode::NOT_FOUND, ELSEWHERE))
}

pub fn probes(service: &Arc<Service>) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .with_state(Arc::clone(service))
}

async fn ready(State(service): State<Arc<Service>>) -> (StatusCode, String) {
    let verdict = if service.draining.is_cancelled() {
        Err("draining".to_owned())
    } else {
        service.readiness.check(&service.store).await
    };
    match verdict {
        Ok(()) => (StatusCode::OK, "ready\n".to_owned()),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, why + "\n"),
    }
}

async fn deliver(
    State(receiver): State<Arc<Receiver>>,
    headers: HeaderMap,
    body: Body,
) -> (StatusCode, String) {
    let started = Instant::now();
    let delivery = identifier(&headers, "x-github-delivery");
    let event = identifier(&headers, "x-github-event");
    let span = tracing::error_span!("delivery", delivery, event, repository = Empty, pr = Empty);
    let answer = receiver.receive(event, delivery, &headers, body);
    let DeliveryResponse {
        status,
        result,
        text,
    } = answer.instrument(span.clone()).await;
    receiver.service.metrics.delivery(result, started.elapsed());
    span.in_scope(|| {
        if status.is_success() {
            tracing::info!(result, "{text}");
        } else {
            tracing::warn!(result, status = status.as_u16(), "{text}");
        }
    });
    (status, text + "\n")
}

impl Receiver {
    async fn receive(
        &self,
        event: Option<&str>,
        delivery: Option<&str>,
        headers: &HeaderMap,
        body: Body,
    ) -> DeliveryResponse {
        let body = match self.verifier.read(headers, body).await {
            Ok(body) => body,
            Err(error) => return DeliveryResponse::new(error.status(), "refused", error),
        };
        let (Some(event), Some(delivery)) = (event, delivery) else {
            let why = "X-GitHub-Event or X-GitHub-Delivery is missing or malformed";
            return DeliveryResponse::malformed(why);
        };
        let login = self.login_for(event).await;
        let config = &self.service.config;
        let action = match payload(headers, body.bytes()) {
            Some(payload) => event::interpret(event, delivery, &payload, config, login),
            None => return DeliveryResponse::malformed("the form has no payload"),
        };
        // The body's share of memory is given back before the wait for the database.
        drop(body);
        match action {
            Ok(action) => self
                .act(action)
                .await
                .unwrap_or_else(DeliveryResponse::unavailable),
            Err(error) => DeliveryResponse::malformed(error),
        }
    }

    /// People address the App by its login. That is asked for at the start, so there is a wait only
    /// while GitHub has not answered yet.
    async fn login_for(&self, event: &str) -> &str {
        if !event::has_words(event) {
            return "";
        }
        match tokio::time::timeout(LOGIN_TIME, self.service.app.login()).await {
            Ok(Ok(login)) => login,
            _ => "",
        }
    }

    async fn act(&self, action: DeliveryAction) -> anyhow::Result<DeliveryResponse> {
        let Service { store, cache, .. } = &*self.service;
        Ok(match action {
            DeliveryAction::Nothing(reason) => {
                DeliveryResponse::new(StatusCode::OK, "ignored", reason)
            }
            DeliveryAction::Job(request) => self.queue(request).await?,
            DeliveryAction::SuiteRerun(source, rerun) => self.rerun_suite(source, rerun).await?,
            DeliveryAction::InstallationRemoved(installation) => {
                store.remove_installation(installation).await?;
                cache.retain(|tenant| tenant.installation != installation);
                DeliveryResponse::new(
                    StatusCode::OK,
                    "removed",
                    "the installation's data is deleted",
                )
            }
            DeliveryAction::RepositoriesRemoved(tenants) => {
                for tenant in &tenants {
                    store.remove_repository(*tenant).await?;
                }
                cache.retain(|tenant| !tenants.contains(&tenant));
                DeliveryResponse::new(
                    StatusCode::OK,
                    "removed",
                    "the repositories' data is deleted",
                )
            }
        })
    }

    async fn queue(&self, request: JobRequest) -> anyhow::Result<DeliveryResponse> {
        Span::current()
            .record("repository", &request.repository_name)
            .record("pr", request.number);
        Ok(match self.intake.store(request).await? {
            Enqueued::Queued => DeliveryResponse::new(StatusCode::ACCEPTED, "queued", "queued"),
            Enqueued::Duplicate => {
                DeliveryResponse::new(StatusCode::ACCEPTED, "duplicate", "already received")
            }
        })
    }

    /// This delivery waits for GitHub, since the queue holds jobs by their pull request. If
    /// that fails, it is asked for again like any other that was not stored.
    async fn rerun_suite(
        &self,
        source: DeliverySource,
        rerun: SuiteRerun,
    ) -> anyhow::Result<DeliveryResponse> {
        let app = &self.service.app;
        let grant = app.grant(source.tenant.installation, source.tenant.repository);
        let client = grant.reviewer();
        let lookup = async { rerun.trigger(&client, app.login().await?).await };
        match tokio::time::timeout(LOOKUP_TIME, lookup).await?? {
            Some(trigger) => self.queue(source.request(&trigger)?).await,
            None => Ok(DeliveryResponse::new(
                StatusCode::OK,
                "ignored",
                "rolecall has no check on this commit",
            )),
        }
    }
}

/// Its length is bounded, because headers are not signed and these reach the log and the database.
fn identifier<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers
        .get(name)?
        .to_str()
        .ok()
        .filter(|value| (1..=DELIVERY_ID_BYTES).contains(&value.len()))
}

fn payload<'a>(headers: &HeaderMap, body: &'a [u8]) -> Option<Cow<'a, [u8]>> {
    let content_type = headers
        .get(CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    if !content_type
        .to_ascii_lowercase()
        .starts_with("application/x-www-form-urlencoded")
    {
        return Some(body.into());
    }
    let (_, payload) = form_urlencoded::parse(body).find(|(name, _)| name == "payload")?;
    Some(payload.into_owned().into_bytes().into())
}
