//! Comments on a pull request: in its conversation, and on its lines.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Client, GithubError, PullRequest, Repo, User};
use crate::git::diff::{ObjectId, Side};

const MINIMIZE: &str = "mutation($id: ID!) {
  minimizeComment(input: { subjectId: $id, classifier: OUTDATED }) { minimizedComment { isMinimized } }
}";
const REACT: &str = "mutation($id: ID!, $content: ReactionContent!) {
  addReaction(input: { subjectId: $id, content: $content }) { reaction { content } }
}";

#[derive(Clone, Debug, Deserialize)]
pub struct Comment {
    pub id: u64,
    /// What GraphQL knows it by.
    pub node_id: Option<String>,
    /// Missing once the account is deleted.
    pub user: Option<User>,
    body: Option<String>,
    pub html_url: Option<String>,
    pub created_at: Option<String>,
    /// Equal to `created_at` unless the comment was edited.
    pub updated_at: Option<String>,
    /// The file of an inline comment. The fields below are also only an inline comment's.
    pub path: Option<String>,
    /// Its last line, which is missing once a push has outdated it.
    pub line: Option<u32>,
    /// Its first line, if it is on several.
    pub start_line: Option<u32>,
    /// The commit that it was written on. The next two are its lines there.
    pub original_commit_id: Option<String>,
    pub original_line: Option<u32>,
    pub original_start_line: Option<u32>,
    /// `LEFT` for removed lines.
    pub side: Option<String>,
    pub diff_hunk: Option<String>,
    /// The first comment of its thread, unless it is that one.
    pub in_reply_to_id: Option<u64>,
}

impl Comment {
    pub fn body(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    pub fn is_edited(&self) -> bool {
        self.updated_at != self.created_at
    }

    /// Anyone with write access can edit another's comment, so only one that is known never to have
    /// been edited speaks for its author.
    pub fn is_unedited(&self) -> bool {
        self.created_at.is_some() && !self.is_edited()
    }

    /// The first comment of its thread.
    pub fn thread(&self) -> u64 {
        self.in_reply_to_id.unwrap_or(self.id)
    }

    pub fn is_by_bot(&self) -> bool {
        self.user.as_ref().is_some_and(User::is_bot)
    }

    pub fn is_by(&self, login: &str) -> bool {
        self.user
            .as_ref()
            .is_some_and(|user| user.login.eq_ignore_ascii_case(login))
    }
}

#[derive(Deserialize)]
pub struct Review {
    /// Its author and its body.
    #[serde(flatten)]
    pub comment: Comment,
    pub submitted_at: Option<String>,
    pub commit_id: Option<ObjectId>,
}

/// GitHub keeps the two kinds under separate routes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentKind {
    Conversation,
    Inline,
}

