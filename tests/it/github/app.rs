//! The routes that an App calls as itself. They check its JWT as GitHub does.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::{KeyPair as _, RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::super::support::{Request, Response};
use super::routes::{Reply, not_found, refusal};
use super::{Access, Hub};

static KEY: LazyLock<KeyPair> = LazyLock::new(|| KeyPair::generate(KeySize::Rsa2048).unwrap());

#[derive(Clone)]
pub struct FakeApp(Arc<Mutex<AppState>>);

pub struct AppState {
    /// What its installations have granted.
    pub permissions: BTreeMap<String, String>,
    /// What the App has asked for since, and they have not.
    pub unaccepted: BTreeMap<String, String>,
    /// Seconds by which GitHub's clock is ahead of this machine's.
    pub clock_ahead: i64,
    pub token_seconds: i64,
    /// Past attempts, the newest first.
    pub deliveries: Vec<Value>,
    /// The ids of those that the App has asked for again.
    pub redelivered: Vec<u64>,
    pub webhook_secret: Option<String>,
}

impl FakeApp {
    pub const ID: &str = "7";
    pub const LOGIN: &str = "rolecall-test[bot]";
    /// What GitHub's redirect carries after a registration.
    pub const MANIFEST_CODE: &str = "a1b2c3";

    pub fn private_key() -> String {
        let encoded = BASE64_STANDARD.encode(KEY.as_der().unwrap().as_ref());
        let lines: Vec<_> = encoded
            .as_bytes()
            .chunks(64)
            .map(String::from_utf8_lossy)
            .collect();
        format!(
            "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n",
            "PRIVATE KEY",
            lines.join("\n")
        )
    }

    pub fn register(hub: &Hub) -> Self {
        let permissions = Access::workflow()
            .with("metadata", "read")
            .with("issues", "read")
            .with("merge_queues", "read")
            .permissions;
        let app = Self(Arc::new(Mutex::new(AppState {
            permissions,
            unaccepted: BTreeMap::new(),
            clock_ahead: 0,
            token_seconds: 3600,
            deliveries: Vec::new(),
            redelivered: Vec::new(),
            webhook_secret: Some("made-by-github".to_owned()),
        })));
        hub.hook({
            let app = app.clone();
            move |hub, request| {
                let path = request.path.strip_prefix("/api/v3/")?;
                let route: Vec<&str> = path.split('/').collect();
                let ours = matches!(route[0], "app" | "app-manifests" | "installation");
                ours.then(|| {
                    app.state()
                        .serve(hub, request, &route)
                        .unwrap_or_else(|refusal| refusal)
                })
            }
        });
        app
    }

    pub fn state(&self) -> MutexGuard<'_, AppState> {
        self.0.lock().unwrap()
    }
}

fn installed_name(hub: &Hub, installation: &str, wanted: &Value) -> Option<String> {
    let state = hub.state();
    let mut installed = state
        .repositories
        .iter()
        .filter(|(_, one)| installation.parse() == Ok(one.installation));
    let found = installed
        .find(|(name, one)| *wanted == one.id || wanted.as_str() == name.split('/').nth(1));
    found.map(|(name, _)| name.clone())
}

impl AppState {
    fn serve(&mut self, hub: &Hub, request: &Request, route: &[&str]) -> Reply {
        if route[0] == "app" {
            self.authenticate(request)?;
        }
        Ok(match (request.method.as_str(), route) {
            ("GET", ["app"]) => {
                let mut permissions = self.permissions.clone();
                permissions.extend(self.unaccepted.clone());
                let events = [
                    "pull_request",
                    "issue_comment",
                    "pull_request_review",
                    "pull_request_review_comment",
                ];
                let events = events.into_iter().chain(
                    permissions
                        .contains_key("merge_queues")
                        .then_some("merge_group"),
                );
                let events: Vec<&str> = events.collect();
                Response::json(
                    200,
                    json!({
                        "id": 7,
                        "slug": "rolecall-test",
                        "permissions": permissions,
                        "events": events,
                    }),
                )
            }
            ("GET", ["app", "installations"]) => Response::json(
                200,
                json!([{"id": 1, "account": {"login": "acme"}, "permissions": self.permissions}]),
            ),
            ("POST", ["app", "installations", id, "access_tokens"]) => {
                self.mint(hub, id, &request.json())?
            }
            ("GET", ["app", "hook", "deliveries"]) => self.list_deliveries(hub, request),
            ("POST", ["app", "hook", "deliveries", id, "attempts"]) => {
                self.redelivered.push(id.parse().unwrap());
                Response::json(202, json!({}))
            }
            ("PATCH", ["app", "hook", "config"]) => {
                self.webhook_secret = request.json()["secret"].as_str().map(str::to_owned);
                Response::json(200, json!({"content_type": "json"}))
            }
            ("POST", ["app-manifests", FakeApp::MANIFEST_CODE, "conversions"]) => {
                let page = format!("{}/apps/rolecall-test", hub.url());
                let pem = FakeApp::private_key();
                let secret = &self.webhook_secret;
                let app = json!({
                    "id": 7,
                    "slug": "rolecall-test",
                    "html_url": page,
                    "pem": pem,
                    "webhook_secret": secret,
                });
                Response::json(201, app)
            }
            ("DELETE", ["installation", "token"]) => {
                hub.state()
                    .tokens
                    .remove(bearer(request))
                    .ok_or_else(|| refusal(401, "Bad credentials"))?;
                Response::new(204, "")
            }
            _ => not_found(),
        })
    }

