//! The App's first run on a pull request that the Action has reviewed.
//!
//! Anyone with write access can edit the Action's comment. So the App takes only findings from it,
//! which can close a gate and never open one, and reads the whole change itself. A dismissal comes
//! from the command that gave it, and the finding's thread says which code that was about.

use std::collections::BTreeMap;

use futures::future::BoxFuture;

use super::decisions::{self, LATE, REFUSED};
use super::error::PullError;
use super::run::{PullRun, reply_key};
use super::state::PullState;
use super::trigger::CommandComment;
use super::{inputs, own_checks};
use crate::findings::ledger::{Blockers, FindingList, FindingStatus, Ledger, Remnant, Via};
use crate::findings::reconcile::{FindingState, Row};
use crate::findings::report::{FindingId, Origin, code_digest};
use crate::github::api::Comment;
use crate::github::command::Command;
use crate::github::publish::{ACTIONS_LOGIN, OwnThread, remnant_of, sticky};
use crate::persona::config::Permission;
use crate::review::{self, Inputs};

/// What the Action's comment says, none of which is proof.
#[derive(Default)]
struct Told {
    ledger: Ledger,
    list: FindingList,
}

impl Told {
    fn by(comment: Option<&Comment>) -> Self {
        let body = comment.map_or("", Comment::body);
        Self {
            ledger: sticky::ledger(body).ok().flatten().unwrap_or_default(),
            list: sticky::findings(body).unwrap_or_default(),
        }
    }

    fn is_dismissed(&self, id: &FindingId) -> bool {
        let published = &self.ledger.published;
        let mut dismissals = self.ledger.dismissals().into_iter();
        match self.list.status_of(id) {
            Some(status) => matches!(status, FindingStatus::Dismissed { .. }),
            None => dismissals.any(|(_, dismissal)| published.row_of(&dismissal.finding) == id),
        }
    }
}

/// Gives an empty ledger the Action's findings, and the dismissals that can be shown to be real.
pub fn take<'a>(
    run: &'a PullRun<'_>,
    state: &'a mut PullState,
) -> BoxFuture<'a, Result<(), PullError>> {
    Box::pin(async move {
        if !state.comments.follows_action || !state.ledger.readings.is_empty() {
            return Ok(());
        }
        let client = &run.host.client;
        state.read_threads_if_lost(client, &run.pull).await?;
        if !state.is_taking_over() {
            return Ok(());
        }
        if state.comments.states.is_empty() && run.pull.has_threads() {
            state.comments.states = client
                .threads(run.pull.repo(), run.pull.number)
                .await
                .unwrap_or_default();
        }
        let inputs = inputs::for_showing(run, &state.comments).await?;
        let told = Told::by(state.action_comment.as_ref());
        let told_rows = inputs::known_findings(&inputs, &told.ledger).await;
        let recorded = recorded_blockers(run, &told).await;

        let mut remnants = recorded.remnants;
        remnants.extend(told_findings(&told, &told_rows));
        remnants.extend(threaded_findings(&inputs, state, &told).await);
        let mut remnants = Remnant::one_of_each(remnants);
        state.ledger.has_lost_blockers |= remnants.len() < recorded.count;

        let mut commands = BTreeMap::new();
        for remnant in &mut remnants {
            let thread = state.comments.thread_of(&remnant.id);
            remnant.is_as_first_shown = thread.is_some_and(|thread| thread.code == remnant.code);
            if let Some(command) = dismissing_command(run, state, remnant).await?
                && !has_ended(&command, &remnant.id, &told, &told_rows)
                && let Some(thread) = state.comments.thread_of(&remnant.id)
            {
                keep_to_thread(remnant, &thread);
                commands.insert(remnant.id.clone(), command);
            }
        }
        review::restore(&inputs, &mut state.ledger, &remnants).await;
        for row in inputs::known_findings(&inputs, &state.ledger).await {
            settle(state, &row, commands.get(&row.finding.id), &told);
        }
        Ok(())
    })
}

/// What blocked at the Action's last review. Unlike its comment, its check cannot be edited.
async fn recorded_blockers(run: &PullRun<'_>, told: &Told) -> Blockers {
    let mut heads = vec![&run.pull.head.sha];
    heads.extend(run.push.and_then(|push| push.before.as_ref()));
    heads.extend(&told.list.head);
    heads.dedup();
    for head in heads {
        let runs = own_checks::named(run.host, run.pull.repo(), head).await;
        let mut runs = runs.unwrap_or_default();
        runs.retain(|check| {
            check.is_by(ACTIONS_LOGIN) && own_checks::number_of(check) == Some(run.pull.number)
        });
        if let Some(blockers) = own_checks::blockers_of(&runs) {
            return blockers;
        }
    }
    Blockers::default()
}

