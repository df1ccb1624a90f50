//! `rolecall setup`, with the test in the browser's place. `browser.rs` goes through it in a real
//! one.

use serde_json::{Value, json};

use super::scene::{Delivery, Scene, Server, wire};
use crate::github::FakeApp;
use crate::support::{Rolecall, Running, wait_until};

pub struct Page {
    pub process: Running,
    pub url: url::Url,
}

impl Page {
    pub fn open(scene: &Scene, arguments: &[&str]) -> Self {
        let mut process =
            unregistered(scene).spawn([&["setup", "--no-browser"], arguments].concat());
        wait_until("it prints its address", || {
            process.output().stdout.matches('\n').count() == 2
        });
        let url = process
            .output()
            .stdout
            .lines()
            .nth(1)
            .unwrap()
            .parse()
            .unwrap();
        Self { process, url }
    }

    fn get(&self, path: &str, parameters: &[(&str, &str)]) -> (u16, String) {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(parameters)
            .finish();
        wire::get(
            self.url.port().unwrap(),
            &format!("{path}?{}&{query}", self.url.query().unwrap()),
        )
    }

    fn come_back(&self) -> (u16, String) {
        self.get("/registered", &[("code", FakeApp::MANIFEST_CODE)])
    }
}

fn unregistered(scene: &Scene) -> Rolecall {
    scene
        .command()
        .without("ROLECALL_APP_ID")
        .without("ROLECALL_PRIVATE_KEY")
        .without("ROLECALL_WEBHOOK_SECRET")
}

fn manifest(page: &str) -> Value {
    let value = page
        .split(r#"name="manifest" value=""#)
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    serde_json::from_str(&value.replace("&#34;", "\"")).unwrap()
}

#[test]
fn the_manifest_asks_for_the_least_and_for_every_event_that_is_handled() {
    let scene = Scene::new();
    let page = Page::open(&scene, &["--url", "https://bot.example.com"]);
    assert!(
        page.get("/", &[])
            .1
            .contains(r#"value="https://bot.example.com""#)
    );

    let (_, confirm) = page.get(
        "/confirm",
        &[
            ("url", "https://bot.example.com/"),
            ("name", "ours"),
            ("org", "acme"),
        ],
    );
    assert!(confirm.contains(&format!(
        r#"action="{}/organizations/acme/settings/apps/new?state="#,
        scene.github.url()
    )));
    let least = manifest(&confirm);
    assert_eq!(
        least["hook_attributes"]["url"],
        "https://bot.example.com/webhook"
    );
    assert_eq!(
        least["default_permissions"],
        json!({
            "contents": "read",
            "pull_requests": "write",
            "checks": "write",
            "issues": "read",
            "metadata": "read",
            "statuses": "write",
            "merge_queues": "read",
        })
    );
    assert_eq!(
        least["default_events"],
        json!([
            "pull_request",
            "issue_comment",
            "pull_request_review",
            "pull_request_review_comment",
            "check_run",
            "check_suite",
            "merge_group"
        ])
    );
    assert_eq!(least["public"], false);

    let more = [
        ("url", "https://example.com/bot/webhook"),
        ("name", "ours"),
        ("write_contents", "true"),
    ];
    let more = manifest(&page.get("/confirm", &more).1);
    assert_eq!(more["default_permissions"]["contents"], "write");
    assert_eq!(
        more["hook_attributes"]["url"],
        "https://example.com/bot/webhook"
    );
}

#[test]
fn a_wrong_answer_is_explained_and_what_was_typed_is_kept_as_text() {
    let scene = Scene::new();
    let page = Page::open(&scene, &[]);
    for (url, name, problem) in [
        (
            "http://localhost:8080",
            "ours",
            "cannot deliver to this machine",
        ),
        ("bot.example.com", "\"><script>", "must be a URL"),
        (
            "https://bot.example.com",
            &"n".repeat(35),
            "1 to 34 characters",
        ),
    ] {
        let (status, text) = page.get("/confirm", &[("url", url), ("name", name)]);
        assert_eq!(status, 422, "{text}");
        assert!(text.contains(problem), "{text}");
        assert!(text.contains(url), "{text}");
        assert!(!text.contains("<script"), "{text}");
    }
}

#[test]
fn the_saved_credentials_are_private_and_all_that_the_server_needs() {
    for secret_from_github in [Some("made-by-github".to_owned()), None] {
        let scene = Scene::new();
        scene.app.state().webhook_secret = secret_from_github;
        let page = Page::open(&scene, &[]);
        let (status, text) = page.come_back();
        let secret = scene.app.state().webhook_secret.clone().unwrap();
        assert_eq!(status, 200, "{text}");
        assert!(text.contains("/installations/new"), "{text}");
        assert!(!text.contains(&secret), "{text}");
        page.process
            .wait()
            .exits(0)
            .says("rolecall serve")
            .never_says(&secret);

        #[cfg(unix)]
        for (path, mode) in [
            ("app", 0o700),
            ("app/app.json", 0o600),
            ("app/private-key.pem", 0o600),
        ] {
            use std::os::unix::fs::PermissionsExt;
            assert_eq!(
                scene
                    .home()
                    .join(path)
                    .metadata()
                    .unwrap()
                    .permissions()
                    .mode()
                    & 0o777,
                mode
            );
        }
        let mut server = Server::start(&unregistered(&scene));
        assert_eq!(
            Delivery::new("ping", "{}")
                .signed(&secret)
                .send(server.port),
            Some(200)
        );
        wait_until("it has signed in", || {
            !server.logged("GitHub knows the App").is_empty()
        });
        unregistered(&scene)
            .spawn(["setup"])
            .wait()
            .exits(2)
            .says("already holds an App");
    }
}

#[test]
fn a_redirect_without_this_runs_state_is_refused() {
    let scene = Scene::new();
    let page = Page::open(&scene, &[]);
    for path in [
        "/",
        "/registered?code=a1b2c3",
        "/registered?code=a1b2c3&state=guessed",
    ] {
        assert_eq!(wire::get(page.url.port().unwrap(), path).0, 403);
    }
    assert!(scene.github.requests().is_empty());
    assert_eq!(page.get("/registered", &[("code", "expired")]).0, 502);
    assert_eq!(page.come_back().0, 200);
}

#[test]
fn credentials_that_cannot_be_saved_are_held_for_another_try() {
    let scene = Scene::new();
    let page = Page::open(&scene, &[]);
    let obstacle = scene.home().join("app/private-key.pem");
    std::fs::create_dir(&obstacle).unwrap();
    assert!(page.come_back().1.contains("fix that and reload this page"));
    std::fs::remove_dir(&obstacle).unwrap();
    assert_eq!(
        (page.come_back().0, scene.github.requests().len()),
        (200, 1)
    );
}
