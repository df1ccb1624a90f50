//! The README and the docs, held against the repository and the binary.

mod examples;
mod links;
mod reader;
mod reference;

use std::fs;
use std::path::{Path, PathBuf};

use comrak::nodes::NodeValue;
use regex::Regex;
use serde_json::Value;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A file of the repository, by its path from the root.
#[track_caller]
fn read(path: impl AsRef<Path>) -> String {
    let path = root().join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

#[track_caller]
fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

fn files_under(folder: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![root().join(folder)];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if path.is_dir() {
                folders.push(path)
            } else {
                files.push(path)
            }
        }
    }
    files
}

fn pages() -> Vec<PathBuf> {
    let docs = files_under("docs")
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "md"));
    docs.chain(["README.md", "CHANGELOG.md"].map(|name| root().join(name)))
        .collect()
}

/// The pages that tell users of today's product, which leaves out those for contributors and the
/// changelog.
fn user_pages() -> Vec<PathBuf> {
    let others = ["architecture.md", "performance.md", "CHANGELOG.md"];
    pages()
        .into_iter()
        .filter(|page| !others.iter().any(|name| page.ends_with(name)))
        .collect()
}

#[test]
fn the_manual_stays_short() {
    let texts = pages().into_iter().map(read);
    let words: usize = texts.map(|text| text.split_whitespace().count()).sum();
    assert!((1..=16_000).contains(&words), "{words} words");
}

/// What `pick` takes from each node of some Markdown, in order.
fn nodes<T>(markdown: &str, pick: impl Fn(&NodeValue) -> Option<T>) -> Vec<T> {
    let arena = comrak::Arena::new();
    let document = comrak::parse_document(&arena, markdown, &comrak::Options::default());
    document
        .descendants()
        .filter_map(|node| pick(&node.data.borrow().value))
        .collect()
}

/// The first group of each match.
fn captures<T: FromIterator<String>>(pattern: &str, text: &str) -> T {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}
