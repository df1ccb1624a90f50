//! What is remembered of one pull request between reviews.
//!
//! The App keeps it in its store and the Action in its own comment. Both are promises: a later release must read what
//! this one wrote, so a change of shape needs a new `Format` and a way up from the old one.

mod codec;
mod marks;

use std::collections::BTreeMap;

pub use marks::Marks;
use serde::{Deserialize, Serialize};

use crate::diff::ObjectId;
use crate::report::{Citation, Finding, Run, Unlocated};
use crate::text;

/// A reason is offered back as one line for REVIEW.md.
const REASON_BYTES: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    format: Format,
    pub paused: bool,
    /// The head that was last reviewed.
    pub head: Option<ObjectId>,
    /// The one before it.
    pub since: Option<ObjectId>,
    pub personas: BTreeMap<String, Memory>,
    pub open: Vec<Tracked>,
    pub dismissed: Vec<Dismissed>,
    /// The latest, oldest first.
    pub fixed: Vec<Fixed>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Format {
    #[default]
    #[serde(rename = "1")]
    One,
}

/// What one persona has done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// Of the persona, the config and the model. Work done under another does not count.
    pub fingerprint: String,
    pub head: ObjectId,
    /// The digest of all that it was given, once it has finished all of it.
    pub finished: Option<String>,
    /// The pieces of the change that it has finished, salted with `head`.
    pub read: Marks,
    pub run: Run,
    pub unlocated: Vec<Unlocated>,
    pub advisory: bool,
}

/// A finding, with what it takes to find it again after the code has moved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tracked {
    pub finding: Finding,
    /// The persona whose run it came from, which for a handoff is not its `role`.
    pub owner: String,
    /// The nearest lines above and below that are not blank.
    pub neighbours: [String; 2],
    /// The digest of the change in which it was last seen to hold.
    pub held_in: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dismissed {
    pub tracked: Tracked,
    pub by: String,
    pub reason: Option<String>,
}

/// Kept so that its id is not given again, and so that it can be reopened if what fixed it is taken back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fixed {
    pub tracked: Tracked,
    pub head: ObjectId,
    pub reason: String,
    /// The code that fixed it, where that lies outside its own lines.
    pub evidence: Option<Citation>,
}

impl Ledger {
    fn findings(&mut self) -> impl Iterator<Item = &mut Finding> {
        let closed = self
            .dismissed
            .iter_mut()
            .map(|one| &mut one.tracked)
            .chain(self.fixed.iter_mut().map(|one| &mut one.tracked));
        self.open.iter_mut().chain(closed).map(|tracked| &mut tracked.finding)
    }

    pub fn is_open(&self, id: &str) -> bool {
        self.open.iter().any(|tracked| tracked.finding.id.eq_ignore_ascii_case(id))
    }

    /// Closes a finding for good. False if there is none of that id.
    pub fn dismiss(&mut self, id: &str, by: &str, reason: Option<&str>) -> bool {
        let has_id = |tracked: &Tracked| tracked.finding.id.eq_ignore_ascii_case(id);
        let Some(index) = self.open.iter().position(has_id) else {
            return self.dismissed.iter().any(|dismissed| has_id(&dismissed.tracked));
        };
        let reason = reason.map(|reason| text::shorten(reason, REASON_BYTES).into_owned());
        self.dismissed.push(Dismissed { tracked: self.open.remove(index), by: by.to_owned(), reason });
        true
    }
}
