//! The project's config file.

use super::files::Files;
use crate::config::RepositoryConfig;
use crate::config::places::CONFIG_FILES;
use crate::yaml::{Diagnostic, Document, Notice};

pub(super) struct ConfigFile {
    /// Empty if the project has none.
    pub document: Document,
    /// What it says, before any ceiling.
    pub written: RepositoryConfig,
    pub errors: Vec<Notice>,
}

impl ConfigFile {
    pub async fn read(project: &Files) -> Self {
        let (mut found, mut errors) = (None::<Document>, Vec::new());
        for path in CONFIG_FILES {
            match (project.document(path).await, &found) {
                (Ok(None), _) => {}
                (Ok(Some(document)), None) => found = Some(document),
                (Ok(Some(_)), Some(first)) => {
                    let error = Diagnostic::error(format!("{} is the config too", first.path)).help("keep one");
                    errors.push(Notice::about(path, error));
                }
                (Err(error), _) => errors.push(Notice::about(path, error.into())),
            }
        }
        let document = found.unwrap_or_else(|| Document::new(CONFIG_FILES[0], &[]));
        let (written, faults) = RepositoryConfig::parse(&document.text);
        errors.extend(faults.into_iter().map(|fault| document.notice(fault)));
        Self { document, written, errors }
    }
}

/// Files that were probably meant as the config. A gate that is set in one does not exist.
pub(super) fn misplaced(project: &Files) -> impl Iterator<Item = Notice> {
    let looks_like_it = |path: &&str| {
        let path = path.to_lowercase();
        let name = [".agents/", ".github/", "."].iter().find_map(|start| path.strip_prefix(start)).unwrap_or(&path);
        matches!(name.strip_prefix("rolecall."), Some("yml" | "yaml" | "toml"))
    };
    let warning = Diagnostic::warning("this file is not read").help(format!("the config is {}", CONFIG_FILES[0]));
    let paths = project.paths().filter(|path| !CONFIG_FILES.contains(path)).filter(looks_like_it);
    paths.map(move |path| Notice::about(path, warning.clone()))
}
