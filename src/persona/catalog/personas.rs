//! Finds the persona files, and gives each name to the first that claims it.

use std::collections::HashMap;
use std::sync::Arc;

use super::allowance::Allowance;
use super::built_in;
use super::documents::{self, Candidate};
use super::files::{Files, Unreadable, join};
use super::notices::Notices;
use super::roster::{PersonaFile, Roster, RosterEntry, State, under_ceiling};
use crate::findings::report::ReportPath;
use crate::persona::config::Settings;
use crate::persona::config::places::{self, FolderKind};
use crate::persona::contract::{OutputKind, slug};
use crate::persona::file::{Definition, PersonaOrigin, id_of_file};
use crate::persona::yaml::{Diagnostic, Document, Notice};
use crate::util::limits::persona::FOLDER_DEPTH;
use crate::util::text::split_path;

/// The root of a repository or of the home folder, or a team's folder.
pub(super) struct Place<'a> {
    pub files: &'a Arc<Files>,
    /// A team's folder, or nothing for the root.
    pub scope: &'a str,
    /// Those of that team's config alone.
    pub team_settings: Option<&'a Settings>,
}

impl<'a> Place<'a> {
    pub fn root(files: &'a Arc<Files>) -> Self {
        Self {
            files,
            scope: "",
            team_settings: None,
        }
    }
}

/// Adds the personas of `place` after those in `roster`.
pub(super) async fn add(
    mut roster: Roster,
    place: Place<'_>,
    settings: &Settings,
    allowance: &mut Allowance,
) -> (Roster, Notices) {
    let Place {
        files,
        scope,
        team_settings,
    } = place;
    let roles = &team_settings.unwrap_or(settings).roles;
    let folders = if files.is_home() {
        places::HOME
    } else if files.is_project() && scope.is_empty() {
        &places::PROJECT
    } else {
        places::IN_AGENTS
    };
    let mut notices = Notices::default();
    for &(folder, mut kind) in folders {
        let folder = join(scope, folder);
        // Teams share one folder among their tools by a link, which makes no helper a reviewer.
        if kind != FolderKind::Checks
            && let Some(real) = files.real_path(&folder).await
            && real != folder
            && places::is_foreign(&real)
        {
            if folders.iter().any(|(listed, _)| *listed == real) {
                continue;
            }
            kind = FolderKind::Foreign;
        }
        let paths = match markdown_files(files, &folder, kind, allowance).await {
            Ok(paths) => paths,
            Err(error) => {
                let fault = Notice::about(files.name(&folder), error);
                if kind == FolderKind::Checks && !files.is_home() {
                    roster.add(broken_folder(&fault, scope));
                }
                notices.refuse(fault);
                continue;
            }
        };
        let mut entries = Vec::new();
        for path in paths {
            let name = id_of_file(&path);
            let candidate = Candidate {
                file: PersonaFile {
                    files: files.clone(),
                    path: join(&folder, &path),
                    kind,
                },
                scope,
                nested: path.contains('/') && !path.to_lowercase().ends_with("/agent.md"),
                is_listed: roles.lists(&name),
                name,
            };
            entries.extend(consider(candidate, &roster, settings, allowance, &mut notices).await);
        }
        add_folder(&mut roster, entries, &mut notices);
    }
    (roster, notices)
}

async fn markdown_files(
    files: &Files,
    folder: &str,
    kind: FolderKind,
    allowance: &mut Allowance,
) -> Result<Vec<String>, Diagnostic> {
    let depth = if kind == FolderKind::Mixed {
        1
    } else {
        FOLDER_DEPTH
    };
    let mut paths = files.list(folder, depth).await?;
    paths.retain(|path| path.to_lowercase().ends_with(".md"));
    allowance.admit_persona_files(paths.len())?;
    Ok(paths)
}

/// Stands for an unread folder whose personas would have run for the files under `scope`, so that a
/// review of those files fails.
pub(super) fn broken_folder(fault: &Notice, scope: &str) -> RosterEntry {
    RosterEntry {
        scope: scope.to_owned(),
        ..RosterEntry::broken(&slug(&fault.document.path), fault, true)
    }
}

