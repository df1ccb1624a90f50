//! What can go wrong with a request, and whether trying again could help.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use http::{Response, StatusCode};
use serde_json::Value;

use crate::limits::github::REFUSAL_BYTES;
use crate::text;

/// `request` is a method and a path. Messages are GitHub's own words, so they are untrusted text.
#[derive(Clone, Debug, thiserror::Error)]
pub enum GithubError {
    #[error("GitHub did not answer {request}: {cause}")]
    Unreachable { request: String, cause: String },
    #[error("GitHub answered {status} to {request}: {message}{}", remedy(*.status, .needs.as_deref()))]
    Refused {
        request: String,
        status: u16,
        message: String,
        /// The permissions that GitHub says would have done.
        needs: Option<String>,
        /// GitHub's clock, from the `Date` header.
        date: Option<String>,
    },
    #[error("GitHub's rate limit stopped {request}; it lifts in about {} seconds", .wait.as_secs())]
    RateLimited { request: String, wait: Duration },
    #[error("GitHub's answer to {request} cannot be used: {cause}")]
    Unusable { request: String, cause: String },
    #[error("{0}")]
    Setup(String),
}

impl GithubError {
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Refused { status, .. } => Some(*status),
            _ => None,
        }
    }

    pub fn is_transient(&self) -> bool {
        self.is_in_doubt() || matches!(self, Self::RateLimited { .. })
    }

    /// Whether a write that ended this way may have happened all the same.
    pub fn is_in_doubt(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Refused { status: 500.., .. })
    }

    /// GitHub's words are no contract, so this may only choose ours.
    pub fn is_about_a_personal_token(&self) -> bool {
        let signs = ["via a GitHub App", "personal access token"];
        matches!(self, Self::Refused { status: 403, message, .. } if signs.iter().any(|sign| message.contains(sign)))
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::RateLimited { wait, .. } => Some(*wait),
            _ => None,
        }
    }

    pub(super) fn unusable_get(route: &str, cause: impl ToString) -> Self {
        Self::Unusable { request: format!("GET {route}"), cause: cause.to_string() }
    }

    /// Names the permission that a refused request needs, where GitHub did not.
    pub(super) fn needing(mut self, permission: &str) -> Self {
        if let Self::Refused { status: 403, needs, .. } = &mut self {
            needs.get_or_insert_with(|| permission.to_owned());
        }
        self
    }

    /// Reads an answer that is not a success. `attempt` counts from 1.
    pub(super) fn from_response(request: String, response: &Response<Bytes>, attempt: u32) -> Self {
        let message = message(response.body());
        if let Some(wait) = rate_limit(response, &message, attempt) {
            return Self::RateLimited { request, wait };
        }
        Self::Refused {
            request,
            status: response.status().as_u16(),
            message,
            needs: header(response, "x-accepted-github-permissions")
                .map(|needs| needs.replace('=', ": ").replace(',', " and ").replace("; ", ";").replace(';', ", or ")),
            date: header(response, "date").map(str::to_owned),
        }
    }
}

fn remedy(status: u16, needs: Option<&str>) -> String {
    match (status, needs) {
        (401, _) => ". The credentials are wrong or have expired".to_owned(),
        (403, Some(needs)) => format!(". The token needs the permission `{}`", needs.replace('_', "-")),
        _ => String::new(),
    }
}

pub(super) fn header<'a>(response: &'a Response<Bytes>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// `errors` holds strings on some routes and objects on others.
fn message(body: &[u8]) -> String {
    let body: Value = serde_json::from_slice(body.get(..REFUSAL_BYTES).unwrap_or(body)).unwrap_or_default();
    let details = body["errors"].as_array().into_iter().flatten();
    let details = details.filter_map(|error| error.as_str().or_else(|| error["message"].as_str()));
    let parts: Vec<&str> =
        body["message"].as_str().into_iter().chain(details).map(|part| part.trim_end_matches('.')).collect();
    if parts.is_empty() { "no reason given".to_owned() } else { text::shorten(&parts.join("; "), 500).into_owned() }
}

/// How long to wait, if this answer is either of GitHub's rate limits.
fn rate_limit(response: &Response<Bytes>, message: &str, attempt: u32) -> Option<Duration> {
    if !matches!(response.status(), StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
        return None;
    }
    let number = |name| header(response, name)?.trim().parse::<u64>().ok();
    let seconds = match (number("retry-after"), number("x-ratelimit-remaining"), number("x-ratelimit-reset")) {
        (Some(seconds), ..) => seconds,
        (None, Some(0), Some(reset)) => reset.saturating_sub(now(response)).saturating_add(1),
        _ if response.status() == StatusCode::FORBIDDEN && !message.to_lowercase().contains("rate limit") => {
            return None;
        }
        _ => 60 << attempt.saturating_sub(1).min(4),
    };
    // Neither limit lasts longer than an hour, and a wild number must not overflow a deadline.
    Some(Duration::from_secs(seconds.min(3600)))
}

/// By GitHub's clock where it is given, since the reset time is by that clock too.
fn now(response: &Response<Bytes>) -> u64 {
    let theirs = header(response, "date").and_then(|date| jiff::fmt::rfc2822::parse(date).ok());
    let now = theirs.map_or_else(SystemTime::now, |date| date.timestamp().into());
    now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs()
}
