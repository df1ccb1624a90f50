//! Standing instructions, each for the paths that it covers.

use std::collections::HashSet;
use std::sync::Arc;

use super::allowance::Allowance;
use super::files::{Files, join};
use super::imports;
use super::notices::Notices;
use super::project::Project;
use super::roster::{Roster, RosterEntry};
use super::teams::Team;
use crate::findings::rules::{Personas, RULES_FOLDER, TrustedRule};
use crate::persona::config::places::{self, AGENTS, INSTRUCTIONS};
use crate::persona::file::frontmatter::Frontmatter;
use crate::persona::file::{Key, paths_in, rooted_at};
use crate::persona::yaml::{Diagnostic, Document, Notice, Word};
use crate::util::filter::PathFilter;
use crate::util::limits::persona::{FILE_BYTES, FOLDER_DEPTH, RULE_FILES, RULES_BYTES};
use crate::util::{text, vendored};

/// Each covers the folder that it lies in. A longer name comes before the one that it ends with.
const NAMES: [&str; 9] = [
    ".agents/REVIEW.md",
    ".cursor/BUGBOT.md",
    ".agents/AGENTS.md",
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
    "REVIEW.md",
    "AGENTS.override.md",
    "AGENTS.md",
    "CLAUDE.md",
];
/// IBM Bob reads every file in this folder as a rule for the whole project.
const BOB_RULES: &str = ".bob/rules/";
const CUT: &str = "\n[The rest of this file was left out for length.]";

#[derive(Clone, Debug)]
pub struct Rule {
    pub source: String,
    pub text: String,
}

impl Rule {
    /// `globs` are the paths that it covers, or none for all.
    pub(super) fn new(source: String, globs: &[String], text: &str) -> Self {
        let text = match globs {
            [] => text.to_owned(),
            globs => format!("For {} only:\n{text}", globs.join(", ")),
        };
        Self { source, text }
    }
}

/// A file that may hold rules.
struct RuleFile {
    files: Arc<Files>,
    path: String,
    /// The folder that it covers. `None` for a file that a root config names, whose own frontmatter
    /// decides.
    scope: Option<String>,
    /// The config that names it, and so needs it to be there.
    listing: Option<(Document, Word)>,
}

/// A rule, with what it is for.
#[derive(Clone)]
struct ScopedRule {
    rule: Rule,
    paths: PathFilter,
    /// The folder below the root whose people wrote it, or nothing.
    folder: String,
    /// It is in an `.agents/rules/`.
    is_in_rules_folder: bool,
    /// The file that imports it, or else its own, with any link followed.
    importer: String,
}

impl ScopedRule {
    /// A rule loosens only what its author could. So one from a folder closes the findings of that
    /// folder's personas, and none closes those of a persona that the operator requires.
    fn personas(&self, roster: &Roster) -> Personas {
        if self.folder.is_empty() {
            let required = roster.entries().filter(|entry| entry.required);
            return Personas::AllBut(required.map(|entry| entry.id.clone()).collect());
        }
        let own = roster
            .entries()
            .filter(|entry| !entry.required && places::is_within(&entry.scope, &self.folder));
        Personas::Only(own.map(|entry| entry.id.clone()).collect())
    }

    /// A persona can be talked into silence, so it is shown a rule only if that could close its
    /// findings. A file such as AGENTS.md also describes the code, and is shown to all.
    fn is_shown_to(&self, persona: Option<&RosterEntry>) -> bool {
        let scope = persona.map_or("", |entry| entry.scope.as_str());
        let is_required = persona.is_some_and(|entry| entry.required);
        !self.is_in_rules_folder || (!is_required && places::is_within(scope, &self.folder))
    }
}

pub(super) struct Rules(Vec<ScopedRule>);

impl Rules {
    /// The size of those that apply to every change.
    pub fn bytes_everywhere(&self) -> usize {
        self.0
            .iter()
            .filter(|scoped| scoped.paths.is_all())
            .map(|scoped| scoped.rule.text.len())
            .sum()
    }

