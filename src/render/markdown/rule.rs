//! A rule that is one click from a commit.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::writer::url_path;
use crate::findings::rules::RuleDraft;
use crate::render::Page;
use crate::render::plain::visible_prose;
use crate::util::limits::render::LINKED_RULE_BYTES;

/// The rule's file, under a link to the page on which GitHub commits it. What a reader could not
/// see is not offered at all, so that it cannot get into a rule.
pub fn offer(draft: &RuleDraft, page: &Page<'_>) -> String {
    let content = draft.content();
    let path = draft.path();
    let is_legible = visible_prose(&page.sanitiser.redact(&content)) == content;
    let link = match (page.repository_url, page.default_branch) {
        (Some(repository), Some(branch)) if is_legible && content.len() <= LINKED_RULE_BYTES => {
            Some(format!(
                "[Commit this rule]({repository}/new/{}?filename={path}&value={})",
                url_path(branch),
                utf8_percent_encode(&content, NON_ALPHANUMERIC)
            ))
        }
        _ => None,
    };
    match (link, page.sanitiser.exact(&content, "markdown")) {
        (Some(link), Some(fenced)) => format!("{link} as `{path}`:\n\n{fenced}"),
        (None, Some(fenced)) => format!("Commit this rule as `{path}`:\n\n{fenced}"),
        (Some(link), None) => format!(
            "{link} as `{path}`. Read it on that page: it is withheld here, because a program could \
             act on it."
        ),
        (None, None) => format!(
            "The rule is withheld, because it would have to be altered to be safe to post. Write it \
             in `{path}` yourself."
        ),
    }
}

/// The reply to `/rolecall remember`.
pub fn remembered(draft: &RuleDraft, page: &Page<'_>) -> String {
    let scope = if draft.paths.is_empty() {
        " It covers every file, unless you give the command a `--path GLOB`."
    } else {
        ""
    };
    format!(
        "{}\n\nrolecall commits nothing. Once the rule is on the default branch, the next review \
         goes by it, here too.{scope}",
        offer(draft, page)
    )
}
