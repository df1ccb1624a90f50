//! Every limit on input, with where it comes from. `docs/limits.md` lists them for users.

pub mod change;
pub mod github;
#[cfg(feature = "local")]
pub mod local;
pub mod mcp;
pub mod model;
pub mod persona;
pub mod render;
pub mod server;

pub const KIB: usize = 1024;
pub const MIB: usize = 1024 * KIB;
