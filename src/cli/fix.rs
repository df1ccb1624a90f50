//! `rolecall fix`: one patch for a branch's findings. It changes no source.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, bail};
use futures::future::join_all;

use super::branch::{self, Branch, PaidFix, is_printable};
use super::console::say;
use super::environment::{choose_models, current_checkout, idle_models, sanitiser};
use super::progress::{cancel_when_stopped, with_progress};
use crate::findings::reconcile::Row;
use crate::findings::report::{Exit, Finding, FindingId, Usage};
use crate::git::Snapshot;
use crate::git::diff::{EditedFile, Splice};
use crate::persona::operator::Operator;
use crate::render::{self, Sanitiser};
use crate::review::{self, FIX_SUGGESTER, Inputs, NoFix};
use crate::util::limits::github::FIXES_PER_COMMAND;

#[derive(clap::Args)]
pub struct FixArgs {
    /// The findings' ids, which `rolecall findings` shows [default: the open ones, up to ten]
    #[arg(value_name = "ID")]
    ids: Vec<FindingId>,
    /// PROVIDER/NAME, or `local` for this machine's Ollama [env: ROLECALL_MODEL]
    #[arg(long)]
    model: Option<String>,
}

type Outcomes = Vec<(FindingId, Result<PaidFix, NoFix>)>;

pub async fn run(args: FixArgs) -> anyhow::Result<Exit> {
    let checkout = current_checkout().await?;
    let mut operator = Operator::load()?;
    let (branch, request) = branch::follow_up(&checkout, &mut operator).await?;
    branch.require_review()?;
    // Fixes that were paid for need no key, so a missing one is an error only if it is needed.
    let (models, no_model) = match choose_models(&operator, args.model, false).await {
        Ok(models) => (models, None),
        Err(error) => (idle_models(&operator).await, Some(error)),
    };
    let sanitiser = sanitiser(&request, &models);

    let fixing = with_progress(cancel_when_stopped()?, async |control| {
        let inputs = review::prepare(request, &models, control).await?;
        let rows = branch.findings(&inputs).await.rows;
        let wanted = choose(&rows, &args.ids)?;
        let mut unpaid = wanted
            .iter()
            .filter(|one| paid(&branch, &inputs, one).is_none());
        if let Some(error) = no_model
            && unpaid.next().is_some()
        {
            return Err(error.into());
        }
        let outcomes = fix_all(&branch, &inputs, &sanitiser, &wanted).await?;
        let patch = combine(inputs.head(), &outcomes, &sanitiser).await?;
        anyhow::Ok((patch, outcomes))
    });
    let (patch, outcomes) = fixing.await?;
    if outcomes.is_empty() {
        say("note", "no finding is open, so there is nothing to fix");
        return Ok(Exit::Success);
    }
    if !patch.is_empty() && !checkout.prefix().is_empty() {
        let advice = "apply it in the repository's root, as git skips files outside this folder";
        say("note", advice);
    }
    // Not through `print`, which would take characters out.
    let mut stdout = std::io::stdout().lock();
    stdout
        .write_all(patch.as_bytes())
        .and_then(|()| stdout.flush())
        .context("could not print the patch")?;

    let mut results = outcomes.iter().map(|(_, result)| result);
    let has_halted = results.any(|result| matches!(result, Err(NoFix::Halted(_))));
    Ok(match (patch.is_empty(), has_halted) {
        (false, false) => Exit::Success,
        (false, true) => Exit::Partial,
        (true, _) => Exit::Failed,
    })
}

/// The open findings that `ids` names, or with no ids the worst ones.
fn choose<'a>(rows: &'a [Row], ids: &[FindingId]) -> anyhow::Result<Vec<&'a Finding>> {
    let open = rows.iter().filter(|row| row.is_open());
    let mut wanted: Vec<&Finding> = open.map(|row| &row.finding).collect();
    for id in ids {
        if !wanted.iter().any(|finding| finding.id == *id) {
            bail!("no open finding has the id {id}; see `rolecall findings`");
        }
    }
    if !ids.is_empty() {
        wanted.retain(|finding| ids.contains(&finding.id));
    } else if wanted.len() > FIXES_PER_COMMAND {
        let rest = wanted.split_off(FIXES_PER_COMMAND);
        let rest: Vec<&str> = rest.iter().map(|finding| finding.id.as_str()).collect();
        let rest = rest.join(" ");
        let note = format!("this is for the first {FIXES_PER_COMMAND}; then `rolecall fix {rest}`");
        say("note", &note);
    }
    Ok(wanted)
}

