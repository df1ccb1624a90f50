//! Finding a snippet's lines again after a push.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use super::code::as_neighbour;
use super::comments::without_comments;
use super::{Code, Place};
use crate::diff::{Haystack, squeeze};
use crate::ledger::Snippet;

/// Places that are weighed for code that repeats.
const CANDIDATES: usize = 200;
/// How many lines may have been put between a snippet and its neighbour, or between two of its own lines.
const GAP: u32 = 20;

/// A place that holds a snippet's lines.
#[derive(Clone, Debug)]
pub struct SnippetMatch {
    pub place: Place,
    /// Higher is likelier to be the snippet itself, and not other lines that read the same.
    pub fit: u8,
    pub in_own_file: bool,
    /// A line that stood beside it is still near.
    pub has_a_neighbour: bool,
    /// Its code is unchanged and has the same surroundings, so what was decided about it still applies.
    pub is_undisturbed: bool,
}

impl SnippetMatch {
    const IN_OWN_PIECE: u8 = u8::MAX;
    const BETWEEN_OWN_NEIGHBOURS: u8 = 4;

    pub fn is_between_own_neighbours(&self) -> bool {
        self.fit >= Self::BETWEEN_OWN_NEIGHBOURS
    }

    pub fn is_in_own_piece(&self) -> bool {
        self.fit == Self::IN_OWN_PIECE
    }
}

/// Likeliest first. Other files are searched only if the reader gets that far.
pub fn find_snippet<'a>(code: &'a Code<'_>, snippet: &'a Snippet) -> impl Iterator<Item = SnippetMatch> + 'a {
    let own = code.file_of(snippet);
    let elsewhere = move || {
        let others = code.diff.files.iter().map(|file| file.path.as_str()).filter(|path| Some(*path) != own);
        ranked(others.flat_map(|path| search(code, snippet, path, false)).take(CANDIDATES), snippet)
    };
    let at_home = move || ranked(own.into_iter().flat_map(|path| search(code, snippet, path, true)), snippet);
    let searched = std::iter::once_with(at_home).flatten().chain(std::iter::once_with(elsewhere).flatten());
    own.and_then(|path| in_own_piece(code, snippet, path)).into_iter().chain(searched)
}

/// A piece that has not changed is not read again, so what was found in it has to be put back exactly where it was.
fn in_own_piece(code: &Code<'_>, snippet: &Snippet, path: &str) -> Option<SnippetMatch> {
    let (digest, distance) = snippet.piece.as_ref()?;
    let piece = code.diff.pieces_of(path).iter().find(|piece| piece.digest.starts_with(digest))?;
    let first = piece.lines(&code.diff.files).first()?.position(snippet.side);
    let start = u32::try_from(i64::from(first).checked_add(*distance)?).ok()?;
    let place = code.place(path, snippet.side, start..=start.saturating_add(span(snippet)));
    let is_same = if snippet.cut { place.code.starts_with(&snippet.text) } else { place.code == snippet.text };
    let fit = SnippetMatch::IN_OWN_PIECE;
    is_same.then_some(SnippetMatch { place, fit, in_own_file: true, has_a_neighbour: true, is_undisturbed: true })
}

fn ranked(candidates: impl Iterator<Item = SnippetMatch>, snippet: &Snippet) -> Vec<SnippetMatch> {
    let mut candidates: Vec<SnippetMatch> = candidates.collect();
    candidates.sort_by_key(|one| (Reverse(one.fit), one.place.lines.start().abs_diff(snippet.start_line)));
    candidates
}

