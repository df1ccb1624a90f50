//! Writes the text under a node. The walk is a loop, so no depth of nesting can exhaust the stack.

use comrak::arena_tree::NodeEdge;
use comrak::nodes::{Node, NodeValue};

use crate::render::plain::{WORD_JOINER, visible, visible_prose, without_workflow_commands};
use crate::util::secrets::Secrets;
use crate::util::text::{after_slash, is_invisible, is_unspaced};

enum Inline {
    Text(String),
    Code(String),
    /// Opens or closes emphasis.
    Mark(&'static str),
}

/// Everything under `node`, blocks included, on one line.
pub fn one_line(node: Node<'_>, secrets: &Secrets) -> String {
    write(node, secrets, " ")
}

/// A paragraph with its line breaks.
pub fn lines(node: Node<'_>, secrets: &Secrets) -> String {
    write(node, secrets, "\n")
}

fn write(node: Node<'_>, secrets: &Secrets, line_break: &str) -> String {
    let mut written = String::new();
    for inline in quote_live_words(collect(node), secrets, line_break) {
        match inline {
            Inline::Text(text) => escape(&text, &mut written),
            Inline::Code(code) => written.push_str(&code_span(&code, secrets)),
            Inline::Mark(mark) => written.push_str(mark),
        }
    }
    written.trim_end().to_owned()
}

fn collect(root: Node<'_>) -> Vec<Inline> {
    let mut inlines = Vec::new();
    let mut emphasis: Option<Node<'_>> = None;
    for edge in root.traverse() {
        let (node, entering) = match edge {
            NodeEdge::Start(node) => (node, true),
            NodeEdge::End(node) => (node, false),
        };
        let value = &node.data.borrow().value;
        if let Some(mark) = mark_of(value) {
            // Emphasis inside emphasis is left out: a run of marks can read as a rule or a fence.
            if entering && emphasis.is_none() {
                emphasis = Some(node);
                inlines.push(Inline::Mark(mark));
            } else if !entering && emphasis.take_if(|opener| opener.same_node(node)).is_some() {
                close(&mut inlines, mark);
            }
            continue;
        }
        let inline = match (value, entering) {
            (NodeValue::Text(text), true) => Inline::Text(text.to_string()),
            (NodeValue::Code(code), true) => Inline::Code(code.literal.clone()),
            (NodeValue::CodeBlock(code), true) => Inline::Code(code.literal.trim().to_owned()),
            // What parses as a tag is mostly prose such as `Vec<String>`, so it is shown.
            (NodeValue::HtmlInline(html), true) => Inline::Text(without_comments(html)),
            (NodeValue::HtmlBlock(html), true) => Inline::Text(without_comments(&html.literal)),
            (NodeValue::SoftBreak | NodeValue::LineBreak, true) => Inline::Text("\n".into()),
            (NodeValue::Link(link), false)
                if !link.url.is_empty() && !shows_its_target(node, &link.url) =>
            {
                push(&mut inlines, Inline::Text(" (".into()));
                push(&mut inlines, Inline::Code(link.url.clone()));
                Inline::Text(")".into())
            }
            (block, false) if block.block() || matches!(block, NodeValue::TableCell) => {
                Inline::Text("\n".into())
            }
            _ => continue,
        };
        push(&mut inlines, inline);
    }
    inlines
}

fn mark_of(value: &NodeValue) -> Option<&'static str> {
    match value {
        NodeValue::Emph(_) => Some("*"),
        NodeValue::Strong(_) => Some("**"),
        NodeValue::Strikethrough(_) => Some("~~"),
        _ => None,
    }
}

/// Closes emphasis, or takes it back if it holds nothing.
fn close(inlines: &mut Vec<Inline>, mark: &'static str) {
    inlines.pop_if(|inline| matches!(inline, Inline::Text(text) if text.trim().is_empty()));
    if inlines
        .pop_if(|inline| matches!(inline, Inline::Mark(_)))
        .is_none()
    {
        inlines.push(Inline::Mark(mark));
    }
}

fn shows_its_target(link: Node<'_>, url: &str) -> bool {
    link.first_child().is_some_and(|child| {
        child
            .data
            .borrow()
            .value
            .text()
            .is_some_and(|text| url.ends_with(text))
    })
}

fn without_comments(html: &str) -> String {
    let mut parts = html.split("<!--");
    let mut shown = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        if let Some((_comment, after)) = part.split_once("-->") {
            shown += after;
        }
    }
    shown
}

/// Joins neighbours of one kind. Text is judged whole, and two code spans in a row would share
/// their backticks.
fn push(inlines: &mut Vec<Inline>, inline: Inline) {
    match (inlines.last_mut(), inline) {
        (_, Inline::Text(empty) | Inline::Code(empty)) if empty.is_empty() => {}
        (Some(Inline::Text(last)), Inline::Text(next))
        | (Some(Inline::Code(last)), Inline::Code(next)) => {
            last.push_str(&next);
        }
        (_, inline) => inlines.push(inline),
    }
}

