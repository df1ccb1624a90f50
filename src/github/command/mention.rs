//! `@rolecall`, which asks a question unless all that follows it is a command.

use std::ops::Range;

use super::arguments::{self, Options, PUNCTUATION, within_limit};
use super::grammar::{self, NAME, help, invocation};
use super::invocation::{Command, Invocation, Who};
use super::{lines, reply};
use crate::findings::report::FindingId;
use crate::util::text::after_slash;

/// The commands that need no words after them, and so cannot be the start of a question.
const BARE_COMMANDS: [&str; 8] = [
    "review",
    "summarize",
    "summarise",
    "describe",
    "pause",
    "resume",
    "roles",
    "help",
];
/// A model could answer these as if they had been done.
const DECISIONS: [&str; 5] = ["dismiss", "reopen", "remember", "pause", "resume"];
/// What people put around a command, as in "hey, can you review this again, please?".
const POLITE_WORDS: [&str; 14] = [
    "again", "can", "could", "hello", "hey", "hi", "now", "ok", "please", "pr", "re", "the",
    "this", "you",
];

/// What the first mention of one of `names` asks for. Lines end in `\n`.
pub fn find(comment: &str, names: &[&str]) -> Option<Invocation> {
    let line_start = lines::first_with(comment, |text| position(text, names).is_some())?;
    let (above, onward) = comment.split_at_checked(line_start)?;
    let mention = position(onward, names)?;
    let before = &onward[..mention.start];
    let after = onward[mention.end..].trim_start_matches(is_separator);
    let words = format!("{above}{before}{after}");
    if words.trim().trim_matches('.').is_empty() {
        return Some(Command::Help { problem: None }.into());
    }
    if reply::only_acknowledges(&words) {
        return None;
    }
    if let Some(typed) = after_slash(after).and_then(grammar::parse) {
        return Some(typed);
    }
    // In "why did @rolecall review this?" the name is the subject, and nothing is asked of it.
    let sentence = before.rsplit(['.', '!']).next().unwrap_or_default();
    if let Some(invocation) = as_command(&format!("{sentence}{after}")) {
        return Some(invocation);
    }
    // In the middle of a sentence, the name is part of it.
    let asked = if before.trim().is_empty() {
        after
    } else {
        onward
    };
    Some(question(above, asked).unwrap_or_else(help).into())
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || PUNCTUATION.contains(character)
}

/// An address, a URL, a team and a package's scope also have an `@`, and mention nobody.
fn position(text: &str, names: &[&str]) -> Option<Range<usize>> {
    text.match_indices('@').find_map(|(start, _)| {
        let rest = &text[start + 1..];
        let after = rest.trim_start_matches(is_in_login);
        let login = rest[..rest.len() - after.len()].trim_end_matches('-');
        let is_mention = !text[..start].ends_with(|last| is_in_login(last) || last == '/')
            && !after.starts_with('/')
            && names.iter().any(|name| name.eq_ignore_ascii_case(login));
        let after = after.strip_prefix("[bot]").unwrap_or(after);
        is_mention.then_some(start..text.len() - after.len())
    })
}

fn is_in_login(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

/// Other bots take their commands after a mention, so people try that here.
fn as_command(text: &str) -> Option<Invocation> {
    let (first, rest) = arguments::split_command_word(text);
    let first = first.to_lowercase();
    if BARE_COMMANDS.contains(&first.as_str()) && rest.trim_start().starts_with(['-', '–', '—'])
    {
        return Some(invocation(&first, rest, ""));
    }
    let text = text.to_lowercase();
    let mut words: Vec<&str> = text.split(|one: char| !one.is_alphanumeric()).collect();
    words.retain(|word| !word.is_empty() && !POLITE_WORDS.contains(word));
    let undone = match words[..] {
        [word] if BARE_COMMANDS.contains(&word) => return Some(invocation(word, "", "")),
        ["full", "review"] => return Some(invocation("review", "--full", "")),
        [word, ..] if DECISIONS.contains(&word) => word,
        ["fix", id, ..] if id.parse::<FindingId>().is_ok() => "fix",
        _ => return None,
    };
    let problem = format!("Nothing was done. Start the line with `/{NAME} {undone}`.");
    Some(help(problem).into())
}

/// What stands `above` the question is mostly a quote that it is about, and is kept if it fits.
fn question(above: &str, asked: &str) -> Result<Command, String> {
    within_limit(asked)?;
    let mut text = format!("{above}{asked}");
    if within_limit(&text).is_err() {
        text = asked.to_owned();
    }
    let options = Options {
        discussion: arguments::asks_for_discussion(asked),
        ..Options::default()
    };
    Ok(Command::Run(Who::Question(text.trim().to_owned()), options))
}
