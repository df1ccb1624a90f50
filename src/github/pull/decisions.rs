//! Putting people's decisions into the ledger: from commands, and from threads that they resolved.
//!
//! GitHub has no conditional write for a comment, so two workflow runs can overwrite each other's
//! state. A command is itself a comment, though, so every run looks for those that the ledger
//! lacks. The App stores each as it arrives.

use super::error::PullError;
use super::run::{PullRun, reply_key};
use super::state::{PullState, Roles};
use super::trigger::{CommandComment, Submission};
use crate::findings::ledger::{CommentId, Decided, Ledger, Via};
use crate::findings::reconcile::Row;
use crate::findings::report::FindingId;
use crate::github::api::{Comment, CommentKind};
use crate::github::command::{self, Command};
use crate::github::publish::{OwnThread, PullComments};
use crate::persona::config::{DismissRules, Permission};
use crate::review::{self, Executed, Inputs, Reviewed};

/// The purpose of the reply to a command that decided nothing. Such a command is not tried again.
pub const REFUSED: &str = "dismiss";
/// The purpose of the reply to a dismissal of a finding that had changed since it was shown.
pub const LATE: &str = "late";

/// The report of what was `executed`, with every decision that people have made by now. `before`
/// are the findings as they stood when the run began.
pub async fn report(
    run: &PullRun<'_>,
    state: &mut PullState,
    inputs: &Inputs,
    executed: &Executed,
    before: &[Row],
) -> Reviewed {
    let mut reviewed = review::report(inputs, &state.ledger, executed).await;
    let findings = Vec::from_iter(before.iter().chain(&reviewed.rows));
    let by_command = from_commands(run, state, &findings).await;
    let by_thread = from_threads(run, state, before, &reviewed.rows).await;
    if by_command || by_thread {
        reviewed = review::report(inputs, &state.ledger, executed).await;
    }
    reviewed
        .ledger
        .published
        .show_after(state.comments.newest());
    reviewed.report.total_usage += state.comments.spent_on_replies().total();

    let notes = &mut reviewed.report.notes;
    if let Some(loss) = state.loss() {
        notes.push(format!("This is a full review: {loss}."));
    }
    if reviewed.ledger.is_paused() {
        notes.push("Reviews of new pushes are paused until `/rolecall resume`.".to_owned());
    }
    reviewed
}

/// Records the decisions of this run's command, and of any other whose run was overwritten. True if
/// there were any. An id means the first of `findings` that has it.
pub async fn from_commands(run: &PullRun<'_>, state: &mut PullState, findings: &[&Row]) -> bool {
    let mut commands = Vec::from_iter(run.comment.cloned());
    let own = run.comment.map(|comment| comment.id);
    let others = state.comments.all().filter(|other| Some(other.id) != own);
    let others = others.filter_map(|other| unedited_command(other, &state.comments.login));
    if run.host.job.may_overlap() {
        commands.extend(others);
    } else if state.is_taking_over() {
        // A pull request that was paused under the Action stays paused.
        commands.extend(
            others.filter(|other| {
                matches!(other.invocation.command, Command::Pause | Command::Resume)
            }),
        );
    }
    commands.retain(|comment| !state.comments.has_reply(&reply_key(comment.id, REFUSED)));

    let mut any = false;
    for comment in commands {
        let mut decided = decided_by(&comment, state, findings);
        decided.retain(|what| !is_recorded(&state.ledger, comment.id, what.finding()));
        let is_allowed = match decided.first() {
            None => false,
            // A bot's command gets here only by admission, and a bot has no role to ask about.
            Some(what) if comment.is_by_bot => matches!(what, Decided::Reopen(_)),
            Some(Decided::Dismiss(dismissal)) => {
                let reason = dismissal.reason.as_deref();
                matches!(
                    refusal(run, &mut state.roles, &comment.by, reason).await,
                    Ok(None)
                )
            }
            Some(_) => {
                let role = state
                    .roles
                    .of(&run.host.client, run.pull.repo(), &comment.by);
                role.await >= Some(Permission::Write)
            }
        };
        if !is_allowed {
            continue;
        }
        any = true;
        let at = (written_at(state, &comment), comment.id);
        for what in decided {
            tracing::debug!(
                by = comment.by,
                comment = comment.id,
                finding = what.finding().map(FindingId::as_str),
                "decision"
            );
            state
                .ledger
                .decide(&comment.by, Via::Command, Some(at.clone()), what);
        }
    }
    any
}

