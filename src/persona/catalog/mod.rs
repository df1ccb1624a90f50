//! The personas, skills, rules and settings that a review may use: from the project, the
//! repositories that it extends, the user's home folder and the binary.
//!
//! [`assemble`] builds a catalog. Each of its steps is a function in another file here, which does
//! not know [`Catalog`].

mod allowance;
mod automatic;
mod built_in;
mod changes;
mod documents;
mod environment;
mod extends;
mod files;
mod gate;
mod imports;
mod lint;
mod lookup;
mod near_misses;
mod notices;
mod personas;
mod project;
mod roster;
mod rules;
mod skills;
mod teams;
mod widening;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

pub use built_in::has as is_built_in;
pub use changes::contract_changes;
pub use extends::{ExtendsFetcher, FetchError, Fetched};
pub use lookup::FindError;
pub use notices::Skipped;
pub use roster::Broken;
pub use skills::Skill;

use self::allowance::Allowance;
use self::environment::Environment;
use self::files::Files;
use self::lookup::Lookup;
use self::notices::Notices;
use self::personas::Place;
use self::project::{ConfigFile, Project, SharedRepository};
use self::roster::{PersonaFile, Roster, cases_beside};
use self::rules::{Rule, Rules};
use self::skills::SkillError;
use self::teams::Team;
use crate::findings::rules::{RULES_FOLDER, RuleDraft, TrustedRule};
use crate::git::diff::FileDiff;
use crate::git::{Checkout, CheckoutFiles, GitError, Snapshot};
use crate::persona::config::places::{AGENTS, FolderKind};
use crate::persona::config::{Extends, Settings};
use crate::persona::file::Persona;
use crate::persona::operator::Operator;
use crate::persona::yaml::{Document, Notice};
use crate::util::filter::{BadGlob, PathFilter};
use crate::util::limits::persona::{ATTRIBUTE_FILES, FILE_BYTES};
use crate::util::text;

/// Where the project's files are read, and how what it extends is fetched.
#[derive(Clone)]
pub enum ProjectSource {
    /// A working tree, with the paths that git lists in it.
    Folder {
        root: PathBuf,
        files: CheckoutFiles,
        fetcher: &'static dyn ExtendsFetcher,
    },
    /// For a pull request, the default branch.
    Tree(Arc<Snapshot>, Arc<dyn ExtendsFetcher>),
}

impl ProjectSource {
    pub async fn working_tree(
        checkout: &Checkout,
        fetcher: &'static dyn ExtendsFetcher,
    ) -> Result<Self, GitError> {
        Ok(Self::Folder {
            root: checkout.root().to_owned(),
            files: checkout.files().await?,
            fetcher,
        })
    }
}

pub struct Catalog {
    pub settings: Settings,
    project: Project,
    teams: Vec<Team>,
    roster: Roster,
    skills: Vec<Skill>,
    rules: Rules,
    /// What the operator ignores, if the operator requires any persona.
    operator_ignore: Option<PathFilter>,
    notices: Notices,
}

#[derive(Debug, thiserror::Error)]
pub enum CatalogError {
    #[error("{} cannot be opened: {error}", root.display())]
    Folder {
        root: PathBuf,
        error: std::io::Error,
    },
    #[error("{}", .0.iter().map(Notice::to_string).collect::<Vec<_>>().join("\n"))]
    Config(Vec<Notice>),
    /// What the project extends could not be fetched, and a later attempt could go better.
    #[error("{0}")]
    SourceUnavailable(Box<Notice>),
}

