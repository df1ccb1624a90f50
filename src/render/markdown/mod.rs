//! The report, the pull request's comment, and the replies, in GitHub's Markdown.

mod blocks;
mod findings;
mod fit;
mod layout;
mod patch;
mod replies;
mod review;
mod rule;
mod thread;
mod ticks;
mod writer;

pub use replies::{answer, fix, is_fix, plan, roles};
pub(super) use review::persona;
pub use review::{comment, report};
pub use rule::remembered;
pub use thread::{read_thread, thread};
pub use ticks::carry_ticks;
pub(super) use writer::url_path;
