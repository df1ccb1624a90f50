//! Setting up the engine for a pull request, whether for a review, an answer or a fix.

use futures::future::{BoxFuture, join_all};
use futures::{join, try_join};

use super::check::Check;
use super::error::PullError;
use super::host::{BudgetGrant, Host};
use super::linked_issues::LinkedIssues;
use super::run::PullRun;
use super::source::Source;
use super::transcript;
use crate::findings::ledger::Ledger;
use crate::findings::reconcile::Row;
use crate::github::api::{Client, Comment, GithubError, PullRequest, Thread};
use crate::github::publish::{PullComments, check};
use crate::model::mcp;
use crate::persona::contract::{Budget, TaskKind};
use crate::review::context::{self, Evidence};
use crate::review::{self, Control, Executed, Inputs, Request, Selection, Subject};
use crate::util::filter::PathFilter;
use crate::util::limits::github::EVIDENCE_CHECKS;
use crate::util::secrets;

/// Who is to look at a pull request, and at what.
#[derive(Clone)]
pub struct ReviewScope {
    pub selection: Selection,
    pub task: Option<TaskKind>,
    pub focus: Option<String>,
    pub paths: PathFilter,
    pub full: bool,
    pub discussion: bool,
    /// A person asked for it: by a command, with the check's "Re-run", or on the command line.
    pub is_requested: bool,
    /// The question is a plain reply in a thread, which may need no answer.
    pub is_plain_reply: bool,
}

impl ReviewScope {
    pub fn of(selection: Selection) -> Self {
        Self {
            selection,
            task: None,
            focus: None,
            paths: PathFilter::default(),
            full: false,
            discussion: false,
            is_requested: false,
            is_plain_reply: false,
        }
    }

    pub(super) fn is_question(&self) -> bool {
        matches!(self.selection, Selection::Question(_))
    }
}

/// What GitHub knows of the change besides its code. A review goes on without any part of it that
/// cannot be read.
#[derive(Default)]
pub struct Background {
    evidence: Vec<Evidence>,
    linked: LinkedIssues,
}

/// A sentence that says which of the App's spending caps is used up.
pub struct OverCap(pub String);

/// Starts the `check`, if there is to be one, and reads all that a review needs, side by side.
pub async fn gather(
    run: &PullRun<'_>,
    comments: &mut PullComments,
    check: Option<&mut Check<'_>>,
) -> Result<Background, PullError> {
    tokio::task::spawn_blocking(|| {
        secrets::compile_patterns();
        context::compile_patterns();
    });
    let cancel = &run.control.cancel;
    // Only a review that is published acts on which threads are resolved.
    let with_states = check.is_some();
    let start = async {
        match check {
            Some(check) => check.start().await,
            None => Ok(()),
        }
    };
    let (started, source, background, threads) = join!(
        start,
        run.source(),
        cancel.run_until_cancelled(background(run.host, &run.pull)),
        cancel.run_until_cancelled(threads(&run.host.client, &run.pull, with_states)),
    );
    let (Some(background), Some(threads)) = (background, threads) else {
        return Err(PullError::Cancelled);
    };
    started?;
    source?;
    (comments.inline, comments.states) = threads?;
    Ok(background)
}

fn background<'a>(host: &'a Host, pull: &'a PullRequest) -> BoxFuture<'a, Background> {
    Box::pin(async move {
        let (annotations, linked) = join!(
            annotations(&host.client, pull),
            LinkedIssues::read(&host.client, pull)
        );
        let mut evidence = host.evidence.clone();
        evidence.extend(annotations);
        Background { evidence, linked }
    })
}

/// What the head's failed checks say of its lines.
async fn annotations(client: &Client, pull: &PullRequest) -> Vec<Evidence> {
    let repo = pull.repo();
    let mut runs = client
        .check_runs(repo, &pull.head.sha)
        .await
        .unwrap_or_default();
    // Only the newest run of each name counts: the one before it may have failed by chance.
    runs.sort_by(|a, b| a.name.cmp(&b.name).then(b.id.cmp(&a.id)));
    runs.dedup_by(|older, newest| older.name == newest.name);
    runs.retain(|run| run.name != check::NAME && run.failed_with_annotations());
    runs.truncate(EVIDENCE_CHECKS);
    let answers = join_all(runs.iter().map(|run| client.annotations(repo, run.id))).await;

    let mut evidence = Vec::new();
    for (run, annotations) in runs.iter().zip(answers) {
        for annotation in annotations.unwrap_or_default() {
            if let Some(line) = annotation.start_line
                && let Some(message) = annotation.message
            {
                evidence.push(Evidence {
                    source: run.name.clone(),
                    path: annotation.path,
                    line,
                    message,
                });
            }
        }
    }
    evidence
}

