//! What is asked of rolecall, in the form in which the App queues it.
//!
//! An event is only a prompt to read the pull request as it is now. A command is the exception: it
//! is frozen as it was written, so an edit after the fact changes nothing.

use serde::{Deserialize, Serialize};

use super::source::Revisions;
use crate::git::diff::ObjectId;
use crate::github::api::{Comment, CommentKind, MergeGroup, Repo, Review};
use crate::github::command::{self, Command, Invocation};
use crate::github::publish::{self, ACTIONS_LOGIN, PullComments};
use crate::util::secrets::Secrets;

/// The App's queue stores this, so a field may be added only with a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trigger {
    pub repo: Repo,
    pub number: u64,
    #[serde(rename = "what")]
    pub kind: TriggerKind,
    /// It is a fork's, so a workflow that it starts has no secrets and may write nothing.
    pub from_outside: bool,
    /// A workflow that it starts may write, but has only Dependabot's own secrets.
    #[serde(default)]
    pub by_dependabot: bool,
    #[serde(default)]
    pub push: Option<Push>,
    #[serde(default)]
    pub(super) expected: Option<Expected>,
}

impl Trigger {
    /// Nobody asked for this one in particular, so a newer one may take its place.
    pub fn is_automatic(&self) -> bool {
        self.kind == TriggerKind::Change
    }

    pub fn is_closing(&self) -> bool {
        matches!(self.kind, TriggerKind::Closed { .. })
    }

    pub fn comment(&self) -> Option<&CommandComment> {
        match &self.kind {
            TriggerKind::Command(comment) => Some(comment),
            _ => None,
        }
    }

    /// The head that this trigger's push replaced.
    pub(super) fn previous_head(&self) -> Option<&ObjectId> {
        self.push.as_ref()?.before.as_ref()
    }
}

/// The pull request as its event showed it. That may be out of date, so it is used only to send
/// requests early, and never to decide anything.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Expected {
    pub revisions: Revisions,
    pub has_comments: bool,
}

/// Who brought a head to the pull request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Push {
    pub by: String,
    /// `None` for the head that it was opened with.
    pub before: Option<ObjectId>,
    pub after: ObjectId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TriggerKind {
    /// Opened, reopened, pushed to, marked ready, or given another base.
    Change,
    /// A label was taken off, or the title was changed. Either can end a skip.
    Edit {
        head: ObjectId,
    },
    /// Closed or merged, which may release another pull request on the same commit.
    Closed {
        head: ObjectId,
    },
    /// Someone pressed the check's "Re-run", which takes write permission.
    Rerun,
    Command(CommandComment),
    /// A merge queue asks for the checks of the commit that it has made for this pull request.
    MergeGroup(MergeGroup),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommandComment {
    pub by: String,
    #[serde(default)]
    pub is_by_bot: bool,
    #[serde(rename = "comment")]
    pub id: u64,
    /// The first comment of the review thread that it is in.
    pub thread: Option<u64>,
    pub invocation: Invocation,
    /// For the body of a review, in which case `id` is that review's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Box<Submission>>,
}

/// What is needed of a review, which is not listed among the comments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub node_id: Option<String>,
    pub at: Option<String>,
    /// The commit that its author had in front of them.
    pub commit: Option<ObjectId>,
}

impl CommandComment {
    /// `login` is whom rolecall posts as, or empty if that is not known.
    pub(super) fn of(
        comment: &Comment,
        is_inline: bool,
        login: &str,
    ) -> Result<Self, &'static str> {
        let author = comment.user.as_ref().ok_or("the comment has no author")?;
        if author.is_bot() && publish::is_marked(comment.body()) {
            return Err("the comment is rolecall's own");
        }
        // Under a person's token our own replies have a person as their author, and must not be
        // answered.
        let is_reply =
            is_inline && comment.in_reply_to_id.is_some() && !publish::is_marked(comment.body());
        // The App's queue stores the command with its words.
        let body = Secrets::default().redact(comment.body());
        let mut invocation = command::find_for(&body, app_slug(login));
        if invocation.is_none() && is_reply {
            invocation = command::plain_reply(&body);
        }
        Ok(Self {
            by: author.login.clone(),
            is_by_bot: author.is_bot(),
            id: comment.id,
            thread: is_inline.then(|| comment.thread()),
            invocation: invocation.ok_or("the comment holds no command")?,
            review: None,
        })
    }

    pub(super) fn of_review(review: &Review, login: &str) -> Result<Self, &'static str> {
        // Bots' turns are counted from the comments, so nothing would end an exchange of reviews.
        if review.comment.is_by_bot() {
            return Err("a bot gives its commands in a comment");
        }
        Ok(Self {
            review: Some(Box::new(Submission {
                node_id: review.comment.node_id.clone(),
                at: review.submitted_at.clone(),
                commit: review.commit_id.clone(),
            })),
            ..Self::of(&review.comment, false, login)?
        })
    }

    /// A short form may be another bot's, and a plain reply may be meant for a person. Neither gets
    /// a reaction for merely arriving.
    pub(super) fn is_certainly_ours(&self) -> bool {
        self.invocation.if_persona.is_none()
            && !matches!(self.invocation.command, Command::Reply(_))
    }

    /// A plain reply in someone else's thread is not.
    pub(super) fn may_be_ours(&self, comments: &PullComments) -> bool {
        !matches!(self.invocation.command, Command::Reply(_))
            || comments.thread_at(self.thread).is_some()
    }

    pub(super) fn kind(&self) -> CommentKind {
        if self.thread.is_some() {
            CommentKind::Inline
        } else {
            CommentKind::Conversation
        }
    }
}

/// The name by which people mention the App that has this login. Every workflow shares the
/// Action's, and a person's is their own.
fn app_slug(login: &str) -> Option<&str> {
    if login == ACTIONS_LOGIN {
        return None;
    }
    login.strip_suffix("[bot]")
}