    pub fn all(&self) -> impl Iterator<Item = &Rule> {
        self.0.iter().map(|scoped| &scoped.rule)
    }

    /// Adds one for the whole repository's personas.
    pub fn add(&mut self, rule: Rule, paths: PathFilter) {
        self.0.push(ScopedRule {
            importer: rule.source.clone(),
            rule,
            paths,
            folder: String::new(),
            is_in_rules_folder: true,
        });
    }

    /// All but those that are in one of the `untrusted` files, or that one of them imports.
    pub fn trusted(
        &self,
        roster: &Roster,
        untrusted: &[&str],
    ) -> impl Iterator<Item = TrustedRule> {
        let trusted = self.0.iter().filter(|scoped| {
            !untrusted.contains(&scoped.rule.source.as_str())
                && !untrusted.contains(&scoped.importer.as_str())
        });
        trusted.map(|scoped| {
            let Rule { source, text } = scoped.rule.clone();
            TrustedRule::new(source, text, scoped.paths.clone(), scoped.personas(roster))
        })
    }

    /// Those that any persona may be shown with `path`.
    pub fn covering(&self, path: &str) -> Vec<Rule> {
        fitted(self.0.iter(), &[path])
    }

    /// `persona` is missing for one that is described on the spot.
    pub fn shown_to(&self, persona: Option<&RosterEntry>, paths: &[&str]) -> Vec<Rule> {
        let shown = self.0.iter().filter(|scoped| scoped.is_shown_to(persona));
        fitted(shown, paths)
    }
}

/// Those of `candidates` that cover any of `paths`. Over the budget the longest are cut, so that
/// none crowds out another.
fn fitted<'a>(candidates: impl Iterator<Item = &'a ScopedRule>, paths: &[&str]) -> Vec<Rule> {
    let mut rules = Vec::new();
    // CLAUDE.md is often a link to AGENTS.md, or a copy of it.
    let mut seen = HashSet::new();
    for scoped in candidates {
        let covers = scoped.paths.is_all() || paths.iter().any(|path| scoped.paths.allows(path));
        if covers && seen.insert(&scoped.rule.text) {
            rules.push(scoped.rule.clone());
        }
    }
    let mut shortest_first: Vec<&mut Rule> = rules.iter_mut().collect();
    shortest_first.sort_by_key(|rule| rule.text.len());
    let mut room = RULES_BYTES;
    let mut left = shortest_first.len();
    for rule in shortest_first {
        let share = room / left;
        if rule.text.len() > share {
            let kept = text::prefix(&rule.text, share.saturating_sub(CUT.len()));
            let whole_lines = kept.rsplit_once('\n').map_or(kept, |(lines, _)| lines);
            rule.text = format!("{whole_lines}{CUT}");
        }
        room = room.saturating_sub(rule.text.len());
        left -= 1;
    }
    rules
}

/// `of_operator` are the `rules` in the operator's config, which are looked for in the project.
pub(super) async fn load(
    project: &Project,
    teams: &[Team],
    of_operator: &[Word],
    roster: &Roster,
    allowance: &mut Allowance,
) -> (Rules, Notices) {
    let mut notices = Notices::default();
    let mut wanted = notices.keep(listed_files(project, teams, of_operator));
    // Such a file is found anyway, and keeps its own paths and team whoever else names it.
    wanted.retain(|file| folder_with_rules(&file.path).is_none());
    wanted.extend(well_known_files(project, roster));
    wanted.extend(linked_files(&project.files).await);
    if let Some(RuleFile { files, path, .. }) = wanted.get(RULE_FILES) {
        let warning = Diagnostic::warning(format!(
            "only {RULE_FILES} files of rules are read, so this one and those after it are not"
        ));
        notices
            .no_effect
            .push(Notice::about(files.name(path), warning));
    }
    wanted.truncate(RULE_FILES);
    let mut rules = Vec::new();
    for file in &wanted {
        let RuleFile {
            files,
            path,
            scope,
            listing,
        } = file;
        match (files.read_start(path, FILE_BYTES).await, listing) {
            (Ok(Some(bytes)), _) => rules.extend(notices.keep(read(file, &bytes, allowance).await)),
            (unread, Some((config, word))) => {
                let reason = match unread {
                    Ok(_) => "there is no such file".to_owned(),
                    Err(error) => error.to_string(),
                };
                let error = Diagnostic::error(format!("`rules` names {path}, but {reason}"))
                    .at(&word.span)
                    .help("name a file in the repository, a glob, or a folder with a final `/`");
                notices.other.push(config.notice(error));
            }
            (Err(error), None) if scope.is_some() => {
                let warning = Diagnostic::from(error).into_warning();
                notices
                    .no_effect
                    .push(Notice::about(files.name(path), warning));
            }
            (_, None) => {}
        }
    }
    (Rules(rules), notices)
}

