//! The operator's server settings.