/// The inline comments, and `with_states` whether each thread is resolved. Only the comments are
/// essential.
async fn threads(
    client: &Client,
    pull: &PullRequest,
    with_states: bool,
) -> Result<(Vec<Comment>, Vec<Thread>), GithubError> {
    let states = async {
        if with_states && pull.has_threads() {
            Ok(client
                .threads(pull.repo(), pull.number)
                .await
                .unwrap_or_default())
        } else {
            Ok(Vec::new())
        }
    };
    try_join!(client.inline_comments(pull), states)
}

/// Reserves the run's budget and reads the change. A command that meets a cap is told so.
pub fn prepare<'a>(
    run: &'a PullRun<'_>,
    comments: &'a PullComments,
    scope: &'a ReviewScope,
    background: &'a Background,
) -> BoxFuture<'a, Result<Result<Inputs, OverCap>, PullError>> {
    Box::pin(async move {
        let source = run.source().await?;
        let is_free = scope.selection == Selection::Nobody;
        let grant = if is_free {
            BudgetGrant::Within(Budget::default())
        } else {
            let budget = source.catalog.settings.budget;
            run.host.job.reserve(run.pull.is_fork(), budget).await?
        };
        let budget_cap = match grant {
            BudgetGrant::Within(cap) => cap,
            BudgetGrant::OverCap(why) => {
                if run.comment.is_some() {
                    let text = format!("Not now: {}", run.sanitiser().inline(&why));
                    run.reply(comments, "cap", &text).await?;
                }
                return Ok(Err(OverCap(why)));
            }
        };
        let request = Request {
            cumulative: !scope.is_question(),
            budget_cap,
            ..request(run.host, &run.pull, comments, scope, source, background)
        };
        let models = run.models(is_free).await?;
        let inputs = review::prepare(request, models, run.control.clone()).await?;
        Ok(Ok(inputs))
    })
}

/// Reads the change only to work out what a ledger says of it. No model can be called with these.
pub async fn for_showing(run: &PullRun<'_>, comments: &PullComments) -> Result<Inputs, PullError> {
    let scope = ReviewScope::of(Selection::Nobody);
    let source = run.source().await?;
    let background = Background::default();
    let request = Request {
        cumulative: true,
        ..request(run.host, &run.pull, comments, &scope, source, &background)
    };
    let models = run.models(true).await?;
    Ok(Box::pin(review::prepare(request, models, Control::default())).await?)
}

pub fn request(
    host: &Host,
    pull: &PullRequest,
    comments: &PullComments,
    scope: &ReviewScope,
    source: &Source,
    background: &Background,
) -> Request {
    let mut notes = background.linked.notes.clone();
    if let Some(author) = &pull.user {
        notes.extend(source.catalog.settings.skip.near_miss(&author.login));
    }
    let subject = Subject {
        title: pull.title.clone(),
        description: pull.body.clone().unwrap_or_default(),
        discussion: transcript::of_discussion(comments),
        share_discussion: scope.discussion,
        paths: scope.paths.clone(),
        evidence: background.evidence.clone(),
        issues: background.linked.issues.clone(),
        notes,
        ..Subject::new(
            host.repository.clone(),
            source.merge_base.clone(),
            pull.head.sha.clone(),
        )
    };
    Request {
        selection: scope.selection.clone(),
        task: scope.task,
        focus: scope.focus.clone(),
        full: scope.full,
        is_requested: scope.is_requested,
        is_plain_reply: scope.is_plain_reply,
        mcp: mcp::granted(
            &host.operator.config.mcp,
            Some(&pull.repo().to_string()),
            pull.is_fork(),
        ),
        resume: host.resume.clone(),
        ..Request::new(source.catalog.clone(), subject)
    }
}

/// The findings and failed checklist items of earlier runs, as they stand on this head.
pub async fn known_findings(inputs: &Inputs, ledger: &Ledger) -> Vec<Row> {
    if ledger.readings.is_empty() {
        return Vec::new();
    }
    let reviewed = review::report(inputs, ledger, &Executed::default()).await;
    reviewed.rows
}
