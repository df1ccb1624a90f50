//! What follows a command's word: options, findings' ids and free text.

use serde::{Deserialize, Serialize};

use crate::findings::report::FindingId;
use crate::util::filter::PathFilter;
use crate::util::limits::github::COMMAND_TEXT_BYTES;
use crate::util::text;

/// How much of a mistaken word a reply quotes.
pub const QUOTED_WORD_BYTES: usize = 60;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub full: bool,
    pub discussion: bool,
    /// Valid globs. With none, every file is meant.
    pub paths: Vec<String>,
    pub focus: Option<String>,
}

/// A full stop is not among them, since a persona's name may have one.
pub const PUNCTUATION: &str = ",:;!?…，：；！？。、";
const OPTIONS: [&str; 3] = ["--full", "--discussion", "--path"];

const DISCUSSION_PHRASES: [&str; 9] = [
    "we discussed",
    "we've discussed",
    "we have discussed",
    "as discussed",
    "discussed above",
    "we talked about",
    "the discussion",
    "our discussion",
    "comments above",
];

pub fn asks_for_discussion(text: &str) -> bool {
    let text = text.to_lowercase().replace('’', "'");
    DISCUSSION_PHRASES
        .iter()
        .any(|phrase| text.contains(phrase))
}

/// As [`split_word`], without the punctuation that a sentence puts after a word.
pub fn split_command_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let end =
        text.find(|character: char| character.is_whitespace() || PUNCTUATION.contains(character));
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    match word.trim_end_matches('.') {
        "" => split_word(text),
        word => (
            word,
            rest.trim_start_matches(|character| PUNCTUATION.contains(character)),
        ),
    }
}

fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

/// Takes the options out of a line, and gives the words that are left.
pub fn parse(line: &str) -> Result<(Options, String), String> {
    within_limit(line)?;
    let typed = with_plain_dashes(line);
    let mut line = typed.as_str();
    let mut options = Options::default();
    let mut words = Vec::new();
    while !line.trim_start().is_empty() {
        let start = line.trim_start();
        let (word, rest) = split_word(start);
        line = rest;
        match word.split('=').next().unwrap_or(word) {
            "--full" if word == "--full" => options.full = true,
            "--discussion" if word == "--discussion" => options.discussion = true,
            "--path" => {
                let (glob, rest) =
                    split_value(start.trim_start_matches("--path").trim_start_matches('='));
                if glob.is_empty() || glob.starts_with("--") {
                    return Err("`--path` needs a glob after it.".to_owned());
                }
                PathFilter::new([glob]).map_err(|error| format!("{error}."))?;
                options.paths.push(glob.to_owned());
                line = rest;
            }
            // Once the text has begun, `--force` is a word in a sentence.
            name if name.starts_with("--") && words.is_empty() => {
                let hint = match text::nearest(name, OPTIONS) {
                    Some(nearest) if nearest != name => format!("Did you mean `{nearest}`?"),
                    _ => "Settings belong in `.agents/rolecall.yml`.".to_owned(),
                };
                return Err(format!(
                    "`{}` is not an option. {hint}",
                    text::shorten(name, QUOTED_WORD_BYTES)
                ));
            }
            _ => words.push(word),
        }
    }
    Ok((options, words.join(" ")))
}

/// A phone's keyboard turns an option's two hyphens into a dash, and a sentence may put its
/// punctuation after it.
fn with_plain_dashes(line: &str) -> String {
    let mut plain = String::new();
    for word in line.split_inclusive(char::is_whitespace) {
        let name = word.strip_prefix("--").or(word.strip_prefix(['–', '—']));
        let name = name.unwrap_or_default();
        let rest = name.trim_start_matches(|one: char| one.is_ascii_alphabetic());
        let option = format!("--{}", name[..name.len() - rest.len()].to_lowercase());
        if OPTIONS.contains(&option.as_str()) {
            plain += &option;
            plain += rest.trim_start_matches(|one| one == '.' || PUNCTUATION.contains(one));
        } else {
            plain += word;
        }
    }
    plain
}

/// A word, or what stands in quotes. Backticks count, as they keep Markdown from eating a glob's
/// stars.
fn split_value(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let quoted = [('`', '`'), ('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')]
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.split_once(close));
    quoted.unwrap_or_else(|| split_word(text))
}

/// The ids that `text` starts with, and the words after them.
pub fn leading_ids(text: &str) -> Result<(Vec<FindingId>, Option<String>), String> {
    let mut rest = text.trim();
    within_limit(rest)?;
    let mut ids = Vec::new();
    loop {
        let (word, after) = rest.split_once([' ', '\t', ',']).unwrap_or((rest, ""));
        let Ok(id) = word.trim_matches(['`', '#', ':', '.']).parse() else {
            // A dash may stand between the ids and the words.
            let after_dash = ["- ", "– ", "— "]
                .into_iter()
                .find_map(|dash| rest.strip_prefix(dash));
            return Ok((ids, non_empty(after_dash.unwrap_or(rest))));
        };
        if !ids.contains(&id) {
            ids.push(id);
        }
        rest = after.trim_start_matches([' ', '\t', ',']);
    }
}

pub fn only_ids(text: &str) -> Result<Vec<FindingId>, String> {
    let (ids, words) = leading_ids(text)?;
    let Some(words) = words else {
        return Ok(ids);
    };
    let word = text::shorten(split_word(&words).0, QUOTED_WORD_BYTES);
    Err(format!(
        "`{word}` is not a finding's id: those are the eight characters in the comment's table."
    ))
}

pub fn within_limit(text: &str) -> Result<(), String> {
    if text.len() > COMMAND_TEXT_BYTES {
        return Err(format!(
            "A command's text is at most {COMMAND_TEXT_BYTES} bytes; this one has {}.",
            text.len()
        ));
    }
    Ok(())
}

pub fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}
