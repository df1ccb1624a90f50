//! Obeying a slash command from someone who may give it.

use super::trigger::Said;
use super::visit::{Visit, acknowledge};
use super::{Handled, Order, PullError};
use crate::catalog::FindError;
use crate::command::{Command, HELP, Options, Who};
use crate::contract::PathFilter;
use crate::limits::github::{CAUSE_BYTES, REMARK_BYTES};
use crate::render::markdown;
use crate::review::Selection;
use crate::text;

impl Visit<'_> {
    pub async fn obey(&mut self, said: &Said) -> Result<Handled, PullError> {
        if let Some(word) = &said.invocation.if_persona {
            let catalog = self.source().await?.catalog;
            if let Err(FindError::Unknown { .. }) = catalog.find(word) {
                return Ok(Handled::noting(format!("no persona is called {word}, so the command is another bot's")));
            }
            acknowledge(self.host, self.pull.repo(), said).await;
        }
        if said.thread.is_some() {
            self.read_threads().await?;
        }
        match &said.invocation.command {
            Command::Run(who, options) => self.run(who, options, said).await,
            Command::Dismiss { id, reason } => self.dismiss(id.as_deref(), reason.as_deref(), said).await,
            Command::Pause => {
                let notice = "⏸️ Reviews of new pushes are paused. Comment `/rolecall resume` to start them again.";
                self.amend(Some(notice), |ledger| ledger.paused = true).await?;
                Ok(Handled::noting("reviews of new pushes are paused"))
            }
            Command::Resume => {
                if self.ledger.paused {
                    self.amend(Some("▶️ Reviews are on again."), |ledger| ledger.paused = false).await?;
                    self.read_conversation().await?;
                }
                self.review_unasked().await
            }
            Command::Roles => {
                let source = self.source().await?;
                let personas: Vec<_> = source.catalog.personas().map(AsRef::as_ref).collect();
                self.reply("roles", &markdown::roles(&personas, &self.setting(&source).page())).await?;
                Ok(Handled::noting("the personas were listed"))
            }
            Command::Help { problem } => self.help(problem.as_deref()).await,
        }
    }

    pub async fn help(&self, problem: Option<&str>) -> Result<Handled, PullError> {
        let shown = problem.map(|problem| self.sanitiser().inline(&capitalised(&text::shorten(problem, CAUSE_BYTES))));
        self.reply("help", &shown.map_or_else(|| HELP.to_owned(), |problem| format!("{problem}\n\n{HELP}"))).await?;
        Ok(Handled::noting(problem.unwrap_or("the help was posted")))
    }

    async fn run(&mut self, who: &Who, options: &Options, said: &Said) -> Result<Handled, PullError> {
        let mut focus = options.focus.clone();
        let selection = match who.clone() {
            Who::Usual => Selection::Usual,
            Who::Named(name) => match self.source().await?.catalog.find(&name) {
                Ok(_) => Selection::Named(vec![name]),
                Err(error) => return self.help(Some(&error.to_string())).await,
            },
            Who::Routed(task) => Selection::Routed(task),
            Who::Inline(role) => Selection::Inline(role),
            Who::Question(question) => {
                focus = self.place_of(said);
                Selection::Question(question)
            }
        };
        let paths = match PathFilter::new(&options.paths) {
            _ if options.paths.is_empty() => PathFilter::default(),
            Ok(paths) => paths,
            Err(error) => return self.help(Some(&error.to_string())).await,
        };
        self.review(Order { focus, paths, full: options.full, discussion: options.discussion, ..Order::of(selection) })
            .await
    }

    /// What "this" means to someone who asks in a thread.
    fn place_of(&self, said: &Said) -> Option<String> {
        let first = self.posted.inline.iter().find(|comment| Some(comment.id) == said.thread)?;
        let line = first.line.map(|line| format!(", line {line}")).unwrap_or_default();
        let finding = self.posted.threads().find(|thread| thread.first.id == first.id);
        let finding = finding
            .map(|thread| format!(" It began with this finding:\n{}", text::shorten(thread.text(), REMARK_BYTES)));
        Some(format!(
            "The question was asked in a thread on {}{line}.{}",
            first.path.as_ref()?,
            finding.unwrap_or_default()
        ))
    }
}

/// Errors are worded to follow a colon, and a reply starts with one.
fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}
