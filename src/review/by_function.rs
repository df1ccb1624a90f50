//! A change as a small model is shown it: one changed function at a time, with little around it.

use std::ops::Range;
use std::sync::Arc;

use crate::agent::prompt::fence;
use crate::change::Change;
use crate::context::{DefinitionKind, SourceFile, definition, is_preamble};
use crate::diff::{Content, FileDiff, Line, LineKind, Piece, Side};
use crate::limits::model::{FUNCTION_BYTES, WHOLE_FUNCTION_LINES};

/// A group for each function. A rename or a change of mode has no lines to judge, and goes with the group before it.
pub fn groups(files: &[FileDiff], pieces: &[Piece]) -> Vec<Vec<Piece>> {
    let parts: Vec<Piece> = pieces.iter().flat_map(|piece| split(files, piece)).collect();
    parts.chunk_by(|_, next| next.lines.is_empty()).map(<[Piece]>::to_vec).collect()
}

/// Each function that `pieces` change, fenced.
pub async fn show(change: &Change, pieces: &[Piece]) -> Arc<[String]> {
    let mut functions = Vec::new();
    for part in pieces.iter().flat_map(|piece| split(&change.diff.files, piece)) {
        functions.extend(show_part(change, &part).await.map(|text| fence("code", &text)));
    }
    functions.into()
}

fn split(files: &[FileDiff], piece: &Piece) -> Vec<Piece> {
    functions(piece.lines(files)).into_iter().flat_map(|lines| within_limit(files, piece.part(files, lines))).collect()
}

fn within_limit(files: &[FileDiff], part: Piece) -> Vec<Piece> {
    match part.halves(files).filter(|_| part.bytes > FUNCTION_BYTES) {
        Some(halves) => halves.into_iter().flat_map(|half| within_limit(files, half)).collect(),
        None => vec![part],
    }
}

/// Cuts `lines` where a function starts, but leaves no part without a change.
fn functions(lines: &[Line]) -> Vec<Range<usize>> {
    let has_change = |lines: &[Line]| lines.iter().any(Line::is_change);
    let starts_function = |line: &Line| {
        line.kind != LineKind::Removed
            && definition(&line.text).is_some_and(|(_, kind)| kind == DefinitionKind::Function)
    };
    let (mut parts, mut start) = (Vec::new(), 0);
    for (at, header) in lines.iter().enumerate().filter(|(_, line)| starts_function(line)) {
        // Its comment and attributes belong to it, and so do the lines that it replaces.
        let leads = |line: &&Line| match line.kind {
            LineKind::Removed => header.kind == LineKind::Added,
            _ => is_preamble(&line.text),
        };
        let cut = at - lines[start..at].iter().rev().take_while(leads).count();
        if has_change(&lines[start..cut]) && has_change(&lines[cut..]) {
            parts.push(start..cut);
            start = cut;
        }
    }
    parts.push(start..lines.len());
    parts
}

/// The part, with the rest of its function if that is short. Line numbers would take a quarter of the reading time.
async fn show_part(change: &Change, part: &Piece) -> Option<String> {
    let (file, lines) = (&change.diff.files[part.file], part.lines(&change.diff.files));
    let (first, changed, last) = (lines.first()?, lines.iter().find(|line| line.is_change())?, lines.last()?);
    let head = change.code([file.path.clone()].into()).await.lines(&file.path, Side::Head);
    let source = SourceFile::new(head.text(&(1..=u32::MAX)));
    let index = |line: &Line| (line.new as usize).saturating_sub(1);
    let header = source.enclosing(index(changed)).filter(|_| file.content == Content::Text);
    let function = header.map(|header| source.block(header)).filter(|block| block.len() <= WHOLE_FUNCTION_LINES);
    let unchanged = |at: usize| format!(" {}\n", source.line(at));

    let mut text = format!("{}\n", file.path);
    match &function {
        Some(function) => text.extend((function.start..index(first)).map(unchanged)),
        None => text.extend(header.filter(|header| *header < index(first)).map(|at| unchanged(at) + " ...\n")),
    }
    text.extend(lines.iter().map(|line| format!("{}{}\n", line.kind.marker(), line.text)));
    let after = index(last) + usize::from(last.kind != LineKind::Removed);
    text.extend((after..function.map_or(0, |function| function.end)).map(unchanged));
    Some(text)
}
