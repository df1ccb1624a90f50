//! Tests for personas: each case goes through the same engine as a real review, and code judges the result.

mod case;
mod expectation;
mod recording;

use std::sync::Arc;

pub use case::{Case, cases_of, schema};
pub use recording::Recording;
use serde::Serialize;

use self::expectation::Reported;
use self::recording::{Take, Tape};
use crate::catalog::Catalog;
use crate::git::Repository;
use crate::model::{Model, Models};
use crate::report::{Outcome, RunStatus, Usage};
use crate::review::{self, Control, Request, Reviewed, Selection, Subject};

/// Of what was reported, when an expectation is not met.
const SHOWN: usize = 3;
const STALE: &str = "the recording is stale: the persona, this case, the rules, the skills or rolecall's own prompt has \
                     changed since it was made. Make a new one with `rolecall test --record`";

/// What one persona's cases are run with.
pub struct Bench {
    pub catalog: Arc<Catalog>,
    pub repository: Arc<Repository>,
    pub role: String,
}

/// How one case went, over all its runs.
#[derive(Default, Serialize)]
pub struct Score {
    pub runs: usize,
    pub passes: usize,
    /// Each reason for which a run failed, once.
    pub faults: Vec<String>,
    pub usage: Usage,
}

impl Score {
    /// Whether at least `percent` of the runs passed. No runs is no pass.
    pub fn reaches(&self, percent: u8) -> bool {
        self.passes > 0 && self.passes * 100 >= self.runs * usize::from(percent)
    }

    fn add(&mut self, faults: Vec<String>, usage: Usage) {
        self.runs += 1;
        self.passes += usize::from(faults.is_empty());
        self.usage += usage;
        for fault in faults {
            if !self.faults.contains(&fault) {
                self.faults.push(fault);
            }
        }
    }
}

impl Bench {
    /// Runs `case` on a model. The takes are there only if the model answered every request.
    pub async fn run(
        &self,
        case: &Case,
        model: &Arc<dyn Model>,
        repeats: u32,
    ) -> anyhow::Result<(Score, Option<Vec<Take>>)> {
        let (mut score, mut takes) = (Score::default(), Vec::new());
        for _ in 0..repeats {
            let tape = Arc::new(Tape::recorder(model.clone()));
            let reviewed = self.review(case, tape.clone()).await?;
            score.add(faults(case, &reviewed), reviewed.report.usage);
            takes.push(tape.finish());
        }
        Ok((score, takes.into_iter().collect()))
    }

    /// Runs `case` once for each time that it was recorded.
    pub async fn replay(&self, case: &Case, recording: &Recording) -> anyhow::Result<Score> {
        let stale = || Score { faults: vec![STALE.into()], ..Score::default() };
        let mut score = Score::default();
        for take in recording.cases.get(&case.name).into_iter().flatten() {
            let tape = Arc::new(recording.player(take));
            let reviewed = self.review(case, tape.clone()).await?;
            if tape.finish().is_none() {
                return Ok(stale());
            }
            score.add(faults(case, &reviewed), Usage::default());
        }
        Ok(if score.runs == 0 { stale() } else { score })
    }

    async fn review(&self, case: &Case, model: Arc<dyn Model>) -> anyhow::Result<Reviewed> {
        let (before, after) = case.trees();
        let (base, head) = (self.repository.write_tree(&before).await?, self.repository.write_tree(&after).await?);
        let mut subject = Subject::new(self.repository.clone(), base, head);
        (subject.title, subject.description) = (case.title.clone(), case.description.clone());
        let mut request = Request::new(self.catalog.clone(), subject);
        request.selection = Selection::Named(vec![self.role.clone()]);
        (request.task, request.focus) = (case.task, case.focus.clone());
        Ok(review::run(request, &Models::only(model), Control::default()).await?)
    }
}

/// A persona that did not finish fails its case, or saying nothing would satisfy every `must_not`.
fn faults(case: &Case, Reviewed { report, artifacts, .. }: &Reviewed) -> Vec<String> {
    let unfinished = report.runs.iter().find(|run| run.status != RunStatus::Done);
    if unfinished.is_some() || !matches!(report.outcome, Outcome::Clean | Outcome::Findings) {
        let reason = unfinished.and_then(|run| run.reason.as_deref()).or(report.reason.as_deref());
        return vec![format!("the persona did not finish: {}", reason.unwrap_or(report.outcome.name()))];
    }
    let reported = expectation::everything_in(report, artifacts);
    let missing = case.must.iter().filter(|wanted| !reported.iter().any(|thing| wanted.matches(thing)));
    let unwanted = case.must_not.iter().filter_map(|unwanted| {
        let thing = reported.iter().find(|thing| unwanted.matches(thing))?;
        Some(format!("it must not report {unwanted}, and reported {thing}"))
    });
    let missing = missing.map(|wanted| format!("it must report {wanted}, and reported {}", in_brief(&reported)));
    missing.chain(unwanted).collect()
}

/// What an author needs to tell a persona that missed something from a case that asks too much.
fn in_brief(reported: &[Reported]) -> String {
    let shown: Vec<String> = reported.iter().take(SHOWN).map(Reported::to_string).collect();
    match reported.len() {
        0 => "nothing".to_owned(),
        1..=SHOWN => shown.join(", "),
        all => format!("{} and {} more", shown.join(", "), all - SHOWN),
    }
}
