//! A stand-in for the Hugging Face hub with one repository. Like the real one, it serves small files itself and
//! redirects to a second host for weights.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use aws_lc_rs::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use serde_json::json;
use tempfile::TempDir;

use super::tiny::LLAMA;
use crate::support::{HttpServer, Request, Response};

pub const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

pub struct FakeHub {
    pub site: HttpServer,
    pub storage: HttpServer,
}

impl FakeHub {
    pub fn start(repository: &str) -> Self {
        Self::with_storage(repository, |_, answer| answer)
    }

    /// `deliver` may spoil each answer that carries weights.
    pub fn with_storage(
        repository: &str,
        deliver: impl Fn(&Request, Response) -> Response + Send + Sync + 'static,
    ) -> Self {
        let folder = TempDir::new().unwrap();
        LLAMA.write_safetensors(folder.path());
        fs::write(folder.path().join("README.md"), "Not part of the model.").unwrap();
        let files = fs::read_dir(folder.path()).unwrap().map(Result::unwrap);
        let files = files.map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap()));
        let files = Arc::new(files.collect::<BTreeMap<_, _>>());

        let stored = files.clone();
        let storage = HttpServer::start(move |request| deliver(request, ranged(request, &stored[&request.path[1..]])));
        let (storage_url, repository) = (storage.url.clone(), repository.to_owned());
        let site = HttpServer::start(move |request| {
            if request.path == format!("/api/models/{repository}/revision/main") {
                let names = files.keys().map(String::as_str).chain(["../outside.gguf"]);
                let siblings: Vec<_> = names.map(|name| json!({"rfilename": name})).collect();
                return Response::json(200, json!({"sha": COMMIT, "siblings": siblings}));
            }
            let name = request.path.strip_prefix(&format!("/{repository}/resolve/{COMMIT}/"));
            match name.and_then(|name| files.get_key_value(name)) {
                Some((name, bytes)) if name.ends_with(".safetensors") => Response::new(302, "")
                    .header("location", format!("{storage_url}/{name}"))
                    .header("x-linked-etag", format!("\"{}\"", hex::encode(digest(&SHA256, bytes))))
                    .header("x-linked-size", bytes.len()),
                Some((_, bytes)) => {
                    let blob = [format!("blob {}\0", bytes.len()).as_bytes(), bytes].concat();
                    let etag = format!("W/\"{}\"", hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &blob)));
                    ranged(request, bytes).header("etag", etag)
                }
                None => Response::new(403, ""),
            }
        });
        Self { site, storage }
    }
}

fn ranged(request: &Request, bytes: &[u8]) -> Response {
    match request.header("range").and_then(|range| range.strip_prefix("bytes=")?.strip_suffix('-')?.parse().ok()) {
        Some(start) => Response::new(206, &bytes[start..]),
        None => Response::new(200, bytes),
    }
}
