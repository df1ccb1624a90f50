//! Closing a finding for good: by command, or by resolving its thread.

use std::collections::BTreeMap;

use super::trigger::Said;
use super::visit::Visit;
use super::{Handled, Order, PullError};
use crate::command;
use crate::publish::OwnThread;
use crate::review::Selection;

impl Visit<'_> {
    pub async fn dismiss(&mut self, id: Option<&str>, reason: Option<&str>, said: &Said) -> Result<Handled, PullError> {
        let in_thread = self.posted.threads().find(|thread| Some(thread.first.id) == said.thread);
        let Some(id) = id.or(in_thread.map(|thread| thread.finding)).map(str::to_owned) else {
            return self
                .help(Some("`dismiss` needs a finding's id: the eight characters in the comment's table."))
                .await;
        };
        if !self.ledger.dismiss(&id, &said.by, reason) {
            let text = format!("No open finding has the id {}.", self.sanitiser().code(&id));
            self.reply("dismiss", &text).await?;
            return Ok(Handled::noting(format!("no open finding has the id {id}")));
        }
        // Saved before the comment is rebuilt, which a push could cut short.
        self.amend(None, |ledger| _ = ledger.dismiss(&id, &said.by, reason)).await?;
        self.read_conversation().await?;
        self.review(Order::of(Selection::Nobody)).await
    }

    /// A pull request's author can resolve a thread with no write permission, and that must not open the gate.
    pub async fn dismiss_resolved(&mut self) {
        let mut by_resolver: BTreeMap<&str, Vec<OwnThread<'_>>> = BTreeMap::new();
        for thread in self.posted.threads().filter(|thread| self.ledger.is_open(thread.finding)) {
            let resolver =
                thread.state().filter(|state| state.is_resolved).and_then(|state| state.resolved_by.as_ref());
            if let Some(user) = resolver.filter(|user| !user.is_bot() && user.login != self.posted.login) {
                by_resolver.entry(&user.login).or_default().push(thread);
            }
        }
        for (login, threads) in by_resolver {
            if self.host.client.can_write(self.pull.repo(), login).await.unwrap_or(false) {
                for thread in threads {
                    self.ledger.dismiss(thread.finding, login, reason(&thread, login));
                }
            }
        }
    }
}

/// The last thing that `login` said in the thread, other than a command.
fn reason<'a>(thread: &OwnThread<'a>, login: &str) -> Option<&'a str> {
    let said = thread.replies().filter(|reply| reply.is_by(login)).map(|reply| reply.body().trim());
    said.filter(|body| command::find(body).is_none()).last()
}
