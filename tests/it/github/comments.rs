//! Comments, reviews and reactions.

use serde_json::{Value, json};

use super::super::support::Response;
use super::Comment;
use super::git::hunks;
use super::routes::{Call, Reply, invalid, not_found, user_json};
use super::state::{Place, PullState};

pub(super) fn time(second: u64) -> String {
    jiff::Timestamp::from_second(1_700_000_000 + second as i64)
        .unwrap()
        .to_string()
}

impl Comment {
    pub(super) fn json(&self, pull_url: &str) -> Value {
        let mut comment = json!({
            "id": self.id,
            "node_id": format!("IC_{}", self.id),
            "user": user_json(&self.author),
            "body": self.body,
            "html_url": format!("{pull_url}#comment-{}", self.id),
            "created_at": time(self.id),
            "updated_at": time(self.id + u64::from(self.edited)),
        });
        if let Some(place) = &self.place {
            comment["path"] = place.path.clone().into();
            comment["line"] = place.line.into();
            comment["start_line"] = place.start_line.into();
            comment["side"] = place.side.clone().into();
            comment["original_commit_id"] = place.commit.clone().into();
            comment["original_line"] = place.line.into();
            comment["original_start_line"] = place.start_line.into();
        }
        if let Some(thread) = self.reply_to {
            comment["in_reply_to_id"] = thread.into();
        }
        comment
    }

    /// Whether the routes under `issues` or under `pulls` know it.
    fn is_under(&self, kind: &str) -> bool {
        self.place.is_some() == (kind == "pulls")
    }
}

fn checked(body: &Value) -> Result<String, Response> {
    match body.as_str().unwrap_or_default() {
        "" => Err(invalid("Body cannot be blank")),
        body if body.chars().count() > 65_536 => {
            Err(invalid("Body is too long (maximum is 65536 characters)"))
        }
        body => Ok(body.to_owned()),
    }
}

