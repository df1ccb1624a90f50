//! A persona's output, from the blocks that its kind gives.

use super::layout::{Layout, Part, Rank};
use super::ticks;
use super::writer::MarkdownWriter;
use crate::findings::report::Citation;
use crate::persona::outputs::{Block, ItemMark};
use crate::render::sanitise::{table_head, table_row};
use crate::render::sections::Section;
use crate::render::wording;
use crate::util::text::{shorten, single_spaced};

/// Where the code that is quoted beside a link is cut. The link leads to the rest.
const QUOTE_BYTES: usize = 100;

/// A section that is wholly folded has no heading, and names its persona inside the fold.
pub fn section(writer: MarkdownWriter<'_>, section: &Section<'_>, layout: &mut Layout) {
    let caveats = wording::caveats(writer.report, section.run);
    if section.has_unfolded_blocks() {
        layout.paragraph(
            Rank::Frame,
            format!("#### {}", writer.inline(&section.title)),
        );
        layout.paragraph(Rank::Frame, writer.inline(&caveats));
        write(writer, &section.blocks, "", layout);
    } else {
        let source = format!(
            "From {}. {}",
            writer.code(&section.title),
            writer.inline(&caveats)
        );
        let fold_start = format!("{}\n\n", source.trim_end());
        write(writer, &section.blocks, &fold_start, layout);
    }
}

/// Each fold opens with `fold_start`.
pub fn write(writer: MarkdownWriter<'_>, blocks: &[Block], fold_start: &str, layout: &mut Layout) {
    // A paragraph above a fold sums up what is in the fold, so a page that is cut keeps it longer
    // than the findings.
    let is_lead = matches!(blocks, [Block::Prose(_), Block::Details { .. }]);
    let rank = if is_lead { Rank::Frame } else { Rank::Body };
    layout.add(
        Part::default()
            .rows(rank, rows(writer, blocks))
            .missed_as("its result"),
    );
    for block in blocks {
        if let Block::Details { label, blocks } = block {
            layout.add(
                Part::folded(label, fold_start)
                    .rows(Rank::Body, rows(writer, blocks))
                    .missed_as(label),
            );
        }
    }
}

/// The blocks that are not folded, in rows that can be cut from the end.
fn rows(writer: MarkdownWriter<'_>, blocks: &[Block]) -> Vec<String> {
    let mut rows: Vec<String> = Vec::new();
    for block in blocks {
        let gap = if rows.last().is_none_or(|last| last.ends_with("\n\n")) {
            ""
        } else {
            "\n"
        };
        match block {
            Block::Prose(text) => rows.push(format!("{gap}{}\n", writer.block(text))),
            Block::Heading(title) if title.is_empty() => {}
            Block::Heading(title) => rows.push(format!("{gap}**{}**\n\n", writer.inline(title))),
            Block::Item(mark, text, cited) => rows.push(item(writer, *mark, text, cited.as_ref())),
            Block::Citation(cited) => rows.push(format!("- {}\n", quoted(writer, cited))),
            Block::Table {
                columns,
                rows: body,
            } => {
                rows.push(format!("{gap}{}", table_head(&cells(writer, columns))));
                rows.extend(body.iter().map(|row| table_row(cells(writer, row))));
            }
            Block::Json(value) => rows.push(format!(
                "{gap}{}\n",
                writer.fenced(&format!("{value:#}"), "json")
            )),
            Block::Details { .. } => {}
        }
    }
    rows
}

fn item(
    writer: MarkdownWriter<'_>,
    mark: ItemMark,
    text: &str,
    cited: Option<&Citation>,
) -> String {
    let mut line = format!("- {}{}", ticks::opening(mark), writer.inline(text));
    if let Some(cited) = cited {
        if mark.shows_citation() {
            line += &format!(" · {}", quoted(writer, cited));
        }
        if mark != ItemMark::Bullet && writer.page.pull.is_some() {
            line += &ticks::ending(&writer.page.sanitiser.redact(&cited.quote));
        }
    }
    line + "\n"
}

fn cells(writer: MarkdownWriter<'_>, row: &[String]) -> Vec<String> {
    row.iter()
        .map(|cell| writer.inline(cell).to_string())
        .collect()
}

/// A link to the lines, and how they start.
pub fn quoted(writer: MarkdownWriter<'_>, cited: &Citation) -> String {
    let quote = single_spaced(&writer.page.sanitiser.redact(&cited.quote));
    format!(
        "{} {}",
        writer.citation(cited),
        writer.code(&shorten(&quote, QUOTE_BYTES))
    )
}
