//! `.agents` as a link to another tool's folder.

use std::os::unix::fs::symlink;

use crate::github::MAINTAINER;
use crate::pulls::scene::Scene;
use crate::support::{FakeModel, Project, list};

const HELPER: &str =
    "---\nname: helper\ndescription: Reviews code\noutput: findings\n---\nHelp out.\n";

fn linked(link: &str, target: &str) -> Project {
    let project = Project::new();
    project
        .write(".claude/agents/helper.md", HELPER)
        .write(".claude/checks/sums.md", "Check the sums.\n")
        .write(".claude/rules/cents.md", "Prices are in cents.\n");
    std::fs::create_dir_all(project.root.join(link).parent().unwrap()).unwrap();
    symlink(target, project.root.join(link)).unwrap();
    project.commit("Share the agents");
    project.write("pay.py", "charge()\n");
    project
}

fn ran(project: &Project, model: &FakeModel, arguments: &[&str]) -> Vec<String> {
    let review = project.rolecall(model).review(arguments.iter().copied());
    let report = review.exits(0).json();
    let runs = list(&report["runs"]).iter();
    runs.map(|run| run["role"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_review_runs_through_the_link_and_leaves_the_tree_clean() {
    let project = linked(".agents", ".claude");
    let model = FakeModel::clean();
    assert!(ran(&project, &model, &[]).contains(&"sums".to_owned()));
    assert!(
        model
            .calls()
            .iter()
            .any(|call| call.prompt().contains("Prices are in cents."))
    );
    assert!(
        project
            .read(".agents/reports/report.json")
            .contains("pay.py")
    );
    assert_eq!(project.git(["status", "--porcelain"]), "?? pay.py");
    project.rolecall(&model).run(["findings"]).exits(0);
}

#[test]
fn another_tools_helper_runs_only_when_it_is_named() {
    for (link, target) in [
        (".agents", ".claude"),
        (".agents/agents", "../.claude/agents"),
    ] {
        let project = linked(link, target);
        let model = FakeModel::clean();
        assert!(
            !ran(&project, &model, &[]).contains(&"helper".to_owned()),
            "{link}"
        );
        assert_eq!(ran(&project, &model, &["--role", "helper"]), ["helper"]);
    }
}

#[test]
fn reports_never_go_through_the_link_to_where_personas_are_read() {
    let project = linked(".agents", ".claude/agents");
    let model = FakeModel::clean();
    project
        .rolecall(&model)
        .review([])
        .exits(2)
        .says("`reports.folder`");
}

#[test]
fn on_a_pull_request_too_the_helper_runs_only_when_it_is_named() {
    let project = linked(".agents", ".claude");
    let scene = Scene::with(&[], FakeModel::clean());
    let repository = &scene.repository;
    let root = project.root.to_str().unwrap();
    repository.git(&["fetch", root, "main:linked"]).unwrap();
    repository.set_branch("main", &project.git(["rev-parse", "HEAD"]));
    let pull = repository.open(&[("pay.py", "charge()\n")]);

    scene.on(&pull.event("opened")).exits(0);
    assert!(scene.prompts().contains("Check the sums."));
    assert!(!scene.prompts().contains("Help out."));
    scene.on(&pull.say(MAINTAINER, "/helper")).exits(0);
    assert!(scene.prompts().contains("Help out."));
}
