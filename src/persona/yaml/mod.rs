//! YAML as a tree that remembers where each value was written, so that an error can point at it.

mod de;
mod diagnostic;
mod node;
mod parse;
mod pasted;

pub use de::{read_optional, read_with};
pub use diagnostic::{Diagnostic, Document, Notice};
pub use node::{Field, Node, Value, Word};
pub use parse::{ParseError, parse};
