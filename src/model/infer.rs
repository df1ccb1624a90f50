//! Finds a model when the user has named none.

use std::sync::Arc;

use super::access::{API_KEY, BASE_URL, ModelAccess, OwnVariables};
use super::name::{ModelName, RemoteName};
use super::providers::{PROVIDERS, ollama};
use super::remote::{HttpClients, ModelClient, installed};
use super::{Choice, SetupError};
use crate::config::models::ModelSettings;
use crate::operator::var;

/// The model, and a note for the user on why it was taken.
pub async fn default_model(
    choice: &Choice,
    clients: &mut HttpClients,
) -> Result<(ModelName, Option<String>), SetupError> {
    if let Some((model, variable)) = by_key()? {
        let note = format!("Using {model} because {variable} is set. ROLECALL_MODEL overrides it.");
        return Ok((ModelName::Remote(model), Some(note)));
    }
    if let Some(model) = in_running_ollama(clients).await? {
        let note = format!("Using {model}, the largest in the running Ollama. ROLECALL_MODEL overrides it.");
        return Ok((ModelName::Remote(model), Some(note)));
    }
    let may_go_local = cfg!(feature = "local") && (choice.interactive || choice.dry_run);
    may_go_local.then_some((ModelName::Local(None), None)).ok_or(SetupError::NothingConfigured)
}

/// The default model of the provider whose key is set, with the variable that holds it.
fn by_key() -> Result<Option<(RemoteName, &'static str)>, SetupError> {
    let mut providers = PROVIDERS.iter().copied().filter(|provider| provider.needs_key);
    let found = match var(API_KEY) {
        // This key wins over a provider's own variable, so only its shape can say where it may go.
        Some(key) => {
            let provider = providers.find(|provider| provider.key_prefixes.iter().any(|start| key.starts_with(start)));
            Some((provider.ok_or(SetupError::Unnamed(API_KEY))?, API_KEY))
        }
        None => providers
            .find_map(|provider| Some((provider, *provider.key_variables.iter().find(|name| var(name).is_some())?))),
    };
    let Some((provider, name)) = found else {
        return var(BASE_URL).map_or(Ok(None), |_| Err(SetupError::Unnamed(BASE_URL)));
    };
    let id = provider.default_model.map(Into::into).or_else(|| var(provider.model_variable?));
    Ok(Some((RemoteName { provider, id: id.ok_or(SetupError::NoDeployment(name))? }, name)))
}

async fn in_running_ollama(clients: &mut HttpClients) -> Result<Option<RemoteName>, SetupError> {
    let any = RemoteName { provider: &ollama::PROVIDER, id: String::new() };
    let access = ModelAccess::find(&any, &ModelSettings::default(), OwnVariables::Ignore)?;
    let client = ModelClient::new(any.provider, Arc::new(access), clients)?;
    Ok(installed::largest(&client).await.map(|id| RemoteName { id, ..any }))
}
