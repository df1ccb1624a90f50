//! The comment that opens a finding's thread, and reading it back.

use super::blocks::quoted;
use super::patch;
use super::writer::{MarkdownWriter, badge, clip};
use crate::findings::report::{Finding, Report, Severity, Substitute, Verification};
use crate::render::{Page, defects, wording};
use crate::util::limits::render::{COMMENT_TEXT_BYTES, FIX_BYTES};

/// How the paragraphs start that follow the description.
const LATER_PARTS: [&str; 3] = ["Evidence:", "Suggested:", FOUND_BY];
const FOUND_BY: &str = "*Found by ";
const BLOCKS: &str = "It blocks merging";

#[derive(Debug, PartialEq)]
pub struct ThreadWords {
    pub severity: Severity,
    pub title: String,
    pub description: String,
    pub blocks: bool,
    pub roles: Vec<String>,
}

pub fn thread(report: &Report, finding: &Finding, page: &Page<'_>) -> String {
    let sanitiser = page.sanitiser;
    let writer = MarkdownWriter {
        report,
        page,
        line_bytes: COMMENT_TEXT_BYTES,
    };
    let defect = defects::of_finding(finding, page);
    let mut parts = vec![
        format!(
            "**{}** · {}",
            sanitiser.inline(&defect.text.title),
            badge(finding.severity)
        ),
        sanitiser
            .block(&clip(page, &defect.text.description, COMMENT_TEXT_BYTES))
            .to_string(),
    ];
    for other in defect.other_wordings() {
        parts.push(format!(
            "*Also:* {}",
            sanitiser.inline(&clip(page, other, COMMENT_TEXT_BYTES))
        ));
    }
    if !finding.evidence.is_empty() {
        let mut evidence = "Evidence:\n".to_owned();
        for cited in &finding.evidence {
            evidence += &format!("\n- {}", quoted(writer, cited));
        }
        parts.push(evidence);
    }
    if let Some(suggested) = suggested(finding, page) {
        parts.push(format!("Suggested:\n\n{suggested}"));
    }
    let roles: Vec<String> = defect
        .roles
        .iter()
        .map(|role| sanitiser.code(role).to_string())
        .collect();
    let unverified = if finding.verification == Verification::Failed {
        ", unverified"
    } else {
        ""
    };
    let unseen = if finding.unseen {
        format!(" It {}.", wording::UNSEEN)
    } else {
        String::new()
    };
    let blocks = if defect.blocks_merging {
        format!(" {BLOCKS}, even if you resolve this thread.")
    } else {
        String::new()
    };
    parts.push(format!(
        "{FOUND_BY}{}{unverified}.{unseen}{blocks} Reply `/rolecall fix` for a suggested change, or \
         `/rolecall dismiss {} why` if it is wrong.*\n",
        roles.join(" and "),
        finding.id
    ));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn suggested(finding: &Finding, page: &Page<'_>) -> Option<String> {
    let sanitiser = page.sanitiser;
    match &finding.substitute {
        Some(Substitute::Withheld) => return Some(patch::WITHHELD.to_owned()),
        Some(Substitute::Patch(edit)) if edit.len() <= FIX_BYTES => {
            return Some(patch::offer(edit, sanitiser));
        }
        _ => {}
    }
    let lines = finding.suggestion.as_ref()?;
    Some(patch::replacement(
        lines,
        finding.suggestion_applies,
        sanitiser,
    ))
}

/// Anyone with write access can edit a thread. What cannot be read is taken to be a HIGH from the
/// default reviewer.
pub fn read_thread(text: &str) -> ThreadWords {
    let text = text.replace("\r\n", "\n");
    let mut paragraphs = text.split("\n\n");
    let heading = paragraphs.next().unwrap_or_default();
    let (title, label) = heading.rsplit_once(" · ").unwrap_or((heading, ""));
    let severity = Severity::WORST_FIRST
        .into_iter()
        .find(|severity| label.ends_with(severity.name()));

    let title = title.trim_matches('*');
    let body: Vec<&str> = paragraphs
        .take_while(|part| !LATER_PARTS.iter().any(|start| part.starts_with(start)))
        .collect();
    let body = body.join("\n\n");
    // A title that was cut from the first sentence is repeated in the description.
    let description = if title.ends_with('…') && !body.is_empty() {
        body
    } else {
        format!("{title} {body}")
    };

    let credit = text.rsplit_once(FOUND_BY).map_or("", |(_, credit)| credit);
    let names = credit.split_once(" Reply ").map_or("", |(names, _)| names);
    let mut roles: Vec<String> = names
        .split('`')
        .skip(1)
        .step_by(2)
        .map(str::to_owned)
        .collect();
    if roles.is_empty() {
        roles.push("code-reviewer".to_owned());
    }
    ThreadWords {
        severity: severity.unwrap_or(Severity::High),
        title: title.to_owned(),
        description: description.trim().to_owned(),
        blocks: credit.contains(BLOCKS),
        roles,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_is_read_back() {
        let credit = "*Found by `qa` and `security`, unverified. Reply `/rolecall fix` for a \
                      suggested change.*";
        let cases = [
            (
                format!("**It leaks.** · 🟠\u{a0}MEDIUM\n\nOn error.\n\n{credit}"),
                Severity::Medium,
                "It leaks. On error.",
            ),
            (
                format!("**A · LOW** · 🔴\u{a0}HIGH\r\n\r\nEvidence:\r\n\r\n- x\r\n\r\n{credit}"),
                Severity::High,
                "A · LOW",
            ),
            (
                format!("**It is…** · 🟡\u{a0}LOW\n\nIt is long.\n\n{credit}"),
                Severity::Low,
                "It is long.",
            ),
        ];
        for (text, severity, description) in cases {
            let words = read_thread(&text);
            assert_eq!(words.severity, severity);
            assert_eq!(words.description, description);
            assert_eq!(words.roles, ["qa", "security"]);
        }
        assert_eq!(read_thread("Edited away.").severity, Severity::High);
        assert_eq!(read_thread("Edited away.").roles, ["code-reviewer"]);
    }
}
