//! The GitHub Action: reads one event from the runner's file, and gives the result to the runner's
//! log, outputs and job summary. It does not know how a review is made or posted.

mod evidence;
mod results;
mod runner;

use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, bail};
use tokio_util::sync::CancellationToken;

use self::runner::AnnotationLevel;
use crate::findings::report::Exit;
use crate::git::Repository;
use crate::github::api::{Client, Credentials, Hosts, reports_branch};
use crate::github::publish::ACTIONS_LOGIN;
use crate::github::pull::{
    self, Host, Ignored, ModelSource, PullError, RunSummary, Trigger, Workflow,
};
use crate::persona::operator::{self, Operator};
use crate::review::Control;
use crate::util::limits::github::EVENT_BYTES;
use crate::util::limits::read_past;
use crate::util::signals::Signals;

const NO_SECRETS: &str = "GitHub gives no secrets to a run for a fork, so there is no model key. A \
                          maintainer can comment `/review` in the pull request's conversation, \
                          which runs with them";

pub async fn run() -> anyhow::Result<Exit> {
    let cancel = CancellationToken::new();
    tokio::spawn(cancel_when_stopped(cancel.clone()));
    match handle_event(cancel).await {
        Ok(handled) if handled.cut_short => {
            results::failure(&handled.note)?;
            Ok(Exit::Failed)
        }
        Ok(handled) => {
            results::show(&handled)?;
            Ok(handled.exit())
        }
        // No error is passed up for `main` to print, because it can quote the pull request and the
        // runner obeys commands in the log.
        Err(error) => match error.downcast_ref::<PullError>() {
            Some(error) => {
                results::failure(&error.to_string())?;
                Ok(error.exit())
            }
            None => {
                results::failure(&format!("{error:#}"))?;
                Ok(Exit::Usage)
            }
        },
    }
}

async fn handle_event(cancel: CancellationToken) -> anyhow::Result<RunSummary> {
    let name = required("GITHUB_EVENT_NAME")?;
    let trigger = match Trigger::from_event(&name, &read_event()?, ACTIONS_LOGIN) {
        Ok(trigger) => trigger,
        Err(malformed @ Ignored::Malformed(_)) => {
            return Err(malformed).context("cannot use the file at GITHUB_EVENT_PATH");
        }
        Err(ignored) => return Ok(RunSummary::noting(ignored.to_string())),
    };
    let credentials = Credentials::from_env();
    if matches!(credentials, Credentials::Anonymous) {
        bail!("GITHUB_TOKEN is not set; give the step `${{{{ github.token }}}}`");
    }
    let hosts = Hosts::from_env()?;
    let client = Client::new(&hosts, credentials)?;
    let operator = Arc::new(Operator::load()?);
    let workflow = workflow();
    let mut host = Host {
        evidence: evidence::handed_in(),
        full_report_url: workflow.map(|Workflow { run, .. }| {
            format!("{}/actions/runs/{run}", hosts.repository_url(&trigger.repo))
        }),
        workflow,
        warn: |warning| runner::log(&format!("warning: {warning}")),
        ..Host::new(
            client,
            operator,
            ModelSource::OnDemand,
            Repository::scratch().await?,
        )
    };
    if trigger.from_outside && !has_model_key(&host).await {
        runner::annotate(
            AnnotationLevel::Notice,
            None,
            &format!("Skipped: {NO_SECRETS}."),
        );
        return Ok(RunSummary::noting(NO_SECRETS));
    }
    if trigger.by_dependabot && !has_model_key(&host).await {
        host.models = ModelSource::WithoutKey;
    }
    let control = Control {
        cancel,
        events: None,
    };
    let mut handled = pull::handle(&trigger, &host, control).await?;
    if let Some(review) = &handled.review
        && !review.is_answer
        && let Some(branch) = &review.presentation.settings.reports.branch
        && let Err(error) = reports_branch::commit(
            &host.client,
            &trigger.repo,
            branch,
            trigger.number,
            &review.files,
        )
        .await
    {
        handled
            .warnings
            .push(format!("The reports were not committed: {error}"));
    }
    Ok(handled)
}

async fn has_model_key(host: &Host) -> bool {
    host.models(true)
        .await
        .is_ok_and(|models| !models.secrets().is_empty())
}

fn workflow() -> Option<Workflow> {
    Some(Workflow {
        run: number("GITHUB_RUN_ID")?,
        is_rerun: number("GITHUB_RUN_ATTEMPT").is_some_and(|attempt| attempt > 1),
    })
}

fn number(variable: &str) -> Option<u64> {
    operator::var(variable)?.parse().ok()
}

fn required(name: &str) -> anyhow::Result<String> {
    operator::var(name).with_context(|| {
        format!("{name} is not set; outside GitHub Actions, use `rolecall review`")
    })
}

fn read_event() -> anyhow::Result<Vec<u8>> {
    let path = required("GITHUB_EVENT_PATH")?;
    let event = File::open(&path).and_then(|file| read_past(file, EVENT_BYTES));
    event.with_context(|| format!("cannot read the event at {path}"))
}

/// The runner interrupts a cancelled job, and kills it ten seconds later. Stopping at the first
/// signal leaves that time to conclude the check run.
async fn cancel_when_stopped(cancel: CancellationToken) -> std::io::Result<()> {
    Signals::listen()?.next().await;
    cancel.cancel();
    Ok(())
}
