//! The reference lists all that the product has, and nothing that it lacks.

#[allow(
    dead_code,
    reason = "the manual gives only the limits that a user meets"
)]
#[path = "../../../src/util/limits/mod.rs"]
mod limits;

use std::collections::BTreeSet;

use serde_json::Value;

use super::{captures, files_under, read, user_pages, yaml};
use crate::personas::examples::schema;
use crate::server;
use crate::support::{FakeModel, Project, finding};

type Names = BTreeSet<String>;

const FLAG: &str = r"[ `](--[a-z][a-z-]*)";
const VARIABLE: &str = r"\b([A-Z]{2,}(?:_[A-Z0-9]+)+)\b";

/// The text under a second-level heading of a page in `docs`.
#[track_caller]
fn section(page: &str, heading: &str) -> String {
    let text = read(format!("docs/{page}.md"));
    let (_, rest) = text
        .split_once(&format!("\n## {heading}\n"))
        .unwrap_or_else(|| panic!("{page} lacks {heading}"));
    rest.split("\n## ").next().unwrap().to_owned()
}

fn code_spans(text: &str) -> Names {
    captures(r"`([^`\n]+)`", text)
}

/// What a list defines, with items such as "- `a`, `b`: Their meaning."
fn terms(text: &str) -> Names {
    code_spans(&captures::<String>(r"(?m)^- ((?:`[^`]+`(?:, )?)+):", text))
}

#[track_caller]
fn keys(object: &Value) -> Names {
    object.as_object().unwrap().keys().cloned().collect()
}

#[track_caller]
fn assert_same(what: &str, documented: &Names, real: &Names) {
    let missing = real - documented;
    let invented = documented - real;
    assert!(
        !real.is_empty(),
        "{what}: the manual lacks {missing:?}, and invents {invented:?}"
    );
    assert!(
        documented == real,
        "{what}: the manual lacks {missing:?}, and invents {invented:?}"
    );
}

#[track_caller]
fn assert_mentions(text: &str, names: Names) {
    let missing = &names - &captures(r"([\w-]+)", text);
    assert!(missing.is_empty(), "{missing:?} is not in:\n{text}");
}

fn all_user_pages() -> String {
    user_pages().iter().map(read).collect()
}

/// Each command's name and help.
fn commands() -> Vec<(String, String)> {
    let rolecall = Project::new();
    let help = |arguments: &[&str]| {
        rolecall
            .command()
            .run(arguments.iter().copied())
            .exits(0)
            .stdout
    };
    let names: Vec<String> = captures(r"(?m)^  ([a-z]+)  ", &help(&["--help"]));
    names
        .into_iter()
        .filter(|name| name != "help")
        .map(|name| (name.clone(), help(&[&name, "--help"])))
        .collect()
}

#[test]
fn commands_and_flags() {
    let commands = commands();
    let names = commands.iter().map(|(name, _)| name.clone()).collect();
    assert_same(
        "commands",
        &captures(r"(?m)^## (.*)", &read("docs/command-line.md")),
        &names,
    );
    let mentions: Vec<String> = captures(r"`rolecall ([^`]+)`", &all_user_pages());
    for (name, help) in &commands {
        let flags: Names = captures(r"(?m)^ +(?:-\w, )?(--[a-z-]+)", help);
        let documented =
            &captures::<Names>(FLAG, &section("command-line", name)) | &["--help".into()].into();
        assert_same(name, &documented, &flags);
        for mention in mentions
            .iter()
            .filter(|mention| mention.starts_with(&format!("{name} ")))
        {
            assert!(
                captures::<Names>(FLAG, mention).is_subset(&flags),
                "rolecall {mention}"
            );
        }
    }
}

