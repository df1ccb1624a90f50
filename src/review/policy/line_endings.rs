//! A file whose line endings have changed, which git shows as if it had been written anew.

use crate::git::diff::{Content, Ending, FileDiff, Hunk, LineKind};
use crate::git::{GitError, Repository};

/// Fewer lines with a new ending cost little, and the model may as well see which they are.
const MANY_LINES: usize = 20;

/// Leaves in `file` only the edits that are more than a change of endings.
pub async fn leave_out(file: &mut FileDiff, repository: &Repository) -> Result<(), GitError> {
    let crlf_lines = file
        .lines()
        .filter(|line| line.ending == Ending::CrLf)
        .count();
    let may_have_many = match file.content {
        Content::Text => crlf_lines >= MANY_LINES,
        // It may be the new endings that made its diff too large.
        Content::TooLarge => true,
        _ => false,
    };
    if !may_have_many || file.old.is_none() || file.new.is_none() {
        return Ok(());
    }
    let old = repository.content(file.old.as_ref()).await?;
    let new = repository.content(file.new.as_ref()).await?;
    let (Some(old), Some(new)) = (old, new) else {
        return Ok(());
    };
    let old = String::from_utf8_lossy(&old);
    let new = String::from_utf8_lossy(&new);
    let Some(ending) = new_ending(&old, &new) else {
        return Ok(());
    };
    let edits = repository
        .diff_texts(file, &with_lf(&old), &with_lf(&new))
        .await?;
    if let Some(edits) = edits
        && (file.content == Content::TooLarge
            || added_lines(&edits) + MANY_LINES <= added_lines(&file.hunks))
    {
        file.content = Content::NewEndings(ending);
        file.hunks = edits;
    }
    Ok(())
}

/// The ending that `new` has more of than `old`, at the cost of the other.
fn new_ending(old: &str, new: &str) -> Option<Ending> {
    let [old_lf, old_crlf] = count_endings(old);
    let [new_lf, new_crlf] = count_endings(new);
    if new_lf > old_lf && new_crlf < old_crlf {
        Some(Ending::Lf)
    } else if new_crlf > old_crlf && new_lf < old_lf {
        Some(Ending::CrLf)
    } else {
        None
    }
}

fn count_endings(text: &str) -> [usize; 2] {
    let crlf = text.matches("\r\n").count();
    [text.matches('\n').count() - crlf, crlf]
}

fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

fn added_lines(hunks: &[Hunk]) -> usize {
    let lines = hunks.iter().flat_map(|hunk| &hunk.lines);
    lines.filter(|line| line.kind == LineKind::Added).count()
}
