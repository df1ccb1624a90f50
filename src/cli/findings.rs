//! `rolecall findings`.

use anyhow::{Context, bail};
use serde_json::json;

use super::branch::{self, Branch};
use super::console::{print, say, width};
use super::environment::{current_checkout, idle_models, sanitiser};
use super::pull::PullTarget;
use super::reports;
use crate::findings::ledger::FindingList;
use crate::findings::report::{Exit, Report};
use crate::github::pull::PostedReview;
use crate::persona::operator::Operator;
use crate::render::{self, AgentTask, CheckedBy, Page, Sanitiser};
use crate::review::{self, Control};
use crate::util::text::count;

#[derive(clap::Args)]
pub struct FindingsArgs {
    /// A pull request, as a URL or OWNER/REPO#N [default: this branch]
    target: Option<String>,
    /// How to print them
    #[arg(long, value_enum, default_value_t)]
    format: FindingsFormat,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum FindingsFormat {
    #[default]
    Terminal,
    /// `head`, `findings` and `unlocated` as in report.json, and `failed_items`
    Json,
    /// A task for a coding agent
    Prompt,
}

pub async fn run(args: FindingsArgs) -> anyhow::Result<Exit> {
    let (task, sanitiser) = match &args.target {
        Some(target) => (
            of_pull_request(target, args.format).await?,
            Sanitiser::default(),
        ),
        None => of_checkout().await?,
    };
    let list = &task.list;
    if list.is_partial {
        say("warning", "the review did not cover the whole change");
    }
    if list.left_out > 0 {
        say(
            "warning",
            &format!(
                "the comment had no room for {} more; see the review's report",
                list.left_out
            ),
        );
    }
    let unlisted = list.failed_items.saturating_sub(list.unmet.len());
    if unlisted > 0 {
        let items = count(unlisted, "failed checklist item");
        say("warning", &format!("the review also has {items}"));
    }

    let page = Page::local(&sanitiser);
    print(&match args.format {
        FindingsFormat::Terminal => render::terminal::open_findings(list, &page, width()),
        FindingsFormat::Json => render::json(
            &json!({
                "head": list.head,
                "findings": list.open,
                "unlocated": list.unlocated,
                "failed_items": list.unmet,
            }),
            &sanitiser,
        ),
        FindingsFormat::Prompt => render::agent_prompt(&task, &page),
    })?;
    Ok(Exit::Success)
}

async fn of_pull_request(text: &str, format: FindingsFormat) -> anyhow::Result<AgentTask> {
    let target = PullTarget::parse(text)?.context(
        "expected a pull request, as a URL or OWNER/REPO#N; leave it out for this branch",
    )?;
    let (posted, pull) = target.posted_review().await?;
    let (list, reviewer) = match posted {
        PostedReview::Found { list, comments } => (list, comments.login),
        PostedReview::None => {
            bail!("rolecall has posted no review on {text}; comment `/rolecall review` there")
        }
        PostedReview::Unreadable => bail!(
            "the review on {text} was edited, or is from another release; comment \
             `/rolecall review` there to renew it"
        ),
    };
    if let Some(reviewed) = &list.head
        && *reviewed != pull.head.sha
    {
        let warning = format!(
            "these are from {}, and the head is now {}",
            reviewed.short(),
            pull.head.sha.short()
        );
        say("warning", &warning);
    }
    let mut task = AgentTask::new(list, CheckedBy::PullRequest(target.to_string()));
    if format == FindingsFormat::Prompt && !task.list.open.is_empty() {
        let follow_ups = target.follow_ups(&pull, &reviewer, &task.list.open).await?;
        if follow_ups.left_out > 0 {
            let comments = count(follow_ups.left_out, "comment");
            let note =
                format!("left out {comments} from people not known to have write permission");
            say("note", &note);
        }
        task.remarks = follow_ups.remarks;
        task.fixes = follow_ups.fixes;
    }
    Ok(task)
}

async fn of_checkout() -> anyhow::Result<(AgentTask, Sanitiser)> {
    let checkout = current_checkout().await?;
    let mut operator = Operator::load()?;
    let (branch, request) = branch::follow_up(&checkout, &mut operator).await?;
    let models = idle_models(&operator).await;
    let sanitiser = sanitiser(&request, &models);
    let Some(last) = &branch.memory.last_review else {
        let report = reports::last(&checkout, &request.catalog.settings.reports.folder)?;
        return Ok((of_unremembered(&branch, report)?, sanitiser));
    };
    if branch.has_changed() {
        let warning = "the working tree has changed since the last review; run `rolecall review`";
        say("warning", warning);
    }
    let inputs = review::prepare(request, &models, Control::default()).await?;
    let list = FindingList {
        is_partial: !last.is_whole,
        ..FindingList::from(&branch.findings(&inputs).await.report)
    };
    let mut task = AgentTask::new(list, CheckedBy::Review(last.fail_on));
    for (id, fix) in &branch.memory.fixes {
        let text = format!("{}\n{}", fix.explanation, fix.patch);
        task.fixes.insert(id.clone(), text);
    }
    Ok((task, sanitiser))
}

/// The branch has no memory, so the findings are those of the last review of a target, if any.
fn of_unremembered(branch: &Branch, report: Option<Report>) -> anyhow::Result<AgentTask> {
    let Some(report) = report.filter(|report| report.branch.is_none() && !branch.is_damaged) else {
        return Err(branch.no_review());
    };
    if !report.looked_for_findings() {
        let warning =
            "no persona looked for defects in the last review here; run `rolecall review`";
        say("warning", warning);
    }
    let list = FindingList::from(&report);
    Ok(AgentTask::new(list, CheckedBy::Review(None)))
}
