//! The first message of a conversation: the task, the rules, and the change as data.

use std::fmt::Write;
use std::sync::Arc;

use super::overview::listing;
use super::pieces::{self, Piece};
use super::reading::Reading;
use crate::agent::prompt::fence;
use crate::agent::{self, Job};
use crate::diff::{FileDiff, LineKind};
use crate::limits::KIB;
use crate::limits::change::PROSE_BYTES;
use crate::model::Quotable;
use crate::report::Output;
use crate::text;

/// Enough to say what else changed to a conversation that sees only a part.
const OUTLINE_BYTES: usize = 2 * KIB;

/// What one conversation is shown.
#[derive(Clone)]
pub struct View {
    pub pieces: Vec<Piece>,
    /// The size of the list of files that makes up for what is left out of a whole change.
    pub condensed: Option<usize>,
    /// It is the one conversation that brings the persona's earlier output up to date.
    pub updates: bool,
}

impl Reading<'_> {
    /// The bytes of a request that are left for the diff and its context.
    pub fn room(&self) -> usize {
        let mut job = self.job(self.preamble(&self.pieces), Arc::default());
        job.message.push_str(&self.history(&View { pieces: Vec::new(), condensed: None, updates: true }));
        self.room_after(&job)
    }

    pub fn room_after(&self, job: &Job) -> usize {
        agent::room(job.model, &agent::opening(&self.session.stage, job))
    }

    pub fn job(&self, message: String, quotable: Arc<[Quotable]>) -> Job<'_> {
        let part = self.part;
        let (persona, contract, model) = (&part.persona, &part.contract, part.model.as_ref());
        Job { persona, contract, model, meter: &self.meter, delegate: None, message, quotable }
    }

    pub async fn brief(&self, view: &View) -> Job<'_> {
        let shown = pieces::excerpt(self.session.files(), &view.pieces);
        let mut message = self.preamble(&view.pieces) + &self.history(view);
        let diff: String = shown.iter().map(FileDiff::to_string).collect();
        if !diff.is_empty() {
            message.push_str(&fence("the diff", &diff));
        }
        let mut job = self.job(message, quotable(&shown));
        if self.part.contract.output.has_findings() && view.condensed.is_none() && job.is_affordable() {
            let context = self.related_code(view, &shown, self.room_after(&job) / 2).await;
            if !context.is_empty() {
                job.message.push_str(&fence("related code, for context only", &context));
            }
        }
        job
    }

    fn preamble(&self, pieces: &[Piece]) -> String {
        let (subject, part) = (&self.session.request.subject, self.part);
        // A small window is for the diff first.
        let share = usize::try_from(part.model.info().window / 3).unwrap_or(usize::MAX);
        let what = if subject.whole_files {
            "these files as they stand (all lines are shown as added)"
        } else {
            "this change"
        };
        let mut message = format!("Task: {}, for {what}.\n", part.task);
        if let Some(brief) = &part.brief {
            let _ = writeln!(message, "You were asked: {}", text::shorten(brief, PROSE_BYTES));
        }
        if part.persona.wants_rules {
            let rules = self.session.request.catalog.rules_for(&self.session.paths(pieces));
            let rules =
                rules.iter().map(|rule| format!("\nThe project's rules, from {}:\n{}\n", rule.source, rule.text));
            message.push_str(&text::shorten(&rules.collect::<String>(), 2 * share));
        }
        let description = format!("{}\n\n{}", subject.title, subject.description);
        let discussion =
            subject.discussion.as_deref().filter(|_| subject.share_discussion || part.persona.fork_context);
        for (what, prose) in
            [("the author's description", description.trim()), ("the discussion", discussion.unwrap_or(""))]
        {
            if !prose.is_empty() {
                message.push_str(&fence(what, &text::shorten(prose, share.min(PROSE_BYTES))));
            }
        }
        for artifact in &self.inputs {
            message
                .push_str(&fence(&format!("the report {}", artifact.path), &text::shorten(&artifact.content, share)));
        }
        message
    }

    /// What the conversation needs to know of the parts of the change that it is not shown.
    fn history(&self, view: &View) -> String {
        let files = self.session.files();
        let mut message = String::new();
        let earlier = self.earlier.filter(|output| view.updates && **output != Output::Findings { text: None });
        if let Some(earlier) = earlier {
            message.push_str(
                "You saw an earlier version of this change. Below are your result for it, the files as they now stand, \
                 and only the parts of the diff that you have not seen. Submit the result for the whole change as it is \
                 now: keep what still holds.\n",
            );
            message.push_str(&fence("your earlier result", &serde_json::to_string(earlier).unwrap_or_default()));
        } else if view.condensed.is_none() && view.pieces.len() < self.part.scope.len() {
            message.push_str("You are shown one part of the change; the rest is dealt with elsewhere.\n");
        }
        if view.condensed.is_some() {
            message.push_str(
                "The change is too large to show whole. This is a condensed view: a list of its files, and the start of \
                 the largest. Say so where it limits you.\n",
            );
        }
        if view.condensed.is_some() || earlier.is_some() || view.pieces.len() < self.pieces.len() {
            let list = |max_bytes| {
                let scope = pieces::by_file(&self.part.scope).map(|run| &files[run[0].file]);
                fence("all changed files", &listing(scope, max_bytes))
            };
            let outline = || list(OUTLINE_BYTES.min(self.part.model.info().window as usize / 8));
            message.push_str(&view.condensed.map_or_else(|| self.outline.get_or_init(outline).clone(), list));
        }
        let paths = self.session.paths(&view.pieces);
        let lost = self.session.known.iter().filter(|known| known.is_lost() && !known.dismissed);
        let lost = lost.filter(|known| known.tracked.owner == self.part.persona.id).map(|known| &known.tracked.finding);
        let lost = lost.filter(|finding| paths.contains(&finding.path.as_str())).map(|finding| {
            format!("{}:{}: {}\n", finding.path, finding.start_line, text::shorten(&finding.description, 300))
        });
        let lost: String = lost.collect();
        if !lost.is_empty() {
            message.push_str("The code of these findings has changed. Report each again unless it is now fixed.\n");
            message.push_str(&fence("earlier findings", &lost));
        }
        message
    }
}

pub fn quotable(shown: &[FileDiff]) -> Arc<[Quotable]> {
    let files = shown.iter().map(|file| {
        let changed = file.lines().filter(|line| line.kind != LineKind::Context && !line.text.trim().is_empty());
        Quotable {
            path: file.path.clone(),
            lines: changed.map(|line| (line.shown_number(), line.text.clone())).collect(),
        }
    });
    files.filter(|file| !file.lines.is_empty()).collect()
}
