use std::fs;
use std::path::PathBuf;

use candle_core::quantized::GgmlDType;
use serde_json::{Value, json};

use super::tiny::{LLAMA, QWEN3, Tiny};
use super::{files_in, install, project, review, rolecall, trust};
use crate::support::{Output, Project};

fn edit(path: PathBuf, key: &str, value: Value) {
    let mut content: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    content[key] = value;
    fs::write(path, content.to_string()).unwrap();
}

/// It ended in a valid `submit` at the first try, and whatever it found is on the change's real lines.
#[track_caller]
fn assert_sound(output: &Output, role: &str) {
    let run = output.run_of(role);
    assert_eq!((&run["status"], &run["refusals"]), (&json!("done"), &json!([])), "{output:?}");
    assert_eq!(output.json()["advisory"], true);
    for finding in output.json()["findings"].as_array().unwrap() {
        assert_eq!(finding["path"], "src/lib.rs");
        assert!(finding["start_line"].is_u64());
    }
}

#[test]
fn both_architectures_review_from_both_formats() {
    for tiny in [LLAMA, Tiny { hidden: 256, ..QWEN3 }] {
        let project = project();
        let (_, safetensors) = install(&project, tiny);
        let file = project.home.join("gguf/tiny-Q8_0.gguf");
        tiny.write_gguf(&file, GgmlDType::Q8_0);
        for model in [safetensors, format!("local/{}", file.display())] {
            let output = review(&rolecall(&project), &model).exits(0);
            assert_sound(&output, "brief");
            assert!(!output.stdout.contains(project.home.to_str().unwrap()));
        }
    }
}

#[test]
fn every_usual_persona_gets_a_valid_result_and_later_turns_reuse_the_prompt() {
    let project = project();
    let (_, model) = install(&project, QWEN3);
    let output = rolecall(&project).env("ROLECALL_VERIFY", "true").review(["--model", &model]).exits(0);
    let runs = ["pr-summarizer", "code-reviewer", "qa"].map(|role| output.run_of(role));
    assert!(runs.iter().all(|run| run["status"] == "done"), "{output:?}");
    assert!(runs.iter().any(|run| run["usage"]["cached_tokens"].as_u64() > Some(1000)), "{output:?}");
}

#[test]
fn the_first_lines_name_the_model_and_call_the_review_advisory() {
    let project = project();
    let (_, model) = install(&project, LLAMA);
    let output =
        rolecall(&project).run(["review", "--role", "brief", "--model", &model, "--format", "markdown"]).exits(0);
    let opening = output.stdout.lines().take(5).collect::<String>().to_lowercase();
    assert!(opening.contains("local/tiny") && opening.contains("advisory"), "{output:?}");
}

#[test]
fn only_a_trusted_model_may_stand_at_a_gate() {
    let project = project();
    let (_, model) = install(&project, LLAMA);
    let gated = || rolecall(&project).review(["--role", "brief", "--model", &model, "--fail-on", "high"]);
    gated().exits(2).says("advisory");
    trust(&project, &model);
    assert_eq!(gated().json()["advisory"], false);
}

#[test]
fn the_window_decides_how_a_change_is_split_for_a_trusted_model() {
    let usage = |context: usize| {
        let project = project();
        for file in 0..3 {
            let lines: String = (0..40).map(|line| format!("const VALUE_{file}_{line}: u32 = {line};\n")).collect();
            project.write(format!("src/{file}.rs"), lines);
        }
        let (_, model) = install(&project, Tiny { context, ..LLAMA });
        trust(&project, &model);
        review(&rolecall(&project), &model).exits(0).run_of("brief")["usage"].clone()
    };
    let whole = usage(16_384);
    assert!(whole["calls"] == 1 && whole["input_tokens"].as_u64() > Some(4096), "{whole}");
    assert!(usage(4096)["calls"].as_u64() > Some(1));
}

