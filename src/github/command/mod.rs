//! Slash commands. The grammar is closed: a comment chooses what runs, and can change no setting.

mod arguments;
mod grammar;
mod invocation;
mod keyboard;
mod lines;
mod mention;
mod reason;
mod reply;

pub use arguments::Options;
pub use invocation::{Command, Invocation, Who};

use self::grammar::{NAME, OWN_WORDS};
use crate::util::limits::github::{COMMAND_TEXT_BYTES, COMMENT_BYTES};
use crate::util::text;

pub const HELP: &str = include_str!("help.md");

/// A shorter word is one slip away from too many other bots' commands.
const MISTYPED_LETTERS: usize = 5;

/// The first command in a comment. One that is certainly ours goes before a short form that only
/// may be.
pub fn find(comment: &str) -> Option<Invocation> {
    find_for(comment, None)
}

/// As [`find`], where a mention of the App called `slug` counts like one of `@rolecall`.
pub fn find_for(comment: &str, slug: Option<&str>) -> Option<Invocation> {
    let comment = text::prefix(comment, COMMENT_BYTES).trim_start_matches('\u{feff}');
    let comment = text::with_lf(comment);
    let mut guess = None;
    for text in lines::starting_with_slash(&comment) {
        match grammar::parse(text) {
            Some(invocation) if invocation.if_persona.is_none() => return Some(invocation),
            invocation => guess = guess.or(invocation),
        }
    }
    let names = [NAME, slug.unwrap_or(NAME)];
    let Some(mut mentioned) = mention::find(&comment, &names) else {
        return guess;
    };
    // If the short form names a persona after all, the mention was only a remark.
    if let Some(guess) = guess {
        mentioned.as_persona = guess.if_persona.map(|word| Box::new((word, guess.command)));
    }
    Some(mentioned)
}

/// The command that `/WORD` was probably meant to be, where no persona has that name. The first
/// letter has to be right, since `/preview` is another bot's and no slip for `/review`.
pub fn meant_by<'a>(
    word: &str,
    is_in_own_thread: bool,
    personas: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let long_form = match word {
        "dismiss" | "remember" => Some(word),
        "fix" | "reopen" | "pause" | "resume" | "help" if is_in_own_thread => Some(word),
        "re-review" | "rereview" => Some("review"),
        "summary" => Some("summarize"),
        "aks" => Some("ask"),
        _ => word.strip_prefix("rolecall-"),
    };
    if let Some(command) = long_form {
        return Some(format!("/{NAME} {command}"));
    }
    let mut names = OWN_WORDS.into_iter().chain(personas);
    let meant = names.find(|name| {
        name.len() >= MISTYPED_LETTERS
            && name.chars().next() == word.chars().next()
            && strsim::osa_distance(name, word) <= 1
    })?;
    Some(format!("/{meant}"))
}

/// A reply in a review thread that holds no command, unless it only says "done" or "thanks".
pub fn plain_reply(comment: &str) -> Option<Invocation> {
    let words = text::shorten(comment.trim(), COMMAND_TEXT_BYTES).into_owned();
    reply::may_want_an_answer(&words).then(|| Command::Reply(words).into())
}

#[cfg(test)]
mod tests;