/// `unfetched` says why a repository that the project extends is missing.
async fn assemble(
    project: Project,
    unfetched: Option<Notice>,
    environment: &Environment,
) -> Result<Catalog, CatalogError> {
    let Environment {
        ceilings,
        overrides,
        config_name,
        ..
    } = environment;
    let settings = Settings::new(&project.merged_config(), ceilings)
        .map_err(|error| CatalogError::Config(vec![project.config.document.notice(error)]))?;
    let mut settings = overrides.apply(settings);
    if let Some(real) = project.files.real_path(AGENTS).await {
        settings.reports.follow_link(&real);
    }
    let allowance = &mut Allowance::default();
    let mut notices = Notices {
        fatal: project
            .configs()
            .flat_map(|config| config.faults.clone())
            .collect(),
        ..Notices::default()
    };

    // The first to define a name keeps it: the operator, the project, what that extends, the teams,
    // the home folder, and last the binary.
    let required = environment::required(environment)
        .await
        .map_err(|error| CatalogError::Config(vec![Notice::about(config_name, error)]))?;
    let required = notices.keep(required);
    let mut roster = required.roster;
    let mut skills = required.skills;
    for (files, _) in project.repositories() {
        let place = Place::root(files);
        roster = notices.keep(personas::add(roster, place, &settings, allowance).await);
        skills = notices.keep(skills::add(skills, files, allowance).await);
        notices.no_effect.extend(near_misses::find(files).await);
    }
    let (roster, teams) =
        notices.keep(teams::add(roster, &project.files, &settings, allowance).await);
    let (roster, skills) = notices.keep(
        environment::add_home_and_built_ins(roster, skills, environment, &settings, allowance)
            .await,
    );
    let operator_rules = ceilings.rules.as_deref().unwrap_or_default();
    let rules =
        notices.keep(rules::load(&project, &teams, operator_rules, &roster, allowance).await);

    // Every name is known now, so those in `roles` and `fail_on` can be looked up.
    let roster = automatic::add_listed_skills(roster, &skills, &settings);
    let lookup = Lookup {
        roster: &roster,
        skills: &skills,
        settings: &settings,
        skipped: &notices.skipped,
    };
    notices.append(automatic::check_roles(&lookup, &project, &teams, overrides));
    let chosen = automatic::choose(
        roster,
        &skills,
        &teams,
        &settings,
        overrides,
        &notices.skipped,
    );
    let roster = teams::confine(notices.keep(chosen), &teams, settings.fail_on.is_set());
    let settings = gate::complete(settings, &roster, &teams, overrides);
    let roster = notices.keep(gate::check_names(
        roster,
        &skills,
        &project,
        &teams,
        environment,
    ));

    // A notice with no place in its file says that the whole file is not read.
    let unread = notices
        .no_effect
        .iter()
        .filter(|notice| notice.diagnostic.span.is_none());
    notices.skipped.extend(unread.map(Skipped::because));
    notices
        .no_effect
        .extend(gate::idle_bars(&roster, &project, &teams, ceilings));
    notices
        .no_effect
        .extend(near_misses::idle_entries(&project, &teams, &settings));
    notices.fatal.extend(unfetched);
    Ok(Catalog {
        settings,
        project,
        teams,
        roster,
        skills,
        rules,
        operator_ignore: required.ignore,
        notices,
    })
}

impl Catalog {
    /// A bad config is an error. A bad persona is not, as it must not stop the others.
    pub async fn load(source: ProjectSource, operator: &Operator) -> Result<Self, CatalogError> {
        // The future is large, and each caller up to the App's worker would hold a copy on the
        // stack.
        let catalog = Box::pin(Self::inspect(source, operator)).await?;
        if catalog.notices.fatal.is_empty() {
            Ok(catalog)
        } else {
            Err(CatalogError::Config(catalog.notices.fatal))
        }
    }

    /// Loads what it can even if the config is bad, so that every fault can be shown at once. Not
    /// for a review.
    #[tracing::instrument(name = "catalog", level = "debug", skip_all)]
    pub async fn inspect(source: ProjectSource, operator: &Operator) -> Result<Self, CatalogError> {
        let (files, fetcher): (Files, &dyn ExtendsFetcher) = match source {
            ProjectSource::Tree(snapshot, ref fetcher) => (Files::Tree(snapshot), fetcher.as_ref()),
            ProjectSource::Folder {
                root,
                files,
                fetcher,
            } => match Files::checkout(&root, files) {
                Ok(files) => (files, fetcher),
                Err(error) => return Err(CatalogError::Folder { root, error }),
            },
        };
        let default = operator.config.ceilings.extends.as_ref();
        let config = ConfigFile::at_root(&files).await.extending(default);
        let (shared, broken_link) = extends::fetch_chain(&config, fetcher).await;
        let unfetched = match broken_link {
            Some(link) if link.try_later => {
                return Err(CatalogError::SourceUnavailable(Box::new(link.notice)));
            }
            link => link.map(|link| link.notice),
        };
        let project = Project {
            files: Arc::new(files),
            config,
            shared,
        };
        assemble(project, unfetched, &Environment::of(operator)).await
    }

    /// What a git tree and the binary define, with nothing of the operator's or the user's.
    pub async fn of_tree(tree: &Arc<Snapshot>) -> Result<Self, CatalogError> {
        Self::of_tree_over(tree, &[], None).await
    }

    /// If the tree extends anything, `shared` stands in for that, and nothing is fetched.
    /// `default` is the operator's `extends`.
    async fn of_tree_over(
        tree: &Arc<Snapshot>,
        shared: &[SharedRepository],
        default: Option<&Extends>,
    ) -> Result<Self, CatalogError> {
        let files = Arc::new(Files::Tree(tree.clone()));
        let config = ConfigFile::at_root(&files).await.extending(default);
        let shared = match config.written.extends {
            Some(_) => shared.to_vec(),
            None => Vec::new(),
        };
        let project = Project {
            files,
            config,
            shared,
        };
        Box::pin(assemble(project, None, &Environment::default())).await
    }

