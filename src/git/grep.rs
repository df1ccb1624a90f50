//! Searching a snapshot.

use std::ops::ControlFlow;

use super::{GitError, Snapshot};
use crate::contract::PathFilter;
use crate::diff::{display_path, is_escaped};
use crate::limits::change::{GREP_DEADLINE, TOOL_LINE_BYTES};
use crate::text;

/// Up to this many files are named to git. Beyond it, git searches everything and the rest is filtered out here.
const NAMED_FILES: usize = 100;

#[derive(Clone, Debug)]
pub struct Search {
    /// Regular expressions, of which any may match.
    pub patterns: Vec<String>,

    pub paths: PathFilter,
    pub per_file: usize,
    pub limit: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Matches {
    pub lines: Vec<Match>,
    /// A limit left some out.
    pub more: bool,
}

#[derive(Clone, Debug)]
pub struct Match {
    pub path: String,
    pub line: u32,
    pub text: String,
}

impl Snapshot {
    pub async fn grep(&self, search: &Search) -> Result<Matches, GitError> {
        // PCRE is the faster dialect and the one that models write, but git can be built without it.
        match self.grep_with(search, "-P").await {
            Err(GitError::Failed { message, .. }) if message.contains("USE_LIBPCRE") => {
                self.grep_with(search, "-E").await
            }
            result => result,
        }
    }

    async fn grep_with(&self, search: &Search, dialect: &str) -> Result<Matches, GitError> {
        let mut matches = Matches::default();
        let allowed = self.entries().map(|(path, _)| path).filter(|path| search.paths.allows(path));
        let mut named: Vec<&str> = allowed.take(NAMED_FILES + 1).collect();
        if named.is_empty() || search.patterns.is_empty() {
            return Ok(matches);
        }
        if named.len() > NAMED_FILES || named.iter().any(|path| is_escaped(path)) {
            named.clear();
        }
        let git = self.repository.git("grep").args(["-n", "-z", "-I", dialect, "-f", "-"]);
        let git = git.args([self.id().as_str(), "--"]).args(named).input(search.patterns.join("\n").into_bytes());
        // A match is `ID:PATH\0LINE\0TEXT\n`.
        let (mut path, mut line, mut in_file) = (None, None, 0);
        let git = git.deadline(GREP_DEADLINE).one_is_success();
        git.read(0, |piece| {
            let field = &piece[..piece.len().saturating_sub(1)];
            match (path.take(), line.take()) {
                (None, _) => path = Some(display_path(field.get(self.id().as_str().len() + 1..).unwrap_or_default())),
                (known, None) => {
                    (path, line) = (known, Some(String::from_utf8_lossy(field).parse().unwrap_or_default()));
                    return Ok(ControlFlow::Continue(b'\n'));
                }
                (Some(path), Some(line)) if search.paths.allows(&path) => {
                    in_file = if matches.lines.last().is_some_and(|last| last.path == path) { in_file + 1 } else { 1 };
                    let full = matches.lines.len() >= search.limit;
                    matches.more |= full || in_file > search.per_file;
                    if full {
                        return Ok(ControlFlow::Break(()));
                    }
                    if in_file <= search.per_file {
                        let text = text::shorten(String::from_utf8_lossy(field).trim_end(), TOOL_LINE_BYTES).into();
                        matches.lines.push(Match { path, line, text });
                    }
                }
                (Some(_), Some(_)) => {}
            }
            Ok(ControlFlow::Continue(0))
        })
        .await?;
        Ok(matches)
    }
}
