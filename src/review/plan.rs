//! What a review would ask, and about what that would cost.

use super::agent::opening;
use super::coverage::coverage;
use super::policy::add_withheld;
use super::read::first_views;
use super::reader::Reader;
use super::select::select;
use super::tally::Tally;
use super::terms::Terms;
use super::{Control, Inputs, Request, ReviewError, Selection, backlog, brief, prepare, report};
use crate::findings::ledger::Ledger;
use crate::findings::report::{Plan, PlannedRun, SCHEMA};
use crate::model::{Models, Tokens};

/// A typical reply, for estimates only.
const REPLY_TOKENS: u64 = 300;
/// What a whole review comes to, as a multiple of the estimate for its first requests. That
/// estimate errs high, and each turn of tool calls and each verification sends a prompt again.
/// docs/performance.md has the measured runs.
const WHOLE_TOKENS: [f64; 2] = [0.83, 3.3];
/// The cost grows less, since what is sent again is cached.
const WHOLE_COST: [f64; 2] = [0.7, 2.8];

/// What [`super::run_from`] would do, found without a model call.
pub async fn plan(ledger: &Ledger, request: Request, models: &Models) -> Result<Plan, ReviewError> {
    let inputs = prepare(request, models, Control::default()).await?;
    plan_prepared(&inputs, ledger).await
}

pub async fn plan_prepared(inputs: &Inputs, ledger: &Ledger) -> Result<Plan, ReviewError> {
    let Inputs {
        request, models, ..
    } = inputs;
    let diff = &inputs.workspace.change.diff;
    let mut notes = report::notes(inputs);
    let mut named = None;
    if let Selection::Routed(task) = &request.selection {
        named = super::task::persona(task, &request.catalog).and_then(Result::ok);
        if named.is_none() {
            let note =
                "One model call would choose the persona, so its requests cannot be planned.";
            notes.push(note.to_owned());
        }
    }
    let selected = select(request, models, diff, named)?;
    let mut runs = Vec::new();
    for selected in &selected {
        runs.push(match selected {
            Ok(terms) => plan_run(inputs, ledger, terms).await,
            Err(run) => idle(&run.role, run.reason.clone()),
        });
    }
    let nothing_missed = Tally::begin("");
    let ran: Vec<_> = selected
        .iter()
        .flatten()
        .map(|terms| (terms, &nothing_missed))
        .collect();
    let mut files = coverage(
        &request.selection,
        &diff.files,
        &inputs.dispositions,
        &ran,
        &[],
    );
    add_withheld(&mut files, &request.subject);
    let tokens: u64 = runs.iter().map(|run| run.input_tokens).sum();
    // `sum` would give -0.0 where there are no runs.
    let usd = runs.iter().try_fold(0.0, |sum, run| Some(sum + run.usd?));
    let budget = request.catalog.settings.budget.usd.unwrap_or(f64::INFINITY);
    let input_tokens_range = WHOLE_TOKENS.map(|times| (tokens as f64 * times) as u64);
    let usd_range = usd.map(|usd| WHOLE_COST.map(|times| (usd * times).min(budget)));
    let model = models.for_hint(None).info().name.clone();
    Ok(Plan {
        schema: SCHEMA,
        model,
        files,
        runs,
        notes,
        input_tokens_range,
        usd_range,
    })
}

async fn plan_run(inputs: &Inputs, ledger: &Ledger, terms: &Terms) -> PlannedRun {
    let role = &terms.persona.id;
    let diff = &inputs.workspace.change.diff;
    let Some(backlog) = backlog::of(diff, terms, ledger, &inputs.request, &[]) else {
        return idle(role, Some("nothing has changed since it last ran".into()));
    };
    let reader = Reader::new(terms, backlog, &inputs.meter);
    let mut run = idle(role, None);
    for view in first_views(inputs, &reader) {
        let job = brief::job(inputs, &reader, &view).await;
        run.requests += 1;
        run.prompt_bytes += opening(&inputs.workspace, &job).bytes();
    }
    run.input_tokens = Tokens::estimate(run.prompt_bytes);
    let tokens = Tokens {
        input: run.input_tokens,
        output: run.requests as u64 * REPLY_TOKENS,
        ..Tokens::default()
    };
    run.usd = terms.model.info().price().map(|price| price.cost(tokens));
    run
}

fn idle(role: &str, reason: Option<String>) -> PlannedRun {
    PlannedRun {
        role: role.to_owned(),
        reason,
        requests: 0,
        prompt_bytes: 0,
        input_tokens: 0,
        usd: Some(0.0),
    }
}
