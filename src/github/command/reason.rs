//! The part of a comment that goes with a dismissal, where that runs past the command's line.

use std::sync::LazyLock;

use regex::Regex;

use crate::findings::report::FindingId;

/// What a mail program adds below its user's words: a signature's dashes, or its own advertisement.
static FOOTER: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(concat!(
        r"^(?:--+|__+|—|-+ ?Original Message.*)$",
        "|^(?:Sent from|Sent with|Sent via|Get Outlook|From: |Envoyé d|Enviado d|Inviato da",
        "|Von meinem|Gesendet |Verstuurd vanaf|Отправлено |发自|從我的)",
        "|から送信$|에서 보냄$",
    ))
    .ok()
});

/// `line`, and then what stands `below` it, without quotes and up to a footer or another command.
/// A reason that has begun ends with its paragraph.
pub fn with_lines_below(line: &str, below: &str) -> String {
    let mut words = vec![line.trim()];
    let lines: Vec<&str> = below.lines().map(str::trim).collect();
    for (index, next) in lines.iter().enumerate() {
        let is_footer = FOOTER.as_ref().is_some_and(|footer| footer.is_match(next));
        if is_footer || is_command(next) || introduces_a_quote(next, &lines[index + 1..]) {
            break;
        }
        if next.is_empty() && words.last().is_some_and(|last| is_whole(last)) {
            break;
        }
        if !next.is_empty() && !next.starts_with('>') {
            words.push(next);
        }
    }
    words.join(" ")
}

/// A sentence can start with a path, as in "/admin is behind the gateway".
fn is_command(line: &str) -> bool {
    let is_short = line.split_whitespace().count() <= 2;
    line.starts_with("/rolecall")
        || line.starts_with("/ask ")
        || (line.starts_with('/') && is_short)
}

/// "On Monday, Ada wrote:" in any language, which a mail program may wrap onto a second line.
fn introduces_a_quote(line: &str, below: &[&str]) -> bool {
    let has_date_or_address = line.contains('@') || line.contains(|one: char| one.is_ascii_digit());
    let (last, below) = match below {
        [next, rest @ ..] if has_date_or_address && next.ends_with([':', '：']) => (*next, rest),
        _ => (line, below),
    };
    let mut written = below.iter().filter(|line| !line.is_empty());
    last.ends_with([':', '：']) && written.next().is_some_and(|next| next.starts_with('>'))
}

/// Whether `line` ends in a word of a reason, and not in an id or a sign that more is coming.
fn is_whole(line: &str) -> bool {
    let last = line.split_whitespace().next_back().unwrap_or_default();
    let word = last.trim_matches(|character: char| !character.is_alphanumeric());
    !word.is_empty() && !last.ends_with([':', '：']) && word.parse::<FindingId>().is_err()
}
