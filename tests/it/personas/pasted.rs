//! YAML that was pasted from a web page.

use crate::support::{FakeModel, Project};

const CONFIG: &str = ".agents/rolecall.yml";

#[test]
fn curly_quotes_and_long_dashes_load() {
    let project = Project::with_change();
    project
        .write(
            CONFIG,
            "fail_on: “high”\nignore: [“dist/**”,\u{a0}‘*.snap’]\n",
        )
        .write("dist/a.js", "a()\n")
        .write("a.snap", "a\n")
        .write(
            ".agents/checks/sums.md",
            "—\npaths: “src/**”\u{200b}\n—\nCheck the sums.\n",
        );
    project.command().run(["check"]).exits(0).says("0 warnings");
    let model = FakeModel::clean();
    project.rolecall(&model).review(["--role", "sums"]).exits(0);
    let prompt = model.calls()[0].prompt();
    assert!(prompt.contains("### src/lib.rs"));
    assert!(!prompt.contains("### .agents"));
    let report = project
        .rolecall(&model)
        .review([])
        .exits(0)
        .json()
        .to_string();
    assert_eq!(report.matches("ignored by the config").count(), 2);
}

#[test]
fn any_other_stray_character_is_named() {
    for (config, frontmatter, character) in [
        ("fail_on:\u{a0}high", "tools:\u{a0}[grep]", "U+00A0"),
        (
            "budget:\n\u{a0}\u{a0}calls: 3",
            "budget:\n\u{a0}\u{a0}calls: 3",
            "U+00A0",
        ),
        ("ignore:\n  -\u{a0}dist", "paths:\n  -\u{a0}src", "U+00A0"),
        (
            "ignore: dist\u{a0}# built",
            "paths: src\u{a0}# ours",
            "U+00A0",
        ),
        (
            "budget:\n\u{3000}calls: 3",
            "budget:\n\u{3000}calls: 3",
            "U+3000",
        ),
        ("\u{200b}fail_on: high", "\u{200b}tools: [grep]", "U+200B"),
        ("ignore: di\u{ad}st", "paths: s\u{ad}rc", "U+00AD"),
        ("ignore:\n  – dist", "paths:\n  – src", "U+2013"),
        ("ignore:\n  • dist", "paths:\n  • src", "U+2022"),
        ("fail_on：high", "tools：[grep]", "U+FF1A"),
        ("“fail_on”: high", "“tools”: [grep]", "U+201C"),
        ("ignore: [“*.{js,css}”]", "paths: [“*.{js,css}”]", "U+201C"),
    ] {
        for (path, text) in [
            (CONFIG, format!("show: low\n{config}\n")),
            (
                ".agents/sums.md",
                format!("---\ndescription: Sums\n{frontmatter}\n---\nAdd.\n"),
            ),
        ] {
            let project = Project::new();
            project.write(path, &text);
            let output = project.command().run(["check"]);
            assert_ne!(output.code, Some(0), "{text:?}: {output:?}");
            output.says(character);
        }
    }
}

#[test]
fn a_review_names_the_character_that_keeps_a_rule_from_loading() {
    for header in ["applyTo:\u{a0}\"src/**\"", "\u{200b}applyTo: \"src/**\""] {
        let project = Project::with_change();
        let rule = format!("---\n{header}\n---\nAdd.\n");
        project.write(".github/instructions/sums.instructions.md", rule);
        let model = FakeModel::clean();
        let report = project.rolecall(&model).review([]).exits(0).json();
        let notes = report["notes"].to_string();
        assert!(notes.contains("sums.instructions.md"), "{notes}");
        assert!(notes.contains("(U+"), "{notes}");
    }
}

#[test]
fn globs_are_read_however_they_are_quoted_and_divided() {
    for globs in [
        "[\n  **/*.ts,\n  **/*.rs\n]",
        "“**/*.rs\"",
        "**/*.ts，**/*.rs",
        "{src,lib}/**/*.rs",
    ] {
        let project = Project::with_change();
        let rule = format!("---\napplyTo: {globs}\n---\nPrices are in cents.\n");
        project.write(".github/instructions/cents.instructions.md", rule);
        let model = FakeModel::clean();
        project
            .rolecall(&model)
            .review(["--role", "code-reviewer"])
            .exits(0);
        let prompt = model.calls()[0].prompt();
        assert!(prompt.contains("only:\nPrices are in cents."), "{globs}");
    }
}
