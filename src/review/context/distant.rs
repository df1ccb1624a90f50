//! Context from the rest of the repository: what the changed lines call, what calls them, and what
//! reads what they write. A match that only shares a name is left out.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::changed_file::ChangedFile;
use super::excerpts::{Excerpts, Relation};
use super::imports::Leads;
use super::reach::{Reach, Target};
use super::search::{self, ByName, Found, Wanted, files};
use super::syntax::{can_refer, is_compound, is_source, keys, names, qualifiers, reads_field};
use crate::git::diff::is_test;
use crate::git::{GitError, Match};

/// Of a name's matches, the likeliest are looked at more closely.
const CANDIDATES: usize = 12;
/// The most files that are opened to see whether their matches mean what the change does.
const FILES: usize = 200;
/// A key or a name that is in more files than this is too common for those to say anything.
const TELLING_FILES: usize = 6;
/// A line with this many of the changed lines' names, and few others, is a copy of the same logic.
const COPIED_NAMES: usize = 4;
/// What is left of a name's weight for each further match of it.
const NEXT_MATCH: f32 = 0.7;

/// The matches in other files of one name of a changed file, the likeliest first.
struct Candidates<'a> {
    change: &'a ChangedFile<'a>,
    name: &'a str,
    relation: Relation,
    weight: f32,
    matches: Vec<&'a Found<'a>>,
}

impl<'a> Candidates<'a> {
    /// Those of `matches` that are in other files and that fit `relation`. `None` if they would
    /// not be worth showing.
    fn find(
        change: &'a ChangedFile,
        name: &'a str,
        relation: Relation,
        weight: f32,
        matches: &ByName<'a>,
    ) -> Option<Self> {
        if !Excerpts::is_worth(relation, weight) {
            return None;
        }
        let mut matches = matches.get(name)?.clone();
        matches.retain(|found| found.path != change.path && fits(change, name, relation, found));
        let is_common = matches!(relation, Relation::Reader | Relation::Copy)
            && files(&matches) > TELLING_FILES;
        if matches.is_empty() || is_common {
            return None;
        }
        Some(Self {
            change,
            name,
            relation,
            weight,
            matches: likeliest(change, name, relation, matches),
        })
    }

    fn worth(&self) -> f32 {
        self.relation.worth() * self.weight
    }
}

/// `matches` are what the search for `wanted` found.
pub async fn offer(
    changes: &[ChangedFile<'_>],
    wanted: &Wanted<'_>,
    matches: &[Match],
    may_quote: impl Fn(&str) -> bool,
    excerpts: &mut Excerpts<'_>,
) -> Result<(), GitError> {
    let mut found = Vec::new();
    for of_file in matches.chunk_by(|one, next| one.path == next.path) {
        let path = &of_file[0].path;
        if is_source(path) && may_quote(path) {
            found.extend(Found::all_in(path, of_file));
        }
    }
    let defined = search::definitions(&found);
    let is_outside_the_diff = |found: &&Found| !excerpts.in_diff(found.path).contains(&found.at);
    let mentioned = wanted.mentions(found.iter().filter(is_outside_the_diff));

    let mut all: Vec<_> = changes
        .iter()
        .flat_map(|change| candidates(change, &defined, &mentioned))
        .collect();
    all.sort_by(|a, b| b.worth().total_cmp(&a.worth()));
    // Each name's likeliest match is opened before any name's second.
    let mut in_turn: Vec<&Found> = Vec::new();
    for turn in 0..CANDIDATES {
        in_turn.extend(all.iter().filter_map(|one| one.matches.get(turn)));
    }
    let mut opened = HashMap::new();
    for Found { path, .. } in in_turn {
        if opened.len() < FILES && !opened.contains_key(path) {
            opened.insert(*path, excerpts.open(path).await?);
        }
    }
    let reach = opened
        .iter()
        .map(|(path, source)| (*path, Reach { path, source }))
        .collect();
    for candidates in all {
        let definitions = defined.get(candidates.name).map_or(&[][..], Vec::as_slice);
        let own: Vec<&Found> = definitions
            .iter()
            .copied()
            .filter(|found| !found.is_test)
            .collect();
        let is_unique = is_compound(candidates.name) && files(&own) <= 1;
        offer_best(&candidates, is_unique, &reach, excerpts);
    }
    Ok(())
}

fn candidates<'a>(
    change: &'a ChangedFile,
    defined: &ByName<'a>,
    mentioned: &ByName<'a>,
) -> Vec<Candidates<'a>> {
    let mut wanted = Vec::new();
    for (name, weight) in &change.used {
        wanted.push((
            name,
            Relation::Definition,
            change.want_of_definition(name, *weight),
            defined,
        ));
        if is_compound(name) {
            wanted.push((name, Relation::Copy, *weight, mentioned));
        }
    }
    // The language calls a method such as `__init__`, and never under that name.
    for (name, weight) in change
        .altered
        .iter()
        .filter(|(name, _)| !name.ends_with("__"))
    {
        wanted.push((name, Relation::Caller, *weight, mentioned));
        wanted.push((name, Relation::Test, *weight, mentioned));
    }
    for (name, weight) in &change.written {
        wanted.push((name, Relation::Reader, *weight, mentioned));
    }
    wanted
        .into_iter()
        .filter_map(|(name, relation, weight, matches)| {
            Candidates::find(change, name, relation, weight, matches)
        })
        .collect()
}

