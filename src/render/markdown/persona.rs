//! One persona's section.

use super::layout::{Layout, Part, Rank};
use super::pen::{Pen, badge};
use crate::render::sanitise::{table_head, table_row};
use crate::render::sections::{Section, by_heading};
use crate::render::{SafeMarkdown, wording};
use crate::report::{CheckItem, CheckStatus, Citation, Finding, Origin, Output, Run, Severity, Summary};
use crate::text::{count, shorten};

/// A longer list of clean files is folded.
const UNFOLDED_FILES: usize = 8;
/// Of the code that is quoted beside a checklist item. The link has the rest.
const EVIDENCE_BYTES: usize = 100;

pub fn write(pen: Pen<'_>, section: &Section<'_>, layout: &mut Layout) {
    layout.paragraph(Rank::Frame, format!("### {}", pen.inline(&section.title())));
    if let Some(run) = section.run {
        caveats(pen, run, layout);
    }
    if let Some(content) = section.output() {
        output(pen, content, layout);
    }
    findings(pen, section, layout);
    clean_files(pen, &section.clean, layout);
    let wrote = section.run.iter().flat_map(|run| &run.wrote).map(|path| pen.code(path.as_str()).to_string());
    let wrote: Vec<String> = wrote.collect();
    if !wrote.is_empty() {
        layout.paragraph(Rank::Detail, format!("Wrote {} in the reports area.", wrote.join(", ")));
    }
}

fn caveats(pen: Pen<'_>, run: &Run, layout: &mut Layout) {
    if let Some(setback) = wording::setback(run) {
        let sign = if run.status.is_unfinished() { "⚠️ " } else { "" };
        layout.paragraph(Rank::Frame, format!("{sign}{}", pen.inline(&setback)));
    }
    if let Some(head) = run.kept_from.as_ref().filter(|head| **head != pen.report.head) {
        layout.paragraph(Rank::Frame, format!("*Kept from the review of `{}`.*", head.short()));
    }
    if run.condensed {
        layout.paragraph(Rank::Frame, format!("*{}*", wording::CONDENSED));
    }
}

pub fn output(pen: Pen<'_>, output: &Output, layout: &mut Layout) {
    let prose = |text: SafeMarkdown, what| Part::default().prose(Rank::Body, text).missed_as(what);
    match output {
        Output::Findings { text } => layout.add(prose(pen.block(text.as_deref().unwrap_or_default()), "its text")),
        Output::Summary(content) => summary(pen, content, layout),
        Output::Checklist { items } => checklist(pen, items, layout),
        Output::Answer { answer, citations } => {
            layout.add(prose(pen.block(answer), "its answer"));
            let cited = citations.iter().map(|cited| format!("- {}\n", evidence(pen, cited)));
            layout.add(Part::under("**Cited lines**\n\n").rows(Rank::Body, cited));
        }
        Output::Table { rows, .. } if rows.is_empty() => layout.paragraph(Rank::Frame, wording::NO_ROWS),
        Output::Table { columns, rows } => {
            let cells = |row: &[String]| row.iter().map(|cell| pen.inline(cell).to_string()).collect::<Vec<_>>();
            let rows = rows.iter().map(|row| table_row(cells(row)));
            layout.add(Part::under(table_head(&cells(columns))).rows(Rank::Body, rows).counted_as("row"));
        }
        Output::Schema { value } => layout.add(prose(pen.fenced(&format!("{value:#}"), "json"), "its result")),
    }
}

fn summary(pen: Pen<'_>, summary: &Summary, layout: &mut Layout) {
    let changes = summary.changes.iter();
    let changes =
        changes.map(|change| format!("- {}: {}\n", pen.inline(&change.area), pen.inline(&change.description)));
    let notes = summary.notes.iter().map(|note| format!("- {}\n", pen.inline(note)));
    layout.add(Part::under("#### Summary\n\n").prose(Rank::Frame, pen.block(&summary.summary)));
    layout.add(Part::under("#### Why\n\n").prose(Rank::Body, pen.block(&summary.why)));
    layout.add(Part::under("#### What changed\n\n").rows(Rank::Body, changes));
    layout.add(Part::under("#### Reviewer notes\n\n").rows(Rank::Body, notes));
}

