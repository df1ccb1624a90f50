//! What keeps a local model that is not trusted from saying what is false.

use std::fs;

use candle_core::{Device, Tensor, safetensors};
use serde_json::{Value, json};

use super::tiny::LLAMA;
use super::{files_in, install, project, review, rolecall, trust};
use crate::support::{FakeModel, Output, Project, finding};

/// A model that finds a defect in anything, and gives `answer` when asked whether it is real. Whatever it reads, it
/// prefers `{`, which opens a finding and then describes it, and next the answer's first letter.
fn accuser(project: &Project, answer: &str) -> String {
    let (folder, model) = install(project, LLAMA);
    for shard in files_in(folder).into_iter().filter(|path| path.extension().unwrap() == "safetensors") {
        let mut tensors = safetensors::load(&shard, &Device::Cpu).unwrap();
        for (name, tensor) in &mut tensors {
            let weight = |token: usize| match name.as_str() {
                "lm_head.weight" if token == usize::from(b'{') => 0.2f32,
                "lm_head.weight" if token == usize::from(answer.as_bytes()[0]) => 0.1,
                "lm_head.weight" => 0.0,
                _ => 100.0,
            };
            if ["lm_head.weight", "model.embed_tokens.weight"].contains(&name.as_str()) {
                let weights = (0..tensor.elem_count()).map(|at| weight(at / LLAMA.hidden)).collect();
                *tensor = Tensor::from_vec(weights, tensor.shape(), &Device::Cpu).unwrap();
            }
        }
        safetensors::save(&tensors, shard).unwrap();
    }
    model
}

/// Changes the last line of `price`, more than a hunk away from its first, and adds two functions.
fn shop() -> Project {
    let project = project();
    let steps: String = (1..=5).map(|step| format!("    cost += {step}\n")).collect();
    let before = format!("def price(cost):\n{steps}    return cost\n");
    project.write("shop.py", &before).commit("Price things");
    let added = "\n\n@cached\ndef tax(cost):\n    return cost / 5\n\n\ndef tip(cost):\n    return cost / 10\n";
    project.write("shop.py", before.replace("return cost", "return -cost") + added);
    project
}

fn traced(project: &Project, model: &str) -> (Output, Vec<Value>) {
    let trace = project.home.join("trace.jsonl");
    let output = review(&rolecall(project).env("ROLECALL_TRACE", trace.to_str().unwrap()), model);
    let calls = fs::read_to_string(trace).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    (output, calls)
}

fn findings(output: &Output) -> Vec<Value> {
    output.json()["findings"].as_array().unwrap().clone()
}

#[test]
fn each_request_is_one_whole_function_under_a_short_prompt_and_asks_for_the_reason_first() {
    let project = shop();
    let persona = format!("---\noutput: findings\n---\nFind bugs.\n\n{}", "Follow a long procedure. ".repeat(40));
    project.write_home(".agents/brief.md", persona);
    let (output, calls) = traced(&project, &accuser(&project, "Yes"));

    let starts = [" def price(cost):", "+@cached\n+def tax(cost):", "+def tip(cost):"];
    assert_eq!((calls.len(), findings(&output.exits(0)).len()), (3, 3));
    for (call, start) in calls.iter().zip(starts) {
        let request = &call["request"];
        let (system, shown) = (request["system"].as_str().unwrap(), request["messages"][0]["text"].as_str().unwrap());
        assert!(shown.contains(&format!("shop.py\n{start}")) && shown.matches("def ").count() == 1, "{shown}");
        assert!(system.starts_with("Find bugs.") && system.len() < 300, "{system}");
        assert_eq!(request["tools"].as_array().unwrap().len(), 1);
        let written = call["reply"]["calls"][0]["arguments"]["findings"][0].as_object().unwrap();
        assert_eq!(written.keys().next().unwrap(), "description");
    }
}

#[test]
fn a_finding_needs_a_sure_yes_and_a_quiet_review_says_that_it_means_little() {
    // To `?`, yes and no are as likely as each other.
    for (answer, kept) in [("Yes", 1), ("No", 0), ("?", 0)] {
        for persona in ["tools: []\noutput: findings", "tools: []"] {
            let project = project();
            project.write_home(".agents/brief.md", format!("---\n{persona}\n---\nFind bugs.\n"));
            let (output, calls) = traced(&project, &accuser(&project, answer));
            assert_eq!(findings(&output.exits(0)).len(), kept, "{answer}, {persona}");
            assert!(calls[0]["reply"]["text"].as_str().unwrap().starts_with("Yes at "), "{calls:?}");
        }
    }
    let project = project();
    let arguments = ["review", "--role", "brief", "--model", &accuser(&project, "No"), "--format", "markdown"];
    rolecall(&project).run(arguments).exits(0).says("No findings").says("advisory, and its silence means little");
}

