//! Decides which models a run uses.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use secrecy::SecretString;

use super::access::{API_KEY, Access, BASE_URL, OwnVariables};
use super::provider::{ModelName, Provider, Served};
use super::remote::{Clients, Remote, Transport, installed};
use super::{Model, Price, SetupError, price};
use crate::config::models::{ModelSettings, ModelsConfig};
use crate::operator::var;

pub struct Choice {
    /// `--model`. It serves every persona, whatever their hints, so that it alone decides where the code is sent.
    pub name: Option<String>,
    /// Whether there is someone to ask before a download.
    pub interactive: bool,
    /// Needs no key, and loads and downloads nothing.
    pub dry_run: bool,
    #[cfg_attr(not(feature = "local"), expect(dead_code, reason = "only the local model has a cache"))]
    pub cache_dir: PathBuf,
}

/// The default model, and those that personas' hints stand for.
#[derive(Clone)]
pub struct Models {
    default: Arc<dyn Model>,
    hinted: BTreeMap<String, Arc<dyn Model>>,
    notes: Vec<String>,
    secrets: Vec<SecretString>,
}

impl Models {
    /// Takes the first of: `--model`, `ROLECALL_MODEL`, the operator's `model`, a provider whose key is set, a running
    /// Ollama, and the model inside the binary.
    pub async fn choose(config: &ModelsConfig, choice: Choice) -> Result<Self, SetupError> {
        for name in config.prices.keys().chain(config.models.keys()) {
            name.parse::<ModelName>()?;
        }
        let mut opener =
            Opener { config, choice: &choice, clients: Clients::default(), notes: Vec::new(), secrets: Vec::new() };
        let (name, consented) = match choice.name.clone().or_else(|| var("ROLECALL_MODEL")).or(config.model.clone()) {
            Some(name) => (name.parse()?, true),
            None => (opener.infer().await?, false),
        };
        let default = opener.open(&name, OwnVariables::Apply, consented).await?;

        let mut opened = vec![(name.clone(), default.clone())];
        let mut hinted = BTreeMap::new();
        for (hint, target) in config.hints.iter().filter(|_| choice.name.is_none()) {
            let target: ModelName = target.parse()?;
            let model = match opened.iter().find(|(name, _)| *name == target) {
                Some((_, model)) => model.clone(),
                None => opener.open(&target, opener.own_variables(&name, &target), true).await?,
            };
            hinted.insert(hint.to_lowercase(), model.clone());
            opened.push((target, model));
        }
        Ok(Self { default, hinted, notes: opener.notes, secrets: opener.secrets })
    }

    pub fn only(model: Arc<dyn Model>) -> Self {
        Self { default: model, hinted: BTreeMap::new(), notes: Vec::new(), secrets: Vec::new() }
    }

    /// A hint that the operator has given no meaning gets the default: a repository cannot name a model.
    pub fn for_hint(&self, hint: Option<&str>) -> Arc<dyn Model> {
        hint.and_then(|hint| self.hinted.get(&hint.to_lowercase())).unwrap_or(&self.default).clone()
    }

    /// Each model once, the default first.
    pub fn all(&self) -> Vec<Arc<dyn Model>> {
        let mut all = vec![self.default.clone()];
        for model in self.hinted.values() {
            if !all.iter().any(|other| Arc::ptr_eq(other, model)) {
                all.push(model.clone());
            }
        }
        all
    }

    /// Which model was taken and why, if none was named.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn secrets(&self) -> Vec<SecretString> {
        self.secrets.clone()
    }
}

struct Opener<'a> {
    config: &'a ModelsConfig,
    choice: &'a Choice,
    clients: Clients,
    notes: Vec<String>,
    secrets: Vec<SecretString>,
}

/// The entry of one of the operator's tables for `name`, however its key is spelt.
fn entry<'a, T>(table: &'a BTreeMap<String, T>, name: &ModelName) -> Option<&'a T> {
    table.iter().find(|(key, _)| key.parse::<ModelName>().is_ok_and(|key| key == *name)).map(|(_, value)| value)
}

