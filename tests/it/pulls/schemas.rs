//! What rolecall sends, and what the stand-in answers, against GitHub's published schemas.
//!
//! A request must fit its schema exactly. An answer may lack fields, as the stand-in's do, but each
//! field that it has must be one of GitHub's and of the right type.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Map, Value, json};

use super::scene::{LIB, Scene, id_of, model_finding, source, subtracts};
use crate::github::{Access, CheckRun, Fault, MAINTAINER};
use crate::support::{Request, Response, finding};

fn node_modules() -> PathBuf {
    std::env::var_os("OCTOKIT_MODULES")
        .expect("OCTOKIT_MODULES names a node_modules folder")
        .into()
}

/// A pull request's life, through every request that the Action can make.
fn exchanges() -> Vec<(Request, Response)> {
    let model = model_finding([
        subtracts(),
        finding("two.rs", "one();\ntwo();", "Both are wrong."),
    ]);
    let scene = Scene::with(
        &[(
            ".agents/rolecall.yml",
            "reports: {branch: reviews}\nfail_on: high",
        )],
        model,
    );
    let scene = scene.allowed(Access::workflow().with("contents", "write"));
    let pushed = scene.pull.push(&[("two.rs", "one();\ntwo();\n")]);
    let name = "lint".into();
    let head = scene.pull.head();
    let conclusion = Some("failure".into());
    let annotations = vec![(LIB.into(), 2, "suspicious".into())];
    scene.repository.add_check(CheckRun {
        name,
        head,
        conclusion,
        annotations,
        ..CheckRun::default()
    });
    scene
        .github
        .inject(Fault::new("POST", "/reviews$", 502).performed());
    scene.on(&pushed).exits(1);

    let sticky = scene.sticky();
    let threads = scene.pull.threads();
    scene.pull.say(&sticky.author, &sticky.body);
    scene
        .on(&scene.pull.reply(&threads[0], MAINTAINER, "/ask Why?"))
        .exits(0);
    scene.maintainer_says(&format!("/rolecall dismiss {}", id_of(&threads[1])));
    scene
        .on(&scene.pull.push(&[(LIB, &source("b + a"))]))
        .exits(0);
    scene.on(&scene.pull.say("author", "/review")).exits(0);
    scene
        .on(&scene.pull.submit_review("author", "/review"))
        .exits(0);
    scene.on(&scene.pull.enqueue()).exits(0);
    scene.github.exchanges()
}

struct Spec(Value);

fn fits(segments: &[&str], template: &str) -> bool {
    let parts: Vec<&str> = template.split('/').collect();
    (parts.len() == segments.len() || (template.ends_with("{ref}") && parts.len() < segments.len()))
        && parts
            .iter()
            .zip(segments)
            .all(|(part, segment)| part.starts_with('{') || part == segment)
}

fn literals(template: &str) -> usize {
    template
        .split('/')
        .filter(|part| !part.starts_with('{'))
        .count()
}

impl Spec {
    /// The operation whose path fits with the most literal segments. `{ref}` may span several.
    fn operation(&self, request: &Request) -> &Value {
        let path = request.path.trim_start_matches("/api/v3");
        let segments: Vec<&str> = path.split('/').collect();
        let method = request.method.to_lowercase();
        let paths = self.0["paths"].as_object().unwrap().iter();
        let candidates =
            paths.filter(|(template, item)| item[&method].is_object() && fits(&segments, template));
        let (_, item) = candidates
            .max_by_key(|(template, _)| literals(template))
            .expect(path);
        &item[&method]
    }

    fn resolve<'a>(&'a self, node: &'a Value) -> &'a Value {
        node["$ref"].as_str().map_or(node, |pointer| {
            self.resolve(self.0.pointer(&pointer[1..]).unwrap())
        })
    }

