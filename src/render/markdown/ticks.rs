//! The boxes of a checklist, and keeping what people do to them when the comment is written anew.
//!
//! A tick lives in the comment's text alone, so no gate can depend on one.

use std::ops::Range;

use crate::findings::reconcile::likeness;
use crate::git::diff::squeeze;
use crate::persona::outputs::ItemMark;
use crate::util::text;

const FAILED: &str = "❌ **Not met:** ";
const UNVERIFIED: &str = "*Unverified:* ";
/// A line ends in a digest of the code that it cites, between these.
const CODE_OPENING: &str = " <!-- rolecall ";
const CODE_CLOSING: &str = " -->";
/// The share of its words that a check keeps when a model only words it anew.
const REWORDED: f64 = 0.75;

/// What an item's line starts with, after its dash.
pub fn opening(mark: ItemMark) -> String {
    match mark {
        ItemMark::Bullet => String::new(),
        ItemMark::Passed => "[x] ".to_owned(),
        ItemMark::Failed => format!("[ ] {FAILED}"),
        ItemMark::Unverified => format!("[ ] {UNVERIFIED}"),
    }
}

/// What the line of a check that cites `code` ends with.
pub fn ending(code: &str) -> String {
    let digest = text::digest([squeeze(code)]);
    format!("{CODE_OPENING}{}{CODE_CLOSING}", &digest[..8])
}

struct Checkbox<'a> {
    /// Where the character between its brackets is.
    at: Range<usize>,
    is_ticked: bool,
    mark: ItemMark,
    check: &'a str,
    code: Option<&'a str>,
}

impl Checkbox<'_> {
    fn is_changed_by_a_person(&self) -> bool {
        self.is_ticked != (self.mark == ItemMark::Passed)
    }
}

/// `new`, with each box that a person changed in `old` changed again, if its check has the same
/// result on the same code. A check that cites no code keeps its tick only with `keeps_uncited`.
pub fn carry_ticks(old: &str, new: &str, keeps_uncited: bool) -> String {
    let before = checkboxes(old);
    let mut now = checkboxes(new);
    let mut carried = new.to_owned();
    for was in before.iter().filter(|was| was.is_changed_by_a_person()) {
        let successor = now.iter().position(|is| {
            let has_its_code = was.code.map_or(keeps_uncited, |code| is.code == Some(code));
            let is_reworded = before.iter().all(|other| other.check != is.check)
                && likeness(was.check, is.check) >= REWORDED;
            is.mark == was.mark && has_its_code && (is.check == was.check || is_reworded)
        });
        if let Some(index) = successor {
            let tick = if was.is_ticked { "x" } else { " " };
            carried.replace_range(now.remove(index).at, tick);
        }
    }
    carried
}

fn checkboxes(comment: &str) -> Vec<Checkbox<'_>> {
    let mut found = Vec::new();
    let mut start = 0;
    for line in comment.split_inclusive('\n') {
        found.extend(checkbox(line.trim_end(), start));
        start += line.len();
    }
    found
}

/// `line` starts `start` bytes into its comment.
fn checkbox(line: &str, start: usize) -> Option<Checkbox<'_>> {
    let (tick, rest) = line.strip_prefix("- [")?.split_once("] ")?;
    let is_ticked = match tick {
        " " => false,
        "x" | "X" => true,
        _ => return None,
    };
    let cited = rest.strip_suffix(CODE_CLOSING);
    let code = cited.and_then(|rest| Some(rest.rsplit_once(CODE_OPENING)?.1));
    let (mark, words) = match (rest.strip_prefix(FAILED), rest.strip_prefix(UNVERIFIED)) {
        (Some(words), _) => (ItemMark::Failed, words),
        (_, Some(words)) => (ItemMark::Unverified, words),
        _ if code.is_some() => (ItemMark::Passed, rest),
        // A model's own prose can hold a list of tasks too.
        _ => return None,
    };
    let at = start + "- [".len();
    Some(Checkbox {
        at: at..at + 1,
        is_ticked,
        mark,
        check: words.rsplit_once(" · ").map_or(words, |(check, _)| check),
        code,
    })
}