/// Moves each word that GitHub or a bot would act on into a code span. Escaping is no use: GitHub
/// finds mentions and references in the rendered text.
fn quote_live_words(inlines: Vec<Inline>, secrets: &Secrets, line_break: &str) -> Vec<Inline> {
    let mut safe = Vec::new();
    for inline in inlines {
        let Inline::Text(text) = inline else {
            push(&mut safe, inline);
            continue;
        };
        let text = visible_prose(&secrets.redact(&text));
        for token in text.split_inclusive(char::is_whitespace).flat_map(parts) {
            let word = token.trim_end();
            let starts_line = match safe.last() {
                Some(Inline::Text(before)) => before.ends_with('\n'),
                last => last.is_none(),
            };
            if is_live(word) || (is_command(word) && shows_nothing_yet(&safe)) {
                let inner = word.trim_start_matches(['(', '"', '\'', '“', '‘']);
                let core = inner
                    .trim_end_matches([')', '"', '\'', '”', '’', '.', ',', ';', ':', '!', '?']);
                let before = word[..word.len() - inner.len()].to_owned();
                let after = inner[core.len()..].to_owned();
                // Some bots look for their name anywhere in a comment's source.
                let core = core.replace('@', &format!("@{WORD_JOINER}"));
                push(&mut safe, Inline::Text(before));
                push(&mut safe, Inline::Code(core));
                push(&mut safe, Inline::Text(after));
            } else {
                push(&mut safe, Inline::Text(word.to_owned()));
            }
            let gap = match &token[word.len()..] {
                _ if word.is_empty() && starts_line => "",
                "" => "",
                "\n" => line_break,
                _ => " ",
            };
            push(&mut safe, Inline::Text(gap.to_owned()));
        }
    }
    safe
}

/// Whether the line that `inlines` end on has only spaces and invisible characters so far.
fn shows_nothing_yet(inlines: &[Inline]) -> bool {
    let Some(Inline::Text(text)) = inlines.last() else {
        return inlines.is_empty();
    };
    let shown = text.trim_end_matches(|last| last == ' ' || is_invisible(last));
    shown.ends_with('\n') || (shown.is_empty() && inlines.len() == 1)
}

/// Chinese and Japanese have no spaces, so there a live word ends where their script begins.
fn parts(token: &str) -> Vec<&str> {
    if !is_live(token) {
        return vec![token];
    }
    let mut parts = Vec::new();
    let mut rest = token;
    while let Some(first) = rest.chars().next() {
        let end = rest.find(|next| is_unspaced(next) != is_unspaced(first));
        let (part, after) = rest.split_at(end.unwrap_or(rest.len()));
        parts.push(part);
        rest = after;
    }
    parts
}

/// Whether GitHub would make a mention, a cross-reference or a link of this word.
pub fn is_live(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    has_sign(&word, "@", |next| {
        (next.is_alphanumeric() && !is_unspaced(next)) || matches!(next, '_' | '-')
    }) || has_sign(&word, "#", |next| next.is_ascii_digit())
        || has_sign(&word, "gh-", |next| next.is_ascii_digit())
        || word.contains("www.")
        || word.contains("://")
}

fn has_sign(word: &str, sign: &str, followed_by: fn(char) -> bool) -> bool {
    word.split(sign)
        .skip(1)
        .any(|rest| rest.starts_with(followed_by))
}

/// A slash alone counts, since a keyboard may put a space between it and a command's word.
fn is_command(line: &str) -> bool {
    after_slash(line).is_some_and(|rest| {
        let mut shown = rest.chars().filter(|character| !is_invisible(*character));
        shown.next().is_none_or(char::is_alphanumeric)
    })
}

/// Escapes no more than it must, since people also read a comment's source in their mail.
fn escape(text: &str, written: &mut String) {
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let previous = written.chars().next_back().unwrap_or('\n');
        let next = characters.peek().copied();
        let starts_line = previous == '\n';
        let escaped = match character {
            ' ' | '\n' if starts_line => continue,
            ' ' if previous == ' ' => continue,
            '<' => {
                written.push_str("&lt;");
                continue;
            }
            '\\' | '`' | '*' | '~' | '$' => true,
            '_' => !(previous.is_alphanumeric() && next.is_some_and(char::is_alphanumeric)),
            '&' => next.is_none_or(|next| next == '#' || next.is_ascii_alphabetic()),
            '(' => previous == ']',
            '[' => !previous.is_alphanumeric(),
            '#' | '>' | '-' | '+' | '=' | ':' | '|' => starts_line,
            '.' | ')' if previous.is_ascii_digit() && next.is_none_or(char::is_whitespace) => {
                let before_number = written.trim_end_matches(|digit: char| digit.is_ascii_digit());
                before_number.is_empty() || before_number.ends_with('\n')
            }
            _ => false,
        };
        if escaped {
            written.push('\\');
        }
        written.push(character);
    }
}

/// Text for a code span or a fence. No Markdown is parsed there, but programs still find their HTML
/// comments in a comment's source, so the start of one is broken up.
pub fn literal(text: &str, secrets: &Secrets) -> String {
    without_workflow_commands(&visible(&secrets.redact(text)))
        .replace("<!--", &format!("<!{WORD_JOINER}--"))
}

pub fn code_span(code: &str, secrets: &Secrets) -> String {
    let code = literal(code, secrets).replace(['\n', '\t'], " ");
    // Parsers give up on a span whose delimiter is very long, and then read its content as
    // Markdown.
    let code = code.replace("````", &format!("```{WORD_JOINER}`{WORD_JOINER}"));
    let code = if code.is_empty() { " " } else { &code };
    let ticks = "`".repeat(longest_backtick_run(code) + 1);
    let pad = if code.starts_with('`') || code.ends_with('`') {
        " "
    } else {
        ""
    };
    format!("{ticks}{pad}{code}{pad}{ticks}")
}

pub fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0)
}
