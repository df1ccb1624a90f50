//! Claims of a small model that the code itself shows to be false. The rules read English, and err towards silence.

use std::sync::LazyLock;

use regex::{Regex, RegexSet};

use crate::agent::Placed;
use crate::change::Change;
use crate::context::{definition, is_import};
use crate::diff::Side;

/// Syntax by the name that a claim gives it, with the marks that make it up. Other words are left out: in "the key is
/// missing", nothing is said of the code's text.
const SYNTAX: [(&str, &[&str]); 10] = [
    ("colon|`:`|':'", &[":"]),
    ("semicolon|`;`|';'", &[";"]),
    ("comma|`,`|','", &[","]),
    ("parenthes[ie]s", &["(", ")"]),
    ("bracket", &["[", "]"]),
    ("brace", &["{", "}"]),
    ("quote|quotation mark", &["\""]),
    ("quote|quotation mark", &["'"]),
    ("`?await`?", &["await"]),
    ("`?return`? (?:statement|keyword)", &["return"]),
];

/// For each of `SYNTAX`, the claim that it is missing.
static MISSING: LazyLock<Option<RegexSet>> = LazyLock::new(|| {
    let filler = "(?:(?:an?|the|closing|opening|trailing|curly|square|single|double) )*";
    let claim = |(name, _)| {
        format!(
            "(?i-u)(?:missing|lacks|forgot|expected) {filler}(?:{name})s?(?:[ .,;:)]|$)| (?:{name})s? (?:is|are) missing"
        )
    };
    RegexSet::new(SYNTAX.map(claim)).ok()
});

/// Captures a name that is said not to exist. "Is undefined" is left out, since in JavaScript that is about a value.
static UNKNOWN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let name = r#"[`'"]?([0-9A-Za-z_]+)(?:\(\))?[`'"]?"#;
    let kind = "(?:variable|name|function|method|module|parameter)";
    let denied = format!("{name}(?: {kind})? (?:is|was|has) (?:not|never) (?:been )?(?:defined|declared|imported)");
    Regex::new(&format!(
        "{denied}|(?:[Uu]ndefined|[Uu]ndeclared) {kind}:? {name}|[Mm]issing import (?:of |for )?{name}"
    ))
    .ok()
});

/// Those of `claims` that are on a changed line, and that the code does not contradict.
pub async fn surviving(change: &Change, mut claims: Vec<Placed>) -> Vec<Placed> {
    let code = change.code(claims.iter().map(|claim| claim.place.path.clone()).collect()).await;
    claims.retain(|Placed { place, description, .. }| {
        let file = code.lines(&place.path, Side::Head);
        let is_in_file = |name| file.lines(&(1..=u32::MAX)).any(|(_, line)| introduces(line, name));
        // What a removed line has is just what may be missing now.
        let is_quoted = |marks: &[&str]| place.side == Side::Head && marks.iter().all(|mark| place.code.contains(mark));
        place.changed && !said_missing(description).any(is_quoted) && !said_unknown(description).any(is_in_file)
    });
    claims
}

fn said_missing(description: &str) -> impl Iterator<Item = &[&str]> {
    MISSING.iter().flat_map(|claims| claims.matches(description)).map(|index| SYNTAX[index].1)
}

fn said_unknown(description: &str) -> impl Iterator<Item = &str> {
    let claims = UNKNOWN.iter().flat_map(|claim| claim.captures_iter(description));
    claims.filter_map(|claim| claim.iter().skip(1).flatten().next().map(|name| name.as_str()))
}

/// Whether the line defines, imports or assigns `name`, loops over it, or takes it as a parameter.
fn introduces(line: &str, name: &str) -> bool {
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let binds = |rest: &str| [":=", "=", "in "].iter().any(|sign| rest.starts_with(sign)) && !rest.starts_with("==");
    let uses = line.match_indices(name).map(|(at, _)| (&line[..at], &line[at + name.len()..]));
    let mut whole = uses.filter(|(before, after)| !before.ends_with(is_in_word) && !after.starts_with(is_in_word));
    whole.any(|(_, after)| binds(after.trim_start()) || is_import(line) || definition(line).is_some())
}
