//! The steps of a review of one head: load, plan, review, decide, save and publish.
//!
//! Saving comes just before publishing, since the comment that is published may carry the ledger.

use std::ops::ControlFlow::{self, Break, Continue};

use futures::future::BoxFuture;

use super::check::Check;
use super::error::PullError;
use super::inputs::{self, OverCap, ReviewScope};
use super::load::{Loaded, load};
use super::plan::{Plan, plan};
use super::posting::Posting;
use super::run::PullRun;
use super::state::{PullState, Reread};
use super::summary::RunSummary;
use super::{decisions, takeover, unreviewed};
use crate::findings::reconcile::Row;
use crate::findings::report::Hold;
use crate::review::{self, Executed, Inputs, Selection};

/// A step either gives what the next one needs, or ends the run.
type Step<'a, T> = BoxFuture<'a, Result<ControlFlow<RunSummary, T>, PullError>>;

/// A review that is not on the pull request yet.
struct Draft {
    inputs: Inputs,
    /// The findings as they stood when the run began.
    before: Vec<Row>,
    executed: Executed,
}

pub fn run<'a>(
    run: &'a PullRun<'_>,
    state: &'a mut PullState,
    check: &'a mut Check<'_>,
    scope: &'a ReviewScope,
) -> BoxFuture<'a, Result<RunSummary, PullError>> {
    Box::pin(async move {
        if run.host.lacks_key() && unreviewed::is_decided(run, &state.ledger).await? {
            return Ok(RunSummary::noting("this commit has been reviewed"));
        }
        let loaded = load(run, state, check, scope).await?;
        let inputs = match follow_plan(run, state, check, scope, loaded).await? {
            Continue(inputs) => inputs,
            Break(summary) => return Ok(summary),
        };
        let draft = match review(run, state, check, inputs).await? {
            Continue(draft) => draft,
            Break(summary) => return Ok(summary),
        };
        let mut summary = decide_save_and_publish(run, state, check, &draft).await?;
        summary.stall = draft.executed.stall();
        Ok(summary)
    })
}

/// Stops, holds or skips, or else prepares a review. It plans again if a skip turns out to have
/// ended, or a spending cap to be used up.
fn follow_plan<'a>(
    run: &'a PullRun<'_>,
    state: &'a mut PullState,
    check: &'a mut Check<'_>,
    scope: &'a ReviewScope,
    mut loaded: Loaded,
) -> Step<'a, Inputs> {
    Box::pin(async move {
        let refresh = ReviewScope::of(Selection::Nobody);
        loop {
            let plan = plan(&loaded.situation);
            tracing::debug!(?plan, "planned");
            let scope = match plan {
                Plan::Stop => {
                    let is_gated = run.is_known_to_be_gated();
                    let stopped = unreviewed::stop(check, is_gated, unreviewed::CLOSED);
                    return stopped.await.map(Break);
                }
                Plan::Hold(why) => {
                    let held = unreviewed::hold(run, &state.comments, check, why);
                    return held.await.map(Break);
                }
                Plan::Skip(skip) => {
                    let settings = run.settings().await?;
                    let result = skip.result(settings.fail_on.is_set());
                    check.conclude(&result).await?;
                    let client = &run.host.client;
                    if !skip.has_ended(client, &run.pull, &settings.skip).await? {
                        return Ok(Break(RunSummary::noting(skip.title())));
                    }
                    loaded.situation.skip = None;
                    continue;
                }
                Plan::Refresh => &refresh,
                Plan::Review => scope,
            };
            let background = match loaded.background.take() {
                Some(background) => {
                    check.start().await?;
                    background
                }
                None => inputs::gather(run, &mut state.comments, Some(check)).await?,
            };
            match inputs::prepare(run, &state.comments, scope, &background).await? {
                Ok(inputs) => return Ok(Continue(inputs)),
                Err(OverCap(why)) => loaded.situation.over_cap = Some(why),
            }
        }
    })
}

/// Runs the personas. If they are interrupted, what they have read is kept for the next run.
fn review<'a>(
    run: &'a PullRun<'_>,
    state: &'a mut PullState,
    check: &'a mut Check<'_>,
    inputs: Inputs,
) -> Step<'a, Draft> {
    Box::pin(async move {
        if run.is_known_to_be_gated() && inputs.request.selection != Selection::Nobody {
            check.status.start().await;
        }
        takeover::take(run, state).await?;
        state.recover(run, &inputs).await;
        // A command is about the findings as its author saw them, not as this run will leave them.
        let before = inputs::known_findings(&inputs, &state.ledger).await;
        decisions::from_commands(run, state, &Vec::from_iter(&before)).await;

        let executed = review::execute(&inputs, &state.ledger).await?;
        if run.control.cancel.is_cancelled() {
            let cancelled = unreviewed::cancelled(run, state, check, &executed.records);
            return cancelled.await.map(Break);
        }
        if run.host.lacks_key() && executed.stall().is_some() {
            let held = unreviewed::hold(run, &state.comments, check, Hold::NoKey);
            return held.await.map(Break);
        }
        if run.host.job.will_retry()
            && let Some(outage) = executed.outage()
        {
            let ledger = state.ledger.with(&executed.records);
            state.save(run.host, &run.sanitiser(), &ledger).await?;
            return Err(PullError::ModelUnavailable(outage));
        }
        Ok(Continue(Draft {
            inputs,
            before,
            executed,
        }))
    })
}

/// Other runs and people may have written to the pull request during the review, so it is read
/// again first. These steps start over if another run creates the sticky comment before this one.
fn decide_save_and_publish<'a>(
    run: &'a PullRun<'_>,
    state: &'a mut PullState,
    check: &'a mut Check<'_>,
    draft: &'a Draft,
) -> BoxFuture<'a, Result<RunSummary, PullError>> {
    Box::pin(async move {
        let Draft {
            inputs,
            before,
            executed,
        } = draft;
        let host = run.host;
        let presentation = run.presentation(run.source().await?);
        let mut posting = Posting::new(host, &run.pull, &state.ledger, presentation);
        let (reviewed, written) = loop {
            let unreadable = match posting.catch_up(state).await {
                Ok(Reread::Unchanged | Reread::Merged) => None,
                Ok(Reread::HeadMoved) => {
                    let is_refresh = inputs.request.selection == Selection::Nobody;
                    let records = &executed.records;
                    return unreviewed::head_moved(run, state, check, records, is_refresh).await;
                }
                Err(error) => Some(host.final_error(error)?),
            };
            let mut reviewed = decisions::report(run, state, inputs, executed, before).await;
            let reopened = takeover::notes(state, &reviewed.rows);
            reviewed.report.notes.extend(reopened);
            if let Some(error) = unreadable {
                break (reviewed, Err(error));
            }
            let carried = state.save(host, &run.sanitiser(), &reviewed.ledger).await?;
            takeover::hide_action_comment(run, state).await;
            match posting
                .write(state, &reviewed, inputs.diff(), &carried)
                .await
            {
                Ok(None) => continue,
                Ok(Some(written)) => break (reviewed, Ok(written)),
                Err(error) => break (reviewed, Err(host.final_error(error.into())?)),
            }
        };
        posting
            .finish(&state.comments, check, reviewed, written)
            .await
    })
}
