//! Small helpers that any folder may use, and every limit on input. It does not know what a review
//! is.

pub mod filter;
pub mod http;
pub mod iter;
pub mod json_schema;
pub mod limits;
pub mod machine_made;
pub mod secrets;
pub mod short_hash;
pub mod signals;
pub mod sync;
pub mod text;
pub mod vendored;
