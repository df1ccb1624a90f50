//! One persona's section, for a terminal.

use anstyle::{AnsiColor, Style};

use super::screen::{BLUE, BOLD, CYAN, DIM, GREEN, PLAIN, RED, Screen, YELLOW};
use super::{LISTED, list};
use crate::diff::Side;
use crate::render::sections::{Section, by_heading};
use crate::render::wording;
use crate::report::{CheckItem, CheckStatus, Citation, Finding, Output, Report, Severity, Summary};

/// Of a quote. Its place is given for the rest.
const QUOTED_LINES: usize = 6;
/// The column after the widest severity.
const BODY: usize = 10;

pub fn write(report: &Report, section: &Section<'_>, screen: &mut Screen<'_>) {
    screen.heading(&section.title());
    if let Some(run) = section.run {
        let style = if run.status.is_unfinished() { YELLOW } else { DIM };
        screen.prose(2, style, &wording::setback(run).unwrap_or_default());
        if let Some(head) = run.kept_from.as_ref().filter(|head| **head != report.head) {
            screen.prose(2, DIM, &format!("Kept from the review of {}.", head.short()));
        }
        if run.condensed {
            screen.prose(2, DIM, wording::CONDENSED);
        }
        screen.gap();
    }
    if let Some(content) = section.output() {
        output(content, screen);
        screen.gap();
    }
    findings(report, section, screen);
    if let Some(run) = section.run {
        list(screen, (DIM, "wrote  "), run.wrote.iter().map(ToString::to_string).collect());
        let refusals = run.refusals.iter().map(|refusal| format!("{}: {}", refusal.tool, refusal.reason));
        list(screen, (YELLOW, "refused  "), refusals.collect());
    }
}

fn output(output: &Output, screen: &mut Screen<'_>) {
    match output {
        Output::Findings { text } => screen.prose(2, PLAIN, text.as_deref().unwrap_or_default()),
        Output::Summary(content) => summary(content, screen),
        Output::Checklist { items } => checklist(items, screen),
        Output::Answer { answer, citations } => {
            screen.prose(2, PLAIN, answer);
            for cited in citations {
                screen.gap();
                citation(2, cited, screen);
                quote(2, &cited.quote, cited.start_line, screen);
            }
        }
        Output::Table { rows, .. } if rows.is_empty() => screen.prose(2, PLAIN, wording::NO_ROWS),
        Output::Table { columns, rows } => screen.table(2, columns, rows),
        Output::Schema { value } => format!("{value:#}").lines().for_each(|line| screen.line(2, &[(PLAIN, line)])),
    }
}

fn summary(summary: &Summary, screen: &mut Screen<'_>) {
    let changes = summary.changes.iter().map(|change| format!("{}: {}", change.area, change.description));
    let parts = [
        ("Summary", "", vec![summary.summary.clone()]),
        ("Why", "", vec![summary.why.clone()]),
        ("What changed", "• ", changes.collect()),
        ("Reviewer notes", "• ", summary.notes.clone()),
    ];
    for (title, mark, texts) in parts.iter().filter(|(_, _, texts)| texts.iter().any(|text| !text.trim().is_empty())) {
        screen.line(2, &[(BOLD, title)]);
        texts.iter().for_each(|text| screen.item(2, (DIM, mark), PLAIN, text));
        screen.gap();
    }
}

fn checklist(items: &[CheckItem], screen: &mut Screen<'_>) {
    for (heading, items) in by_heading(items) {
        screen.prose(2, BOLD, heading);
        for item in items {
            let mark = match item.status {
                CheckStatus::Pass => (GREEN, "✓ "),
                CheckStatus::Fail => (RED, "✗ "),
                CheckStatus::Unverified => (YELLOW, "? "),
            };
            screen.item(2, mark, PLAIN, &item.check);
            if let Some(cited) = &item.evidence {
                citation(4, cited, screen);
                if item.status == CheckStatus::Fail {
                    quote(4, &cited.quote, cited.start_line, screen);
                }
            }
        }
        screen.gap();
    }
    screen.prose(2, DIM, &wording::tally(items));
}

fn citation(indent: usize, cited: &Citation, screen: &mut Screen<'_>) {
    screen.line(indent, &[(CYAN, &place(&cited.path, cited.side, cited.start_line, cited.end_line))]);
}

fn findings(report: &Report, section: &Section<'_>, screen: &mut Screen<'_>) {
    screen.prose(2, PLAIN, wording::nothing_found(report, section).unwrap_or_default());
    for open in &section.findings {
        finding(open, report.since.is_some(), screen);
        screen.gap();
    }
    if !section.unlocated.is_empty() {
        screen.prose(2, DIM, wording::UNLOCATED);
    }
    for lost in &section.unlocated {
        screen.line(2, &[severity(lost.severity), (CYAN, &lost.path), (DIM, "  unlocated")]);
        screen.prose(BODY, PLAIN, &lost.description);
        screen.gap();
    }
    screen.prose(2, PLAIN, &wording::merged(section).unwrap_or_default());
    screen.item(2, (GREEN, "Clean   "), DIM, &wording::some_of(&section.clean, LISTED, str::to_owned));
    screen.gap();
}

fn finding(finding: &Finding, follows_a_review: bool, screen: &mut Screen<'_>) {
    let new = (follows_a_review && finding.new).then_some("new");
    let labels: Vec<&str> = [finding.id.as_str()].into_iter().chain(new).chain(wording::labels(finding)).collect();
    let place = place(&finding.path, finding.side, finding.start_line, finding.end_line);
    screen.line(2, &[severity(finding.severity), (CYAN, &place), (DIM, &format!("  {}", labels.join(", ")))]);
    screen.prose(BODY, PLAIN, &finding.description);
    for also in &finding.also {
        let words = if also.description == finding.description { "the same" } else { &also.description };
        screen.prose(BODY, DIM, &format!("{}: {words}", also.role));
    }
    quote(BODY, &finding.quote, finding.start_line, screen);
    if let Some(suggestion) = &finding.suggestion {
        screen.line(BODY, &[(DIM, "Suggested:")]);
        for line in textwrap::dedent(suggestion).lines() {
            screen.code(BODY, "+ ", AnsiColor::Green.on_default(), line);
        }
    }
}

fn quote(indent: usize, quote: &str, start: u32, screen: &mut Screen<'_>) {
    let quote = textwrap::dedent(quote);
    let shown = quote.lines().count().min(QUOTED_LINES);
    let digits = (start as usize + shown.saturating_sub(1)).to_string().len();
    for (line, number) in quote.lines().take(shown).zip(u64::from(start)..) {
        screen.code(indent, &format!("{number:>digits$} │ "), DIM, line);
    }
    if quote.lines().count() > shown {
        screen.code(indent, &format!("{:>digits$} │ ", ""), DIM, "…");
    }
}

fn place(path: &str, side: Side, start: u32, end: u32) -> String {
    format!("{path}:{}{}", wording::lines(start, end), if side == Side::Base { " (removed)" } else { "" })
}

fn severity(severity: Severity) -> (Style, &'static str) {
    match severity {
        Severity::High => (RED, "HIGH    "),
        Severity::Medium => (YELLOW, "MEDIUM  "),
        Severity::Low => (BLUE, "LOW     "),
    }
}
