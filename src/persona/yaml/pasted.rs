//! The characters that a web page or a word processor puts in the place of YAML's own. Most cannot
//! be told from those by eye, so an error has to name them.

use std::ops::Range;

use crate::util::text::{self, is_invisible};

const CURLY_QUOTES: [char; 5] = ['“', '”', '‘', '’', '„'];
const BULLETS: [char; 6] = ['‐', '‑', '–', '—', '−', '•'];

/// A value without the invisible characters and the curly quotes around it.
pub fn bare(value: &str) -> &str {
    let value = value.trim_matches(|one: char| one.is_whitespace() || is_invisible(one));
    let Some(opened) = value.strip_prefix(CURLY_QUOTES) else {
        return value;
    };
    match opened.strip_suffix(|last| CURLY_QUOTES.contains(&last) || matches!(last, '"' | '\'')) {
        Some(inside) if !inside.contains(['“', '‘', '„']) => inside,
        _ => value,
    }
}

/// Whether `character` is hidden, and no language puts it in a file's name.
pub fn is_never_in_a_path(character: char) -> bool {
    matches!(
        character,
        '\u{a0}' | '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}'
    )
}

/// Whether `character` is seen as a space, or not at all, and is a letter to YAML.
pub fn is_hidden(character: char) -> bool {
    is_invisible(character) || (character.is_whitespace() && !character.is_ascii())
}

/// Whether `value` was meant as the items of a list, and YAML took it for text.
pub fn is_bulleted(value: &str) -> bool {
    let after_hyphen = value.strip_prefix('-').unwrap_or_default();
    value.starts_with(BULLETS) || after_hyphen.starts_with(is_hidden)
}

pub struct Stray {
    pub line: usize,
    pub character: char,
    pub name: &'static str,
    pub remedy: &'static str,
}

/// The first such character on the lines of `span`, or else beside them, since YAML often notices a
/// fault one line late.
pub fn near(span: &Range<usize>, document: &str) -> Option<Stray> {
    let first = text::prefix(document, span.start).matches('\n').count();
    let last = text::prefix(document, span.end).matches('\n').count();
    let mut lines: Vec<(usize, &str)> = document.lines().enumerate().collect();
    lines.retain(|(index, _)| (first.saturating_sub(1)..=last + 1).contains(index));
    lines.retain(|(_, line)| !line.starts_with('#'));
    lines.sort_by_key(|(index, _)| !(first..=last).contains(index));
    lines
        .into_iter()
        .find_map(|(index, line)| first_stray(line, index + 1))
}

/// Dashes, quotes and commas count only where YAML's own would stand, since prose is full of them.
fn first_stray(line: &str, number: usize) -> Option<Stray> {
    line.char_indices().find_map(|(at, character)| {
        let before = line[..at].trim_end();
        let opens_value = before.is_empty() || before.ends_with([':', '-', '[', '{', ',']);
        let (name, remedy) = match character {
            '\u{a0}' => ("a no-break space", "type a plain space for each"),
            _ if is_invisible(character) => ("an invisible character", "delete each"),
            _ if is_hidden(character) => ("an unusual space", "type a plain space for each"),
            _ if CURLY_QUOTES.contains(&character) && opens_value => {
                ("a curly quote", "type a straight quote for each")
            }
            '：' if !before.contains(':') => ("a full-width colon", "type `: ` for each"),
            '，' if before.contains(['[', '{']) => ("a full-width comma", "type `,` for each"),
            _ if BULLETS.contains(&character) && before.is_empty() => {
                ("a dash or a bullet", "type `-` for each")
            }
            _ => return None,
        };
        Some(Stray {
            line: number,
            character,
            name,
            remedy,
        })
    })
}
