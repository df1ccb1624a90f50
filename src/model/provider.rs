//! The providers, and how a model is named.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::SetupError;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    Anthropic,
    OpenAi,
    Gemini,
    Azure,
    OpenRouter,
    Ollama,
    Compatible,
}

/// What users of a provider already have set, and what they get by setting no more.
#[derive(Default)]
pub struct Conventions {
    pub name: &'static str,
    pub key_variables: &'static [&'static str],
    /// How its keys start, where no other provider's start so.
    pub key_prefix: Option<&'static str>,
    pub endpoint_variable: Option<&'static str>,
    pub endpoint: Option<&'static str>,
    pub model: Option<&'static str>,
}

impl Provider {
    /// In the order in which their keys are looked for.
    pub const ALL: [Self; 7] =
        [Self::Anthropic, Self::OpenAi, Self::Gemini, Self::OpenRouter, Self::Azure, Self::Ollama, Self::Compatible];

    pub fn conventions(self) -> Conventions {
        match self {
            Self::Anthropic => Conventions {
                name: "anthropic",
                key_variables: &["ANTHROPIC_API_KEY"],
                key_prefix: Some("sk-ant-"),
                endpoint_variable: Some("ANTHROPIC_BASE_URL"),
                endpoint: Some("https://api.anthropic.com"),
                model: Some("claude-sonnet-5-6"),
            },
            Self::OpenAi => Conventions {
                name: "openai",
                key_variables: &["OPENAI_API_KEY"],
                key_prefix: Some("sk-proj-"),
                endpoint_variable: Some("OPENAI_BASE_URL"),
                endpoint: Some("https://api.openai.com"),
                model: Some("gpt-6.2-sol"),
            },
            Self::Gemini => Conventions {
                name: "gemini",
                key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
                key_prefix: Some("AIza"),
                endpoint_variable: Some("GOOGLE_GEMINI_BASE_URL"),
                endpoint: Some("https://generativelanguage.googleapis.com"),
                model: Some("gemini-4-argon"),
            },
            Self::OpenRouter => Conventions {
                name: "openrouter",
                key_variables: &["OPENROUTER_API_KEY"],
                key_prefix: Some("sk-or-"),
                endpoint_variable: None,
                endpoint: Some("https://openrouter.ai/api/v1"),
                model: Some("openai/gpt-6.1-sol"),
            },
            Self::Azure => Conventions {
                name: "azure",
                key_variables: &["AZURE_OPENAI_API_KEY"],
                endpoint_variable: Some("AZURE_OPENAI_ENDPOINT"),
                ..Conventions::default()
            },
            Self::Ollama => Conventions {
                name: "ollama",
                key_variables: &["OLLAMA_API_KEY"],
                endpoint_variable: Some("OLLAMA_HOST"),
                endpoint: Some("127.0.0.1"),
                ..Conventions::default()
            },
            Self::Compatible => Conventions { name: "compatible", ..Conventions::default() },
        }
    }

    pub fn needs_key(self) -> bool {
        !matches!(self, Self::Ollama | Self::Compatible)
    }
}

/// A model behind a server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Served {
    pub provider: Provider,
    /// As the provider knows it.
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ModelName {
    Served(Served),
    /// `OWNER/NAME` or a folder; `None` for the default.
    Local(Option<String>),
}

impl FromStr for ModelName {
    type Err = SetupError;

    fn from_str(name: &str) -> Result<Self, SetupError> {
        let name = name.trim();
        let bad = |remedy| SetupError::BadName { name: text::shorten(name, 100).into_owned(), remedy };
        let (first, rest) = name.split_once('/').unwrap_or((name, ""));
        let rest = (!rest.is_empty()).then_some(rest);
        if first.eq_ignore_ascii_case("local") {
            return Ok(Self::Local(rest.map(Into::into)));
        }
        if let Some(provider) = Provider::ALL.into_iter().find(|one| one.conventions().name.eq_ignore_ascii_case(first))
        {
            let id = rest.or(provider.conventions().model).filter(|id| !id.contains(char::is_control));
            let id = id.ok_or_else(|| bad(format!("Write {}/NAME", provider.conventions().name)))?;
            return Ok(Self::Served(Served { provider, id: id.into() }));
        }
        // A folder has to look like a path. Otherwise a pull request's files could give a mistyped name a meaning.
        if name.starts_with('.') || name.starts_with("~/") || Path::new(name).is_absolute() {
            return Ok(Self::Local(Some(name.into())));
        }
        let providers = Provider::ALL.map(|provider| provider.conventions().name);
        let guess = rest.zip(text::nearest(first, providers));
        let guess = guess.map(|(id, provider)| format!("Did you mean {provider}/{}? ", id.escape_debug()));
        Err(bad(format!(
            "{}Write PROVIDER/NAME, with one of {}, local; or ./FOLDER for weights on disk",
            guess.unwrap_or_default(),
            providers.join(", "),
        )))
    }
}

impl fmt::Display for Served {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.provider.conventions().name, self.id)
    }
}
