//! The table of findings, and the fold for the minor ones.

use std::collections::HashMap;

use super::layout::{Layout, Part, Rank};
use super::writer::{MarkdownWriter, badge};
use crate::findings::report::{Severity, Unlocated};
use crate::git::diff::Side;
use crate::render::defects::{Defect, DefectText};
use crate::render::sanitise::{table_head, table_row};
use crate::render::{SafeMarkdown, wording};
use crate::util::text::count;

/// A title and description that are longer together would take more than two lines of the table, so
/// the description is folded.
const UNFOLDED_CHARACTERS: usize = 120;
/// A row's other places past this many are named in its details.
const UNFOLDED_PLACES: usize = 3;

pub fn write(
    writer: MarkdownWriter<'_>,
    defects: &[Defect<'_>],
    unlocated: &[&Unlocated],
    thread_urls: &HashMap<&str, &str>,
    layout: &mut Layout,
) {
    let head = table_head(&["Severity", "File", "Lines", "Description"]);
    let mut introduced = Vec::new();
    let mut preexisting = Vec::new();
    let mut minor = Vec::new();
    for defect in defects {
        let thread_url = defect
            .id
            .and_then(|id| thread_urls.get(id.as_str()).copied());
        let row = (rank(defect), row(writer, defect, thread_url));
        if !defect.is_shown(writer.report) {
            minor.push(row);
        } else if defect.is_preexisting() {
            preexisting.push(row);
        } else {
            introduced.push(row);
        }
    }
    let (unlocated, minor_unlocated): (Vec<&Unlocated>, Vec<&Unlocated>) = unlocated
        .iter()
        .partition(|finding| finding.is_shown(writer.report.show));
    minor.extend(
        minor_unlocated
            .into_iter()
            .map(|finding| (Rank::Low, unlocated_row(writer, finding))),
    );

    layout.add(Part::under(&head).ranked(introduced).counted_as("finding"));
    let older = format!(
        "**Pre-existing.** These were there before this change, and do not count against it.\n\n\
         {head}"
    );
    layout.add(
        Part::under(older)
            .ranked(preexisting)
            .counted_as("pre-existing finding"),
    );
    layout.add(unlocated_list(writer, &unlocated));
    let label = count(minor.len(), "minor finding");
    layout.add(Part::folded(&label, &head).ranked(minor).missed_as(&label));
}

fn unlocated_row(writer: MarkdownWriter<'_>, finding: &Unlocated) -> String {
    let mut cell = format!("{} *(unlocated)*", writer.inline(&finding.description));
    if let Some(id) = &finding.id {
        cell += &format!(" `{id}`");
    }
    table_row([
        badge(finding.severity),
        writer.code(&finding.path).as_str(),
        "",
        &cell,
    ])
}

fn unlocated_list(writer: MarkdownWriter<'_>, findings: &[&Unlocated]) -> Part {
    let mut rows = Vec::new();
    for finding in findings {
        let mut row = format!(
            "- {} {}: {}",
            badge(finding.severity),
            writer.code(&finding.path),
            writer.inline(&finding.description)
        );
        if finding.blocks {
            row += " *(blocks merging)*";
        }
        if let Some(id) = &finding.id {
            row += &format!(" `{id}`");
        }
        let rank = if finding.blocks {
            Rank::High
        } else {
            Rank::Low
        };
        rows.push((rank, row + "\n"));
    }
    let remedy = if writer.page.repository_url.is_some()
        && findings.iter().any(|finding| finding.blocks)
    {
        " Comment `/rolecall dismiss ID why`, or `/rolecall review` to have the code read again."
    } else {
        ""
    };
    let lead = format!("**Unlocated.** {}{remedy}\n\n", wording::UNLOCATED);
    Part::under(lead)
        .ranked(rows)
        .counted_as("unlocated finding")
}

fn rank(defect: &Defect<'_>) -> Rank {
    match defect.severity {
        _ if defect.blocks_merging => Rank::High,
        _ if defect.is_preexisting() => Rank::Low,
        Severity::High => Rank::High,
        Severity::Medium => Rank::Medium,
        Severity::Low => Rank::Low,
    }
}

fn row(writer: MarkdownWriter<'_>, defect: &Defect<'_>, thread_url: Option<&str>) -> String {
    let (mut cell, long_description) = summary(writer, &defect.text, thread_url);
    let mut folded = Vec::from_iter(long_description);
    let mut labels = defect.labels(writer.report);
    if defect.citation.side == Side::Base {
        labels.push("removed");
    }
    if !labels.is_empty() {
        cell += &format!(" *({})*", labels.join(", "));
    }
    if let Some(id) = defect.id {
        cell += &format!(" `{id}`");
    }
    // The personas are named unless the default reviewer alone found it.
    if defect.roles != ["code-reviewer"] {
        let roles = writer.inline(&defect.roles.join(", "));
        cell += &format!(" · {}", writer.narrow(roles));
    }
    let places = other_places(writer, defect);
    let (first, rest) = places.split_at(places.len().min(UNFOLDED_PLACES));
    if !first.is_empty() {
        cell += &format!("<br>Also at {}", first.join(", "));
    }
    if !rest.is_empty() {
        cell += &format!(" and {} more", rest.len());
        let rest: Vec<&str> = rest.iter().map(String::as_str).collect();
        let rest = wording::first_few(&rest, writer.listed(), str::to_owned);
        folded.push(format!("*Also at* {rest}."));
    }
    for other in defect.other_wordings().into_iter().take(writer.listed()) {
        folded.push(format!("*Also:* {}", writer.inline(other)));
    }
    // The evidence and the suggestion are left to the finding's thread, if it has one.
    if let Some(finding) = defect.finding
        && (writer.page.repository_url.is_none()
            || finding.thread_anchor(writer.report.show).is_none())
    {
        for cited in defect.evidence() {
            folded.push(format!("See {}.", writer.citation(cited)));
        }
        if let Some(replacement) = &finding.suggestion {
            folded.push(suggested(writer, replacement.trim_end()));
        }
    }
    if !folded.is_empty() {
        cell += &format!(
            " <details><summary>Details</summary>{}</details>",
            folded.join(" ")
        );
    }
    let [file, lines] = writer.file_and_lines(defect.path, &defect.citation);
    table_row([badge(defect.severity), &file, &lines, &cell])
}

/// A table's cell holds only one line of code, and reads a `|` in it as its own.
fn suggested(writer: MarkdownWriter<'_>, replacement: &str) -> String {
    let code = writer.code(replacement);
    if code.as_str().contains(replacement) && !replacement.contains("\\|") {
        format!("*Suggested:* {code}")
    } else {
        "*The suggested fix is withheld, because a table would damage it. `report.json` has it.*"
            .to_owned()
    }
}

fn other_places(writer: MarkdownWriter<'_>, defect: &Defect<'_>) -> Vec<String> {
    let mut places = Vec::new();
    for (cited, id) in defect.other_places() {
        let link = writer.narrow_citation(cited);
        places.push(match id {
            Some(id) => format!("{link} `{id}`"),
            None => link,
        });
    }
    places
}

/// The words that the table shows of a defect, and those that have to be folded.
fn summary(
    writer: MarkdownWriter<'_>,
    text: &DefectText,
    thread_url: Option<&str>,
) -> (String, Option<String>) {
    let (start, gap, rest) = match text.as_one_sentence() {
        Some((start, rest)) if rest.starts_with([',', ';', ':']) => (start, "", rest),
        Some((start, rest)) => (start, " ", rest),
        None if text.description.is_empty() => (text.title.as_str(), "", ""),
        None if text.title.ends_with(['.', '!', '?', '。']) => {
            (text.title.as_str(), " ", text.description.as_str())
        }
        None => (text.title.as_str(), ": ", text.description.as_str()),
    };
    let fits = |text: &str| writer.narrow(writer.inline(text)) == writer.inline(text);
    let is_short = start.chars().count() + rest.chars().count() <= UNFOLDED_CHARACTERS;
    if fits(start) && fits(rest) && (is_short || rest.is_empty()) {
        let start = bold(&writer.inline(start), thread_url);
        return (format!("{start}{gap}{}", writer.inline(rest)), None);
    }
    // The marks that let a title wrap would be copied with it, so the details have it as written.
    let details = if fits(&text.title) {
        text.description.clone()
    } else {
        format!("{start}{gap}{}", rest.trim_start())
    };
    let title = writer.narrow(writer.inline(&text.title));
    (
        bold(&title, thread_url),
        Some(writer.inline(&details).to_string()),
    )
}

fn bold(title: &SafeMarkdown, thread_url: Option<&str>) -> String {
    match thread_url {
        // A bracket would end the link early.
        Some(url) if title.as_str().contains(['[', ']']) => {
            format!("**{title}** ([thread]({url}))")
        }
        Some(url) => format!("**[{title}]({url})**"),
        None => format!("**{title}**"),
    }
}
