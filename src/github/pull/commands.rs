//! Carrying out a slash command from someone who may give it.

use std::sync::Arc;

use futures::future::BoxFuture;

use super::check::Check;
use super::decisions::{self, LATE, REFUSED};
use super::error::PullError;
use super::inputs::ReviewScope;
use super::run::PullRun;
use super::state::PullState;
use super::summary::RunSummary;
use super::trigger::CommandComment;
use super::{admission, answer, default_branch, fix, pipeline, remember, takeover};
use crate::findings::ledger::Ledger;
use crate::findings::report::FindingId;
use crate::github::api::Reaction;
use crate::github::command::{self, Command, HELP, Options, Who};
use crate::github::publish::PullComments;
use crate::persona::catalog::{Catalog, FindError};
use crate::render::markdown;
use crate::review::Selection;
use crate::util::filter::PathFilter;
use crate::util::limits::github::CAUSE_BYTES;
use crate::util::text;

pub async fn run(
    run: &PullRun<'_>,
    state: &mut PullState,
    check: &mut Check<'_>,
    comment: &CommandComment,
) -> Result<RunSummary, PullError> {
    let client = &run.host.client;
    if comment.thread.is_some() && state.comments.inline.is_empty() {
        state.comments.inline = client.inline_comments(&run.pull).await?;
    }
    if let Some(word) = &comment.invocation.if_persona {
        let catalog = catalog(run).await?;
        if !has_persona(&catalog, word) {
            let is_in_own_thread = state.comments.thread_at(comment.thread).is_some();
            let personas = catalog.personas().map(|persona| persona.id.as_str());
            if let Some(meant) = command::meant_by(word, is_in_own_thread, personas) {
                let problem = format!("`/{word}` is not a command. Did you mean `{meant}`?");
                return help(run, &state.comments, Some(&problem)).await;
            }
            if let Some(words) = as_sentence(&state.comments, comment) {
                return answer::plain_reply(run, state, comment, &words).await;
            }
            let note = format!("no persona is called {word}, so the command is another bot's");
            return Ok(RunSummary::noting(note));
        }
        admission::react(client, run.pull.repo(), comment, Reaction::Eyes).await;
    }
    let command = match comment.invocation.as_persona.as_deref() {
        Some((word, command)) if has_persona(&*catalog(run).await?, word) => command,
        _ => &comment.invocation.command,
    };

    match command {
        Command::Help { problem } => help(run, &state.comments, problem.as_deref()).await,
        Command::Roles => roles(run, &state.comments).await,
        Command::Reply(words) => answer::plain_reply(run, state, comment, words).await,
        Command::Remember { id, paths, text } => {
            remember::offer(run, &state.comments, comment, id.as_ref(), paths, text).await
        }
        Command::Dismiss { .. } | Command::Pause | Command::Resume if comment.is_by_bot => {
            let why = "Not done. A bot cannot dismiss, pause or resume, so ask a person to.";
            run.decline(&state.comments, REFUSED, why).await
        }
        // If another workflow run overwrote this one's state, the dismissal would be found again
        // among the comments and this would not.
        Command::Reopen { .. } if comment.review.is_some() && run.host.job.may_overlap() => {
            let why = "Not reopened. Give this command in a comment, where it cannot be lost.";
            run.decline(&state.comments, REFUSED, why).await
        }
        // The commands below use the ledger.
        _ if state.is_too_new() => Err(PullError::StateTooNew),
        Command::Run(who, options) => match scope(run, who, options).await? {
            Ok(scope) if scope.is_question() => answer::answer(run, state, &scope).await,
            Ok(scope) => pipeline::run(run, state, check, &scope).await,
            Err(problem) => help(run, &state.comments, Some(&problem)).await,
        },
        Command::Dismiss { ids, reason } => {
            let refusal = decisions::refusal(run, &mut state.roles, &comment.by, reason.as_deref());
            match refusal.await? {
                Some(why) => run.decline(&state.comments, REFUSED, &why).await,
                None => decide(run, state, check, comment, ids, "dismiss", "open").await,
            }
        }
        Command::Reopen { ids } => {
            decide(run, state, check, comment, ids, "reopen", "dismissed").await
        }
        Command::Fix { ids } => {
            takeover::take(run, state).await?;
            fix::suggest(run, state, comment, ids).await
        }
        Command::Pause => pause(run, state).await,
        Command::Resume => resume(run, state, check).await,
    }
}

/// To look up a word such as the one in `/deploy`. Most such commands are other bots', so the
/// repository is fetched only if a few files read through the API cannot tell.
fn catalog<'a>(run: &'a PullRun<'_>) -> BoxFuture<'a, Result<Arc<Catalog>, PullError>> {
    Box::pin(async move {
        if !run.is_fetched()
            && let Ok(Some(catalog)) = default_branch::catalog(run.host, &run.pull).await
        {
            return Ok(Arc::new(catalog));
        }
        Ok(run.source().await?.catalog.clone())
    })
}

fn has_persona(catalog: &Catalog, name: &str) -> bool {
    !matches!(catalog.find(name), Err(FindError::Unknown { .. }))
}

/// The words of a reply in a thread that starts with a path, such as "/admin is behind the
/// gateway". Another bot's command is seldom as long as a sentence.
fn as_sentence(comments: &PullComments, comment: &CommandComment) -> Option<String> {
    let listed = comments.inline.iter().find(|one| one.id == comment.id)?;
    let words = listed.body();
    let is_sentence = words.contains('?') || words.split_whitespace().count() > 3;
    is_sentence.then(|| words.to_owned())
}

