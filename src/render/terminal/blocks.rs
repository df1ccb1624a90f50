//! A persona's output, from the blocks that its kind gives.

use super::screen::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, Screen, YELLOW};
use crate::findings::report::Citation;
use crate::persona::outputs::{Block, ItemMark};
use crate::render::wording;

/// How many lines of a quote are shown.
const QUOTED_LINES: usize = 6;

pub fn write(blocks: &[Block], screen: &mut Screen<'_>) {
    let mut previous: Option<&Block> = None;
    for block in blocks {
        match block {
            Block::Prose(text) => {
                if !matches!(previous, Some(Block::Heading(_))) {
                    screen.gap();
                }
                screen.prose(2, PLAIN, text);
            }
            Block::Heading(title) => {
                screen.gap();
                screen.prose(2, BOLD, title);
            }
            Block::Item(mark, text, cited) => {
                let sign = match mark {
                    ItemMark::Bullet => (DIM, "• "),
                    ItemMark::Passed => (GREEN, "✓ "),
                    ItemMark::Failed => (RED, "✗ "),
                    ItemMark::Unverified => (YELLOW, "? "),
                };
                screen.item(2, sign, PLAIN, text);
                if let Some(cited) = cited
                    && mark.shows_citation()
                {
                    screen.line(4, &[(CYAN, &location(cited))]);
                }
            }
            Block::Citation(cited) => {
                screen.line(2, &[(CYAN, &location(cited))]);
                quote(2, cited, screen);
            }
            Block::Table { columns, rows } => screen.table(2, columns, rows),
            Block::Json(value) => {
                for line in format!("{value:#}").lines() {
                    screen.line(2, &[(PLAIN, line)]);
                }
            }
            Block::Details { blocks, .. } => write(blocks, screen),
        }
        previous = Some(block);
    }
}

pub fn quote(indent: usize, cited: &Citation, screen: &mut Screen<'_>) {
    let quote = textwrap::dedent(&cited.quote);
    let start = cited.start_line;
    let shown = quote.lines().count().min(QUOTED_LINES);
    let digits = (start as usize + shown.saturating_sub(1)).to_string().len();
    for (line, number) in quote.lines().take(shown).zip(u64::from(start)..) {
        screen.code(indent, &format!("{number:>digits$} │ "), DIM, line);
    }
    if quote.lines().count() > shown {
        screen.code(indent, &format!("{:>digits$} │ ", ""), DIM, "…");
    }
}

/// "src/main.rs:3-5".
pub fn location(cited: &Citation) -> String {
    let removed = wording::removed(cited.side);
    format!(
        "{}:{}{removed}",
        cited.path,
        wording::lines(cited.start_line, cited.end_line)
    )
}