/// The files that each config's `rules` name, in that config's own repository and folder.
fn listed_files(
    project: &Project,
    teams: &[Team],
    of_operator: &[Word],
) -> (Vec<RuleFile>, Notices) {
    let mut configs = Vec::new();
    for (files, config) in project.repositories() {
        configs.push((files, "", config));
    }
    for team in teams {
        configs.push((&project.files, team.folder.as_str(), &team.config));
    }
    let mut listed = Vec::new();
    for (files, folder, config) in configs {
        for word in config.written.rules.iter().flatten() {
            listed.push((files, folder, Some(&config.document), word));
        }
    }
    // The operator's list serves many repositories, so what it names need not be there.
    listed.extend(
        of_operator
            .iter()
            .map(|word| (&project.files, "", None, word)),
    );

    let mut wanted = Vec::new();
    let mut notices = Notices::default();
    for (files, folder, config, word) in listed {
        let written = word
            .text
            .strip_prefix(&format!("{folder}/"))
            .unwrap_or(&word.text);
        let is_glob = written.contains('*') || written.ends_with('/');
        let paths = if is_glob && let Ok(glob) = paths_in(&[written.to_owned()], folder) {
            let matching = files.paths().filter(|path| glob.allows(path));
            matching.take(RULE_FILES + 1).map(Into::into).collect()
        } else {
            vec![join(folder, written)]
        };
        if let Some(config) = config
            && paths.is_empty()
        {
            let warning = Diagnostic::warning(format!("no file matches {written}"));
            notices.other.push(config.notice(warning.at(&word.span)));
        }
        let listing = match config {
            Some(config) if !is_glob => Some((config.clone(), word.clone())),
            _ => None,
        };
        wanted.extend(paths.into_iter().map(|path| RuleFile {
            files: files.clone(),
            path,
            scope: (!folder.is_empty()).then(|| folder.to_owned()),
            listing: listing.clone(),
        }));
        if wanted.len() > RULE_FILES {
            break;
        }
    }
    (wanted, notices)
}

/// The files that hold rules by their name alone, but for those that were loaded as personas.
fn well_known_files(project: &Project, roster: &Roster) -> Vec<RuleFile> {
    let mut found = Vec::new();
    // Outside its `.agents/`, the rules of a shared repository are about that repository itself.
    for shared in &project.shared {
        let in_agents = NAMES
            .into_iter()
            .filter(|name| places::is_within(name, AGENTS));
        found.extend(in_agents.map(|name| (&shared.files, "", name)));
        let in_folder = shared.files.paths();
        let in_folder = in_folder.filter(|path| folder_with_rules(path) == Some(""));
        found.extend(in_folder.map(|path| (&shared.files, "", path)));
    }
    let mut own: Vec<(&str, &str)> = project
        .files
        .paths()
        .filter_map(|path| Some((scope_of(path)?, path)))
        .collect();
    // Git does not list a file that it ignores, as it often does CLAUDE.md.
    for name in NAMES {
        if !own.contains(&("", name)) {
            own.push(("", name));
        }
    }
    own.sort_by_key(|(scope, path)| (scope.len(), *path));
    found.extend(
        own.into_iter()
            .map(|(scope, path)| (&project.files, scope, path)),
    );

    let personas: HashSet<&String> = roster.entries().map(|entry| &entry.document.path).collect();
    found
        .into_iter()
        .filter(|(files, _, path)| !personas.contains(&files.name(path)))
        .map(|(files, scope, path)| RuleFile {
            files: files.clone(),
            path: path.into(),
            scope: Some(scope.into()),
            listing: None,
        })
        .collect()
}