async fn help(
    run: &PullRun<'_>,
    comments: &PullComments,
    problem: Option<&str>,
) -> Result<RunSummary, PullError> {
    let text = match problem {
        Some(problem) => {
            let sentence = capitalised(&text::shorten(problem, CAUSE_BYTES));
            format!("{}\n\n{HELP}", run.sanitiser().inline(&sentence))
        }
        None => HELP.to_owned(),
    };
    run.reply(comments, "help", &text).await?;
    Ok(RunSummary::noting(problem.unwrap_or("the help was posted")))
}

/// Errors start in lower case, to follow a colon, but here one starts the reply.
fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    match characters.next() {
        Some(first) => first.to_uppercase().chain(characters).collect(),
        None => String::new(),
    }
}

async fn roles(run: &PullRun<'_>, comments: &PullComments) -> Result<RunSummary, PullError> {
    let source = run.source().await?;
    let personas: Vec<_> = source.catalog.personas().map(AsRef::as_ref).collect();
    let text = markdown::roles(&personas, &run.presentation(source).page());
    run.reply(comments, "roles", &text).await?;
    Ok(RunSummary::noting("the personas were listed"))
}

/// What a command asks to be run, or what is wrong with it.
async fn scope(
    run: &PullRun<'_>,
    who: &Who,
    options: &Options,
) -> Result<Result<ReviewScope, String>, PullError> {
    let selection = match who.clone() {
        Who::Automatic => Selection::Automatic,
        Who::Named(name) => match run.source().await?.catalog.find(&name) {
            Ok(_) => Selection::Named(vec![name]),
            Err(error) => return Ok(Err(error.to_string())),
        },
        Who::Routed(task) => Selection::Routed(task),
        Who::Inline(role) => Selection::Inline(role),
        Who::Question(question) => Selection::Question(question),
    };
    let mut scope = ReviewScope {
        focus: options.focus.clone(),
        full: options.full,
        discussion: options.discussion,
        is_requested: true,
        ..ReviewScope::of(selection)
    };
    if !options.paths.is_empty() {
        match PathFilter::new(&options.paths) {
            Ok(paths) => scope.paths = paths,
            Err(error) => return Ok(Err(error.to_string())),
        }
    }
    Ok(Ok(scope))
}

/// Dismisses or reopens findings, by a review with no model call: that records the decision, and
/// brings the comment and the check up to date. `word` is the command, and `adjective` describes
/// the findings that it applies to.
async fn decide(
    run: &PullRun<'_>,
    state: &mut PullState,
    check: &mut Check<'_>,
    comment: &CommandComment,
    ids: &[FindingId],
    word: &str,
    adjective: &str,
) -> Result<RunSummary, PullError> {
    let ids = decisions::named(ids, comment, &state.comments);
    if ids.is_empty() {
        let problem =
            format!("`{word}` needs a finding's id: the eight characters in the comment's table.");
        return help(run, &state.comments, Some(&problem)).await;
    }
    state
        .read_threads_if_lost(&run.host.client, &run.pull)
        .await?;
    takeover::take(run, state).await?;
    let (remnants, _) = state.remnants(run).await;
    let (known, unknown): (Vec<_>, Vec<_>) = ids.into_iter().partition(|id| {
        let ledger = &state.ledger;
        ledger.published.open.contains(id)
            || remnants.iter().any(|remnant| remnant.id == *id)
            || ledger
                .decisions
                .iter()
                .any(|one| one.what.finding() == Some(id))
    });
    if !unknown.is_empty() {
        let complaint = format!(
            "No {adjective} finding has the id {}.",
            listed(&unknown, " or ")
        );
        if known.is_empty() {
            return run.decline(&state.comments, REFUSED, &complaint).await;
        }
        let text = format!("{complaint} The rest of the command holds.");
        run.reply(&state.comments, "unknown", &text).await?;
    }

    let summary = pipeline::run(run, state, check, &ReviewScope::of(Selection::Nobody)).await?;

    let mut late = known;
    late.retain(|id| !decisions::is_recorded(&state.ledger, comment.id, Some(id)));
    if !late.is_empty() && summary.review.is_some() {
        let text = format!(
            "Not dismissed: {} has changed since it was shown to you. Look at it, and \
             dismiss it again if it is wrong.",
            listed(&late, " and ")
        );
        run.reply(&state.comments, LATE, &text).await?;
    }
    Ok(summary)
}

fn listed(ids: &[FindingId], separator: &str) -> String {
    let quoted: Vec<String> = ids.iter().map(|id| format!("`{id}`")).collect();
    quoted.join(separator)
}

async fn pause(run: &PullRun<'_>, state: &mut PullState) -> Result<RunSummary, PullError> {
    const NOTICE: &str =
        "⏸️ Reviews of new pushes are paused. Comment `/rolecall resume` to start them again.";

    decisions::from_commands(run, state, &[]).await;
    // A later `resume` may already be among the comments.
    let notice = state.ledger.is_paused().then_some(NOTICE);
    state.amend(run, &Ledger::default(), notice).await?;
    Ok(RunSummary::noting("reviews of new pushes are paused"))
}

async fn resume(
    run: &PullRun<'_>,
    state: &mut PullState,
    check: &mut Check<'_>,
) -> Result<RunSummary, PullError> {
    let was_paused = state.ledger.is_paused();
    decisions::from_commands(run, state, &[]).await;
    if was_paused && !state.ledger.is_paused() {
        let notice = "▶️ Reviews are on again.";
        state.amend(run, &Ledger::default(), Some(notice)).await?;
        state.refresh(run.host, &run.pull).await?;
    }
    pipeline::run(run, state, check, &ReviewScope::of(Selection::Automatic)).await
}