/// The open and dismissed findings of the comment. `rows` are those of its ledger on this head.
fn told_findings(told: &Told, rows: &[Row]) -> Vec<Remnant> {
    let mut findings = Vec::new();
    for row in rows {
        let is_live = row.is_open() || matches!(row.state, FindingState::Dismissed { .. });
        // A checklist item has no claim, and its persona writes it anew.
        let Some(first) = row.claims.first() else {
            continue;
        };
        let mut finding = row.finding.clone();
        // The lines that such a row shows are only a guess, and the list has those that it had.
        if row.is_lost && told.list.open.iter().any(|listed| listed.id == finding.id) {
            continue;
        }
        if row.is_lost
            && let Some((_, claim)) = told.ledger.claims().find(|(_, one)| one.key == first.key)
        {
            finding.quote.clone_from(&claim.code.text);
        }
        if is_live {
            findings.push(finding);
        }
    }
    findings.extend(told.list.open.iter().cloned());
    findings.retain(|finding| finding.origin == Origin::Introduced);
    findings.iter().map(Remnant::from).collect()
}

/// The findings of the threads that were not told of a fix. The comment's word that one was fixed
/// counts only if its lines are really gone, and the ledger then notes it as closed.
async fn threaded_findings(inputs: &Inputs, state: &mut PullState, told: &Told) -> Vec<Remnant> {
    let shown: Vec<Remnant> = state
        .comments
        .threads()
        .filter(|thread| !thread.is_said_to_be_closed())
        .filter_map(|thread| remnant_of(&thread))
        .collect();
    let mut remnants = Vec::new();
    for remnant in shown {
        let is_told_fixed = told.list.status_of(&remnant.id) == Some(&FindingStatus::Fixed);
        if is_told_fixed && !review::has_its_lines(inputs, &remnant).await {
            state.ledger.published.closed.insert(remnant.id, None);
        } else {
            remnants.push(remnant);
        }
    }
    remnants
}

/// The last command that dismissed the finding, unless it was reopened since. Neither that command
/// nor the thread that ties it to the finding's code may have been edited.
async fn dismissing_command(
    run: &PullRun<'_>,
    state: &mut PullState,
    remnant: &Remnant,
) -> Result<Option<CommandComment>, PullError> {
    let PullState {
        comments, roles, ..
    } = state;
    let Some(thread) = comments.thread_of(&remnant.id) else {
        return Ok(None);
    };
    if thread.first.is_edited() || thread.code != remnant.code {
        return Ok(None);
    }
    let mut later: Vec<&Comment> = comments
        .all()
        .filter(|comment| comment.created_at >= thread.first.created_at)
        .collect();
    later.sort_by_key(|comment| (&comment.created_at, comment.id));
    for comment in later.into_iter().rev() {
        let Ok(command) = CommandComment::of(comment, comment.path.is_some(), &comments.login)
        else {
            continue;
        };
        let (Command::Dismiss { ids, .. } | Command::Reopen { ids }) = &command.invocation.command
        else {
            continue;
        };
        if !decisions::named(ids, &command, comments).contains(&remnant.id) {
            continue;
        }
        if let Command::Dismiss { reason, .. } = &command.invocation.command {
            let was_refused = [REFUSED, LATE]
                .iter()
                .any(|purpose| comments.has_reply(&reply_key(command.id, purpose)));
            if was_refused || command.is_by_bot || !comment.is_unedited() {
                continue;
            }
            let refusal = decisions::refusal(run, roles, &command.by, reason.as_deref()).await?;
            if refusal.is_none() {
                return Ok(Some(command));
            }
        } else if command.is_by_bot {
            if run.settings().await?.bots.has(&command.by) {
                break;
            }
        } else {
            let role = roles.of(&run.host.client, run.pull.repo(), &command.by);
            if role.await >= Some(Permission::Write) {
                break;
            }
        }
    }
    Ok(None)
}

/// Whether the Action took this dismissal, and would have the finding open again on this head. It
/// knows the evidence and the surroundings of the lines, which a thread does not.
fn has_ended(command: &CommandComment, id: &FindingId, told: &Told, rows: &[Row]) -> bool {
    decisions::is_recorded(&told.ledger, command.id, Some(id))
        && rows
            .iter()
            .any(|row| row.finding.id == *id && row.is_open())
}

