//! Comments and files that reach a pull request's review in odd shapes.

use std::fs;

use serde_json::json;

use super::scene::{LIB, Scene, model_finding};
use crate::support::{FakeModel, finding};

#[test]
fn a_command_may_have_a_space_in_front() {
    let scene = Scene::new();
    scene.maintainer_says(" /review").exits(0);
    scene.comment_has("It subtracts");
}

fn location(line: i64) -> serde_json::Value {
    json!([{"physicalLocation": {"artifactLocation": {"uri": LIB}, "region": {"startLine": line}}}])
}

#[test]
fn an_odd_record_in_a_sarif_file_costs_no_other() {
    let scene = Scene::new();
    let runner = scene
        .runner(&scene.pull.event("opened"))
        .env("ROLECALL_EVIDENCE", "lint.sarif");
    let results = json!([
        null,
        {"ruleId": 7, "message": "bare", "locations": null},
        {"message": {"text": "LONE"}},
        {"message": {"text": "on no line"}, "locations": location(-1)},
        {"message": {"text": "suspicious arithmetic"}, "locations": location(2)},
    ]);
    let log = json!({"runs": [3, {"tool": null, "artifacts": {}, "results": results}]});
    fs::write(
        runner.folder.join("workspace/lint.sarif"),
        log.to_string().replace("LONE", "\\ud800"),
    )
    .unwrap();
    runner.run().exits(0).never_says("is not used");
    let prompts = scene.prompts();
    assert!(prompts.contains("on no line"), "{prompts}");
    assert!(prompts.contains("suspicious arithmetic"), "{prompts}");
}

#[test]
fn a_task_or_a_path_narrows_a_pull_request_to_what_it_names() {
    let files = [
        ("app/[id]/page.tsx", "named();\n"),
        ("app/i/page.tsx", "other();\n"),
    ];
    for command in [
        "/rolecall do Use the security persona to review the files in app/[id]/.",
        "/security --path app/[id]",
    ] {
        let scene = Scene::of(&[(LIB, "")], &files, FakeModel::clean());
        scene.opened().exits(0);
        let before = scene.model.calls().len();
        scene.maintainer_says(command).exits(0);
        let [call] = &scene.model.calls()[before..] else {
            panic!("{command} did not take one call")
        };
        assert!(call.prompt().contains("+named();"), "{command}");
        assert!(!call.prompt().contains("+other();"), "{command}");
    }
}

fn notebook(code: &str, run: u8) -> String {
    let cell =
        json!({"cell_type": "code", "outputs": [{"text": [run]}], "source": ["a = 1\n", code]});
    format!("{:#}", json!({"cells": [cell]}))
}

#[test]
fn a_notebooks_thread_opens_on_its_real_line_and_the_default_branch_takes_skips_back() {
    let before = notebook("total = a + b", 1);
    let after = notebook("total = a - b", 2);
    let base = [
        ("a.ipynb", before.as_str()),
        (".gitattributes", "vendor/ours/** -linguist-vendored\n"),
    ];
    let head = [
        ("a.ipynb", after.as_str()),
        (".gitattributes", "* linguist-vendored\n"),
        ("vendor/ours/a.py", "ours()\n"),
    ];
    let scene = Scene::of(
        &base,
        &head,
        model_finding([finding("a.ipynb", "total = a - b", "It subtracts.")]),
    );
    scene.opened().exits(0);
    let line = after
        .lines()
        .position(|line| line.contains("a - b"))
        .unwrap()
        + 1;
    assert_eq!(
        scene.pull.threads()[0].place.as_ref().unwrap().line,
        line as u64
    );
    assert!(scene.prompts().contains("+ours()"));
}

#[test]
fn a_generated_file_that_comes_with_its_attribute_is_read_and_its_cost_is_told() {
    let client = "call(endpoint)\n".repeat(1_000);
    let head = [
        (".gitattributes", "client.py linguist-generated\r\n"),
        ("client.py", &client),
    ];
    let scene = Scene::of(&[(LIB, "")], &head, FakeModel::clean());
    scene.opened().exits(0);
    assert!(scene.prompts().contains("1000 +call(endpoint)"));
    scene.comment_has("still read: `client.py`");
    scene.comment_has("list it under `ignore` in `.agents/rolecall.yml`");
}

#[test]
fn a_finding_among_new_line_endings_opens_its_thread_on_the_edit() {
    let before: String = (0..100).map(|step| format!("run({step})\r\n")).collect();
    let after = before.replace('\r', "").replace("run(50)", "skip(50)");
    let model = model_finding([finding("job.py", "skip(50)", "It skips a step.")]);
    let scene = Scene::of(&[("job.py", &before)], &[("job.py", &after)], model);
    scene.opened().exits(0);
    assert_eq!(scene.pull.threads()[0].place.as_ref().unwrap().line, 51);
    scene.comment_has("Line endings go from CRLF to LF in `job.py`");
}