fn search(code: &Code<'_>, snippet: &Snippet, path: &str, in_own_file: bool) -> Vec<SnippetMatch> {
    let lines = code.lines(path, snippet.side);
    let weigh = |(range, is_same_code): (RangeInclusive<u32>, bool)| {
        let adjacent = lines.neighbours(&range).map(as_neighbour);
        let around = [
            range.start().saturating_sub(GAP)..=range.start().saturating_sub(1),
            range.end().saturating_add(1)..=range.end().saturating_add(GAP),
        ];
        let (mut fit, mut any_near, mut all_near) = (0, false, true);
        for ((old, adjacent), around) in snippet.neighbours.iter().zip(&adjacent).zip(&around) {
            // A lone bracket is near everything.
            let is_telling = old.contains(char::is_alphanumeric);
            let is_near =
                old == adjacent || (is_telling && lines.lines(around).any(|(_, line)| is_as(line, old, path)));
            fit += u8::from(is_near) + u8::from(old == adjacent);
            any_near |= is_near && is_telling;
            all_near &= is_near || old.is_empty();
        }
        let has_a_neighbour = any_near || (in_own_file && all_near);
        let is_undisturbed = is_same_code && has_a_neighbour && (in_own_file || all_near);
        SnippetMatch { place: code.place(path, snippet.side, range), fit, in_own_file, has_a_neighbour, is_undisturbed }
    };
    occurrences(&lines, snippet, path).into_iter().map(weigh).collect()
}

/// Where all of a snippet's lines stand in order, and whether no code has come between them.
fn occurrences(lines: &Haystack, snippet: &Snippet, path: &str) -> Vec<(RangeInclusive<u32>, bool)> {
    let own_lines = snippet.text.lines().map(|line| without_comments(line, path)).filter(|line| !line.is_empty());
    let own_lines: Vec<String> = own_lines.collect();
    let verbatim = lines.find(&snippet.text).into_iter().filter(|found| found.whole || snippet.cut);
    let mut found: Vec<_> = verbatim.map(|found| (found.lines, true)).collect();
    if snippet.cut {
        found.iter_mut().for_each(|(range, _)| *range = *range.start()..=range.start().saturating_add(span(snippet)));
    } else if let Some(first) = own_lines.first() {
        for start in lines.find(first).into_iter().map(|found| *found.lines.start()).take(CANDIDATES) {
            let is_known = found.iter().any(|(range, _)| range.contains(&start));
            found.extend(line_by_line(lines, &own_lines, start, path).filter(|_| !is_known));
        }
    }
    found.sort_by_key(|(range, _)| range.start().abs_diff(snippet.start_line));
    found.truncate(CANDIDATES);
    found
}

/// Matches `own_lines` from `start` on, past comments and lines that were put between them.
fn line_by_line(lines: &Haystack, own_lines: &[String], start: u32, path: &str) -> Option<(RangeInclusive<u32>, bool)> {
    let (mut window, mut end, mut is_same_code) = (start..=start, start, true);
    for own in own_lines {
        end = lines.lines(&window).find(|(_, line)| is_as(line, own, path))?.0;
        let mut between = lines.lines(&window).take_while(|(number, _)| *number < end);
        is_same_code &= between.all(|(_, line)| without_comments(line, path).is_empty());
        window = end.saturating_add(1)..=end.saturating_add(GAP);
    }
    Some((start..=end, is_same_code))
}

/// Whether `line` is `old`, which has no whitespace, but for a comment.
fn is_as(line: &str, old: &str, path: &str) -> bool {
    let squeezed = squeeze(line);
    squeezed.strip_prefix(old).is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
        || as_neighbour(line) == old
        || without_comments(line, path) == old
}

/// Puts a snippet whose lines are gone next to a neighbour that remains, so that a report of the same defect in the
/// rewritten lines can be matched to it.
pub fn guess(code: &Code<'_>, snippet: &Snippet) -> Place {
    let (path, span) = (code.file_of(snippet).unwrap_or(&snippet.path), span(snippet));
    let lines = code.lines(path, snippet.side);
    let [above, below] = snippet.neighbours.each_ref().map(|neighbour| lines.find(neighbour));
    let after_above = above.iter().map(|found| (above.len(), found.lines.end().saturating_add(1)));
    let before_below =
        below.iter().map(|found| (below.len(), found.lines.start().saturating_sub(span.saturating_add(1)).max(1)));
    let best =
        after_above.chain(before_below).min_by_key(|(repeats, line)| (*repeats, line.abs_diff(snippet.start_line)));
    let start = best.map_or(snippet.start_line, |(_, line)| line);
    let place = code.place(path, snippet.side, start..=start.saturating_add(span));
    Place { code: snippet.text.clone(), changed: false, anchor: None, ..place }
}

fn span(snippet: &Snippet) -> u32 {
    snippet.end_line.saturating_sub(snippet.start_line)
}
