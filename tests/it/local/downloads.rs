use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::hub::{COMMIT, FakeHub};
use super::{files_in, project, review, rolecall};
use crate::support::{Gate, HttpServer, Project, Response, Rolecall, wait_until};

const REPOSITORY: &str = "acme/tiny";
const MODEL: &str = "local/acme/tiny";
const LAST_DEFAULT: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";

fn using(project: &Project, hub: &FakeHub) -> Rolecall {
    rolecall(project).env("HF_ENDPOINT", &hub.site.url)
}

fn held_by(gate: Gate) -> FakeHub {
    FakeHub::with_storage(REPOSITORY, move |_, answer| {
        gate.hold();
        answer
    })
}

fn cache(project: &Project) -> PathBuf {
    project.home.join(".cache/huggingface/hub/models--acme--tiny")
}

fn partial_files(project: &Project) -> Vec<PathBuf> {
    files_in(cache(project).join("blobs")).into_iter().filter(|blob| blob.extension().is_some()).collect()
}

#[test]
fn a_model_is_downloaded_once_into_the_usual_cache() {
    let (project, hub) = (project(), FakeHub::start(REPOSITORY));
    review(&using(&project, &hub), MODEL).exits(0).says("Downloading acme/tiny (").says("Quantising");
    assert_eq!(fs::read_to_string(cache(&project).join("refs/main")).unwrap(), COMMIT);
    assert_eq!(files_in(cache(&project).join("snapshots").join(COMMIT)).len(), 5);
    assert_eq!(files_in(cache(&project).join("blobs")).len(), 5);

    let requests = hub.site.requests().len();
    review(&using(&project, &hub), MODEL).exits(0).never_says("Downloading").never_says("Quantising");
    assert_eq!(hub.site.requests().len(), requests);
}

#[test]
fn the_cache_goes_where_the_hubs_variables_say_and_a_token_only_to_the_hub() {
    let (project, hub) = (project(), FakeHub::start(REPOSITORY));
    let rolecall = using(&project, &hub).env("HF_HOME", project.home.join("a")).env("HF_TOKEN", "hf_secret");
    review(&rolecall, MODEL).exits(0).never_says("hf_secret");
    review(&rolecall.env("HF_HUB_CACHE", project.home.join("b")), MODEL).exits(0);
    for folder in ["a/hub", "b"] {
        assert!(project.home.join(folder).join("models--acme--tiny/refs/main").exists());
    }
    assert!(hub.site.requests().iter().all(|request| request.header("authorization") == Some("Bearer hf_secret")));
    assert!(hub.storage.requests().iter().all(|request| request.header("authorization").is_none()));
}

#[test]
fn a_download_that_failed_resumes_in_the_next_run() {
    let mended = Arc::new(AtomicBool::new(false));
    let is_mended = mended.clone();
    let hub = FakeHub::with_storage(REPOSITORY, move |_, answer| match answer.status {
        _ if is_mended.load(Ordering::SeqCst) => answer,
        200 => Response::new(200, &answer.body[..1000]),
        _ => Response::new(503, ""),
    });
    let project = project();
    review(&using(&project, &hub), MODEL).exits(2).says("; trying again").says("503").says("run again to resume");
    assert_eq!(partial_files(&project).len(), 1);

    mended.store(true, Ordering::SeqCst);
    let before = hub.storage.requests().len();
    review(&using(&project, &hub), MODEL).exits(0);
    assert_eq!(hub.storage.requests()[before].header("range"), Some("bytes=1000-"));
    assert!(partial_files(&project).is_empty());
}

#[test]
fn a_server_that_ignores_the_range_still_gives_a_sound_file() {
    let first = std::sync::Mutex::new(None);
    let hub = FakeHub::with_storage(REPOSITORY, move |_, answer| match answer.status {
        200 => Response::new(200, &first.lock().unwrap().insert(answer.body)[..1000]),
        _ => Response::new(200, first.lock().unwrap().take().unwrap()),
    });
    review(&using(&project(), &hub), MODEL).exits(0);
    assert_eq!(hub.storage.requests().len(), 4);
}

