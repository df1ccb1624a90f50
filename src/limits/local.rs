//! Limits of the model inside the binary.

use std::time::Duration;

use super::MIB;

/// The most tokens of prompt and reply together, whatever a model was trained for. Beyond it a CPU spends most of its
/// time on attention, and a small model loses the thread.
pub const MAX_WINDOW: usize = 16_384;

/// The window assumed of a model that has not been downloaded: that of the smallest default.
pub const ASSUMED_WINDOW: usize = 8_192;

/// The window is not cut below this to save memory. A persona's prompt and its tools would leave no room for a change.
pub const MIN_WINDOW: usize = 4_096;

/// The cap on one reply: two to three minutes of writing on two cores.
pub const REPLY_TOKENS: u64 = 1_024;

/// The hub's description of a repository. The largest list a few thousand files, in well under a megabyte.
pub const MAX_LISTING_BYTES: usize = 8 * MIB;

/// Connecting to the hub.
pub const CONNECT: Duration = Duration::from_secs(15);

/// The hub's description of a repository, and each pause in a file that has begun to arrive.
pub const STALL_TIMEOUT: Duration = Duration::from_secs(30);

/// The start of a file. A mirror may fetch all of it before it answers.
pub const FIRST_BYTE: Duration = Duration::from_secs(300);

/// How likely yes must be, against no, for a finding to pass its second look. On the tuning cases, SmolLM2-1.7B gave
/// false claims up to 0.88, depending on how it was asked.
pub const LEAST_YES: f32 = 0.9;
