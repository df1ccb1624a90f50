//! What people do to the boxes of a checklist.

use serde_json::json;

use super::scene::{JOB, MEDIUM_GATE, Scene, job};
use crate::support::{Answer, FakeModel};

const FAILED: &str = "❌ **Not met:** The command is quoted";
const CITED: &str = "*Unverified:* Finishing frees the lock";
const UNCITED: &str = "*Unverified:* It was tried on staging";
const PASSED: &str = "It prepares first";

/// A gated pull request, on which a person has changed every box.
fn ticked() -> Scene {
    let model = FakeModel::start(|call| {
        if !call.wants("items") {
            return call.submit();
        }
        let items = [
            ("The command is quoted", "fail", "run(command"),
            ("Finishing frees the lock", "unverified", "finish()"),
            ("It was tried on staging", "unverified", ""),
            (PASSED, "pass", "prepare()"),
            ("It logs the end", "unverified", "finish()"),
        ];
        let items = items.map(|(check, status, quote)| {
            json!({"section": "Job", "check": check, "status": status, "path": JOB, "quote": quote})
        });
        Answer::tool("submit", json!({"items": items}))
    });
    let scene = Scene::of(&[MEDIUM_GATE], &[(JOB, &job("run(command)"))], model);
    scene.opened().exits(1);
    scene.pull.edit_comment(scene.sticky().id, |comment| {
        for check in [FAILED, CITED, UNCITED] {
            comment.body = comment
                .body
                .replace(&format!("[ ] {check}"), &format!("[x] {check}"));
        }
        comment.body = comment
            .body
            .replace(&format!("[x] {PASSED}"), &format!("[ ] {PASSED}"));
        comment.body = comment.body.replace('\n', "\r\n");
    });
    scene
}

/// The boxes of the failed, the cited, the uncited, the passed and the untouched check.
fn boxes(scene: &Scene) -> String {
    let body = scene.sticky().body;
    let lines = body.lines().filter_map(|line| line.strip_prefix("- ["));
    lines.map(|line| &line[..1]).collect()
}

#[test]
fn a_tick_outlasts_a_rewrite_and_opens_no_gate() {
    let scene = ticked();
    scene.maintainer_says("/review --full").exits(1);
    assert_eq!(boxes(&scene), "xxx  ");
    scene.concludes(&scene.pull.push(&[("other.py", "other()\n")]), "failure");
    assert_eq!(boxes(&scene), "xxx  ");
    scene.maintainer_says("/rolecall pause").exits(0);
    assert_eq!(boxes(&scene), "xxx  ");
}

#[test]
fn a_tick_goes_with_its_code() {
    let scene = ticked();
    let push = scene.pull.push(&[(JOB, &job("run(command, shell=True)"))]);
    scene.concludes(&push, "failure");
    assert_eq!(boxes(&scene), " x   ");
}

#[test]
fn a_tick_outlasts_new_words_for_the_only_check_on_its_code() {
    let scene = ticked();
    scene.pull.edit_comment(scene.sticky().id, |comment| {
        comment.body = comment
            .body
            .replace("The command is quoted", "Nothing can be injected");
        comment.body = comment.body.replace("Finishing frees", "Finishing keeps");
    });
    scene.maintainer_says("/review --full").exits(1);
    assert_eq!(boxes(&scene), "x x  ");
}
