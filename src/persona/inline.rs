//! A persona given in a sentence, for one task.

use super::{Persona, output};
use crate::contract::{OutputKind, Tool};

/// Words that lead to a list of columns, however those are written.
const TABLE_CUES: [&str; 7] =
    ["columns:", "columns are", "with columns", "the columns", "column names", "table with", "table of"];
/// After these only capitals tell columns from "bugs, typos and leaks".
const LOOSE_CUES: [&str; 9] =
    ["columns", "table", "returns", "return", "returning", "outputs", "output", "reports", "report"];
/// A column's name is a word or three. More is a clause.
const WORDS_IN_A_NAME: usize = 3;

impl Persona {
    /// It only reads. If `text` names the columns that it returns, its output is that table.
    pub fn inline(text: &str) -> Self {
        let mut persona = Self::new("inline", "inline", text);
        persona.description = crate::text::shorten(text.trim().lines().next().unwrap_or_default(), 120).into_owned();
        persona.contract.tools = Tool::READ.into();
        persona.contract.output = table(text).unwrap_or(OutputKind::Open);
        persona
    }
}

fn table(text: &str) -> Option<OutputKind> {
    let folded = text.to_ascii_lowercase();
    let names_after = |cue: &str| {
        let (before, rest) = text.split_at(folded.rfind(cue)?);
        let rest = &rest[cue.len()..];
        let is_a_word = !before.ends_with(char::is_alphanumeric) && !rest.starts_with(char::is_alphanumeric);
        names(rest).filter(|_| is_a_word)
    };
    // A table has no findings and fails no gate, so in doubt there is none.
    let sure = TABLE_CUES.into_iter().filter_map(names_after).filter(|_| is_about_its_result(&folded));
    let likely = LOOSE_CUES.into_iter().filter_map(names_after).filter(|names| are_titles(names));
    sure.chain(likely).find_map(output::table_of)
}

/// Tells "return a table of ..." from "check the table of contents, headings and links".
fn is_about_its_result(folded: &str) -> bool {
    ["return", "output", "report", "a table", "columns:"].iter().any(|word| folded.contains(word))
}

/// "File, Line and Issue."
fn names(rest: &str) -> Option<Vec<String>> {
    let list = rest.trim_start().split(['.', ';', '\n']).next().filter(|list| !list.starts_with(','))?;
    let list = list.rsplit(':').next()?;
    let list = list.strip_prefix("are ").unwrap_or(list).replace(" and ", ",");
    let names =
        list.split([',', '|']).map(|name| name.trim_matches(|c: char| c.is_whitespace() || "\"'`*()[]".contains(c)));
    let names: Vec<String> = names.filter(|name| !name.is_empty()).map(Into::into).collect();
    (names.len() > 1 && names.iter().all(|name| name.split_whitespace().count() <= WORDS_IN_A_NAME)).then_some(names)
}

/// Each starts with a capital, and most are not like "XSS, CSRF and SQL injection".
fn are_titles(names: &[String]) -> bool {
    let acronyms = names.iter().filter(|name| name.chars().nth(1).is_some_and(char::is_uppercase)).count();
    names.iter().all(|name| name.starts_with(char::is_uppercase)) && acronyms * 2 <= names.len()
}
