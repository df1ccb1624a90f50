//! Both pages in Chromium, driven over WebDriver. With `TEST_SCREENSHOTS` set to a folder, pictures
//! go there.

use std::path::Path;
use std::process::{Child, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::operating::overreaching;
use super::scene::{Database, Scene, open_in, wire};
use super::setup::Page;
use crate::github::{FakeApp, Fault, MAINTAINER};
use crate::support::{Gate, Response, unused_port, wait_until};

pub struct Browser {
    driver: Child,
    port: u16,
    /// The path of the session.
    session: String,
}

impl Browser {
    pub fn start() -> Self {
        let port = unused_port();
        let driver = Command::new("chromedriver")
            .arg(format!("--port={port}"))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let mut browser = Self {
            driver,
            port,
            session: "/session".to_owned(),
        };
        wait_until("chromedriver listens", || wire::connect(port).is_ok());
        let mut arguments = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
        ];
        arguments.extend([
            "--disable-background-networking",
            "--disable-component-update",
            "--no-proxy-server",
        ]);
        arguments.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        // Chromium does not start as root with its sandbox.
        if Command::new("id")
            .arg("-u")
            .output()
            .is_ok_and(|id| id.stdout == b"0\n")
        {
            arguments.push("--no-sandbox");
        }
        let options =
            json!({"goog:chromeOptions": {"args": arguments}, "timeouts": {"implicit": 20_000}});
        let session = browser.call(
            "POST",
            "",
            json!({"capabilities": {"alwaysMatch": options}}),
        );
        browser.session = format!("/session/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    fn call(&self, method: &str, tail: &str, body: Value) -> Value {
        let line = format!("{method} {}{tail}", self.session);
        let response = wire::exchange(self.port, &line, &[], body.to_string().as_bytes()).unwrap();
        assert_eq!(
            response.status,
            200,
            "{line}: {}",
            String::from_utf8_lossy(&response.body)
        );
        serde_json::from_slice::<Value>(&response.body).unwrap()["value"].take()
    }

    pub fn visit(&self, url: &str) {
        self.call("POST", "/url", json!({"url": url}));
    }

    fn act(&self, selector: &str, action: &str, body: Value) {
        let found = self.call(
            "POST",
            "/element",
            json!({"using": "css selector", "value": selector}),
        );
        let element = found
            .as_object()
            .unwrap()
            .values()
            .next()
            .unwrap()
            .as_str()
            .unwrap();
        self.call("POST", &format!("/element/{element}/{action}"), body);
    }

    fn click(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    fn fill(&self, selector: &str, text: &str) {
        self.act(selector, "clear", json!({}));
        self.act(selector, "value", json!({"text": text}));
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.call(
            "POST",
            "/execute/sync",
            json!({"script": format!("return {expression}"), "args": []}),
        )
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        wait_until(text, || {
            self.evaluate("document.body.innerText")
                .as_str()
                .unwrap()
                .contains(text)
        });
    }

    fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.call(
            "POST",
            "/goog/cdp/execute",
            json!({"cmd": command, "params": parameters}),
        )
    }

    pub fn resize(&self, width: u32) {
        let screen =
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
    }

    pub fn photograph(&self, name: &str) {
        if let Some(folder) = std::env::var_os("TEST_SCREENSHOTS") {
            let page = self.evaluate("document.documentElement.getBoundingClientRect().toJSON()");
            let clip = json!({"x": 0, "y": 0, "width": page["width"], "height": page["height"], "scale": 2});
            let picture = self.devtools(
                "Page.captureScreenshot",
                json!({"captureBeyondViewport": true, "clip": clip}),
            );
            let picture = BASE64_STANDARD
                .decode(picture["data"].as_str().unwrap())
                .unwrap();
            std::fs::write(Path::new(&folder).join(format!("{name}.png")), picture).unwrap();
        }
    }

    /// The page is styled, and fits a desk's screen in the light and a phone's in the dark.
    pub fn looks_right(&self, name: &str) {
        for (width, scheme, paper) in [
            (390, "dark", "rgb(18, 21, 26)"),
            (1280, "light", "rgb(246, 247, 249)"),
        ] {
            self.resize(width);
            self.devtools(
                "Emulation.setEmulatedMedia",
                json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
            );
            assert_eq!(
                self.evaluate("getComputedStyle(document.body).backgroundColor"),
                paper
            );
            assert_eq!(
                self.evaluate("document.documentElement.scrollWidth <= innerWidth"),
                true,
                "{name} at {width}"
            );
            self.photograph(&format!("{name}-{scheme}"));
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = wire::exchange(self.port, &format!("DELETE {}", self.session), &[], b"");
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}

#[test]
#[ignore = "needs Chromium; .ci/browser provides it"]
fn an_app_is_registered_by_filling_in_the_page() {
    let scene = Scene::new();
    scene.github.hook(|_, request| {
        (request.path == "/organizations/acme/settings/apps/new").then(|| {
            let (_, manifest) = form_urlencoded::parse(&request.body)
                .find(|(name, _)| name == "manifest")
                .unwrap();
            let manifest: Value = serde_json::from_str(&manifest).unwrap();
            assert_eq!(
                [
                    &manifest["name"],
                    &manifest["default_permissions"]["contents"]
                ],
                ["Acme's \"reviewer\"", "write"]
            );
            let back = manifest["redirect_url"].as_str().unwrap();
            let state = request.parameter("state").unwrap();
            Response::new(302, "").header(
                "location",
                format!("{back}?code={}&state={state}", FakeApp::MANIFEST_CODE),
            )
        })
    });
    let page = Page::open(&scene, &[]);
    let browser = Browser::start();
    browser.visit(page.url.as_str());
    browser.fill("[name=url]", "http://localhost:8080");
    browser.fill("[name=name]", "Acme's \"reviewer\"");
    browser.fill("[name=org]", "acme");
    browser.click("[name=write_contents]");
    browser.click("button");
    browser.shows("cannot deliver to this machine");
    browser.looks_right("setup-form");

    browser.fill("[name=url]", "https://rolecall.example.com");
    browser.click("button");
    browser.shows("https://rolecall.example.com/webhook");
    browser.looks_right("setup-confirm");
    browser.click("form a");
    browser.shows("Register your GitHub App");
    browser.click("button");
    browser.click("form[method=post] button");
    browser.shows("rolecall-test is registered");
    browser.looks_right("setup-done");
    page.process.wait().exits(0);
    assert!(scene.home().join("app/private-key.pem").exists());
}

#[test]
#[ignore = "needs Chromium; .ci/browser provides it"]
fn the_status_page_shows_the_queue_and_leads_to_a_report() {
    let gate = Gate::new();
    let holding = gate.clone();
    let scene = Scene::with(Database::Sqlite, move |call| {
        if call.prompt().contains("A slow one") {
            holding.hold();
        }
        overreaching(call)
    });
    scene.configure(json!({"workers": 1}));
    let server = scene.serve();
    let browser = Browser::start();
    let url = format!("http://127.0.0.1:{}/", server.admin);
    browser.visit(&url);
    browser.shows("Nothing is waiting");
    browser.looks_right("status-empty");

    server.handle(scene.open().event("opened"));
    server.handle(
        scene
            .repository
            .open(&[("notes.txt", "Harmless\n")])
            .event("opened"),
    );
    let other = open_in(
        &scene
            .github
            .repository("example-org/billing-service", &[("a", "a")]),
    );
    server.handle(other.event("opened"));
    server.handle(other.say(MAINTAINER, "/rolecall pause"));
    let hostile = Response::json(
        404,
        json!({"message": "<img src=x onerror=alert(1)> Not Found"}),
    );
    scene
        .github
        .inject(Fault::answering("GET", "/pulls/3$", hostile).times(2));
    server.handle(scene.open().event("opened"));
    server.deliver(
        scene
            .repository
            .open(&[("notes.txt", "A slow one\n")])
            .event("opened"),
    );
    gate.wait_for(1);
    server.deliver(scene.open().event("opened"));

    browser.visit(&url);
    let states =
        browser.evaluate("[...document.querySelectorAll('.badge')].map(badge => badge.innerText)");
    assert_eq!(
        states,
        json!([
            "running", "queued", "failed", "skipped", "findings", "clean", "findings"
        ])
    );
    browser.shows("<img src=x onerror=alert(1)>");
    browser.looks_right("status");
    browser.click("a[href='jobs/1/report.md']");
    browser.shows("Tax is taken off");
    gate.open();
}
