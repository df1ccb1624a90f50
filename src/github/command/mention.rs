//! `@rolecall`, which asks a question unless all that follows it is a command.

use std::ops::Range;

use super::arguments::{self, Options, PUNCTUATION, within_limit};
use super::grammar::{NAME, help, invocation};
use super::invocation::{Command, Invocation, Who};
use super::{lines, reply};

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
/// What people put around such a command, as in "can you review this again, please?".
const POLITE_WORDS: [&str; 9] = [
    "again", "can", "could", "now", "please", "pr", "the", "this", "you",
];

/// What the first mention of one of `names` asks for. Lines end in `\n`.
pub fn find(comment: &str, names: &[&str]) -> Option<Invocation> {
    let line_start = lines::first_with(comment, |text| position(text, names).is_some())?;
    let (above, onward) = comment.split_at_checked(line_start)?;
    let mention = position(onward, names)?;
    let before = &onward[..mention.start];
    let after = onward[mention.end..].trim_start_matches(is_separator);
    let words = format!("{before}{after}");
    if reply::only_thanks(&words) {
        return None;
    }
    if words.trim().is_empty() && above.trim().is_empty() {
        return Some(Command::Help { problem: None }.into());
    }
    if let Some(invocation) = as_command(&words) {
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
fn as_command(words: &str) -> Option<Invocation> {
    let (first, rest) = arguments::split_command_word(words.trim_start_matches('/'));
    let first = first.to_lowercase();
    // A model could answer this as if it had been done.
    if matches!(first.as_str(), "dismiss" | "reopen") {
        let problem = format!("Nothing was changed. Start the line with `/{NAME} {first}`.");
        return Some(help(problem).into());
    }
    if BARE_COMMANDS.contains(&first.as_str()) && rest.trim_start().starts_with(['-', '–', '—'])
    {
        return Some(invocation(&first, rest, ""));
    }
    let words = words.to_lowercase();
    let mut words: Vec<&str> = words.split(|one: char| !one.is_alphanumeric()).collect();
    words.retain(|word| !word.is_empty() && !POLITE_WORDS.contains(word));
    match words[..] {
        [word] if BARE_COMMANDS.contains(&word) => Some(invocation(word, "", "")),
        ["full", "review"] => Some(invocation("review", "--full", "")),
        _ => None,
    }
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
