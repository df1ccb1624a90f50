//! The operator's models settings.
