//! The report, the pull request's comment, and the replies, in GitHub's Markdown.

mod closing;
mod layout;
mod opening;
mod pen;
mod persona;
mod replies;

pub use pen::url_path;
pub use replies::{answer, finding, plan, roles};

use self::layout::Layout;
use self::pen::Pen;
use super::Page;
use super::sections::{Section, sections};
use crate::report::Report;

/// A page that is too long loses its lists of files, then has its texts shortened to each of these in turn, and only
/// then loses other rows.
const LINE_BYTES: [usize; 3] = [2000, 600, 250];

/// The whole review within `max_bytes`, with the verdict on the first line.
pub fn report(report: &Report, page: &Page<'_>, max_bytes: usize) -> String {
    let sections = sections(report);
    fit(report, page, max_bytes, |pen, layout| {
        opening::write(pen, layout);
        for section in &sections {
            persona::write(pen, section, layout);
        }
        closing::write(pen, layout);
    })
}

/// One persona's section by itself.
pub(super) fn persona(report: &Report, section: &Section<'_>, page: &Page<'_>) -> String {
    fit(report, page, usize::MAX, |pen, layout| {
        persona::write(pen, section, layout);
        opening::advisory(pen, layout);
    })
}

fn fit(report: &Report, page: &Page<'_>, max_bytes: usize, write: impl Fn(Pen<'_>, &mut Layout)) -> String {
    let lay_out = |line_bytes| {
        let mut layout = Layout::default();
        write(Pen { report, page, line_bytes }, &mut layout);
        layout
    };
    let mut layout = lay_out(usize::MAX);
    let whole = layout.whole();
    if whole.len() <= max_bytes {
        return whole;
    }
    let notice = match page.rest_at {
        Some(url) => format!("\n**Cut to fit.** The rest is in [the full report]({url}).\n"),
        None => "\n**Cut to fit.** The rest is in the full report, `report.md` in the reports area.\n".to_owned(),
    };
    let Some(room) = max_bytes.checked_sub(notice.len()) else { return layout.within(max_bytes) };
    for line_bytes in LINE_BYTES {
        if layout.bytes_without_detail() > room {
            layout = lay_out(line_bytes);
        }
    }
    layout.within(room) + &notice
}
