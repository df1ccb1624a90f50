//! Showing that no review was made, so that silence is never taken for a pass.

use super::check::{self, Check};
use super::trigger::What;
use super::visit::Visit;
use super::{PullError, Trigger};
use crate::limits::github::CAUSE_BYTES;
use crate::publish;
use crate::text;

impl Visit<'_> {
    /// A review that had begun fails its check and says so in the comment. Any other command gets a reply.
    pub async fn show_failure(&mut self, cause: &str) -> Result<(), PullError> {
        let sanitiser = self.sanitiser();
        let cause = text::shorten(&sanitiser.redact(cause), CAUSE_BYTES).into_owned();
        if let Some(said) = self.said.filter(|_| self.check == Check::Untouched) {
            // Until the personas are known, a short form may be another bot's.
            if said.invocation.if_persona.is_some() && self.source.is_none() {
                return Ok(());
            }
            return self
                .reply("failed", &format!("❌ **That did not work.**\n\n{}", sanitiser.fenced(&cause, "text")))
                .await;
        }
        let summary = format!("{}\n\nComment `/rolecall review` to try again.", sanitiser.fenced(&cause, "text"));
        let update =
            publish::check::failed("Review failed: this change was not reviewed", summary, self.may_be_gated().await);
        let notice = format!(
            "❌ Review failed: `{}` was not reviewed. {} Comment `/rolecall review` to try again.",
            self.pull.head.sha.short(),
            sanitiser.code(cause.lines().next().unwrap_or_default()),
        );
        let concluded = self.conclude(&update).await;
        self.amend(Some(&notice), |_| {}).await.and(concluded)
    }

    /// For a job whose last attempt may have ended before it could show anything.
    pub async fn show_abandonment(&mut self, trigger: &Trigger, cause: &str) -> Result<(), PullError> {
        if trigger.what == What::Change && !self.pull.is_open() {
            return self.cancel_check("the pull request is closed").await;
        }
        let running = check::inherit(self.host, &self.pull).await?;
        if running.is_empty() {
            let id = Some(check::external_id(self.host, &self.pull));
            let runs = check::own_runs(self.host, &self.pull, &self.pull.head.sha).await?;
            if runs.iter().any(|run| run.external_id == id) {
                return Ok(());
            }
        } else {
            self.check = Check::Running(running);
        }
        self.read_threads().await?;
        self.show_failure(cause).await
    }
}
