//! A model inside the binary.