    /// In order of precedence.
    pub fn personas(&self) -> impl Iterator<Item = &Arc<Persona>> {
        self.roster.personas()
    }

    /// The personas that run automatically, the summarizer first. One that would run and is broken
    /// is here too, so that its silence cannot pass for a review.
    pub fn automatic(&self) -> Vec<Result<Arc<Persona>, Broken>> {
        automatic::in_order(&self.roster)
    }

    /// By id, or else by a `name` that only one has, or else a skill, to run as a check.
    pub fn find(&self, name: &str) -> Result<Arc<Persona>, FindError> {
        let lookup = Lookup {
            roster: &self.roster,
            skills: &self.skills,
            settings: &self.settings,
            skipped: &self.notices.skipped,
        };
        let entry = lookup.entry(name)?;
        match entry.loaded() {
            Some(loaded) => loaded.map_err(FindError::Broken),
            None => Err(FindError::disabled(&entry)),
        }
    }

    /// The ids of the personas whose file is in the project or the home folder, broken ones too.
    pub fn own_ids(&self) -> impl Iterator<Item = &str> {
        self.roster.entries().filter_map(|entry| {
            let files = &entry.file.as_ref()?.files;
            (files.is_project() || files.is_home()).then_some(entry.id.as_str())
        })
    }

    /// The path of a persona's file, if that is in the project.
    pub fn project_file(&self, id: &str) -> Option<&str> {
        self.roster.get(id)?.project_file()
    }

    /// A persona's file as it is written, frontmatter included.
    pub fn persona_text(&self, id: &str) -> Option<&str> {
        Some(&self.roster.get(id)?.document.text)
    }

    /// Whether the operator's `required` lists this persona.
    pub fn is_required(&self, id: &str) -> bool {
        self.roster.get(id).is_some_and(|entry| entry.required)
    }

    /// The file of a persona's eval cases, if it has one.
    pub async fn cases(&self, id: &str) -> Result<Option<Document>, Notice> {
        let Some(entry) = self.roster.get(id) else {
            return Ok(None);
        };
        match &entry.file {
            Some(file) => file.cases().await,
            None if entry.document.path == built_in::SOURCE => {
                let own = self.built_in_file(id).cases().await?;
                Ok(own.or_else(|| built_in::cases(id)))
            }
            None => Ok(None),
        }
    }

    /// The ids of the built-in personas for which the project has written cases.
    pub fn built_ins_with_own_cases(&self) -> impl Iterator<Item = &str> {
        let built_in = self.roster.entries();
        let built_in = built_in.filter(|entry| entry.document.path == built_in::SOURCE);
        built_in.map(|entry| entry.id.as_str()).filter(|id| {
            let cases = cases_beside(&self.built_in_file(id).path);
            let mut paths = self.project.files.paths();
            paths.any(|path| cases.iter().any(|name| name == path))
        })
    }

    /// Where the project would have the file of a built-in persona. Its own cases for that persona
    /// lie beside it.
    fn built_in_file(&self, id: &str) -> PersonaFile {
        PersonaFile {
            files: self.project.files.clone(),
            path: format!("{AGENTS}/{id}.md"),
            kind: FolderKind::Mixed,
        }
    }

    /// Where the cases of a persona that has a file would go, as the user is shown it.
    pub fn cases_path(&self, id: &str) -> Option<String> {
        let file = self.roster.get(id)?.file.as_ref()?;
        Some(file.files.name(&cases_beside(&file.path)[0]))
    }

