//! A repository's `.agents/rolecall.yml`, the operator's `config.yml`, and the settings that the two leave.

pub mod mcp;
pub mod models;
mod operator;
pub mod places;
mod reports;
mod repository;
pub mod schema;
pub mod server;
mod settings;

pub use operator::OperatorConfig;
pub use repository::{RepositoryConfig, bar};
pub use settings::{Overrides, Settings};
