//! The base of a local review, in a clone with several remotes.

use super::paths;
use crate::support::{FakeModel, Project};

/// `origin/main` is one commit behind `upstream/main`, and `branch` one ahead of it.
fn fork(branch: &str) -> Project {
    let project = Project::new();
    for remote in ["origin", "upstream"] {
        project
            .write(format!("{remote}.txt"), remote)
            .commit(remote);
        project.git(["remote", "add", remote, "https://example.invalid/a.git"]);
        point(&project, &format!("{remote}/main"));
    }
    project.git(["checkout", "-qB", branch]);
    project.git(["branch", "-qu", "upstream/main"]);
    project.write("mine.txt", "mine").commit("Mine");
    project
}

fn point(project: &Project, name: &str) {
    project.git(["update-ref", &format!("refs/remotes/{name}"), "HEAD"]);
}

#[track_caller]
fn assert_base(project: &Project, base: &str, files: &[&str]) {
    let model = FakeModel::clean();
    let review = project.rolecall(&model).review([]).exits(0);
    let review = review.says(&format!("Compared with {base},"));
    assert_eq!(paths(&review.json()), files);
}

#[test]
fn a_fork_is_compared_with_the_nearest_default_branch() {
    assert_base(&fork("topic"), "upstream/main", &["mine.txt"]);

    let project = fork("topic");
    project.git(["remote", "rename", "upstream", "acme"]);
    assert_base(&project, "acme/main", &["mine.txt"]);

    // The fork was brought up to date on GitHub, and upstream has not been fetched.
    let project = fork("topic");
    project.git(["update-ref", "refs/remotes/origin/main", "HEAD~"]);
    project.git(["update-ref", "refs/remotes/upstream/main", "HEAD~2"]);
    assert_base(&project, "origin/main", &["mine.txt"]);
}

#[test]
fn the_branchs_own_pushed_copy_is_never_its_base() {
    let on_main = fork("main");
    point(&on_main, "origin/main");
    on_main.git(["branch", "-qu", "origin/main"]);

    let as_default = fork("topic");
    point(&as_default, "origin/topic");
    as_default.git(["remote", "set-head", "origin", "topic"]);

    let deployed = fork("topic");
    let server = deployed.home.join("server.git");
    deployed.git(["init", "-q", "--bare", server.to_str().unwrap()]);
    deployed.git(["remote", "add", "server", server.to_str().unwrap()]);
    deployed.git(["push", "-q", "server", "topic:master"]);

    for project in [on_main, as_default, deployed] {
        project.write("more.txt", "more").commit("More");
        assert_base(&project, "upstream/main", &["mine.txt", "more.txt"]);
    }
}

#[test]
fn on_the_default_branch_a_contributors_remote_is_no_base() {
    let project = fork("main");
    project.git(["remote", "rename", "origin", "bob"]);
    project.git(["remote", "rename", "upstream", "origin"]);
    assert_base(&project, "origin/main", &["mine.txt"]);
}
