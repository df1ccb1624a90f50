//! Undoing what a phone's keyboard or an input method does to the start of a command.

use std::sync::LazyLock;

use regex::Regex;

use super::arguments::PUNCTUATION;
use super::grammar::{NAME, OWN_WORDS};
use crate::util::text;

/// What autocorrect makes of the name.
static CORRECTED_NAME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i-u)^ ?rol[el][ -]?call\b").ok());

/// `comment` with LF line ends, and each line that starts with a slash as a plain keyboard would
/// have typed it.
pub fn as_meant(comment: &str) -> String {
    let comment = comment.replace("\r\n", "\n").replace('\r', "\n");
    let mut meant = String::new();
    for line in comment.split_inclusive('\n') {
        // Plain spaces stay, since four of them make the line code.
        let words = line.trim_start_matches([' ', '\t']);
        match text::after_slash(words) {
            Some(command) => {
                meant += &line[..line.len() - words.len()];
                meant.push('/');
                meant += &plain(command);
            }
            None => meant += line,
        }
    }
    meant
}

fn plain(command: &str) -> String {
    let mut command: String = command.chars().map(narrow).collect();
    let word_end = command.find(char::is_whitespace).unwrap_or(command.len());
    let word = command[..word_end].replace(text::is_invisible, "");
    command.replace_range(..word_end, &word);
    if let Some(pattern) = &*CORRECTED_NAME {
        command = pattern.replace(&command, NAME).into_owned();
    }
    if let Some(end) = OWN_WORDS.iter().find_map(|own| glued_end(&command, own)) {
        command.insert(end, ' ');
    }
    command
}

/// A full-width letter, digit or hyphen as its ASCII twin.
fn narrow(character: char) -> char {
    const OFFSET: u32 = 'Ａ' as u32 - 'A' as u32;
    match character {
        'Ａ'..='Ｚ' | 'ａ'..='ｚ' | '０'..='９' | '－' => {
            char::from_u32(u32::from(character) - OFFSET).unwrap_or(character)
        }
        _ => character,
    }
}

/// Where `word` ends, if `command` starts with it and goes on without a space: with an option, an
/// emoji, or a script that has no spaces.
fn glued_end(command: &str, word: &str) -> Option<usize> {
    let (start, rest) = command.split_at_checked(word.len())?;
    let next = rest.chars().next()?;
    let is_glued = rest.starts_with("--")
        || (text::is_unspaced(next) && next.is_alphanumeric())
        || !(next.is_alphanumeric() || next.is_whitespace() || is_read_already(next));
    (start.eq_ignore_ascii_case(word) && is_glued).then_some(word.len())
}

/// These go on with a persona's name or a path, or are the punctuation of a sentence.
fn is_read_already(character: char) -> bool {
    "-_./".contains(character) || PUNCTUATION.contains(character)
}
