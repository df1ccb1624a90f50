//! The App.
