//! Between a conversation and tokens: the model's chat template, its vocabulary, and the grammar of a reply.

mod draft;
mod embedded;
mod schema;
mod template;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{TokEnv, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};
use serde_json::Value;

use super::files::{ModelFiles, TEMPLATE, TOKENIZER, TOKENIZER_CONFIG};
use super::network::Gguf;
use crate::model::Conversation;
use crate::model::constrained::Turn;
use draft::Draft;
use template::Template;
use vocabulary::Vocabulary;

pub struct TextCodec {
    template: Template,
    vocabulary: Arc<Vocabulary>,
    grammars: ParserFactory,
}

impl TextCodec {
    /// `size` is how many tokens the network has rows for.
    pub fn of_folder(files: &ModelFiles, size: usize) -> Result<Self, String> {
        let config = files.read_json(TOKENIZER_CONFIG)?;
        // A token is a string or a table, and a template a string or a list of named ones.
        let token = |key: &str| config[key].as_str().or(config[key]["content"].as_str()).unwrap_or_default();
        let named = config["chat_template"].as_array().into_iter().flatten().find(|named| named["name"] == "default");
        let source = named.map_or(&config["chat_template"], |named| &named["template"]).as_str();
        let file = files.read(TEMPLATE)?;
        let template = Template::new(file.as_deref().or(source), token("bos_token"), token("eos_token"))?;
        Self::new(template, files.read_json(TOKENIZER)?, size)
    }

    /// A `tokenizer.json` beside the file is preferred: GGUF only names the way that text is split into words.
    pub fn of_gguf(file: &Gguf, files: &ModelFiles, size: usize) -> Result<Self, String> {
        let tokens = file.texts("tokenizer.ggml.tokens");
        let token = |key: &str| file.number(key).and_then(|id| tokens.get(id as usize).copied()).unwrap_or_default();
        let (first, last) = (token("tokenizer.ggml.bos_token_id"), token("tokenizer.ggml.eos_token_id"));
        let template = Template::new(file.text("tokenizer.chat_template"), first, last)?;
        match files.read_json(TOKENIZER)? {
            Value::Null => Self::new(template, embedded::tokenizer(file)?, size),
            tokenizer => Self::new(template, tokenizer, size),
        }
    }

    fn new(template: Template, tokenizer: Value, size: usize) -> Result<Self, String> {
        let vocabulary =
            Vocabulary::new(tokenizer, size).map_err(|reason| format!("its tokenizer is unusable: {reason}"))?;
        let vocabulary = Arc::new(vocabulary);
        let mut grammars =
            ParserFactory::new_simple(&(vocabulary.clone() as TokEnv)).map_err(|error| error.to_string())?;
        // An error is posted, and a verbose one would quote the change.
        grammars.quiet().limits_mut().verbose_errors = false;
        Ok(Self { template, vocabulary, grammars })
    }

    /// The turns in the model's own layout, up to where its reply begins.
    pub fn prompt(&self, turns: &[Turn]) -> Result<Vec<u32>, String> {
        self.vocabulary.encode(&self.template.render(turns)?)
    }

    /// `text` as part of a reply.
    pub fn tokens(&self, text: &str) -> Vec<u32> {
        self.vocabulary.tokenize_bytes(text.as_bytes())
    }

    /// An empty reply to `conversation`, to be written within `cap` tokens.
    pub fn draft(&self, conversation: &Conversation, cap: usize) -> Result<Draft<'_>, String> {
        let parser = |schema| self.grammars.create_parser(TopLevelGrammar::from_json_schema(schema));
        // One tool whose schema no grammar can hold, as an MCP server's may be, need not cost the review.
        let parser =
            parser(schema::of_reply(conversation, cap)).or_else(|_| parser(schema::of_submit(conversation, cap)));
        let parser =
            parser.map_err(|_| "the persona's output schema cannot be made into a grammar for a local model")?;
        Ok(Draft::new(Matcher::new(Ok(parser)), &self.vocabulary, cap))
    }
}