#[test]
fn a_trusted_model_reads_the_change_whole_and_is_not_asked_again() {
    let project = shop();
    let model = accuser(&project, "No");
    trust(&project, &model);
    let (output, calls) = traced(&project, &model);
    assert_eq!((calls.len(), &calls[0]["reply"]["text"]), (1, &json!("")));
    assert!(!findings(&output.exits(0)).is_empty());
}

#[test]
fn functions_that_the_budget_does_not_reach_are_reported_as_unread() {
    let project = shop();
    project.write_home(".agents/brief.md", "---\noutput: findings\nbudget: {calls: 2}\n---\nFind bugs.\n");
    let output = review(&rolecall(&project), &accuser(&project, "No"));
    let run = output.run_of("brief");
    assert_eq!((&run["status"], &run["usage"]["calls"]), (&json!("over_budget"), &json!(2)), "{output:?}");
    assert_ne!(output.json()["outcome"], "clean");
}

#[test]
fn a_recording_replays_function_by_function() {
    let project = Project::new();
    let after = "def one():\n    return 1\n\ndef two():\n    return 2\n";
    let case = json!({"name": "both", "after": {"a.py": after}, "must": [{"lines": [1, 2]}, {"lines": [4, 5]}]});
    project.write(".agents/checks/sums.md", "---\noutput: findings\n---\nCheck the sums.");
    project.write(".agents/checks/sums.cases.yml", json!({"cases": [case]}).to_string());
    rolecall(&project).run(["test", "--record", "--model", &accuser(&project, "Yes")]).exits(0);
    project.command().run(["test", "--replay"]).exits(0);
}

/// Generated weights cannot be made to say a sentence, so a scripted model's words are replayed as a local model's.
#[test]
fn a_claim_that_the_code_contradicts_is_dropped() {
    const RECORDING: &str = ".agents/checks/sums.recording.json";
    let before = "import math\nasync def area(shape):\n    if shape is None:\n        return 0\n    pass\n";
    let after = "import math\nasync def area(shape):\n    side = await size(shape['id'])\n    if side > limit:\n        return math.inf\n";
    let claims = [
        ("if side > limit:", "The condition is missing a colon at the end.", false),
        ("if side > limit:", "Missing ':' after the condition", false),
        ("side = await size(shape['id'])", "A closing parenthesis is missing.", false),
        ("side = await size(shape['id'])", "It lacks an `await`.", false),
        ("if side > limit:", "The variable `side` is not defined.", false),
        ("return math.inf", "Missing import of math.", false),
        ("side = await size(shape['id'])", "Undefined variable 'shape'.", false),
        ("import math", "This import is slow.", false),
        ("if side > limit:", "`limit` is not defined.", true),
        ("return math.inf", "A semicolon is missing.", true),
        ("side = await size(shape['id'])", "It raises KeyError when `id` is missing.", true),
        ("return 0", "It is now missing a return statement for no shape.", true),
    ];
    for (quote, description, is_kept) in claims {
        let project = Project::new();
        let case = json!({"name": "claim", "before": {"a.py": before}, "after": {"a.py": after}, "must_not": [{}]});
        project.write(".agents/checks/sums.md", "---\noutput: findings\n---\nCheck the sums.");
        project.write(".agents/checks/sums.cases.yml", json!({"cases": [case]}).to_string());
        let model = FakeModel::finding([finding("a.py", quote, description)]);
        project.rolecall(&model).run(["test", "--record"]).exits(1);
        project.write(RECORDING, project.read(RECORDING).replacen('{', "{\"by_function\": true,", 1));
        let output = project.command().run(["test", "--replay"]);
        assert_eq!(output.stdout.contains("it must not report"), is_kept, "{description}: {output:?}");
        output.exits(i32::from(is_kept));
    }
}

#[test]
fn a_change_with_no_line_to_judge_gets_no_finding() {
    let project = project();
    project.commit("Subtract");
    fs::rename(project.root.join("src/lib.rs"), project.root.join("src/sums.rs")).unwrap();
    let (output, calls) = traced(&project, &accuser(&project, "Yes"));
    assert_eq!((&output.run_of("brief")["status"], findings(&output)), (&json!("done"), Vec::new()));
    assert!(calls[0]["request"]["messages"][0]["text"].as_str().unwrap().contains("renamed from"), "{calls:?}");
}

#[test]
fn a_prompt_that_opens_with_a_heading_is_not_cut_down_to_it() {
    let project = project();
    let persona = format!("---\noutput: findings\n---\n# Sums\n\n## How\n\n{}", "Check each sum. ".repeat(60));
    project.write_home(".agents/brief.md", persona);
    let (_, calls) = traced(&project, &accuser(&project, "No"));
    assert!(
        calls[0]["request"]["system"].as_str().unwrap().starts_with("# Sums\n\n## How\n\nCheck each sum."),
        "{calls:?}"
    );
}
