//! Files that were probably meant as config or as checks and are not read, and entries of a config
//! that do nothing. A gate that is set in such a file does not exist, so every review mentions them.

use super::files::{Files, join};
use super::project::Project;
use super::teams::Team;
use crate::persona::config::places::{AGENTS, CHECKS, CONFIG_FILES};
use crate::persona::config::{RepositoryConfig, Settings};
use crate::persona::yaml::{Diagnostic, Notice};
use crate::util::limits::persona::NEAR_MISSES;
use crate::util::text::split_path;

const CONFIG_ENDINGS: [&str; 7] = ["yml", "yaml", "toml", "json", "yml.txt", "yaml.txt", "ym"];

/// A path that looks like a typo for another.
struct Suspect<'a> {
    path: &'a str,
    remedy: String,
    /// Other tools use such names too, so it counts only if it reads as rolecall's config.
    is_doubtful: bool,
}

pub(super) async fn find(files: &Files) -> Vec<Notice> {
    let mut suspects: Vec<Suspect> = files
        .paths()
        .filter_map(|path| config(path).or_else(|| check(path)))
        .collect();
    suspects.sort_by_key(|suspect| suspect.is_doubtful);
    let mut notices = Vec::new();
    for Suspect {
        path,
        remedy,
        is_doubtful,
    } in suspects.into_iter().take(NEAR_MISSES)
    {
        if !is_doubtful || reads_as_config(files, path).await {
            notices.push(Notice::about(
                files.name(path),
                Diagnostic::warning("this file is not read").help(remedy),
            ));
        }
    }
    notices
}

pub(super) fn idle_entries(project: &Project, teams: &[Team], settings: &Settings) -> Vec<Notice> {
    let of_project = project.configs().map(|config| (config, ""));
    let of_teams = teams
        .iter()
        .map(|team| (&team.config, team.folder.as_str()));
    let mut notices = Vec::new();
    for (config, folder) in of_project.chain(of_teams) {
        if config.written.ignore.is_none() && config.written.skip.is_none() {
            continue;
        }
        let prefix = join(folder, "");
        let paths = project.files.paths();
        let paths: Vec<&str> = paths
            .filter_map(|path| path.strip_prefix(&prefix))
            .collect();
        for (key, warning) in config.written.idle_entries(&settings.ignore, &paths) {
            notices.push(config.notice_at(key, warning));
        }
    }
    notices
}

pub(super) fn is_suspect(path: &str) -> bool {
    config(path).or_else(|| check(path)).is_some()
}

fn config(path: &str) -> Option<Suspect<'_>> {
    let (folder, name) = split_path(path);
    let (stem, ending) = name
        .trim_start_matches('.')
        .split_once('.')
        .unwrap_or((name, ""));
    let (parent, folder_name) = split_path(folder);
    let in_agents = is_near(folder_name, AGENTS);
    let is_named = is_near(stem, "rolecall");
    let has_ending = CONFIG_ENDINGS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(ending));
    let is_suspect = if has_ending {
        is_named || in_agents
    } else {
        is_named && in_agents && ending.is_empty()
    };
    if !is_suspect || folder.ends_with(".github/workflows") {
        return None;
    }
    let scope = if in_agents || folder_name == ".github" {
        parent
    } else {
        folder
    };
    let is_read = CONFIG_FILES
        .iter()
        .any(|config| join(scope, config) == path);
    let is_doubtful = !(is_named && (in_agents || scope.is_empty()));
    (!is_read).then(|| Suspect {
        path,
        remedy: format!("the config is {}", join(scope, CONFIG_FILES[0])),
        is_doubtful,
    })
}

fn check(path: &str) -> Option<Suspect<'_>> {
    let (folder, name) = split_path(path);
    let (parent, folder_name) = split_path(folder);
    let (scope, parent_name) = split_path(parent);
    let is_near_checks = is_near(folder_name, "checks")
        && parent_name.starts_with('.')
        && is_near(parent_name, AGENTS);
    if !is_near_checks {
        return None;
    }
    let ending = name.rsplit_once('.')?.1.to_lowercase();
    let checks = join(scope, CHECKS);
    let is_missed = ["markdown", "mdx", "mdc"].contains(&ending.as_str())
        || (ending == "md" && folder != checks);
    is_missed.then(|| Suspect {
        path,
        remedy: format!("a check is a .md file in {checks}/"),
        is_doubtful: false,
    })
}

async fn reads_as_config(files: &Files, path: &str) -> bool {
    let Ok(Some(document)) = files.document(path).await else {
        return false;
    };
    let (config, faults) = RepositoryConfig::parse(&document.text);
    config.fail_on.is_some()
        || (faults.is_empty() && (config.roles.is_some() || config.extends.is_some()))
}

/// The same but for letter case and one typo. The lengths are compared first, as a repository may
/// have 100,000 files.
fn is_near(name: &str, meant: &str) -> bool {
    name.len().abs_diff(meant.len()) <= 1 && strsim::osa_distance(&name.to_lowercase(), meant) <= 1
}
