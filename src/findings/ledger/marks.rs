//! A set of pieces of a diff, small enough to keep hundreds in a comment.

use std::collections::{BTreeSet, HashSet};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};

use crate::git::diff::{Diff, ObjectId, Piece};
use crate::util::text;

type ReadMark = [u8; 8];

/// Eight bytes are too few if an author can prepare a harmless and a harmful hunk with the same
/// mark. Salting with the commit that holds the first prevents that: the salt is not known until
/// the first is fixed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "(String, String)", try_from = "(String, String)")]
pub struct Marks {
    salt: String,
    marks: BTreeSet<ReadMark>,
}

impl Marks {
    pub fn new(diff: &Diff, head: &ObjectId, pieces: &[Piece]) -> Self {
        let salt = head.to_string();
        Self {
            marks: diff
                .digests_of(pieces)
                .into_iter()
                .map(|digest| mark(&salt, digest))
                .collect(),
            salt,
        }
    }

    pub fn count(&self) -> usize {
        self.marks.len()
    }

    pub fn are_all_among(&self, pieces: &[Piece]) -> bool {
        let digests = pieces.iter().flat_map(Piece::digests);
        let present = digests.map(|digest| mark(&self.salt, digest)).collect();
        !self.marks.is_empty() && self.marks.is_subset(&present)
    }

    pub fn covers(&self, piece: &Piece) -> bool {
        !self.marks.is_empty()
            && piece
                .digests()
                .any(|digest| self.marks.contains(&mark(&self.salt, digest)))
    }
}

/// The `pieces` that none of `read` covers.
pub fn unread<'a>(pieces: &[Piece], read: impl IntoIterator<Item = &'a Marks>) -> Vec<Piece> {
    let mut left = pieces.to_vec();
    let read = Vec::from_iter(read);
    // A large change has many readings on one head, and a piece need be hashed only once for all of
    // them.
    for same_head in read.chunk_by(|a, b| a.salt == b.salt) {
        let marks: HashSet<&ReadMark> = same_head.iter().flat_map(|marks| &marks.marks).collect();
        left.retain(|piece| {
            !piece
                .digests()
                .any(|digest| marks.contains(&mark(&same_head[0].salt, digest)))
        });
    }
    left
}

/// For each of `read`, whether it covers any of `pieces`.
pub fn cover_any(pieces: &[Piece], read: &[&Marks]) -> Vec<bool> {
    let digests: HashSet<&str> = pieces.iter().flat_map(Piece::digests).collect();
    let mut covers = Vec::new();
    for same_head in read.chunk_by(|a, b| a.salt == b.salt) {
        let salt = &same_head[0].salt;
        let present: HashSet<ReadMark> = digests.iter().map(|digest| mark(salt, digest)).collect();
        for one in same_head {
            covers.push(one.marks.iter().any(|mark| present.contains(mark)));
        }
    }
    covers
}

fn mark(salt: &str, digest: &str) -> ReadMark {
    text::hash([salt, digest])
        .as_ref()
        .first_chunk()
        .copied()
        .unwrap_or_default()
}

impl From<Marks> for (String, String) {
    fn from(Marks { salt, marks }: Marks) -> Self {
        (
            salt,
            BASE64_URL_SAFE_NO_PAD.encode(marks.into_iter().flatten().collect::<Vec<u8>>()),
        )
    }
}

impl TryFrom<(String, String)> for Marks {
    type Error = &'static str;

    fn try_from((salt, encoded): (String, String)) -> Result<Self, Self::Error> {
        let bytes = BASE64_URL_SAFE_NO_PAD
            .decode(encoded)
            .map_err(|_| "marks are not base64")?;
        match bytes.as_chunks() {
            (marks, []) => Ok(Self {
                salt,
                marks: marks.iter().copied().collect(),
            }),
            _ => Err("marks are eight bytes each"),
        }
    }
}
