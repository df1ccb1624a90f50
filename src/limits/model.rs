//! Limits on what a model's server sends, and on how long it is waited for.

use std::time::Duration;

use super::MIB;

/// The body of one reply. The largest output cap on offer, 128,000 tokens, comes to about half a MiB; signed reasoning
/// can repeat that several times over.
pub const REPLY_BYTES: usize = 4 * MIB;

/// How much of a server's own words an error quotes.
pub const QUOTED_BYTES: usize = 300;

pub const CONNECT: Duration = Duration::from_secs(10);

/// One request, unless the operator says otherwise. Providers drop an unstreamed request at about this age.
pub const REQUEST: Duration = Duration::from_secs(10 * 60);

/// Asking whether an Ollama is running, when nothing says that one should be.
pub const PROBE: Duration = Duration::from_secs(2);

/// Further tries after a rate limit or an outage, unless the operator says otherwise.
pub const RETRIES: u8 = 3;

/// The first wait before another try. Each is twice the last, plus jitter, so three come to about five seconds.
pub const FIRST_WAIT: Duration = Duration::from_millis(500);

/// The longest wait that is sat out. Rate limits count by the minute, so a longer hint means a quota of hours.
pub const LONGEST_WAIT: Duration = Duration::from_secs(90);

/// For this long after a call has used up its retries, others get one try each: a change of a hundred groups should not
/// sit through the same outage a hundred times.
pub const OUTAGE: Duration = Duration::from_secs(15);

/// The smallest window that holds a persona, its tools and some of a change.
pub const SMALLEST_WINDOW: u64 = 2048;

/// The few words that `rolecall doctor` asks a model for, with every try and the time that a server takes to load it.
pub const CHECK: Duration = Duration::from_secs(60);
