//! A report as its reader meets it: persona by persona.

use std::collections::HashSet;

use crate::report::{CheckItem, FileStatus, Finding, Origin, Outcome, Output, Report, Run, RunStatus, Unlocated};

pub struct Section<'a> {
    pub role: &'a str,
    /// None for findings carried over from a persona that no longer runs.
    pub run: Option<&'a Run>,
    /// The persona that handed off to it.
    pub parent: Option<&'a str>,
    /// Those that the change introduced come first.
    pub findings: Vec<&'a Finding>,
    /// Defects that it reported too, which stand in another persona's section.
    pub merged: Vec<&'a Finding>,
    pub unlocated: Vec<&'a Unlocated>,
    /// Files in which no persona has a finding. One section lists them.
    pub clean: Vec<&'a str>,
}

impl Section<'_> {
    pub fn output(&self) -> Option<&Output> {
        self.run?.output.as_ref()
    }

    fn finished_looking(&self) -> bool {
        self.run.is_some_and(|run| run.status == RunStatus::Done)
            && matches!(self.output(), Some(Output::Findings { .. }))
    }

    /// Whether it looked for findings to the end and has nothing else to say.
    pub fn found_nothing(&self) -> bool {
        self.finished_looking()
            && matches!(self.output(), Some(Output::Findings { text: None }))
            && self.findings.is_empty()
            && self.merged.is_empty()
            && self.unlocated.is_empty()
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
    let mut new = Section { run: Some(run), parent, ..section(report, &run.role) };
    if sections.iter().any(|earlier| earlier.role == run.role) {
        new.merged.append(&mut new.findings);
        new.unlocated.clear();
    }
    sections.push(new);
    for handoff in &run.handoffs {
        add_with_handoffs(report, handoff, Some(&run.role), sections);
    }
}

fn section<'a>(report: &'a Report, role: &'a str) -> Section<'a> {
    let (mut findings, mut merged): (Vec<_>, Vec<_>) = report.findings.iter().partition(|finding| finding.role == role);
    findings.sort_by_key(|finding| finding.origin == Origin::Preexisting);
    merged.retain(|finding| finding.also.iter().any(|also| also.role == role));
    let unlocated = report.unlocated.iter().filter(|finding| finding.role == role).collect();
    Section { role, run: None, parent: None, findings, merged, unlocated, clean: Vec::new() }
}

/// No file is called clean while any of the review is missing.
fn clean_files(report: &Report) -> Vec<&str> {
    if !matches!(report.outcome, Outcome::Clean | Outcome::Findings) || !report.pending.is_empty() {
        return Vec::new();
    }
    let placed = report.findings.iter().map(|finding| &finding.path);
    let unlocated = report.unlocated.iter().map(|finding| &finding.path);
    let failed = report.failed_checks().filter_map(|item| Some(&item.evidence.as_ref()?.path));
    let faulted: HashSet<&String> = placed.chain(unlocated).chain(failed).collect();
    let reviewed = report.files_with(FileStatus::Reviewed);
    reviewed.filter(|file| !faulted.contains(&file.path)).map(|file| file.path.as_str()).collect()
}

/// A checklist under its headings, in the order in which they first appear.
pub fn by_heading(items: &[CheckItem]) -> Vec<(&str, Vec<&CheckItem>)> {
    let mut groups: Vec<(&str, Vec<&CheckItem>)> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|(heading, _)| *heading == item.section) {
            Some((_, group)) => group.push(item),
            None => groups.push((&item.section, vec![item])),
        }
    }
    groups
}
