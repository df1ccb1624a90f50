//! The operator's `config.yml`: a repository's keys as ceilings, and what only an operator may set.

use super::mcp::McpConfig;
use super::models::ModelsConfig;
use super::repository::{RepositoryConfig, top_level};
use super::server::ServerConfig;
use crate::yaml::{Diagnostic, Node, Value};

#[derive(Clone, Debug, Default)]
pub struct OperatorConfig {
    pub ceilings: RepositoryConfig,
    /// Its fields are top-level keys.
    pub models: ModelsConfig,
    pub mcp: McpConfig,
    pub server: ServerConfig,
}

impl OperatorConfig {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let schema = schemars::schema_for!(ModelsConfig);
        let properties = schema.get("properties").and_then(|properties| properties.as_object());
        let model_keys: Vec<&str> = properties.into_iter().flatten().map(|(key, _)| key.as_str()).collect();
        let keys = [&RepositoryConfig::KEYS[..], &model_keys, &["mcp", "server"]].concat();

        let (mut config, mut models) = (Self::default(), Vec::new());
        for field in top_level(text)? {
            match field.key.to_lowercase().as_str() {
                "mcp" => config.mcp = field.node.to()?,
                "server" => config.server = field.node.to()?,
                key if model_keys.contains(&key) => models.push(field),
                _ => config.ceilings.set(&field, &keys)?,
            }
        }
        config.models = Node { span: 0..0, value: Value::Map(models) }.to()?;
        Ok(config)
    }
}