fn paid<'a>(branch: &'a Branch, inputs: &Inputs, finding: &Finding) -> Option<&'a PaidFix> {
    let fix = branch.memory.fixes.get(&finding.id)?;
    fix.fits(inputs.head()).then_some(fix)
}

/// Has a model write the fixes that are not paid for yet, and remembers them.
async fn fix_all(
    branch: &Branch,
    inputs: &Inputs,
    sanitiser: &Sanitiser,
    wanted: &[&Finding],
) -> anyhow::Result<Outcomes> {
    let persona = review::fix_suggester(&inputs.request.catalog)?;
    let fixing = wanted.iter().map(async |finding| {
        let id = finding.id.clone();
        if let Some(fix) = paid(branch, inputs, finding) {
            return ((id, Ok(fix.clone())), Usage::default());
        }
        let (fix, usage) = review::fix(inputs, &persona, finding, "").await;
        let fix = fix.map(|fix| PaidFix::new(&fix, inputs.head(), sanitiser));
        ((id, fix), usage)
    });
    let (outcomes, spent): (Outcomes, Vec<Usage>) = join_all(fixing).await.into_iter().unzip();
    let spent: Usage = spent.into_iter().sum();
    if spent.calls == 0 {
        return Ok(outcomes);
    }
    say("spent", &render::spending(&spent));
    let saved = branch.store.update(sanitiser, |memory| {
        memory.ledger.spent.add(FIX_SUGGESTER, spent);
        for (id, fix) in &outcomes {
            if let Ok(fix) = fix
                && is_printable(&fix.patch, sanitiser)
            {
                memory.fixes.insert(id.clone(), fix.clone());
            }
        }
    });
    if let Err(error) = saved {
        say("warning", &format!("{error:#}"));
    }
    Ok(outcomes)
}

/// One patch of all the fixes that go together. Says what became of each.
async fn combine(
    head: &Snapshot,
    outcomes: &Outcomes,
    sanitiser: &Sanitiser,
) -> anyhow::Result<String> {
    let mut splices: BTreeMap<&str, Vec<Splice>> = BTreeMap::new();
    let mut patch = String::new();
    for (id, fix) in outcomes {
        let fix = match fix {
            Ok(fix) => fix,
            Err(problem) => {
                say(
                    &format!("no fix for {id}"),
                    &sanitiser.redact(&problem.to_string()),
                );
                continue;
            }
        };
        let mut together = splices.clone();
        for file in &fix.files {
            let of_file = together.entry(&file.path).or_default();
            of_file.extend(file.splices.iter().cloned());
        }
        let problem = match patch_of(head, &together, sanitiser).await? {
            Some(longer) if is_printable(&longer, sanitiser) => {
                say(id, &fix.explanation);
                splices = together;
                patch = longer;
                continue;
            }
            Some(_) => "it is withheld, since it holds a secret or a control character",
            None => "it overlaps another; apply this patch, review, and ask again",
        };
        say(&format!("no fix for {id}"), problem);
    }
    Ok(patch)
}

/// `None` if two of a file's splices overlap.
async fn patch_of(
    head: &Snapshot,
    splices: &BTreeMap<&str, Vec<Splice>>,
    sanitiser: &Sanitiser,
) -> anyhow::Result<Option<String>> {
    let mut patch = String::new();
    for (path, splices) in splices {
        let before = String::from_utf8(head.read(path).await?.unwrap_or_default())?;
        let Some(file) = EditedFile::spliced(path, before, splices.clone()) else {
            return Ok(None);
        };
        // With this line, git takes the paths from the root wherever it is run.
        patch += &format!("diff --git a/{path} b/{path}\n");
        patch += &file.patch(|patch| is_printable(patch, sanitiser));
    }
    Ok(Some(patch))
}
