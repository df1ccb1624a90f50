//! A fix for a person to apply, which arrives as it was made or not at all.

use crate::render::Sanitiser;
use crate::util::limits::render::COMMENT_TEXT_BYTES;

pub const WITHHELD: &str =
    "The fix is withheld, because it holds a secret that would be redacted. Make the edit by hand.";

const UNSAFE: &str = "The fix is withheld, because it would have to be altered to be safe to post: \
    it holds an HTML comment, a workflow command or a control character. Make the edit by hand.";
const TOO_LONG: &str = "The fix is withheld, because it is too long to post.";

/// Lines to put in the place of a finding's own, by one click if they `apply`.
pub fn replacement(lines: &str, applies: bool, sanitiser: &Sanitiser) -> String {
    if lines.len() > COMMENT_TEXT_BYTES {
        return TOO_LONG.to_owned();
    }
    let fenced = match sanitiser.suggestion(lines) {
        Some(suggestion) if applies => Some(suggestion),
        _ => sanitiser.exact(lines, ""),
    };
    fenced.map_or_else(
        || why_withheld(lines, sanitiser),
        |fenced| fenced.to_string(),
    )
}

fn why_withheld(fix: &str, sanitiser: &Sanitiser) -> String {
    let has_secret = sanitiser.redact(fix) != fix;
    if has_secret { WITHHELD } else { UNSAFE }.to_owned()
}

/// `patch` with the command that applies it, or else with the reason why it cannot be applied.
pub fn offer(patch: &str, sanitiser: &Sanitiser) -> String {
    let Some(fenced) = sanitiser.exact(patch, "diff") else {
        return why_withheld(patch, sanitiser);
    };
    // A browser drops the carriage returns from what is copied.
    let flags = if patch.contains('\r') {
        " --ignore-whitespace"
    } else {
        ""
    };
    format!("Save this as `fix.diff` and run `git apply{flags} fix.diff`.\n\n{fenced}")
}
