//! Small operations on text that every layer needs.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;
use std::hash::Hash;

use aws_lc_rs::digest::{Context, Digest, SHA256};

/// A run of base64 or hex from this length on is cut. A 4,096-bit key is shorter.
pub const ENCODED_RUN_BYTES: usize = 1_000;
const CUT_MARK: &str = " characters of base64 or hex cut, digest ";

/// What stands in the place of a secret.
pub const REDACTED: &str = "[redacted]";

/// Decodes a file as people save it: UTF-8, or whatever its byte order mark says. Bad bytes become
/// U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A file as a model is shown it, unless it is binary by more than a few stray bytes. A NUL is made
/// visible, lines that end in CR end in LF, and encoded data is cut.
pub fn readable(bytes: &[u8]) -> Option<String> {
    let mut text = decode(bytes);
    if text.contains('\0') {
        let noise = text
            .chars()
            .filter(|c| *c == '\u{fffd}' || (c.is_control() && !c.is_whitespace()))
            .count();
        if noise > 2 && noise * 20 > text.len() {
            return None;
        }
        text = text.replace('\0', "␀").into();
    }
    if has_cr_line_ends(&text) {
        text = with_lf(&text).into();
    }
    Some(cut_encoded(&text).into_owned())
}

/// `text` with LF in the place of each CRLF and each lone CR.
pub fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// Whether most lines end in a lone CR, as on classic Mac OS. To git such a file is one line.
pub fn has_cr_line_ends(text: &str) -> bool {
    text.matches('\r').count() - text.matches("\r\n").count() > text.matches('\n').count()
}

/// `text` with the middle of each long run of base64 or hex replaced by a mark, which differs if
/// the run does.
pub fn cut_encoded(text: &str) -> Cow<'_, str> {
    /// Enough to tell the kind of data, and to keep a word that touches the run.
    const KEPT: usize = 32;
    let mut cut = String::new();
    let mut copied = 0;
    let mut start = 0;
    for part in text.split_inclusive(ends_encoded_run) {
        let run = part.trim_end_matches(ends_encoded_run);
        if run.len() >= ENCODED_RUN_BYTES && looks_encoded(run) {
            let middle = run.len() - 2 * KEPT;
            let digest = digest([run]);
            let _ = write!(
                cut,
                "{}[…{middle}{CUT_MARK}{}…]",
                &text[copied..start + KEPT],
                &digest[..16]
            );
            copied = start + KEPT + middle;
        }
        start += part.len();
    }
    if copied == 0 {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(cut + &text[copied..])
    }
}

fn ends_encoded_run(character: char) -> bool {
    !character.is_ascii_alphanumeric() && !matches!(character, '+' | '/')
}

/// Base64 of any length has capitals or digits, so a run of `x` or `/` is left alone.
fn looks_encoded(run: &str) -> bool {
    run.bytes()
        .any(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        || run.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether this text is as its file has it. If not, committing an edit of it would damage the file.
pub fn is_verbatim(text: &str) -> bool {
    !text.contains(CUT_MARK) && !text.contains('\u{fffd}')
}

/// The longest start of `text` that fits in `max_bytes`.
pub fn prefix(text: &str, max_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(max_bytes)]
}

/// `text` within `max_bytes`, with an ellipsis where it was cut.
pub fn shorten(text: &str, max_bytes: usize) -> Cow<'_, str> {
    if text.len() <= max_bytes {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!(
        "{}…",
        prefix(text, max_bytes.saturating_sub('…'.len_utf8()))
    ))
}

/// `text` with each run of whitespace as one space, and none at its ends.
pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A character that takes no room. Keyboards and web pages put these into text.
pub fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{ad}' | '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}'
    )
}

/// Thai, Chinese, Japanese and Korean, with their punctuation. Korean has spaces, but joins its
/// particles to a foreign word.
pub fn is_unspaced(character: char) -> bool {
    matches!(
        character,
        '\u{0e00}'..='\u{0e7f}' | '\u{3001}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{ff00}'..='\u{ffef}'
    )
}

/// What follows the slash that `line` is seen to start with, if it does.
pub fn after_slash(line: &str) -> Option<&str> {
    line.trim_start_matches(|character: char| character.is_whitespace() || is_invisible(character))
        .strip_prefix(['/', '／'])
}

/// The folder and the name of a path in a repository. The folder is empty at the root.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn file_name(path: &str) -> &str {
    split_path(path).1
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| {
            (
                strsim::jaro_winkler(&word, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// [`hash`], in hex.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    hex::encode(hash(parts))
}

/// SHA-256 of a list. Each part's length is hashed too, so moving a boundary changes the result.
pub fn hash(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Digest {
    let mut context = Context::new(&SHA256);
    for part in parts {
        context.update(&(part.as_ref().len() as u64).to_le_bytes());
        context.update(part.as_ref());
    }
    context.finish()
}

/// The items under each key, with the keys in the order in which they first appear.
pub fn grouped<K: Clone + Eq + Hash, T>(items: impl Iterator<Item = (K, T)>) -> Vec<(K, Vec<T>)> {
    let mut groups = Vec::new();
    let mut places = HashMap::new();
    for (key, item) in items {
        let place = *places.entry(key.clone()).or_insert_with(|| {
            groups.push((key, Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(item);
    }
    groups
}

/// Fences untrusted text. The tag carries a digest of what it encloses, so that text cannot hold
/// its own closing tag, and the same text always makes the same prompt. No text gets no fence.
pub fn fence(what: &str, content: &str) -> String {
    if content.is_empty() {
        return String::new();
    }
    let tag = format!("data-{}", &digest([content])[..12]);
    format!(
        "<{tag} is=\"{what}\">\n{}\n</{tag}>\n",
        content.trim_end_matches('\n')
    )
}
