//! What a run leaves in the reports area.

use std::collections::BTreeMap;

use super::sections::sections;
use super::{Page, json, markdown};
use crate::contract::ReportPath;
use crate::report::{Artifact, Report};

pub fn files(report: &Report, artifacts: &[Artifact], page: &Page<'_>) -> Vec<(ReportPath, String)> {
    let mut files: BTreeMap<ReportPath, String> = BTreeMap::new();
    let mut add = |path: &str, content: String| {
        // A persona whose name is no portable folder name still has its section in `report.md`.
        if let Ok(path) = ReportPath::parse(path) {
            files.entry(path).or_default().push_str(&content);
        }
    };
    add("report.md", markdown::report(report, page, usize::MAX));
    add("report.json", json(report, page.sanitiser));
    for section in sections(report) {
        if !["report.md", "report.json"].contains(&section.role.to_lowercase().as_str()) {
            add(&format!("{}/report.md", section.role), markdown::persona(report, &section, page));
        }
    }
    for artifact in artifacts {
        files.entry(artifact.path.clone()).or_insert_with(|| written(artifact, page));
    }
    files.into_iter().collect()
}

/// A pull request's reports can end up on a branch, where GitHub renders Markdown and fetches its images.
fn written(artifact: &Artifact, page: &Page<'_>) -> String {
    let name = artifact.path.as_str().to_lowercase();
    if page.repository_url.is_some() && (name.ends_with(".md") || name.ends_with(".markdown")) {
        return format!("{}\n", page.sanitiser.block(&artifact.content));
    }
    page.sanitiser.redact(&artifact.content)
}
