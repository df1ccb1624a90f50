//! Lines as a model is shown them, in a diff or in a whole file. The two agree, so a quote of one
//! is found in the other.

use std::fmt;

use super::notebook::{Notebook, is_notebook};
use super::{Content, Ending, FileDiff, Hunk, Line, LineKind, Mode, NewEndings, extension};
use crate::util::limits::change::{DATA_LINE_BYTES, GROUP_BYTES};
use crate::util::text;

/// Formats that programs often write as a single line.
const DATA_EXTENSIONS: [&str; 11] = [
    "json", "jsonl", "ndjson", "geojson", "topojson", "har", "csv", "tsv", "svg", "xml", "gltf",
];
const NO_NEWLINE: &str = "\\ no newline at end of file\n";

/// Each line of a whole file with its number, or `None` for a binary file. Several may share a
/// number.
pub fn numbered_lines(path: &str, bytes: &[u8]) -> Option<Vec<(u32, String)>> {
    if is_notebook(path)
        && let Some(notebook) = Notebook::parse(bytes)
    {
        return Some(notebook.into_lines());
    }
    let text = text::readable(bytes)?;
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        for part in parts(path, line) {
            lines.push((number, part.to_owned()));
        }
    }
    Some(lines)
}

/// A line of code stays whole. One of data is cut after a comma where it has one.
fn parts<'a>(path: &str, mut line: &'a str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let is_split = line.len() > GROUP_BYTES && DATA_EXTENSIONS.contains(&extension(path).as_str());
    while is_split && line.len() > DATA_LINE_BYTES {
        let most = text::prefix(line, DATA_LINE_BYTES);
        let (part, rest) = line.split_at(most.rfind(',').map_or(most.len(), |comma| comma + 1));
        parts.push(part);
        line = rest;
    }
    parts.push(line);
    parts
}

impl FileDiff {
    /// Turns each very long line of a data file into several under the same number.
    pub fn split_data_lines(&mut self) {
        for hunk in &mut self.hunks {
            if hunk.lines.iter().all(|line| line.text.len() <= GROUP_BYTES) {
                continue;
            }
            let mut split = Vec::new();
            for line in &hunk.lines {
                for part in parts(&self.path, &line.text) {
                    split.push(Line {
                        text: part.to_owned(),
                        ending: Ending::Lf,
                        ..*line
                    });
                }
                if let Some(last) = split.last_mut() {
                    last.ending = line.ending;
                }
            }
            hunk.lines = split;
        }
    }

    /// Whether any line of this kind ends in CRLF. `None` if there is no such line.
    fn has_crlf(&self, kind: LineKind) -> Option<bool> {
        let mut lines = self.lines().filter(|line| line.kind == kind).peekable();
        lines.peek()?;
        Some(lines.any(|line| line.ending == Ending::CrLf))
    }

    fn change_of_endings(&self) -> Option<NewEndings> {
        let before = self.has_crlf(LineKind::Removed);
        let (from, to) = match (before, self.has_crlf(LineKind::Added)) {
            (Some(true), Some(false)) => ("CRLF", "LF"),
            (Some(false), Some(true)) => ("LF", "CRLF"),
            _ => return self.new_endings,
        };
        Some(NewEndings { from, to })
    }

    /// What happened to the file, apart from its lines.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if let Some(old) = &self.renamed_from {
            remarks.push(format!("renamed from {old}"));
        }
        match (
            self.old.as_ref().map(|entry| entry.mode),
            self.new.as_ref().map(|entry| entry.mode),
        ) {
            (None, Some(mode)) => remarks.push(format!("new {}", noun(mode))),
            (Some(mode), None) => remarks.push(format!("deleted {}", noun(mode))),
            (Some(old), Some(new)) if old != new => {
                remarks.push(format!("{} becomes {}", noun(old), noun(new)))
            }
            (_, Some(mode)) if !mode.is_file() => remarks.push(noun(mode).to_owned()),
            _ => {}
        }
        if let Some(change) = self.change_of_endings() {
            remarks.push(format!("line endings go {change}"));
        }
        if self.has_replacement_character() {
            remarks.push("\u{fffd} may stand for bytes that are not UTF-8".into());
        }
        match self.content {
            Content::Text => {}
            Content::Decoded => remarks.push("not plain text to git, shown decoded".into()),
            Content::Notebook => remarks.push("the cells' source, without outputs".into()),
            Content::Shortened { is_cut } => {
                remarks.push("without checksums and lists of builds".into());
                remarks.extend(is_cut.then(|| "only the start, and each new host".into()));
            }
            Content::Binary => remarks.push("binary".into()),
            Content::TooLarge => remarks.push("too large to show".into()),
        }
        remarks
    }
}

fn noun(mode: Mode) -> &'static str {
    match mode {
        Mode::File => "file",
        Mode::Executable => "executable file",
        Mode::Symlink => "symlink",
        Mode::Submodule => "submodule",
    }
}

impl fmt::Display for FileDiff {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.remarks().as_slice() {
            [] => writeln!(formatter, "### {}", self.path)?,
            remarks => writeln!(formatter, "### {} ({})", self.path, remarks.join(", "))?,
        }
        self.hunks.iter().try_for_each(|hunk| hunk.fmt(formatter))
    }
}

impl fmt::Display for Hunk {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "{}", format!("@@ {}", self.heading).trim_end())?;
        self.lines.iter().try_for_each(|line| line.fmt(formatter))
    }
}

impl Line {
    /// The number that it is shown with: the base's for a removed line, else the head's.
    pub fn shown_number(&self) -> u32 {
        if self.kind == LineKind::Removed {
            self.old
        } else {
            self.new
        }
    }

    /// Never less than the length of its `Display`.
    pub fn shown_bytes(&self) -> usize {
        let digits = self.shown_number().checked_ilog10().unwrap_or(0) as usize + 1;
        let note = if self.ending == Ending::None {
            NO_NEWLINE.len()
        } else {
            0
        };
        self.text.len() + digits + " +\n".len() + note
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            formatter,
            "{} {}{}",
            self.shown_number(),
            self.kind.marker(),
            self.text
        )?;
        if self.ending == Ending::None {
            formatter.write_str(NO_NEWLINE)?;
        }
        Ok(())
    }
}
