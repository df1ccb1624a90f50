//! Limits on a change, and on what a persona reads and writes.

/// Short enough for Windows once the repository's own path is put in front.
pub const REPORT_PATH_BYTES: usize = 160;
pub const REPORT_PATH_DEPTH: usize = 6;