/// git lists nothing behind a link, so the rules in a linked folder are looked for there.
async fn linked_files(files: &Arc<Files>) -> Vec<RuleFile> {
    let real = files.real_path(RULES_FOLDER).await;
    if real.is_none_or(|real| real == RULES_FOLDER) {
        return Vec::new();
    }
    let names = files
        .list(RULES_FOLDER, FOLDER_DEPTH)
        .await
        .unwrap_or_default();
    let paths = names.iter().map(|name| join(RULES_FOLDER, name));
    paths
        .filter(|path| folder_with_rules(path).is_some())
        .map(|path| RuleFile {
            files: files.clone(),
            path,
            scope: Some(String::new()),
            listing: None,
        })
        .collect()
}

/// The rules in one file and in those that it imports.
async fn read(
    file: &RuleFile,
    bytes: &[u8],
    allowance: &mut Allowance,
) -> (Vec<ScopedRule>, Notices) {
    let mut notices = Notices::default();
    let document = Document::new(file.files.name(&file.path), bytes);
    let frontmatter = allowance.frontmatter(&document.text);
    let globs = match covered_globs(
        &document.path,
        &frontmatter,
        file.scope.as_deref(),
        allowance,
    ) {
        Ok(Some(globs)) => globs,
        Ok(None) => return (Vec::new(), notices),
        Err(fault) => {
            let notice = document.notice(fault).into_warning();
            notices.no_effect.push(notice);
            return (Vec::new(), notices);
        }
    };
    let paths = match PathFilter::new(&globs) {
        _ if globs.is_empty() => PathFilter::default(),
        Ok(paths) => paths,
        Err(_) => return (Vec::new(), notices),
    };
    let importer = Document {
        path: file.path.clone(),
        ..document.clone()
    };
    let (imported, warnings) = imports::follow(&file.files, &importer).await;
    notices.other.extend(warnings);
    let body = if frontmatter.fields.is_empty() {
        document.text.trim()
    } else {
        frontmatter.body
    };
    let imported = imported
        .iter()
        .filter(|import| folder_with_rules(&import.path).is_none())
        .map(|import| (import.path.as_str(), import.text.trim()));
    let real = file.files.real_path(&file.path).await;
    let real = file.files.name(real.as_ref().unwrap_or(&file.path));
    let mut rules = Vec::new();
    for (path, text) in [(file.path.as_str(), body)].into_iter().chain(imported) {
        // A file of nothing but `@AGENTS.md` has no rule of its own.
        if !text.split_whitespace().all(|word| word.starts_with('@')) {
            rules.push(ScopedRule {
                rule: Rule::new(file.files.name(path), &globs, text),
                paths: paths.clone(),
                folder: folder_of_authors(file, path).to_owned(),
                importer: real.clone(),
                is_in_rules_folder: folder_with_rules(&file.path).is_some(),
            });
        }
    }
    (rules, notices)
}

/// The folder whose people can edit the rule in `path`, which is `file` or one that it imports.
/// A config that names a file vouches for it, but a glob also matches what a folder adds later.
fn folder_of_authors<'a>(file: &'a RuleFile, path: &'a str) -> &'a str {
    let is_found_by_glob = file.scope.is_none() && file.listing.is_none();
    let own = match is_found_by_glob {
        true => scope_of(path),
        false => places::team_of(path),
    };
    let own = own.filter(|folder| !folder.is_empty() && file.files.is_project());
    own.or(file.scope.as_deref()).unwrap_or_default()
}

