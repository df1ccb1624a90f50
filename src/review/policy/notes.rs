//! What a report says of the files that were read with some loss, or at a cost that can be saved.

use std::collections::{BTreeMap, HashSet};

use super::decode;
use crate::git::diff::{Content, FileDiff, Line, NewEndings, is_escaped};
use crate::git::{GitError, Repository};
use crate::model::Tokens;
use crate::persona::config::places::CONFIG_FILES;
use crate::util::limits::persona::{ATTRIBUTE_FILES, FILE_BYTES};
use crate::util::text;

/// Files that one note names.
const NAMED_FILES: usize = 10;
/// Generated files that are shorter together cost too little to be worth a note.
const COSTLY_BYTES: usize = 10_000;

#[derive(Default)]
pub struct NotedFiles<'a> {
    garbled: Vec<&'a str>,
    unshown: Vec<&'a str>,
    cut: Vec<&'a str>,
    new_endings: Vec<(NewEndings, &'a str)>,
    /// `.gitattributes` calls these generated or vendored.
    pub marked: Vec<&'a FileDiff>,
}

impl<'a> NotedFiles<'a> {
    /// Takes a file that is read.
    pub async fn add(
        &mut self,
        file: &'a FileDiff,
        repository: &Repository,
    ) -> Result<(), GitError> {
        let path = file.path.as_str();
        if let Some(change) = file.new_endings {
            self.new_endings.push((change, path));
        }
        if file.content == Content::TooLarge {
            self.unshown.push(path);
        } else if file.content == (Content::Shortened { is_cut: true }) {
            self.cut.push(path);
        } else if decode::is_garbled(file, repository).await? {
            self.garbled.push(path);
        }
        Ok(())
    }

    pub fn notes(self, withheld: &[&str]) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(files) = listed(withheld) {
            notes.push(format!(
                "Untracked and named like credentials, so withheld from the model: {files}. Have \
                 git ignore such a file, or `git add` it to have it reviewed."
            ));
        }
        if let Some(files) = listed(&self.garbled) {
            notes.push(format!(
                "Not UTF-8, so some characters could not be read: {files}. Save as UTF-8, or set \
                 `working-tree-encoding` in `.gitattributes`."
            ));
        }
        if let Some(files) = listed(&self.unshown) {
            notes.push(format!(
                "Deleted and long, so reviewed by name only: {files}."
            ));
        }
        if let Some(files) = listed(&self.cut) {
            notes.push(format!(
                "Long, so only its start and any new hosts were read: {files}."
            ));
        }
        for (change, paths) in text::grouped(self.new_endings.into_iter()) {
            let files = listed(&paths).unwrap_or_default();
            notes.push(format!(
                "Line endings go {change} in {files}. Only the other edits were read line by line."
            ));
        }
        notes.extend(cost_of(&self.marked));
        notes
    }
}

/// The paths that the change's own `.gitattributes` call generated or vendored. A generated file
/// often comes with its line there, which is good for a note and for nothing more.
pub async fn marked_by_change(
    files: &[FileDiff],
    repository: &Repository,
) -> Result<HashSet<String>, GitError> {
    let changed = files
        .iter()
        .filter(|file| text::file_name(&file.path) == ".gitattributes" && !is_escaped(&file.path));
    let mut contents = BTreeMap::new();
    for file in changed.take(ATTRIBUTE_FILES) {
        if let Some(bytes) = repository.content(file.new.as_ref()).await?
            && bytes.len() <= FILE_BYTES
        {
            contents.insert(file.path.clone(), bytes);
        }
    }
    let paths = files.iter().map(|file| file.path.as_str());
    // Whatever a change puts there, it must not be able to fail its review.
    let mut marked = repository
        .attributes(contents, paths)
        .await
        .unwrap_or_default();
    marked.retain(|_, attributes| attributes.is_marked);
    Ok(marked.into_keys().collect())
}

/// An attribute alone skips nothing, since projects also set it only to fold a diff on GitHub.
fn cost_of(marked: &[&FileDiff]) -> Option<String> {
    let lines = marked.iter().flat_map(|file| file.lines());
    let bytes: usize = lines.map(Line::shown_bytes).sum();
    if bytes < COSTLY_BYTES {
        return None;
    }
    let paths: Vec<&str> = marked.iter().map(|file| file.path.as_str()).collect();
    Some(format!(
        "Marked as generated or vendored only in `.gitattributes`, and so still read: {}. That is \
         {} KB, and costs about {},000 tokens for each persona that reads it whole. To skip such a file, \
         list it under `ignore` in `{}`.",
        listed(&paths)?,
        bytes / 1000,
        Tokens::estimate(bytes) / 1000,
        CONFIG_FILES[0]
    ))
}

fn listed(paths: &[&str]) -> Option<String> {
    let named: Vec<String> = paths
        .iter()
        .take(NAMED_FILES)
        .map(|path| format!("`{path}`"))
        .collect();
    let mut list = named.join(", ");
    if paths.len() > NAMED_FILES {
        let more = text::count(paths.len() - NAMED_FILES, "more file");
        list += &format!(" and {more}");
    }
    (!paths.is_empty()).then_some(list)
}
