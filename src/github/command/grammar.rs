//! From a command's words to what it asks for.

use super::arguments::{
    self, QUOTED_WORD_BYTES, leading_ids, non_empty, only_ids, split_command_word, within_limit,
};
use super::invocation::{Command, Invocation, Who};
use super::{keyboard, reason};
use crate::findings::rules::RULES_FOLDER;
use crate::util::limits::github::RULE_TEXT_BYTES;
use crate::util::text;

pub const NAME: &str = "rolecall";
const SUMMARIZER: &str = "pr-summarizer";
/// The words that are always ours after a slash. Any other may be another bot's.
pub const OWN_WORDS: [&str; 6] = [NAME, "review", "ask", "summarize", "summarise", "describe"];
/// The commands of the first release. Any later one gives way to a persona of the same name, which
/// a repository may have had before the command came. So this list never grows.
const RESERVED_WORDS: [&str; 12] = [
    "",
    "as",
    "ask",
    "describe",
    "dismiss",
    "do",
    "help",
    "pause",
    "resume",
    "review",
    "roles",
    "summarize",
];

/// `text` runs from just after the slash to the end of the comment.
pub fn parse(text: &str) -> Option<Invocation> {
    let (line, below) = text.split_once('\n').unwrap_or((text, ""));
    let line = &keyboard::as_meant(line, &OWN_WORDS);
    let (first, rest) = split_command_word(line);
    let first = first.to_lowercase();
    match first.as_str() {
        NAME => {
            let (word, rest) = split_command_word(rest.trim_start().trim_start_matches('/'));
            Some(invocation(&word.to_lowercase(), rest, below))
        }
        word if OWN_WORDS.contains(&word) => Some(invocation(word, rest, below)),
        // A keyboard may put a space after the slash, but so does arithmetic.
        _ if line.starts_with(char::is_whitespace) => None,
        name if is_name(name) => Some(Invocation {
            command: run_persona(name, rest),
            if_persona: Some(first),
            as_persona: None,
        }),
        _ => None,
    }
}

/// What `/rolecall WORD` means: a built-in command, or else the persona of that name.
pub fn invocation(word: &str, rest: &str, below: &str) -> Invocation {
    let command = match built_in(word, rest, below) {
        Ok(Some(command)) => command,
        Err(problem) => help(problem),
        Ok(None) if is_name(word) => return run_persona(word, rest).into(),
        Ok(None) => {
            let word = text::shorten(word, QUOTED_WORD_BYTES);
            return help(format!("`{word}` is not a command.")).into();
        }
    };
    let mut invocation = Invocation::from(command);
    if !RESERVED_WORDS.contains(&word) {
        invocation.as_persona = Some(Box::new((word.to_owned(), run_persona(word, rest))));
    }
    invocation
}

/// The one list of commands. `rest` is the rest of the word's line, and `below` the lines under it.
/// An error is a sentence for whoever gave the command.
fn built_in(word: &str, rest: &str, below: &str) -> Result<Option<Command>, String> {
    let command = match word {
        "review" => run(Who::Automatic, rest)?,
        "summarize" | "summarise" | "describe" => run(Who::Named(SUMMARIZER.to_owned()), rest)?,
        "ask" => run_with_text(Who::Question, rest, below, "`ask` needs a question")?,
        "do" => run_with_text(Who::Routed, rest, below, "`do` needs a task")?,
        "as" => run_with_text(
            Who::Inline,
            rest,
            below,
            "`as` needs a description of the persona",
        )?,
        "dismiss" => {
            let (ids, reason) = leading_ids(&reason::with_lines_below(rest, below))?;
            Command::Dismiss { ids, reason }
        }
        "reopen" => {
            let (ids, _reason) = leading_ids(rest)?;
            Command::Reopen { ids }
        }
        "fix" => Command::Fix {
            ids: only_ids(rest)?,
        },
        "remember" => remember(rest, below)?,
        "pause" => Command::Pause,
        "resume" => Command::Resume,
        "roles" => Command::Roles,
        "help" | "" => Command::Help { problem: None },
        _ => return Ok(None),
    };
    Ok(Some(command))
}

pub fn help(problem: String) -> Command {
    Command::Help {
        problem: Some(problem),
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_alphanumeric)
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

fn run_persona(name: &str, rest: &str) -> Command {
    run(Who::Named(name.to_owned()), rest).unwrap_or_else(help)
}

fn run(who: Who, rest: &str) -> Result<Command, String> {
    let (mut options, focus) = arguments::parse(rest)?;
    options.discussion |= arguments::asks_for_discussion(&focus);
    // A focused review does not count towards the check, and "/review please" is not asking for
    // one.
    if who != Who::Automatic && focus.contains(char::is_alphanumeric) {
        options.focus = Some(focus);
    }
    Ok(Command::Run(who, options))
}

/// A question, a task or a persona may go on for the rest of the comment. `needs` starts the sentence
/// that says it is missing.
fn run_with_text(
    who: fn(String) -> Who,
    rest: &str,
    below: &str,
    needs: &str,
) -> Result<Command, String> {
    let (mut options, words) = arguments::parse(rest)?;
    let text = format!("{words}\n{below}");
    let text = non_empty(text.trim()).ok_or_else(|| format!("{needs} after it."))?;
    within_limit(&text)?;
    options.discussion |= arguments::asks_for_discussion(&text);
    Ok(Command::Run(who(text), options))
}

fn remember(rest: &str, below: &str) -> Result<Command, String> {
    let (ids, rest) = leading_ids(rest)?;
    let (options, words) = arguments::parse(&rest.unwrap_or_default())?;
    let text = format!("{words}\n{below}").trim().to_owned();
    if text.is_empty() {
        return Err("`remember` needs the rule after it.".to_owned());
    }
    if text.len() > RULE_TEXT_BYTES {
        return Err(format!(
            "A rule that fits in a link is at most {RULE_TEXT_BYTES} bytes; this one has {}. Commit \
             it as a file in `{RULES_FOLDER}/`.",
            text.len()
        ));
    }
    Ok(Command::Remember {
        id: ids.into_iter().next(),
        paths: options.paths,
        text,
    })
}
