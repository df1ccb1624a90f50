//! The manual's links and command lines, held against the repository and the binary.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use super::{paths, text};
use crate::support::{FakeModel, Project};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages =
        docs.chain([Path::new(ROOT).join("README.md")]).filter(|path| path.extension().is_some_and(|end| end == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn every_link_leads_to_a_page_and_a_heading() {
    let link = Regex::new(r"\]\(([^:)#]*)(?:#([^)]+))?\)").unwrap();
    let anchor = |line: &str| {
        let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|character: char| !character.is_alphanumeric() && character != '-', "")
    };
    let mut links = 0;
    for (path, page) in pages() {
        for found in link.captures_iter(&page) {
            let target = if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            assert!(target.exists(), "{}: {}", path.display(), &found[0]);
            let content = fs::read(&target).unwrap_or_default();
            let has = |wanted: &str| {
                String::from_utf8_lossy(&content).lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            assert!(found.get(2).is_none_or(|wanted| has(wanted.as_str())), "{}: {}", path.display(), &found[0]);
            links += 1;
        }
    }
    assert!(links > 50);
}

#[test]
fn every_command_line_names_flags_that_exist() {
    let (project, mut flags) = (Project::new(), 0);
    let usage = Regex::new(r"(?m)(?:^|`|\S=\S+ )rolecall ([a-z]+)([^`#\n]*)").unwrap();
    let commands = project.command().run(["--help"]).exits(0).stdout;
    for (path, page) in pages() {
        for found in usage.captures_iter(&page).filter(|found| commands.contains(&format!("\n  {} ", &found[1]))) {
            let help = project.command().run([&found[1], "--help"]).exits(0).stdout;
            for flag in found[2].split_whitespace().filter(|word| word.starts_with("--")) {
                assert!(help.split_whitespace().any(|word| word == flag), "{}: {}", path.display(), &found[0]);
                flags += 1;
            }
        }
    }
    assert!(flags > 10);
}

#[test]
fn the_readmes_first_command_reviews_the_example() {
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let command = readme.lines().find_map(|line| line.strip_prefix("cargo run --release --locked -- review ")).unwrap();
    let (project, model, example) = (Project::new(), FakeModel::clean(), command.rsplit(' ').next().unwrap());
    project.write(example, fs::read(Path::new(ROOT).join(example)).unwrap()).commit("Start");
    let report = project.rolecall(&model).review(command.replace("--model local ", "").split(' ')).exits(0).json();
    assert_eq!((paths(&report), text(&report["runs"][0]["role"])), (vec![example], "code-reviewer"));
}
