//! Putting every claim that was ever made at its place in the present diff, if it has one.

use std::cmp::Reverse;

use super::dismissal::Dismissals;
use super::follow::{SnippetMatch, find_snippet, guess};
use super::matching::{Comparable, is_edit_of};
use super::{Code, Place};
use crate::diff::{FileDiff, LineKind, squeeze};
use crate::ledger::{Blame, Claim, Ledger, Published, Reading, Ruling, Snippet};

/// A shorter line turns up in other files by chance.
const TELLING_BYTES: usize = 8;

pub struct Located<'a> {
    pub reading: &'a Reading,
    pub claim: &'a Claim,
    pub place: Place,
    /// How surely `place` holds the lines that were reported. None if they are gone, and `place` is a guess.
    pub fit: Option<u8>,
    pub is_introduced: bool,
}

impl Located<'_> {
    pub fn defect(&self) -> Comparable<'_> {
        Comparable::of(self.claim, &self.place, self.fit.is_none())
    }
}

/// In the ledger's order.
pub fn claims<'a>(code: &Code<'_>, ledger: &'a Ledger, dismissals: &Dismissals<'_>) -> Vec<Located<'a>> {
    let mut located: Vec<Located<'a>> = Vec::new();
    for reading in &ledger.readings {
        let start = located.len();
        for claim in &reading.claims {
            let is_caused = is_caused_elsewhere(code, ledger, claim);
            let mut plausible = find_snippet(code, &claim.code).filter(|candidate| {
                is_in_the_change(code, claim, candidate, is_caused)
                    && is_the_same_code(&ledger.published, dismissals, claim, candidate)
            });
            let is_free = |candidate: &SnippetMatch| {
                !located.iter().any(|other| other.claim.id != claim.id && other.place == candidate.place)
            };
            // Where a line repeats with the same neighbours, each claim should get a copy of its own.
            let best =
                plausible.next().map(|best| match best.is_in_own_piece() || !claim.code.repeated || is_free(&best) {
                    true => best,
                    false => plausible.take_while(|next| next.fit == best.fit).find(is_free).unwrap_or(best),
                });
            located.push(match best {
                Some(SnippetMatch { place, fit, .. }) => {
                    Located { reading, claim, is_introduced: place.changed || is_caused, place, fit: Some(fit) }
                }
                None => lost(code, reading, claim),
            });
        }
        separate(code, &mut located[start..]);
    }
    located
}

fn lost<'a>(code: &Code<'_>, reading: &'a Reading, claim: &'a Claim) -> Located<'a> {
    Located { reading, claim, place: guess(code, &claim.code), fit: None, is_introduced: claim.blame != Blame::None }
}

/// When two claims that one reading made in different places land on the same lines, one of those places is gone.
fn separate(code: &Code<'_>, reading: &mut [Located<'_>]) {
    let origin = |one: &Located<'_>| (one.claim.code.path.clone(), one.claim.code.start_line);
    let rank = |one: &Located<'_>| (one.fit, Reverse(one.place.lines.start().abs_diff(one.claim.code.start_line)));
    for index in 0..reading.len() {
        let one = &reading[index];
        let is_displaced = one.fit.is_some()
            && reading
                .iter()
                .any(|other| rank(other) >= rank(one) && other.place == one.place && origin(other) != origin(one));
        if is_displaced {
            reading[index] = lost(code, one.reading, one.claim);
        }
    }
}

/// Whether the change, by something other than the claim's own lines, is still what causes the defect.
fn is_caused_elsewhere(code: &Code<'_>, ledger: &Ledger, claim: &Claim) -> bool {
    let is_changed = |cause: &Snippet| find_snippet(code, cause).any(|found| found.place.changed && found.in_own_file);
    // Retyping the line that causes a defect does not make the defect old.
    let is_edited = |cause: &Snippet| {
        let mut lines = code.file_of(cause).and_then(|path| code.diff.file(path)).into_iter().flat_map(FileDiff::lines);
        lines.any(|line| {
            line.kind != LineKind::Context && line.number(cause.side).is_some() && is_edit_of(&line.text, &cause.text)
        })
    };
    let mut verdicts = ledger.verifications.iter().flat_map(|verification| &verification.verdicts);
    claim.blame == Blame::Unrecorded
        || matches!(&claim.blame, Blame::Removal(removal) if is_changed(removal))
        || verdicts.any(|verdict| {
            verdict.finding == claim.id
                && matches!(&verdict.ruling, Ruling::Introduced { evidence } if is_changed(evidence) || is_edited(evidence))
        })
}

/// Lines that the base has taken over are no longer this change's to answer for.
fn is_in_the_change(code: &Code<'_>, claim: &Claim, candidate: &SnippetMatch, is_caused: bool) -> bool {
    let is_as_near = || claim.code.piece.is_none() || code.pieces_at(&candidate.place).next().is_some();
    candidate.place.changed || (candidate.in_own_file && (is_caused || (claim.blame == Blame::None && is_as_near())))
}

/// An open finding is followed on little evidence, so that moving its lines does not close it. A closed one is followed
/// only on good evidence, so that other lines which read the same neither revive it nor inherit its dismissal.
fn is_the_same_code(
    published: &Published,
    dismissals: &Dismissals<'_>,
    claim: &Claim,
    candidate: &SnippetMatch,
) -> bool {
    if candidate.is_in_own_piece() {
        return true;
    }
    if let Some(is_covered) = dismissals.cover(claim, &candidate.place) {
        return is_covered;
    }
    let has_moved_alone =
        !claim.code.repeated && (candidate.in_own_file || squeeze(&claim.code.text).len() >= TELLING_BYTES);
    candidate.has_a_neighbour || (!published.closed.contains_key(&claim.id) && has_moved_alone)
}
