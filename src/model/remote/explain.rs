//! A failure in words that may be logged and posted: its cause, and what to do about it.

use super::failure::{Answer, Failure, Kind};
use super::{Transport, scrub};
use crate::limits::{MIB, model as limits};
use crate::model::Conversation;
use crate::model::ModelError::{self, Overflow, Rejected, Unavailable, Unusable};
use crate::model::provider::{Provider, Served};

pub fn explain(
    failure: &Failure,
    model: &Served,
    transport: &Transport,
    conversation: Option<&Conversation>,
) -> ModelError {
    let endpoint = transport.endpoint();
    let quote = |words: &str| scrub::quote(words, transport.key(), conversation);
    match failure {
        Failure::Answered(answer) => refusal(answer, &quote(&answer.message), model, transport),
        Failure::Unreachable(cause) => {
            let remedy = match model.provider {
                Provider::Ollama => "Start it with `ollama serve`, or set OLLAMA_HOST",
                _ => "Check the endpoint and the network",
            };
            Unavailable(format!("cannot reach {model} at {endpoint}: {}. {remedy}", quote(cause)))
        }
        Failure::NotTls => Unusable(format!("{model} at {endpoint} does not speak TLS. Try the endpoint with http://")),
        Failure::Untrusted(cause) => Unusable(format!(
            "{model} at {endpoint} cannot be trusted: {}. Check this machine's clock, or set SSL_CERT_FILE to the \
             certificate's authority",
            quote(cause)
        )),
        Failure::BrokenOff(cause) => Unavailable(format!(
            "{model} at {endpoint} broke off before it had answered: {}. Try again, or see that server's log",
            quote(cause)
        )),
        Failure::Late(timeout) => Unavailable(format!(
            "{model} did not answer within {} s. Check the server, or raise the model's `timeout_seconds`",
            timeout.as_secs()
        )),
        Failure::Oversized => Rejected(format!("{model} sent a reply of more than {} MiB", limits::REPLY_BYTES / MIB)),
        Failure::NotJson => Rejected(format!("{model} at {endpoint} did not answer in JSON. Check the endpoint")),
        Failure::NoReply => Rejected(format!("{model} sent an empty answer, with no reply in it")),
    }
}

/// `words` is the server's message, scrubbed.
fn refusal(answer: &Answer, words: &str, model: &Served, transport: &Transport) -> ModelError {
    let endpoint = transport.endpoint();
    let said = format!("HTTP {}{}{words}", answer.status, if words.is_empty() { "" } else { ": " });
    let later = || match answer.hint.filter(|hint| *hint > limits::LONGEST_WAIT) {
        Some(hint) => format!("Try again in {} s", hint.as_secs()),
        None => "Try again later".into(),
    };
    match answer.kind() {
        Kind::Overflow => Overflow,
        Kind::RateLimit => Unavailable(format!("{model} is rate limited ({said}). {}", later())),
        Kind::Outage => Unavailable(format!("{model} is unavailable ({said}). {}", later())),
        Kind::NoMoney => Unusable(format!("{model} is out of credit or quota ({said}). Add credit or raise the limit")),
        Kind::NoMemory => {
            Unusable(format!("{model} does not fit in memory ({said}). Lower its `window`, or use a smaller model"))
        }
        Kind::BadKey => Unusable(match transport.key() {
            Some(key) => format!("{model} refused the key ({said}). Check {}", key.variable),
            None => format!("{model} wants a key ({said}). Set ROLECALL_API_KEY"),
        }),
        // A firewall may object to the code in this request alone.
        Kind::Intercepted => Rejected(format!(
            "a proxy or firewall stopped the request to {model} at {endpoint} ({said}). Check its rules, and HTTPS_PROXY"
        )),
        Kind::Moved => Unusable(format!(
            "{model} at {endpoint} redirects ({said}), and no redirect is followed. Set the endpoint to where it leads"
        )),
        Kind::NotFound => {
            let remedy = match (model.provider, answer.says(&["model"])) {
                (Provider::Ollama, true) => format!("Run `ollama pull {}`", model.id),
                (Provider::Ollama, false) => "Check that the endpoint is an Ollama".into(),
                (Provider::OpenAi, false) => {
                    format!("Check the endpoint. If it has only Chat Completions, use compatible/{}", model.id)
                }
                _ => "Check the model's name and the endpoint".into(),
            };
            Unusable(format!("{model} was not found at {endpoint} ({said}). {remedy}"))
        }
        Kind::Other => Rejected(format!("{model} rejected the request ({said})")),
    }
}
