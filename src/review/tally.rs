//! From what was open and what was found to what is open now.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::Selection;
use super::follow::{Known, Trail};
use super::matching::{is_same_defect, likeness, new_id, roles};
use super::perform::unread;
use super::session::Session;
use super::verify::Verdict;
use crate::ledger::{Dismissed, Tracked};
use crate::report::{Also, Closed, Finding, Origin};

const RECHECK: &str = "recheck";

pub struct Tally {
    /// Worst first.
    pub open: Vec<Tracked>,
    pub fixed: Vec<Closed>,
    pub dismissed: Vec<Dismissed>,
}

impl Session<'_> {
    /// Asks again about open findings whose own lines are still there: those whose surroundings changed, and those that
    /// gate, whose fix may lie anywhere. Only evidence closes them, never a reviewer's silence.
    pub async fn recheck(&self) -> HashMap<String, Verdict> {
        let model = self.models.for_hint(None);
        let gate = self.request.catalog.settings.fail_on;
        let is_due = |known: &&Known| {
            let worth_it = known.trail != Trail::Intact || gate.is_some_and(|bar| known.tracked.finding.gates(bar));
            worth_it && !known.dismissed && !known.is_lost() && known.tracked.held_in != self.digest
        };
        let due: Vec<&Tracked> = self.known.iter().filter(is_due).map(|known| &known.tracked).collect();
        if due.is_empty() || model.info().advisory || self.is_question() || self.request.selection == Selection::Nobody
        {
            return HashMap::new();
        }
        let memory = due.iter().find_map(|tracked| self.ledger.personas.get(&tracked.owner));
        let news = memory.map_or_else(|| self.pieces.clone(), |memory| unread(memory, &self.pieces));
        let findings: Vec<&Finding> = due.iter().map(|tracked| &tracked.finding).collect();
        let (verdicts, _) = self.judge(RECHECK, model.as_ref(), &findings, &news).await;
        findings.iter().map(|finding| finding.id.clone()).zip(verdicts).collect()
    }

    /// `was_read` says whether a finding's file has now been read in full, so that its not being reported means
    /// something.
    pub fn tally(
        &self,
        found: Vec<Tracked>,
        rechecked: &HashMap<String, Verdict>,
        was_read: impl Fn(&Tracked) -> bool,
    ) -> Tally {
        let (repeats, new): (Vec<_>, Vec<_>) = found.into_iter().partition(|tracked| !tracked.finding.id.is_empty());
        let mut tally = Tally { open: Vec::new(), fixed: Vec::new(), dismissed: Vec::new() };
        let mut dismissals = self.ledger.dismissed.iter();
        for Known { mut tracked, dismissed, trail } in self.known.iter().cloned() {
            let id = tracked.finding.id.clone();
            let mut reports = repeats.iter().filter(|report| report.finding.id == id).peekable();
            let reported = reports.peek().is_some();
            reports.for_each(|report| renew(&mut tracked, report));
            let verdict = rechecked.get(&id).unwrap_or(&Verdict::Failed);
            if let (false, Trail::Disturbed(neighbours)) = (reported, &trail)
                && (dismissed || *verdict != Verdict::Failed)
            {
                tracked.neighbours.clone_from(neighbours);
            }
            if *verdict != Verdict::Failed {
                tracked.held_in.clone_from(&self.digest);
            }
            let fixed_because = match verdict {
                _ if reported => None,
                Verdict::Refuted(reason) => Some(reason.clone()),
                _ => (trail == Trail::Lost && was_read(&tracked)).then(|| "its code is gone".to_owned()),
            };
            match (dismissed.then(|| dismissals.next()).flatten(), fixed_because) {
                (Some(dismissal), _) => tally.dismissed.push(Dismissed { tracked, ..dismissal.clone() }),
                (None, None) => tally.open.push(tracked),
                (None, reason) => tally.fixed.push(Closed { finding: tracked.finding, reason, by: None }),
            }
        }
        let mut ids: HashSet<String> = self.known.iter().map(|known| known.tracked.finding.id.clone()).collect();
        admit(&mut tally.open, new, &mut ids);
        tally.open.sort_by(|a, b| order(&a.finding).cmp(&order(&b.finding)));
        tally
    }
}

/// A known finding was reported again. It keeps its id, and its words unless its code changed.
fn renew(known: &mut Tracked, report: &Tracked) {
    let (old, new) = (known.finding.clone(), &report.finding);
    let rewritten = old.quote != new.quote && old.anchor.is_none();
    if rewritten {
        known.finding =
            Finding { role: old.role, verification: old.verification, also: old.also, new: false, ..new.clone() };
        known.neighbours.clone_from(&report.neighbours);
    } else if (old.start_line, old.end_line) == (new.start_line, new.end_line) {
        known.neighbours.clone_from(&report.neighbours);
    }
    known.finding.severity = old.severity.max(new.severity);
    known.held_in.clone_from(&report.held_in);
    second(&mut known.finding, new);
}

/// Adds new findings, each either as another persona's word on an open one or under an id of its own.
fn admit(open: &mut Vec<Tracked>, mut new: Vec<Tracked>, ids: &mut HashSet<String>) {
    new.sort_by_key(|tracked| Reverse(tracked.finding.severity));
    for mut tracked in new {
        let finding = &tracked.finding;
        let others = open.iter_mut().map(|other| &mut other.finding).filter(|other| {
            other.severity >= finding.severity
                && is_same_defect(other, finding)
                && !roles(other).any(|role| role == finding.role)
        });
        match others.max_by(|a, b| likeness(a, finding).total_cmp(&likeness(b, finding))) {
            Some(other) => second(other, finding),
            None => {
                tracked.finding.id = new_id(finding, |id| ids.contains(id));
                ids.insert(tracked.finding.id.clone());
                open.push(tracked);
            }
        }
    }
}

fn second(finding: &mut Finding, report: &Finding) {
    if !roles(finding).any(|role| role == report.role) {
        finding.also.push(Also { role: report.role.clone(), description: report.description.clone() });
        if report.origin == Origin::Introduced && finding.new {
            finding.origin = Origin::Introduced;
        }
    }
}

fn order(finding: &Finding) -> impl Ord {
    (Reverse(finding.severity), finding.origin == Origin::Preexisting, &finding.path, finding.start_line)
}