/// An empty list covers every path, and `None` means that the file is not for reviews.
fn covered_globs(
    source: &str,
    frontmatter: &Frontmatter<'_>,
    folder: Option<&str>,
    allowance: &mut Allowance,
) -> Result<Option<Vec<String>>, Diagnostic> {
    if let Some(field) = frontmatter.get(Key::ExcludeAgent)
        && let Ok(excluded) = field.node.words()
        && excluded.iter().any(|agent| agent.text == "code-review")
    {
        return Ok(None);
    }
    let team = folder.filter(|folder| !folder.is_empty());
    let whole_folder = Vec::from_iter(team.map(|team| format!("/{}", globset::escape(team))));
    if team.is_some() && folder_with_rules(source).is_none() {
        return Ok(Some(whole_folder));
    }
    if source.contains(RULES_FOLDER) {
        check_scope(frontmatter)?;
    }
    if let Some(field) = frontmatter.get(Key::Paths)
        && !field.node.is_null()
    {
        allowance.admit(frontmatter)?;
        let globs = field.node.globs()?;
        return Ok(Some(match team {
            Some(_) if globs.is_empty() => whole_folder,
            Some(team) => rooted_at(team, &globs),
            None => globs,
        }));
    }
    if frontmatter
        .mentions()
        .any(|(key, value)| key == Key::Paths && !value.is_empty())
    {
        let fault = frontmatter.diagnostics.first().cloned();
        return Err(fault.unwrap_or_else(|| Diagnostic::error("its paths cannot be read")));
    }
    // Copilot applies these only where `applyTo` says.
    if folder.is_some() && places::is_within(source, INSTRUCTIONS) {
        return first_error(frontmatter).map(|()| None);
    }
    Ok(Some(whole_folder))
}

/// A rule that was meant for some files must not come to cover all of them by a slip.
fn check_scope(frontmatter: &Frontmatter<'_>) -> Result<(), Diagnostic> {
    const REMEDY: &str = "write `paths: [\"src/**\"]`, or leave the key out to cover every file";
    let slip = match frontmatter.get(Key::Paths) {
        Some(field) => {
            let is_empty = field.node.words().is_ok_and(|globs| globs.is_empty());
            (is_empty || field.node.is_null()).then_some(field)
        }
        None => frontmatter.fields.iter().find(|field| {
            let key = field.key.to_lowercase();
            text::nearest(&key, ["paths", "globs", "files", "include", "scope"]).is_some()
        }),
    };
    if let Some(field) = slip {
        let error = Diagnostic::error("this rule is not used, since its paths are not known");
        return Err(error.at(&field.span).help(REMEDY));
    }
    first_error(frontmatter)
}

fn first_error(frontmatter: &Frontmatter<'_>) -> Result<(), Diagnostic> {
    let mut faults = frontmatter.diagnostics.iter();
    match faults.find(|fault| fault.is_error()) {
        Some(fault) => Err(fault.clone()),
        None => Ok(()),
    }
}

/// The folder whose `.agents/rules/` holds `path` as a rule. It is empty for the root.
pub(super) fn folder_with_rules(path: &str) -> Option<&str> {
    let folder = places::team_of(path).unwrap_or_default();
    let name = text::file_name(path).to_lowercase();
    let is_rule = places::is_within(path, &join(folder, RULES_FOLDER))
        && name.ends_with(".md")
        && name != "readme.md"
        && !folder.split('/').any(vendored::is_package_folder);
    is_rule.then_some(folder)
}

/// The folder that `path` covers, if it is a file of rules. Below the root, `agents.md` is more
/// likely a page of docs.
pub(super) fn scope_of(path: &str) -> Option<&str> {
    if path.contains(RULES_FOLDER) {
        return folder_with_rules(path);
    }
    if path
        .strip_prefix(BOB_RULES)
        .is_some_and(|inner| !inner.starts_with('.') && !inner.contains("/."))
    {
        return Some("");
    }
    if !(path.ends_with(".md") || path.ends_with(".MD")) {
        return None;
    }
    let is_instructions =
        places::is_within(path, INSTRUCTIONS) && path.ends_with(".instructions.md");
    if is_instructions || NAMES.iter().any(|name| name.eq_ignore_ascii_case(path)) {
        return Some("");
    }
    NAMES
        .iter()
        .find_map(|name| path.strip_suffix(name)?.strip_suffix('/'))
}