/// A dismissal covers a repeat of the same words, so an edit of the comment must not be able to put
/// other words under it, or move it to a copy of its lines.
fn keep_to_thread(remnant: &mut Remnant, thread: &OwnThread<'_>) {
    let Some(shown) = remnant_of(thread) else {
        return;
    };
    if !has_words(&shown.description, &remnant.description) {
        remnant.description.clone_from(&shown.description);
    }
    if let Some(finding) = &mut remnant.finding {
        finding
            .also
            .retain(|also| has_words(&shown.description, &also.description));
    }
    if shown.line > 0 {
        remnant.line = shown.line;
    }
}

/// Whether `markdown` has each word of `text`, in order. Escaping adds words and signs of its own.
fn has_words(markdown: &str, text: &str) -> bool {
    let mut shown = words(markdown);
    words(text).all(|word| shown.any(|other| other == word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// Dismisses a finding that was taken over by its `command`, or else notes that it is open again.
fn settle(state: &mut PullState, row: &Row, command: Option<&CommandComment>, told: &Told) {
    let id = &row.finding.id;
    let thread = state.comments.thread_of(id);
    let is_tied = thread.as_ref().is_some_and(|thread| ties(thread, row));
    // Resolving dismisses what does not block. GitHub says who did, so that is decided as ever.
    let is_resolved = thread.is_some_and(|thread| thread.resolved_by_person().is_some());
    let is_waved_off = is_resolved && is_tied && !row.finding.blocks;
    if let Some(command) = command
        && let Command::Dismiss { reason, .. } = &command.invocation.command
        && is_tied
    {
        let at = (decisions::written_at(state, command), command.id);
        let dismissal = decisions::dismissal(row, reason.as_deref());
        state
            .ledger
            .decide(&command.by, Via::Command, Some(at), dismissal);
    } else if told.is_dismissed(id) && !is_waved_off {
        // People last saw it closed, so its thread is told that it is back.
        state.ledger.published.closed.insert(id.clone(), None);
    }
}

/// Whether `row` is still on the lines that its thread was opened for.
fn ties(thread: &OwnThread<'_>, row: &Row) -> bool {
    let path = thread.first.path.as_deref().unwrap_or_default();
    !row.is_lost && code_digest(row.finding.severity, path, &row.finding.quote) == thread.code
}

/// Says why each finding is open that was dismissed under the Action, until someone decides on it.
pub fn notes(state: &PullState, rows: &[Row]) -> Vec<String> {
    let told = Told::by(state.action_comment.as_ref());
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for row in rows.iter().filter(|row| row.is_open()) {
        let id = &row.finding.id;
        let mut decisions = state.ledger.decisions.iter();
        let is_decided = decisions.any(|one| {
            one.what.finding() == Some(id) && (one.via == Via::Command || one.dismissal().is_some())
        });
        if is_decided || !told.is_dismissed(id) {
            continue;
        }
        let thread = state.comments.thread_of(id);
        let reason = match thread.filter(|thread| thread.first.is_by(ACTIONS_LOGIN)) {
            None => "no thread ties the dismissal to its code",
            Some(thread) if thread.first.is_edited() => "its thread was edited",
            Some(thread) if !ties(&thread, row) => "its code has changed",
            Some(_) => {
                "no unedited command, by someone who may dismiss, covers its code as it is now"
            }
        };
        by_reason.entry(reason).or_default().push(id);
    }
    let mut notes = Vec::new();
    for (reason, ids) in by_reason {
        notes.push(format!(
            "Dismissed in the Action's comment, which people can edit, and open again because \
             {reason}: `{}`. Dismiss it again if it is wrong.",
            ids.join("`, `")
        ));
    }
    notes
}

/// Folds the Action's comment away as outdated, just before the App's first takes its place. Its
/// words and its state stay as they are.
pub async fn hide_action_comment(run: &PullRun<'_>, state: &PullState) {
    let own = state.comments.sticky();
    if own.is_none_or(|own| sticky::findings(own.body()).is_none())
        && let Some(comment) = &state.action_comment
        && let Some(node_id) = &comment.node_id
        && let Err(error) = run.host.client.hide_comment(node_id).await
    {
        tracing::warn!(%error, "the Action's comment was not hidden");
    }
}
