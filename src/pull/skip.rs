//! The config's `skip`: pull requests that are not reviewed unless someone asks.

use super::check::{self, Check};
use super::run::PullRun;
use super::trigger::Push;
use super::{Handled, Host, PullError};
use crate::config::SkipRules;
use crate::diff::ObjectId;
use crate::github::{CheckRun, CheckUpdate, Conclusion, PullRequest, Repo};
use crate::ledger::Ledger;
use crate::operator::Operator;
use crate::publish;

/// How the title of a skip's check starts. A later run reads it back, since a skip leaves no comment.
const BY_AUTHOR: &str = "Skipped: every push is by";
const BY_BRANCH: &str = "Skipped: its base is";
const BY_LABEL: &str = "Skipped: it has the label";
const BY_TITLE: &str = "Skipped: its title matches";

#[derive(Debug)]
pub enum SkipReason {
    Author(String),
    Branch(String),
    Label(String),
    Title(String),
}

impl SkipReason {
    fn title(&self) -> String {
        match self {
            Self::Author(login) => format!("{BY_AUTHOR} {login}"),
            Self::Branch(branch) => format!("{BY_BRANCH} {branch}"),
            Self::Label(label) => format!("{BY_LABEL} {label}"),
            Self::Title(pattern) => format!("{BY_TITLE} {pattern}"),
        }
    }

    /// Whoever opens a pull request sets its title, and often its labels, so those must not pass a gate.
    fn update(&self, is_gated: bool) -> CheckUpdate {
        let (key, remedy) = match self {
            Self::Author(_) => ("authors", "Comment"),
            Self::Branch(_) => ("branches", "Comment"),
            Self::Label(_) => ("labels", "Take the label off, or comment"),
            Self::Title(_) => ("titles", "Change the title, or comment"),
        };
        let conclusion = match self {
            Self::Author(_) | Self::Branch(_) => Conclusion::Success,
            Self::Label(_) | Self::Title(_) => publish::check::unless(is_gated, Conclusion::ActionRequired),
        };
        let summary = format!(
            "The config's `skip.{key}` covers this pull request. {remedy} `/rolecall review` to have it reviewed."
        );
        publish::check::update(conclusion, &self.title(), summary)
    }
}

/// Why the config skips this pull request, if it does.
pub async fn reason(run: &PullRun<'_>, skip: &SkipRules) -> Option<SkipReason> {
    if skip.is_empty() || is_overruled(&run.host.operator) {
        return None;
    }
    match run.pull.user.as_ref().map(|user| &user.login).filter(|login| skip.has_author(login)) {
        Some(login) if made_every_push(run, login).await => Some(SkipReason::Author(login.clone())),
        _ => by_branch_label_or_title(skip, &run.pull),
    }
}

fn is_overruled(operator: &Operator) -> bool {
    operator.sets_gate() || !operator.config.required.is_empty()
}

fn by_branch_label_or_title(skip: &SkipRules, pull: &PullRequest) -> Option<SkipReason> {
    let branch = skip.has_branch(&pull.base.branch).then(|| SkipReason::Branch(pull.base.branch.clone()));
    let label =
        || pull.labels.iter().find(|label| skip.has_label(&label.name)).map(|it| SkipReason::Label(it.name.clone()));
    branch.or_else(label).or_else(|| skip.title_pattern(&pull.title).map(|it| SkipReason::Title(it.to_owned())))
}

/// Anyone can put any name on a commit, so only a push's event says who made it. The check on the commit before
/// vouches for the pushes before. If an event was missed, there is no such check.
async fn made_every_push(run: &PullRun<'_>, login: &str) -> bool {
    let vouched_for = match run.push.filter(|push| push.after == run.pull.head.sha) {
        Some(push) if push.by != login => return false,
        Some(Push { before: None, .. }) => return true,
        Some(Push { before: Some(before), .. }) => before,
        None => &run.pull.head.sha,
    };
    let runs = check::own_runs(run.host, &run.pull, vouched_for).await.unwrap_or_default();
    runs.iter().any(|run| run.title().starts_with(BY_AUTHOR))
}

/// Concludes the check with the reason. `None` if the pull request has to be reviewed after all.
pub async fn conclude(
    run: &PullRun<'_>,
    check: &mut Check,
    skip: &SkipRules,
    reason: &SkipReason,
) -> Result<Option<Handled>, PullError> {
    tracing::debug!(?reason, "skipping");
    let update = check::held_for_twin(run, check, reason.update(run.is_gated())).await?;
    check::conclude(run, check, &update).await?;
    if let SkipReason::Label(_) | SkipReason::Title(_) = reason {
        // An edit that came before this check was concluded found no skip to end.
        let now = run.host.client.pull_request(run.pull.repo(), run.pull.number).await?;
        if run.pull.has_same_change(&now) && by_branch_label_or_title(skip, &now).is_none() {
            check::start(run, check).await?;
            return Ok(None);
        }
    }
    Ok(Some(Handled::noting(reason.title())))
}

/// Whether the last word on `head` is a skip by label or title. Most such edits have nothing to do with rolecall, so
/// this takes one request, and in the App none for a head that has been reviewed.
pub async fn waits_for_edit(host: &Host, repo: &Repo, number: u64, head: &ObjectId) -> Result<bool, PullError> {
    if let Some(lease) = &host.lease
        && let Ok(ledger) = Ledger::decode(&lease.ledger().await?.unwrap_or_default())
        && ledger.published.is_for(head)
        && !check::is_open(host).await?
    {
        return Ok(false);
    }
    let runs = host.client.check_runs(repo, head).await?;
    // One that is in progress may be this very job's, from an earlier attempt.
    let concluded = runs.iter().filter(|run| check::is_for(run, number) && run.conclusion.is_some());
    let is_skip = |run: &CheckRun| run.title().starts_with(BY_LABEL) || run.title().starts_with(BY_TITLE);
    let Some(newest) = concluded.clone().max_by_key(|run| run.id) else { return Ok(false) };
    // A command that ran one persona leaves the others waiting behind the skip.
    Ok(is_skip(newest)
        || (newest.conclusion.as_deref() == Some("action_required") && concluded.into_iter().any(is_skip)))
}
