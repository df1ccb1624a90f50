//! Writes paragraphs, lists, quotes, tables and code.

use comrak::nodes::{ListType, Node, NodeList, NodeValue};

use super::inlines::{lines, literal, longest_backtick_run, one_line};
use crate::render::plain::WORD_JOINER;
use crate::util::limits::render::{FENCE_BACKTICKS, MARKDOWN_DEPTH};
use crate::util::secrets::Secrets;

/// The report's own headings are above this level, so a model cannot pose as another section.
const HIGHEST_HEADING: usize = 4;

/// GitHub draws or applies blocks in these languages.
const ACTIVE_LANGUAGES: [&str; 6] = [
    "suggestion",
    "mermaid",
    "math",
    "geojson",
    "topojson",
    "stl",
];

/// What was added cannot be seen, and would break the code for whoever copied it.
const ALTERED: &str = "*Do not copy this code: it was altered so that no program acts on it.*";

pub fn write(document: Node<'_>, secrets: &Secrets) -> String {
    children(document, secrets, 0, "\n\n")
}

fn children(parent: Node<'_>, secrets: &Secrets, depth: usize, gap: &str) -> String {
    let blocks = parent.children().map(|child| block(child, secrets, depth));
    blocks
        .filter(|block| !block.is_empty())
        .collect::<Vec<_>>()
        .join(gap)
}

fn block(node: Node<'_>, secrets: &Secrets, depth: usize) -> String {
    match &node.data.borrow().value {
        _ if depth >= MARKDOWN_DEPTH => one_line(node, secrets),
        NodeValue::Heading(heading) => {
            let level = (usize::from(heading.level) + 2).clamp(HIGHEST_HEADING, 6);
            format!("{} {}", "#".repeat(level), one_line(node, secrets))
        }
        NodeValue::CodeBlock(code) => {
            let fenced = code_block(&code.literal, &code.info, secrets);
            if is_shown_exactly(&code.literal, secrets) {
                fenced
            } else {
                format!("{fenced}\n\n{ALTERED}")
            }
        }
        NodeValue::BlockQuote => indent(&children(node, secrets, depth + 1, "\n\n"), "> ", "> "),
        NodeValue::List(kind) => list(node, kind, secrets, depth),
        NodeValue::Table(_) => table(node, secrets),
        NodeValue::ThematicBreak(_) => "***".to_owned(),
        _ => lines(node, secrets),
    }
}

fn list(node: Node<'_>, kind: &NodeList, secrets: &Secrets, depth: usize) -> String {
    let gap = if kind.tight { "\n" } else { "\n\n" };
    let mut items = Vec::new();
    for (item, number) in node.children().zip(kind.start..) {
        let marker = if kind.list_type == ListType::Ordered {
            format!("{number}. ")
        } else {
            "- ".to_owned()
        };
        let tick = match &item.data.borrow().value {
            NodeValue::TaskItem(task) if task.symbol.is_some() => "[x] ",
            NodeValue::TaskItem(_) => "[ ] ",
            _ => "",
        };
        let content = children(item, secrets, depth + 1, gap);
        // A tick belongs before a paragraph only; before a fence it would leave the code to be read
        // as Markdown.
        let tick = if content.trim_start().starts_with("```") {
            ""
        } else {
            tick
        };
        let first = format!("{marker}{tick}");
        items.push(indent(&content, &first, &" ".repeat(marker.len())));
    }
    items.join(gap)
}

fn table(node: Node<'_>, secrets: &Secrets) -> String {
    let mut rows = node.children().map(|row| {
        row.children()
            .map(|cell| one_line(cell, secrets))
            .collect::<Vec<_>>()
    });
    let mut table = table_head(&rows.next().unwrap_or_default());
    table.extend(rows.map(table_row));
    table.trim_end().to_owned()
}

/// One row of a table. A pipe ends a cell even inside a code span.
pub fn table_row(cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    // Parsers disagree on whether `\\|` ends a cell, so it is never written.
    let cells: Vec<String> = cells
        .into_iter()
        .map(|cell| {
            cell.as_ref()
                .replace("\\|", &format!("\\{WORD_JOINER}|"))
                .replace('|', "\\|")
        })
        .collect();
    format!("| {} |\n", cells.join(" | "))
}

/// The row of titles and the rule under it.
pub fn table_head(titles: &[impl AsRef<str>]) -> String {
    table_row(titles) + &table_row(titles.iter().map(|_| "---"))
}

fn indent(text: &str, first: &str, rest: &str) -> String {
    format!("{first}{}", text.replace('\n', &format!("\n{rest}")))
}

pub fn code_block(code: &str, language: &str, secrets: &Secrets) -> String {
    fence(&literal(code, secrets), harmless_language(language))
}

/// A fence longer than any inside it.
pub fn fence(code: &str, language: &str) -> String {
    let longest = "`".repeat(FENCE_BACKTICKS);
    let code = code
        .strip_suffix('\n')
        .unwrap_or(code)
        .replace(&longest, &format!("{longest}{WORD_JOINER}"));
    let ticks = "`".repeat((longest_backtick_run(&code) + 1).max(3));
    let end = if code.is_empty() { "" } else { "\n" };
    let fenced = format!("{ticks}{language}\n{code}{end}{ticks}");
    // Some bots obey a command at the start of any line. Indenting the whole block changes nothing
    // that is shown.
    if code.lines().any(starts_with_slash_and_word) {
        indent(&fenced, " ", " ")
    } else {
        fenced
    }
}

fn starts_with_slash_and_word(line: &str) -> bool {
    line.strip_prefix('/')
        .is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
}

/// Whether a fence shows `code` as it is, apart from its kind of line ending.
pub fn is_shown_exactly(code: &str, secrets: &Secrets) -> bool {
    literal(code, secrets) == code.replace("\r\n", "\n")
        && longest_backtick_run(code) < FENCE_BACKTICKS
}

/// The language of a fence if it only picks colours, or else none.
pub fn harmless_language(info: &str) -> &str {
    let plain = info.len() <= 20
        && info
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '+');
    let lowered = info.to_ascii_lowercase();
    if plain
        && !ACTIVE_LANGUAGES
            .iter()
            .any(|active| lowered.starts_with(active))
    {
        info
    } else {
        ""
    }
}
