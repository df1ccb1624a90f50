//! One review, opened: the change is read, policy is applied, and known findings are followed to this head.

use super::follow::{self, Known};
use super::pieces::{self, Piece};
use super::policy::{self, Disposition};
use super::related::Related;
use super::{Control, Event, Request, ReviewError};
use crate::agent::{Activity, Change, Meter, Stage};
use crate::contract::PathFilter;
use crate::diff::FileDiff;
use crate::ledger::Ledger;
use crate::model::Models;

pub struct Session<'a> {
    pub request: Request,
    pub models: &'a Models,
    pub control: Control,
    pub stage: Stage,
    pub meter: Meter,
    /// One for each of the change's files.
    pub dispositions: Vec<Disposition>,
    /// Of the files that are read.
    pub pieces: Vec<Piece>,
    /// Of all the pieces.
    pub digest: String,
    /// Empty for a local change.
    pub ledger: Ledger,
    pub known: Vec<Known>,
    pub related: Related,
}

impl<'a> Session<'a> {
    pub async fn open(request: Request, models: &'a Models, control: Control) -> Result<Self, ReviewError> {
        let (subject, settings) = (&request.subject, &request.catalog.settings);
        let repository = &subject.repository;
        let head = repository.snapshot(&subject.head).await?;
        let mut files = head.diff_from(&subject.base).await?;
        // A pull request's report speaks for all of it, so there the paths narrow only what personas are shown.
        if request.ledger.is_none() {
            files.retain(|file| is_within(file, &subject.paths));
        }
        let mut dispositions = Vec::with_capacity(files.len());
        for file in &mut files {
            dispositions.push(policy::dispose(file, repository, &settings.ignore, subject.whole_files).await?);
        }
        let read = (0..files.len()).filter(|index| dispositions[*index] == Disposition::Read);
        let pieces: Vec<Piece> = read.flat_map(|index| pieces::cut(&files, index)).collect();

        let change = Change::new(repository.clone(), subject.base.clone(), head, files);
        let mut ledger = request.ledger.clone().unwrap_or_default();
        follow::reopen(&change, &mut ledger).await;
        let known = follow::follow(&change, &ledger).await;
        let listener = control.clone();
        let observe = move |activity| {
            listener.send(match activity {
                Activity::Doing { role, doing } => Event::Progress { role, doing },
                Activity::Spent(usage) => Event::Spent(usage),
            });
        };
        Ok(Self {
            stage: Stage::new(change, request.catalog.clone(), request.mcp.clone(), control.cancel.clone(), observe),
            meter: Meter::for_run(settings.budget.min(request.budget_cap)),
            digest: pieces::digest(&pieces),
            related: Related::default(),
            request,
            models,
            control,
            dispositions,
            pieces,
            ledger,
            known,
        })
    }

    pub fn files(&self) -> &[FileDiff] {
        &self.stage.change.files
    }

    pub fn within(&self, pieces: &[Piece], paths: &PathFilter) -> Vec<Piece> {
        pieces::by_file(pieces).filter(|run| is_within(&self.files()[run[0].file], paths)).flatten().cloned().collect()
    }
}

/// Under either name, so that a file cannot leave a persona's sight by moving.
pub fn is_within(file: &FileDiff, paths: &PathFilter) -> bool {
    paths.allows(&file.path) || paths.allows(file.base_path())
}
