//! Finds a model's endpoint and key in the operator's config and the environment.

use secrecy::SecretString;

use super::SetupError;
use super::provider::{Provider, Served};
use crate::config::models::{Endpoint, ModelSettings};

pub const BASE_URL: &str = "ROLECALL_BASE_URL";
pub const API_KEY: &str = "ROLECALL_API_KEY";

/// CI systems pass a secret that is not defined as an empty one, and a pasted one often ends in a newline.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub struct Access {
    pub endpoint: Endpoint,
    pub key: Option<Key>,
}

pub struct Key {
    pub secret: SecretString,
    /// Where it came from, for the error that says it was refused.
    pub variable: String,
}

/// Whether `ROLECALL_BASE_URL` and `ROLECALL_API_KEY` are meant for a model. A key must not reach another provider.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OwnVariables {
    Apply,
    Ignore,
}

impl Access {
    pub fn find(model: &Served, settings: &ModelSettings, own: OwnVariables) -> Result<Self, SetupError> {
        let endpoint = match &settings.base_url {
            Some(endpoint) => endpoint.clone(),
            None => endpoint(model, own)?,
        };
        let key =
            key_variables(model.provider, settings, own).into_iter().find_map(|name| Some((name, variable(name)?)));
        let key = key.map(|(name, key)| match key.chars().all(|c| c.is_ascii_graphic()) {
            true => Ok(Key { secret: key.into(), variable: name.into() }),
            false => Err(SetupError::BadKey(name.into())),
        });
        Ok(Self { endpoint, key: key.transpose()? })
    }

    pub fn require_key(&self, model: &Served, settings: &ModelSettings, own: OwnVariables) -> Result<(), SetupError> {
        if self.key.is_some() || !(model.provider.needs_key() || settings.api_key_env.is_some()) {
            return Ok(());
        }
        let variables = key_variables(model.provider, settings, own).join(" or ");
        Err(SetupError::NoKey { model: model.to_string(), variables })
    }
}

fn key_variables(provider: Provider, settings: &ModelSettings, own: OwnVariables) -> Vec<&str> {
    if let Some(name) = &settings.api_key_env {
        return vec![name];
    }
    let own = (own == OwnVariables::Apply).then_some(API_KEY);
    own.into_iter().chain(provider.conventions().key_variables.iter().copied()).collect()
}

fn endpoint(model: &Served, own: OwnVariables) -> Result<Endpoint, SetupError> {
    let conventions = model.provider.conventions();
    let names: Vec<_> =
        (own == OwnVariables::Apply).then_some(BASE_URL).into_iter().chain(conventions.endpoint_variable).collect();
    let set = names.iter().find_map(|name| Some((*name, variable(name)?)));
    let (variable, url) = set.or_else(|| Some((BASE_URL, conventions.endpoint?.into()))).ok_or_else(|| {
        let variables = [names.as_slice(), &["its `base_url` in the operator's config"]].concat().join(" or ");
        SetupError::NoEndpoint { model: model.to_string(), variables }
    })?;
    let url = if model.provider == Provider::Ollama { ollama_url(url) } else { url };
    Endpoint::try_from(url).map_err(|reason| SetupError::BadEndpoint { variable, reason })
}

/// Ollama's own variable may lack the scheme, the host or the port.
fn ollama_url(host: String) -> String {
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.trim_end_matches('/').parse::<u16>().is_ok());
    match host {
        url if url.contains("://") => url,
        port if port.starts_with(':') => format!("http://127.0.0.1{port}"),
        host if has_port => format!("http://{host}"),
        host => format!("http://{host}:11434"),
    }
}
