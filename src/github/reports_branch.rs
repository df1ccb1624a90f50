//! The reports branch.
