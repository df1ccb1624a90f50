//! GitHub's REST and GraphQL APIs.
//!
//! octocrab sends each request with its credentials, follows redirects, and reads errors, pages and
//! GraphQL's answers. Its typed models are not used: they have closed enums and many required
//! fields, so a new value or a deleted account would fail a parse. The types here name just the
//! fields that rolecall reads.

pub mod app;
mod checks;
mod client;
mod comments;
mod credentials;
mod error;
mod hosts;
mod issues;
pub mod limiter;
mod merge_queue;
mod pulls;
mod repo;
pub mod reports_branch;
mod request;
mod statuses;
mod threads;
mod trees;
mod users;

pub use checks::{CheckRun, CheckUpdate, Conclusion};
pub use client::{Client, write_once};
pub use comments::{Comment, CommentKind, InlineComment, Reaction, Review};
pub use credentials::Credentials;
pub use error::GithubError;
pub use hosts::Hosts;
pub use merge_queue::{MergeGroup, QueuedPull};
pub use pulls::{ListedPull, PullRequest, RepositoryInfo};
use repo::encode_path;
pub use repo::{Owner, Repo, encode};
pub use statuses::{CommitStatus, StatusState};
pub use threads::Thread;
pub use users::User;
