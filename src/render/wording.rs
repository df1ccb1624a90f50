//! The sentences that every format shares, as plain text.

use std::collections::BTreeSet;

use super::log_line;
use super::sections::Section;
use crate::report::{
    CheckItem, CheckStatus, FileCoverage, FileStatus, Finding, Origin, Outcome, Output, Plan, Report, Run, RunStatus,
    Severity, Usage, Verification,
};
use crate::text::{count, shorten};

/// The result in one line. Unfinished work is said first, so it cannot be taken for a pass.
pub fn verdict(report: &Report) -> String {
    let open = open_items(report);
    let so_far = open.as_ref().map(|open| format!("; {open} so far")).unwrap_or_default();
    let verdict = match report.outcome {
        Outcome::Failed => format!("Review failed: this change was not reviewed{so_far}"),
        Outcome::Partial => format!("Partial review: {}{so_far}", unfinished(report)),
        Outcome::Skipped => format!("Skipped: {}", report.reason.as_deref().unwrap_or("nothing to review")),
        _ if !report.pending.is_empty() => format!("Incomplete review: {} yet to run{so_far}", names(&report.pending)),
        Outcome::Findings | Outcome::Clean => open.unwrap_or_else(|| nothing_open(report)),
    };
    let verdict = if report.advisory { format!("{verdict} (advisory)") } else { verdict };
    // GitHub refuses a check's title past 255 characters.
    log_line(&shorten(&verdict, 200))
}

fn open_items(report: &Report) -> Option<String> {
    let introduced = || report.findings.iter().filter(|finding| finding.origin == Origin::Introduced);
    let by_severity = Severity::WORST_FIRST.into_iter().filter_map(|severity| {
        let number = introduced().filter(|finding| finding.severity == severity).count();
        (number > 0).then(|| format!("{number} {}", severity.name().to_lowercase()))
    });
    let by_severity = by_severity.collect::<Vec<_>>().join(", ");
    let parts = [
        some(introduced().count(), "finding").map(|findings| format!("{findings} ({by_severity})")),
        some(report.findings.len() - introduced().count(), "pre-existing finding"),
        some(report.unlocated.len(), "unlocated finding"),
        some(report.failed_checks().count(), "failed check"),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn unfinished(report: &Report) -> String {
    let files = report.files_with(FileStatus::Unreviewed).count();
    let roles: Vec<&str> = report.runs.iter().filter(|run| run.status.is_unfinished()).map(|run| &*run.role).collect();
    match (files, roles.is_empty()) {
        (0, true) => "some work is incomplete".to_owned(),
        (0, false) => format!("{} did not finish", names(&roles)),
        _ => format!("{files} of {} not reviewed", count(report.files.len(), "file")),
    }
}

/// "No findings" is only said when someone looked for them.
fn nothing_open(report: &Report) -> String {
    if report.all_runs().any(|run| matches!(run.output, Some(Output::Findings { .. }))) {
        let open = if report.dismissed.is_empty() && report.fixed.is_empty() { "" } else { "open " };
        return format!("No {open}findings in {}", count(report.files_with(FileStatus::Reviewed).count(), "file"));
    }
    let done: Vec<&str> =
        report.runs.iter().filter(|run| run.status == RunStatus::Done).map(|run| &*run.role).collect();
    if done.is_empty() { "Nothing is open".to_owned() } else { format!("Done: {}", names(&done)) }
}

fn names(names: &[impl AsRef<str>]) -> String {
    match names {
        [one] => one.as_ref().to_owned(),
        [one, other] => format!("{} and {}", one.as_ref(), other.as_ref()),
        _ => count(names.len(), "persona"),
    }
}

fn some(number: usize, noun: &str) -> Option<String> {
    (number > 0).then(|| count(number, noun))
}

pub const ADVISORY: &str =
    "is a small local model. It misses bugs and raises false alarms, so this review is advisory.";
pub const CONDENSED: &str = "The change is too large to show whole, so this is based on a condensed view of it.";
pub const NO_ROWS: &str = "No rows.";
pub const NO_WIDER: &str = "is valid and allows nothing new.";
pub const UNLOCATED: &str = "The code that these quote was not found, so they have no place and may be mistaken.";

/// Whether every persona finished, and the review is partial only for files that none of them could be shown.
pub fn lacks_only_files(report: &Report) -> bool {
    report.outcome == Outcome::Partial
        && report.pending.is_empty()
        && report.unlocated.is_empty()
        && !report.all_runs().any(|run| run.status.is_unfinished())
        && report.files_with(FileStatus::Unreviewed).next().is_some()
}

/// Why a review is incomplete, where its list of files does not say so already.
pub fn cause(report: &Report) -> Option<&str> {
    let is_incomplete = matches!(report.outcome, Outcome::Partial | Outcome::Failed);
    report.reason.as_deref().filter(|_| is_incomplete && !lacks_only_files(report))
}

/// "a, b and 7 more", with each of the first `named` written by `write`.
pub fn some_of(names: &[&str], named: usize, write: impl Fn(&str) -> String) -> String {
    let list = names.iter().take(named).map(|name| write(name)).collect::<Vec<_>>().join(", ");
    if names.len() > named { format!("{list} and {} more", names.len() - named) } else { list }
}

/// "8 files reviewed, 1 skipped, 2 not reviewed".
pub fn coverage(report: &Report) -> String {
    let number = |status| report.files_with(status).count();
    let mut line = format!("{} reviewed", count(number(FileStatus::Reviewed), "file"));
    for (status, label) in [(FileStatus::Skipped, "skipped"), (FileStatus::Unreviewed, "not reviewed")] {
        if number(status) > 0 {
            line += &format!(", {} {label}", number(status));
        }
    }
    line
}

/// "1 new, 2 fixed, 3 still open".
pub fn movement(report: &Report) -> String {
    let new = report.findings.iter().filter(|finding| finding.new).count();
    format!("{new} new, {} fixed, {} still open", report.fixed.len(), report.findings.len() - new)
}

/// Dropped findings are counted and not shown: sparing the reader those is what verification is for.
pub fn dropped(report: &Report) -> Option<String> {
    some(report.dropped.len(), "finding")
        .map(|findings| format!("Verification refuted and dropped {findings}; report.json has the reasons."))
}

/// What sets a finding apart from a checked defect in the new code.
pub fn labels(finding: &Finding) -> Vec<&'static str> {
    let labels = [
        (finding.origin == Origin::Preexisting, "pre-existing"),
        (finding.verification == Verification::Failed, "unverified"),
    ];
    labels.into_iter().filter_map(|(applies, label)| applies.then_some(label)).collect()
}

pub fn status(status: RunStatus) -> &'static str {
    match status {
        RunStatus::Done => "done",
        RunStatus::Skipped => "skipped",
        RunStatus::OverBudget => "over budget",
        RunStatus::Failed => "failed",
    }
}

