//! Context from the rest of the repository: definitions, callers and tests, from one search.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::change::{Change, Weights};
use super::excerpts::{Excerpts, Tie};
use super::syntax::{
    self, can_refer, definition, is_comment, is_compound, is_import, is_source, module_name, refers_to,
};
use crate::diff::is_test;
use crate::git::{GitError, Match, Scope, Search, Snapshot};

/// The most names in one search, which keeps its pattern within what PCRE compiles.
const NAMES: usize = 200;
const MATCHES: usize = 20_000;
const MATCHES_IN_A_FILE: usize = 200;
/// Past this, a name is part of the project's everyday vocabulary, and no few of its matches stand for the rest.
const MATCHES_OF_A_NAME: usize = 150;
/// Of a name's matches, the nearest are compared with the changed lines.
const COMPARED: usize = 16;
/// The most places for which a file is opened.
const PLACES: usize = 120;
/// A name that is defined or used in more files than this is too common to tell which one is meant.
const TELLING_FILES: usize = 6;
/// A line with this many of the changed lines' names is taken for a copy of the same logic.
const TWIN_NAMES: usize = 4;
const CALL_MARGIN: usize = 6;
const USE_MARGIN: usize = 3;

/// A line worth opening a file for.
struct Lead<'a> {
    found: &'a Match,
    tie: Tie,
    weight: f32,
}

type ByName<'a> = BTreeMap<&'a str, Vec<&'a Match>>;

pub async fn offer(
    changes: &[Change<'_>],
    head: &Snapshot,
    may_quote: impl Fn(&str) -> bool,
    excerpts: &mut Excerpts<'_>,
) -> Result<(), GitError> {
    let used = best_names(changes.iter().map(|change| &change.used), |_| true);
    let mut traced = best_names(changes.iter().map(|change| &change.altered), |_| true);
    traced.extend(best_names(changes.iter().map(|change| &change.used), is_compound));
    let mut found = search(head, changes, &used, &traced).await;
    found.retain(|found| may_quote(&found.path));

    let unseen = |found: &&Match| !excerpts.is_in_diff(&found.path, index(found));
    let mut defined = ByName::new();
    for found in &found {
        if let Some((name, _)) = definition(&found.text) {
            defined.entry(name).or_default().push(found);
        }
    }
    let traced: HashSet<&str> = traced.into_iter().collect();
    let mut mentioned = ByName::new();
    for found in found.iter().filter(unseen).filter(|found| !is_import(&found.text)) {
        for name in syntax::names(&found.text).filter(|name| traced.contains(name) && refers_to(&found.text, name)) {
            mentioned.entry(name).or_default().push(found);
        }
    }

    defined.retain(|_, matches| matches.len() <= MATCHES_OF_A_NAME);
    mentioned.retain(|_, matches| matches.len() <= MATCHES_OF_A_NAME);

    let mut leads = Vec::new();
    for change in changes.iter().filter(|change| !change.used.is_empty()) {
        let neighbours = Neighbours::of(change);
        neighbours.definitions(&defined, &mut leads);
        neighbours.callers(&mentioned, &mut leads);
        neighbours.uses(&mentioned, &mut leads);
    }
    leads.retain(|lead| unseen(&lead.found) && Excerpts::is_worth(lead.tie, lead.weight));
    follow(leads, excerpts).await
}

async fn follow(mut leads: Vec<Lead<'_>>, excerpts: &mut Excerpts<'_>) -> Result<(), GitError> {
    leads.sort_by(|a, b| (b.tie.worth() * b.weight).total_cmp(&(a.tie.worth() * a.weight)));
    let mut seen = HashSet::new();
    leads.retain(|lead| seen.insert((&lead.found.path, lead.found.line)));
    for Lead { found, tie, weight } in leads.into_iter().take(PLACES) {
        let (source, at) = (excerpts.open(&found.path).await?, index(found));
        let margin = if matches!(tie, Tie::Use) { USE_MARGIN } else { CALL_MARGIN };
        match tie {
            Tie::Definition => excerpts.offer_definition(&found.path, &source, at, tie, weight),
            _ => excerpts.offer_place(&found.path, &source, source.around(at..at + 1, margin), tie, weight),
        }
    }
    Ok(())
}

fn index(found: &Match) -> usize {
    (found.line as usize).saturating_sub(1)
}

/// The weightiest names, and among equals the longest, which are the likeliest to be the project's own.
fn best_names<'a>(weights: impl Iterator<Item = &'a Weights>, wanted: fn(&str) -> bool) -> Vec<&'a str> {
    let mut names: Vec<(&String, &f32)> = weights.flatten().filter(|(name, _)| wanted(name)).collect();
    names.sort_by(|a, b| b.1.total_cmp(a.1).then(b.0.len().cmp(&a.0.len())));
    let mut seen = HashSet::new();
    names.into_iter().map(|(name, _)| name.as_str()).filter(|name| seen.insert(*name)).take(NAMES).collect()
}

