//! Names that differ from the offered ones only in how they are written.

use crate::model::ToolSpec;
use crate::util::iter::only;

/// What chat templates put before a tool's name.
const PREFIXES: &[&str] = &["", "functions", "function", "tools", "tool", "defaultapi"];
/// What is left after a name when a server drops the special tokens around gpt-oss's channel.
const SUFFIXES: &[&str] = &[
    "",
    "commentary",
    "commentaryjson",
    "analysis",
    "json",
    "tool",
];

/// A word without its case and punctuation, so that `startLine` equals `start_line`.
pub fn normalised(word: &str) -> String {
    word.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// The runs of the characters that a tool's name can have.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
        .filter(|word| !word.is_empty())
}

/// The tool that `written` names, as in `functions.ReadFile<|channel|>commentary`. A name that is
/// merely similar names none.
pub fn offered_tool<'a>(written: &str, tools: &'a [ToolSpec]) -> Option<&'a ToolSpec> {
    if let Some(tool) = tools.iter().find(|tool| tool.name == written) {
        return Some(tool);
    }
    let candidates: Vec<String> = words(written)
        .take(32)
        .chain([written])
        .map(normalised)
        .collect();
    only(tools.iter().filter(|tool| {
        let name = normalised(&tool.name);
        let rests = candidates.iter().flat_map(|word| {
            PREFIXES
                .iter()
                .filter_map(|prefix| word.strip_prefix(prefix))
        });
        // A stream that repeats the name in each chunk may have had the repeats joined.
        rests
            .filter(|rest| rest.starts_with(&name))
            .any(|rest| SUFFIXES.contains(&rest.trim_start_matches(&name)))
    }))
}