    fn now(&self) -> i64 {
        Timestamp::now().as_second() + self.clock_ahead
    }

    fn authenticate(&self, request: &Request) -> Result<(), Response> {
        let date = jiff::fmt::rfc2822::DateTimePrinter::new()
            .timestamp_to_rfc9110_string(&Timestamp::from_second(self.now()).unwrap())
            .unwrap();
        let refuse = |message| refusal(401, message).header("date", &date);
        let claims = verified_claims(bearer(request))
            .ok_or_else(|| refuse("A JSON web token could not be decoded"))?;
        let issued = claims["iat"].as_i64().unwrap();
        let expires = claims["exp"].as_i64().unwrap();
        match self.now() {
            _ if claims["iss"] != 7 => Err(refuse("Integration not found")),
            now if issued > now => Err(refuse("'Issued at' claim ('iat') must be in the past")),
            now if expires <= now => Err(refuse(
                "'Expiration time' claim ('exp') must be in the future",
            )),
            now if expires > now + 600 => Err(refuse(
                "'Expiration time' claim ('exp') is too far in the future",
            )),
            _ => Ok(()),
        }
    }

    fn mint(&self, hub: &Hub, installation: &str, asked: &Value) -> Reply {
        let permissions: BTreeMap<String, String> =
            serde_json::from_value(asked["permissions"].clone()).unwrap();
        if !permissions.iter().all(|(name, level): (&String, &String)| {
            self.permissions
                .get(name)
                .is_some_and(|held| held == level || held == "write")
        }) {
            return Err(refusal(
                422,
                "The permissions requested are not granted to this installation.",
            ));
        }
        let wanted = asked["repository_ids"]
            .as_array()
            .or(asked["repositories"].as_array());
        let names: Option<Vec<String>> = wanted
            .expect("a token is always narrowed")
            .iter()
            .map(|wanted| installed_name(hub, installation, wanted))
            .collect();
        let names = names.ok_or_else(|| {
            refusal(
                422,
                "A repository is not accessible to the parent installation.",
            )
        })?;
        let token = hub.token(Access {
            login: FakeApp::LOGIN.to_owned(),
            permissions,
            repositories: Some(names),
        });
        let expires = Timestamp::from_second(self.now() + self.token_seconds).unwrap();
        Ok(Response::json(
            201,
            json!({"token": token, "expires_at": expires.to_string()}),
        ))
    }

    fn list_deliveries(&self, hub: &Hub, request: &Request) -> Response {
        let start: usize = request
            .parameter("cursor")
            .map_or(0, |cursor| cursor.parse().unwrap());
        let page = Response::json(
            200,
            self.deliveries
                .iter()
                .skip(start)
                .take(100)
                .cloned()
                .collect(),
        );
        if start + 100 >= self.deliveries.len() {
            return page;
        }
        page.header(
            "link",
            format!(
                "<{}{}?cursor={}>; rel=\"next\"",
                hub.url(),
                request.path,
                start + 100
            ),
        )
    }
}

fn bearer(request: &Request) -> &str {
    request
        .header("authorization")
        .and_then(|value| value.strip_prefix("Bearer "))
        .unwrap_or_default()
}

fn verified_claims(jwt: &str) -> Option<Value> {
    let (signed, signature) = jwt.rsplit_once('.')?;
    let key = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, KEY.public_key().as_ref());
    key.verify(
        signed.as_bytes(),
        &BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?,
    )
    .ok()?;
    serde_json::from_slice(
        &BASE64_URL_SAFE_NO_PAD
            .decode(signed.split_once('.')?.1)
            .ok()?,
    )
    .ok()
}
