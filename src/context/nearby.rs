//! Context from the changed file itself.

use std::collections::BTreeMap;

use super::change::Change;
use super::excerpts::{Excerpts, Tie};
use super::syntax::{definition, is_comment, is_import, names};

/// A longer function is quoted only around the edit.
const WHOLE_FUNCTION_LINES: usize = 70;
const EDIT_MARGIN: usize = 20;
const CALL_MARGIN: usize = 5;
const USE_MARGIN: usize = 2;
/// A name with more uses than this is the file's everyday vocabulary.
const TELLING_USES: usize = 6;
const CALLERS: usize = 4;

pub fn offer(change: &Change<'_>, excerpts: &mut Excerpts<'_>) {
    surroundings(change, excerpts);
    for (name, lines) in mentions(change, excerpts) {
        related(change, name, &lines, excerpts);
    }
}

fn surroundings(change: &Change<'_>, excerpts: &mut Excerpts<'_>) {
    let Change { path, source, weight, .. } = change;
    for (lines, header) in &change.edits {
        let near = source.around(lines.clone(), EDIT_MARGIN);
        if let Some(header) = *header {
            let function = source.block(header);
            let whole = function.len() <= WHOLE_FUNCTION_LINES;
            let quoted = function.filter(|at| whole || *at == header || near.contains(at));
            excerpts.offer(path, quoted, Tie::EnclosingFunction, *weight);
        }
        excerpts.offer(path, near, Tie::Surroundings, *weight);
    }
}

/// For each name of the change, the lines outside the diff that have it.
fn mentions<'a>(change: &'a Change<'_>, excerpts: &Excerpts<'_>) -> BTreeMap<&'a str, Vec<usize>> {
    let mut mentions: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (at, line) in change.source.lines().enumerate() {
        if excerpts.is_in_diff(change.path, at) || is_comment(line) || is_import(line) {
            continue;
        }
        for name in names(line).filter(|name| change.used.contains_key(*name) || change.altered.contains_key(*name)) {
            let lines = mentions.entry(name).or_default();
            if lines.last() != Some(&at) {
                lines.push(at);
            }
        }
    }
    mentions
}

fn related(change: &Change<'_>, name: &str, lines: &[usize], excerpts: &mut Excerpts<'_>) {
    let Change { path, source, .. } = change;
    let defines = |at: &usize| definition(source.line(*at)).is_some_and(|(defined, _)| defined == name);
    let (mut definitions, mut uses): (Vec<usize>, Vec<usize>) = lines.iter().copied().partition(defines);
    let distance = |at: &usize| change.edits.iter().map(|(edit, _)| edit.start.abs_diff(*at)).min();
    if let Some(weight) = change.used.get(name) {
        definitions.sort_by_cached_key(distance);
        for (at, place) in definitions.into_iter().zip([1.0, 0.6]) {
            excerpts.offer_definition(path, source, at, Tie::LocalDefinition, weight * place);
        }
        if uses.len() <= TELLING_USES {
            let rarity = 1.0 - 0.05 * uses.len() as f32;
            for at in &uses {
                excerpts.offer_place(
                    path,
                    source,
                    source.around(*at..at + 1, USE_MARGIN),
                    Tie::LocalUse,
                    weight * rarity,
                );
            }
        }
    }
    if let Some(weight) = change.altered.get(name) {
        uses.sort_by_cached_key(distance);
        for (place, at) in uses.into_iter().take(CALLERS).enumerate() {
            let weight = weight * (1.0 - 0.1 * place as f32);
            excerpts.offer_place(path, source, source.around(at..at + 1, CALL_MARGIN), Tie::LocalCaller, weight);
        }
    }
}