async fn consider(
    candidate: Candidate<'_>,
    roster: &Roster,
    settings: &Settings,
    allowance: &mut Allowance,
    notices: &mut Notices,
) -> Option<RosterEntry> {
    let file = &candidate.file;
    let source = file.files.name(&file.path);
    if let Some(reason) = documents::by_name(&file.path) {
        notices.skip(&source, reason);
        return None;
    }
    let id = id_for(&candidate, roster, settings);
    if let Some(holder) = roster.get(&id) {
        let first = &holder.document.path;
        if *first == source {
            return None;
        }
        if holder.required {
            let reason = format!("the operator requires {id} as {first} defines it");
            notices.refuse(Notice::about(source, Diagnostic::warning(reason)));
        } else {
            notices.skip_namesake(&source, first);
        }
        return None;
    }
    let entry = match allowance.read(&file.files, &file.path).await {
        Ok(document) => read(&id, &candidate, document?, settings, allowance, notices)?,
        Err(Unreadable::TooLarge(_))
            if file.kind == FolderKind::Mixed && !documents::opens_with_dashes(file).await =>
        {
            notices.skip(&source, "it has no frontmatter");
            return None;
        }
        Err(error) => {
            let fault = Notice::about(source, error.into());
            refuse(&id, fault, is_automatic(&candidate, None), notices)
        }
    };
    Some(RosterEntry {
        name: candidate.name,
        scope: candidate.scope.to_owned(),
        file: Some(candidate.file),
        ..entry
    })
}

fn refuse(id: &str, fault: Notice, auto: bool, notices: &mut Notices) -> RosterEntry {
    let entry = RosterEntry::broken(id, &fault, auto);
    notices.refuse(fault);
    entry
}

/// A team's persona must not take its name from one that covers other files too.
fn id_for(candidate: &Candidate<'_>, roster: &Roster, settings: &Settings) -> String {
    let Candidate {
        name, file, scope, ..
    } = candidate;
    if scope.is_empty() {
        return name.clone();
    }
    let earlier = roster
        .entries()
        .find(|entry| entry.scope == *scope && entry.name == *name);
    if let Some(earlier) = earlier {
        return earlier.id.clone();
    }
    // A team's check may keep the name of a built-in persona that nobody has asked for.
    let is_wanted = settings.roles.lists(name) || built_in::is_default(name);
    let is_built_in = built_in::has(name) && (file.kind != FolderKind::Checks || is_wanted);
    if is_built_in || roster.get(name).is_some() {
        roster.free_id(scope, name)
    } else {
        name.clone()
    }
}

