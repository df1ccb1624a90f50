//! The life of one check run. One that is left in progress blocks a merge for good, so each is concluded.

use std::collections::BTreeMap;

use backon::Retryable;
use futures::future::BoxFuture;

use super::publication::Publication;
use super::run::PullRun;
use super::{Host, PullError, Setting, Workflow, status};
use crate::diff::ObjectId;
use crate::github::{CheckRun, CheckUpdate, Conclusion, GithubError, PullRequest, write_once};
use crate::limits::github::CONCLUSION_PAUSES;
use crate::publish::check::{self, NAME};

#[derive(Clone, Debug, PartialEq)]
pub enum Check {
    Untouched,
    /// It is wanted, and GitHub has not confirmed it.
    Wanted,
    Running(Vec<u64>),
    /// The token may not write checks, as a person's never may. The review goes on without one.
    Forbidden(String),
    Concluded,
}

/// The pull request that a check run's `external_id` names.
pub fn pull_number(external_id: &str) -> Option<u64> {
    external_id.split(':').next()?.parse().ok()
}

/// The same for every attempt at one of the App's jobs, and otherwise new.
pub fn external_id(host: &Host, pull: &PullRequest) -> String {
    let run = host.lease.as_ref().map_or_else(|| fastrand::i64(0..), |lease| lease.job().id);
    match host.workflow {
        Some(workflow) => format!("{}{run}", workflow_prefix(pull, workflow)),
        None => format!("{}:{run}", pull.number),
    }
}

fn workflow_prefix(pull: &PullRequest, workflow: Workflow) -> String {
    format!("{}:{}:", pull.number, workflow.run)
}

/// Cancels what a lost runner left in progress. Those of other workflow runs may still be at work.
async fn cancel_earlier_attempts(host: &Host, pull: &PullRequest) -> Result<(), GithubError> {
    let Some(workflow) = host.workflow.filter(|workflow| workflow.is_rerun) else { return Ok(()) };
    let prefix = workflow_prefix(pull, workflow);
    for run in own_runs(host, pull, &pull.head.sha).await? {
        if run.conclusion.is_none() && run.external_id.is_some_and(|id| id.starts_with(&prefix)) {
            host.client.conclude_check(pull.repo(), run.id, &check::cancelled("the workflow was run again")).await?;
        }
    }
    Ok(())
}

/// Whether `run` is ours, for the pull request of this number.
pub fn is_for(run: &CheckRun, number: u64) -> bool {
    run.name == NAME && run.external_id.as_deref().and_then(pull_number) == Some(number)
}

/// Whether a job of the App has started a check that nobody has concluded.
pub async fn is_open(host: &Host) -> Result<bool, PullError> {
    let Some(lease) = &host.lease else { return Ok(false) };
    Ok(lease.open_check().await?.is_some())
}

/// Ours on `head`, for this pull request.
pub async fn own_runs(host: &Host, pull: &PullRequest, head: &ObjectId) -> Result<Vec<CheckRun>, GithubError> {
    let mut runs = host.client.check_runs(pull.repo(), head).await?;
    runs.retain(|run| is_for(run, pull.number));
    Ok(runs)
}

/// The runs that an earlier job of the App left in progress on this head. Those on another head are cancelled.
pub async fn inherit(host: &Host, pull: &PullRequest) -> Result<Vec<u64>, PullError> {
    let Some(lease) = &host.lease else { return Ok(Vec::new()) };
    let Some(head) = lease.open_check().await? else { return Ok(Vec::new()) };
    let runs = match own_runs(host, pull, &head).await {
        // A commit that was forced away can be gone altogether.
        Err(error) if !error.is_transient() => Vec::new(),
        runs => runs?,
    };
    let running: Vec<u64> = runs.iter().filter(|run| run.conclusion.is_none()).map(|run| run.id).collect();
    if head == pull.head.sha {
        return Ok(running);
    }
    for run in running {
        host.client.conclude_check(pull.repo(), run, &check::cancelled("a newer commit was pushed")).await?;
    }
    lease.set_open_check(None).await?;
    Ok(Vec::new())
}

/// Starts the check, unless it is running or cannot be written.
pub async fn start(run: &PullRun<'_>, check: &mut Check) -> Result<(), PullError> {
    if !matches!(check, Check::Running(_) | Check::Forbidden(_)) {
        *check = Check::Wanted;
        *check = create(run.host, &run.pull).await?;
    }
    Ok(())
}

async fn create(host: &Host, pull: &PullRequest) -> Result<Check, PullError> {
    let inherited = inherit(host, pull).await?;
    if !inherited.is_empty() {
        return Ok(Check::Running(inherited));
    }
    // The new run is the one that GitHub goes by, so a failure here loses only tidiness.
    let _ = cancel_earlier_attempts(host, pull).await;
    let (head, id) = (&pull.head.sha, external_id(host, pull));
    if let Some(lease) = &host.lease {
        lease.set_open_check(Some(head)).await?;
    }
    let find = || async {
        let runs = own_runs(host, pull, head).await?;
        Ok(runs.into_iter().find(|run| run.conclusion.is_none() && run.external_id.as_ref() == Some(&id)))
    };
    match write_once(|| host.client.start_check(pull.repo(), head, NAME, &id), find).await {
        Ok(run) => Ok(Check::Running(vec![run.id])),
        Err(error) if error.is_transient() => Err(error.into()),
        Err(error) if error.is_about_a_personal_token() => {
            Ok(Check::Forbidden("There is no check run, as a person's token cannot write one.".to_owned()))
        }
        Err(error) => Ok(Check::Forbidden(format!("There is no check run. {error}"))),
    }
}

