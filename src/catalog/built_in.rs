//! The personas in `roles/`, which are compiled into the binary with their eval cases.

use super::Catalog;
use super::roster::{Entry, under_ceiling};
use crate::contract::OutputKind;
use crate::persona::frontmatter::Frontmatter;
use crate::persona::{Definition, Origin};
use crate::yaml::{Document, Notice};

pub(super) const SOURCE: &str = "built-in";
/// These names run unasked, whoever holds them.
pub(super) const USUAL: [&str; 3] = ["pr-summarizer", "code-reviewer", "qa"];

struct Role {
    id: &'static str,
    text: &'static str,
    cases: &'static str,
}

macro_rules! roles {
    ($($id:literal),*) => {
        [$(Role {
            id: $id,
            text: include_str!(concat!("../../roles/", $id, ".md")),
            cases: include_str!(concat!("../../roles/", $id, ".cases.yml")),
        }),*]
    };
}

const ROLES: [Role; 10] = roles![
    "pr-summarizer",
    "code-reviewer",
    "qa",
    "senior",
    "security",
    "researcher",
    "analyst",
    "pm",
    "assistant",
    "lead"
];

impl Role {
    fn read(&self) -> (Document, Definition) {
        let document = Document::new(SOURCE, self.text.as_bytes());
        let origin = Origin { id: self.id, source: SOURCE, scope: "", foreign: false };
        let definition = Definition::read(&Frontmatter::parse(&document.text), &origin);
        (document, definition)
    }
}

pub(super) fn output(id: &str) -> Option<OutputKind> {
    Some(ROLES.iter().find(|role| role.id == id)?.read().1.persona.contract.output)
}

/// `qa.md` has its eval cases in `qa.cases.yml`.
pub(super) fn cases_beside(persona: &str) -> String {
    format!("{}.cases.yml", persona.rsplit_once('.').map_or(persona, |(stem, _)| stem))
}

impl Catalog {
    pub(super) fn add_built_ins(&mut self) {
        for role in &ROLES {
            if self.roster.get(role.id).is_none() {
                let (document, definition) = role.read();
                self.notices.extend(definition.diagnostics.into_iter().map(|diagnostic| document.notice(diagnostic)));
                let mut persona = definition.persona;
                persona.auto = USUAL.contains(&role.id);
                self.roster.add(Entry::ready(under_ceiling(persona, &self.settings), document));
            }
        }
    }

    /// The ids of the personas that come from a file, broken ones too.
    pub fn own_ids(&self) -> impl Iterator<Item = &str> {
        self.roster.entries().filter(|entry| entry.place.is_some()).map(|entry| entry.id.as_str())
    }

    /// The path of a persona's file, if that is in the project.
    pub fn project_file(&self, id: &str) -> Option<&str> {
        let place = self.roster.get(id)?.place.as_ref()?;
        (!place.files.is_home()).then_some(&place.path)
    }

    /// The file of a persona's eval cases, if it has one.
    pub async fn cases(&self, id: &str) -> Result<Option<Document>, Notice> {
        let Some(entry) = self.roster.get(id) else { return Ok(None) };
        let Some(place) = &entry.place else {
            let role = ROLES.iter().find(|role| role.id == id && entry.document.path == SOURCE);
            return Ok(role.map(|role| Document::new(format!("{SOURCE} {id}.cases.yml"), role.cases.as_bytes())));
        };
        let path = cases_beside(&place.path);
        place.files.document(&path).await.map_err(|error| Notice::about(place.files.name(&path), error.into()))
    }
}