fn read(
    id: &str,
    candidate: &Candidate<'_>,
    document: Document,
    settings: &Settings,
    allowance: &mut Allowance,
    notices: &mut Notices,
) -> Option<RosterEntry> {
    let kind = candidate.file.kind;
    let frontmatter = allowance.frontmatter(&document.text);
    if let Some(reason) = documents::by_content(candidate, &frontmatter) {
        notices.skip(&document.path, reason);
        return None;
    }
    if let Err(error) = allowance.admit(&frontmatter) {
        let auto = is_automatic(candidate, None);
        return Some(refuse(id, document.notice(error), auto, notices));
    }
    let origin = PersonaOrigin {
        id,
        source: &document.path,
        scope: candidate.scope,
        foreign: kind == FolderKind::Foreign,
    };
    let mut definition = Definition::read(&frontmatter, &origin);
    let auto = is_automatic(candidate, Some(&definition));
    let is_empty = frontmatter.body.is_empty() && definition.error().is_none();
    if definition.disabled || (is_empty && definition.auto == Some(false)) {
        notices.skip(&document.path, "it is disabled");
        // Turning off another tool's agent says nothing about rolecall's persona of that name.
        if kind == FolderKind::Foreign {
            return None;
        }
        return Some(RosterEntry::new(
            id,
            State::Disabled,
            false,
            document.clone(),
        ));
    }
    if is_empty {
        let fault =
            Diagnostic::error("it has no procedure").help("write one below the frontmatter");
        // Some tools keep only a header here, and the procedure elsewhere.
        let is_meant_to_run = auto && (kind == FolderKind::Checks || definition.auto.is_some());
        if !is_meant_to_run {
            if auto {
                notices.other.push(document.notice(fault.into_warning()));
            }
            notices.skip(&document.path, "it has no procedure");
            return None;
        }
        definition.diagnostics.push(fault);
    }
    if ReportPath::parse(id).is_err() {
        let error = Diagnostic::error("its file's name cannot name a folder of reports");
        definition.diagnostics.push(error.help("rename it"));
    }
    definition
        .diagnostics
        .sort_by_key(|diagnostic| !diagnostic.is_error());
    let mut faults = definition
        .diagnostics
        .iter()
        .map(|diagnostic| document.notice(diagnostic.clone()));
    let entry = if definition.error().is_some()
        && let Some(first_error) = faults.next()
    {
        refuse(id, first_error, auto, notices)
    } else {
        let mut persona = definition.persona.clone();
        persona.auto = auto;
        if !definition.sets_output {
            persona.contract.output = default_output(id, candidate);
        }
        RosterEntry::ready(under_ceiling(persona, settings), document.clone())
    };
    notices.other.extend(faults);
    Some(RosterEntry {
        definition: Some(definition),
        ..entry
    })
}

/// A persona that replaces a built-in one keeps its output.
fn default_output(id: &str, candidate: &Candidate<'_>) -> OutputKind {
    let is_check = candidate.file.kind == FolderKind::Checks;
    let name = if is_check { id } else { &candidate.name };
    match built_in::output(name) {
        Some(output) => output,
        None if is_check || candidate.file.path.starts_with(".continue/checks/") => {
            OutputKind::Findings
        }
        None => OutputKind::Open,
    }
}

/// Adds the personas of one folder. Two files of one name that lie side by side are both broken.
fn add_folder(roster: &mut Roster, entries: Vec<RosterEntry>, notices: &mut Notices) {
    let mut namesakes: HashMap<(String, String), Vec<String>> = HashMap::new();
    for entry in &entries {
        let paths = namesakes
            .entry((entry.id.clone(), folder_of(entry)))
            .or_default();
        paths.push(entry.document.path.clone());
    }
    for mut entry in entries {
        let paths = namesakes.get(&(entry.id.clone(), folder_of(&entry)));
        let twin = paths
            .into_iter()
            .flatten()
            .find(|path| **path != entry.document.path);
        if let Some(twin) = twin {
            let error = Diagnostic::error(format!("{twin} is also called `{}`", entry.id));
            let fault = entry.document.notice(error.help("rename or remove one"));
            entry.state = State::Broken(fault.to_string());
            entry.definition = None;
            notices.refuse(fault);
        }
        match roster.get_mut(&entry.id) {
            Some(holder) if twin.is_some() => holder.auto |= entry.auto,
            Some(holder) => notices.skip_namesake(&entry.document.path, &holder.document.path),
            None => roster.add(entry),
        }
    }
}

/// `qa/agent.md` counts as lying beside `qa.md`.
fn folder_of(entry: &RosterEntry) -> String {
    let path = entry.document.path.to_lowercase();
    let path = path.strip_suffix("/agent.md").unwrap_or(&path);
    split_path(path).0.to_owned()
}

fn is_automatic(
    Candidate { name, file, .. }: &Candidate<'_>,
    definition: Option<&Definition>,
) -> bool {
    let says = definition.and_then(|definition| definition.auto);
    let reviews =
        file.kind == FolderKind::Checks || definition.is_some_and(|definition| definition.reviews);
    let may_opt_in = !file.files.is_home() && file.kind != FolderKind::Foreign;
    says != Some(false)
        && (built_in::is_default(name) || (may_opt_in && (reviews || says == Some(true))))
}