    /// OpenAPI 3.0 as JSON Schema, with references written out and unknown fields forbidden.
    fn strict(&self, schema: &Value, complete: bool) -> Value {
        let schema = self.resolve(schema);
        let mut strict = Map::new();
        for (key, value) in schema.as_object().into_iter().flatten() {
            match key.as_str() {
                "type" | "enum" | "maxLength" | "maxItems" | "pattern" => {
                    strict.insert(key.clone(), value.clone())
                }
                "required" if complete => strict.insert(key.clone(), value.clone()),
                "items" => strict.insert(key.clone(), self.strict(value, complete)),
                // Beside `properties`, the alternatives only say which of them go together.
                "anyOf" | "oneOf" if schema["properties"].is_null() => {
                    let alternatives = value.as_array().unwrap().iter();
                    let alternatives = alternatives.map(|one| self.strict(one, complete));
                    strict.insert("anyOf".into(), alternatives.collect())
                }
                "properties" => {
                    let fields = value.as_object().unwrap().iter();
                    strict.insert("additionalProperties".into(), false.into());
                    strict.insert(
                        key.clone(),
                        fields
                            .map(|(name, one)| (name.clone(), self.strict(one, complete)))
                            .collect(),
                    )
                }
                _ => None,
            };
        }
        if schema["nullable"] == true {
            json!({"anyOf": [{"type": "null"}, strict]})
        } else {
            strict.into()
        }
    }

    fn faults(&self, holder: &Value, body: &[u8], complete: bool) -> Vec<String> {
        let schema = &self.resolve(holder)["content"]["application/json"]["schema"];
        if body.is_empty() || schema.is_null() {
            return Vec::from_iter(
                (body.is_empty() != schema.is_null())
                    .then(|| "a body is missing or unexpected".into()),
            );
        }
        let validator = jsonschema::validator_for(&self.strict(schema, complete)).unwrap();
        validator
            .iter_errors(&serde_json::from_slice(body).unwrap())
            .map(|error| error.to_string())
            .collect()
    }
}

#[test]
#[ignore = "needs @octokit/openapi; .ci/github-schemas provides it"]
fn every_rest_request_and_answer_fits_githubs_description() {
    let file = std::fs::read(node_modules().join("@octokit/openapi/generated/api.github.com.json"))
        .unwrap();
    let spec = Spec(serde_json::from_slice(&file).unwrap());
    let mut seen = BTreeSet::new();
    for (request, response) in exchanges()
        .iter()
        .filter(|(request, _)| request.path.starts_with("/api/v3/"))
    {
        let operation = spec.operation(request);
        let name = operation["operationId"].as_str().unwrap();
        seen.insert(name);
        assert_eq!(
            spec.faults(&operation["requestBody"], &request.body, true),
            [""; 0],
            "sent to {name}"
        );
        let parameters = operation["parameters"].as_array().unwrap();
        for (key, _) in form_urlencoded::parse(request.query.as_bytes()) {
            assert!(
                parameters
                    .iter()
                    .any(|one| spec.resolve(one)["name"] == *key),
                "{name} takes no {key}"
            );
        }
        let answer = &operation["responses"][response.status.to_string()];
        assert!(
            answer.is_object(),
            "{name} never answers {}",
            response.status
        );
        assert_eq!(
            spec.faults(answer, &response.body, false),
            [""; 0],
            "answered by {name}"
        );

        if name == "pulls/create-review" {
            let misspelt = String::from_utf8_lossy(&request.body).replace("\"side\"", "\"sied\"");
            assert!(
                !spec
                    .faults(&operation["requestBody"], misspelt.as_bytes(), true)
                    .is_empty()
            );
        }
    }
    assert!(
        seen.len() >= 20,
        "the conversation has lost some operations: {seen:#?}"
    );
}

#[test]
#[ignore = "needs Node and @octokit/graphql-schema; .ci/github-schemas provides them"]
fn every_graphql_operation_fits_githubs_schema() {
    let sent = exchanges()
        .into_iter()
        .filter_map(|(request, _)| request.json()["query"].as_str().map(str::to_owned));
    let queries: BTreeSet<String> = sent.collect();
    assert_eq!(queries.len(), 5);
    let script = "import { validate } from '@octokit/graphql-schema';
        for (const query of process.argv.slice(1))
            console.log(validate(query).map(String).join(' ') || 'valid');";
    let mut node = Command::new("node");
    node.current_dir(node_modules().parent().unwrap()).args([
        "--input-type=module",
        "--eval",
        script,
    ]);
    let output = node
        .args(&queries)
        .arg("query { viewer { misspelt } }")
        .output()
        .unwrap();

    let verdicts = String::from_utf8_lossy(&output.stdout);
    assert!(
        verdicts.starts_with("valid\nvalid\nvalid\nvalid\nvalid\nCannot query field"),
        "{output:?}"
    );
}
