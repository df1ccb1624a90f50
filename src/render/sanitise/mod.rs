//! The one way from untrusted text to Markdown.
//!
//! Text is parsed, and new Markdown is written from the parts of the tree that do nothing but show.
//! The result is parsed again, and should anything in it still act, the text is shown as code
//! instead.

mod blocks;
mod breaks;
mod identifiers;
mod inlines;
#[cfg(test)]
mod tests;

use std::fmt;

use comrak::nodes::{Node, NodeValue};
use comrak::{Arena, Options, parse_document};
use secrecy::{ExposeSecret, SecretString};

pub use self::blocks::{table_head, table_row};
use super::plain::{visible_prose, without_workflow_commands};
use crate::util::secrets::Secrets;

/// Markdown that loads nothing, links nowhere, notifies nobody and leaves nothing open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SafeMarkdown(String);

impl SafeMarkdown {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SafeMarkdown {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Every one redacts the operator's secrets, and keys by their shape.
#[derive(Clone, Default)]
pub struct Sanitiser {
    secrets: Secrets,
}

impl Sanitiser {
    pub fn new(secrets: Vec<SecretString>) -> Self {
        Self::sharing(&Secrets::default(), secrets)
    }

    /// One for the results of a review, which also redacts what that review has `learned`, now or
    /// later. `secrets` are added to those.
    pub fn sharing(learned: &Secrets, secrets: Vec<SecretString>) -> Self {
        for secret in secrets {
            learned.add(secret.expose_secret());
        }
        Self {
            secrets: learned.clone(),
        }
    }

    pub fn redact(&self, text: &str) -> String {
        self.secrets.redact(text)
    }

    /// Markdown with its paragraphs, lists, tables and code. It needs a blank line on either side.
    pub fn block(&self, text: &str) -> SafeMarkdown {
        self.rewrite(text, blocks::write, |shown| self.fenced(shown, ""))
    }

    /// Markdown as one line. In a table it goes through [`table_row`].
    pub fn inline(&self, text: &str) -> SafeMarkdown {
        self.rewrite(text, inlines::one_line, |shown| self.code(shown))
    }

    /// A path or a name as ordinary text, of which nothing is read as Markdown.
    pub fn verbatim(&self, text: &str) -> SafeMarkdown {
        let mut escaped = String::new();
        for character in self.redact(text).chars() {
            if character.is_ascii_punctuation() {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        self.inline(&escaped)
    }

    /// A path, a name or a line of code, as a code span.
    pub fn code(&self, text: &str) -> SafeMarkdown {
        SafeMarkdown(inlines::code_span(text, &self.secrets))
    }

    /// Lines of code, as a fenced block.
    pub fn fenced(&self, text: &str, language: &str) -> SafeMarkdown {
        SafeMarkdown(blocks::code_block(text, language, &self.secrets))
    }

    /// `text` as [`Self::fenced`] shows it.
    pub fn as_shown(&self, text: &str) -> String {
        inlines::literal(text, &self.secrets)
    }

    /// Code for a person to copy or apply, in a fence. There is none if making it safe would change
    /// it.
    pub fn exact(&self, code: &str, language: &str) -> Option<SafeMarkdown> {
        let is_exact = blocks::is_shown_exactly(code, &self.secrets);
        is_exact.then(|| SafeMarkdown(blocks::fence(code, language)))
    }

    /// A replacement that one click commits. GitHub does not say what it commits from a fence that
    /// is indented, so there is none then either.
    pub fn suggestion(&self, text: &str) -> Option<SafeMarkdown> {
        let fenced = self.exact(text, "suggestion")?;
        (fenced.0.starts_with('`') && !text.contains('\r')).then_some(fenced)
    }

    /// Parses `text` and has `write` write it anew. If the result would still act or show a secret,
    /// its text goes to `as_code` instead.
    fn rewrite(
        &self,
        text: &str,
        write: fn(Node<'_>, &Secrets) -> String,
        as_code: impl Fn(&str) -> SafeMarkdown,
    ) -> SafeMarkdown {
        let arena = Arena::new();
        let source = visible_prose(&self.redact(text));
        let document = parse_document(&arena, &source, &options(false));
        identifiers::keep_as_written(&arena, document, &source);
        let written = without_workflow_commands(&write(document, &self.secrets));
        let result = parse_document(&arena, &written, &options(true));
        // Emphasis in the middle of a secret hides it from redaction, but not from the reader.
        let shown = shown_text(result);
        let unmarked = shown.replace('*', "");
        if self.redact(&unmarked) != unmarked {
            return as_code(&unmarked);
        }
        if result.descendants().any(acts) || self.redact(&shown) != shown {
            return as_code(&shown);
        }
        SafeMarkdown(written)
    }
}

/// GitHub's dialect. `autolink` is off for the input, where a bare URL is text like any other, and
/// on for checking the output, where GitHub would make a link of it.
fn options(autolink: bool) -> Options<'static> {
    let mut options = Options::default();
    options.extension.table = true;
    options.extension.strikethrough = true;
    options.extension.tasklist = true;
    options.extension.autolink = autolink;
    options
}

fn acts(node: Node<'_>) -> bool {
    match &node.data.borrow().value {
        NodeValue::Link(_)
        | NodeValue::Image(_)
        | NodeValue::HtmlBlock(_)
        | NodeValue::HtmlInline(_) => true,
        NodeValue::Text(text) => text.split_whitespace().any(inlines::is_live),
        NodeValue::CodeBlock(code) => blocks::harmless_language(&code.info) != code.info,
        _ => false,
    }
}

fn shown_text(root: Node<'_>) -> String {
    let mut shown = String::new();
    for node in root.descendants() {
        match &node.data.borrow().value {
            NodeValue::Text(text) => shown.push_str(text),
            NodeValue::Code(code) => shown.push_str(&code.literal),
            NodeValue::CodeBlock(code) => shown.extend(["\n", &code.literal]),
            NodeValue::SoftBreak
            | NodeValue::LineBreak
            | NodeValue::Paragraph
            | NodeValue::TableCell => {
                shown.push('\n');
            }
            _ => {}
        }
    }
    shown.trim().to_owned()
}