/// A person's command, as they wrote it.
fn unedited_command(comment: &Comment, login: &str) -> Option<CommandComment> {
    if !comment.is_unedited() || comment.is_by_bot() {
        return None;
    }
    CommandComment::of(comment, comment.path.is_some(), login).ok()
}

/// A comment that was deleted while its command was queued gets the time of the last decision.
pub fn written_at(state: &PullState, comment: &CommandComment) -> String {
    if let Some(time) = comment
        .review
        .as_ref()
        .and_then(|review| review.at.as_ref())
    {
        return time.clone();
    }
    if let Some(listed) = state.comments.all().find(|listed| listed.id == comment.id)
        && let Some(time) = &listed.created_at
    {
        return time.clone();
    }
    let last = state.ledger.decisions.last();
    last.map(|decision| decision.at.0.clone())
        .unwrap_or_default()
}

pub fn is_recorded(ledger: &Ledger, comment: u64, finding: Option<&FindingId>) -> bool {
    ledger.decisions.iter().any(|known| {
        known.via == Via::Command && known.at.1 == comment && known.what.finding() == finding
    })
}

/// The ids that a command names, or else that of the finding in whose thread it was given.
pub fn named(
    ids: &[FindingId],
    comment: &CommandComment,
    comments: &PullComments,
) -> Vec<FindingId> {
    if ids.is_empty()
        && let Some(thread) = comments.thread_at(comment.thread)
        && let Ok(id) = thread.finding.parse()
    {
        return vec![id];
    }
    ids.to_vec()
}

fn decided_by(comment: &CommandComment, state: &PullState, findings: &[&Row]) -> Vec<Decided> {
    match &comment.invocation.command {
        Command::Dismiss { ids, reason } => {
            let written = match (&comment.review, comment.kind()) {
                (Some(review), _) => place_of(review, state),
                (None, CommentKind::Conversation) => CommentId::Conversation(comment.id),
                (None, CommentKind::Inline) => CommentId::Inline(comment.id),
            };
            named(ids, comment, &state.comments)
                .into_iter()
                .filter_map(|id| findings.iter().find(|one| one.finding.id == id))
                // A dismissal can be delivered late, and covers only what its author saw.
                .filter(|row| row.was_shown_before(&state.ledger.published, written))
                .map(|row| dismissal(row, reason.as_deref()))
                .collect()
        }
        Command::Reopen { ids } => named(ids, comment, &state.comments)
            .into_iter()
            .map(Decided::Reopen)
            .collect(),
        Command::Pause => vec![Decided::Pause],
        Command::Resume => vec![Decided::Resume],
        _ => Vec::new(),
    }
}

/// Where a review stands among the comments, which GitHub numbers apart from it. If rolecall's
/// comment has changed since, the review counts as no later than the last comment before it.
fn place_of(review: &Submission, state: &PullState) -> CommentId {
    let sticky = state.comments.sticky();
    if sticky.is_some_and(|sticky| sticky.updated_at <= review.at)
        && review.commit == state.ledger.published.head
    {
        return CommentId::AfterAll;
    }
    let conversation = state.comments.conversation.iter();
    let earlier = conversation.filter(|comment| comment.created_at < review.at);
    CommentId::Conversation(earlier.map(|comment| comment.id).max().unwrap_or(0))
}

pub fn dismissal(row: &Row, reason: Option<&str>) -> Decided {
    Decided::Dismiss(Box::new(row.dismissal(reason)))
}

