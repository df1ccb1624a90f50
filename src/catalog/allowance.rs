//! Limits on a catalog as a whole. A thousand files that are each within their own limits still cost minutes and
//! gigabytes, and a pull request can add them at the price of one blob.

use super::files::{Files, Unreadable};
use crate::limits::persona::{CATALOG_BYTES, CATALOG_PATTERNS, FILE_BYTES};
use crate::persona::Key;
use crate::persona::frontmatter::Frontmatter;
use crate::yaml::{Diagnostic, Document};

/// What has been used so far.
#[derive(Default)]
pub(super) struct Allowance {
    bytes: usize,
    patterns: usize,
}

impl Allowance {
    pub async fn read(&mut self, files: &Files, path: &str) -> Result<Option<Document>, Unreadable> {
        if self.bytes > CATALOG_BYTES {
            return Err(Unreadable::TooMuch);
        }
        let document = files.document(path).await;
        self.bytes += match &document {
            Ok(document) => document.as_ref().map_or(0, |document| document.text.len()),
            Err(_) => FILE_BYTES,
        };
        document
    }

    /// To be called before the file's patterns are compiled.
    pub fn admit(&mut self, frontmatter: &Frontmatter<'_>) -> Result<(), Diagnostic> {
        let lists = frontmatter.fields.iter().filter(|field| {
            matches!(
                Key::named(&field.key),
                Some(Key::Paths | Key::Skills | Key::Mcp | Key::Subagents | Key::Handoffs | Key::DeniedTools)
            )
        });
        let patterns: usize = lists.filter_map(|field| field.node.words().ok()).map(|words| words.len()).sum();
        if self.patterns + patterns > CATALOG_PATTERNS {
            return Err(Diagnostic::error(format!(
                "with this file, personas and rules list over {CATALOG_PATTERNS} globs and names"
            )));
        }
        self.patterns += patterns;
        Ok(())
    }
}
