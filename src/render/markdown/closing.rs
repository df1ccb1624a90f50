//! What follows the personas: closed findings, then coverage, refusals and cost, folded.

use super::layout::{Layout, Part, Rank};
use super::pen::Pen;
use crate::render::sanitise::{table_head, table_row};
use crate::render::wording;
use crate::report::{Closed, FileStatus, Finding, Usage};
use crate::text::count;

pub fn write(pen: Pen<'_>, layout: &mut Layout) {
    let report = pen.report;
    let fixed = report.fixed.iter().map(|Closed { finding, reason, .. }| {
        let why = reason.as_ref().map(|reason| format!(" — {}", pen.inline(reason))).unwrap_or_default();
        format!("- {}{why}\n", closed(pen, finding))
    });
    layout.add(Part::under("### Fixed\n\n").rows(Rank::Body, fixed));
    dismissed(pen, layout);
    if !report.runs.is_empty() || !report.files.is_empty() {
        layout.paragraph(Rank::Frame, "---");
    }
    layout.paragraph(Rank::Body, wording::dropped(report).unwrap_or_default());
    coverage(pen, layout);
    refusals(pen, layout);
    cost(pen, layout);
    if pen.page.repository_url.is_some() && !report.findings.is_empty() {
        let hint = "*Is a finding wrong? Comment `/rolecall dismiss ID why`. `/rolecall help` lists the commands.*";
        layout.paragraph(Rank::Frame, hint);
    }
}

fn closed(pen: Pen<'_>, finding: &Finding) -> String {
    let (id, path) = (pen.code(&finding.id), pen.code(&finding.path));
    format!("{id} {} in {path}: {}", finding.severity, pen.inline(&finding.description))
}

fn dismissed(pen: Pen<'_>, layout: &mut Layout) {
    let dismissed = &pen.report.dismissed;
    let rows = dismissed.iter().map(|Closed { finding, reason, by }| {
        let by = by.as_ref().map(|login| format!(" by {}", pen.code(login))).unwrap_or_default();
        let reason = reason.as_ref().map(|reason| format!(": {}", pen.inline(reason))).unwrap_or_default();
        format!("- {} — dismissed{by}{reason}\n", closed(pen, finding))
    });
    layout.add(Part::under("### Dismissed\n\n").rows(Rank::Body, rows).counted_as("dismissed finding"));
    let rules = dismissed.iter().filter_map(|closed| {
        let reason = closed.reason.as_ref()?.split_whitespace().collect::<Vec<_>>().join(" ");
        Some(format!("- Not a defect in `{}`: {reason}\n", closed.finding.path))
    });
    let rules: String = rules.collect();
    let rules = (!rules.is_empty()).then(|| format!("{}\n", pen.fenced(&rules, "markdown")));
    layout.add(Part::under("To teach later reviews, commit this to `REVIEW.md`:\n\n").rows(Rank::Body, rules));
}

fn coverage(pen: Pen<'_>, layout: &mut Layout) {
    let statuses = [
        (FileStatus::Unreviewed, "**not reviewed**"),
        (FileStatus::Skipped, "skipped"),
        (FileStatus::Reviewed, "reviewed"),
    ];
    let rows = statuses.into_iter().flat_map(|(status, label)| {
        pen.report.files_with(status).map(move |file| {
            let reason = file.reason.as_ref().map(|reason| format!(": {}", pen.inline(reason))).unwrap_or_default();
            format!("- {} {label}{reason}\n", pen.code(&file.path))
        })
    });
    layout.add(Part::folded(&format!("Coverage: {}", wording::coverage(pen.report)), "").rows(Rank::Detail, rows));
}

fn refusals(pen: Pen<'_>, layout: &mut Layout) {
    let refused = pen.report.all_runs().flat_map(|run| run.refusals.iter().map(move |refusal| (&run.role, refusal)));
    let rows = refused.map(|(role, refusal)| {
        table_row([pen.inline(role).as_str(), pen.code(&refusal.tool).as_str(), pen.inline(&refusal.reason).as_str()])
    });
    let rows: Vec<String> = rows.collect();
    let summary = format!("Refused: {}", count(rows.len(), "tool call"));
    layout.add(Part::folded(&summary, &table_head(&["Persona", "Tool", "Why"])).rows(Rank::Body, rows));
}

fn cost(pen: Pen<'_>, layout: &mut Layout) {
    let report = pen.report;
    if report.runs.is_empty() {
        return;
    }
    let row = |name: &str, status: &str, usage: &Usage| {
        let [input, cached, output] =
            [usage.input_tokens, usage.cached_tokens, usage.output_tokens].map(wording::quantity);
        let cost = wording::price(if usage.calls == 0 { Some(0.0) } else { usage.usd });
        let time = wording::duration(usage.seconds);
        table_row([name, status, &usage.calls.to_string(), &input, &cached, &output, &cost, &time])
    };
    let runs = report.runs.iter().map(|run| {
        let status = if run.kept_from.is_some() { "kept" } else { wording::status(run.status) };
        row(pen.inline(&run.role).as_str(), status, &run.usage)
    });
    let table: String = runs.chain([row("**This run**", report.outcome.name(), &report.usage)]).collect();
    let head = table_head(&["Persona", "Status", "Calls", "Input", "Cached", "Output", "Cost", "Time"]);
    let open = format!("Model: {}\n\n{head}", pen.code(&report.model));
    layout.add(Part::folded(&format!("Cost: {}", wording::spending(&report.usage)), &open).rows(Rank::Body, [table]));
}
