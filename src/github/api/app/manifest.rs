//! Registering an App from a manifest.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::github::api::{Client, Credentials, GithubError, encode};

/// GitHub sends an App the `installation` events without being asked.
pub const EVENTS: [&str; 7] = [
    "pull_request",
    "issue_comment",
    "pull_request_review",
    "pull_request_review_comment",
    "check_run",
    "check_suite",
    "merge_group",
];

pub const PERMISSIONS: [AppPermission; 7] = [
    AppPermission::required("contents", "read", "Read the code and the personas"),
    AppPermission::required("pull_requests", "write", "Post the review"),
    AppPermission::required("checks", "write", "Report the rolecall check"),
    AppPermission::required("metadata", "read", "See who may give a command"),
    AppPermission::optional(
        "issues",
        "read",
        "Hear commands in comments, and read linked issues",
    ),
    AppPermission::optional("statuses", "write", "Report the rolecall/gate status"),
    AppPermission::optional("merge_queues", "read", "Answer a merge queue"),
];

pub struct Manifest {
    pub name: String,
    pub homepage: String,
    pub webhook_url: String,
    pub redirect_url: String,
    /// Anyone may install it.
    pub public: bool,
    pub write_contents: bool,
}

#[derive(Clone, Copy)]
pub struct AppPermission {
    pub name: &'static str,
    pub level: &'static str,
    pub purpose: &'static str,
    /// There is no review without it.
    pub required: bool,
}

impl AppPermission {
    const fn required(name: &'static str, level: &'static str, purpose: &'static str) -> Self {
        Self {
            name,
            level,
            purpose,
            required: true,
        }
    }

    const fn optional(name: &'static str, level: &'static str, purpose: &'static str) -> Self {
        Self {
            name,
            level,
            purpose,
            required: false,
        }
    }

    pub fn is_met_by(&self, level: Option<&str>) -> bool {
        level == Some(self.level) || level == Some("write")
    }
}

#[derive(Deserialize)]
pub struct Registered {
    pub id: u64,
    pub slug: String,
    pub html_url: String,
    pub pem: String,
    pub webhook_secret: Option<String>,
}

impl Manifest {
    pub fn permissions(&self) -> [AppPermission; PERMISSIONS.len()] {
        let purpose = "Read the code, commit to the reports branch, and resolve fixed threads";
        PERMISSIONS.map(|one| match one.name {
            "contents" if self.write_contents => AppPermission {
                level: "write",
                purpose,
                ..one
            },
            _ => one,
        })
    }

    pub fn to_json(&self) -> Value {
        let permissions: Value = self
            .permissions()
            .iter()
            .map(|wanted| (wanted.name, wanted.level))
            .collect();
        json!({
            "name": self.name,
            "description": "Reviews pull requests with read-only personas.",
            "url": self.homepage,
            "hook_attributes": { "url": self.webhook_url, "active": true },
            "redirect_url": self.redirect_url,
            "public": self.public,
            "default_permissions": permissions,
            "default_events": EVENTS,
        })
    }
}

/// Trades the code that GitHub's redirect carried for the new App's credentials. It works once.
pub async fn convert(client: &Client, code: &str) -> Result<Registered, GithubError> {
    let route = format!("/app-manifests/{}/conversions", encode(code));
    let result = client.post(&route, &json!({})).await;
    // github.com needs no token for this, but an enterprise's GitHub may answer nobody who is not
    // signed in.
    if let Err(error) = &result
        && matches!(error.status(), Some(401 | 403 | 404))
        && let token @ Credentials::Token(_) = Credentials::from_env()
    {
        return client.with(token).post(&route, &json!({})).await;
    }
    result
}
