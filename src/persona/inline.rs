//! A persona given in a sentence, for one task.

use super::{Persona, output};
use crate::contract::{OutputKind, Tool};

/// Words after which a sentence lists its columns. The more telling come first.
const CUES: [&str; 12] = [
    "columns",
    "column names",
    "table with",
    "table of",
    "table",
    "returns",
    "return",
    "returning",
    "outputs",
    "output",
    "reports",
    "report",
];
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
    CUES.into_iter().find_map(|cue| {
        let end = folded.rfind(cue)? + cue.len();
        let rest = Some(&text[end..]).filter(|rest| !rest.starts_with(char::is_alphanumeric))?;
        columns(rest, cue.starts_with("column") || cue.starts_with("table"))
    })
}

/// "File, Line and Issue." After a mere "returns", only capitals tell columns from "bugs, typos and leaks".
fn columns(rest: &str, surely_a_table: bool) -> Option<OutputKind> {
    let rest = rest.trim_start();
    let list = rest.split(['.', ';', '\n']).next()?;
    let list = list.rsplit(':').next()?;
    let list = list.strip_prefix("are ").unwrap_or(list).replace(" and ", ",");
    let names =
        list.split([',', '|']).map(|name| name.trim_matches(|c: char| c.is_whitespace() || "\"'`*()[]".contains(c)));
    let names: Vec<String> = names.filter(|name| !name.is_empty()).map(Into::into).collect();
    let is_name = |name: &String| {
        name.split_whitespace().count() <= WORDS_IN_A_NAME && (surely_a_table || name.starts_with(char::is_uppercase))
    };
    (names.len() > 1 && names.iter().all(is_name)).then(|| output::table_of(names))?
}
