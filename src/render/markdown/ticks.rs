//! The boxes of a checklist, and keeping what people do to them when the comment is written anew.
//!
//! A tick lives in the comment's text alone, so no gate can depend on one.

use std::ops::Range;

use crate::git::diff::squeeze;
use crate::persona::outputs::ItemMark;
use crate::util::iter::only;
use crate::util::text;

const FAILED: &str = "❌ **Not met:** ";
const UNVERIFIED: &str = "*Unverified:* ";
/// A line ends in a digest of the code that it cites, between these.
const CODE_OPENING: &str = " <!-- rolecall ";
const CODE_CLOSING: &str = " -->";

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
    fn cites_as(&self, other: &Checkbox<'_>) -> bool {
        self.code.is_some() && self.code == other.code
    }

    fn is_changed_by_a_person(&self) -> bool {
        self.is_ticked != (self.mark == ItemMark::Passed)
    }
}

/// `new`, with each box that a person changed in `old` changed again, if its check has the same
/// result on the same code. `is_code_intact` says that no code which was checked has changed.
pub fn carry_ticks(old: &str, new: &str, is_code_intact: bool) -> String {
    let before = checkboxes(old);
    let now = checkboxes(new);
    let mut carried = new.to_owned();
    for was in before.iter().filter(|was| was.is_changed_by_a_person()) {
        let in_same_words = now.iter().find(|is| {
            is.mark == was.mark && is.check == was.check && (is_code_intact || was.cites_as(is))
        });
        // A model words a check anew each time, so the only one on its lines is known by those.
        let on_same_code = only_twin(was, &before).and(only_twin(was, &now));
        if let Some(is) = in_same_words.or(on_same_code) {
            let tick = if was.is_ticked { "x" } else { " " };
            carried.replace_range(is.at.clone(), tick);
        }
    }
    carried
}

/// The one of `others` that has the result of `checkbox` on its code, unless there are several.
fn only_twin<'a>(checkbox: &Checkbox<'_>, others: &'a [Checkbox<'a>]) -> Option<&'a Checkbox<'a>> {
    let others = others.iter();
    only(others.filter(|other| other.mark == checkbox.mark && checkbox.cites_as(other)))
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
