//! Counting how often bots have spoken to rolecall since a person last spoke, so that two bots
//! cannot keep each other talking.
//!
//! The count comes from the comments alone, and only from those before the one at hand. So runs
//! that overlap, and an event that is delivered again, all arrive at the same number.

use std::collections::HashSet;

use super::commanders::Commanders;
use super::error::PullError;
use super::trigger::CommandComment;
use crate::github::api::Comment;
use crate::github::publish::{PullComments, is_marked};

/// The turns that bots have had before the comment `id`.
pub async fn before(
    id: u64,
    comments: &PullComments,
    commanders: &mut Commanders<'_>,
) -> Result<usize, PullError> {
    let mut earlier: Vec<&Comment> = comments.all().collect();
    earlier.sort_by_key(|comment| (&comment.created_at, comment.id));
    if let Some(at) = earlier.iter().position(|comment| comment.id == id) {
        earlier.truncate(at);
    }
    let mut turns = HashSet::new();
    for comment in earlier.into_iter().rev() {
        // A bot can edit or delete what it said, and the answer to it still stands.
        turns.extend(answered_bot(comment, comments));
        let Some(user) = &comment.user else {
            continue;
        };
        if !user.is_bot() {
            // Under a person's token, our own comments have a person as their author.
            if !is_marked(comment.body()) && commanders.may_command(user).await? {
                break;
            }
        } else if is_turn(comment, comments) && commanders.may_command(user).await? {
            turns.insert(comment.id);
        }
    }
    turns.remove(&id);
    Ok(turns.len())
}

fn is_turn(comment: &Comment, comments: &PullComments) -> bool {
    CommandComment::of(comment, comment.path.is_some(), &comments.login)
        .is_ok_and(|command| command.may_be_ours(comments))
}

/// The id of the comment that `reply` answers, if that is a bot's or is gone.
fn answered_bot(reply: &Comment, comments: &PullComments) -> Option<u64> {
    let id = comments.reply_key(reply)?.split(':').next()?.parse().ok()?;
    match comments.all().find(|comment| comment.id == id) {
        Some(answered) if !answered.is_by_bot() || is_marked(answered.body()) => None,
        _ => Some(id),
    }
}
