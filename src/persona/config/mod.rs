//! A repository's `.agents/rolecall.yml`, the operator's `config.yml`, and the settings that follow
//! from the two.

mod bots;
mod dismiss;
mod extends;
pub mod fail_on;
mod idle;
mod ignore;
mod keys;
pub mod mcp;
pub mod models;
mod operator;
mod parse;
pub mod places;
mod reports;
mod roles;
pub mod schema;
pub mod server;
mod skip;
mod values;
pub mod widening;

pub use bots::{Bots, bot_login};
pub use dismiss::{DismissRules, Permission};
pub use extends::Extends;
pub use keys::{RepositoryConfig, Settings};
pub use operator::{OperatorConfig, Overrides};
pub use parse::may_gate;
pub use skip::SkipRules;