impl Opener<'_> {
    async fn infer(&mut self) -> Result<ModelName, SetupError> {
        if let Some((model, variable)) = keyed_model()? {
            self.notes.push(format!("Using {model} because {variable} is set. ROLECALL_MODEL names another."));
            return Ok(ModelName::Served(model));
        }
        if let Some(model) = self.running_ollama().await? {
            self.notes.push(format!("Using {model}, the largest in the running Ollama. ROLECALL_MODEL names another."));
            return Ok(ModelName::Served(model));
        }
        let may_go_local = cfg!(feature = "local") && (self.choice.interactive || self.choice.dry_run);
        may_go_local.then_some(ModelName::Local(None)).ok_or(SetupError::NothingConfigured)
    }

    async fn running_ollama(&mut self) -> Result<Option<Served>, SetupError> {
        let any = Served { provider: Provider::Ollama, id: String::new() };
        let access = Access::find(&any, &ModelSettings::default(), OwnVariables::Ignore)?;
        let transport = Transport::new(any.provider, access, &mut self.clients)?;
        Ok(installed::largest(&transport).await.map(|id| Served { id, ..any }))
    }

    /// A hinted model shares the default's endpoint and key only if it is at the same provider and names none itself.
    fn own_variables(&self, default: &ModelName, hinted: &ModelName) -> OwnVariables {
        let has_endpoint = |name| entry(&self.config.models, name).is_some_and(|settings| settings.base_url.is_some());
        match (default, hinted) {
            (ModelName::Served(a), ModelName::Served(b))
                if a.provider == b.provider && !has_endpoint(default) && !has_endpoint(hinted) =>
            {
                OwnVariables::Apply
            }
            _ => OwnVariables::Ignore,
        }
    }

    async fn open(
        &mut self,
        name: &ModelName,
        own: OwnVariables,
        consented: bool,
    ) -> Result<Arc<dyn Model>, SetupError> {
        let settings = entry(&self.config.models, name).cloned().unwrap_or_default();
        let model = match name {
            ModelName::Served(model) => model,
            ModelName::Local(name) => return self.open_local(name.clone(), settings, consented).await,
        };
        let access = Access::find(model, &settings, own)?;
        if !self.choice.dry_run {
            access.require_key(model, &settings, own)?;
        }
        if let Some(key) = &access.key {
            self.secrets.push(key.secret.clone());
            if !access.endpoint.is_encrypted() && !access.endpoint.is_loopback() {
                self.notes.push(format!("{} goes to {} unencrypted.", key.variable, access.endpoint));
            }
        }
        let transport = Transport::new(model.provider, access, &mut self.clients)?;
        let described = match model.provider {
            Provider::Ollama => match installed::describe(&transport, model).await {
                Err(_) if self.choice.dry_run => Some(installed::Description::default()),
                described => Some(described?),
            },
            _ => None,
        };
        let price = entry(&self.config.prices, name).map(Price::from).or_else(|| price::listed(&model.to_string()));
        Ok(Arc::new(Remote::new(model.clone(), transport, settings, price, described)?))
    }

    #[cfg(feature = "local")]
    async fn open_local(
        &mut self,
        name: Option<String>,
        settings: ModelSettings,
        consented: bool,
    ) -> Result<Arc<dyn Model>, SetupError> {
        use super::local::{self, Consent, LocalError, Options};
        use crate::limits::model::SMALLEST_WINDOW;

        if let Some(window) = settings.window.map(u64::from).filter(|window| *window < SMALLEST_WINDOW) {
            return Err(SetupError::SmallWindow { model: "the local model".into(), window });
        }
        let consent = if consented { Consent::Given } else { Consent::Ask };
        let (cache_dir, dry_run) = (self.choice.cache_dir.clone(), self.choice.dry_run);
        let opened = match local::open(Options { name, cache_dir, consent, dry_run, settings }).await {
            Err(LocalError::Declined) => return Err(SetupError::NothingConfigured),
            Err(error) if !consented => return Err(SetupError::NoFallback(error)),
            opened => opened?,
        };
        self.notes.push(opened.note);
        Ok(opened.model)
    }

    #[cfg(not(feature = "local"))]
    async fn open_local(&mut self, _: Option<String>, _: ModelSettings, _: bool) -> Result<Arc<dyn Model>, SetupError> {
        Err(SetupError::NoLocalFeature)
    }
}

/// The default model of the provider whose key is set, with the variable that holds it.
fn keyed_model() -> Result<Option<(Served, &'static str)>, SetupError> {
    let mut providers = Provider::ALL.into_iter().filter(|provider| provider.needs_key());
    let found = match var(API_KEY) {
        // This key wins over a provider's usual one, so only its own shape can say where it may go.
        Some(key) => {
            let fits =
                |provider: &Provider| provider.conventions().key_prefix.is_some_and(|start| key.starts_with(start));
            Some((providers.find(fits).ok_or(SetupError::Unnamed(API_KEY))?, API_KEY))
        }
        None => providers.find_map(|provider| {
            Some((provider, *provider.conventions().key_variables.iter().find(|name| var(name).is_some())?))
        }),
    };
    let Some((provider, name)) = found else {
        return var(BASE_URL).map_or(Ok(None), |_| Err(SetupError::Unnamed(BASE_URL)));
    };
    let id = match provider {
        Provider::Azure => var("AZURE_OPENAI_DEPLOYMENT"),
        _ => provider.conventions().model.map(Into::into),
    };
    Ok(Some((Served { provider, id: id.ok_or(SetupError::NoDeployment(name))? }, name)))
}