    pub fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.skills.iter()
    }

    /// A skill's instructions with a list of its files, or one of those files.
    pub async fn load_skill(&self, name: &str, file: Option<&str>) -> Result<String, SkillError> {
        match skills::named(&self.skills, name) {
            Some(skill) => skill.load(file).await,
            None => Err(SkillError::Unknown(text::shorten(name, 80).into_owned())),
        }
    }

    /// The rules that `persona` is shown with any of `paths`, cut to fit the budget for rules.
    pub fn rules_for(&self, persona: &str, paths: &[&str]) -> Vec<Rule> {
        self.rules.shown_to(self.roster.get(persona), paths)
    }

    /// The rules that cover `path`, whichever personas they are for.
    pub fn rules_covering(&self, path: &str) -> Vec<Rule> {
        self.rules.covering(path)
    }

    /// The rules that can close findings on a change of these `files`. A working tree has the
    /// change's own rules too, which would not count on its pull request.
    pub fn trusted_rules(&self, files: &[FileDiff]) -> Vec<Arc<TrustedRule>> {
        let own: Vec<&str> = match *self.project.files {
            Files::Checkout { .. } => files.iter().map(|file| file.path.as_str()).collect(),
            _ => Vec::new(),
        };
        let trusted = self.rules.trusted(&self.roster, &own);
        trusted.map(Arc::new).collect()
    }

    /// Whether `path` holds rules, or would if it were merged.
    pub fn is_rule_file(&self, path: &str) -> bool {
        path.contains(RULES_FOLDER)
            || rules::scope_of(path).is_some()
            || self.rule_sources().any(|source| source == path)
    }

    /// As it would be with `draft` committed.
    pub fn with_rule(mut self, draft: &RuleDraft) -> Result<Self, BadGlob> {
        let paths = match draft.paths.as_slice() {
            [] => PathFilter::default(),
            globs => PathFilter::new(globs)?,
        };
        let rule = Rule::new(draft.path(), &draft.paths, &draft.text);
        self.rules.add(rule, paths);
        Ok(self)
    }

    pub fn rule_sources(&self) -> impl Iterator<Item = &str> {
        self.rules.all().map(|rule| rule.source.as_str())
    }

    /// The config files in force: the project's, those that it extends, and the teams'.
    pub fn config_sources(&self) -> impl Iterator<Item = &str> {
        self.project
            .configs()
            .chain(self.teams.iter().map(|team| &team.config))
            .filter(|config| !config.document.text.is_empty())
            .map(|config| config.document.path.as_str())
    }

    /// The files that no persona is shown. A repository cannot hide one from a persona that the
    /// operator requires.
    pub fn ignored_by_all(&self) -> &PathFilter {
        self.operator_ignore
            .as_ref()
            .unwrap_or(&self.settings.ignore)
    }

    /// Whether the config's `ignore` has the file. A renamed file must match under both of its
    /// names, or moving it into an ignored folder would hide the change.
    pub fn ignores(&self, file: &FileDiff) -> bool {
        self.settings.ignore.allows(&file.path) && self.settings.ignore.allows(file.base_path())
    }

    /// Each `!` entry of `ignore`, without the `!`. These take back built-in skips, so the
    /// project's entries count even where the operator's `ignore` overrules them.
    pub fn ignore_exceptions(&self) -> Vec<PathFilter> {
        let own = self.project.config.written.ignore.iter().flatten();
        let mut globs: BTreeSet<&str> = own.map(String::as_str).collect();
        globs.extend(self.settings.ignore.patterns());
        globs
            .into_iter()
            .filter_map(|glob| PathFilter::new([glob.strip_prefix('!')?]).ok())
            .collect()
    }

    /// Each `.gitattributes` by its path. They can take back built-in skips, so they come from the
    /// same trusted place as the config. One that cannot be read is left out, as git leaves it out.
    pub async fn attribute_files(&self) -> BTreeMap<String, Vec<u8>> {
        let files = &self.project.files;
        let paths: Vec<&str> = files
            .paths()
            .filter(|path| text::file_name(path) == ".gitattributes")
            .take(ATTRIBUTE_FILES)
            .collect();
        let mut contents = BTreeMap::new();
        for path in paths {
            if let Ok(Some(bytes)) = files.read_start(path, FILE_BYTES).await {
                contents.insert(path.to_owned(), bytes);
            }
        }
        contents
    }

    /// One line for each file that is broken, or is not read though it seems meant to be.
    pub fn problems(&self) -> Vec<String> {
        let mut problems: Vec<&Notice> = self.notices.other.iter().collect();
        problems.retain(|notice| notice.diagnostic.is_error());
        problems.dedup_by_key(|notice| &notice.document.path);
        problems.extend(&self.notices.no_effect);
        problems.into_iter().map(Notice::to_string).collect()
    }

    /// Every error and warning, by file. A review needs none of the lints, so they are worked out
    /// only here.
    pub fn check(&self) -> Vec<Notice> {
        let Notices {
            fatal,
            no_effect,
            other,
            ..
        } = &self.notices;
        let mut notices = [fatal.as_slice(), other, no_effect].concat();
        for warning in lint::config(&self.roster, &self.rules, !fatal.is_empty()) {
            notices.push(self.project.config.document.notice(warning));
        }
        notices.extend(lint::personas(
            &self.roster,
            &self.skills,
            &self.project.files,
        ));
        notices.sort_by_cached_key(|notice| (notice.document.path.clone(), notice.line()));
        notices
    }

    pub fn skipped(&self) -> &[Skipped] {
        &self.notices.skipped
    }
}
