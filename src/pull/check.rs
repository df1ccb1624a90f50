//! The life of one check run. One that is left in progress blocks a merge for good, so each is concluded.

use std::collections::BTreeMap;

use super::visit::Visit;
use super::{Host, PullError, Workflow};
use crate::diff::ObjectId;
use crate::github::{CheckRun, CheckUpdate, GithubError, PullRequest, write_once};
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

/// Ours on `head`, for this pull request.
pub async fn own_runs(host: &Host, pull: &PullRequest, head: &ObjectId) -> Result<Vec<CheckRun>, GithubError> {
    let mut runs = host.client.check_runs(pull.repo(), head).await?;
    runs.retain(|run| run.name == NAME && run.external_id.as_deref().and_then(pull_number) == Some(pull.number));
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

pub async fn start(host: &Host, pull: &PullRequest) -> Result<Check, PullError> {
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

async fn finish(host: &Host, pull: &PullRequest, run: u64, update: &CheckUpdate) -> Result<(), GithubError> {
    let mut pauses = CONCLUSION_PAUSES.into_iter().filter(|_| !host.will_retry());
    loop {
        match (host.client.conclude_check(pull.repo(), run, update).await, pauses.next()) {
            (Err(error), Some(pause)) if error.is_in_doubt() => tokio::time::sleep(pause).await,
            (result, _) => return result,
        }
    }
}

/// Another open pull request with the same head, whose own last result blocks it.
pub async fn blocking_twin(host: &Host, pull: &PullRequest) -> Option<u64> {
    let mut runs = host.client.check_runs(pull.repo(), &pull.head.sha).await.ok()?;
    runs.retain(|run| run.name == NAME && run.conclusion.as_deref().is_some_and(|ending| ending != "cancelled"));
    runs.sort_by_key(|run| run.id);
    let numbered = runs.into_iter().filter_map(|run| Some((pull_number(run.external_id.as_deref()?)?, run)));
    for (number, last) in numbered.collect::<BTreeMap<u64, CheckRun>>() {
        if number != pull.number && last.blocks() && !last.title().starts_with(check::HELD) {
            let twin = host.client.pull_request(pull.repo(), number).await.ok();
            if twin.is_none_or(|twin| twin.is_open() && twin.head.sha == pull.head.sha) {
                return Some(number);
            }
        }
    }
    None
}

impl Visit<'_> {
    /// Starts the check if it is not running yet.
    pub async fn conclude(&mut self, update: &CheckUpdate) -> Result<(), PullError> {
        if !matches!(self.check, Check::Running(_) | Check::Forbidden(_)) {
            self.check = start(self.host, &self.pull).await?;
        }
        match &self.check {
            Check::Running(runs) => {
                for run in runs {
                    finish(self.host, &self.pull, *run, update).await?;
                }
            }
            Check::Forbidden(warning) if !self.warnings.contains(warning) => self.warnings.push(warning.clone()),
            _ => {}
        }
        if let Some(lease) = &self.host.lease {
            lease.set_open_check(None).await?;
        }
        self.check = Check::Concluded;
        Ok(())
    }

    /// Cancels a check that is running, ours or inherited, and starts none.
    pub async fn cancel_check(&mut self, why: &str) -> Result<(), PullError> {
        if !matches!(self.check, Check::Running(_)) {
            self.check = Check::Running(inherit(self.host, &self.pull).await?);
        }
        self.conclude(&check::cancelled(why)).await
    }
}