/// Why a persona's section is missing or short.
pub fn setback(run: &Run) -> Option<String> {
    let lead = match run.status {
        RunStatus::Done => return run.reason.clone(),
        RunStatus::Skipped => "Skipped".to_owned(),
        RunStatus::OverBudget => "Did not finish (over budget)".to_owned(),
        RunStatus::Failed => "Did not finish".to_owned(),
    };
    Some(run.reason.as_ref().map_or_else(|| format!("{lead}."), |reason| format!("{lead}: {reason}")))
}

pub fn lines(start: u32, end: u32) -> String {
    if end > start { format!("{start}-{end}") } else { start.to_string() }
}

/// "6 model calls, 41.2k tokens, $0.08".
pub fn spending(usage: &Usage) -> String {
    if usage.calls == 0 {
        return "no model calls".to_owned();
    }
    let calls = count(usize::try_from(usage.calls).unwrap_or(usize::MAX), "model call");
    let cost = usage.usd.map_or_else(|| "cost unknown".to_owned(), |usd| price(Some(usd)));
    format!("{calls}, {} tokens, {cost}", quantity(usage.tokens()))
}

pub fn price(usd: Option<f64>) -> String {
    match usd {
        None => "unknown".to_owned(),
        Some(usd) if usd > 0.0 && usd < 0.01 => format!("${usd:.4}"),
        Some(usd) => format!("${usd:.2}"),
    }
}

pub fn quantity(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        1_000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole {
        0..10 => format!("{seconds:.1} s"),
        10..60 => format!("{whole} s"),
        _ if whole.is_multiple_of(60) => format!("{} min", whole / 60),
        _ => format!("{} min {} s", whole / 60, whole % 60),
    }
}

/// What a planned review would cost at the least.
pub fn estimate(plan: &Plan) -> String {
    let running = || plan.runs.iter().filter(|run| run.reason.is_none());
    let requests = count(running().map(|run| run.requests).sum(), "request");
    let tokens = quantity(running().map(|run| run.input_tokens).sum());
    let cost = price(running().try_fold(0.0, |sum, run| Some(sum + run.usd?)));
    let time = plan.seconds.map(|seconds| format!(" Time: about {}.", duration(seconds as f64))).unwrap_or_default();
    format!(
        "{requests} with about {tokens} input tokens. Estimated cost: {cost}.{time} Tool calls and verification come \
         on top."
    )
}

/// "4 passed, 1 failed, 2 unverified", and what that rests on.
pub fn tally(items: &[CheckItem]) -> String {
    let number = |status| items.iter().filter(|item| item.status == status).count();
    let [passed, failed, unverified] = [CheckStatus::Pass, CheckStatus::Fail, CheckStatus::Unverified].map(number);
    format!("{passed} passed, {failed} failed, {unverified} unverified, from reading the code. Nothing was run.")
}

/// For a persona that finished with nothing open.
pub fn nothing_found(report: &Report, section: &Section<'_>) -> Option<&'static str> {
    section.found_nothing().then(|| match report.outcome {
        _ if section.run.is_some_and(|run| !run.handoffs.is_empty()) => "Nothing of its own. Its handoffs follow.",
        Outcome::Partial | Outcome::Failed => "Nothing to report in what it read.",
        _ if report.dismissed.is_empty() && report.fixed.is_empty() => "No findings.",
        _ => "No open findings.",
    })
}

/// For a persona some of whose findings stand in another's section.
pub fn merged(section: &Section<'_>) -> Option<String> {
    let roles: BTreeSet<&str> = section.merged.iter().map(|finding| finding.role.as_str()).collect();
    let findings = some(section.merged.len(), "finding")?;
    Some(format!("Shares {findings} with {}, listed there.", names(&Vec::from_iter(roles))))
}

/// What a planned review would do with a file.
pub fn fate(file: &FileCoverage) -> String {
    let fate = match file.status {
        FileStatus::Reviewed => "would be reviewed",
        FileStatus::Skipped => "would be skipped",
        FileStatus::Unreviewed => "could not be reviewed",
    };
    file.reason.as_ref().map_or_else(|| fate.to_owned(), |reason| format!("{fate}: {reason}"))
}
