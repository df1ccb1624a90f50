//! What a reader must see before anything else.

use super::layout::{Layout, Part, Rank};
use super::pen::Pen;
use crate::render::wording;
use crate::report::{ContractChange, FileStatus, Outcome, Report, Severity};

/// More unreviewed files than this are named only in the folded coverage.
const NAMED_UNREVIEWED: usize = 5;

pub fn write(pen: Pen<'_>, layout: &mut Layout) {
    let report = pen.report;
    layout.paragraph(Rank::Verdict, format!("## {} {}", sign(report), pen.inline(&wording::verdict(report))));
    advisory(pen, layout);
    layout.paragraph(Rank::Frame, facts(pen));
    unfinished(pen, layout);
    let notes = report.notes.iter().map(|note| format!("- {}\n", pen.inline(note)));
    layout.add(Part::default().rows(Rank::Body, notes));
    let changes = report.contract_changes.iter().map(|change| contract_change(pen, change));
    layout.add(Part::under("### Changes to personas and config\n\n").rows(Rank::Medium, changes));
}

fn sign(report: &Report) -> &'static str {
    match report.outcome {
        Outcome::Failed => "❌",
        Outcome::Partial => "⚠️",
        Outcome::Skipped => "⏭️",
        _ if !report.pending.is_empty() => "⏳",
        _ if report.gates(Severity::High) => "🔴",
        _ if report.gates(Severity::Medium) => "🟠",
        Outcome::Findings => "🟡",
        Outcome::Clean if report.advisory || !report.unlocated.is_empty() => "ℹ️",
        Outcome::Clean => "✅",
    }
}

pub fn advisory(pen: Pen<'_>, layout: &mut Layout) {
    if pen.report.advisory {
        layout.paragraph(Rank::Verdict, format!("> {} {}", pen.code(&pen.report.model), wording::ADVISORY));
    }
}

fn facts(pen: Pen<'_>) -> String {
    let report = pen.report;
    let mut facts = vec![format!("**rolecall** at `{}`", report.head.short())];
    if !report.files.is_empty() {
        facts.push(wording::coverage(report));
    }
    if let Some(since) = &report.since {
        facts.push(format!("since `{}`: {}", since.short(), wording::movement(report)));
    }
    if let Some(bar) = pen.page.fail_on.filter(|bar| report.gates(*bar)) {
        facts.push(format!("**fails** `fail_on: {}`", bar.name().to_lowercase()));
    }
    facts.join(" · ")
}

fn unfinished(pen: Pen<'_>, layout: &mut Layout) {
    let report = pen.report;
    let mut lines = Vec::new();
    if matches!(report.outcome, Outcome::Partial | Outcome::Failed) {
        let reason = report.reason.as_ref().map(|reason| format!(" Cause: {}", pen.inline(reason)));
        lines.push(format!("**This review is incomplete.**{}", reason.unwrap_or_default()));
    }
    let unreviewed = || report.files_with(FileStatus::Unreviewed).map(|file| pen.code(&file.path).to_string());
    let named: Vec<String> = unreviewed().take(NAMED_UNREVIEWED).collect();
    if !named.is_empty() {
        let more = report.files_with(FileStatus::Unreviewed).count() - named.len();
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        lines.push(format!("Not reviewed: {}{more}.", named.join(", ")));
    }
    if !report.pending.is_empty() {
        let roles: Vec<String> = report.pending.iter().map(|role| pen.code(role).to_string()).collect();
        lines.push(format!("Not yet run on this commit: {}.", roles.join(", ")));
    }
    if !lines.is_empty() && pen.page.repository_url.is_some() {
        lines.push("Comment `/rolecall review` to do what is missing.".to_owned());
    }
    layout.add(Part::under("> [!WARNING]\n").rows(Rank::Frame, lines.iter().map(|line| format!("> {line}\n"))));
}

fn contract_change(pen: Pen<'_>, change: &ContractChange) -> String {
    let kinds = [("**Would not load:** ", &change.errors), ("**Widens:** ", &change.widens), ("", &change.notes)];
    let points = kinds.iter().flat_map(|(label, points)| points.iter().map(move |point| (label, point)));
    let points: String = points.map(|(label, point)| format!("  - {label}{}\n", pen.inline(point))).collect();
    let remark = if points.is_empty() { " is valid and allows nothing new." } else { "" };
    format!("- {}{remark}\n{points}", pen.code(&change.path))
}
