//! Entries of `skip` and `ignore` that are valid and do nothing.

use crate::pulls::scene::Scene;
use crate::support::{FakeModel, Project};

const CONFIG: &str = ".agents/rolecall.yml";

#[test]
fn check_and_the_comment_say_what_was_probably_meant() {
    for (config, meant) in [
        ("skip: {authors: [dependabot]}", "`\"dependabot[bot]\"`"),
        ("skip: {authors: [app/acme-deps]}", "`\"acme-deps[bot]\"`"),
        ("skip: {authors: ['@alice']}", "`\"alice\"`"),
        ("skip: {authors: ['Renovate*']}", "`\"renovate[bot]\"`"),
        (
            "skip: {branches: ['renovate/**']}",
            "`authors: [\"renovate[bot]\"]`",
        ),
        ("skip: {titles: ['^WIP']}", "regular expression"),
        ("ignore: ['!dist/**']", "`\"dist/**\"`"),
        ("ignore: ['!**/*.test.ts']", "`\"**/*.test.ts\"`"),
        ("ignore: ['!dist/**', '*.snap']", "`\"dist/**\"`"),
        ("skip: {branches: ['release/.*']}", "regular expression"),
        ("ignore: ['!CHANGELOG.md']", "`\"CHANGELOG.md\"`"),
        ("ignore: ['docs/**', '!dist/**']", "`\"dist/**\"`"),
    ] {
        let project = Project::new();
        project.write(CONFIG, config);
        project.command().run(["check"]).exits(0).says(meant);

        let scene = Scene::with(&[(CONFIG, config)], FakeModel::clean());
        scene.opened().exits(0);
        scene.comment_has(meant);
    }
}

#[test]
fn what_has_an_effect_draws_no_warning() {
    for config in [
        "skip: {authors: [alice, 'dependabot[bot]', dependabot], titles: ['[WIP]*']}",
        "ignore: ['docs/**', '!docs/api/**']",
        "ignore: ['*.md', '!docs/**']",
        "ignore: ['!README.md', '*.md', '資料\u{3000}旧/**']\nskip: {titles: ['— draft*']}",
        "ignore: ['!vendor/ours/**', '!*.min.js', '!Cargo.lock', '!src/schema.py']",
    ] {
        let project = Project::new();
        project.write(CONFIG, config);
        project.command().run(["check"]).exits(0).says("0 warnings");
    }
}

#[test]
fn any_bot_that_is_listed_without_its_suffix_is_named_on_its_pull_request() {
    for bot in ["acme-deps", "dependabot"] {
        let config = format!("skip: {{authors: [{bot}]}}");
        let scene = Scene::with(&[(CONFIG, &config)], FakeModel::clean());
        scene
            .pull
            .edit(|pull| pull.author = Some(format!("{bot}[bot]")));
        scene.opened().exits(0);
        let meant = format!("`\"{bot}[bot]\"`");
        assert_eq!(scene.sticky().body.matches(&meant).count(), 1);
    }
}