/// Resolving the thread of a finding that does not block dismisses it, and unresolving takes that
/// back. True if anyone did either.
async fn from_threads(
    run: &PullRun<'_>,
    state: &mut PullState,
    before: &[Row],
    now: &[Row],
) -> bool {
    let mut decided = Vec::new();
    for thread in state.comments.threads() {
        if let Some((by, what)) = decided_in(&thread, &state.ledger, before, now) {
            decided.push((thread.first.id, by, what));
        }
    }
    let mut any = false;
    for (thread, by, what) in decided {
        if let Decided::Dismiss(dismissal) = &what {
            // GraphQL can give a bot's login without its `[bot]`, and does not say that it is one.
            let settings = run.settings().await;
            if settings.is_ok_and(|settings| settings.bots.has(&by)) {
                continue;
            }
            let reason = dismissal.reason.as_deref();
            let Ok(refusal) = refusal(run, &mut state.roles, &by, reason).await else {
                continue;
            };
            if let Some(why) = refusal {
                // Any author can resolve a thread. One without write permission does not expect
                // that to dismiss, and so needs no explanation.
                let role = state.roles.of(&run.host.client, run.pull.repo(), &by).await;
                if role >= Some(Permission::Write) {
                    // The finding stays open in the comment, so a reply that fails loses nothing.
                    let key = reply_key(thread, REFUSED);
                    let _ = run
                        .publisher(&state.comments)
                        .reply(Some(thread), &key, &why)
                        .await;
                }
                continue;
            }
        }
        state.ledger.decide(&by, Via::Thread, None, what);
        any = true;
    }
    any
}

/// Who has resolved or unresolved `thread` since the ledger last heard of it, and what that means.
/// The login is empty where GitHub does not give it or it does not matter.
fn decided_in(
    thread: &OwnThread<'_>,
    ledger: &Ledger,
    before: &[Row],
    now: &[Row],
) -> Option<(String, Decided)> {
    let row = now
        .iter()
        .find(|one| one.finding.id.as_str() == thread.finding)?;
    let id = &row.finding.id;
    let last = ledger
        .decisions
        .iter()
        .rfind(|one| one.via == Via::Thread && one.what.finding() == Some(id));
    let was_resolved = last.is_some_and(|last| !matches!(last.what, Decided::Reopen(_)));
    let is_resolved = thread.state()?.is_resolved;
    if was_resolved == is_resolved {
        return None;
    }
    if !is_resolved {
        return Some((String::new(), Decided::Reopen(id.clone())));
    }

    let resolver = thread.resolved_by_person()?;
    if !row.is_open() {
        return None;
    }
    if ledger.published.closed.contains_key(id) {
        return Some((String::new(), Decided::AlreadyResolved(id.clone())));
    }
    // People also resolve a thread because they have rewritten its lines, and that says nothing of
    // what the lines have become.
    let earlier = before.iter().find(|one| one.finding.id == *id);
    if row.finding.blocks || earlier.is_some_and(|earlier| earlier.is_lost) {
        return None;
    }
    let reason = last_words(thread, resolver);
    Some((resolver.to_owned(), dismissal(row, reason)))
}

/// The last thing that `login` said in the thread, other than a command.
pub fn last_words<'a>(thread: &OwnThread<'a>, login: &str) -> Option<&'a str> {
    thread
        .replies()
        .filter(|reply| reply.is_by(login))
        .map(|reply| reply.body().trim())
        .filter(|body| command::find(body).is_none())
        .last()
}

/// Why the `dismiss` config does not let `login` dismiss with `reason`, if it does not. It holds
/// for a command and a resolved thread alike.
pub async fn refusal(
    run: &PullRun<'_>,
    roles: &mut Roles,
    login: &str,
    reason: Option<&str>,
) -> Result<Option<String>, PullError> {
    let rules = &run.settings().await?.dismiss;
    let role = roles.of(&run.host.client, run.pull.repo(), login).await;
    if role < Some(rules.by) || (!rules.author && run.pull.is_by(login)) {
        return Ok(Some(who_may_dismiss(rules)));
    }
    if rules.reason && reason.is_none_or(|reason| reason.trim().is_empty()) {
        let why =
            "Not dismissed. This repository asks for a reason: `/rolecall dismiss ID REASON`.";
        return Ok(Some(why.to_owned()));
    }
    Ok(None)
}

fn who_may_dismiss(rules: &DismissRules) -> String {
    let role = rules.by;
    let above = if role == Permission::Admin {
        ""
    } else {
        " or a higher one"
    };
    let but = if rules.author {
        ""
    } else {
        ", other than the pull request's author,"
    };
    format!(
        "Not dismissed. In this repository, only someone with the `{role}` role{above}{but} can \
         dismiss a finding."
    )
}
