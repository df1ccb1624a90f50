//! Replies and fixes through the App.

use serde_json::json;

use super::scene::{Database, Delivery, Scene, conclusion};
use crate::github::MAINTAINER;
use crate::support::{Answer, finding};

on_both_databases!(
    replies_and_fixes_are_counted_and_stop_at_the_daily_cap,
    the_app_answers_to_its_own_login_and_to_a_reviews_body,
);

fn the_app_answers_to_its_own_login_and_to_a_reviews_body(database: Database) {
    let scene = Scene::with(database, |call| match call.wants("answer") {
        true => Answer::tool("submit", json!({"answer": "The total is doubled."})),
        false => call.submit(),
    });
    let server = scene.serve();
    let pull = scene.repository.open(&[("pay.py", "charge(total * 2)\n")]);
    let of_another = Delivery::from(pull.say(MAINTAINER, "@alice why?"));
    assert_eq!(of_another.send(server.port), Some(200));

    server.handle(pull.say(MAINTAINER, "@rolecall-test why?"));
    let review = pull.submit_review(MAINTAINER, "@Rolecall-Test[bot] but why?");
    server.handle(review.clone());
    server.handle(review);
    let answers = pull.comments_where(|one| one.body.contains("The total is doubled."));
    assert_eq!(answers.len(), 2);

    server.handle(pull.submit_review(MAINTAINER, "/review"));
    assert_eq!(conclusion(&pull).as_deref(), Some("success"));
}

fn replies_and_fixes_are_counted_and_stop_at_the_daily_cap(database: Database) {
    let scene = Scene::with(database, |call| {
        let mut one = finding("pay.py", "charge(total * 2)", "It charges twice.");
        one["suggestion"] = "charge(total)".into();
        match call.wants("answer") {
            true => Answer::tool("submit", json!({"answer": "The total is doubled."})),
            false => call.submit_findings([one]),
        }
    });
    scene.configure(json!({"daily": {"repository": {"tokens": 5_000_000}}}));
    let server = scene.serve();
    let mut sql = scene.sql();
    let pull = scene.repository.open(&[("pay.py", "charge(total * 2)\n")]);
    server.handle(pull.event("opened"));
    let thread = pull.threads().remove(0);
    let answer_to = |words: &str| {
        server.handle(pull.reply(&thread, MAINTAINER, words));
        pull.replies(thread.id).pop().unwrap().body
    };
    assert!(answer_to("Why?").contains("The total is doubled."));
    assert!(answer_to("/rolecall fix").contains("```suggestion\ncharge(total)\n```"));
    assert_eq!(sql.count("spending WHERE tokens > 0"), 3);

    sql.run("UPDATE spending SET tokens = 5000000");
    let calls = scene.model.calls().len();
    assert!(answer_to("But why?").starts_with("Not now"));
    assert!(answer_to("/rolecall fix").starts_with("Not now"));
    assert_eq!(scene.model.calls().len(), calls);
}
