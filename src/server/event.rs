//! What a delivery asks of us, and the form in which that waits in the queue.

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};

use super::store::{JobKind, JobRequest, Tenant};
use crate::github::api::app::manifest::EVENTS;
use crate::github::pull::{Ignored, SuiteRerun, Trigger};
use crate::persona::config::server::ServerConfig;
use crate::util::text;

/// The version of [`StoredTrigger`]. Jobs outlive an upgrade, so an older form has to stay
/// readable.
const WORK_VERSION: u32 = 1;

pub enum DeliveryAction {
    Job(JobRequest),
    /// It becomes a job once GitHub has said which pull request it is for.
    SuiteRerun(DeliverySource, SuiteRerun),
    InstallationRemoved(i64),
    RepositoriesRemoved(Vec<Tenant>),
    Nothing(String),
}

/// The delivery that a job comes from.
pub struct DeliverySource {
    fingerprint: String,
    delivery: String,
    pub tenant: Tenant,
}

impl DeliverySource {
    pub fn request(self, trigger: &Trigger) -> serde_json::Result<JobRequest> {
        Ok(JobRequest {
            fingerprint: self.fingerprint,
            delivery: self.delivery,
            tenant: self.tenant,
            repository_name: trigger.repo.to_string(),
            number: trigger.number,
            kind: if trigger.is_automatic() {
                JobKind::Push
            } else {
                JobKind::Command
            },
            work: serde_json::to_string(&StoredTrigger {
                version: WORK_VERSION,
                trigger,
            })?,
        })
    }
}

#[derive(Deserialize)]
struct Envelope {
    action: Option<String>,
    installation: Option<Numbered>,
    repository: Option<Numbered>,
    #[serde(default)]
    repositories_removed: Vec<Numbered>,
}

impl Envelope {
    fn installation(&self) -> anyhow::Result<i64> {
        let installation = self.installation.as_ref().context(
            "the payload names no installation; it must come from the App, not from a \
             repository's webhook",
        )?;
        Ok(installation.id)
    }

    fn source(&self, fingerprint: String, delivery: &str) -> anyhow::Result<DeliverySource> {
        let repository = self
            .repository
            .as_ref()
            .context("the payload names no repository")?;
        Ok(DeliverySource {
            fingerprint,
            delivery: delivery.to_owned(),
            tenant: Tenant {
                installation: self.installation()?,
                repository: repository.id,
            },
        })
    }
}

#[derive(Deserialize)]
struct Numbered {
    id: i64,
}

#[derive(Serialize, Deserialize)]
struct StoredTrigger<T> {
    version: u32,
    trigger: T,
}

pub fn is_ours(event: &str) -> bool {
    EVENTS.contains(&event) || matches!(event, "installation" | "installation_repositories")
}

/// Whether the event carries what somebody wrote.
pub fn has_words(event: &str) -> bool {
    event.ends_with("_comment") || event == "pull_request_review"
}

/// `login` is the App's, or empty if that is not known.
pub fn interpret(
    event: &str,
    delivery: &str,
    payload: &[u8],
    config: &ServerConfig,
    login: &str,
) -> anyhow::Result<DeliveryAction> {
    if !is_ours(event) {
        let reason = match event {
            "ping" => "pong",
            _ => "rolecall has no use for this event",
        };
        return Ok(DeliveryAction::Nothing(reason.to_owned()));
    }
    let envelope: Envelope =
        serde_json::from_slice(payload).context("the payload is not the JSON of this event")?;
    match (event, envelope.action.as_deref()) {
        ("installation", Some("deleted")) => {
            return Ok(DeliveryAction::InstallationRemoved(
                envelope.installation()?,
            ));
        }
        ("installation_repositories", Some("removed")) => {
            let installation = envelope.installation()?;
            let removed = envelope.repositories_removed.iter().map(|gone| Tenant {
                installation,
                repository: gone.id,
            });
            return Ok(DeliveryAction::RepositoriesRemoved(removed.collect()));
        }
        _ => {}
    }

    // The signature does not cover the delivery's id. A comment is created once, so a copy under
    // another id is still the same command. Other events can repeat word for word, as when Re-run
    // is pressed twice.
    let fingerprint = if has_words(event) {
        text::digest([payload])
    } else {
        delivery.to_owned()
    };
    Ok(match Trigger::from_event(event, payload, login) {
        Ok(Trigger { repo, .. }) | Err(Ignored::Unnumbered(SuiteRerun { repo, .. }))
            if !config.serves(&repo.owner) =>
        {
            DeliveryAction::Nothing(format!(
                "{} is not among the operator's `server.owners`",
                repo.owner
            ))
        }
        Ok(trigger) => {
            DeliveryAction::Job(envelope.source(fingerprint, delivery)?.request(&trigger)?)
        }
        Err(Ignored::Unnumbered(rerun)) => {
            DeliveryAction::SuiteRerun(envelope.source(fingerprint, delivery)?, rerun)
        }
        Err(Ignored::NotForUs(reason)) => DeliveryAction::Nothing(reason.to_owned()),
        Err(malformed @ Ignored::Malformed(_)) => bail!("{malformed}"),
    })
}

pub fn stored_trigger(work: &str) -> anyhow::Result<Trigger> {
    let StoredTrigger::<serde_json::Value> { version, trigger } = serde_json::from_str(work)?;
    ensure!(
        version == WORK_VERSION,
        "this job was queued by a newer rolecall"
    );
    Ok(serde_json::from_value(trigger)?)
}
