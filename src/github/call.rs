//! One request, kept so that it can be sent again.

use bytes::Bytes;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderValue, Method, Request, Response};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::GithubError;

pub struct Call {
    pub method: Method,
    pub url: String,
    pub body: Option<Bytes>,
    /// Sending it twice does no harm, so it may be sent again when its fate is unknown.
    pub repeatable: bool,
}

impl Call {
    pub fn new(method: Method, url: String, body: Option<&Value>) -> Self {
        Self { repeatable: method != Method::POST, method, url, body: body.map(|body| body.to_string().into()) }
    }

    pub fn path(&self) -> String {
        self.url.parse::<http::Uri>().map(|uri| uri.path().to_owned()).unwrap_or_default()
    }

    pub fn name(&self) -> String {
        format!("{} {}", self.method, self.path())
    }

    pub fn unusable(&self, cause: impl ToString) -> GithubError {
        GithubError::Unusable { request: self.name(), cause: cause.to_string() }
    }

    pub fn parse<T: DeserializeOwned>(&self, response: &Response<Bytes>) -> Result<T, GithubError> {
        let body: &[u8] = if response.body().is_empty() { b"null" } else { response.body() };
        serde_json::from_slice(body).map_err(|error| self.unusable(error))
    }

    pub fn request(&self, token: Option<&SecretString>) -> Result<Request<Bytes>, GithubError> {
        let mut request =
            Request::builder().method(&self.method).uri(&self.url).header(ACCEPT, "application/vnd.github+json");
        if let Some(token) = token {
            let mut value = HeaderValue::try_from(format!("Bearer {}", token.expose_secret()))
                .map_err(|_| GithubError::Setup("the GitHub token holds a line break or a control character".into()))?;
            value.set_sensitive(true);
            request = request.header(AUTHORIZATION, value);
        }
        if let Some(body) = &self.body {
            request = request.header(CONTENT_TYPE, "application/json").header(CONTENT_LENGTH, body.len());
        }
        request.body(self.body.clone().unwrap_or_default()).map_err(|error| self.unusable(error))
    }
}