#[test]
fn weights_that_fail_their_checksum_are_discarded() {
    for spoil in [|body: &mut Vec<u8>| body[5000] ^= 1, |body: &mut Vec<u8>| body.push(0)] {
        let hub = FakeHub::with_storage(REPOSITORY, move |_, mut answer| {
            spoil(&mut answer.body);
            answer
        });
        let project = project();
        review(&using(&project, &hub), MODEL)
            .exits(2)
            .says("model-00001-of-00002.safetensors does not match its checksum");
        assert!(partial_files(&project).is_empty());
        assert!(!cache(&project).join("refs").exists());
    }
}

#[test]
fn the_default_falls_back_to_what_the_hub_will_give_and_says_why() {
    let (project, hub) = (project(), FakeHub::start(LAST_DEFAULT));
    let rolecall = using(&project, &hub).env("HF_TOKEN", "hf_secret");
    review(&rolecall, "local").exits(0).says(&format!("Using local/{LAST_DEFAULT}: ")).says("Qwen3-4B");
    assert!(hub.site.requests().iter().all(|request| request.header("authorization").is_none()));
    review(&rolecall.env("HF_HUB_OFFLINE", "1"), "local").exits(0).says("already on this machine");
}

#[test]
fn nothing_is_asked_of_the_hub_without_consent_offline_or_in_a_dry_run() {
    let (project, hub) = (project(), FakeHub::start(LAST_DEFAULT));
    let rolecall = using(&project, &hub);
    rolecall.review([]).exits(2).says("--model local");
    rolecall.review(["--model", "local", "--dry-run"]).exits(0);
    review(&rolecall.env("HF_HUB_OFFLINE", "1"), "local").exits(2).says("HF_HUB_OFFLINE");
    assert!(hub.site.requests().is_empty());
}

#[test]
fn a_folder_in_the_change_cannot_stand_in_for_a_model_on_the_hub() {
    let project = project();
    super::tiny::LLAMA.write_safetensors(&project.root.join(REPOSITORY));
    review(&rolecall(&project), MODEL).exits(2).says("the hub answered 404 for acme/tiny");
}

#[test]
fn a_description_that_is_too_large_or_unsound_is_refused_before_any_download() {
    let listing = |sha: &str, kind: &str| serde_json::json!({"sha": sha, "config": {"model_type": kind}}).to_string();
    for (body, reason) in [
        (" ".repeat((8 << 20) + 1), "over 8388608 bytes"),
        ("<html>".into(), "not JSON"),
        (listing("../../elsewhere", "llama"), "named no commit"),
        (listing(COMMIT, "qwen3_moe"), "its architecture is `qwen3_moe`"),
    ] {
        let hub = HttpServer::start(move |_| Response::new(200, body.clone()));
        review(&rolecall(&project()).env("HF_ENDPOINT", &hub.url), MODEL).exits(2).says(reason);
        assert_eq!(hub.requests().len(), 1);
    }
}

#[test]
fn a_hub_or_a_cache_that_is_set_wrongly_is_named_by_its_variable() {
    let (project, hub) = (project(), FakeHub::start(REPOSITORY));
    let bare = hub.site.url.trim_start_matches("http://");
    review(&rolecall(&project).env("HF_ENDPOINT", bare), MODEL).exits(2).says("HF_ENDPOINT is not an http");
    project.write_home("a-file", "");
    let output = review(&using(&project, &hub).env("HF_HUB_CACHE", project.home.join("a-file")), MODEL);
    output.exits(2).says("could not write").says("set HF_HUB_CACHE");
}

#[test]
fn a_second_download_of_the_same_model_says_that_it_waits_and_then_uses_the_first() {
    let (project, gate) = (project(), Gate::new());
    let hub = held_by(gate.clone());
    let start = || using(&project, &hub).spawn(["doctor", "--model", MODEL]);
    let first = start();
    gate.wait_for(1);
    let mut second = start();
    wait_until("the second waits", || second.output().stderr.contains("Waiting for another process"));
    gate.open();
    first.wait().exits(0);
    second.wait().exits(0);
    assert_eq!(hub.storage.requests().len(), 2);
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_download() {
    let (project, gate) = (project(), Gate::new());
    let hub = held_by(gate.clone());
    let running = using(&project, &hub).spawn(["review", "--role", "brief", "--model", MODEL]);
    gate.wait_for(1);
    running.signal("INT");
    assert_ne!(running.wait().code, Some(0));
    gate.open();
    review(&using(&project, &hub), MODEL).exits(0);
}