/// Whether `found` can stand in this `relation` to `name` in the changed file, by its line alone.
fn fits(change: &ChangedFile, name: &str, relation: Relation, found: &Found) -> bool {
    let is_use = found.definition.is_none_or(|(defined, _)| defined != name);
    match relation {
        Relation::Reader => {
            is_use
                && !found.is_test
                && (reads_key(found.text, name) || reads_field(found.text, name))
        }
        _ if !can_refer(change.path, found.path) => false,
        Relation::Definition => {
            change.is_defined_by(name, found.definition) && (!found.is_test || is_test(change.path))
        }
        Relation::Copy => is_use && !found.is_test && is_copy(change, found.text),
        Relation::Test => is_use && found.is_test,
        _ => is_use && !found.is_test,
    }
}

fn has_key(line: &str, key: &str) -> bool {
    keys(line).any(|own| own == key)
}

/// A key that is the value of a field is being written, as the change does.
fn reads_key(line: &str, key: &str) -> bool {
    let before = line.split(key).next().unwrap_or_default();
    let is_a_value =
        before.trim_end_matches(['"', '\'']).ends_with(": ") && !before.contains("case");
    has_key(line, key) && !is_a_value
}

fn is_copy(change: &ChangedFile, line: &str) -> bool {
    let shared = change.likeness(line);
    shared >= COPIED_NAMES && 4 * shared >= 3 * names(line).collect::<BTreeSet<_>>().len()
}

/// The few matches that the changed file's imports lead to, or else that are closest to it by path.
/// One from each file comes before a second from any.
fn likeliest<'a>(
    change: &ChangedFile,
    name: &str,
    relation: Relation,
    mut matches: Vec<&'a Found<'a>>,
) -> Vec<&'a Found<'a>> {
    matches.sort_by_cached_key(|found| Reverse(change.likeness(found.text)));
    let own = change.reach();
    let mut seen = HashSet::new();
    let mut ranked = Vec::new();
    for found in matches {
        let imported = (relation == Relation::Definition)
            .then(|| (own.import_of(name, found.path), own.sees(found.path)));
        let is_first_of_file = seen.insert(found.path);
        let names = change.path.split('/').zip(found.path.split('/'));
        let shared_folders = names.take_while(|(own, other)| own == other).count();
        ranked.push(((imported, is_first_of_file, shared_folders), found));
    }
    ranked.sort_by_key(|(rank, _)| Reverse(*rank));
    ranked.truncate(CANDIDATES);
    ranked.into_iter().map(|(_, found)| found).collect()
}

/// Offers the matches that mean the same thing as the changed file's name does, the surest first.
fn offer_best(
    candidates: &Candidates,
    is_unique: bool,
    reach: &HashMap<&str, Reach>,
    excerpts: &mut Excerpts,
) {
    let mut judged = Vec::new();
    for found in &candidates.matches {
        if let Some(other) = reach.get(found.path) {
            judged.push((
                confidence(candidates, is_unique, *other, found),
                other,
                found.at,
            ));
        }
    }
    judged.sort_by(|(a, ..), (b, ..)| b.total_cmp(a));
    let surest = judged.first().map_or(0.0, |(confidence, ..)| *confidence);
    let mut weight = candidates.weight;
    for (confidence, Reach { path, source }, at) in judged {
        match candidates.relation {
            // A name has many callers, and means one thing.
            Relation::Definition if confidence < surest => break,
            Relation::Definition => {
                excerpts.offer_definition(path, source, at, weight * confidence)
            }
            relation => excerpts.offer_use(path, source, at, relation, weight * confidence),
        }
        weight *= NEXT_MATCH;
    }
}

/// How sure it is, from 0 to 1, that `found` in the file `other` means what the changed file does.
fn confidence(candidates: &Candidates, is_unique: bool, other: Reach, found: &Found) -> f32 {
    let Candidates { change, name, .. } = *candidates;
    let own = change.reach();
    let target = |file, header| Target {
        file,
        name,
        header,
        is_unique,
    };
    match candidates.relation {
        Relation::Definition => {
            let used_as = change.qualifiers_of(name).cloned();
            own.means(&target(other, Some(found.at)), used_as)
        }
        Relation::Copy => 1.0,
        Relation::Reader if has_key(found.text, name) => 1.0,
        // Commands and actions are called by their names, in quotes.
        Relation::Caller if is_unique && has_key(found.text, name) => 1.0,
        Relation::Reader => {
            f32::from(own.sees(other.path).max(other.sees(own.path)) == Leads::ToIt)
        }
        _ => other.means(
            &target(own, own.definition_of(name)),
            qualifiers(found.text, name),
        ),
    }
}
