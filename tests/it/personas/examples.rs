//! The files that this repository shows to users are files that load.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::Project;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn schema(kind: &str) -> Value {
    serde_json::from_slice(&fs::read(root().join(format!("schemas/{kind}.schema.json"))).unwrap()).unwrap()
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
}

#[track_caller]
fn fits_its_schema(kind: &str, text: &str) {
    let yaml = if kind == "persona" { text.split("---").nth(1).unwrap_or("{}") } else { text };
    let value: Value = serde_saphyr::from_str(yaml).unwrap();
    if let Err(error) = jsonschema::validate(&schema(kind), &value) {
        panic!("{error} in\n{text}");
    }
}

/// The fenced blocks of the README and the docs that are marked with `info`.
fn examples(info: &str) -> Vec<String> {
    let pages = files_in("docs")
        .chain([root().join("README.md")])
        .filter(|path| path.extension().is_some_and(|end| end == "md"));
    let mut found = Vec::new();
    for page in pages {
        let arena = comrak::Arena::new();
        let document = comrak::parse_document(&arena, &fs::read_to_string(page).unwrap(), &comrak::Options::default());
        found.extend(document.descendants().filter_map(|node| match &node.data.borrow().value {
            comrak::nodes::NodeValue::CodeBlock(block) if block.info == info => Some(block.literal.clone()),
            _ => None,
        }));
    }
    assert!(!found.is_empty(), "no example is marked {info}");
    found
}

#[test]
fn every_marked_example_in_the_docs_loads_and_fits_its_schema() {
    for text in examples("markdown persona") {
        fits_its_schema("persona", &text);
        Project::new().write(".agents/example.md", text).command().run(["roles", "example"]).exits(0);
    }
    for text in examples("yaml config") {
        fits_its_schema("config", &text);
        Project::new().write(".agents/rolecall.yml", text).command().run(["roles"]).exits(0);
    }
    for text in examples("yaml operator") {
        fits_its_schema("operator", &text);
        Project::new().operator_config(text).command().run(["check"]).exits(0);
    }
    for text in examples("yaml cases") {
        fits_its_schema("cases", &text);
        Project::new()
            .write(".agents/checks/a.md", "Look.")
            .write(".agents/checks/a.cases.yml", text)
            .command()
            .run(["check"])
            .exits(0);
    }
}

#[test]
fn the_built_in_roles_and_this_repositorys_own_files_draw_no_warning() {
    let project = Project::new();
    for (from, to) in [("roles", ".agents/roles"), (".agents", ".agents"), (".agents/checks", ".agents/checks")] {
        for path in files_in(from) {
            let (name, text) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
            let kinds = [(".md", "persona"), (".cases.yml", "cases"), (".yml", "config")];
            if let Some((_, kind)) = kinds.iter().find(|(end, _)| name.ends_with(end)) {
                fits_its_schema(kind, &text);
            }
            project.write(format!("{to}/{name}"), text);
        }
    }
    project.write("src/lib.rs", "");
    project.command().run(["check"]).exits(0).says("0 errors, 0 warnings").never_says(" 0 personas");
}

#[test]
fn the_published_schemas_are_current() {
    for kind in ["persona", "config", "operator", "cases"] {
        let printed = Project::new().command().run(["check", "--schema", kind]).exits(0).json();
        assert!(printed == schema(kind), "run `cargo run -- check --schema {kind} > schemas/{kind}.schema.json`");
    }
}
