//! The ways in which people address rolecall, other than a plain command in a comment.

use serde_json::json;

use super::scene::{GATED, LIB, Scene, id_of, model_finding, report_added, source, subtracts};
use crate::github::MAINTAINER;
use crate::support::{Answer, FakeModel};

#[test]
fn a_command_in_a_reviews_body_runs_and_gets_the_reaction() {
    let scene = Scene::new();
    let review = scene
        .pull
        .submit_review(MAINTAINER, "One thing.\r\n\r\n/review");
    scene.on(&review).exits(0);
    scene.comment_has("It subtracts");
    assert_eq!(
        scene.pull.edit(|pull| pull.review_reactions.clone()),
        ["EYES"]
    );
}

#[test]
fn a_review_that_asks_for_nothing_or_may_not_costs_nothing() {
    let scene = Scene::new();
    let mut empty = scene.pull.submit_review(MAINTAINER, "");
    empty.payload["review"]["body"] = json!(null);
    let mut edited = scene.pull.submit_review(MAINTAINER, "/review");
    edited.payload["action"] = "edited".into();
    let of_a_bot = scene.pull.submit_review("other[bot]", "/review");
    for event in [empty, edited, of_a_bot] {
        scene.on(&event).exits(0);
    }
    assert_eq!(scene.github.requests().len(), 0);

    scene
        .on(&scene.pull.submit_review("stranger", "/review"))
        .exits(0);
    assert_eq!(scene.model_calls(), 0);
    assert_eq!(
        scene.pull.edit(|pull| pull.review_reactions.clone()),
        ["CONFUSED"]
    );
}

#[test]
fn a_dismissal_in_a_review_covers_only_what_its_author_saw() {
    let scene = Scene::with(&[GATED], model_finding([subtracts()]));
    scene.opened().exits(1);
    let dismissal = format!(
        "/rolecall dismiss {} meant",
        id_of(&scene.pull.threads()[0])
    );
    let late = scene.pull.submit_review(MAINTAINER, &dismissal);
    let push = scene.pull.push(&[(LIB, &source("a - b - 1"))]);
    scene.concludes(&push, "failure");
    scene.on(&late);
    assert_eq!(scene.conclusion(), "failure");

    let thread = scene.pull.threads().pop().unwrap();
    let dismissal = format!("/rolecall dismiss {} meant", id_of(&thread));
    scene.concludes(&scene.pull.submit_review(MAINTAINER, &dismissal), "success");
}

#[test]
fn a_mention_is_answered_wherever_it_is_written() {
    let model = FakeModel::start(|call| match call.wants("answer") {
        true => Answer::tool(
            "submit",
            json!({"answer": "Ask @rolecall: the sign is wrong."}),
        ),
        false => report_added(call, &[subtracts()]),
    });
    let scene = Scene::with(&[], model);
    scene.opened().exits(0);
    let thread = scene.pull.threads().remove(0);
    let events = [
        scene
            .pull
            .say(MAINTAINER, "@rolecall can you explain this?"),
        scene
            .pull
            .submit_review(MAINTAINER, "Why is that, @rolecall?"),
        scene.pull.reply(&thread, MAINTAINER, "@rolecall fix it"),
    ];
    for event in &events {
        scene.on(event).exits(0);
    }
    let answers = scene
        .pull
        .comments_where(|one| one.body.contains("the sign is wrong"));
    assert_eq!(answers.len(), 3);
    assert!(scene.prompts().contains("can you explain this?"));

    // Under a person's token, an answer comes back as that person's comment.
    let calls = scene.model_calls();
    scene.maintainer_says(&answers[0].body).exits(0);
    scene.maintainer_says("@github-actions why?").exits(0);
    assert_eq!(scene.model_calls(), calls);
}

#[test]
fn a_slip_is_answered_and_another_bots_command_is_not() {
    let scene = Scene::new();
    scene.maintainer_says("/preview").exits(0);
    assert_eq!(scene.pull.bot_comments().len(), 0);
    for (typed, meant) in [("/reveiw", "/review"), ("/secuirty", "/security")] {
        scene.maintainer_says(typed).exits(0);
        let reply = scene.last_reply();
        assert!(
            reply.contains(&format!("Did you mean `{meant}`?")),
            "{reply}"
        );
    }
    assert_eq!(scene.model_calls(), 0);
}

#[test]
fn the_action_takes_no_reopening_that_another_run_could_lose() {
    let scene = Scene::new();
    let review = scene
        .pull
        .submit_review(MAINTAINER, "/rolecall reopen 0123abcd");
    scene.on(&review).exits(0);
    assert!(
        scene
            .last_reply()
            .contains("Give this command in a comment")
    );
}
