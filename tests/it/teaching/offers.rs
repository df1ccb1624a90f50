//! The rules that `/rolecall remember` and a dismissal offer.

use comrak::nodes::NodeValue;
use url::Url;

use super::blog::{REASON, RULE, blog, teachable};
use crate::github::MAINTAINER;
use crate::pulls::scene::{Scene, id_of};
use crate::support::FakeModel;

fn scene() -> Scene {
    let scene = blog(&[], FakeModel::start(|call| teachable(call, RULE)));
    scene.opened().exits(1);
    scene
}

/// The file's name and its content in the one link of `comment`, which must show that content.
fn offered(comment: &str) -> (String, String) {
    let arena = comrak::Arena::new();
    let root = comrak::parse_document(&arena, comment, &comrak::Options::default());
    let mut links = Vec::new();
    let mut blocks = Vec::new();
    for node in root.descendants() {
        match &node.data.borrow().value {
            NodeValue::Link(link) if link.url.contains("/new/") => links.push(link.url.clone()),
            NodeValue::CodeBlock(code) => blocks.push(code.literal.clone()),
            _ => {}
        }
    }
    assert_eq!(links.len(), 1, "{comment}");
    let url = Url::parse(&links[0]).unwrap();
    assert_eq!(url.path(), "/acme/widgets/new/main");
    let pairs: Vec<_> = url.query_pairs().into_owned().collect();
    assert_eq!([&pairs[0].0, &pairs[1].0], ["filename", "value"]);
    assert_eq!(blocks, [pairs[1].1.clone()]);
    (pairs[0].1.clone(), pairs[1].1.clone())
}

#[test]
fn a_dismissal_offers_a_rule_only_for_a_reason_that_says_why() {
    let scene = scene();
    let id = id_of(&scene.pull.threads()[0]);
    scene.maintainer_says(&format!("/rolecall dismiss {id} false positive"));
    assert!(!scene.sticky().body.contains(".agents/rules/"));

    scene.maintainer_says(&format!("/rolecall reopen {id}"));
    scene.maintainer_says(&format!("/rolecall dismiss {id} {REASON}"));
    let (path, content) = offered(&scene.sticky().body);
    assert_eq!(path, ".agents/rules/view-no-csrf-check.md");
    assert_eq!(
        content,
        format!(
            "---\npaths: [\"app/views/**/*.py\"]\n---\n\
             Do not report findings like \"The view has no CSRF check\": {REASON}\n"
        )
    );
}

#[test]
fn what_is_remembered_in_a_thread_closes_its_finding_once_it_is_committed() {
    let model =
        FakeModel::start(
            |call| match call.wants("verdicts") && call.prompt().contains(RULE) {
                true => call.submit_verdicts(|_| {
                    super::blog::refutation(".agents/rules/view-no-csrf-check.md")
                }),
                false => teachable(call, RULE),
            },
        );
    let scene = blog(&[], model);
    scene.opened().exits(1);
    let thread = scene.pull.threads().remove(0);
    let calls = scene.model_calls();
    let command = format!("/rolecall remember {RULE}");
    scene
        .on(&scene.pull.reply(&thread, MAINTAINER, &command))
        .exits(0);
    assert_eq!(scene.model_calls(), calls);
    assert!(!scene.writes().iter().any(|write| write.contains("/git/")));

    let (path, content) = offered(&scene.pull.replies(thread.id).pop().unwrap().body);
    scene.repository.land(&[(&path, &content)]);
    scene.concludes(&scene.pull.say(MAINTAINER, "/review"), "success");
}

#[test]
fn the_link_holds_what_is_shown_whatever_was_typed() {
    let scene = scene();
    for text in [
        "prices use 100% integer cents & never (floats) #1 + more",
        "prices use cents\n```\n/deploy now\n```\n@everyone",
        "prices use cents in 日本語 too",
        "--path src/** prices use cents\r\nand more",
        "prices use the key AKIAIOSFODNN7EXAMPLF",
        "\n---\npaths: [x]\n---\nprices use cents",
    ] {
        scene
            .maintainer_says(&format!("/rolecall remember {text}"))
            .exits(0);
        let (path, content) = offered(&scene.last_reply());
        assert!(path.starts_with(".agents/rules/"), "{path}");
        assert!(content.contains("prices use"), "{content}");
    }
    let long = "prices use cents ".repeat(100);
    for (text, complaint) in [
        ("", "needs the rule"),
        ("false positive", "nothing to go by"),
        ("0badc0de prices use cents", "No open or dismissed finding"),
        (&long, "at most 1500 bytes"),
    ] {
        scene.maintainer_says(&format!("/rolecall remember {text}"));
        assert!(scene.last_reply().contains(complaint), "{text}");
    }
}