#[test]
fn slash_commands() {
    let help = read("src/github/command/help.md");
    assert!(
        read("docs/commands.md").contains(&help),
        "docs/commands.md must hold src/github/command/help.md"
    );
    let parser = read("src/github/command/grammar.rs");
    let arms: String = captures(
        r#"(?m)^ +((?:"\w*"(?: \| )?)+) =>"#,
        parser.split_once("\nfn built_in(").unwrap().1,
    );
    assert_same(
        "slash commands",
        &(&captures::<Names>(r"/(?:rolecall )?([a-z]+)", &help) | &["summarise".into()].into()),
        &(&captures::<Names>(r#""(\w+)""#, &arms) | &["rolecall".into()].into()),
    );
    let options = captures(
        r#"(?m)^ +"(--[a-z]+)""#,
        &read("src/github/command/arguments.rs"),
    );
    assert_same("their options", &captures(FLAG, &help), &options);
}

#[test]
fn variables() {
    let source: String = files_under("src")
        .iter()
        .filter(|file| file.extension().is_some_and(|end| end == "rs"))
        .map(read)
        .collect();
    // Cargo, git, the tests, the system or the Actions runner gives these their meaning, and nobody
    // sets them for rolecall.
    let others = "CARGO_ GIT_ GITHUB_EVENT_ GITHUB_RUN_ GITHUB_OUTPUT GITHUB_STEP_ GITHUB_WORKSPACE RUNNER_ \
                  DEVELOPER_DIR LC_ALL USE_LIBPCRE ALL_PROXY HTTP_PROXY SSL_CERT_DIR TEST_";
    let mut real: Names = captures(&format!("\"{VARIABLE}\""), &source);
    real.retain(|name| {
        !others
            .split_whitespace()
            .any(|start| name.starts_with(start))
    });
    // Libraries read these.
    real.extend(["NO_COLOR", "XDG_CACHE_HOME", "XDG_DATA_HOME"].map(String::from));
    let mut documented: Names = captures(VARIABLE, &all_user_pages());
    // The examples make these up.
    documented.retain(|name| !["INTERNAL_LLM_KEY", "TRACKER_TOKEN"].contains(&name.as_str()));
    assert_same("variables", &documented, &real);
    assert!(captures::<Names>(r"(ROLECALL_\w+)", &read("docs/compose.yml")).is_subset(&real));
}

#[test]
fn the_actions_inputs_outputs_and_permissions() {
    let action = yaml(&read("action.yml"));
    assert_same(
        "inputs",
        &terms(&section("action", "Inputs")),
        &keys(&action["inputs"]),
    );
    assert_same(
        "outputs",
        &terms(&section("action", "Outputs")),
        &keys(&action["outputs"]),
    );
    let asked = captures(
        r"(?m)^ +([a-z-]+: (?:read|write))\b",
        &read("src/cli/init/workflow.yml"),
    );
    assert_same(
        "permissions",
        &terms(&section("action", "Permissions")),
        &asked,
    );
}

#[test]
fn config_keys() {
    let config = schema("config");
    let operator = schema("operator");
    let text = section("configuration", "Repository keys");
    let repository_keys = keys(&config["properties"]);
    assert_same("repository keys", &terms(&text), &repository_keys);
    for key in ["skip", "dismiss", "budget", "reports"] {
        assert_mentions(&text, keys(&config["properties"][key]["properties"]));
    }
    let own = &keys(&operator["properties"]) - &repository_keys;
    assert_same(
        "operator keys",
        &terms(&section("configuration", "Operator keys")),
        &own,
    );
    let definition = |name: &str| keys(&operator["$defs"][name]["properties"]);
    assert_same(
        "model keys",
        &terms(&section("models", "Model keys")),
        &definition("ModelSettings"),
    );
    assert_same(
        "MCP keys",
        &terms(&section("mcp", "Server keys")),
        &definition("McpServer"),
    );
    assert_mentions(
        &section("models", "Use several models"),
        definition("Rates"),
    );
}

#[test]
fn the_apps_settings_and_their_defaults() {
    let shown = yaml(&captures::<String>(
        r"(?s)```yaml operator\n(.*?)```",
        &section("app", "Settings"),
    ));
    let server = &shown["server"];
    let definitions = &schema("operator")["$defs"];
    for (shown, name) in [
        (server, "ServerConfig"),
        (&server["daily"], "DailyCaps"),
        (&server["github"], "Pace"),
    ] {
        assert_same(name, &keys(shown), &keys(&definitions[name]["properties"]));
        for (key, property) in definitions[name]["properties"].as_object().unwrap() {
            assert!(
                property["default"].is_null() || property["default"] == shown[key],
                "{key}: {property}"
            );
        }
    }
}

#[test]
fn the_apps_permissions_events_routes_and_metrics() {
    let manifest = read("src/github/api/app/manifest.rs");
    let asked: String = captures(
        r#"(?s)(EVENTS: .*?\];\n|AppPermission::\w+\(\s*"\w+")"#,
        &manifest,
    );
    let by_hand: String = captures(r"(?m)^((?:- |  ).*)", &section("app", "Set it up"));
    assert_same(
        "permissions and events",
        &code_spans(&by_hand),
        &captures(r#""(\w+)""#, &asked),
    );

    let scene = server::scene::Scene::new();
    let text = section("app", "Watch it");
    let server = scene.serve();
    server.handle(scene.open().event("opened"));
    let get = |port, path: &str| server::scene::wire::get(port, &path.replace("ID", "1"));
    for path in captures::<Names>(r"`(/[^`]*)`", &text) {
        assert!(
            [server.port, server.admin]
                .iter()
                .any(|port| matches!(get(*port, &path).0, 200 | 405)),
            "{path}"
        );
    }
    assert_mentions(
        &get(server.admin, "/metrics").1,
        captures(r"`(rolecall_\w+)`", &text),
    );
}

#[test]
fn persona_keys_tools_and_built_in_personas() {
    let persona = schema("persona");
    let cases = schema("cases");
    assert_same(
        "persona keys",
        &terms(&section("personas", "The contract")),
        &keys(&persona["properties"]),
    );
    let tools = captures(
        r#""(\w+)""#,
        &schema("config")["properties"]["tools"]["items"]["enum"].to_string(),
    );
    assert_same(
        "tools",
        &(&terms(&section("personas", "Tools")) | &["read".into(), "edit".into()].into()),
        &tools,
    );
    let built_in = captures(
        r#"roles/([\w-]+)\.md"#,
        &format!("{:?}", files_under("roles")),
    );
    assert_same(
        "built-in personas",
        &terms(&section("personas", "Built-in personas")),
        &built_in,
    );
    for name in ["Case", "Expectation"] {
        assert_mentions(
            &section("write-a-persona", "Test it"),
            keys(&cases["$defs"][name]["properties"]),
        );
    }
}

#[test]
fn the_fields_of_a_report() {
    let model = FakeModel::finding([finding("src/lib.rs", "a - b", "It subtracts.")]);
    let report = Project::with_change()
        .rolecall(&model)
        .review(["--role", "code-reviewer"])
        .exits(0)
        .json();
    for (heading, value) in [
        ("The report", &report),
        ("A finding", &report["findings"][0]),
        ("A run", &report["runs"][0]),
    ] {
        assert_same(heading, &terms(&section("report", heading)), &keys(value));
    }
    assert_mentions(&section("report", "The report"), keys(&report["usage"]));
}

#[test]
fn the_limits() {
    use limits::{KIB, MIB, change, github, mcp, model, persona, render, server};
    let page = read("docs/limits.md")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let page = regex::Regex::new(r"(\d),(\d{3})\b")
        .unwrap()
        .replace_all(&page, "$1$2")
        .replace(",000", "000");
    let seconds = |time: std::time::Duration| time.as_secs() as usize;
    let wrong: Vec<String> = [
        ("is over # MiB or", change::FILE_BYTES / MIB),
        ("or # lines", change::FILE_LINES),
        ("diff is over # MiB", change::FILE_DIFF_BYTES / MIB),
        ("reaches # MiB", change::DIFF_BYTES / MIB),
        ("files of # KiB or more", change::OMITTED_FILE_BYTES / KIB),
        ("deleted file over # KiB", change::DELETED_FILE_BYTES / KIB),
        ("# changed files", change::CHANGED_FILES),
        ("# files in the repository", change::TREE_FILES),
        ("# minutes for one git", seconds(change::GIT_DEADLINE) / 60),
        ("# KiB each of the description", change::PROSE_BYTES / KIB),
        ("# linked issues", github::LINKED_ISSUES),
        ("# KiB of rules", persona::RULES_BYTES / KIB),
        ("gathered for # seconds", seconds(change::CONTEXT_TIME)),
        ("# branches", change::REMEMBERED_BRANCHES),
        ("# days after", seconds(change::REMEMBERED_FOR) / 86_400),
        ("# stops in a row", change::HOOK_ROUNDS as usize),
        ("# KiB in one file", persona::FILE_BYTES / KIB),
        ("# MiB in all", persona::CATALOG_BYTES / MIB),
        (
            "# MiB of frontmatter",
            persona::CATALOG_FRONTMATTER_BYTES / MIB,
        ),
        ("# personas", persona::PERSONAS),
        ("# skills", persona::SKILLS),
        ("# globs", persona::CATALOG_PATTERNS),
        ("YAML of # levels", persona::YAML_DEPTH),
        ("# values", persona::YAML_NODES),
        ("# aliases", persona::YAML_ALIASES),
        ("# keys", persona::FRONTMATTER_KEYS),
        ("# references", persona::SCHEMA_REFERENCES),
        ("# patterns in", persona::SCHEMA_PATTERNS),
        ("# columns", persona::TABLE_COLUMNS),
        ("# repositories in a chain", persona::EXTENDS_DEPTH),
        ("# levels of imported", persona::IMPORT_DEPTH),
        ("# handoffs", change::HANDOFFS_PER_PERSONA),
        ("# levels deep", change::HANDOFF_DEPTH),
        ("# written reports", change::REPORTS_PER_RUN),
        ("reports, of # KiB", change::REPORT_BYTES / KIB),
        ("# turns", change::TURNS),
        ("# tool calls", change::TOOL_CALLS_PER_REPLY),
        ("message over # MiB", model::REPLY_BYTES / MIB),
        ("message over # MiB", mcp::MESSAGE_BYTES / MIB),
        ("schema is over # KiB", mcp::SCHEMA_BYTES / KIB),
        ("over # bytes", mcp::NAME_BYTES),
        ("description is cut at # KiB", mcp::DESCRIPTION_BYTES / KIB),
        ("# pages of tools", mcp::TOOL_PAGES),
        ("result is cut at # KiB", change::TOOL_RESULT_BYTES / KIB),
        ("# KiB from MCP", mcp::RESULT_BYTES / KIB),
        ("description is cut at # KiB", change::ITEM_TEXT_BYTES / KIB),
        ("# items", change::SUBMITTED_ITEMS),
        ("text over # KiB", change::OUTPUT_TEXT_BYTES / KIB),
        ("# commits", change::HISTORY_COMMITS),
        ("from the last #", change::HISTORY_DEPTH),
        ("connection has # seconds", seconds(model::CONNECT)),
        ("`api_key_command` has #", seconds(model::KEY_COMMAND)),
        ("has # to answer", seconds(model::CHECK)),
        ("wait of over # minutes", seconds(model::LONGEST_WAIT) / 60),
        ("cut at # bytes", github::BODY_BYTES),
        ("summary at #", github::JOB_SUMMARY_BYTES),
        ("holds # bytes", github::STATE_BYTES),
        ("# bytes together", github::HIDDEN_BYTES),
        ("opens # threads", github::THREADS_PER_REVIEW),
        ("# suggestions", github::FIXES_PER_COMMAND),
        ("time, of # KiB", render::FIX_BYTES / KIB),
        ("text may be # KiB", github::COMMAND_TEXT_BYTES / KIB),
        ("# comments", github::PAGES * 100),
        ("# MiB of them", github::REPLY_BYTES / MIB),
        ("event may be # MiB", github::EVENT_BYTES / MIB),
        ("SARIF file # MiB", render::SARIF_BYTES / MIB),
        ("request has # seconds", seconds(github::REQUEST_TIME)),
        ("waits # minutes", seconds(github::RATE_LIMIT_WAIT) / 60),
        ("# deliveries", server::DELIVERY_PAGES * 100),
        ("# pull requests", github::LISTED_PULL_PAGES * 100),
    ]
    .into_iter()
    .map(|(words, limit)| format!(" {}", words.replace('#', &limit.to_string())))
    .filter(|phrase| !page.contains(phrase))
    .collect();
    assert!(wrong.is_empty(), "docs/limits.md does not say {wrong:#?}");
}
