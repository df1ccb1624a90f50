//! Untrusted text for terminals and logs.

/// Invisible, and enough to keep a program from recognising the characters on either side as one
/// token.
pub const WORD_JOINER: char = '\u{2060}';

/// The marks, the embeddings and the isolates. The overrides are not among them, since those spell
/// a word backwards.
const DIRECTION_MARKS: [char; 10] = [
    '\u{061c}', '\u{200e}', '\u{200f}', '\u{202a}', '\u{202b}', '\u{202c}', '\u{2066}', '\u{2067}',
    '\u{2068}', '\u{2069}',
];

/// Whether a character can move a cursor, reorder what is shown, or carry hidden text.
pub fn is_deceptive(character: char) -> bool {
    character.is_control()
        || DIRECTION_MARKS.contains(&character)
        || matches!(character, '\u{2028}'..='\u{202e}')
        || matches!(character, '\u{e0000}'..='\u{e007f}')
}

/// `text` with its lines and tabs, and U+FFFD for every other character that would act instead of
/// show.
pub fn visible(text: &str) -> String {
    text.replace("\r\n", "\n")
        .chars()
        .map(|character| match character {
            '\n' | '\t' => character,
            '\r' => '\n',
            _ if is_deceptive(character) => char::REPLACEMENT_CHARACTER,
            _ => character,
        })
        .collect()
}

/// As [`visible`], but Hebrew or Arabic prose keeps the marks that put its punctuation on the right
/// side. Code never does, since they can make it read as other code.
pub fn visible_prose(text: &str) -> String {
    let is_right_to_left =
        |letter: char| letter.is_alphabetic() && ('\u{0590}'..='\u{08ff}').contains(&letter);
    if !text.contains(is_right_to_left) {
        return visible(text);
    }
    let mut prose = String::new();
    for part in text.split_inclusive(DIRECTION_MARKS) {
        let words = part.strip_suffix(DIRECTION_MARKS).unwrap_or(part);
        prose += &visible(words);
        prose += &part[words.len()..];
    }
    prose
}

/// Breaks workflow commands. The Actions runner obeys `##[` anywhere in a line, and `::` after any
/// indentation.
pub fn without_workflow_commands(text: &str) -> String {
    let text = text.replace("##[", &format!("##{WORD_JOINER}["));
    let mut harmless = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            harmless += &line.replacen("::", &format!(":{WORD_JOINER}:"), 1);
        } else {
            harmless += line;
        }
    }
    harmless
}

/// One line with no control characters, which cannot form a workflow command.
pub fn log_line(text: &str) -> String {
    without_workflow_commands(&visible(text).replace(['\n', '\t'], " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_line_cannot_hold_a_workflow_command_or_an_escape_sequence() {
        let line = log_line("  ::add-mask::a\r\n::error::b ###[group] \x1b[2J\u{9b}\u{202e}");
        assert!(!line.trim_start().starts_with("::"));
        assert!(!line.contains("##["));
        assert!(!line.chars().any(is_deceptive));
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        assert_eq!(
            log_line("std::fs in café/文件.rs"),
            "std::fs in café/文件.rs"
        );
    }
}
