//! What the user sees while a model is fetched and prepared. All of it goes to stderr.

use std::io::{IsTerminal, Write, stderr, stdin};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tokio::sync::oneshot;

pub fn can_ask() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

pub async fn confirm(question: &str) -> bool {
    let _ = write!(stderr(), "{question} [y/N] ");
    let (sender, answer) = oneshot::channel();
    // Not on the runtime's blocking pool: nothing can wake a read of the terminal, and Ctrl-C must not wait for it.
    std::thread::spawn(move || sender.send(stdin().lines().next()));
    matches!(answer.await, Ok(Some(Ok(line))) if ["y", "yes"].contains(&line.trim().to_lowercase().as_str()))
}

pub fn say(line: &str) {
    let _ = writeln!(stderr(), "{line}");
}

/// Drawn only on a terminal, and cleared when dropped.
pub fn bar(length: u64, counts: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{wide_bar}} {counts}, {{eta}} left"));
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length).with_style(style).with_finish(ProgressFinish::AndClear)
}
