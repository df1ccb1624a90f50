//! Config.

pub mod mcp;
pub mod models;
pub mod server;
