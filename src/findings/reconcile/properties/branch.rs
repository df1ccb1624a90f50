//! A pull request's files, the pushes that change them, and their diff, all in memory.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::git::diff::{Content, Ending, Entry, FileDiff, Hunk, Line, LineKind, Mode, ObjectId};
use crate::util::text;

pub type FileLines = BTreeMap<String, Vec<String>>;

const CONTEXT_LINES: usize = 3;

pub fn first_tree() -> FileLines {
    let mut tree = FileLines::new();
    for name in ["a", "b"] {
        let lines = (0..10).map(|line| format!("{name}_step({line})"));
        tree.insert(format!("{name}.py"), lines.collect());
    }
    tree
}

pub fn is_defect(line: &str) -> bool {
    line.starts_with("defect_")
}

pub fn id_of(tree: &FileLines) -> ObjectId {
    ObjectId::parse(&text::digest(
        tree.iter()
            .flat_map(|(path, lines)| std::iter::once(path).chain(lines)),
    ))
    .unwrap()
}

/// One random edit. `serial` makes what it adds differ from all that came before, unless it copies
/// a defect on purpose.
pub fn edit(tree: &mut FileLines, rng: &mut Rng, serial: usize) {
    let paths: Vec<String> = tree.keys().cloned().collect();
    let defects: Vec<String> = tree
        .values()
        .flatten()
        .filter(|line| is_defect(line))
        .cloned()
        .collect();
    let path = rng.choice(&paths).unwrap().clone();
    let other = rng.choice(&paths).unwrap().clone();
    let lines = tree.get_mut(&path).unwrap();
    let gap = rng.usize(..=lines.len());
    let defect = rng.choice(
        (0..lines.len())
            .filter(|at| is_defect(&lines[*at]))
            .collect::<Vec<_>>(),
    );
    match (rng.u8(..13), defect) {
        (0..=2, _) => lines.insert(gap, format!("defect_{serial}(input)")),
        (3, _) => lines.insert(
            gap,
            rng.choice(defects)
                .unwrap_or_else(|| format!("defect_{serial}(input)")),
        ),
        (4, Some(at)) => _ = lines.remove(at),
        (5, Some(at)) => lines[at] = format!("defect_{serial}(input)"),
        (6, Some(at)) => lines.insert(at + rng.usize(..2), format!("# note {serial}")),
        (7, Some(at)) if !lines[at].contains('#') => lines[at].push_str("  # ok"),
        (8, Some(at)) => {
            let line = lines.remove(at);
            let target = tree.get_mut(&other).unwrap();
            target.insert(rng.usize(..=target.len()), line);
        }
        (9, _) => {
            let renamed = tree.remove(&path).unwrap();
            tree.insert(format!("renamed_{serial}.py"), renamed);
        }
        (10, _) if paths.len() > 1 => _ = tree.remove(&path),
        (11, _) => {
            let new = [
                format!("begin_{serial}()"),
                format!("defect_{serial}(input)"),
                format!("end_{serial}()"),
            ];
            tree.insert(format!("new_{serial}.py"), new.into());
        }
        _ => lines.insert(gap, format!("harmless_{serial}()")),
    }
}

/// As git gives it: a file that has lost its name and kept most of its lines was renamed.
pub fn diff(base: &FileLines, head: &FileLines) -> Vec<FileDiff> {
    let mut gone: Vec<&String> = base
        .keys()
        .filter(|path| !head.contains_key(*path))
        .collect();
    let mut files = Vec::new();
    for (path, new) in head {
        let alike = gone.iter().position(|old| {
            2 * base[*old].iter().filter(|line| new.contains(line)).count() > new.len()
        });
        let renamed_from = match alike {
            Some(at) if !base.contains_key(path) => Some(gone.remove(at)),
            _ => None,
        };
        let old = base.get(renamed_from.unwrap_or(path));
        if old != Some(new) || renamed_from.is_some() {
            files.push(FileDiff {
                renamed_from: renamed_from.cloned(),
                ..file_diff(path, old, Some(new))
            });
        }
    }
    files.extend(
        gone.into_iter()
            .map(|path| file_diff(path, base.get(path), None)),
    );
    files
}

fn file_diff(path: &str, old: Option<&Vec<String>>, new: Option<&Vec<String>>) -> FileDiff {
    let entry = Entry {
        mode: Mode::File,
        id: ObjectId::parse(&"0".repeat(40)).unwrap(),
    };
    let lines = align(
        old.map_or(&[], Vec::as_slice),
        new.map_or(&[], Vec::as_slice),
    );
    let shown: Vec<usize> = (0..lines.len())
        .filter(|at| is_near_a_change(&lines, *at))
        .collect();
    let mut hunks = Vec::new();
    for run in shown.chunk_by(|a, b| a + 1 == *b) {
        hunks.push(Hunk {
            heading: String::new(),
            lines: run.iter().map(|at| lines[*at].clone()).collect(),
        });
    }
    FileDiff {
        path: path.to_owned(),
        renamed_from: None,
        old: old.and(Some(entry.clone())),
        new: new.and(Some(entry)),
        content: Content::Text,
        new_endings: None,
        hunks,
    }
}

fn is_near_a_change(lines: &[Line], at: usize) -> bool {
    let around = &lines[at.saturating_sub(CONTEXT_LINES)..lines.len().min(at + CONTEXT_LINES + 1)];
    around.iter().any(|line| line.kind != LineKind::Context)
}

/// Keeps each old line that comes up again further on in the new ones.
fn align(old: &[String], new: &[String]) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut from = 0;
    let mut to = 0;
    while from < old.len() || to < new.len() {
        let (kind, text) = match (old.get(from), new.get(to)) {
            (Some(old), Some(new)) if old == new => (LineKind::Context, old),
            (Some(old), _) if !new[to..].contains(old) => (LineKind::Removed, old),
            _ => (LineKind::Added, &new[to]),
        };
        lines.push(Line {
            kind,
            old: from as u32 + 1,
            new: to as u32 + 1,
            text: text.clone(),
            ending: Ending::Lf,
        });
        from += usize::from(kind != LineKind::Added);
        to += usize::from(kind != LineKind::Removed);
    }
    lines
}
