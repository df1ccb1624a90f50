//! The operator's mcp settings.
