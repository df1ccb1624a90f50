//! What is posted for a person to apply or copy arrives as it was made, or not at all.

use comrak::nodes::NodeValue;
use comrak::{Arena, Options, parse_document};
use serde_json::json;

use super::scene::{LIB, Scene, model_finding, report_added, subtracts};
use crate::support::{Answer, FakeModel};

/// The content of each fence, as a reader copies it.
fn fenced(markdown: &str) -> Vec<String> {
    let arena = Arena::new();
    let document = parse_document(&arena, markdown, &Options::default());
    let blocks = document
        .descendants()
        .filter_map(|node| match &node.data().value {
            NodeValue::CodeBlock(code) => Some(code.literal.clone()),
            _ => None,
        });
    blocks.collect()
}

fn suggesting(replacement: &str, severity: &str) -> Scene {
    let mut finding = subtracts();
    finding["quote"] = "    a - b".into();
    finding["severity"] = severity.into();
    finding["suggestion"] = replacement.into();
    let model = FakeModel::start(move |call| call.submit_findings([finding.clone()]));
    let persona = "---\noutput: findings\nsuggestions: true\n---\nReview.\n";
    let scene = Scene::with(&[(".agents/code-reviewer.md", persona)], model);
    scene.opened().exits(0);
    scene
}

#[test]
fn a_suggestion_arrives_whole() {
    for replacement in [
        "    a + b",
        "\t@Transactional // see #12, https://example.com  ",
        "    ```\n    a + b\n    ```",
        "/target\n\ta + b",
        "    \"שלום\" | 日本語 &amp; <b>",
    ] {
        let thread = suggesting(replacement, "HIGH").pull.threads().remove(0);
        assert_eq!(fenced(&thread.body), [format!("{replacement}\n")]);
    }
}

#[test]
fn a_suggestion_that_would_be_altered_is_withheld_with_the_reason() {
    for replacement in [
        "    <!-- the sum -->",
        "    echo '##[group]'",
        "::std::ops::Add::add(a, b)",
        "    \"שלום\u{200f}\"",
        "    \"\u{1b}[0m\"",
    ] {
        let thread = suggesting(replacement, "HIGH").pull.threads().remove(0);
        assert_eq!(fenced(&thread.body), [""; 0], "{replacement}");
        assert!(
            thread.body.contains("is withheld, because"),
            "{}",
            thread.body
        );
    }
}

#[test]
fn a_table_holds_a_suggestion_of_one_line_only() {
    suggesting("    a + b", "LOW").comment_has("*Suggested:* `    a + b`");
    let scene = suggesting("// the sum\na + b", "LOW");
    scene.comment_has("withheld, because a table would damage it");
    assert!(!scene.sticky().body.contains("the sum"));
}

#[test]
fn a_rule_is_committed_as_it_was_typed_or_not_at_all() {
    let scene = Scene::with(&[], model_finding([]));
    scene
        .maintainer_says("/rolecall remember Keep <!--toc-->")
        .exits(0);
    let reply = scene.last_reply();
    assert!(reply.contains("Keep%20%3C%21%2D%2Dtoc%2D%2D%3E"), "{reply}");
    assert_eq!(fenced(&reply), [""; 0]);

    scene
        .maintainer_says("/rolecall remember Keep \u{202e}cot")
        .exits(0);
    let reply = scene.last_reply();
    assert!(reply.contains("The rule is withheld"), "{reply}");
    assert!(!reply.contains("/new/"), "{reply}");
}

#[test]
fn code_in_an_answer_says_if_it_was_altered() {
    let model = FakeModel::start(|call| match call.wants("answer") {
        true => {
            let answer = format!("In `{LIB}`:\n\n```\nplain\n```\n\nOr:\n\n```\n<!-- a -->\n```");
            Answer::tool("submit", json!({"answer": answer}))
        }
        false => report_added(call, &[]),
    });
    let scene = Scene::with(&[], model);
    scene.maintainer_says("/ask how?").exits(0);
    let reply = scene.last_reply();
    let (first, second) = reply.split_once("Or:").unwrap();
    assert!(!first.contains("Do not copy"), "{reply}");
    assert!(second.contains("Do not copy this code"), "{reply}");
}