/// Context is a help and the model can still search for itself, so a search that fails or times out finds nothing.
async fn search(head: &Snapshot, changes: &[Change<'_>], defined: &[&str], mentioned: &[&str]) -> Vec<Match> {
    let definitions = (!defined.is_empty()).then(|| syntax::definition_pattern(defined));
    let mentions = (!mentioned.is_empty()).then(|| format!(r"\b({})\b", syntax::any_of(mentioned)));
    // One pattern, since git's time goes into unpacking each file and then into each pattern's pass over it.
    let Some(pattern) = mentions.into_iter().chain(definitions).reduce(|one, other| format!("{one}|{other}")) else {
        return Vec::new();
    };
    let extensions = syntax::related_extensions(changes.iter().map(|change| change.path));
    let scope = Scope::Kinds { extensions, except_in: &syntax::FOREIGN_FOLDERS };
    let search = Search { pattern, scope, per_file: MATCHES_IN_A_FILE, limit: MATCHES };
    let found = head.grep(&search).await.inspect_err(|error| tracing::debug!(%error, "a search for context failed"));
    let found = found.unwrap_or_default().lines;
    found.into_iter().filter(|found| is_source(&found.path) && !is_comment(&found.text)).collect()
}

/// Judges which other files a changed one is likely to mean.
struct Neighbours<'a> {
    change: &'a Change<'a>,
    /// Every word in the changed file, the modules that it imports among them.
    words: HashSet<&'a str>,
}

impl<'a> Neighbours<'a> {
    fn of(change: &'a Change<'a>) -> Self {
        let lines = change.source.lines();
        let words =
            lines.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter)));
        Self { change, words: words.collect() }
    }

    fn is_close(&self, path: &str) -> bool {
        self.words.contains(module_name(path)) || folder(path) == folder(self.change.path)
    }

    /// The matches of `name` in other files, the nearest first, and how many files they are in.
    fn ranked<'m>(&self, by_name: &ByName<'m>, name: &str, keep: impl Fn(&Match) -> bool) -> (Vec<&'m Match>, usize) {
        let own = self.change.path;
        let elsewhere = by_name.get(name).into_iter().flatten().copied().filter(|found| found.path != own);
        let mut matches: Vec<&Match> = elsewhere.filter(|found| can_refer(own, &found.path) && keep(found)).collect();
        let shared =
            |path: &str| own.split('/').zip(path.split('/')).take_while(|(ours, theirs)| ours == theirs).count();
        let files = matches.chunk_by(|one, next| one.path == next.path).count();
        matches.sort_by_cached_key(|found| Reverse((self.is_close(&found.path), shared(&found.path))));
        matches.truncate(COMPARED);
        matches.sort_by_cached_key(|found| Reverse((self.is_close(&found.path), self.change.likeness(&found.text))));
        (matches, files)
    }

    /// How sure it is that a match means the same thing as the changed file's `name`.
    fn confidence(&self, name: &str, found: &Match, files: usize) -> f32 {
        match (is_compound(name), self.is_close(&found.path), files <= TELLING_FILES) {
            (true, true, _) | (true, _, true) => 1.0,
            (false, true, true) => 0.7,
            (true, false, false) => 0.5,
            (false, true, false) | (false, false, true) => 0.35,
            (false, false, false) => 0.0,
        }
    }

    fn definitions<'m>(&self, defined: &ByName<'m>, leads: &mut Vec<Lead<'m>>) {
        let own = self.change.path;
        for (name, weight) in &self.change.used {
            if defined.get(name.as_str()).is_none_or(|all| all.iter().any(|found| found.path == own)) {
                continue;
            }
            let (matches, files) = self.ranked(defined, name, |found| is_test(own) || !is_test(&found.path));
            for (found, place) in matches.into_iter().zip([1.0, 0.7]) {
                let weight = weight * place * self.confidence(name, found, files);
                leads.push(Lead { found, tie: Tie::Definition, weight });
            }
        }
    }

    fn callers<'m>(&self, mentioned: &ByName<'m>, leads: &mut Vec<Lead<'m>>) {
        for (name, weight) in &self.change.altered {
            for (tie, places) in [(Tie::Caller, &[1.0, 0.9, 0.8, 0.6][..]), (Tie::Test, &[1.0, 0.6])] {
                let in_tests = matches!(tie, Tie::Test);
                let (matches, files) = self.ranked(mentioned, name, |found| {
                    is_test(&found.path) == in_tests
                        && definition(&found.text).is_none_or(|(defined, _)| defined != name)
                });
                for (found, place) in one_from_each_file_first(matches).into_iter().zip(places) {
                    leads.push(Lead { found, tie, weight: weight * place * self.confidence(name, found, files) });
                }
            }
        }
    }

    fn uses<'m>(&self, mentioned: &ByName<'m>, leads: &mut Vec<Lead<'m>>) {
        for (name, weight) in self.change.used.iter().filter(|(name, _)| is_compound(name)) {
            let (matches, files) = self.ranked(mentioned, name, |found| !is_test(&found.path));
            if files <= TELLING_FILES {
                let rarity = 1.0 - 0.05 * files as f32;
                for (found, place) in one_from_each_file_first(matches).into_iter().zip([1.0, 0.9, 0.8]) {
                    let tie = if self.change.likeness(&found.text) >= TWIN_NAMES { Tie::Twin } else { Tie::Use };
                    leads.push(Lead { found, tie, weight: weight * place * rarity });
                }
            }
        }
    }
}

fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn one_from_each_file_first(mut matches: Vec<&Match>) -> Vec<&Match> {
    let mut seen = HashSet::new();
    let repeats: Vec<&Match> = matches.extract_if(.., |found| !seen.insert(found.path.clone())).collect();
    matches.extend(repeats);
    matches
}
