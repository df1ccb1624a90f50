//! One JSON object a line, on stderr.

use anyhow::Context;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::operator;

pub fn start() -> anyhow::Result<()> {
    let level = operator::var("ROLECALL_LOG").map_or(Ok(LevelFilter::INFO), |level| level.parse());
    let level = level.ok().context("ROLECALL_LOG must be one of off, error, warn, info and debug")?;
    // Other crates' logs stay off at every level: some print whole requests.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let json = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_span_list(false)
        .with_target(false)
        .with_writer(std::io::stderr)
        // Complaining of a full disk on the same full disk would panic.
        .log_internal_errors(false);
    Ok(tracing::subscriber::set_global_default(tracing_subscriber::registry().with(json).with(ours))?)
}