fn checklist(pen: Pen<'_>, items: &[CheckItem], layout: &mut Layout) {
    layout.paragraph(Rank::Frame, wording::tally(items));
    for (heading, items) in by_heading(items) {
        let rows = items.into_iter().map(|item| {
            let (rank, mark) = match item.status {
                CheckStatus::Pass => (Rank::Body, "[x]"),
                CheckStatus::Fail => (Rank::Medium, "[ ] ❌ **Fails:**"),
                CheckStatus::Unverified => (Rank::Body, "[ ] *Unverified:*"),
            };
            let cited = item.evidence.as_ref().map(|cited| format!(" · {}", evidence(pen, cited)));
            (rank, format!("- {mark} {}{}\n", pen.inline(&item.check), cited.unwrap_or_default()))
        });
        layout.add(Part::under(format!("#### {}\n\n", pen.inline(heading))).ranked(rows));
    }
}

fn evidence(pen: Pen<'_>, cited: &Citation) -> String {
    let quote = pen.page.sanitiser.redact(&cited.quote).split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{} {}", pen.citation(cited), pen.code(&shorten(&quote, EVIDENCE_BYTES)))
}

fn findings(pen: Pen<'_>, section: &Section<'_>, layout: &mut Layout) {
    layout.paragraph(Rank::Frame, wording::nothing_found(pen.report, section).unwrap_or_default());
    let head = table_head(&["Severity", "File", "Lines", "Description"]);
    let rows = |origin| {
        let findings = section.findings.iter().filter(move |finding| finding.origin == origin);
        findings.map(move |finding| (rank(finding), row(pen, finding)))
    };
    layout.add(Part::under(&head).ranked(rows(Origin::Introduced)).counted_as("finding"));
    let older =
        format!("#### Pre-existing\n\nThese were there before this change, and do not count against it.\n\n{head}");
    layout.add(Part::under(older).ranked(rows(Origin::Preexisting)).counted_as("pre-existing finding"));

    let unlocated = section.unlocated.iter().map(|finding| {
        format!("- {} {}: {}\n", badge(finding.severity), pen.code(&finding.path), pen.inline(&finding.description))
    });
    let heading = format!("#### Unlocated\n\n{}\n\n", wording::UNLOCATED);
    layout.add(Part::under(heading).rows(Rank::Low, unlocated).counted_as("unlocated finding"));
    layout.paragraph(Rank::Frame, pen.inline(&wording::merged(section).unwrap_or_default()));
}

fn rank(finding: &Finding) -> Rank {
    match (finding.origin, finding.severity) {
        (Origin::Introduced, Severity::High) => Rank::High,
        (Origin::Introduced, Severity::Medium) => Rank::Medium,
        _ => Rank::Low,
    }
}

fn row(pen: Pen<'_>, finding: &Finding) -> String {
    let [file, lines] = pen.place(finding);
    let new = if finding.new && pen.report.since.is_some() { "**New:** " } else { "" };
    let mut description = format!("{new}{}", pen.inline(&finding.description));
    for also in &finding.also {
        description += &format!(" *Also from {}*", pen.code(&also.role));
        if also.description != finding.description {
            description += &format!(": {}", pen.inline(&also.description));
        }
    }
    // A thread shows its suggestion itself.
    let in_thread = pen.page.repository_url.is_some() && finding.thread_anchor().is_some();
    if let Some(suggestion) = finding.suggestion.as_ref().filter(|_| !in_thread) {
        description += &format!(" *Suggested:* {}", pen.code(suggestion.trim()));
    }
    for label in wording::labels(finding) {
        description += &format!(" *({label})*");
    }
    table_row([badge(finding.severity), &file, &lines, &format!("{description} {}", pen.code(&finding.id))])
}

fn clean_files(pen: Pen<'_>, paths: &[&str], layout: &mut Layout) {
    let names = paths.iter().map(|path| pen.code(path).to_string());
    if paths.len() > UNFOLDED_FILES {
        let summary = format!("Clean: {}", count(paths.len(), "file"));
        layout.add(Part::folded(&summary, "").rows(Rank::Detail, names.map(|name| format!("- {name}\n"))));
    } else if !paths.is_empty() {
        layout.paragraph(Rank::Body, format!("Clean: {}", names.collect::<Vec<_>>().join(", ")));
    }
}
