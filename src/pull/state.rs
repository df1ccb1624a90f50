//! Loading and saving what is remembered of a pull request: in the App's database, or else in rolecall's own comment.

use std::collections::HashMap;

use futures::{TryFutureExt, try_join};

use super::run::PullRun;
use super::trigger::Trigger;
use super::{Host, PullError, check};
use crate::config::Permission;
use crate::diff::ObjectId;
use crate::github::{Client, Comment, CommentKind, GithubError, PullRequest, Repo};
use crate::ledger::Ledger;
use crate::limits::github::{MERGES, STATE_BYTES};
use crate::limits::server::STORED_LEDGER_BYTES;
use crate::publish::{Posted, sticky};
use crate::review::Control;

pub struct PullState {
    pub posted: Posted,
    pub ledger: Ledger,
    /// Why the stored ledger could not be used.
    pub note: Option<String>,
    /// The role in the repository of each login that was asked about.
    pub roles: HashMap<String, Option<Permission>>,
}

pub async fn open<'a>(
    host: &'a Host,
    control: Control,
    (repo, number): (&Repo, u64),
    trigger: Option<&'a Trigger>,
) -> Result<(PullRun<'a>, PullState), PullError> {
    let token = host.client.token().await?;
    let mut posted = Posted { login: host.login.clone().unwrap_or_default(), ..Posted::default() };
    let expects_comments = trigger.and_then(|trigger| trigger.expected.as_ref()).is_none_or(|pull| pull.has_comments);
    let listing = conversation(&host.client, (repo, number), &posted);
    let (pull, listed) = pull_and_comments(&host.client, (repo, number), expects_comments, listing).await?;
    if let Some(listed) = listed {
        (posted.conversation, posted.login) = listed;
    }
    let stored = match &host.lease {
        Some(lease) => {
            lease.reading(&pull.head.sha);
            lease.ledger().await?.unwrap_or_default()
        }
        None => in_comment(&posted).to_owned(),
    };
    let (ledger, note) = match Ledger::decode(&stored) {
        Ok(ledger) => (ledger, None),
        Err(error) => (Ledger::default(), (!stored.is_empty()).then(|| format!("This is a full review: {error}."))),
    };
    let run = PullRun::new(host, control, trigger.and_then(Trigger::comment), pull, token);
    Ok((run, PullState { posted, ledger, note, roles: HashMap::new() }))
}

/// Reads the pull request and a `listing` of its comments side by side. If none are `expected`, the listing waits for
/// the pull request's own count, and is left out if that agrees.
pub async fn pull_and_comments<T>(
    client: &Client,
    (repo, number): (&Repo, u64),
    expected: bool,
    listing: impl Future<Output = Result<T, GithubError>>,
) -> Result<(PullRequest, Option<T>), GithubError> {
    if expected {
        return try_join!(client.pull_request(repo, number), listing.map_ok(Some));
    }
    let pull = client.pull_request(repo, number).await?;
    let listed = if pull.has_comments() { Some(listing.await?) } else { None };
    Ok((pull, listed))
}

/// The conversation as it is now, and the login by which our own comments in it are known.
pub async fn conversation(
    client: &Client,
    (repo, number): (&Repo, u64),
    posted: &Posted,
) -> Result<(Vec<Comment>, String), GithubError> {
    try_join!(client.comments(repo, number, CommentKind::Conversation), posted.ask_login(client))
}

/// A first review that a push cut short has no comment, so it left its readings in its cancelled check.
pub async fn take_over_from(run: &PullRun<'_>, state: &mut PullState, previous_head: &ObjectId) {
    if run.host.lease.is_some() || state.posted.sticky().is_some() {
        return;
    }
    // Without them the work is only done again.
    let checks = check::own_runs(run.host, &run.pull, previous_head).await.unwrap_or_default();
    let left = checks.iter().filter_map(|check| Some((check.id, Ledger::decode(sticky::state(check.summary())).ok()?)));
    if let Some((_, ledger)) = left.max_by_key(|(id, _)| *id) {
        state.ledger = ledger;
    }
}

fn in_comment(posted: &Posted) -> &str {
    posted.sticky().map_or("", |comment| sticky::state(comment.body()))
}

/// Takes a newer listing of the conversation, and with it whatever another run has saved there since. True if one has.
/// The App's queue runs one job of a pull request at a time; workflows run side by side.
pub fn take_conversation(host: &Host, state: &mut PullState, listed: (Vec<Comment>, String)) -> bool {
    let before = in_comment(&state.posted).to_owned();
    (state.posted.conversation, state.posted.login) = listed;
    let now = Some(in_comment(&state.posted)).filter(|now| host.lease.is_none() && *now != before);
    let Some(mut theirs) = now.and_then(|now| Ledger::decode(now).ok()) else { return false };
    tracing::debug!("another run has saved its state, which is merged with this one's");
    theirs.merge(&state.ledger);
    state.ledger = theirs;
    true
}

pub async fn refresh(run: &PullRun<'_>, state: &mut PullState) -> Result<(), PullError> {
    let listed = conversation(&run.host.client, (run.pull.repo(), run.pull.number), &state.posted).await?;
    take_conversation(run.host, state, listed);
    Ok(())
}

/// Another run made the sticky comment first, under this login, so the next listing is news from start to end.
pub fn yield_to(state: &mut PullState, author: String) {
    (state.posted.login, state.posted.conversation) = (author, Vec::new());
}

/// Saves `ledger` in the App's database, or gives it as the state that the comment has to carry.
pub async fn save(host: &Host, ledger: &Ledger) -> Result<String, PullError> {
    let Some(lease) = &host.lease else { return Ok(ledger.encode(STATE_BYTES)) };
    lease.save_ledger(ledger.encode(STORED_LEDGER_BYTES)).await?;
    Ok(String::new())
}

/// Saves the newest ledger with `added`, and leaves the last review as it is, but for a `notice` above it.
pub async fn amend(
    run: &PullRun<'_>,
    state: &mut PullState,
    added: &Ledger,
    notice: Option<&str>,
) -> Result<(), PullError> {
    for _ in 0..MERGES {
        refresh(run, state).await?;
        let encoded = save(run.host, &state.ledger.with(added)).await?;
        if notice.is_none() && (encoded.is_empty() || state.posted.sticky().is_none()) {
            break;
        }
        let body = sticky::amended(state.posted.sticky(), notice, &encoded);
        let Some(author) = run.publisher(&state.posted).announce(&body).await?.lost_to else { break };
        yield_to(state, author);
    }
    Ok(())
}
