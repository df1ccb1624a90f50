//! Undoing what a phone's keyboard or an input method does to a command's line.

use std::sync::LazyLock;

use regex::Regex;

use super::arguments::PUNCTUATION;
use crate::util::text;

/// What autocorrect makes of the name.
static CORRECTED_NAME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i-u)^ ?rol[el][ -]?call\b").ok());

/// What follows a slash, as a plain keyboard would have typed it. One of `own_words` also ends
/// where a script without spaces begins.
pub fn as_meant(line: &str, own_words: &[&str]) -> String {
    let mut line: String = line.chars().map(narrow).collect();
    let word_end = line.find(char::is_whitespace).unwrap_or(line.len());
    let word = line[..word_end].replace(text::is_invisible, "");
    line.replace_range(..word_end, &word);
    if let Some(pattern) = &*CORRECTED_NAME {
        line = pattern.replace(&line, "rolecall").into_owned();
    }
    let rest = line.trim_start_matches(|one: char| one.is_ascii_alphanumeric());
    let end = line.len() - rest.len();
    let is_own = own_words
        .iter()
        .any(|own| own.eq_ignore_ascii_case(&line[..end]));
    let is_glued = rest.starts_with(is_symbol)
        || (is_own && rest.starts_with("--"))
        || (is_own
            && rest.starts_with(|next: char| text::is_unspaced(next) && next.is_alphanumeric()));
    if end > 0 && is_glued {
        line.insert(end, ' ');
    }
    line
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

/// Such as an emoji or a dash.
fn is_symbol(character: char) -> bool {
    !(character.is_ascii()
        || character.is_alphanumeric()
        || character.is_whitespace()
        || PUNCTUATION.contains(character))
}
