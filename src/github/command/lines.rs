//! Which lines of a comment are its author's own words, and not a quote, code or HTML.

use std::sync::LazyLock;

use comrak::nodes::NodeValue;
use comrak::{Arena, Node, Options, parse_document};
use regex::Regex;

use crate::util::text::after_slash;

/// Elements that go on enclosing Markdown after the block or span that opened them.
static ENCLOSING_TAG: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let names = "a|b|blockquote|code|del|details|div|em|i|kbd|li|p|pre|\
                 q|s|samp|span|strong|sub|sup|table|tt";
    Regex::new(&format!(r"(?i-u)<(/?)(?:{names})[\s>]")).ok()
});

/// For each such line that starts with a slash, spaces aside, the comment from after that slash.
/// Lines end in `\n`.
pub fn starting_with_slash(comment: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut end = 0;
    for line in comment.split_inclusive('\n') {
        end += line.len();
        lines.push(after_slash(line).map(|rest| &comment[end - rest.len()..]));
    }
    // Most comments have no such line, and need not be parsed.
    if lines.iter().all(Option::is_none) {
        return Vec::new();
    }

    let mut found = Vec::new();
    for_each_text(comment, |node, text, line| {
        if after_slash(text).is_some()
            && starts_a_plain_line(node)
            && let Some(Some(rest)) = lines.get(line)
        {
            found.push(*rest);
        }
    });
    found
}

/// Where the first such line starts whose words, outside code, are `wanted`. Lines end in `\n`.
pub fn first_with(comment: &str, wanted: impl Fn(&str) -> bool) -> Option<usize> {
    if !wanted(comment) {
        return None;
    }
    let lines: Vec<&str> = comment.split_inclusive('\n').collect();
    let mut first = None;
    for_each_text(comment, |_, text, index| {
        // Markdown takes a line right below a quote into it, but whoever typed that was not quoting.
        let line = lines.get(index).copied().unwrap_or_default();
        if wanted(text) && !line.trim_start().starts_with('>') {
            first.get_or_insert(index);
        }
    });
    Some(lines.iter().take(first?).map(|line| line.len()).sum())
}

/// Visits each run of text that is in no HTML element, with the index of its line.
fn for_each_text(comment: &str, mut visit: impl FnMut(Node<'_>, &str, usize)) {
    let arena = Arena::new();
    let mut open_tags = 0;
    for node in parse_document(&arena, comment, &Options::default()).descendants() {
        let data = node.data();
        match &data.value {
            NodeValue::HtmlBlock(block) => open_tags = still_open(open_tags, &block.literal),
            NodeValue::HtmlInline(html) => open_tags = still_open(open_tags, html),
            NodeValue::Text(text) if open_tags == 0 => {
                visit(node, text, data.sourcepos.start.line.saturating_sub(1));
            }
            _ => {}
        }
    }
}

/// How many enclosing elements are open after `html`, if `open` were before it.
fn still_open(open: usize, html: &str) -> usize {
    let tags = ENCLOSING_TAG
        .iter()
        .flat_map(|pattern| pattern.captures_iter(html));
    tags.fold(open, |open, tag| {
        if tag[1].is_empty() {
            open + 1
        } else {
            open.saturating_sub(1)
        }
    })
}

fn starts_a_plain_line(text: Node<'_>) -> bool {
    text.previous_sibling().is_none_or(is_break) && text.parent().is_some_and(is_top_level_text)
}

fn is_break(node: Node<'_>) -> bool {
    matches!(
        node.data().value,
        NodeValue::SoftBreak | NodeValue::LineBreak
    )
}

/// A heading counts because a line of dashes, as above an email's signature, makes one of the text
/// before it.
fn is_top_level_text(block: Node<'_>) -> bool {
    let is_text = matches!(
        block.data().value,
        NodeValue::Paragraph | NodeValue::Heading(_)
    );
    is_text
        && block
            .parent()
            .is_some_and(|parent| matches!(parent.data().value, NodeValue::Document))
}
