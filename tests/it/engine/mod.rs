//! The engine, through `rolecall review` on a local change.

mod area;
mod bases;
mod budgets;
mod checkouts;
mod contracts;
mod encodings;
mod files;
mod findings;
mod handoffs;
mod large;
mod line_endings;
mod lock_files;
mod notebooks;
mod properties;
mod replies;
mod searching;
mod skips;
mod targets;
mod tools;
mod trace;
mod troubles;
mod typed;
mod verification;

use serde_json::{Value, json};

use crate::support::{Answer, Call, Project, list};

const REVIEWER: [&str; 2] = ["--role", "code-reviewer"];

/// `path status` for each file of a report, with the reason where there is one.
fn coverage(report: &Value) -> Vec<String> {
    list(&report["files"])
        .iter()
        .map(|file: &Value| match file["reason"].as_str() {
            Some(reason) => format!(
                "{} {}: {reason}",
                text(&file["path"]),
                text(&file["status"])
            ),
            None => format!("{} {}", text(&file["path"]), text(&file["status"])),
        })
        .collect()
}

fn paths(report: &Value) -> Vec<&str> {
    list(&report["files"])
        .iter()
        .map(|file| text(&file["path"]))
        .collect()
}

/// `tool: reason` for each refusal of a run.
fn refusals(run: &Value) -> Vec<String> {
    list(&run["refusals"])
        .iter()
        .map(|one| format!("{}: {}", text(&one["tool"]), text(&one["reason"])))
        .collect()
}

#[track_caller]
fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("not text: {value}"))
}

/// Adds a persona out of git's sight, so that it is no part of the change. Its prompt starts
/// `I am NAME.`
fn persona(project: &Project, name: &str, frontmatter: &str) {
    project.write(".git/info/exclude", ".agents/\n");
    project.write(
        format!(".agents/{name}.md"),
        format!("---\ndescription: Plays {name}.\n{frontmatter}\n---\nI am {name}.\n"),
    );
}

fn config(project: &Project, yaml: &str) {
    project
        .write(".git/info/exclude", ".agents/\n")
        .write(".agents/rolecall.yml", yaml);
}

fn is(call: &Call, name: &str) -> bool {
    call.instructions().starts_with(&format!("I am {name}."))
}

fn write_report(path: &str, content: &str, expected_version: u64) -> Answer {
    Answer::tool(
        "write_report",
        json!({"path": path, "content": content, "expected_version": expected_version}),
    )
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).map(|number| line(number) + "\n").collect()
}
