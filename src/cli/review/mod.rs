//! `rolecall review`.

mod args;
mod local;

use std::io::{IsTerminal, Write};
use std::path::Path;

pub use args::Args;
use args::Format;
use tokio_util::sync::CancellationToken;

use super::{print, progress};
use crate::area;
use crate::model::{Choice, Models};
use crate::operator::{self, Operator};
use crate::render::{self, Page, Sanitiser, log_line};
use crate::report::{Exit, Report};
use crate::review::{self, Control, Request};

/// Longer lines of prose are hard to read, however wide the window.
const WIDEST: usize = 120;

pub async fn run(args: Args) -> anyhow::Result<Exit> {
    anyhow::ensure!(!args.dry_run || args.format != Format::Sarif, "a plan has no SARIF form; choose another --format");
    let operator = args.operator()?;
    let cancel = cancel_on_interrupt();
    let prepare = async {
        let (request, root) = local::request(&args, &operator).await?;
        // Nothing is worth asking for a key or downloading a model for a change that is empty.
        let empty = request.subject.base == request.subject.head;
        anyhow::Ok((choose_models(&args, &operator, args.dry_run || empty).await?, request, root))
    };
    let Some(prepared) = cancel.run_until_cancelled(prepare).await else { return Ok(Exit::Failed) };
    let (models, request, root) = prepared?;
    let token = operator::var("GITHUB_TOKEN").map(Into::into);
    let sanitiser = Sanitiser::new(models.secrets().into_iter().chain(token).collect());
    let page =
        Page { sanitiser: &sanitiser, repository_url: None, fail_on: request.catalog.settings.fail_on, rest_at: None };
    review(&args, request, &models, &page, Some(&root), cancel).await
}

async fn choose_models(args: &Args, operator: &Operator, dry_run: bool) -> anyhow::Result<Models> {
    let interactive = std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
    let choice = Choice { name: args.model.clone(), interactive, dry_run, cache_dir: operator.cache_dir.clone() };
    let models = Models::choose(&operator.config.models, choice).await?;
    models.notes().iter().for_each(|note| say("note", note));
    Ok(models)
}

/// Reviews or plans, prints the result, and leaves the reports under `root`.
async fn review(
    args: &Args,
    request: Request,
    models: &Models,
    page: &Page<'_>,
    root: Option<&Path>,
    cancel: CancellationToken,
) -> anyhow::Result<Exit> {
    request.catalog.problems().iter().for_each(|problem| say("warning", problem));
    if args.dry_run {
        let plan = review::plan(request, models).await?;
        print(&match args.format {
            Format::Terminal => render::terminal::plan(&plan, width()),
            Format::Markdown => render::markdown::plan(&plan, page),
            Format::Json | Format::Sarif => render::json(&plan, page.sanitiser),
        })?;
        return Ok(Exit::Success);
    }
    let folder = request.catalog.settings.reports.folder.clone();
    let reviewed = match with_progress(cancel, async |control| review::run(request, models, control).await).await {
        Err(error) if !error.is_usage() => return Ok(fail(&error)),
        result => result?,
    };
    let files = render::files(&reviewed.report, &reviewed.artifacts, page);
    // Each is tried whatever becomes of the other, so that a review that was paid for is not lost.
    let written = root.map(|root| area::write(root, &folder, &files)).transpose();
    let printed = show(&reviewed.report, args.format, page);
    Ok(match (written, printed) {
        (Err(error), _) => fail(&error),
        (_, Err(error)) => fail(&format!("could not print the report: {error}")),
        (Ok(_), Ok(())) => reviewed.report.exit(page.fail_on),
    })
}

async fn with_progress<T>(cancel: CancellationToken, work: impl AsyncFnOnce(Control) -> T) -> T {
    let (events, received) = tokio::sync::mpsc::unbounded_channel();
    tokio::join!(work(Control { cancel, events: Some(events) }), progress::show(received)).0
}

fn show(report: &Report, format: Format, page: &Page) -> std::io::Result<()> {
    print(&match format {
        Format::Terminal => render::terminal::report(report, page.sanitiser, width()),
        Format::Markdown => render::markdown::report(report, page, usize::MAX),
        Format::Json => render::json(report, page.sanitiser),
        Format::Sarif => render::sarif(report, page.sanitiser),
    })
}

fn width() -> usize {
    let columns = operator::var("COLUMNS").and_then(|columns| columns.parse().ok());
    let measured = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| usize::from(width.0));
    columns.or_else(measured).unwrap_or(80).clamp(40, WIDEST)
}

/// The first Ctrl-C stops the models and keeps what has finished. The second is for someone who will not wait.
fn cancel_on_interrupt() -> CancellationToken {
    let cancel = CancellationToken::new();
    let trigger = cancel.clone();
    tokio::spawn(async move {
        while tokio::signal::ctrl_c().await.is_ok() {
            if trigger.is_cancelled() {
                std::process::exit(130);
            }
            trigger.cancel();
        }
    });
    cancel
}

fn fail(error: &dyn std::fmt::Display) -> Exit {
    say("error", &error.to_string());
    Exit::Failed
}

fn say(kind: &str, message: &str) {
    let _ = writeln!(anstream::stderr(), "{kind}: {}", log_line(message));
}
