//! The comment in a browser: at the width that it has on a phone, and as the README shows it.

use serde_json::json;

use super::shop;
use crate::pulls::scene::{GATED, Scene};
use crate::server::browser::Browser;
use crate::support::{FakeModel, HttpServer, Response, finding};

const WIDTH: u32 = 317;
/// The measures that GitHub gives a comment's tables. Liberation Sans is as wide as Arial.
const STYLE: &str = "body { margin: 0; font: 14px/1.5 'Liberation Sans', Arial, sans-serif }
    table { display: block; width: max-content; max-width: 100%; overflow: auto; border-collapse: collapse }
    td, th { padding: 6px 13px; border: 1px solid #d1d9e0 }
    code { padding: .2em .4em; font: 85% 'Liberation Mono', monospace; white-space: break-spaces }
    a { color: #0969da; text-decoration: none }
    sub { font-size: 75% }";

fn show(comment: &str, width: u32) -> Browser {
    let mut options = comrak::Options::default();
    options.extension.table = true;
    options.extension.tasklist = true;
    options.render.r#unsafe = true;
    let comment = comrak::markdown_to_html(comment, &options);
    let page = format!("<!doctype html><meta charset=utf-8><style>{STYLE}</style>{comment}");
    let server = HttpServer::start(move |_| {
        Response::new(200, page.clone()).header("content-type", "text/html")
    });
    let browser = Browser::start();
    browser.resize(width);
    browser.visit(&server.url);
    browser
}

#[test]
#[ignore = "needs Chromium; .ci/browser provides it"]
fn a_typical_comment_fits_one_screen() {
    let before = [shop::BEFORE, &[GATED]].concat();
    let scene = Scene::of(&before, shop::AFTER, shop::model(shop::findings()));
    scene.opened().exits(1);
    let comment = scene.sticky().body;
    let browser = show(
        &format!("<div style='padding: 1px 16px 12px'>\n\n{comment}\n\n</div>"),
        800,
    );
    browser.photograph("comment");
    let height = browser.evaluate("document.body.scrollHeight");
    assert!(height.as_u64().unwrap() <= 600, "{height}");
}

#[test]
#[ignore = "needs Chromium; .ci/browser provides it"]
fn every_title_can_be_read_without_scrolling_sideways() {
    let path = "services/payments/src/main/SubscriptionRenewalWorker.java";
    let code: String = (1..=1250)
        .map(|number| format!("renew({number});\n"))
        .collect();
    let cases = [
        (
            "renew(1204);\nrenew(1205);",
            "MEDIUM",
            "`calculateProratedRefundAmount()` overflows",
        ),
        (
            "renew(7);",
            "HIGH",
            "Unauthenticated requests reach the administration pages",
        ),
        (
            "renew(8);",
            "HIGH",
            "MAX_RETRY_ATTEMPTS is ignored by https://pay.example/v2/charges",
        ),
        (
            "renew(9);",
            "HIGH",
            "MAX_RETRY_ATTEMPTS is ignored by https://pay.example/v2/charges",
        ),
    ];
    let findings = cases.map(|(quote, severity, title)| {
        let mut one = finding(
            path,
            quote,
            &format!("{title}. It happens on each renewal."),
        );
        one["severity"] = severity.into();
        one["title"] = title.into();
        one["unseen"] = true.into();
        one
    });
    let model = FakeModel::start(move |call| call.submit_findings(findings.clone()));
    let scene = Scene::of(
        &[(".agents/rolecall.yml", "fail_on: high")],
        &[(path, &code)],
        model,
    );
    scene.opened();

    let browser = show(&scene.sticky().body, WIDTH);
    browser.photograph("phone");
    let table = "document.querySelector('table')";
    assert_eq!(browser.evaluate(&format!("{table}.rows.length")), json!(4));
    let width = browser.evaluate(&format!("{table}.scrollWidth"));
    assert!(width.as_u64().unwrap() <= WIDTH.into(), "{width}");
}
