//! A report as its reader meets it: persona by persona.

use std::collections::{HashMap, HashSet};

use crate::report::{CheckItem, FileStatus, Finding, Origin, Outcome, Output, Report, Run, RunStatus, Unlocated};

#[derive(Default)]
pub struct Section<'a> {
    pub role: &'a str,
    /// None for findings carried over from a persona that no longer runs.
    pub run: Option<&'a Run>,
    /// The persona that handed off to it.
    pub parent: Option<&'a str>,
    /// Its persona has an earlier section, which holds the findings of all its runs.
    is_repeat: bool,
    /// Those that the change introduced come first.
    pub findings: Vec<&'a Finding>,
    /// Defects that it reported too, which stand in another persona's section.
    pub merged: Vec<&'a Finding>,
    pub unlocated: Vec<&'a Unlocated>,
    /// Files in which no persona has a finding. One section lists them.
    pub clean: Vec<&'a str>,
}

impl Section<'_> {
    pub fn title(&self) -> String {
        match self.parent {
            Some(parent) => format!("{} (for {parent})", self.role),
            // A run that was given a focus or paths stands above the one on the whole change.
            None if self.is_repeat => format!("{} (usual run)", self.role),
            None => self.role.to_owned(),
        }
    }

    pub fn output(&self) -> Option<&Output> {
        self.run?.output.as_ref()
    }

    fn finished_looking(&self) -> bool {
        self.run.is_some_and(|run| run.status == RunStatus::Done)
            && matches!(self.output(), Some(Output::Findings { .. }))
    }

    /// Whether it looked for findings to the end and has nothing else to say.
    pub fn found_nothing(&self) -> bool {
        self.has_only_findings()
            && !self.is_repeat
            && self.findings.is_empty()
            && self.merged.is_empty()
            && self.unlocated.is_empty()
    }

    fn has_only_findings(&self) -> bool {
        self.finished_looking() && matches!(self.output(), Some(Output::Findings { text: None }))
    }
}

pub fn sections(report: &Report) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    for run in &report.runs {
        add_with_handoffs(report, run, None, &mut sections);
    }
    let reporters = report.findings.iter().map(|finding| &finding.role);
    for role in reporters.chain(report.unlocated.iter().map(|finding| &finding.role)) {
        if !sections.iter().any(|section| section.role == role) {
            sections.push(section(report, role));
        }
    }
    let reviewers = sections.iter_mut().filter(|section| section.finished_looking());
    if let Some(reviewer) = reviewers.min_by_key(|section| section.role != "code-reviewer") {
        reviewer.clean = clean_files(report);
    }
    sections
}

fn add_with_handoffs<'a>(report: &'a Report, run: &'a Run, parent: Option<&'a str>, sections: &mut Vec<Section<'a>>) {
    let is_repeat = sections.iter().any(|earlier| earlier.role == run.role);
    let new = if is_repeat { Section { role: &run.role, ..Section::default() } } else { section(report, &run.role) };
    let new = Section { run: Some(run), parent, is_repeat, ..new };
    // A lead hands each part of a change to the same reviewer, and that is no reason for a section each.
    let has_remarks = run.reason.is_some() || !run.wrote.is_empty() || !run.refusals.is_empty();
    if !is_repeat || has_remarks || !new.has_only_findings() {
        sections.push(new);
    }
    for handoff in &run.handoffs {
        add_with_handoffs(report, handoff, Some(&run.role), sections);
    }
}

fn section<'a>(report: &'a Report, role: &'a str) -> Section<'a> {
    let (mut findings, mut merged): (Vec<_>, Vec<_>) = report.findings.iter().partition(|finding| finding.role == role);
    findings.sort_by_key(|finding| finding.origin == Origin::Preexisting);
    merged.retain(|finding| finding.also.iter().any(|also| also.role == role));
    let unlocated = report.unlocated.iter().filter(|finding| finding.role == role).collect();
    Section { role, findings, merged, unlocated, ..Section::default() }
}

/// No file is called clean while any of the review is missing.
fn clean_files(report: &Report) -> Vec<&str> {
    if !matches!(report.outcome, Outcome::Clean | Outcome::Findings) || !report.pending.is_empty() {
        return Vec::new();
    }
    let placed = report.findings.iter().map(|finding| &finding.path);
    let unlocated = report.unlocated.iter().map(|finding| &finding.path);
    let failed = report.failed_checks().filter_map(|item| Some(&item.evidence.as_ref()?.path));
    let broken = report.contract_changes.iter().filter(|change| !change.errors.is_empty()).map(|change| &change.path);
    let faulted: HashSet<&String> = placed.chain(unlocated).chain(failed).chain(broken).collect();
    let reviewed = report.files_with(FileStatus::Reviewed);
    reviewed.filter(|file| !faulted.contains(&file.path)).map(|file| file.path.as_str()).collect()
}

/// The paths that have `status`, under each reason in the order in which it first appears. One failure of a model is
/// the reason for every file that it was given.
pub fn by_reason(report: &Report, status: FileStatus) -> Vec<(&str, Vec<&str>)> {
    grouped(report.files_with(status).map(|file| (file.reason.as_deref().unwrap_or_default(), file.path.as_str())))
}

/// A checklist under its headings, in the order in which they first appear.
pub fn by_heading(items: &[CheckItem]) -> Vec<(&str, Vec<&CheckItem>)> {
    grouped(items.iter().map(|item| (item.section.as_str(), item)))
}

fn grouped<'a, T>(items: impl Iterator<Item = (&'a str, T)>) -> Vec<(&'a str, Vec<T>)> {
    let (mut groups, mut places) = (Vec::new(), HashMap::new());
    for (key, item) in items {
        let place = *places.entry(key).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(item);
    }
    groups
}
