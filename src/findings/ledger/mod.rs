//! What is remembered of one pull request or branch between reviews: what models read and found, and what
//! people decided.
//!
//! Records are only ever added, so two ledgers merge by union. Whether a finding is open is not
//! stored: `reconcile` works that out from these records and the diff.
//!
//! The App keeps the ledger in its database, the Action in its own comment, and a checkout in its
//! reports folder. A later release must read what this one wrote, so a change of shape needs a new
//! `LedgerFormat` and a migration like the one in `format_2`.

mod claim;
mod codec;
mod decision;
mod finding_list;
mod footprint;
mod format_1;
mod format_2;
mod marks;
mod packing;
mod published;
mod reading;
mod record_id;
mod remnant;
mod shrink;
mod snippet;
mod spending;
mod verdict;

use std::collections::HashSet;

pub use claim::{Blame, Claim, ClaimKey, Worth};
pub use codec::{BadLedger, deserialize_any_format};
pub use decision::{Decided, Decision, Dismissal, SeenClaim, Via};
pub use finding_list::{FindingList, FindingStatus, Raised};
pub use footprint::{ChangedLines, Footprint, TakenBack, Version, version_of_head};
pub use marks::{Marks, unread};
pub use published::{CommentId, CommentIds, Published, Shown};
pub use reading::{Narrowing, Reading, touching};
pub use record_id::RecordId;
pub use remnant::{Blockers, Remnant};
use serde::{Deserialize, Serialize};
pub use snippet::{Content, Snippet};
pub use spending::Spending;
pub use verdict::{Heirs, Judged, Proof, Ruling, Verdict, VerifierReading};

use crate::findings::report::{Citation, Run};
use crate::git::diff::Piece;

/// A verdict is weighed against the footprint of its own time, and most findings are settled within
/// a few pushes.
const FOOTPRINTS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    format: LedgerFormat,
    /// Oldest first, as are the next three.
    pub readings: Vec<Reading>,
    pub verifications: Vec<VerifierReading>,
    pub footprints: Vec<Footprint>,
    pub decisions: Vec<Decision>,
    pub published: Published,
    /// Over all runs, but for the calls whose cost stands in a reply's marker.
    pub spent: Spending,
    /// There was no room for every claim that blocks, so the gate cannot pass until everything has
    /// been read again.
    pub has_lost_blockers: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum LedgerFormat {
    #[default]
    #[serde(rename = "3")]
    Three,
}

impl Ledger {
    /// The round for the records of a run that starts now. Runs that overlap share one.
    pub fn next_round(&self) -> u32 {
        let read = self.readings.iter().map(|reading| reading.round);
        let verified = self
            .verifications
            .iter()
            .map(|verification| verification.round);
        let ended = self.footprints.iter().map(|footprint| footprint.round);
        read.chain(verified)
            .chain(ended)
            .max()
            .map_or(0, |last| last.saturating_add(1))
    }

    /// Adds the records of `other` that are not here yet.
    pub fn merge(&mut self, other: &Self) {
        add_missing(&mut self.readings, &other.readings, |reading| reading.id);
        add_missing(
            &mut self.verifications,
            &other.verifications,
            |verification| verification.id,
        );
        add_missing(&mut self.footprints, &other.footprints, |footprint| {
            footprint.id
        });
        add_missing(&mut self.decisions, &other.decisions, |decision| {
            decision.id
        });
        // Readings with no claims often have the same read marks, which compress to one copy only
        // if they stand close together.
        self.readings
            .sort_by_key(|reading| (reading.round, reading.claims.is_empty()));
        self.verifications
            .sort_by_key(|verification| verification.round);
        self.footprints.sort_by_key(|footprint| footprint.round);
        self.footprints
            .drain(..self.footprints.len().saturating_sub(FOOTPRINTS));
        self.sort_decisions();
        self.has_lost_blockers |= other.has_lost_blockers;
    }

    /// Whether every reading and verdict of `other` is here.
    pub fn has_all_of(&self, other: &Self) -> bool {
        let known: HashSet<RecordId> = self.ids_of_calls().collect();
        other.ids_of_calls().all(|id| known.contains(&id))
    }

