//! From the ledger and one run's work to the report: all that is known of this head.

use std::collections::HashSet;

use super::coverage::{coverage, outcome};
use super::sections::{Section, keep_to_this_run, sections, why_kept, why_pending};
use super::{Executed, Inputs, Selection, offers, policy, select, suggestions};
use crate::findings::gate::{self, Coverage, Standing, Twins};
use crate::findings::ledger::{Ledger, Published, RecordId};
use crate::findings::reconcile::{self, FindingState, Row};
use crate::findings::report::{Artifact, Closed, Exit, Finding, Gate, Outcome, Report, Unlocated};

pub struct Reviewed {
    pub report: Report,
    /// For a command line. A run of some personas or paths answers only for those.
    pub exit: Exit,
    /// With this run's records, and with this report as what people were last told.
    pub ledger: Ledger,
    /// Every finding and every failed checklist item, open or closed.
    pub rows: Vec<Row>,
    pub artifacts: Vec<Artifact>,
}

/// It calls no model, so it can be repeated on a newer `ledger` when another run has published in
/// the meantime.
pub async fn report(inputs: &Inputs, ledger: &Ledger, executed: &Executed) -> Reviewed {
    let Inputs {
        request,
        models,
        workspace,
        dispositions,
        ..
    } = inputs;
    let subject = &request.subject;
    let fail_on = &request.catalog.settings.fail_on;
    let diff = &workspace.change.diff;
    let mut ledger = ledger.with(&executed.records);
    let code = workspace.change.code_for(&ledger).await;
    let mut rows = reconcile::reconcile(&code, &subject.head, &ledger, fail_on);
    let (mut sections, mut pending) = sections(request, models, diff, &ledger, executed);
    let is_narrowed = if request.on_branch && request.selection != Selection::Nobody {
        keep_to_this_run(&mut sections, &mut pending)
    } else {
        is_narrowed(inputs, executed)
    };
    let counted: Vec<_> = sections
        .iter()
        .filter(|section| !section.is_stale)
        .collect();

    let model = models.for_hint(None).info().name.clone();
    let mut report = Report::new(
        Outcome::Skipped,
        model,
        subject.base.clone(),
        subject.head.clone(),
    );
    report.show = request.catalog.settings.show;
    report.runs = sections
        .iter()
        .map(|section| section.tally.run.clone())
        .collect();
    add_open(&mut report, &rows);
    reconcile::track_items(
        &code,
        &subject.head,
        &ledger,
        fail_on,
        &mut rows,
        &mut report.runs,
    );
    let published = reconcile::published(&ledger.published, &subject.head, &rows);
    add_closed(&mut report, &rows, &published);
    report.offered_rules = offers::for_dismissed(&request.catalog, &report.dismissed);

    let ran: Vec<_> = counted
        .iter()
        .filter_map(|section| Some((section.terms.as_ref()?, &section.tally)))
        .collect();
    report.files = coverage(
        &request.selection,
        &diff.files,
        dispositions,
        &ran,
        &pending,
    );
    policy::add_withheld(&mut report.files, subject);
    report.pending = pending
        .iter()
        .map(|terms| terms.persona.id.clone())
        .collect();
    report.advisory = counted.iter().any(|section| section.tally.advisory);
    report.since.clone_from(&published.since);
    report.contract_changes.clone_from(&inputs.contract_changes);
    report.notes.clone_from(&executed.notes);
    report.notes.extend(notes(inputs));
    suggestions::substitute(&mut report, &workspace.change).await;
    report
        .notes
        .extend(why_kept(request, diff, &ledger, &sections));
    for terms in &pending {
        report.notes.extend(why_pending(request, &ledger, terms));
    }
    report.usage = executed.usage;
    report.total_usage = ledger.spent.total();
    let tallies: Vec<_> = counted.iter().map(|section| &section.tally).collect();
    (report.outcome, report.reason) = outcome(&report, &tallies);
    let is_all_read_again =
        request.full && request.selection == Selection::Automatic && report.is_whole();
    if is_all_read_again && executed.is_unnarrowed() {
        ledger.has_lost_blockers = false;
    }
    report.lost_blockers = ledger.has_lost_blockers && fail_on.is_set();
    let coverage = Coverage {
        is_narrowed,
        ..Coverage::of(&report)
    };
    report.gate = decide_gate(coverage.clone(), fail_on.is_set());
    let exit = decide_gate(
        own_share(coverage, inputs, executed, &rows),
        fail_on.is_set(),
    )
    .exit();

    mark_outdated(&mut ledger, &sections);
    reconcile::note_worth(&mut ledger, &rows);
    ledger.published = match request.selection {
        // Showing what is known of this head is no review of it, so the last reviewed head stays.
        Selection::Nobody => Published {
            head: ledger.published.head,
            since: ledger.published.since,
            open_before: ledger.published.open_before,
            ..published
        },
        _ => published,
    };
    Reviewed {
        report,
        exit,
        ledger,
        rows,
        artifacts: workspace.drafts.all(),
    }
}