impl CommentKind {
    fn root(self) -> &'static str {
        match self {
            Self::Conversation => "issues",
            Self::Inline => "pulls",
        }
    }

    fn route(self, repo: &Repo, id: u64) -> String {
        repo.route(format!("{}/comments/{id}", self.root()))
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reaction {
    Eyes,
    Confused,
}

#[derive(Deserialize)]
pub struct GivenReaction {
    /// Such as `+1` or `-1`.
    pub content: String,
    pub user: Option<User>,
}

/// A comment that opens a thread on lines of one hunk.
#[derive(Clone, Debug, PartialEq)]
pub struct InlineComment {
    pub path: String,
    pub side: Side,
    pub start_line: u32,
    pub end_line: u32,
    pub body: String,
}

impl InlineComment {
    fn json(&self) -> Value {
        let side = match self.side {
            Side::Head => "RIGHT",
            Side::Base => "LEFT",
        };
        let mut comment =
            json!({ "path": self.path, "body": self.body, "line": self.end_line, "side": side });
        // GitHub refuses a range of one line, and a null.
        if self.start_line < self.end_line {
            comment["start_line"] = self.start_line.into();
            comment["start_side"] = side.into();
        }
        comment
    }
}

fn needing_write(error: GithubError) -> GithubError {
    error.needing("pull-requests: write")
}

impl Client {
    /// Oldest first.
    pub async fn comments(
        &self,
        repo: &Repo,
        number: u64,
        kind: CommentKind,
    ) -> Result<Vec<Comment>, GithubError> {
        self.paged(&repo.route(format!("{}/{number}/comments", kind.root())))
            .await
    }

    /// It takes no request if the pull request counts none.
    pub async fn inline_comments(&self, pull: &PullRequest) -> Result<Vec<Comment>, GithubError> {
        if !pull.has_threads() {
            return Ok(Vec::new());
        }
        self.comments(pull.repo(), pull.number, CommentKind::Inline)
            .await
    }

    /// Comments in the conversation, or replies to the thread that starts with the comment
    /// `thread`.
    pub async fn add_comment(
        &self,
        pull: &PullRequest,
        thread: Option<u64>,
        body: &str,
    ) -> Result<Comment, GithubError> {
        let route = match thread {
            Some(first) => format!("pulls/{}/comments/{first}/replies", pull.number),
            None => format!("issues/{}/comments", pull.number),
        };
        self.post(&pull.repo().route(route), &json!({ "body": body }))
            .await
            .map_err(needing_write)
    }

    pub async fn edit_comment(
        &self,
        repo: &Repo,
        id: u64,
        body: &str,
    ) -> Result<Comment, GithubError> {
        let route = CommentKind::Conversation.route(repo, id);
        self.patch(&route, &json!({ "body": body }))
            .await
            .map_err(needing_write)
    }

    pub async fn delete_comment(
        &self,
        repo: &Repo,
        kind: CommentKind,
        id: u64,
    ) -> Result<(), GithubError> {
        self.delete(&kind.route(repo, id))
            .await
            .map_err(needing_write)
    }

    /// Folds a comment away as outdated, whoever wrote it.
    pub async fn hide_comment(&self, node_id: &str) -> Result<(), GithubError> {
        self.graphql::<IgnoredAny>(MINIMIZE, json!({ "id": node_id }))
            .await
            .map(drop)
    }

    pub async fn react(
        &self,
        repo: &Repo,
        kind: CommentKind,
        id: u64,
        reaction: Reaction,
    ) -> Result<(), GithubError> {
        let route = format!("{}/reactions", kind.route(repo, id));
        self.post_repeatable::<IgnoredAny>(&route, &json!({ "content": reaction }))
            .await
            .map(drop)
            .map_err(needing_write)
    }

    /// REST has no route for a reaction to a review.
    pub async fn react_to_review(
        &self,
        node_id: &str,
        reaction: Reaction,
    ) -> Result<(), GithubError> {
        let content = match reaction {
            Reaction::Eyes => "EYES",
            Reaction::Confused => "CONFUSED",
        };
        self.graphql::<IgnoredAny>(REACT, json!({ "id": node_id, "content": content }))
            .await
            .map(drop)
    }

    pub async fn inline_reactions(
        &self,
        repo: &Repo,
        id: u64,
    ) -> Result<Vec<GivenReaction>, GithubError> {
        let route = format!("{}/reactions", CommentKind::Inline.route(repo, id));
        self.paged(&route).await
    }

    /// Posts a review of the commit that was read. It only ever comments: there is no way to
    /// approve from here.
    pub async fn review(
        &self,
        pull: &PullRequest,
        body: &str,
        comments: &[InlineComment],
    ) -> Result<(), GithubError> {
        let comments: Vec<Value> = comments.iter().map(InlineComment::json).collect();
        let review = json!({
            "commit_id": pull.head.sha,
            "event": "COMMENT",
            "body": body,
            "comments": comments,
        });
        let route = pull.repo().route(format!("pulls/{}/reviews", pull.number));
        self.post::<IgnoredAny>(&route, &review)
            .await
            .map(drop)
            .map_err(needing_write)
    }
}
