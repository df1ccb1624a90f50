//! What a careful reviewer would open before judging a change, found by general rules, ranked and capped.

mod evidence;

pub use evidence::{Evidence, read_sarif};
