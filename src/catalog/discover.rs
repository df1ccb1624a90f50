//! Finds the persona files, and gives each name to the first that claims it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::files::{Files, Unreadable, join};
use super::roster::{Entry, Place, State, under_ceiling};
use super::{Broken, Catalog, Skipped, built_in, strays};
use crate::config::places::{self, CHECKS, Kind};
use crate::contract::{OutputKind, PathFilter, ReportPath};
use crate::limits::persona::{FOLDER_DEPTH, PERSONAS};
use crate::persona::{Definition, Origin, id_of_file, slug};
use crate::yaml::{Diagnostic, Document, Notice};

/// A file that may be a persona.
pub(super) struct Candidate {
    pub id: String,
    pub place: Place,
    /// It lies deeper than personas usually do, where supporting documents are kept too.
    pub nested: bool,
}

impl Catalog {
    pub(super) async fn add_personas(&mut self, files: &Arc<Files>) {
        let mut room = PERSONAS;
        for (scope, folder, kind) in folders(files) {
            let folder = join(&scope, folder);
            let names = match files.list(&folder, if kind == Kind::Mixed { 1 } else { FOLDER_DEPTH }).await {
                Ok(names) => names.into_iter().filter(|name| name.to_lowercase().ends_with(".md")).collect::<Vec<_>>(),
                Err(error) => {
                    self.refuse_folder(files, &folder, kind, error.into());
                    continue;
                }
            };
            // An empty folder counts as one, which bounds the number of nested ones too.
            let Some(left) = room.checked_sub(names.len().max(usize::from(!scope.is_empty()))) else {
                let error = Diagnostic::error(format!("with this folder there are more than {PERSONAS} persona files"));
                self.refuse_folder(files, &folder, kind, error);
                if scope.is_empty() { continue } else { return }
            };
            room = left;
            let mut entries = Vec::new();
            for name in names {
                let place = Place { files: files.clone(), path: join(&folder, &name), kind, scope: scope.clone() };
                let nested = name.contains('/') && !name.to_lowercase().ends_with("/agent.md");
                entries.extend(self.consider(Candidate { id: id_of_file(&name), place, nested }).await);
            }
            self.enrol(entries);
        }
    }

    /// Checks that cannot be read would have run, so their folder stands in the roster as a broken persona.
    fn refuse_folder(&mut self, files: &Files, folder: &str, kind: Kind, error: Diagnostic) {
        let notice = Notice::about(files.name(folder), error);
        let auto = kind == Kind::Checks && !files.is_home();
        let entry = self.broken(&slug(folder), notice, auto);
        if auto {
            self.roster.add(entry);
        }
    }

    fn skip(&mut self, source: &str, reason: impl Into<String>) -> Option<Entry> {
        self.skipped.push(Skipped { source: source.to_owned(), reason: reason.into() });
        None
    }

    fn broken(&mut self, id: &str, notice: Notice, auto: bool) -> Entry {
        let document = notice.document.clone();
        self.skip(&document.path, notice.without_path());
        let broken = Broken { id: id.to_owned(), source: document.path.clone(), reason: notice.to_string() };
        self.notices.push(notice);
        Entry { id: id.to_owned(), state: State::Broken(broken), auto, document, definition: None, place: None }
    }

    async fn consider(&mut self, mut candidate: Candidate) -> Option<Entry> {
        let place = candidate.place.clone();
        let source = place.files.name(&place.path);
        if let Some(reason) = strays::by_name(&place.path) {
            return self.skip(&source, reason);
        }
        // A check for one subtree must not take a name from a persona that covers the rest.
        let is_taken = self.roster.get(&candidate.id).is_some() || built_in::USUAL.contains(&candidate.id.as_str());
        if is_taken && !place.scope.is_empty() {
            candidate.id = slug(&format!("{}-{}", place.scope, candidate.id));
        }
        if let Some(holder) = self.roster.get(&candidate.id) {
            let reason = format!("{} has the same name and comes first", holder.document.path);
            return self.skip(&source, reason);
        }
        let entry = match self.allowance.read(&place.files, &place.path).await {
            Ok(document) => self.read(&candidate, document?)?,
            Err(error)
                if place.kind == Kind::Mixed
                    && matches!(error, Unreadable::TooLarge(_))
                    && !strays::opens_with_dashes(&place).await =>
            {
                return self.skip(&source, "it has no frontmatter");
            }
            Err(error) => {
                self.broken(&candidate.id, Notice::about(source, error.into()), runs_unasked(&candidate, None))
            }
        };
        Some(Entry { place: Some(place), ..entry })
    }

