//! The built-in skips: which paths have one, and how a project takes one back.

use crate::git::{Attributes, GitError};
use crate::persona::config::places;
use crate::review::Subject;
use crate::review::dependencies::lock_file_name;
use crate::util::filter::PathFilter;
use crate::util::machine_made::{GENERATED_ENDINGS, MINIFIED_ENDINGS, RECORDING_ENDING};
use crate::util::text;
use crate::util::vendored::{self, Certainty};

const STATIC_FOLDERS: &str = "static assets";
/// Each marks the top of a project.
const MANIFESTS: &str =
    "go.mod composer.json Cargo.toml Gemfile Podfile package.json pyproject.toml setup.py";

/// Each holds the name or the ending that it rests on, or `None` if it rests on the file's content.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BuiltInSkip {
    LockFile(&'static str),
    Vendored(&'static str),
    Minified(Option<&'static str>),
    Generated(Option<&'static str>),
    Encrypted,
}

impl BuiltInSkip {
    pub fn reason(self) -> &'static str {
        match self {
            Self::LockFile(_) => "lock file",
            Self::Vendored(_) => "vendored",
            Self::Minified(_) => "minified",
            Self::Generated(_) => "generated",
            Self::Encrypted => "encrypted",
        }
    }

    /// Whether the project wants `path` read after all. It says so by an attribute, or by a `!`
    /// entry of `ignore` that names what is skipped. `!src/**` is only an exception to other
    /// entries, and its author does not expect it to bring in `src/node_modules/`.
    pub fn is_taken_back(
        self,
        path: &str,
        exceptions: &[PathFilter],
        attributes: Attributes,
    ) -> bool {
        let (by_attribute, mark) = match self {
            Self::LockFile(name) => (attributes.not_generated, Some(name)),
            Self::Vendored(folder) => (attributes.not_vendored, Some(folder)),
            Self::Minified(ending) => (attributes.not_generated || attributes.not_vendored, ending),
            Self::Generated(ending) => (attributes.not_generated, ending),
            Self::Encrypted => return false,
        };
        if by_attribute {
            return true;
        }
        let matching = exceptions.iter().filter(|exception| exception.allows(path));
        let mut words = matching
            .flat_map(PathFilter::patterns)
            .flat_map(|glob| glob.split(['/', '{', ',', '}']));
        words
            .any(|word| word == text::file_name(path) || Some(word.trim_start_matches('*')) == mark)
    }
}

/// Every skip that `path` alone gives.
pub async fn by_name(path: &str, subject: &Subject) -> Result<Vec<BuiltInSkip>, GitError> {
    let names: Vec<&str> = path.split('/').collect();
    let Some((name, folders)) = names.split_last() else {
        return Ok(Vec::new());
    };
    let mut skips = Vec::new();
    if let Some(lock_file) = lock_file_name(name) {
        skips.push(BuiltInSkip::LockFile(lock_file));
    }
    for (depth, folder) in folders.iter().enumerate() {
        let vendor = vendored::folders(Certainty::Possible).find(|known| known == folder);
        if let Some(vendor) = vendor
            && (vendored::is_package_folder(vendor)
                || holds_vendored_code(&folders[..depth], subject).await?)
        {
            skips.push(BuiltInSkip::Vendored(vendor));
        }
    }
    if let Some(ending) = find_ending(MINIFIED_ENDINGS, name) {
        skips.push(BuiltInSkip::Minified(Some(ending)));
    }
    if let Some(ending) = find_ending(GENERATED_ENDINGS, name) {
        skips.push(BuiltInSkip::Generated(Some(ending)));
    }
    if name.ends_with(RECORDING_ENDING) && is_among_personas(path) {
        skips.push(BuiltInSkip::Generated(Some(RECORDING_ENDING)));
    }
    Ok(skips)
}

fn is_among_personas(path: &str) -> bool {
    path.split('/').any(|name| name == places::AGENTS) || places::touches_personas(path)
}

fn find_name(list: &'static str, name: &str) -> Option<&'static str> {
    list.split_whitespace().find(|known| *known == name)
}

fn find_ending(list: &'static str, name: &str) -> Option<&'static str> {
    list.split_whitespace().find(|known| name.ends_with(known))
}

/// Whether a folder with a name like `vendor` holds vendored code when it is in `parents`.
async fn holds_vendored_code(parents: &[&str], subject: &Subject) -> Result<bool, GitError> {
    let Some(&parent) = parents.last() else {
        return Ok(true);
    };
    if find_name(STATIC_FOLDERS, parent).is_some() {
        return Ok(true);
    }
    // Web frameworks keep their routes there, even in a project whose own folder has that name.
    if parent == "app" {
        return Ok(false);
    }
    // A manifest counts only on the base, or a change could add one to hide the folder beside it.
    let trusted = if subject.whole_files {
        &subject.head
    } else {
        &subject.base
    };
    let trusted = subject.repository.snapshot(trusted).await?;
    let folder = parents.join("/");
    let mut manifests = MANIFESTS.split_whitespace();
    Ok(manifests.any(|manifest| trusted.entry(&format!("{folder}/{manifest}")).is_some()))
}
