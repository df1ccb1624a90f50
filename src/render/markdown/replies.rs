//! The short pages: an answer, a fix, the list of personas and a plan.

use std::ops::RangeInclusive;

use super::fit::fit;
use super::layout::Rank;
use super::writer::clip;
use super::{blocks, patch, review};
use crate::findings::report::{FileStatus, Finding, Plan, Report};
use crate::git::diff::EditedFile;
use crate::persona::{Persona, outputs};
use crate::render::defects::DefectText;
use crate::render::sanitise::{table_head, table_row};
use crate::render::{Page, wording};
use crate::util::limits::render::{ANSWER_BYTES, COMMENT_TEXT_BYTES, FIX_BYTES};
use crate::util::text::count;

const FIX_FOR: &str = "**Fix for";

/// Where a description is cut in the list of personas.
const DESCRIPTION_BYTES: usize = 200;

/// The reply to a question.
pub fn answer(report: &Report, page: &Page<'_>) -> String {
    fit(report, page, ANSWER_BYTES, |writer, layout| {
        review::advisory(writer, layout);
        let outputs: Vec<_> = report
            .all_runs()
            .filter_map(|run| run.output.as_ref())
            .collect();
        if outputs.is_empty() || report.outcome.is_unfinished() {
            let reason = report
                .all_runs()
                .find_map(wording::why_incomplete)
                .or_else(|| report.reason.clone());
            let lead = if outputs.is_empty() {
                "There is no answer."
            } else {
                "This answer is incomplete."
            };
            let reason = writer.inline(&reason.unwrap_or_default());
            layout.paragraph(Rank::Verdict, format!("⚠️ **{lead}** {reason}"));
        }
        for output in outputs {
            blocks::write(writer, &outputs::render(output, report), "", layout);
        }
    })
}

/// The reply to `/rolecall fix`: a suggestion if all that changes is `thread_lines`, and otherwise
/// a patch.
pub fn fix(
    finding: &Finding,
    explanation: &str,
    files: &[EditedFile],
    thread_lines: Option<RangeInclusive<u32>>,
    page: &Page<'_>,
) -> String {
    let sanitiser = page.sanitiser;
    let patch: String = files
        .iter()
        .map(|file| file.patch(|patch| sanitiser.exact(patch, "diff").is_some()))
        .collect();
    let replacement = match (files, thread_lines) {
        ([file], Some(lines)) if file.path == finding.path => file.replacement(&lines),
        _ => None,
    };
    let suggestion = replacement
        .filter(|text| text.len() <= FIX_BYTES)
        .and_then(|text| sanitiser.suggestion(&text));
    let change = match suggestion {
        Some(suggestion) => suggestion.to_string(),
        None if patch.len() > FIX_BYTES => {
            return format!("No fix for `{}`: it is too long to post.", finding.id);
        }
        None => patch::offer(&patch, sanitiser),
    };
    format!(
        "{FIX_FOR} `{}`:** {}\n\n{}\n\n{change}\n\n*A model wrote this, and nothing was run. Check \
         it before you commit it.*",
        finding.id,
        sanitiser.inline(&DefectText::of(finding, page).title),
        sanitiser.block(&clip(page, explanation, COMMENT_TEXT_BYTES)),
    )
}

/// Whether a reply to `/rolecall fix` has a fix, and not the reason why there is none.
pub fn is_fix(reply: &str) -> bool {
    reply.starts_with(FIX_FOR)
}

pub fn roles(personas: &[&Persona], page: &Page<'_>) -> String {
    let sanitiser = page.sanitiser;
    let mut table = table_head(&["Persona", "Does", "Returns", "Tools", "From"]);
    for (listed, persona) in personas.iter().enumerate() {
        let tools: Vec<&str> = persona
            .contract
            .offered_tools()
            .map(|tool| tool.name())
            .collect();
        let tools = if tools.is_empty() {
            "none".to_owned()
        } else {
            tools.join(", ")
        };
        let description = clip(page, &persona.description, DESCRIPTION_BYTES);
        let output = persona.contract.output.to_string();
        let row = table_row([
            sanitiser.code(&persona.id).as_str(),
            sanitiser.inline(&description).as_str(),
            sanitiser.inline(&output).as_str(),
            &tools,
            sanitiser.code(&persona.source).as_str(),
        ]);
        if table.len() + row.len() > ANSWER_BYTES {
            table += &format!(
                "\n*… and {} more, which `rolecall roles` lists.*\n",
                personas.len() - listed
            );
            break;
        }
        table += &row;
    }
    table + "\nRun one with `/rolecall NAME`.\n"
}

/// What `--dry-run` would do.
pub fn plan(plan: &Plan, page: &Page<'_>) -> String {
    let sanitiser = page.sanitiser;
    let reviewed = plan
        .files
        .iter()
        .filter(|file| file.status == FileStatus::Reviewed)
        .count();
    let mut text = format!(
        "## Dry run: {} to review with {}\n\n",
        count(reviewed, "file"),
        sanitiser.code(&plan.model)
    );
    text += &table_head(&wording::PLAN_COLUMNS);
    for row in wording::plan_rows(plan, |role| sanitiser.inline(role).to_string()) {
        text += &table_row(row);
    }
    text += &format!("\n{}\n\n", wording::estimate(plan));
    for run in &plan.runs {
        if let Some(reason) = &run.reason {
            text += &format!(
                "- {} would not run: {}\n",
                sanitiser.code(&run.role),
                sanitiser.inline(reason)
            );
        }
    }
    for note in &plan.notes {
        text += &format!("- {}\n", sanitiser.inline(note));
    }
    for file in &plan.files {
        text += &format!(
            "- {} {}\n",
            sanitiser.code(&file.path),
            sanitiser.inline(&wording::planned_status(file))
        );
    }
    text
}
