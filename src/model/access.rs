//! Finds a model's endpoint and key in the operator's config and the environment.

use secrecy::SecretString;

use super::SetupError;
use super::provider::{Provider, Served};
use crate::config::models::{Endpoint, ModelSettings};
use crate::operator::var;

pub const BASE_URL: &str = "ROLECALL_BASE_URL";
pub const API_KEY: &str = "ROLECALL_API_KEY";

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
        // Azure's portal gives a URL with a dated version, which its v1 API refuses.
        let endpoint =
            if model.provider == Provider::Azure { endpoint.without_parameter("api-version") } else { endpoint };
        let key = key_variables(model.provider, settings, own).into_iter().find_map(|name| Some((name, var(name)?)));
        // Quotes stay in a value that Docker reads from a file of variables.
        let key =
            key.map(|(name, key)| match key.chars().all(|c| c.is_ascii_graphic()) && !key.starts_with(['"', '\'']) {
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
    let set = names.iter().find_map(|name| Some((*name, var(name)?)));
    let (variable, url) = set.or_else(|| Some((BASE_URL, conventions.endpoint?.into()))).ok_or_else(|| {
        let variables = [names.as_slice(), &["its `base_url` in the operator's config"]].concat().join(" or ");
        SetupError::NoEndpoint { model: model.to_string(), variables }
    })?;
    let url = if model.provider == Provider::Ollama { ollama_url(url) } else { url };
    Endpoint::try_from(url).map_err(|reason| SetupError::BadEndpoint { variable, reason })
}

/// Ollama's own variable may lack the scheme, the host or the port.
fn ollama_url(given: String) -> String {
    if given.contains("://") {
        return given;
    }
    let (address, path) = given.split_once('/').unwrap_or((&given, ""));
    let with_port = address.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let (host, port) = with_port.unwrap_or((address, "11434"));
    format!("http://{}:{port}/{path}", if host.is_empty() { "127.0.0.1" } else { host })
}
