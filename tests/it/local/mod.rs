//! The model inside the binary, on generated weights. `.ci/local-model` adds a real one.

mod by_function;
mod downloads;
mod hub;
mod reviews;
mod tiny;

use std::path::PathBuf;

use serde_json::json;
use tiny::Tiny;

use crate::support::{Output, Project, Rolecall};

/// A small change, and a persona `brief` that can only submit: a model that talks nonsense would use tools for ever.
fn project() -> Project {
    let project = Project::with_change();
    project.write_home(".agents/brief.md", "---\ntools: []\noutput: findings\n---\nFind bugs.\n");
    project
}

/// With one thread, since tests run side by side and candle's threads spin while they wait for each other.
fn rolecall(project: &Project) -> Rolecall {
    project.command().env("RAYON_NUM_THREADS", "1").env("ROLECALL_VERIFY", "false")
}

fn review(rolecall: &Rolecall, model: &str) -> Output {
    rolecall.review(["--role", "brief", "--model", model])
}

/// The model's folder, and its name for `--model`.
fn install(project: &Project, tiny: Tiny) -> (PathBuf, String) {
    let folder = project.home.join("tiny");
    tiny.write_safetensors(&folder);
    let name = format!("local/{}", folder.display());
    (folder, name)
}

fn trust(project: &Project, model: &str) {
    project.operator_config(json!({"models": {model: {"trusted": true}}}).to_string());
}

fn files_in(folder: PathBuf) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}