    fn ids_of_calls(&self) -> impl Iterator<Item = RecordId> {
        let readings = self.readings.iter().map(|reading| reading.id);
        readings.chain(self.verifications.iter().map(|verdicts| verdicts.id))
    }

    /// Adds one run's records, and what that run spent.
    pub fn with(&self, run: &Self) -> Self {
        let mut ledger = self.clone();
        ledger.merge(run);
        ledger.spent.add_all(&run.spent);
        ledger
    }

    /// GitHub does not say when a thread was resolved, so a decision with no `at` goes after all
    /// that are known.
    pub fn decide(&mut self, by: &str, via: Via, at: Option<(String, u64)>, what: Decided) {
        let at = at
            .or_else(|| Some(self.decisions.last()?.at.clone()))
            .unwrap_or_default();
        self.decisions.push(Decision {
            id: RecordId::random(),
            by: by.to_owned(),
            via,
            at,
            what,
        });
        self.sort_decisions();
    }

    fn sort_decisions(&mut self) {
        self.decisions.sort_by(|a, b| a.at.cmp(&b.at));
    }

    /// Whether `pieces` still have all that the last checklist was made from.
    pub fn has_checked_code(&self, pieces: &[Piece]) -> bool {
        let mut readings = self.readings.iter();
        let last = readings.rfind(|reading| !reading.run.checklist().is_empty());
        last.is_some_and(|reading| reading.pieces.are_all_among(pieces))
    }

    pub fn is_paused(&self) -> bool {
        let last = self
            .decisions
            .iter()
            .rfind(|decision| decision.what.finding().is_none());
        last.is_some_and(|decision| decision.what == Decided::Pause)
    }

    /// The dismissals that nobody took back. Unresolving a thread takes back only what resolving it
    /// did.
    pub fn dismissals(&self) -> Vec<(&Decision, &Dismissal)> {
        let mut dismissals: Vec<(&Decision, &Dismissal)> = Vec::new();
        for decision in &self.decisions {
            match &decision.what {
                Decided::Dismiss(dismissal) => dismissals.push((decision, dismissal)),
                Decided::Reopen(finding) => dismissals.retain(|(earlier, dismissal)| {
                    self.published.row_of(&dismissal.finding) != self.published.row_of(finding)
                        || (decision.via == Via::Thread && earlier.via == Via::Command)
                }),
                Decided::AlreadyResolved(_) | Decided::Pause | Decided::Resume => {}
            }
        }
        dismissals
    }

    pub fn claims(&self) -> impl Iterator<Item = (&Reading, &Claim)> {
        self.readings
            .iter()
            .flat_map(|reading| reading.claims.iter().map(move |claim| (reading, claim)))
    }

    pub fn verdicts(&self) -> impl Iterator<Item = (&VerifierReading, &Verdict)> {
        self.verifications.iter().flat_map(|reading| {
            reading
                .verdicts
                .iter()
                .map(move |verdict| (reading, verdict))
        })
    }

    /// Every piece of code that a record is about.
    pub fn snippets(&self) -> Vec<&Snippet> {
        let mut snippets = Vec::new();
        for (_, claim) in self.claims() {
            snippets.push(&claim.code);
            snippets.extend(&claim.evidence);
            if let Blame::Removal(removal) = &claim.blame {
                snippets.push(removal);
            }
        }
        for (_, verdict) in self.verdicts() {
            snippets.extend(verdict.ruling.snippets());
        }
        for seen in self
            .decisions
            .iter()
            .filter_map(Decision::dismissal)
            .flat_map(|dismissal| &dismissal.claims)
        {
            snippets.extend(seen.lines());
            snippets.extend(&seen.evidence);
        }
        snippets
    }

    /// The evidence of checklist items.
    pub fn citations(&self) -> impl Iterator<Item = &Citation> {
        let runs = self
            .readings
            .iter()
            .flat_map(|reading| reading.run.with_descendants());
        runs.flat_map(Run::checklist)
            .filter_map(|item| item.evidence.as_ref())
    }
}

fn add_missing<T: Clone>(ours: &mut Vec<T>, theirs: &[T], id: fn(&T) -> RecordId) {
    let mut known: HashSet<RecordId> = ours.iter().map(id).collect();
    ours.extend(
        theirs
            .iter()
            .filter(|record| known.insert(id(record)))
            .cloned(),
    );
}
