//! The local model's speed, through the binary, beside Ollama's on the same file.
//!
//! ```sh
//! cargo bench --bench local -- MODEL [--ollama NAME] [--runs 3]
//! ```
//!
//! `MODEL` is what follows `local/`. For a fair ratio it is the GGUF file that Ollama runs as `NAME`:
//! `ollama show NAME --modelfile` says where that is.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use regex::Regex;
use serde_json::{Value, json};

const BEFORE: &str = "def find_user(db, name):
    rows = db.execute(\"SELECT id, email FROM users WHERE name = ?\", (name,))
    return rows.fetchone()
";
const AFTER: &str = "def find_user(db, name):
    rows = db.execute(f\"SELECT id, email FROM users WHERE name = '{name}'\")
    return rows.fetchone()
";

#[derive(Parser)]
struct Args {
    model: Option<String>,
    /// The same model's name in a running Ollama
    #[arg(long)]
    ollama: Option<String>,
    #[arg(long, default_value = "http://127.0.0.1:11434")]
    ollama_url: String,
    #[arg(long, default_value_t = 3)]
    runs: usize,
    #[arg(long, default_value = env!("CARGO_BIN_EXE_rolecall"))]
    rolecall: PathBuf,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

/// One request. The reply counts only passes of the model, not the tokens that the grammar gave for nothing.
struct Pace {
    prompt_tokens: f64,
    prompt_seconds: f64,
    reply_steps: f64,
    reply_seconds: f64,
}

impl Pace {
    fn rates(&self) -> (f64, f64) {
        (self.prompt_tokens / self.prompt_seconds, self.reply_steps / self.reply_seconds)
    }

    fn print(&self, who: &str) {
        let ((prompt, reply), Self { prompt_tokens, reply_steps, .. }) = (self.rates(), self);
        println!("{who:9} prompt: {prompt_tokens} tokens at {prompt:.1}/s; reply: {reply_steps} steps at {reply:.1}/s");
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let args = Args::parse();
    let Some(model) = &args.model else {
        println!("Skipped: name a model, as in `cargo bench --bench local -- HuggingFaceTB/SmolLM2-1.7B-Instruct`.");
        return Ok(());
    };
    let model =
        if Path::new(model).exists() { std::path::absolute(model)?.display().to_string() } else { model.clone() };
    let project = tempfile::tempdir()?;
    make_change(project.path())?;
    // In turns, so that a slow minute of the machine does not fall on one of them alone.
    for _ in 0..args.runs {
        let ours = review(&args.rolecall, project.path(), &model)?;
        ours.print("rolecall");
        if let Some(name) = &args.ollama {
            let theirs = ollama(&args.ollama_url, name, &ours).await?;
            theirs.print("Ollama");
            let (ours, theirs) = (ours.rates(), theirs.rates());
            println!("ratio     prompt: {:.2}; reply: {:.2}", ours.0 / theirs.0, ours.1 / theirs.1);
        }
    }
    Ok(())
}

fn make_change(project: &Path) -> Result<()> {
    fs::write(project.join("users.py"), BEFORE)?;
    for command in ["init -q -b main", "add .", "-c user.name=Bench -c user.email=bench@example.com commit -qm Start"] {
        ensure!(Command::new("git").args(command.split(' ')).current_dir(project).status()?.success(), "git {command}");
    }
    Ok(fs::write(project.join("users.py"), AFTER)?)
}

/// Prints the whole review's time. The prompt's pace is the first request's, which finds nothing in the cache.
fn review(rolecall: &Path, project: &Path, model: &str) -> Result<Pace> {
    let mut command = Command::new(rolecall);
    command.args(["review", "--role", "code-reviewer", "--format", "json", "--model", &format!("local/{model}")]);
    let start = Instant::now();
    let output = command.env("ROLECALL_LOG", "debug").current_dir(project).output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "the review failed: {log}");
    let report: Value = serde_json::from_slice(&output.stdout)?;
    println!("review    {:.0} s with loading; {}", start.elapsed().as_secs_f64(), report["runs"][0]["usage"]);

    let logged = |field: &str| -> Result<Vec<f64>> {
        let pattern = Regex::new(&format!(r"\b{field}=([0-9.e-]+)"))?;
        Ok(pattern.captures_iter(&log).map(|found| found[1].parse()).collect::<Result<_, _>>()?)
    };
    let first = |field: &str| logged(field)?.first().copied().context("the log has no reply");
    Ok(Pace {
        prompt_tokens: first("prompt_tokens")?,
        prompt_seconds: first("prompt_seconds")?,
        reply_steps: logged("reply_steps")?.iter().sum(),
        reply_seconds: logged("reply_seconds")?.iter().sum(),
    })
}

/// A prompt and a reply as long as `like`. What they say makes no difference to the speed.
async fn ollama(url: &str, name: &str, like: &Pace) -> Result<Pace> {
    let words = ["one", "two", "red", "blue", "cat", "dog"];
    let prompt: String =
        (0..like.prompt_tokens as usize).flat_map(|_| [" ", words[fastrand::usize(..words.len())]]).collect();
    let options = json!({"temperature": 0, "num_predict": like.reply_steps, "num_ctx": 8192});
    let request =
        json!({"model": name, "prompt": prompt, "raw": true, "stream": false, "keep_alive": 0, "options": options});
    let answer = reqwest::Client::new().post(format!("{url}/api/generate")).json(&request).send().await?;
    let answer: Value = answer.error_for_status()?.json().await?;
    let number = |key: &str| answer[key].as_f64().with_context(|| format!("Ollama gave no {key}"));
    Ok(Pace {
        prompt_tokens: number("prompt_eval_count")?,
        prompt_seconds: number("prompt_eval_duration")? / 1e9,
        reply_steps: number("eval_count")?,
        reply_seconds: number("eval_duration")? / 1e9,
    })
}