    fn read(&mut self, candidate: &Candidate, document: Document) -> Option<Entry> {
        let Candidate { id, place, .. } = candidate;
        let frontmatter = self.allowance.frontmatter(&document.text);
        let is_asked_for = self.settings.roles.iter().flatten().any(|role| slug(role) == *id);
        if let Some(reason) = strays::by_content(candidate, &frontmatter, is_asked_for) {
            return self.skip(&document.path, reason);
        }
        if let Err(error) = self.allowance.admit(&frontmatter) {
            return Some(self.broken(id, document.notice(error), runs_unasked(candidate, None)));
        }
        let origin = Origin { id, source: &document.path, scope: &place.scope, foreign: place.kind == Kind::Foreign };
        let mut definition = Definition::read(&frontmatter, &origin);
        let auto = runs_unasked(candidate, Some(&definition));
        let is_empty = frontmatter.body.is_empty() && definition.error().is_none();
        if definition.disabled || (is_empty && definition.auto == Some(false)) {
            self.skip(&document.path, "it is disabled");
            // Turning off another tool's agent says nothing about rolecall's persona of that name.
            let entry =
                Entry { id: id.clone(), state: State::Disabled, auto: false, document, definition: None, place: None };
            return (place.kind != Kind::Foreign).then_some(entry);
        }
        if is_empty {
            let fault = Diagnostic::error("it has no procedure").help("write one below the frontmatter");
            // Some tools keep only a header here, and the procedure elsewhere.
            if !(auto && (place.kind == Kind::Checks || definition.auto.is_some())) {
                self.notices.extend(auto.then(|| document.notice(fault.into_warning())));
                return self.skip(&document.path, "it has no procedure");
            }
            definition.diagnostics.push(fault);
        }
        if ReportPath::parse(id).is_err() {
            definition
                .diagnostics
                .push(Diagnostic::error("its file's name cannot name a folder of reports").help("rename it"));
        }
        definition.diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
        let mut notices = definition.diagnostics.iter().map(|diagnostic| document.notice(diagnostic.clone()));
        let entry = match definition.error().and_then(|_| notices.next()) {
            Some(error) => self.broken(id, error, auto),
            None => {
                let mut persona = definition.persona.clone();
                persona.auto = auto;
                if !definition.sets_output {
                    let of_checks = (place.kind == Kind::Checks || place.path.starts_with(".continue/checks/"))
                        .then_some(OutputKind::Findings);
                    persona.contract.output = built_in::output(id).or(of_checks).unwrap_or(OutputKind::Open);
                }
                Entry::ready(under_ceiling(persona, &self.settings), document.clone())
            }
        };
        self.notices.extend(notices);
        Some(Entry { definition: Some(definition), ..entry })
    }

    /// Adds the personas of one place.
    fn enrol(&mut self, entries: Vec<Entry>) {
        let mut namesakes: HashMap<(String, String), Vec<String>> = HashMap::new();
        for entry in &entries {
            namesakes.entry((entry.id.clone(), folder_of(entry))).or_default().push(entry.document.path.clone());
        }
        for mut entry in entries {
            let paths = namesakes.get(&(entry.id.clone(), folder_of(&entry))).map_or(&[][..], Vec::as_slice);
            let twin = paths.iter().find(|path| **path != entry.document.path);
            if let Some(twin) = twin {
                let error =
                    Diagnostic::error(format!("{twin} is also called `{}`", entry.id)).help("rename or remove one");
                entry =
                    Entry { place: entry.place, ..self.broken(&entry.id, entry.document.notice(error), entry.auto) };
            }
            match self.roster.get_mut(&entry.id) {
                Some(holder) if twin.is_some() => holder.auto |= entry.auto,
                Some(holder) => {
                    let reason = format!("{} has the same name and comes first", holder.document.path);
                    self.skipped.push(Skipped { source: entry.document.path, reason });
                }
                None => {
                    self.make_way_for(&entry);
                    self.roster.add(entry);
                }
            }
        }
    }

    /// In its own subtree, a nested check replaces the checks of its name further out.
    fn make_way_for(&mut self, inner: &Entry) {
        let Some(Place { scope, path, .. }) = inner.place.as_ref().filter(|place| !place.scope.is_empty()) else {
            return;
        };
        let Ok(elsewhere) = PathFilter::new([format!("!/{}", globset::escape(scope))]) else { return };
        let is_outer = |outer: &Place| {
            outer.kind == Kind::Checks
                && places::is_within(scope, &outer.scope)
                && id_of_file(&outer.path) == id_of_file(path)
        };
        let outer = self.roster.entries_mut().filter(|entry| entry.place.as_ref().is_some_and(is_outer));
        for persona in outer.filter_map(Entry::persona_mut) {
            persona.contract.paths = persona.contract.paths.intersect(&elsewhere);
        }
    }
}

/// Each folder to search, as its scope, its path within the scope and its kind.
fn folders(files: &Files) -> Vec<(String, &'static str, Kind)> {
    let places = if files.is_home() { places::HOME } else { &places::PROJECT };
    // The filter is far quicker than what follows it, and a repository may have 100,000 files.
    let hidden = files.paths().filter(|path| path.contains("/."));
    let nested = hidden.filter_map(|path| places::check_scope(path).or_else(|| path.strip_suffix("/.agents")));
    let scopes: BTreeSet<&str> = nested.filter(|scope| !scope.split('/').any(|name| name == "node_modules")).collect();
    let mut folders = Vec::new();
    for (folder, kind) in places {
        folders.push((String::new(), *folder, *kind));
        if *kind == Kind::Checks {
            folders.extend(scopes.iter().map(|scope| ((*scope).to_owned(), CHECKS, Kind::Checks)));
        }
    }
    folders
}

/// `qa/agent.md` counts as lying beside `qa.md`.
fn folder_of(entry: &Entry) -> String {
    let path = entry.document.path.to_lowercase();
    let path = path.strip_suffix("/agent.md").unwrap_or(&path);
    path.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned()
}

fn runs_unasked(Candidate { id, place, .. }: &Candidate, definition: Option<&Definition>) -> bool {
    let says = definition.and_then(|definition| definition.auto);
    let reviews = place.kind == Kind::Checks || definition.is_some_and(|definition| definition.reviews);
    let may_opt_in = !place.files.is_home() && place.kind != Kind::Foreign;
    says != Some(false) && (built_in::USUAL.contains(&id.as_str()) || (may_opt_in && (reviews || says == Some(true))))
}
