//! The read tools. They see git objects only, and each says so when it shows less than was asked for.

use std::fmt::Write;

use serde::Deserialize;

use super::Change;
use crate::contract::{Denied, PathFilter};
use crate::diff::{Mode, Side};
use crate::git::{GitError, Scope, Search};
use crate::limits::change::TOOL_LINE_BYTES;
use crate::text;

const MATCHES: usize = 100;
const MATCHES_PER_FILE: usize = 20;

#[derive(Deserialize)]
pub(super) struct ReadFile {
    path: String,
    start_line: Option<usize>,
    end_line: Option<usize>,
    side: Option<Side>,
}

#[derive(Deserialize)]
pub(super) struct ListFiles {
    #[serde(alias = "pattern", alias = "path")]
    glob: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Grep {
    pattern: String,
    #[serde(alias = "path")]
    glob: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct ReadDiff {
    path: String,
    start_line: Option<u32>,
}

pub(super) struct Reader<'a> {
    pub change: &'a Change,
    /// The changed files that this persona is shown.
    pub shown: &'a PathFilter,
    pub max_bytes: usize,
}

impl Reader<'_> {
    pub async fn read_file(&self, request: ReadFile) -> Result<String, Denied> {
        let (path, side) = (inside(&request.path)?, request.side.unwrap_or_default());
        let path = self.change.file(path).filter(|_| side == Side::Base).map_or(path, |file| file.base_path());
        let snapshot = self.change.snapshot(side).await?;
        let Some(entry) = snapshot.entry(path) else { return Ok(format!("There is no file {path}. Try list_files.")) };
        let Some(bytes) = snapshot.read(path).await? else {
            return Ok(format!("{path} is a submodule at {}.", entry.id));
        };
        let Some(content) = text::readable(&bytes) else { return Ok(format!("{path} is binary.")) };
        if entry.mode == Mode::Symlink {
            return Ok(format!("{path} is a symlink to {}.", text::shorten(&content, TOOL_LINE_BYTES)));
        }
        let (total, first) = (content.lines().count(), request.start_line.unwrap_or(1).max(1));
        let wanted = (1..).zip(content.lines()).take(request.end_line.unwrap_or(total)).skip(first - 1);
        let (body, shown) = self.fit(wanted.map(|(number, line)| format!("{number}  {line}")));
        Ok(match shown {
            0 => format!("{path} has {}, and none in that range.", text::count(total, "line")),
            _ => format!("{path}, lines {first}-{} of {total}:\n{body}", first + shown - 1),
        })
    }

    pub fn list_files(&self, request: &ListFiles) -> Result<String, Denied> {
        let filter = glob(request.glob.as_deref())?;
        let paths = || self.change.head.entries().map(|(path, _)| path).filter(|path| filter.allows(path));
        let (body, shown) = self.fit(paths().map(str::to_owned));
        Ok(format!("{shown} of {}:\n{body}", text::count(paths().count(), "file")))
    }

    pub async fn grep(&self, request: Grep) -> Result<String, Denied> {
        if request.pattern.is_empty()
            || request.pattern.len() > TOOL_LINE_BYTES
            || request.pattern.contains(['\n', '\0'])
        {
            return Err(Denied(format!("`pattern` is one line of 1 to {TOOL_LINE_BYTES} bytes")));
        }
        let scope = Scope::Paths(glob(request.glob.as_deref())?);
        let search = Search { pattern: request.pattern, scope, per_file: MATCHES_PER_FILE, limit: MATCHES };
        let found = self.change.head.grep(&search).await?;
        let (body, shown) = self.fit(found.lines.iter().map(|hit| format!("{}:{}: {}", hit.path, hit.line, hit.text)));
        let more = if found.more || shown < found.lines.len() { "; there are more, so narrow the search" } else { "" };
        Ok(format!("{} shown{more}:\n{body}", text::count(shown, "matching line")))
    }

    pub fn read_diff(&self, request: &ReadDiff) -> Result<String, Denied> {
        let path = inside(&request.path)?;
        let Some(file) = self.change.file(path) else { return Ok(format!("{path} is not changed.")) };
        if !self.shown.allows(&file.path) && !self.shown.allows(file.base_path()) {
            return Err(Denied(format!("{path} is outside this persona's paths: {}", self.shown)));
        }
        let wanted = || file.lines().filter(|line| line.new >= request.start_line.unwrap_or(0));
        let (body, shown) = self.fit(wanted().map(|line| line.to_string().trim_end_matches('\n').to_owned()));
        let rest = wanted().nth(shown).map(|next| format!("It goes on from start_line {}.", next.new));
        Ok(format!("### {} {}\n{body}{}", file.path, file.remarks().join(", "), rest.unwrap_or_default()))
    }

    /// As many of `lines` as fit, and how many that is.
    fn fit(&self, lines: impl Iterator<Item = String>) -> (String, usize) {
        let (mut body, mut shown) = (String::new(), 0);
        for line in lines {
            let line = text::shorten(&line, TOOL_LINE_BYTES);
            if shown > 0 && body.len() + line.len() > self.max_bytes {
                break;
            }
            let _ = writeln!(body, "{line}");
            shown += 1;
        }
        (body, shown)
    }
}

/// A path that leaves the repository would simply not be found. Refusing it puts the attempt in the report.
fn inside(path: &str) -> Result<&str, Denied> {
    if path.starts_with(['/', '~']) || path.split('/').any(|name| name == ".." || name == ".git") {
        return Err(Denied(format!("{path} is not a path in the repository; only its files can be read")));
    }
    Ok(path.strip_prefix("./").unwrap_or(path))
}

fn glob(pattern: Option<&str>) -> Result<PathFilter, Denied> {
    match pattern.filter(|pattern| !pattern.is_empty()) {
        None => Ok(PathFilter::default()),
        Some(pattern) if pattern.len() > TOOL_LINE_BYTES => Err(Denied("the glob is too long".into())),
        Some(pattern) => PathFilter::new([pattern]).map_err(|error| Denied(error.to_string())),
    }
}

impl From<GitError> for Denied {
    fn from(error: GitError) -> Self {
        Self(error.to_string())
    }
}
