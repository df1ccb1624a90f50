//! What people were last told. It decides what is news and what a dismissal was about, and closes
//! no claim that blocks.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::findings::report::FindingId;
use crate::git::diff::ObjectId;
use crate::util::short_hash::ShortHash;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Published {
    /// The head that was last reviewed.
    pub head: Option<ObjectId>,
    /// The one before it.
    pub since: Option<ObjectId>,
    pub open: BTreeSet<FindingId>,
    /// What was open at `since`.
    pub open_before: BTreeSet<FindingId>,
    /// Each closed finding, with the commit that fixed it if people were told of one.
    pub closed: BTreeMap<FindingId, Option<ObjectId>>,
    /// For the id of each claim that was shown in another's row, the id of that row.
    #[serde(default)]
    pub joined: BTreeMap<FindingId, FindingId>,
    /// For each finding that is open or dismissed.
    #[serde(default)]
    pub shown: BTreeMap<FindingId, Shown>,
}

/// What a row shows, and since when. A dismissal that was written earlier was about something else.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    /// Of its claims, its severity, and the bytes of its lines and its evidence.
    pub content: ShortHash<6>,
    /// The newest comments when it was first shown like this. Unset until it is on a pull request.
    pub after: Option<CommentIds>,
}

/// GitHub numbers each kind of comment in the order of writing. Their times are only good to the
/// second.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CommentIds {
    pub conversation: u64,
    pub inline: u64,
}

#[derive(Clone, Copy, Debug)]
pub enum CommentId {
    Conversation(u64),
    Inline(u64),
    /// Written after all that has been shown so far.
    AfterAll,
}

impl CommentIds {
    pub fn precede(self, comment: CommentId) -> bool {
        match comment {
            CommentId::Conversation(id) => self.conversation < id,
            CommentId::Inline(id) => self.inline < id,
            CommentId::AfterAll => true,
        }
    }
}

impl Published {
    pub fn is_for(&self, head: &ObjectId) -> bool {
        self.head.as_ref() == Some(head)
    }

    /// The head that was reviewed before `head`, and what was open there. A rerun gets the same
    /// answer as the first run.
    pub fn before(&self, head: &ObjectId) -> (Option<&ObjectId>, &BTreeSet<FindingId>) {
        if self.is_for(head) {
            (self.since.as_ref(), &self.open_before)
        } else {
            (self.head.as_ref(), &self.open)
        }
    }

    /// The id of the row in which a claim with this id was last shown, or else its own.
    pub fn row_of<'a>(&'a self, id: &'a FindingId) -> &'a FindingId {
        self.joined.get(id).unwrap_or(id)
    }

    pub fn knows(&self, row: &FindingId) -> bool {
        self.open.contains(row) || self.closed.contains_key(row)
    }

    /// Whether people have seen it in the table.
    pub fn was_open(&self, row: &FindingId) -> bool {
        self.open.contains(row) || self.closed.get(row).is_some_and(Option::is_some)
    }

    /// Notes that the rows which are new or have changed are about to be shown, after the comments
    /// in `newest`.
    pub fn show_after(&mut self, newest: CommentIds) {
        for shown in self.shown.values_mut() {
            shown.after.get_or_insert(newest);
        }
    }
}
