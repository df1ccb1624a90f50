//! The body of the one comment that is edited in place: perhaps a notice, the report, and the marker with the state.

use super::marker::Marker;
use crate::github::Comment;
use crate::limits::github::BODY_BYTES;
use crate::render::{Page, markdown};
use crate::report::Report;

/// Ends a first line that is a notice and not a verdict.
const NOTICE: &str = " <!-- notice -->";

pub fn body(report: &Report, page: &Page<'_>, state: &str) -> String {
    let marker = Marker::Review { state };
    marker.under(&markdown::report(report, page, BODY_BYTES.saturating_sub(marker.under("").len())))
}

/// The last review with one line of safe Markdown above it, in place of any earlier notice.
pub fn with_notice(last: Option<&Comment>, notice: &str, state: &str) -> String {
    let text = last.and_then(|comment| Marker::split(comment.body())).map_or("", |(text, _)| text);
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let review = if first.trim_end().ends_with(NOTICE) { rest.trim_start() } else { text };
    let marker = Marker::Review { state };
    // A state can grow by a few bytes when only a flag in it has changed; the margin under GitHub's limit takes that.
    marker.under(&format!("{notice}{NOTICE}\n\n{review}"))
}

pub fn state(comment: &Comment) -> &str {
    match Marker::split(comment.body()) {
        Some((_, Marker::Review { state })) => state,
        _ => "",
    }
}
