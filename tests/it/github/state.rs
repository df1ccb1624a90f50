//! What the stand-in remembers.

use std::collections::BTreeMap;
use std::time::Duration;

use super::super::support::{Request, Response};
use super::{Access, Fault, Hook};

#[derive(Default)]
pub struct State {
    pub latency: Duration,
    pub faults: Vec<Fault>,
    pub hooks: Vec<Hook>,
    pub exchanges: Vec<(Request, Response)>,
    pub tokens: BTreeMap<String, Access>,
    pub repositories: BTreeMap<String, RepositoryState>,
    last_id: u64,
}

impl State {
    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        1000 + self.last_id
    }

    pub fn repository(&mut self, name: &str) -> &mut RepositoryState {
        self.repositories.get_mut(name).unwrap()
    }

    /// The answer of the first fault that fits, and whether the request is to take effect.
    pub fn take_fault(&mut self, request: &Request) -> Option<(Response, bool)> {
        let fault = self.faults.iter_mut().find(|fault| {
            fault.times > 0
                && [&request.method, "*"].contains(&fault.method)
                && fault.path.is_match(&request.path)
        })?;
        fault.times -= 1;
        Some((fault.response.clone(), fault.performed))
    }
}

#[derive(Default)]
pub struct RepositoryState {
    pub id: u64,
    pub installation: u64,
    pub private: bool,
    /// `admin`, `maintain`, `write`, `triage` or `read`, by login.
    pub permissions: BTreeMap<String, &'static str>,
    pub pulls: BTreeMap<u64, PullState>,
    pub issues: BTreeMap<u64, serde_json::Value>,
    pub checks: Vec<CheckRun>,
    pub statuses: Vec<Status>,
    /// The merge queue of `main`: each pull request's number, and the commit of its group.
    pub queue: Vec<(u64, String)>,
}

#[derive(Clone, Default)]
pub struct PullState {
    pub number: u64,
    pub title: String,
    pub body: Option<String>,
    /// `None` once the account is deleted.
    pub author: Option<String>,
    pub labels: Vec<String>,
    pub draft: bool,
    pub closed: bool,
    pub merged: bool,
    pub base_branch: String,
    pub base: String,
    pub head: String,
    pub head_branch: String,
    /// `None` once a fork is deleted.
    pub head_repository: Option<String>,
    pub comments: Vec<Comment>,
    /// The commit of each review.
    pub reviews: Vec<String>,
    pub review_reactions: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Comment {
    pub id: u64,
    /// Empty once the account is deleted.
    pub author: String,
    pub body: String,
    /// `None` in the conversation.
    pub place: Option<Place>,
    pub reply_to: Option<u64>,
    /// On a thread's first comment.
    pub resolved_by: Option<String>,
    pub reactions: Vec<String>,
    /// People's reactions, each with its login.
    pub thumbs: Vec<(&'static str, &'static str)>,
    /// Moves `updated_at` past `created_at`.
    pub edited: bool,
    /// Folded away, by `minimizeComment`.
    pub is_hidden: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub commit: String,
    pub path: String,
    pub side: String,
    pub start_line: Option<u64>,
    pub line: u64,
}

#[derive(Clone, Debug, Default)]
pub struct CheckRun {
    pub id: u64,
    pub name: String,
    pub head: String,
    pub external_id: String,
    /// The login of the App that made it.
    pub author: String,
    pub details_url: Option<String>,
    /// `None` while it is in progress.
    pub conclusion: Option<String>,
    pub title: String,
    pub summary: String,
    /// A path, a line and a message.
    pub annotations: Vec<(String, u64, String)>,
}

#[derive(Clone, Debug)]
pub struct Status {
    pub commit: String,
    pub context: String,
    pub state: String,
    pub description: String,
    pub target_url: String,
}
