//! `rolecall setup`.

use crate::report::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args) -> anyhow::Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
