//! GitHub's REST and GraphQL APIs.
//!
//! octocrab is the transport only. The types here name just the fields that rolecall reads, so that a new enum value or
//! a deleted account cannot fail a parse.

pub mod app;
mod call;
mod checks;
mod client;
mod comments;
mod error;
mod hosts;
pub mod limiter;
mod pulls;
mod repo;
pub mod reports_branch;
mod threads;
mod trees;

pub use checks::{CheckRun, CheckUpdate, Conclusion};
pub use client::{Client, Credentials, write_once};
pub use comments::{Comment, CommentKind, InlineComment, Reaction, User};
pub use error::GithubError;
pub use hosts::Hosts;
pub use pulls::PullRequest;
pub use repo::{Repo, encode};
pub use threads::Thread;
