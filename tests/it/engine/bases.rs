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
    push(&deployed, "server", &["topic:master"]);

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

/// Pushes with `arguments` to a new remote.
fn push(project: &Project, remote: &str, arguments: &[&str]) {
    let server = project.home.join(remote);
    let server = server.to_str().unwrap();
    project.git(["init", "-q", "--bare", server]);
    project.git(["config", &format!("remote.{remote}.url"), server]);
    let refspec = format!("+refs/heads/*:refs/remotes/{remote}/*");
    project.git(["config", &format!("remote.{remote}.fetch"), &refspec]);
    project.git([&["push", "-qf", remote], arguments].concat());
}

#[test]
fn a_tracked_copy_is_no_base_either() {
    for branch in ["topic", "main"] {
        let project = fork(branch);
        project.git(["remote", "remove", "origin"]);
        project.git(["remote", "rename", "upstream", "origin"]);
        push(&project, "fork", &["-u", &format!("{branch}:main")]);
        assert_base(&project, "origin/main", &["mine.txt"]);
    }
}

#[test]
fn a_default_branch_that_was_pushed_from_here_is_still_a_base_for_another() {
    let project = fork("main");
    push(&project, "origin", &["main"]);
    project.git(["checkout", "-qb", "topic"]);
    project.write("more.txt", "more").commit("More");
    assert_base(&project, "origin/main", &["more.txt"]);
}

#[test]
fn the_tracked_branch_says_which_is_a_remotes_default() {
    let project = fork("topic");
    point(&project, "upstream/develop");
    project.git(["branch", "-qu", "upstream/develop"]);
    project.write("more.txt", "more").commit("More");
    assert_base(&project, "upstream/develop", &["more.txt"]);
}
