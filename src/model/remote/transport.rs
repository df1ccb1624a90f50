//! One HTTP exchange, bounded in time and size.

use std::time::Duration;

use http::HeaderValue;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use secrecy::ExposeSecret;
use serde_json::Value;

use super::failure::Failure;
use crate::config::models::Endpoint;
use crate::limits::model as limits;
use crate::model::SetupError;
use crate::model::access::{Access, Key};
use crate::model::provider::Provider;
use crate::web::{self, root_cause};

/// Models share a client, and with it their connections and TLS roots.
#[derive(Default)]
pub struct Clients(Vec<((bool, bool), reqwest::Client)>);

impl Clients {
    fn get(&mut self, endpoint: &Endpoint) -> Result<reqwest::Client, SetupError> {
        let kind = (endpoint.is_loopback(), endpoint.is_encrypted());
        if let Some((_, client)) = self.0.iter().find(|(other, _)| *other == kind) {
            return Ok(client.clone());
        }
        let client = web::client(endpoint).connect_timeout(limits::CONNECT).build();
        let client = client.map_err(|error| SetupError::Client(root_cause(&error)))?;
        self.0.push((kind, client.clone()));
        Ok(client)
    }
}

pub struct Transport {
    client: reqwest::Client,
    provider: Provider,
    access: Access,
}

impl Transport {
    pub fn new(provider: Provider, access: Access, clients: &mut Clients) -> Result<Self, SetupError> {
        Ok(Self { client: clients.get(&access.endpoint)?, provider, access })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.access.endpoint
    }

    pub fn key(&self) -> Option<&Key> {
        self.access.key.as_ref()
    }

    /// Posts `body`, or gets if there is none, and gives the JSON of a successful answer.
    pub async fn send(&self, path: &str, body: Option<Value>, timeout: Duration) -> Result<Value, Failure> {
        let url = self.endpoint().with_path(path);
        let request = match body {
            Some(body) => self.client.post(url).json(&body),
            None => self.client.get(url),
        };
        tokio::time::timeout(timeout, exchange(self.authorize(request))).await.unwrap_or(Err(Failure::Late(timeout)))
    }

    fn authorize(&self, request: reqwest::RequestBuilder) -> reqwest::RequestBuilder {
        let (request, header, scheme) = match self.provider {
            Provider::Anthropic => (request.header("anthropic-version", "2023-06-01"), "x-api-key", ""),
            Provider::Gemini => (request, "x-goog-api-key", ""),
            Provider::Azure => (request, "api-key", ""),
            _ => (request, "authorization", "Bearer "),
        };
        let value =
            self.key().and_then(|key| HeaderValue::try_from([scheme, key.secret.expose_secret()].concat()).ok());
        let Some(mut value) = value else { return request };
        value.set_sensitive(true);
        request.header(header, value)
    }
}

async fn exchange(request: reqwest::RequestBuilder) -> Result<Value, Failure> {
    let response = request.send().await.map_err(unanswered)?;
    let (head, body) = http::Response::from(response).into_parts();
    let body = match Limited::new(body, limits::REPLY_BYTES).collect().await {
        Ok(body) => body.to_bytes(),
        Err(error) if error.is::<LengthLimitError>() => return Err(Failure::Oversized),
        Err(error) => return Err(Failure::BrokenOff(root_cause(&*error))),
    };
    let text = crate::text::decode(&body);
    if !head.status.is_success() {
        return Err(Failure::answered(head.status.as_u16(), &head.headers, &text));
    }
    let answer: Value = serde_json::from_str(&text).map_err(|_| Failure::NotJson)?;
    // A gateway that has already sent its 200 can only report an error in the body.
    let errors = [&answer["error"], &answer["choices"][0]["error"]];
    let is_set = |error: &&Value| error.is_object() || error.as_str().is_some_and(|text| !text.is_empty());
    let failure = errors.into_iter().find(is_set).map(|error| Failure::within_success(error, &head.headers));
    failure.map_or(Ok(answer), Err)
}

fn unanswered(error: reqwest::Error) -> Failure {
    let error = error.without_url();
    // rustls's errors come wrapped in I/O errors, which hide them from `source`: only their words get through.
    match root_cause(&error) {
        cause if !error.is_connect() => Failure::BrokenOff(cause),
        cause if cause.contains("invalid peer certificate") => Failure::Untrusted(cause),
        cause if cause.contains("InvalidContentType") => Failure::NotTls,
        _ if error.is_timeout() => {
            Failure::Unreachable(format!("no connection within {} s", limits::CONNECT.as_secs()))
        }
        cause => Failure::Unreachable(cause),
    }
}