impl Call<'_> {
    fn pull_url(&self, number: u64) -> String {
        format!("{}/{}/pull/{number}", self.hub.url(), self.repository)
    }

    pub fn list_comments(&self, kind: &str, number: &str) -> Reply {
        self.with_pull(number, |pull| {
            let comments = pull
                .comments
                .iter()
                .filter(|comment| comment.is_under(kind));
            self.page(
                comments
                    .map(|comment| comment.json(&self.pull_url(pull.number)))
                    .collect(),
                |page| page,
            )
        })
    }

    /// Ids are given under the lock that stores them, so a listing is in their order, as GitHub's
    /// is.
    fn store(&self, number: &str, drafts: Vec<Comment>) -> Result<Value, Response> {
        let number = self.with_pull(number, |pull| pull.number)?;
        let mut state = self.hub.state();
        let mut last = Value::Null;
        for draft in drafts {
            let comment = Comment {
                id: state.next_id(),
                author: self.access.login.clone(),
                ..draft
            };
            last = comment.json(&self.pull_url(number));
            state
                .repository(&self.repository)
                .pulls
                .get_mut(&number)
                .unwrap()
                .comments
                .push(comment);
        }
        Ok(last)
    }

    pub fn add_comment(&self, number: &str, thread: Option<&str>) -> Reply {
        let mut comment = Comment {
            body: checked(&self.request.json()["body"])?,
            ..Comment::default()
        };
        if let Some(thread) = thread {
            let first = self.with_comment("pulls", thread, |pull, at| pull.comments[at].clone())?;
            if first.reply_to.is_some() {
                return Err(invalid("Replies to replies are not supported"));
            }
            comment.place = first.place;
            comment.reply_to = Some(first.id);
        }
        Ok(Response::json(201, self.store(number, vec![comment])?))
    }

    /// All or nothing: one comment outside the diff refuses the whole review.
    pub fn add_review(&self, number: &str) -> Reply {
        let sent = self.request.json();
        assert_eq!(
            sent["event"], "COMMENT",
            "rolecall never approves, blocks or leaves a draft"
        );
        let commit = sent["commit_id"]
            .as_str()
            .expect("a review is pinned to the commit that was read");
        checked(&sent["body"])?;
        let base = self.with_pull(number, |pull| pull.base.clone())?;
        let diff = self.git.diff(&base, commit).unwrap_or_default();
        let comments = sent["comments"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|draft| {
                let place = Some(Self::place(draft, &diff, commit)?);
                Ok(Comment {
                    body: checked(&draft["body"])?,
                    place,
                    ..Comment::default()
                })
            });
        self.store(number, comments.collect::<Result<_, Response>>()?)?;
        self.with_pull(number, |pull| pull.reviews.push(commit.to_owned()))?;
        Ok(Response::json(
            200,
            json!({"id": self.hub.state().next_id(), "state": "COMMENTED"}),
        ))
    }

    fn place(draft: &Value, diff: &str, commit: &str) -> Result<Place, Response> {
        let text = |name: &str| draft[name].as_str().unwrap_or_default().to_owned();
        let path = text("path");
        let side = text("side");
        let start_line = draft["start_line"].as_u64();
        if !matches!(side.as_str(), "LEFT" | "RIGHT")
            || (start_line.is_some() && text("start_side") != side)
        {
            return Err(invalid("Side is not valid"));
        }
        let line = draft["line"].as_u64().unwrap_or_default();
        let hunks =
            hunks(diff, &path, &side).ok_or_else(|| invalid("Path could not be resolved"))?;
        let hunk = hunks
            .iter()
            .find(|hunk| hunk.contains(&line))
            .ok_or_else(|| invalid("Line could not be resolved"))?;
        if start_line.is_some_and(|start| start >= line || !hunk.contains(&start)) {
            return Err(invalid(
                "Start line must precede the end line in the same hunk",
            ));
        }
        Ok(Place {
            commit: commit.to_owned(),
            path,
            side,
            start_line,
            line,
        })
    }

    fn with_comment<T>(
        &self,
        kind: &str,
        id: &str,
        act: impl FnOnce(&mut PullState, usize) -> T,
    ) -> Result<T, Response> {
        let mut state = self.hub.state();
        for pull in state.repository(&self.repository).pulls.values_mut() {
            let found = pull
                .comments
                .iter()
                .position(|comment| comment.is_under(kind) && id.parse() == Ok(comment.id));
            if let Some(at) = found {
                return Ok(act(pull, at));
            }
        }
        Err(not_found())
    }

    /// GitHub would let a token with write permission do it, which is why the stand-in has to fail
    /// the test.
    fn assert_own(&self, comment: &Comment) {
        assert_eq!(
            comment.author, self.access.login,
            "rolecall changed someone else's comment"
        );
    }

    pub fn edit_comment(&self, id: &str) -> Reply {
        let body = checked(&self.request.json()["body"])?;
        self.with_comment("issues", id, |pull, at| {
            self.assert_own(&pull.comments[at]);
            pull.comments[at].body = body;
            pull.comments[at].edited = true;
            Response::json(200, pull.comments[at].json(&self.pull_url(pull.number)))
        })
    }

    pub fn delete_comment(&self, kind: &str, id: &str) -> Reply {
        self.with_comment(kind, id, |pull, at| {
            self.assert_own(&pull.comments.remove(at))
        })?;
        Ok(Response::new(204, ""))
    }

    pub fn list_thumbs(&self, id: &str) -> Reply {
        let thumbs = self.with_comment("pulls", id, |pull, at| pull.comments[at].thumbs.clone())?;
        let listed = thumbs
            .iter()
            .map(|(login, content)| json!({"user": user_json(login), "content": content}));
        Ok(self.page(listed.collect(), |page| page))
    }

    pub fn react(&self, kind: &str, id: &str) -> Reply {
        let content = self.request.json()["content"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        self.with_comment(kind, id, |pull, at| {
            let reactions = &mut pull.comments[at].reactions;
            let new = !reactions.contains(&content);
            if new {
                reactions.push(content.clone());
            }
            Response::json(
                if new { 201 } else { 200 },
                json!({"id": 1, "content": content}),
            )
        })
    }
}
