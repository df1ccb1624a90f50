//! Telling a reply that may want an answer from "done" and "thanks", without paying a model for it.

const ACKNOWLEDGEMENTS: [&str; 41] = [
    "a",
    "ack",
    "addressed",
    "agree",
    "agreed",
    "applied",
    "catch",
    "cc",
    "cheers",
    "commit",
    "do",
    "done",
    "fix",
    "fixed",
    "fixing",
    "good",
    "got",
    "great",
    "in",
    "it",
    "lgtm",
    "lot",
    "makes",
    "many",
    "nice",
    "noted",
    "now",
    "ok",
    "okay",
    "point",
    "resolved",
    "sense",
    "sure",
    "thank",
    "thanks",
    "thx",
    "ty",
    "updated",
    "will",
    "yep",
    "you",
];

/// Lines that are quoted from an earlier comment do not count.
pub fn may_want_an_answer(reply: &str) -> bool {
    reply
        .lines()
        .filter(|line| !line.trim_start().starts_with('>'))
        .any(|line| line.contains(['?', '？']) || !line.split_whitespace().all(is_acknowledgement))
}

/// For words that are said to rolecall by name, where "fix it" asks for something.
pub fn only_acknowledges(words: &str) -> bool {
    let first = words.split_whitespace().next().unwrap_or_default();
    let is_an_order = ["fix", "do"]
        .iter()
        .any(|verb| first.eq_ignore_ascii_case(verb));
    !is_an_order && !may_want_an_answer(words)
}

/// Emoji, `+1` and commit ids count as acknowledgements too.
fn is_acknowledgement(word: &str) -> bool {
    let is_emoji = word.len() > 2 && word.starts_with(':') && word.ends_with(':');
    let word = word
        .trim_matches(|character: char| !character.is_alphanumeric())
        .to_lowercase();
    let is_commit = word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_emoji
        || is_commit
        || matches!(word.as_str(), "" | "1")
        || ACKNOWLEDGEMENTS.contains(&word.as_str())
}

#[cfg(test)]
mod tests {
    use super::may_want_an_answer;

    #[test]
    fn an_acknowledgement_wants_no_answer() {
        for reply in [
            "Done.",
            "Good catch, thanks! 🙏",
            "+1",
            ":thumbsup:",
            "Fixed in 9f2c41a",
            "> Why?\r\n\r\nok",
            "",
        ] {
            assert!(!may_want_an_answer(reply), "{reply}");
        }
        for reply in [
            "Done?",
            "Thanks, but it cannot be null",
            "Not fixed",
            "这是故意的",
        ] {
            assert!(may_want_an_answer(reply), "{reply}");
        }
    }
}
