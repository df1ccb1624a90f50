//! The only user of the git binary, and a diff as data. It knows nothing of personas, models,
//! findings or GitHub's API.
//!
//! - A [`Checkout`] is the user's own repository, which is only ever read.
//! - A [`Repository`] is a bare one of our own. All content is read through it, so the user's
//!   config and hooks and the change's `.gitattributes` have no say in what a review sees.
//! - A [`Snapshot`] is the files of one commit or tree, to read, search or compare.
//! - [`diff`] is what a comparison yields: files, hunks and lines. It runs no git.

mod attributes;
mod blobs;
mod branch;
mod checkout;
mod compare;
mod default_branch;
pub mod diff;
mod error;
mod fetch;
mod grep;
mod history;
mod lfs;
mod omitted;
mod private_files;
mod process;
mod repository;
mod snapshot;
mod target;
mod tree;
mod uncommitted;

pub use attributes::Attributes;
pub use checkout::{Checkout, CheckoutFiles};
pub use error::GitError;
pub use grep::{Match, Scope, Search};
pub use history::merge_base;
pub use omitted::has_binary_name;
pub use process::version;
pub use repository::{ObjectCache, Remote, Repository};
pub use snapshot::Snapshot;
pub use target::{CurrentChange, LocalChange, LocalTarget, MergedCommit};
