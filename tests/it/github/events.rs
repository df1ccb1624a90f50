//! What people do on a pull request, and the event that GitHub sends for it.

use serde_json::{Value, json};

use super::comments::time;
use super::routes::{pull_json, repository_json, user_json};
use super::{Comment, MAINTAINER, Pull};

#[derive(Clone, Debug)]
pub struct Event {
    pub name: &'static str,
    pub payload: Value,
}

impl Pull {
    /// A `pull_request` event, such as `opened`, for the pull request as it is now.
    pub fn event(&self, action: &str) -> Event {
        self.event_from(
            "pull_request",
            action,
            "author",
            json!({"number": self.number, "pull_request": self.json()}),
        )
    }

    /// Commits `files` on top of the head.
    pub fn push(&self, files: &[(&str, &str)]) -> Event {
        self.force_push(&self.repository.commit(&self.head(), files))
    }

    /// As [`Self::push`], where `None` deletes a file.
    pub fn push_edits(&self, edits: &[(&str, Option<&str>)]) -> Event {
        let edits: Vec<_> = edits
            .iter()
            .map(|(path, text)| (*path, text.map(str::as_bytes)))
            .collect();
        self.force_push(&self.repository.commit_edits(&[&self.head()], &edits))
    }

    pub fn close(&self) -> Event {
        self.edit(|pull| pull.closed = true);
        self.event("closed")
    }

    pub fn merge(&self) -> Event {
        self.edit(|pull| {
            pull.closed = true;
            pull.merged = true;
        });
        self.event("closed")
    }

    /// Makes another branch its base.
    pub fn retarget(&self, branch: &str) -> Event {
        let tip = self.repository.git(&["rev-parse", branch]).unwrap();
        let from = self.edit(|pull| {
            pull.base = tip;
            std::mem::replace(&mut pull.base_branch, branch.to_owned())
        });
        let mut event = self.event("edited");
        event.payload["changes"] = json!({"base": {"ref": {"from": from}}});
        event
    }

    pub fn force_push(&self, head: &str) -> Event {
        let before = self.edit(|pull| std::mem::replace(&mut pull.head, head.to_owned()));
        let mut event = self.event("synchronize");
        event.payload["before"] = before.into();
        event.payload["after"] = head.into();
        event
    }

    /// Comments in the conversation.
    pub fn say(&self, login: &str, body: &str) -> Event {
        let comment = self.add(Comment {
            author: login.to_owned(),
            body: body.to_owned(),
            ..Comment::default()
        });
        let issue = json!({"number": self.number, "pull_request": {"html_url": self.url()}});
        self.event_from(
            "issue_comment",
            "created",
            login,
            json!({"issue": issue, "comment": comment.json(&self.url())}),
        )
    }

    pub fn reply(&self, thread: &Comment, login: &str, body: &str) -> Event {
        let place = thread.place.clone();
        let reply_to = Some(thread.id);
        let comment = self.add(Comment {
            author: login.into(),
            body: body.into(),
            place,
            reply_to,
            ..Comment::default()
        });
        let fields = json!({"pull_request": self.json(), "comment": comment.json(&self.url())});
        self.event_from("pull_request_review_comment", "created", login, fields)
    }

    /// Submits a review of the head. Its reactions are in [`super::PullState::review_reactions`].
    pub fn submit_review(&self, login: &str, body: &str) -> Event {
        let id = self.repository.hub.state().next_id();
        let review = json!({
            "id": id,
            "node_id": format!("PRR_{}", self.number),
            "user": user_json(login),
            "body": body,
            "state": "commented",
            "commit_id": self.head(),
            "submitted_at": time(id),
        });
        let fields = json!({"pull_request": self.json(), "review": review});
        self.event_from("pull_request_review", "submitted", login, fields)
    }

    /// A click on the check's "Re-run". As for a fork, the payload lists no pull request.
    pub fn rerun(&self) -> Event {
        let mut run = self.check().unwrap().json();
        run["pull_requests"] = json!([]);
        self.event_from(
            "check_run",
            "rerequested",
            MAINTAINER,
            json!({"check_run": run}),
        )
    }

    /// A click on "Re-run all checks", for a fork.
    pub fn rerun_all(&self) -> Event {
        let suite = json!({"head_sha": self.head(), "pull_requests": []});
        self.event_from(
            "check_suite",
            "rerequested",
            MAINTAINER,
            json!({"check_suite": suite}),
        )
    }

    fn json(&self) -> Value {
        pull_json(
            &self.repository.name,
            self.repository.id,
            &self.edit(|pull| pull.clone()),
        )
    }

    pub(super) fn event_from(
        &self,
        name: &'static str,
        action: &str,
        sender: &str,
        mut payload: Value,
    ) -> Event {
        let repository = &self.repository;
        payload["action"] = action.into();
        payload["sender"] = user_json(sender);
        payload["repository"] = repository_json(&repository.name, repository.id);
        payload["installation"] =
            json!({"id": repository.hub.state().repository(&repository.name).installation});
        Event { name, payload }
    }
}
