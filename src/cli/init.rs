//! `rolecall init`.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;

use crate::git::Checkout;
use crate::report::Exit;

const FILES: [(&str, &str); 3] = [
    (".github/workflows/rolecall.yml", include_str!("init/workflow.yml")),
    (".agents/rolecall.yml", include_str!("init/config.yml")),
    (".agents/error-handling.md", include_str!("init/persona.md")),
];

const NEXT: &str = "
Next:
  1. Store a model's key as a secret:  gh secret set ROLECALL_API_KEY
  2. Commit these files to the default branch, which is where rolecall reads them.
  3. Try the example persona here:     rolecall review --role error-handling
";

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> anyhow::Result<Exit> {
    let checkout = Checkout::discover(&std::env::current_dir()?).await?;
    for (name, template) in FILES {
        let content = template.replace("{version}", env!("CARGO_PKG_VERSION"));
        let written = create(&checkout.root().join(name), &content).with_context(|| format!("cannot write {name}"))?;
        super::print(&if written { format!("Wrote {name}\n") } else { format!("Kept  {name}, which exists\n") })?;
    }
    super::print(NEXT)?;
    Ok(Exit::Success)
}

/// False if the file exists, under either spelling of YAML's extension. It appears whole or not at all.
fn create(path: &Path, content: &str) -> io::Result<bool> {
    if path.extension().is_some_and(|extension| extension == "yml") && path.with_extension("yaml").exists() {
        return Ok(false);
    }
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut file = match fs::File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(false),
        file => file?,
    };
    file.write_all(content.as_bytes()).inspect_err(|_| drop(fs::remove_file(path)))?;
    Ok(true)
}
