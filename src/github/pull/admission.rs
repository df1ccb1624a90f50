//! Starting a run: whether its trigger may be acted on, and the first reading of the pull request.

use futures::future::BoxFuture;
use futures::join;

use super::answer::NOT_OUR_THREAD;
use super::bot_turns;
use super::commanders::Commanders;
use super::error::PullError;
use super::host::Host;
use super::run::PullRun;
use super::state::PullState;
use super::trigger::{CommandComment, Trigger};
use crate::github::api::{Client, Reaction, Repo};
use crate::github::command::Command;
use crate::persona::config::Permission;
use crate::review::Control;
use crate::util::limits::github::{BOT_TURNS, STALE_HEAD_PAUSES};

type Opened<'a> = (PullRun<'a>, PullState);

/// Opens the pull request for a trigger, or says why not. A refusal posts at most a reaction.
pub fn admit<'a>(
    trigger: &'a Trigger,
    host: &'a Host,
    control: Control,
) -> BoxFuture<'a, Result<Result<Opened<'a>, String>, PullError>> {
    Box::pin(async move {
        let client = &host.client;
        let open = open_current(trigger, host, control);
        let Some(comment) = trigger.comment() else {
            return open.await.map(Ok);
        };
        if comment.is_by_bot {
            let (run, mut state) = open.await?;
            return Ok(match bot_refusal(&run, &mut state, comment).await? {
                Some(why) => Err(why),
                None => Ok((run, state)),
            });
        }
        let role = client.role(&trigger.repo, &comment.by).await?;
        let acknowledge = async {
            if comment.is_certainly_ours() {
                react(client, &trigger.repo, comment, Reaction::Eyes).await;
            }
        };
        let (run, mut state) = if role >= Some(Permission::Write) {
            let ((), opened) = join!(acknowledge, open);
            opened?
        } else if role.is_some() && matches!(comment.invocation.command, Command::Dismiss { .. }) {
            // The `dismiss` config can name a lesser role.
            let (run, state) = open.await?;
            if role < Some(run.settings().await?.dismiss.by) {
                return Ok(Err(refuse(client, &trigger.repo, comment).await));
            }
            acknowledge.await;
            (run, state)
        } else {
            return Ok(Err(refuse(client, &trigger.repo, comment).await));
        };
        state.roles.remember(&comment.by, role);
        Ok(Ok((run, state)))
    })
}

/// Why a bot's comment does not count, if it does not. Nothing is written that the bot could answer,
/// since a reaction is no event.
async fn bot_refusal(
    run: &PullRun<'_>,
    state: &mut PullState,
    comment: &CommandComment,
) -> Result<Option<String>, PullError> {
    let client = &run.host.client;
    let login = &comment.by;
    state.comments.inline = client.inline_comments(&run.pull).await?;
    if !comment.may_be_ours(&state.comments) {
        return Ok(Some(NOT_OUR_THREAD.to_owned()));
    }
    let mut commanders = Commanders::new(run.host, &run.pull);
    if !commanders.has_bot(login).await? {
        return Ok(Some(format!(
            "{login} may not give commands: that takes a bot other than rolecall, listed under \
             `bots`"
        )));
    }
    if bot_turns::before(comment.id, &state.comments, &mut commanders).await? >= BOT_TURNS {
        if client.has_posts_to_spare() {
            react(client, run.pull.repo(), comment, Reaction::Confused).await;
        }
        return Ok(Some(format!(
            "bots have had their {BOT_TURNS} turns, until someone with write permission comments"
        )));
    }
    if comment.is_certainly_ours() {
        react(client, run.pull.repo(), comment, Reaction::Eyes).await;
    }
    Ok(None)
}

/// Gives the reason. It only reacts, since a reply would let anyone fill the pull request with the
/// bot's comments.
async fn refuse(client: &Client, repo: &Repo, comment: &CommandComment) -> String {
    if comment.is_certainly_ours() && client.has_posts_to_spare() {
        react(client, repo, comment, Reaction::Confused).await;
    }
    let login = &comment.by;
    format!("{login} may not give commands: that takes write permission")
}

/// Shows that a command was heard while it waits its turn. Who gave it is checked again then.
pub async fn greet(trigger: &Trigger, host: &Host) {
    if let Some(comment) = trigger.comment()
        && comment.is_certainly_ours()
        && !comment.is_by_bot
        && let Ok(true) = host.client.can_write(&trigger.repo, &comment.by).await
    {
        react(&host.client, &trigger.repo, comment, Reaction::Eyes).await;
    }
}

/// A reaction is a courtesy, so its failure stops nothing.
pub async fn react(client: &Client, repo: &Repo, comment: &CommandComment, reaction: Reaction) {
    let _ = match &comment.review {
        Some(review) => {
            let node_id = review.node_id.as_deref().unwrap_or_default();
            client.react_to_review(node_id, reaction).await
        }
        None => {
            client
                .react(repo, comment.kind(), comment.id, reaction)
                .await
        }
    };
}

/// Just after a push GitHub can still show the head before it. This waits a little for the new
/// head, because no other event will come for it.
async fn open_current<'a>(
    trigger: &'a Trigger,
    host: &'a Host,
    control: Control,
) -> Result<Opened<'a>, PullError> {
    let Trigger { repo, number, .. } = trigger;
    let mut pauses = STALE_HEAD_PAUSES.into_iter();
    loop {
        let (run, state) = open(host, control.clone(), repo, *number, Some(trigger)).await?;
        let is_stale = trigger.previous_head() == Some(&run.pull.head.sha);
        match pauses.next() {
            Some(pause) if is_stale => {
                tracing::debug!(?pause, "GitHub still shows the head from before the push");
                tokio::time::sleep(pause).await;
            }
            _ => return Ok((run, state)),
        }
    }
}

/// Reads the pull request and what is remembered of it, without asking who may.
pub async fn open<'a>(
    host: &'a Host,
    control: Control,
    repo: &Repo,
    number: u64,
    trigger: Option<&'a Trigger>,
) -> Result<Opened<'a>, PullError> {
    let token = host.client.token().await?;
    let (pull, state) = PullState::load(host, repo, number, trigger).await?;
    Ok((PullRun::new(host, control, trigger, pull, token), state))
}