/// Tries a conclusion for longer than other requests, unless a later attempt at the job will.
pub async fn persist<F>(host: &Host, conclude: impl FnMut() -> F) -> Result<(), GithubError>
where
    F: Future<Output = Result<(), GithubError>>,
{
    let pauses = CONCLUSION_PAUSES.into_iter().filter(|_| !host.will_retry()).collect::<Vec<_>>();
    conclude.retry(pauses.into_iter()).when(GithubError::is_in_doubt).await
}

/// Another open pull request with the same head, whose own last result blocks it. One that has no result yet counts,
/// and so does one that cannot be read.
async fn blocking_twin(host: &Host, pull: &PullRequest) -> Result<Option<u64>, GithubError> {
    let is_cancelled = |run: &CheckRun| run.conclusion.as_deref() == Some("cancelled");
    let mut runs = host.client.check_runs(pull.repo(), &pull.head.sha).await?;
    runs.retain(|run| run.name == NAME);
    // A cancelled run says nothing, so any other run of that pull request speaks for it.
    runs.sort_by_key(|run| (!is_cancelled(run), run.id));
    let numbered = runs.into_iter().filter_map(|run| Some((pull_number(run.external_id.as_deref()?)?, run)));
    for (number, last) in numbered.collect::<BTreeMap<u64, CheckRun>>() {
        let has_no_result = last.conclusion.is_none() || is_cancelled(&last);
        if number != pull.number && (has_no_result || (last.blocks() && !last.title().starts_with(check::HELD))) {
            let twin = host.client.pull_request(pull.repo(), number).await.ok();
            if twin.is_none_or(|twin| twin.is_open() && twin.head.sha == pull.head.sha) {
                return Ok(Some(number));
            }
        }
    }
    Ok(None)
}

/// `update`, unless it would pass a commit that another pull request's gate blocks.
pub async fn held_for_twin(run: &PullRun<'_>, check: &Check, update: CheckUpdate) -> Result<CheckUpdate, PullError> {
    if !run.is_gated() || update.conclusion != Conclusion::Success {
        return Ok(update);
    }
    match blocking_twin(run.host, &run.pull).await.map_err(PullError::from) {
        Ok(None) => Ok(update),
        Ok(Some(other)) => Ok(check::held_by(other, update.summary)),
        Err(error) if run.host.will_retry_after(&error) => Err(error),
        // A token that may not read checks can write none either.
        Err(_) if matches!(check, Check::Forbidden(_)) => Ok(update),
        Err(_) => Ok(check::held_in_doubt(update.summary)),
    }
}

/// Concludes the check with what the review found.
pub async fn conclude_review(
    run: &PullRun<'_>,
    check: &mut Check,
    publication: &Publication,
    setting: &Setting,
) -> Result<(), PullError> {
    let mut update = check::of_report(&publication.reviewed.report, &setting.page());
    if publication.error.is_some() {
        update = check::failed("Review failed: it could not be posted", update.summary, run.is_gated());
    }
    let mut update = held_for_twin(run, check, update).await?;
    if let Some(url) = &publication.applied.url {
        update = check::linked(update, url);
    }
    let own = if let Check::Running(ids) = check { ids.iter().max().copied() } else { None };
    conclude(run, check, &update).await?;
    let is_in_doubt =
        publication.is_repeat && run.host.lease.is_none() && run.is_gated() && update.conclusion != Conclusion::Success;
    if publication.was_overtaken || (is_in_doubt && has_newer_run(run, own).await) {
        // GitHub goes by the check run that started last, which may be that of the run that overtook this one.
        conclude(run, check, &update).await?;
    }
    Ok(())
}

/// Whether another check run of ours started after `own`. If GitHub will not say, one may have.
async fn has_newer_run(run: &PullRun<'_>, own: Option<u64>) -> bool {
    let Some(own) = own else { return false };
    own_runs(run.host, &run.pull, &run.pull.head.sha).await.map_or(true, |runs| runs.iter().any(|other| other.id > own))
}

/// Every conclusion passes through here. Starts the check if it is not running yet.
pub fn conclude<'a>(
    run: &'a PullRun<'_>,
    check: &'a mut Check,
    update: &'a CheckUpdate,
) -> BoxFuture<'a, Result<(), PullError>> {
    Box::pin(async move {
        tracing::debug!(conclusion = ?update.conclusion, title = update.title, "concluding the check");
        start(run, check).await?;
        let (host, pull) = (run.host, &run.pull);
        // A question that is cancelled has no check to conclude, and must not take back the status either.
        let has_status = *check != Check::Running(Vec::new());
        let mut concluded = Ok(());
        if let Check::Running(ids) = check {
            for id in ids {
                concluded = concluded.and(persist(host, || host.client.conclude_check(pull.repo(), *id, update)).await);
            }
        }
        // The status is what branches require, so it is written even if the check could not be.
        if has_status {
            let is_gated = run.fetched_source().is_some() && run.is_gated();
            concluded = concluded.and(persist(host, || status::conclude(run, &pull.head.sha, update, is_gated)).await);
        }
        concluded?;
        if matches!(check, Check::Running(_)) {
            *check = Check::Concluded;
        }
        if let Some(lease) = &run.host.lease {
            lease.set_open_check(None).await?;
        }
        Ok(())
    })
}

/// Concludes a check that is running, ours or inherited, and starts none.
pub async fn cancel(run: &PullRun<'_>, check: &mut Check, update: &CheckUpdate) -> Result<(), PullError> {
    if !matches!(check, Check::Running(_)) {
        *check = Check::Running(inherit(run.host, &run.pull).await?);
    }
    conclude(run, check, update).await
}
