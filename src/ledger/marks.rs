//! A set of digests, small enough to keep thousands in a comment.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};

use crate::diff::ObjectId;
use crate::text;

/// Eight bytes are too few if an author can prepare a harmless and a harmful hunk with the same mark. Salting with the
/// commit that holds the first prevents that: the salt is not known until the first is fixed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Marks(BTreeSet<[u8; 8]>);

impl Marks {
    pub fn new<'a>(salt: &ObjectId, digests: impl IntoIterator<Item = &'a str>) -> Self {
        Self(digests.into_iter().map(|digest| mark(salt, digest)).collect())
    }

    pub fn contains(&self, salt: &ObjectId, digest: &str) -> bool {
        self.0.contains(&mark(salt, digest))
    }
}

fn mark(salt: &ObjectId, digest: &str) -> [u8; 8] {
    u64::from_str_radix(&text::digest([salt.as_str(), digest])[..16], 16).unwrap_or_default().to_be_bytes()
}

impl From<Marks> for String {
    fn from(marks: Marks) -> Self {
        BASE64_URL_SAFE_NO_PAD.encode(marks.0.into_iter().flatten().collect::<Vec<u8>>())
    }
}

impl TryFrom<String> for Marks {
    type Error = &'static str;

    fn try_from(encoded: String) -> Result<Self, Self::Error> {
        let bytes = BASE64_URL_SAFE_NO_PAD.decode(encoded).map_err(|_| "marks are not base64")?;
        match bytes.as_chunks() {
            (marks, []) => Ok(Self(marks.iter().copied().collect())),
            _ => Err("marks are eight bytes each"),
        }
    }
}
