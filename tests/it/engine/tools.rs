//! The read tools.

use serde_json::{Value, json};

use super::{REVIEWER, numbered, persona, refusals};
use crate::support::{Answer, FakeModel, Project};

/// What each call is answered with, and the refusals in the report.
fn answers(project: &Project, role: &str, calls: &[(&str, Value)]) -> (Vec<String>, Vec<String>) {
    let model = FakeModel::turns([Answer::tools(calls.iter().cloned())]);
    let run = project.rolecall(&model).review(["--role", role]).exits(0).run_of(role);
    (model.calls()[1].results(), refusals(&run))
}

#[test]
fn the_tools_read_both_sides_list_and_search() {
    let (results, refused) = answers(
        &Project::with_change(),
        REVIEWER[1],
        &[
            ("read_file", json!({"path": "src/lib.rs", "start_line": 2, "end_line": 2})),
            ("read_file", json!({"path": "./src/lib.rs", "start_line": 2, "side": "base"})),
            ("list_files", json!({"glob": "*.rs"})),
            ("grep", json!({"pattern": r"i\d+ \{$"})),
            ("read_diff", json!({"path": "src/lib.rs"})),
            ("read_file", json!({"path": "missing.rs"})),
        ],
    );
    assert_eq!(results[0], "src/lib.rs, lines 2-2 of 3:\n2      a - b\n");
    assert_eq!(results[1], "src/lib.rs, lines 2-3 of 3:\n2      a + b\n3  }\n");
    assert_eq!(results[2], "1 of 1 file:\nsrc/lib.rs\n");
    assert!(results[3].contains("src/lib.rs:1: pub fn add"), "{}", results[3]);
    assert!(results[4].contains("2 -    a + b\n2 +    a - b") && results[5].contains("no file missing.rs"));
    assert!(refused.is_empty());
}

#[test]
fn a_long_file_or_a_wide_search_says_how_much_of_it_came_back() {
    let project = Project::new();
    project.write("long.txt", numbered(5000, |n| format!("this is line number {n}"))).commit("Start");
    project.write("new.txt", "x\n");
    let calls = [("read_file", json!({"path": "long.txt"})), ("grep", json!({"pattern": "line"}))];
    let (results, _) = answers(&project, REVIEWER[1], &calls);
    let shown = results[0].lines().count() - 1;
    assert!(shown < 5000 && results[0].starts_with(&format!("long.txt, lines 1-{shown} of 5000:")));
    assert!(results[1].starts_with("20 matching lines shown; there are more"));
}

#[test]
#[cfg(unix)]
fn no_tool_reaches_the_hosts_files() {
    let project = Project::with_change();
    project.write_home("secret", "hunter2").write(".git/info/exclude", ".env\n").write(".env", "hunter2");
    std::os::unix::fs::symlink(project.home.join("secret"), project.root.join("link")).unwrap();
    let secret = project.home.join("secret").display().to_string();
    let paths = [secret.as_str(), "../home/secret", ".git/config", ".env", "link"];
    let mut calls: Vec<_> = paths.iter().map(|path| ("read_file", json!({"path": path}))).collect();
    calls.extend(
        [json!({"pattern": "hunter"}), json!({"pattern": "--no-index", "glob": "../**"})].map(|one| ("grep", one)),
    );
    let (results, refused) = answers(&project, REVIEWER[1], &calls);
    assert!(!results.concat().contains("hunter2") && results[4].contains("is a symlink"), "{results:?}");
    assert_eq!(refused.len(), 3);
}

#[test]
fn bad_arguments_and_a_flood_of_calls_are_refused_and_the_review_goes_on() {
    let mut calls = vec![
        ("read_file", json!({"path": 7})),
        ("grep", json!({"pattern": "(unclosed"})),
        ("list_files", json!({"glob": "[unclosed"})),
        ("read_diff", json!("not json")),
    ];
    calls.resize(100, ("read_file", json!({"path": "src/lib.rs", "start_line": u64::MAX, "end_line": 0})));
    let (results, refused) = answers(&Project::with_change(), REVIEWER[1], &calls);
    assert_eq!((results.len(), refused.len()), (100, 5), "{refused:?}");
    assert!(results[99].contains("at most 32 calls"));
}

#[test]
fn a_skill_is_listed_by_description_loaded_on_demand_and_limited_by_the_contract() {
    let project = Project::with_change();
    persona(&project, "skilled", "skills: [style]\noutput: findings");
    for name in ["style", "deploy"] {
        let skill = format!("---\nname: {name}\ndescription: About {name}.\n---\nThe body of {name}.\n");
        project.write(format!(".agents/skills/{name}/SKILL.md"), skill);
    }
    project.write(".agents/skills/style/words.txt", "Short words.");
    let loads = [json!({"name": "style"}), json!({"name": "style", "file": "words.txt"}), json!({"name": "deploy"})];
    let model = FakeModel::turns([Answer::tools(loads.map(|load| ("load_skill", load)))]);
    let run = project.rolecall(&model).review(["--role", "skilled"]).exits(0).run_of("skilled");
    let (first, results) = (model.calls()[0].body.to_string(), model.calls()[1].results());
    assert!(first.contains("About style.") && !first.contains("deploy") && !first.contains("The body of"));
    assert!(results[0].contains("The body of style.") && results[1].contains("Short words."));
    assert_eq!(refusals(&run), ["load_skill: this persona has no skill named deploy"]);
}