#[test]
fn the_window_is_capped_whatever_the_model_claims() {
    let project = project();
    let lines: String = (0..3000).map(|line| format!("const VALUE_{line}: u32 = {line};\n")).collect();
    project.write("src/long.rs", lines);
    let (_, model) = install(&project, Tiny { context: 1 << 30, ..LLAMA });
    trust(&project, &model);
    let plan = rolecall(&project).review(["--role", "brief", "--model", &model, "--dry-run"]).exits(0).json();
    assert!(plan["runs"][0]["requests"].as_u64() > Some(1), "{plan}");
}

#[test]
fn lack_of_memory_shrinks_the_window_to_4096_tokens_and_no_further() {
    let project = project();
    project
        .write("src/long.rs", (0..3000).map(|line| format!("const VALUE_{line}: u32 = {line};\n")).collect::<String>());
    let (folder, model) = install(&project, LLAMA);
    let requests = || {
        let plan = rolecall(&project).review(["--role", "brief", "--model", &model, "--dry-run"]).exits(0).json();
        plan["runs"][0]["requests"].as_u64().unwrap()
    };
    trust(&project, &model);
    let with_room = requests();
    // A dry run reads only the dimensions, and these take a quarter of a gigabyte for each token.
    edit(folder.join("config.json"), "num_hidden_layers", json!(1 << 20));
    let without_room = requests();
    project.operator_config(json!({"models": {&model: {"trusted": true, "window": 4096}}}).to_string());
    assert!(without_room > with_room);
    assert_eq!(without_room, requests());

    project.operator_config(json!({"models": {&model: {"window": 2047}}}).to_string());
    review(&rolecall(&project), &model).exits(2).says("needs 2048");
}

#[test]
fn a_folder_may_be_named_from_home_and_more_threads_than_cores_are_warned_of() {
    let project = project();
    install(&project, LLAMA);
    let plan = |threads| {
        rolecall(&project).env("RAYON_NUM_THREADS", threads).run(["review", "--model", "~/tiny", "--dry-run"])
    };
    plan("1").exits(0).says("local/tiny").never_says("RAYON_NUM_THREADS");
    plan("5000").exits(0).says("5000 threads").says("set RAYON_NUM_THREADS=");
}

/// Permissions do not stop root, so this cache is one whose path leaves no room for a file's name.
#[cfg(target_os = "linux")]
#[test]
fn a_cache_that_takes_no_file_is_found_out_before_the_weights_are_quantised() {
    let project = project();
    let (_, model) = install(&project, LLAMA);
    let mut home = project.home.join(vec!["x".repeat(200); 21].join("/")).display().to_string();
    home.truncate(4080);
    let output = rolecall(&project).env("ROLECALL_HOME", home).run(["doctor", "--model", &model]);
    output.exits(2).says("could not write").says("set ROLECALL_HOME").never_says("Quantising");
}

#[test]
fn the_operator_can_shorten_replies() {
    let project = project();
    let (_, model) = install(&project, LLAMA);
    assert_sound(&review(&rolecall(&project), &model).exits(0), "brief");
    // Too few for any `submit`, whatever random weights choose to say.
    project.operator_config(json!({"models": {&model: {"reply_tokens": 8}}}).to_string());
    let usage = review(&rolecall(&project), &model).exits(4).run_of("brief")["usage"].clone();
    assert!(usage["output_tokens"].as_u64().unwrap() <= 8 * usage["calls"].as_u64().unwrap(), "{usage}");
}

#[test]
fn a_quantised_copy_is_made_again_when_it_is_damaged_or_the_weights_change() {
    let project = project();
    let (_, model) = install(&project, LLAMA);
    review(&rolecall(&project), &model).exits(0).says("Quantising");
    let copies = files_in(project.home.join("rolecall/cache/models"));
    assert!(matches!(&copies[..], [copy] if copy.to_str().unwrap().ends_with(".v1.gguf")), "{copies:?}");
    fs::File::options().write(true).open(&copies[0]).unwrap().set_len(9000).unwrap();
    review(&rolecall(&project), &model).exits(0).says("Quantising");
    install(&project, QWEN3);
    review(&rolecall(&project), &model).exits(0).says("Quantising");
}

