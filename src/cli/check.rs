//! `rolecall check`.

use annotate_snippets::{AnnotationKind, Group, Origin, Renderer, Snippet};
use serde_json::json;

use super::roles::{Format, here};
use crate::catalog::Catalog;
use crate::operator::{Operator, OperatorError};
use crate::render::log_line;
use crate::report::Exit;
use crate::yaml::Notice;
use crate::{config, eval, persona, text};

#[derive(clap::Args)]
pub struct Args {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Print the JSON Schema of one kind of file instead, for an editor
    #[arg(long, value_enum, value_name = "FILE", conflicts_with = "format")]
    schema: Option<FileKind>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FileKind {
    /// A persona's frontmatter
    Persona,
    /// .agents/rolecall.yml
    Config,
    /// The operator's config.yml
    Operator,
    /// A persona's eval cases
    Cases,
}

pub async fn run(args: Args) -> anyhow::Result<Exit> {
    if let Some(kind) = args.schema {
        let schema = match kind {
            FileKind::Persona => persona::schema(),
            FileKind::Config => config::schema::repository(),
            FileKind::Operator => config::schema::operator(),
            FileKind::Cases => eval::schema(),
        };
        super::print(&format!("{schema:#}\n"))?;
        return Ok(Exit::Success);
    }
    let (notices, loaded) = match Operator::load() {
        Ok(operator) => inspect(&operator).await?,
        Err(OperatorError::Config(notice)) => (vec![*notice], "the operator's config".to_owned()),
        Err(error) => return Err(error.into()),
    };
    let errors = notices.iter().filter(|notice| notice.diagnostic.is_error()).count();
    super::print(&match args.format {
        Format::Json => format!("{:#}\n", json!({"diagnostics": notices.iter().map(as_json).collect::<Vec<_>>()})),
        Format::Terminal => {
            let (errors, warnings) = (text::count(errors, "error"), text::count(notices.len() - errors, "warning"));
            format!("{}Checked {loaded}: {errors}, {warnings}.\n", notices.iter().map(annotated).collect::<String>())
        }
    })?;
    Ok(if errors == 0 { Exit::Success } else { Exit::Usage })
}

/// What is wrong, and what was looked at.
async fn inspect(operator: &Operator) -> anyhow::Result<(Vec<Notice>, String)> {
    let catalog = Catalog::inspect(here().await?, operator).await?;
    let mut notices = catalog.check();
    for id in catalog.own_ids() {
        notices.extend(eval::cases_of(&catalog, id).await.err().map(|notice| *notice));
    }
    let (personas, skills) =
        (text::count(catalog.own_ids().count(), "persona"), text::count(catalog.skills().count(), "skill"));
    Ok((notices, format!("the config, {personas} and {skills}")))
}

fn as_json(notice: &Notice) -> serde_json::Value {
    json!({
        "level": if notice.diagnostic.is_error() { "error" } else { "warning" },
        "path": notice.document.path,
        "line": notice.line(),
        "message": notice.diagnostic.message,
        "help": notice.diagnostic.help,
    })
}

fn annotated(Notice { document, diagnostic }: &Notice) -> String {
    use annotate_snippets::Level;

    let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
    let (path, source) = (log_line(&document.path), &*document.text);
    let group = Group::with_title(level.primary_title(log_line(&diagnostic.message)));
    let group = match &diagnostic.span {
        Some(span) => {
            // The first line says where; a parser's span may also run past the end of the text.
            let start = source.floor_char_boundary(span.start);
            let line_end = source[start..].find('\n').map_or(source.len(), |length| start + length);
            let end = source.floor_char_boundary(span.end.clamp(start, line_end));
            group.element(Snippet::source(source).path(path).annotation(AnnotationKind::Primary.span(start..end)))
        }
        None => group.element(Origin::path(path)),
    };
    let help = diagnostic.help.iter().map(|help| Level::HELP.message(log_line(help)));
    format!("{}\n\n", Renderer::styled().render(&[group.elements(help)]))
}
