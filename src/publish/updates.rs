//! Keeping each finding's thread in step with its state: resolved when it closes, and open again when it comes back.

use super::{OwnThread, Posted};
use crate::ledger::Published;
use crate::render::Sanitiser;
use crate::report::{Closed, FindingId, Report};

/// Start the keys of the replies that say what became of a finding.
const FIXED: &str = "fixed:";
const OPEN: &str = "open:";

#[derive(Debug, PartialEq)]
pub struct ThreadUpdate {
    /// The thread's first comment.
    pub first: u64,
    /// A key and a text.
    pub reply: Option<(String, String)>,
    /// The thread's GraphQL id, and whether it is to be resolved or unresolved.
    pub resolution: Option<(String, bool)>,
}

/// `orphans` are the threads whose findings the report does not know.
pub fn updates(
    report: &Report,
    before: &Published,
    sanitiser: &Sanitiser,
    posted: &Posted,
    orphans: &[OwnThread<'_>],
) -> Vec<ThreadUpdate> {
    // An orphan's finding is known to be gone only once the whole head has been reviewed.
    let is_whole = report.is_whole();
    let updates = posted.threads().filter_map(|thread| {
        let id: FindingId = thread.finding.parse().ok()?;
        let is_its = |closed: &&Closed| closed.finding.id == id;
        let said: Vec<&str> =
            thread.own_replies().filter(|key| key.starts_with(FIXED) || key.starts_with(OPEN)).collect();
        let said_fixed = said.last().is_some_and(|key| key.starts_with(FIXED));
        let reply = |kind: &str, text: String| Some((format!("{kind}{}:{}", thread.first.id, said.len()), text));
        // A person who has replied may want the last word.
        let resolve_if_quiet = thread.replies().next().is_none().then_some(true);

        let (reply, resolved) = if let Some(fixed) = report.fixed.iter().find(is_its) {
            let why = sanitiser.inline(fixed.reason.as_deref().unwrap_or_default());
            (reply(FIXED, format!("✅ Fixed in {}: {why}", report.head)).filter(|_| !said_fixed), resolve_if_quiet)
        } else if report.dismissed.iter().any(|closed| is_its(&closed)) {
            // Only once, so that whoever unresolves it is not overruled.
            (None, before.open.contains(&id).then_some(true))
        } else if report.findings.iter().any(|finding| finding.id == id) {
            let is_back = said_fixed || before.closed.contains_key(&id);
            let is_hidden = said_fixed || thread.state().is_none_or(|state| state.is_resolved);
            let text = format!("⚠️ This finding is open again at {}.", report.head);
            (reply(OPEN, text).filter(|_| is_back && is_hidden), is_back.then_some(false))
        } else {
            (
                None,
                resolve_if_quiet
                    .filter(|_| is_whole && orphans.iter().any(|orphan| orphan.first.id == thread.first.id)),
            )
        };
        let resolution = thread.state().zip(resolved).filter(|(state, resolved)| state.is_resolved != *resolved);
        let resolution = resolution.map(|(state, resolved)| (state.id.clone(), resolved));
        (reply.is_some() || resolution.is_some()).then_some(ThreadUpdate { first: thread.first.id, reply, resolution })
    });
    let mut updates: Vec<ThreadUpdate> = updates.collect();
    // Without the permission to resolve, those that only resolve come up in every run and must not crowd out the rest.
    updates.sort_by_key(|update| update.reply.is_none());
    updates
}
