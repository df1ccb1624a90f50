//! Things to check about a change, each passed, failed or unverified.

use futures::future::BoxFuture;
use serde::Deserialize;
use serde_json::Value;

use super::arguments::{Arguments, Quote, clipped, required};
use super::block::{Block, ItemMark};
use super::handler::{CheckedOutput, OutputHandler};
use crate::findings::report::{CheckItem, CheckStatus, Output, Report};
use crate::persona::contract::OutputKind;
use crate::util::json_schema::{list, object, one_of, string};
use crate::util::text::grouped;

pub struct Checklist;

#[derive(Deserialize)]
struct SubmittedItem {
    #[serde(flatten)]
    at: Quote,
    #[serde(default)]
    section: String,
    check: String,
    status: String,
}

impl OutputHandler for Checklist {
    fn name(&self) -> &'static str {
        "checklist"
    }

    fn schema(&self, _: &OutputKind, _: bool) -> (&'static str, Value) {
        let status = one_of(["pass", "fail", "unverified"]);
        let item = [
            ("section", string()),
            ("check", string()),
            ("status", status),
            ("path", string()),
            ("quote", string()),
        ];
        (
            "Return the checklist. A pass or a fail needs a quote that exists; otherwise it is \
             unverified.",
            object([("items", list(object(item)))]),
        )
    }

    fn check<'a>(
        &self,
        arguments: &'a Arguments<'a>,
    ) -> BoxFuture<'a, Result<CheckedOutput, String>> {
        Box::pin(async move {
            let mut items = Vec::new();
            for item in arguments.list::<SubmittedItem>("items")? {
                let claimed: CheckStatus =
                    serde_json::from_value(item.status.trim().to_lowercase().into())
                        .map_err(|_| "`status` is pass, fail or unverified")?;
                let evidence = (arguments.cite)(item.at).await;
                let status = if evidence.is_some() {
                    claimed
                } else {
                    CheckStatus::Unverified
                };
                let check = clipped(required("check", &item.check)?);
                items.push(CheckItem {
                    id: None,
                    section: clipped(&item.section),
                    check,
                    status,
                    blocks: false,
                    evidence,
                });
            }
            if items.is_empty() {
                return Err("`items` is empty; a checklist needs at least one".into());
            }
            Ok(Output::Checklist { items }.into())
        })
    }

    fn render(&self, output: &Output, report: &Report) -> Option<Vec<Block>> {
        let Output::Checklist { items } = output else {
            return None;
        };
        let marks: Vec<ItemMark> = items.iter().map(|item| mark(item, report)).collect();
        let names = [
            (ItemMark::Passed, "passed"),
            (ItemMark::Failed, "not met"),
            (ItemMark::Unverified, "unverified"),
            (ItemMark::Bullet, "dismissed"),
        ];
        let mut counts = Vec::new();
        for (wanted, name) in names {
            let number = marks.iter().filter(|mark| **mark == wanted).count();
            if number > 0 {
                counts.push(format!("{number} {name}"));
            }
        }
        let label = format!("Checklist: {}", counts.join(", "));
        let lines = items
            .iter()
            .zip(marks)
            .map(|(item, mark)| (item.section.as_str(), line(item, mark)));
        let mut blocks = Vec::new();
        for (heading, lines) in grouped(lines) {
            blocks.extend(Block::section(heading, lines));
        }
        blocks.push(Block::Prose(
            "This comes from reading the code. Nothing was run.".into(),
        ));
        Some(vec![Block::Details { label, blocks }])
    }
}

fn mark(item: &CheckItem, report: &Report) -> ItemMark {
    let is_dismissed = report
        .dismissed
        .iter()
        .any(|closed| Some(&closed.finding.id) == item.id.as_ref());
    match item.status {
        CheckStatus::Pass => ItemMark::Passed,
        CheckStatus::Fail if is_dismissed => ItemMark::Bullet,
        CheckStatus::Fail => ItemMark::Failed,
        CheckStatus::Unverified => ItemMark::Unverified,
    }
}

fn line(item: &CheckItem, mark: ItemMark) -> Block {
    let check = &item.check;
    match (mark, &item.id) {
        (ItemMark::Failed, Some(id)) => {
            Block::Item(mark, format!("{check} · see `{id}`"), item.evidence.clone())
        }
        (ItemMark::Bullet, Some(id)) => Block::bullet(format!("Dismissed: {check} · see `{id}`")),
        _ => Block::Item(mark, check.clone(), item.evidence.clone()),
    }
}
