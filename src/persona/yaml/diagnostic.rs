//! What is wrong with a file, and where.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize, de};

use super::pasted::{self, Stray};
use crate::util::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DiagnosticLevel {
    Error,
    Warning,
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{message}{}", help.as_ref().map(|help| format!("; {help}")).unwrap_or_default())]
pub struct Diagnostic {
    pub level: DiagnosticLevel,
    pub message: String,
    /// Bytes of the [`Document`]'s text.
    pub span: Option<Range<usize>>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            level: DiagnosticLevel::Error,
            message: message.into(),
            span: None,
            help: None,
        }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self::error(message).into_warning()
    }

    pub fn into_warning(self) -> Self {
        Self {
            level: DiagnosticLevel::Warning,
            ..self
        }
    }

    pub fn is_error(&self) -> bool {
        self.level == DiagnosticLevel::Error
    }

    /// The first place given is the most exact, so it is kept.
    pub fn at(mut self, span: &Range<usize>) -> Self {
        self.span.get_or_insert_with(|| span.clone());
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }

    fn blaming(mut self, stray: &Stray) -> Self {
        let Stray {
            line, name, remedy, ..
        } = stray;
        let code = u32::from(stray.character);
        self.message += &format!(", and line {line} has {name} (U+{code:04X})");
        let help = format!("pasted text often has these, so {remedy}");
        self.help = Some(match self.help {
            Some(other) => format!("{help}; {other}"),
            None => help,
        });
        self
    }

    /// Offers the nearest of `choices`, or all of them if none is near.
    pub fn suggest(self, word: &str, choices: &[&str]) -> Self {
        match text::nearest(word, choices.iter().copied()) {
            Some(nearest) => self.help(format!("did you mean `{nearest}`?")),
            None => self.help(format!("use one of {}", choices.join(", "))),
        }
    }

    pub fn unknown_key(key: &str, keys: &[&str]) -> Self {
        Self::error(format!("unknown key `{}`", text::shorten(key, 60))).suggest(key, keys)
    }
}

impl de::Error for Diagnostic {
    /// `message` is a sentence, or a whole diagnostic that `read_with` has written as JSON.
    fn custom<T: fmt::Display>(message: T) -> Self {
        let message = message.to_string();
        serde_json::from_str(&message).unwrap_or_else(|_| Self::error(message))
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self::unknown_key(field, expected)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::error(format!("the key `{field}` is missing"))
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self::error(format!("unknown value `{variant}`")).suggest(variant, expected)
    }
}

/// A file's text, with one kind of line ending.
#[derive(Clone, Debug)]
pub struct Document {
    pub path: String,
    pub text: Arc<str>,
}

impl Document {
    pub fn new(path: impl Into<String>, bytes: &[u8]) -> Self {
        Self {
            path: path.into(),
            text: text::with_lf(&text::decode(bytes)).into(),
        }
    }

    pub fn notice(&self, mut diagnostic: Diagnostic) -> Notice {
        if diagnostic.is_error()
            && let Some(span) = &diagnostic.span
            && let Some(stray) = pasted::near(span, &self.text)
        {
            diagnostic = diagnostic.blaming(&stray);
        }
        Notice {
            document: self.clone(),
            diagnostic,
        }
    }
}

/// A diagnostic with the file that it is about. It displays as one line.
#[derive(Clone, Debug)]
pub struct Notice {
    pub document: Document,
    pub diagnostic: Diagnostic,
}

impl Notice {
    /// For a file whose text could not be had.
    pub fn about(path: impl Into<String>, diagnostic: Diagnostic) -> Self {
        Document::new(path, &[]).notice(diagnostic)
    }

    pub fn into_warning(mut self) -> Self {
        self.diagnostic.level = DiagnosticLevel::Warning;
        self
    }

    pub fn line(&self) -> Option<usize> {
        let start = self.diagnostic.span.as_ref()?.start;
        Some(
            text::prefix(&self.document.text, start)
                .matches('\n')
                .count()
                + 1,
        )
    }

    /// For where the file has been named already.
    pub fn without_path(&self) -> String {
        let line = self
            .line()
            .map(|line| format!("line {line}: "))
            .unwrap_or_default();
        format!("{line}{}", self.diagnostic)
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self
            .line()
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        let whole = format!("{}{line}: {}", self.document.path, self.diagnostic);
        formatter.write_str(&whole.replace(char::is_control, " "))
    }
}

impl std::error::Error for Notice {}
