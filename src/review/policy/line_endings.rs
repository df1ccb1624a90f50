//! A file whose line endings have changed, which git shows as if it had been written anew.

use crate::git::diff::{Content, Ending, FileDiff, Hunk, Line, LineKind, NewEndings};
use crate::git::{GitError, Repository};
use crate::util::text;

/// Fewer lines with a new ending cost little, and the model may as well see which they are.
const MANY_LINES: usize = 20;
const ENDINGS: [&str; 3] = ["LF", "CRLF", "CR"];

pub fn has_many_crlf(files: &[FileDiff]) -> bool {
    let lines = files.iter().flat_map(FileDiff::lines);
    lines.filter(|line| line.ending == Ending::CrLf).count() >= MANY_LINES
}

/// Leaves in `file` only the edits that are more than a change of endings. `is_common` says that
/// the whole change [has many](has_many_crlf), so that short files are worth it too. The limit on a
/// whole change has not counted a diff that was too large, so its edits have to fit in `room` bytes.
pub async fn leave_out(
    file: &mut FileDiff,
    is_common: bool,
    room: &mut usize,
    repository: &Repository,
) -> Result<(), GitError> {
    let may_have_any = match file.content {
        Content::Text => is_common && file.lines().any(|line| line.ending == Ending::CrLf),
        // It may be the new endings that made a diff too large.
        Content::Decoded | Content::TooLarge => true,
        _ => false,
    };
    if !may_have_any || file.old.is_none() || file.new.is_none() {
        return Ok(());
    }
    let old = repository.content(file.old.as_ref()).await?;
    let new = repository.content(file.new.as_ref()).await?;
    let (Some(old), Some(new)) = (old, new) else {
        return Ok(());
    };
    let before = count_endings(&text::decode(&old));
    let after = count_endings(&text::decode(&new));
    let Some(endings) = new_endings(before, after) else {
        return Ok(());
    };
    // Otherwise the bytes are compared, since two characters that are not UTF-8 would decode alike.
    let [old, new] = [old, new].map(|bytes| match file.content {
        Content::Decoded => without_crlf(text::readable(&bytes).unwrap_or_default().as_bytes()),
        _ => without_crlf(&bytes),
    });
    let Some(edits) = repository.diff_texts(file, &old, &new).await? else {
        return Ok(());
    };
    if file.content == Content::TooLarge {
        let lines = edits.iter().flat_map(|hunk| &hunk.lines);
        let bytes: usize = lines.map(Line::shown_bytes).sum();
        if bytes > *room || old.contains(&0) || new.contains(&0) {
            return Ok(());
        }
        *room -= bytes;
        file.content = Content::Text;
    } else if file.content == Content::Text && added_lines(&edits) >= added_lines(&file.hunks) {
        return Ok(());
    }
    file.hunks = edits;
    file.new_endings = Some(endings);
    file.split_data_lines();
    Ok(())
}

/// From the number of each of the [`ENDINGS`]. It takes many lines, or all that had the old ending.
fn new_endings(before: [usize; 3], after: [usize; 3]) -> Option<NewEndings> {
    let lost = [0, 1, 2].map(|kind| before[kind].saturating_sub(after[kind]));
    let gained = [0, 1, 2].map(|kind| after[kind].saturating_sub(before[kind]));
    let from = (0..ENDINGS.len()).max_by_key(|kind| lost[*kind])?;
    let to = (0..ENDINGS.len()).max_by_key(|kind| gained[*kind])?;
    let changed = lost[from].min(gained[to]);
    let is_worth_telling = changed >= MANY_LINES || (changed > 0 && after[from] == 0);
    is_worth_telling.then_some(NewEndings {
        from: ENDINGS[from],
        to: ENDINGS[to],
    })
}

fn count_endings(text: &str) -> [usize; 3] {
    let crlf = text.matches("\r\n").count();
    let lf = text.matches('\n').count() - crlf;
    [lf, crlf, text.matches('\r').count() - crlf]
}

fn without_crlf(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(words) => plain.extend(words.iter().chain(b"\n")),
            None => plain.extend(line),
        }
    }
    plain
}

fn added_lines(hunks: &[Hunk]) -> usize {
    let lines = hunks.iter().flat_map(|hunk| &hunk.lines);
    lines.filter(|line| line.kind == LineKind::Added).count()
}
