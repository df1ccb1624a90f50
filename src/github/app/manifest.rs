//! Registering an App from a manifest.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::github::{Client, GithubError, encode};

/// GitHub sends an App the `installation` events without being asked.
pub const EVENTS: [&str; 5] =
    ["pull_request", "issue_comment", "pull_request_review_comment", "check_run", "check_suite"];

pub struct Manifest {
    pub name: String,
    pub homepage: String,
    pub webhook_url: String,
    pub redirect_url: String,
    /// Anyone may install it.
    pub public: bool,
    pub write_contents: bool,
}

pub struct Permission {
    pub name: &'static str,
    pub level: &'static str,
    pub purpose: &'static str,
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
    pub fn permissions(&self) -> [Permission; 5] {
        let permission = |name, level, purpose| Permission { name, level, purpose };
        let contents = if self.write_contents {
            permission("contents", "write", "Read the code, commit to the reports branch, and resolve fixed threads")
        } else {
            permission("contents", "read", "Read the code and the personas")
        };
        [
            contents,
            permission("pull_requests", "write", "Post the review"),
            permission("checks", "write", "Report the rolecall check"),
            permission("issues", "read", "Hear commands in comments"),
            permission("metadata", "read", "See who may give a command"),
        ]
    }

    pub fn to_json(&self) -> Value {
        let permissions: Value = self.permissions().iter().map(|wanted| (wanted.name, wanted.level)).collect();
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
    client.post(&format!("/app-manifests/{}/conversions", encode(code)), &json!({})).await
}
