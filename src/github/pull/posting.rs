//! Putting a review on its pull request, where other runs may be doing the same: first the comment
//! and the threads, then the check.

use futures::join;

use super::check::Check;
use super::error::PullError;
use super::host::Host;
use super::state::{PullState, Reread};
use super::summary::{FinishedReview, Presentation, RunSummary};
use crate::findings::ledger::{FindingList, Ledger};
use crate::findings::report::{Gate, GateState};
use crate::git::diff::Diff;
use crate::github::api::{Comment, GithubError, PullRequest};
use crate::github::publish::check::CheckResult;
use crate::github::publish::sticky::{self, Hidden};
use crate::github::publish::{PublishPlan, Publisher, PullComments, WriteOutcome, finding_list};
use crate::render::markdown::carry_ticks;
use crate::review::Reviewed;
use crate::util::limits::github::MERGES;

pub struct Posting<'a> {
    host: &'a Host,
    pull: &'a PullRequest,
    presentation: Presentation,
    /// Another run published while this one was at work.
    was_overtaken: bool,
    /// This head had been reviewed before, so another run may have ended meanwhile without changing
    /// the state.
    may_be_overtaken_unseen: bool,
    /// How often this run has withdrawn its comment in favour of another's.
    yields: usize,
    /// The findings as the comment lists them, with all that the pull request has cost.
    listed: Option<FindingList>,
}

impl<'a> Posting<'a> {
    pub fn new(
        host: &'a Host,
        pull: &'a PullRequest,
        ledger: &Ledger,
        presentation: Presentation,
    ) -> Self {
        let is_repeat = ledger.published.is_for(&pull.head.sha);
        Self {
            host,
            pull,
            presentation,
            was_overtaken: false,
            may_be_overtaken_unseen: is_repeat && host.job.may_overlap(),
            yields: 0,
            listed: None,
        }
    }

    /// Brings `state` up to date with what was written during the review.
    pub async fn catch_up(&mut self, state: &mut PullState) -> Result<Reread, PullError> {
        let expects_comments = self.pull.has_comments() || self.yields > 0;
        let reread = state
            .read_again(self.host, self.pull, expects_comments)
            .await?;
        self.was_overtaken |= matches!(reread, Reread::Merged);
        Ok(reread)
    }

    /// Writes the threads, and the comment with the state `carried`. None if another run made the
    /// comment first, so that the caller has to catch up and try again.
    pub async fn write(
        &mut self,
        state: &mut PullState,
        reviewed: &Reviewed,
        diff: &Diff,
        carried: &str,
    ) -> Result<Option<WriteOutcome>, GithubError> {
        let report = &reviewed.report;
        let comments = &state.comments;
        let page = self.presentation.page();
        let findings = finding_list(reviewed, comments, page.sanitiser);
        let listed = self.listed.insert(findings.clone());
        listed.spent.add_all(&comments.spent_on_replies());
        let hidden = Hidden::new(carried, findings);
        let mut plan = PublishPlan::new(report, &state.ledger.published, &page, &hidden, comments);
        let last = comments.sticky().map_or("", Comment::body);
        let is_code_intact = state.ledger.has_checked_code(&diff.pieces)
            || comments.listed_findings().head.as_ref() == Some(&report.head);
        plan.comment = plan
            .comment
            .map(|body| carry_ticks(last, &body, is_code_intact));
        let writing = self.publisher(comments).apply(&plan, |now| {
            let body = sticky::body(report, &page, &hidden, &now.thread_urls());
            carry_ticks(last, &body, is_code_intact)
        });
        let written = writing.await?;
        if self.yields < MERGES
            && let Some(author) = &written.lost_to
        {
            state.yield_to(author.clone());
            self.was_overtaken = true;
            self.yields += 1;
            return Ok(None);
        }
        Ok(Some(written))
    }

    /// Concludes the check, which fails if the review could not be `written`.
    pub async fn finish(
        self,
        comments: &PullComments,
        check: &mut Check<'_>,
        mut reviewed: Reviewed,
        written: Result<WriteOutcome, GithubError>,
    ) -> Result<RunSummary, PullError> {
        let (written, mut unpublished) = match written {
            Ok(written) => (written, None),
            Err(error) => (WriteOutcome::default(), Some(error)),
        };
        let page = self.presentation.page();
        let mut result = CheckResult::of_report(&reviewed.report, &page, unpublished.is_none());
        if let Some(url) = &written.url {
            result = result.linked(url);
        }
        let links = self.publisher(comments).add_links(&written);
        let ((), concluded) = join!(links, self.conclude(check, &result));
        match concluded {
            Ok(gate) => reviewed.report.gate = gate,
            Err(error) => {
                let error = self.host.final_error(error)?;
                unpublished.get_or_insert(error);
            }
        }
        Ok(RunSummary {
            warnings: written.warnings,
            listed: self.listed,
            ..FinishedReview::new(reviewed, self.presentation, unpublished).into()
        })
    }

    /// GitHub goes by the check run that started last. If that may be another run's, this starts
    /// and concludes one more.
    async fn conclude(
        &self,
        check: &mut Check<'_>,
        result: &CheckResult,
    ) -> Result<Gate, PullError> {
        let gate = check.conclude(result).await?;
        let may_be_hidden = self.may_be_overtaken_unseen
            && matches!(gate.state, GateState::Block | GateState::Wait);
        if self.was_overtaken || (may_be_hidden && check.has_newer_run().await) {
            return check.conclude(result).await;
        }
        Ok(gate)
    }

    fn publisher<'p>(&'p self, comments: &'p PullComments) -> Publisher<'p> {
        Publisher {
            client: &self.host.client,
            pull: self.pull,
            comments,
        }
    }
}