fn decide_gate(coverage: Coverage, is_set: bool) -> Gate {
    gate::decide(is_set, &Standing::Reviewed(coverage), &Twins::NONE)
}

/// `coverage` without the remembered findings of the personas and paths that were not asked for.
fn own_share(coverage: Coverage, inputs: &Inputs, executed: &Executed, rows: &[Row]) -> Coverage {
    let request = &inputs.request;
    let paths = &request.subject.paths;
    let is_whole = request.selection == Selection::Automatic && paths.patterns().next().is_none();
    if is_whole || !request.cumulative {
        return coverage;
    }
    let others = rows.iter().filter(|row| {
        let is_own = executed.has_run_for(row) && paths.allows(&row.finding.path);
        row.is_open() && row.finding.blocks && !is_own
    });
    Coverage {
        blocking: coverage.blocking.saturating_sub(others.count()),
        ..coverage
    }
}

/// Whether the run left out some of what the automatic personas would read. A cumulative report has
/// those personas as `pending` instead.
fn is_narrowed(inputs: &Inputs, executed: &Executed) -> bool {
    let request = &inputs.request;
    if request.cumulative {
        return false;
    }
    if matches!(request.selection, Selection::Question(_))
        || request.subject.paths.patterns().next().is_some()
    {
        return true;
    }
    let automatic = select::automatic(request, &inputs.models, &inputs.workspace.change.diff);
    automatic.iter().any(|selected| match selected {
        Ok(terms) => !executed
            .terms()
            .any(|ran| ran.fingerprint == terms.fingerprint),
        Err(run) => run.status.is_unfinished() && request.selection != Selection::Automatic,
    })
}

/// Marks the readings that no section rests on.
fn mark_outdated(ledger: &mut Ledger, sections: &[Section]) {
    let used: HashSet<&RecordId> = sections
        .iter()
        .flat_map(|section| &section.readings)
        .collect();
    for reading in &mut ledger.readings {
        reading.is_outdated = !used.contains(&reading.id);
    }
}

/// What a report or a plan should say of the models, the config and how the change was read.
pub fn notes(inputs: &Inputs) -> Vec<String> {
    [
        inputs.models.notes(),
        &inputs.request.subject.notes,
        &inputs.notes,
        &inputs.stale_lock_files,
        &inputs.request.catalog.problems(),
    ]
    .concat()
}

fn add_open(report: &mut Report, rows: &[Row]) {
    for row in rows.iter().filter(|row| row.is_open()) {
        if row.is_unlocated {
            let Finding {
                id,
                role,
                severity,
                path,
                quote,
                description,
                blocks,
                ..
            } = row.finding.clone();
            report.unlocated.push(Unlocated {
                id: Some(id),
                role,
                severity,
                path,
                quote,
                description,
                blocks,
            });
        } else {
            report.findings.push(row.finding.clone());
        }
    }
}

fn add_closed(report: &mut Report, rows: &[Row], published: &Published) {
    for row in rows {
        let finding = &row.finding;
        tracing::debug!(
            id = %finding.id,
            path = finding.path,
            line = finding.start_line,
            state = ?row.state,
            is_lost = row.is_lost,
            "finding"
        );
        let closed_on = published.closed.get(&finding.id).and_then(Option::as_ref);
        let is_closed_here = closed_on == Some(&report.head);
        let mut closing_rule = None;
        let (list, reason, by) = match row.state.clone() {
            FindingState::Ruled { rule, reason } => {
                closing_rule = Some(rule);
                (&mut report.dropped, Some(reason), None)
            }
            FindingState::Dismissed { by, reason } => (&mut report.dismissed, reason, Some(by)),
            // If a finding's quote was never found, nothing shows that it has been fixed. One that
            // blocks is the exception, since it is closed only with proof.
            FindingState::Fixed { .. } if row.is_unlocated && !finding.blocks => continue,
            FindingState::Fixed { reason } if is_closed_here => {
                (&mut report.fixed, Some(reason), None)
            }
            FindingState::InBase if is_closed_here => (&mut report.in_base, None, None),
            FindingState::Dropped { reason } if !row.is_lost || row.is_unlocated => {
                (&mut report.dropped, Some(reason), None)
            }
            _ => continue,
        };
        list.push(Closed {
            finding: finding.clone(),
            reason,
            by,
            rule: closing_rule,
        });
    }
}
