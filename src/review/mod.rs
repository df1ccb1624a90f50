//! The engine: choose personas, run them side by side, check what they return, and account for everything.
//!
//! It knows nothing of GitHub or of the terminal. What it remembers of a pull request arrives in a ledger and leaves
//! in the next one.

mod brief;
mod cast;
mod conclude;
mod coverage;
mod errand;
mod follow;
mod handoff;
mod matching;
mod overview;
mod perform;
mod pieces;
mod plan;
mod policy;
mod reading;
mod related;
mod request;
mod route;
mod session;
mod tally;
mod verify;
mod work;

use conclude::{Entry, Standing};
use futures::{FutureExt, StreamExt, stream};
pub use request::{Checkpoint, Control, Event, Request, ReviewError, Reviewed, Selection, Subject};
use session::Session;
use work::Work;

use crate::catalog;
use crate::diff::{Mode, Side};
use crate::model::Models;
use crate::report::{ContractChange, Plan};

pub async fn run(request: Request, models: &Models, control: Control) -> Result<Reviewed, ReviewError> {
    let session = Session::open(request, models, control).await?;
    let (mut notes, mut entries) = (notes(&session), Vec::new());
    let contract_changes = contract_changes(&session).await?;

    let mut routed = None;
    if let Selection::Routed(task) = &session.request.selection {
        match session.route(task).await {
            Ok((persona, note)) => {
                notes.insert(0, note);
                routed = Some(persona);
            }
            Err(halt) => {
                let mut work = Work::begin(route::ROUTER);
                work.halt(&halt, &[]);
                entries.push(Entry { part: None, work, standing: Standing::Performed });
            }
        }
    }
    let cast = session.cast(routed)?;
    if cast.iter().flatten().any(|part| part.model.info().speed.is_some())
        && let Some(seconds) = session.plan(&cast, Vec::new()).await.seconds
    {
        session.control.send(Event::Estimate { seconds });
    }

    // A model that holds one conversation at a time takes one persona at a time, so no budget runs down in a queue.
    let at_once = if models.for_hint(None).info().concurrency > 1 { cast.len().max(1) } else { 1 };
    let readers: Vec<String> = cast.iter().flatten().map(|part| part.persona.id.clone()).collect();
    let performances: Vec<_> = cast.into_iter().map(|part| perform(&session, part).boxed()).collect();
    let (performed, rechecked) =
        tokio::join!(stream::iter(performances).buffered(at_once).collect::<Vec<_>>(), session.recheck(&readers));
    entries.extend(performed);

    let mut reviewed = session.conclude(entries, &rechecked).await;
    (reviewed.report.notes, reviewed.report.contract_changes) = (notes, contract_changes);
    Ok(reviewed)
}

/// What [`run`] would do, found without a model call.
pub async fn plan(request: Request, models: &Models) -> Result<Plan, ReviewError> {
    let session = Session::open(request, models, Control::default()).await?;
    let mut notes = notes(&session);
    if matches!(session.request.selection, Selection::Routed(_)) {
        notes.push("One model call would choose the persona, so its requests cannot be planned.".into());
    }
    Ok(session.plan(&session.cast(None)?, notes).await)
}

async fn perform(session: &Session<'_>, part: Result<cast::Part, Box<crate::report::Run>>) -> Entry {
    match part {
        Ok(part) => Entry { work: session.perform(&part).await, part: Some(part), standing: Standing::Performed },
        Err(run) => Entry { work: Work::new(*run), part: None, standing: Standing::Performed },
    }
}

fn notes(session: &Session) -> Vec<String> {
    session.models.notes().iter().cloned().chain(session.request.catalog.problems()).collect()
}

async fn contract_changes(session: &Session<'_>) -> Result<Vec<ContractChange>, ReviewError> {
    // Personas and config live under hidden folders, or behind a link from one, and listing the base is not free.
    let is_hidden = |path: &str| path.split('/').any(|name| name.starts_with('.'));
    let relevant = session.files().iter().any(|file| is_hidden(&file.path) || is_hidden(file.base_path()))
        || session.stage.change.head.entries().any(|(path, entry)| entry.mode == Mode::Symlink && is_hidden(path));
    if !relevant || session.is_question() || session.request.subject.whole_files {
        return Ok(Vec::new());
    }
    let change = &session.stage.change;
    let changes = catalog::contract_changes(&change.files, &change.snapshot(Side::Base).await?, &change.head).await;
    changes.map_err(|error| ReviewError::Usage(error.to_string()))
}
