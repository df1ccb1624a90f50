//! Personas, skills, rules and config, through `roles`, `check`, `test` and `review`.

mod agent_skill;
mod changes;
mod check;
mod config;
mod context;
mod dialects;
mod eval;
pub mod examples;
mod extends;
mod idle;
mod limits;
#[cfg(unix)]
mod linked;
mod pasted;
mod places;
mod policy;
mod teams;

use serde_json::Value;

use crate::support::Project;

const READ: [&str; 6] = [
    "read_file",
    "list_files",
    "grep",
    "definition",
    "read_diff",
    "history",
];

fn persona(frontmatter: &str) -> String {
    format!("---\n{frontmatter}\n---\nLook for trouble.\n")
}

/// What `rolecall roles` lists.
struct Listing(Value);

impl Listing {
    #[track_caller]
    fn of(project: &Project) -> Self {
        Self(
            project
                .command()
                .run(["roles", "--format", "json"])
                .exits(0)
                .json(),
        )
    }

    fn roles(&self) -> impl Iterator<Item = &Value> {
        self.0["roles"].as_array().unwrap().iter()
    }

    fn has(&self, name: &str) -> bool {
        self.roles().any(|role| role["name"] == name)
    }

    #[track_caller]
    fn role(&self, name: &str) -> &Value {
        self.roles()
            .find(|role| role["name"] == name)
            .unwrap_or_else(|| panic!("no {name} in {:#}", self.0["skipped"]))
    }

    /// The names of those that run automatically, sorted.
    fn automatic(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self
            .roles()
            .filter(|role| role["auto"] == true)
            .map(|role| role["name"].as_str().unwrap())
            .collect();
        names.sort_unstable();
        names
    }

    /// Asserts that the file gave no persona, for a reason that has `words` in it.
    #[track_caller]
    fn skips(&self, source: &str, words: &str) {
        assert!(
            !self.roles().any(|role| role["source"] == source),
            "{source} was loaded"
        );
        let skipped = self.0["skipped"]
            .as_array()
            .unwrap()
            .iter()
            .find(|skipped| skipped["source"] == source);
        let reason = skipped.unwrap_or_else(|| panic!("{source} is not listed"))["reason"]
            .as_str()
            .unwrap();
        assert!(reason.contains(words), "{source}: {reason}");
    }
}

/// Lists a project that has each frontmatter in `.agents/agents/pN.md`, N being its position.
fn listing_of<'a>(frontmatters: impl IntoIterator<Item = &'a str>) -> Listing {
    let project = Project::new();
    for (index, frontmatter) in frontmatters.into_iter().enumerate() {
        project.write(format!(".agents/agents/p{index}.md"), persona(frontmatter));
    }
    Listing::of(&project)
}

/// Asserts that each frontmatter is refused with its words.
#[track_caller]
fn refuses(cases: &[(&str, &str)]) {
    let listing = listing_of(cases.iter().map(|case| case.0));
    for (index, (_, words)) in cases.iter().enumerate() {
        listing.skips(&format!(".agents/agents/p{index}.md"), words);
    }
}
