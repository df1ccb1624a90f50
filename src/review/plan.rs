//! What a review would ask, and about what that would cost.

use super::cast::{Cast, Part};
use super::session::Session;
use super::work::Work;
use crate::agent::opening;
use crate::model::Tokens;
use crate::report::{Plan, PlannedRun, SCHEMA};

/// A usual reply, for estimates only.
const REPLY_TOKENS: u64 = 300;

impl Session<'_> {
    pub async fn plan(&self, cast: &Cast, notes: Vec<String>) -> Plan {
        let (mut runs, mut seconds) = (Vec::new(), None);
        for part in cast {
            let run = match part {
                Ok(part) => self.plan_part(part).await,
                Err(run) => idle(&run.role, run.reason.clone()),
            };
            if let Some(speed) = part.as_ref().ok().and_then(|part| part.model.info().speed) {
                let replies = (run.requests as u64 * REPLY_TOKENS) as f64 / speed.reply;
                *seconds.get_or_insert(0) += (run.input_tokens as f64 / speed.prompt + replies) as u64;
            }
            runs.push(run);
        }
        let nothing_missed = Work::begin("");
        let accounts: Vec<_> = cast.iter().flatten().map(|part| (part, &nothing_missed)).collect();
        let model = self.models.for_hint(None).info().name.clone();
        Plan { schema: SCHEMA, model, files: self.coverage(&accounts, &[]), runs, notes, seconds }
    }

    async fn plan_part(&self, part: &Part) -> PlannedRun {
        let Ok(reading) = self.reading(part) else {
            return idle(&part.persona.id, Some("nothing has changed since it last ran".into()));
        };
        let mut run = idle(&part.persona.id, None);
        for view in reading.first_views() {
            run.requests += 1;
            run.prompt_bytes += opening(&self.stage, &reading.brief(&view).await).bytes();
        }
        run.input_tokens = Tokens::estimate(run.prompt_bytes);
        let tokens =
            Tokens { input: run.input_tokens, output: run.requests as u64 * REPLY_TOKENS, ..Tokens::default() };
        PlannedRun { usd: part.model.info().price.map(|price| price.cost(tokens)), ..run }
    }
}

fn idle(role: &str, reason: Option<String>) -> PlannedRun {
    PlannedRun { role: role.to_owned(), reason, requests: 0, prompt_bytes: 0, input_tokens: 0, usd: Some(0.0) }
}
