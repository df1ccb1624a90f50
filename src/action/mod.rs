//! The GitHub Action.

pub async fn run() -> anyhow::Result<crate::report::Exit> {
    anyhow::bail!("this command is not built yet")
}
