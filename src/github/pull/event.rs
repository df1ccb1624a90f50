//! Reading a [`Trigger`] from a webhook's or a workflow's event.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::own_checks;
use super::source::Revisions;
use super::trigger::{CommandComment, Expected, Push, Trigger, TriggerKind};
use crate::git::diff::ObjectId;
use crate::github::api::{Client, Comment, GithubError, MergeGroup, Repo, Review, User};
use crate::github::publish::check;
use crate::util::limits::github::EVENT_BYTES;
use crate::util::text;

#[derive(Debug, thiserror::Error)]
pub enum Ignored {
    #[error("{0}")]
    NotForUs(&'static str),
    #[error("the event is not one that GitHub sends: {0}")]
    Malformed(String),
    #[error("the check suite lists no pull request")]
    Unnumbered(SuiteRerun),
}

/// "Re-run all checks" on a commit for which GitHub lists no pull request. That is always so for a
/// commit from a fork.
#[derive(Debug)]
pub struct SuiteRerun {
    pub repo: Repo,
    head: ObjectId,
}

impl SuiteRerun {
    /// Reruns the newest of our checks on the commit, if there is one.
    pub async fn trigger(
        self,
        client: &Client,
        login: &str,
    ) -> Result<Option<Trigger>, GithubError> {
        let runs = client.check_runs(&self.repo, &self.head).await?;
        let newest = runs
            .iter()
            .filter(|run| run.name == check::NAME && run.is_by(login))
            .max_by_key(|run| run.id);
        let number = newest.and_then(own_checks::number_of);
        Ok(number.map(|number| Trigger {
            repo: self.repo,
            number,
            kind: TriggerKind::Rerun,
            from_outside: false,
            by_dependabot: false,
            push: None,
            expected: None,
        }))
    }
}

#[derive(Deserialize)]
struct Payload {
    #[serde(default)]
    action: String,
    before: Option<String>,
    repository: Option<EventRepository>,
    sender: Option<User>,
    pull_request: Option<Pull>,
    issue: Option<Issue>,
    comment: Option<Comment>,
    review: Option<Review>,
    changes: Option<Changes>,
    check_run: Option<EventCheckRun>,
    check_suite: Option<CheckSuite>,
    merge_group: Option<MergeGroup>,
}

#[derive(Deserialize)]
struct EventRepository {
    id: Option<u64>,
    full_name: Repo,
    default_branch: Option<String>,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    base: Option<Branch>,
    head: Option<Branch>,
    comments: Option<u64>,
}

impl Pull {
    fn base_repository(&self) -> Option<u64> {
        self.base.as_ref()?.repo.as_ref()?.id
    }
}

#[derive(Deserialize)]
struct Branch {
    sha: Option<String>,
    repo: Option<BranchRepository>,
}

/// A check suite's pull requests name their repositories without the owner.
#[derive(Deserialize)]
struct BranchRepository {
    id: Option<u64>,
    full_name: Option<Repo>,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Changes {
    base: Option<IgnoredAny>,
    title: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct EventCheckRun {
    name: String,
    external_id: Option<String>,
    #[serde(default)]
    pull_requests: Vec<Pull>,
}

#[derive(Deserialize)]
struct CheckSuite {
    head_sha: Option<ObjectId>,
    #[serde(default)]
    pull_requests: Vec<Pull>,
}

/// The pull request's number and what is asked, or why the event is not for us.
type Asked = Result<(u64, TriggerKind), &'static str>;

impl Trigger {
    /// `login` is whom rolecall posts as, or empty if that is not known.
    pub fn from_event(name: &str, payload: &[u8], login: &str) -> Result<Self, Ignored> {
        let read: fn(&Payload, &str) -> Asked = match name {
            "pull_request" | "pull_request_target" => |payload, _| payload.change(),
            "issue_comment" | "pull_request_review_comment" => Payload::command,
            "pull_request_review" => Payload::review,
            "check_run" | "check_suite" => |payload, _| payload.rerun(),
            "merge_group" => |payload, _| payload.merge_group(),
            _ => return Err(Ignored::NotForUs("this kind of event starts no review")),
        };
        if payload.len() > EVENT_BYTES {
            return Err(Ignored::Malformed(format!(
                "it is larger than {EVENT_BYTES} bytes"
            )));
        }
        let payload: Payload = serde_json::from_str(&text::decode(payload))
            .map_err(|error| Ignored::Malformed(error.to_string()))?;
        let (number, kind) = read(&payload, login).map_err(|why| match payload.suite_rerun() {
            Some(rerun) => Ignored::Unnumbered(rerun),
            None => Ignored::NotForUs(why),
        })?;
        let repo = payload
            .repository
            .as_ref()
            .ok_or_else(|| Ignored::Malformed("it names no repository".into()))?;
        // Where no model is needed, it does not matter whether the run has secrets.
        let needs_model = !matches!(
            kind,
            TriggerKind::MergeGroup(_) | TriggerKind::Closed { .. }
        );
        let from_outside = needs_model
            && name != "pull_request_target"
            && payload.is_from_outside(&repo.full_name);
        let expected = match kind {
            TriggerKind::Change => payload.expected(),
            _ => None,
        };
        Ok(Self {
            repo: repo.full_name.clone(),
            number,
            kind,
            from_outside,
            by_dependabot: payload.is_by_dependabot(),
            push: payload.push(),
            expected,
        })
    }
}

impl Payload {
    fn change(&self) -> Asked {
        const IDLE: &str = "the event did not change what the pull request does";
        let kind = match (self.action.as_str(), &self.changes) {
            ("opened" | "reopened" | "synchronize" | "ready_for_review", _)
            | ("edited", Some(Changes { base: Some(_), .. })) => TriggerKind::Change,
            ("closed", _) => TriggerKind::Closed {
                head: self.head().ok_or(IDLE)?,
            },
            ("unlabeled", _) | ("edited", Some(Changes { title: Some(_), .. })) => {
                TriggerKind::Edit {
                    head: self.head().ok_or(IDLE)?,
                }
            }
            _ => return Err(IDLE),
        };
        Ok((self.pull_request.as_ref().ok_or(IDLE)?.number, kind))
    }

    fn head(&self) -> Option<ObjectId> {
        ObjectId::parse(self.pull_request.as_ref()?.head.as_ref()?.sha.as_ref()?).ok()
    }

    fn expected(&self) -> Option<Expected> {
        let pull = self.pull_request.as_ref()?;
        let revisions = Revisions {
            default_branch: self.repository.as_ref()?.default_branch.clone()?,
            base: ObjectId::parse(pull.base.as_ref()?.sha.as_ref()?).ok()?,
            head: self.head()?,
        };
        Some(Expected {
            revisions,
            has_comments: pull.comments != Some(0),
        })
    }

    fn push(&self) -> Option<Push> {
        let before = match self.action.as_str() {
            "opened" => None,
            "synchronize" => Some(ObjectId::parse(self.before.as_ref()?).ok()?),
            _ => return None,
        };
        Some(Push {
            by: self.sender.as_ref()?.login.clone(),
            before,
            after: self.head()?,
        })
    }

    fn command(&self, login: &str) -> Asked {
        let comment = match &self.comment {
            Some(comment) if self.action == "created" => comment,
            _ => return Err("only a new comment counts"),
        };
        let (number, is_inline) = match (&self.issue, &self.pull_request) {
            (Some(issue), _) if issue.pull_request.is_some() => (issue.number, false),
            (None, Some(pull)) => (pull.number, true),
            _ => return Err("the comment is not on a pull request"),
        };
        let comment = CommandComment::of(comment, is_inline, login)?;
        Ok((number, TriggerKind::Command(comment)))
    }

    fn review(&self, login: &str) -> Asked {
        let (Some(review), Some(pull), "submitted") =
            (&self.review, &self.pull_request, self.action.as_str())
        else {
            return Err("only a review that has just been submitted counts");
        };
        let comment = CommandComment::of_review(review, login)?;
        Ok((pull.number, TriggerKind::Command(comment)))
    }

    /// A fork's check lists no pull request, which is why ours carries the number in its
    /// `external_id`.
    fn rerun(&self) -> Asked {
        if self.action != "rerequested" {
            return Err("nobody asked for the check again");
        }
        let number = match (&self.check_run, &self.check_suite) {
            (Some(run), _) if run.name == check::NAME => {
                let recorded = run.external_id.as_deref().and_then(own_checks::pull_number);
                recorded.or_else(|| self.first_own(&run.pull_requests))
            }
            (None, Some(suite)) => self.first_own(&suite.pull_requests),
            _ => None,
        };
        let number = number.ok_or("the check is not rolecall's on a pull request")?;
        Ok((number, TriggerKind::Rerun))
    }

    fn merge_group(&self) -> Asked {
        let group = match &self.merge_group {
            Some(group) if self.action == "checks_requested" => group,
            _ => return Err("the merge queue asks for no checks"),
        };
        let number = group
            .number()
            .ok_or("the merge group's ref names no pull request")?;
        Ok((number, TriggerKind::MergeGroup(group.clone())))
    }

    fn suite_rerun(&self) -> Option<SuiteRerun> {
        if self.action != "rerequested" {
            return None;
        }
        Some(SuiteRerun {
            repo: self.repository.as_ref()?.full_name.clone(),
            head: self.check_suite.as_ref()?.head_sha.clone()?,
        })
    }

    /// A check also lists pull requests from its branch into other repositories, whose numbers mean
    /// nothing here.
    fn first_own(&self, pulls: &[Pull]) -> Option<u64> {
        let here = self.repository.as_ref()?.id;
        let own = pulls
            .iter()
            .find(|pull| pull.base_repository().is_none_or(|id| Some(id) == here))?;
        Some(own.number)
    }

    fn is_from_outside(&self, repo: &Repo) -> bool {
        if let Some(pull) = &self.pull_request
            && let Some(head) = &pull.head
            && head.repo.as_ref().and_then(|from| from.full_name.as_ref()) != Some(repo)
        {
            return true;
        }
        false
    }

    fn is_by_dependabot(&self) -> bool {
        self.sender
            .as_ref()
            .is_some_and(|sender| sender.login == "dependabot[bot]")
    }
}