#[test]
fn files_saved_with_a_byte_order_mark_load() {
    let project = project();
    let (folder, model) = install(&project, LLAMA);
    for name in ["config.json", "tokenizer.json", "tokenizer_config.json"] {
        fs::write(folder.join(name), format!("\u{feff}{}\r\n", fs::read_to_string(folder.join(name)).unwrap()))
            .unwrap();
    }
    assert_sound(&review(&rolecall(&project), &model).exits(0), "brief");
}

#[test]
fn a_model_that_cannot_run_is_refused_with_the_reason() {
    const SHARD: &str = "model-00002-of-00002.safetensors";
    type Damage = fn(PathBuf);
    let damages: [(Damage, &str); 10] = [
        (
            |folder| edit(folder.join("config.json"), "rope_scaling", json!({"type": "yarn", "beta_fast": 8})),
            "`beta_fast`",
        ),
        (|folder| edit(folder.join("config.json"), "model_type", json!("gemma3")), "architecture is `gemma3`"),
        (|folder| edit(folder.join("config.json"), "num_attention_heads", json!(0)), "`num_attention_heads`"),
        (|folder| edit(folder.join("config.json"), "hidden_size", json!(96)), "was expected"),
        (|folder| edit(folder.join("config.json"), "vocab_size", json!(100)), "the weights have only 100"),
        (|folder| edit(folder.join("tokenizer_config.json"), "chat_template", Value::Null), "no chat template"),
        (|folder| fs::remove_file(folder.join(SHARD)).unwrap(), "it lacks model-00002"),
        (|folder| fs::write(folder.join(SHARD), "version https://git-lfs").unwrap(), "Git LFS pointer"),
        (|folder| fs::write(folder.join("a.gguf"), "GGUF").unwrap(), "a.gguf is not a whole GGUF file"),
        (|folder| fs::remove_dir_all(folder).unwrap(), "nor a folder"),
    ];
    for (damage, reason) in damages {
        let project = project();
        let (folder, model) = install(&project, LLAMA);
        damage(folder);
        review(&rolecall(&project), &model).exits(2).says(reason).never_says("panicked");
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_the_model_and_the_report_says_what_was_not_finished() {
    let project = project();
    project
        .write("src/long.rs", (0..3000).map(|line| format!("const VALUE_{line}: u32 = {line};\n")).collect::<String>());
    let (_, model) = install(&project, Tiny { hidden: 256, ..LLAMA });
    let mut running = rolecall(&project).spawn(["review", "--role", "brief", "--format", "json", "--model", &model]);
    crate::support::wait_until("the persona has started", || running.output().stderr.contains("brief"));
    running.signal("INT");
    let output = running.wait();
    assert!(output.run_of("brief")["reason"].as_str().unwrap().contains("interrupted"), "{output:?}");
}

#[test]
#[ignore = "needs SmolLM2-135M-Instruct from the Hugging Face hub; .ci/local-model provides it"]
fn a_real_model_reviews_a_change_in_process() {
    let project = Project::with_change();
    let passed_on =
        |name: &str| name.starts_with("HF_") || name.starts_with("SSL_") || name.to_lowercase().ends_with("_proxy");
    let variables = std::env::vars().filter(|(name, _)| passed_on(name));
    let rolecall = variables.fold(project.command().without("HF_ENDPOINT"), |all, (name, value)| all.env(&name, value));
    let model = "local/HuggingFaceTB/SmolLM2-135M-Instruct";
    let output = rolecall.review(["--role", "code-reviewer", "--model", model]).exits(0).says(model);
    let run = output.run_of("code-reviewer");
    assert!(run["status"] == "done" && run["usage"]["output_tokens"].as_u64() > Some(10), "{output:?}");
    assert_eq!(output.json()["advisory"], true);
    assert!(output.json()["findings"].as_array().unwrap().iter().all(|finding| finding["path"] == "src/lib.rs"));
}
