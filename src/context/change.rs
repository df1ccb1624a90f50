//! What one file's hunks touch, and the names that lead out of them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use super::source::Source;
use super::syntax::{definition, is_comment, is_import, is_source, names, refers_to};
use crate::diff::{FileDiff, Line, LineKind, is_test};

/// How much a name matters, from 0 to 1.
pub type Weights = BTreeMap<String, f32>;

const CHANGED: f32 = 1.0;
/// Only the body changed, so callers still compile but may no longer be right.
const ENCLOSING: f32 = 0.8;
/// Whatever uses a new definition is in the diff already.
const NEW: f32 = 0.5;
const BESIDE_A_CHANGE: f32 = 0.45;
const IN_THE_FUNCTION: f32 = 0.35;
const DOWNSTREAM_LINES: usize = 15;
/// Defects in tests cost less than defects in what they test.
const IN_A_TEST: f32 = 0.5;

pub struct Change<'a> {
    pub path: &'a str,
    pub source: Arc<Source>,
    pub weight: f32,
    /// Each run of changed lines on the head, with the first line of the definition around it.
    pub edits: Vec<(Range<usize>, Option<usize>)>,
    /// Names that the hunks use: their definitions are wanted.
    pub used: Weights,
    /// Names whose definitions changed: their uses are wanted.
    pub altered: Weights,
}

impl<'a> Change<'a> {
    pub fn new(file: &'a FileDiff, source: Arc<Source>) -> Self {
        let weight = if is_test(&file.path) { IN_A_TEST } else { 1.0 };
        let edits = edits(file).into_iter().map(|lines| (lines.clone(), source.enclosing(lines.start))).collect();
        let mut change =
            Self { path: &file.path, source, weight, edits, used: Weights::new(), altered: Weights::new() };
        if is_source(&file.path) {
            change.weigh_names(file);
        }
        change
    }

    fn weigh_names(&mut self, file: &FileDiff) {
        for line in file.lines().filter(|line| !is_comment(&line.text)) {
            let changed = line.kind != LineKind::Context;
            let weight = if changed && !is_import(&line.text) { CHANGED } else { BESIDE_A_CHANGE };
            for name in names(&line.text) {
                raise(&mut self.used, name, weight * self.weight);
            }
            if let Some((name, _)) = changed.then(|| definition(&line.text)).flatten() {
                let weight = if line.kind == LineKind::Removed { CHANGED } else { NEW };
                raise(&mut self.altered, name, weight * self.weight);
            }
        }
        // What the function goes on to call is where a changed value ends up.
        for (lines, header) in self.edits.iter().filter_map(|(lines, header)| Some((lines, (*header)?))) {
            let near = self.source.around(lines.clone(), DOWNSTREAM_LINES);
            let function = self.source.block(header).filter(|at| near.contains(at)).map(|at| self.source.line(at));
            for line in function.filter(|line| !is_comment(line)) {
                for name in names(line).filter(|name| refers_to(line, name)) {
                    raise(&mut self.used, name, IN_THE_FUNCTION * self.weight);
                }
            }
        }
        for (lines, header) in &self.edits {
            let existed = header.filter(|header| !lines.contains(header));
            if let Some((name, _)) = existed.and_then(|header| definition(self.source.line(header))) {
                raise(&mut self.altered, name, ENCLOSING * self.weight);
            }
        }
    }

    /// How many names a line shares with the changed lines. One that shares several does the same thing as they do.
    pub fn likeness(&self, line: &str) -> usize {
        let shared = names(line).filter(|name| self.used.get(*name).is_some_and(|weight| *weight >= self.weight));
        shared.collect::<BTreeSet<_>>().len()
    }
}

fn raise(weights: &mut Weights, name: &str, weight: f32) {
    match weights.get_mut(name) {
        Some(known) => *known = known.max(weight),
        None => drop(weights.insert(name.to_owned(), weight)),
    }
}

fn edits(file: &FileDiff) -> Vec<Range<usize>> {
    let runs = file.hunks.iter().flat_map(|hunk| hunk.lines.split(|line| line.kind == LineKind::Context));
    let span = |run: &[Line]| {
        let added = run.iter().filter(|line| line.kind == LineKind::Added).count();
        // Lines that were only removed belong with the line above them; the one below may start the next function.
        let start = (run.first()?.new as usize).saturating_sub(if added == 0 { 2 } else { 1 });
        Some(start..start + added)
    };
    runs.filter_map(span).collect()
}
