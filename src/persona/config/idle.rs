//! Entries of `skip` and `ignore` that are valid and do nothing, mostly because they are written as
//! another tool takes them.

use super::bots::{KNOWN_BOTS, bot_login, meant_login};
use super::keys::RepositoryConfig;
use crate::git::diff::is_prose;
use crate::persona::yaml::Diagnostic;
use crate::util::filter::PathFilter;
use crate::util::vendored::{self, Certainty};
use crate::util::{machine_made, text};

impl RepositoryConfig {
    /// A warning for each, with the key that it is under. `ignored` is what all configs together
    /// ignore, and `paths` are the files that this config is about.
    pub fn idle_entries(
        &self,
        ignored: &PathFilter,
        paths: &[&str],
    ) -> Vec<(&'static str, Diagnostic)> {
        let mut idle = Vec::new();
        if let Some(skip) = &self.skip {
            let authors = skip.authors.iter();
            let mut warnings = Vec::from_iter(authors.filter_map(|one| author(one, &skip.authors)));
            warnings.extend(skip.branches.iter().filter_map(|glob| branch(glob)));
            warnings.extend(
                skip.titles
                    .iter()
                    .chain(&skip.branches)
                    .filter_map(|pattern| regex(pattern, ".*")),
            );
            idle.extend(warnings.into_iter().map(|warning| ("skip", warning)));
        }
        let own = self.ignore.as_deref().unwrap_or_default();
        let mut all: Vec<&str> = own.iter().map(String::as_str).collect();
        all.extend(ignored.patterns());
        all.retain(|glob| !glob.starts_with('!'));
        for (index, entry) in own.iter().enumerate() {
            let follows_a_glob = own[..index].iter().any(|glob| !glob.starts_with('!'));
            let warning = match entry.strip_prefix('!') {
                Some(glob) if is_idle(glob, &all, follows_a_glob, paths) => Some(exception(glob)),
                _ => regex(entry, "\\."),
            };
            idle.extend(warning.map(|warning| ("ignore", warning)));
        }
        idle
    }
}

fn author(entry: &str, listed: &[String]) -> Option<Diagnostic> {
    let help = match meant_login(entry) {
        Some(meant) if listed.iter().any(|one| one.eq_ignore_ascii_case(&meant)) => return None,
        Some(meant) => format!("did you mean `\"{meant}\"`?"),
        None if entry.contains('*') => "a login is no glob, so name each author".to_owned(),
        None => return None,
    };
    Some(Diagnostic::warning(format!("`{entry}` in `skip.authors` skips nothing")).help(help))
}

/// Bots name their branches after themselves, and nobody merges into those.
fn branch(glob: &str) -> Option<Diagnostic> {
    let (bot, _) = glob.split_once('/')?;
    KNOWN_BOTS.contains(&bot).then(|| {
        Diagnostic::warning(format!(
            "`{glob}` in `skip.branches` is matched against the base"
        ))
        .help(format!("did you mean `authors: [\"{}\"]`?", bot_login(bot)))
    })
}

/// `sign` is a part of a regular expression that makes no sense in this kind of pattern.
fn regex(entry: &str, sign: &str) -> Option<Diagnostic> {
    let is_regex = entry.starts_with('^') || entry.ends_with('$') || entry.contains(sign);
    is_regex.then(|| {
        Diagnostic::warning(format!("`{entry}` is not read as a regular expression"))
            .help("write `*` for any text, and leave out `^`, `$` and `\\`")
    })
}

/// `glob` is without its `!`, which to CodeRabbit means "leave out" and here means "read after all".
fn exception(glob: &str) -> Diagnostic {
    Diagnostic::warning(format!("`!{glob}` in `ignore` leaves nothing out")).help(format!(
        "`!` makes an exception. Did you mean `\"{glob}\"`?"
    ))
}

/// Whether the exception `glob` takes nothing back. With no file to judge by, one that is written
/// after a glob, as in `.gitignore`, gets the benefit of the doubt.
fn is_idle(glob: &str, ignored: &[&str], follows_a_glob: bool, paths: &[&str]) -> bool {
    let (Ok(excepted), Ok(filter)) = (
        PathFilter::new([glob]),
        PathFilter::new(ignored.iter().copied()),
    ) else {
        return false;
    };
    let example = glob.trim_start_matches('/').replace('*', "x");
    if may_name_a_built_in_skip(glob) || filter.allows(&example) {
        return false;
    }
    let mut files = paths.iter().filter(|path| excepted.allows(path)).peekable();
    if files.peek().is_some() {
        return !files.any(|path| filter.allows(path));
    }
    !(follows_a_glob && ignored.iter().any(|other| may_overlap(glob, other)))
}

/// Whether one path may match both globs, to judge by the folders that each starts with.
fn may_overlap(a: &str, b: &str) -> bool {
    let mut pairs = leading_folders(a).zip(leading_folders(b));
    pairs.all(|(one, other)| one == other)
}

/// A glob with no slash before its end matches in every folder.
fn leading_folders(glob: &str) -> impl Iterator<Item = &str> {
    let is_rooted = glob.trim_end_matches('/').contains('/');
    let names = glob.split('/').filter(|name| !matches!(*name, "" | "."));
    names.take_while(move |name| is_rooted && !name.contains(['*', '?', '[', '{', '\\']))
}

/// Any source file that is named in full may be skipped as generated.
fn may_name_a_built_in_skip(glob: &str) -> bool {
    let name = text::file_name(glob);
    let is_one_file = name.contains('.') && !name.contains('*') && !is_prose(name);
    let mut words = glob.split(['/', '{', ',', '}']);
    is_one_file
        || words.any(|word| {
            let mut marks = vendored::folders(Certainty::Possible).chain(machine_made::endings());
            marks.any(|mark| mark == word.trim_start_matches('*'))
        })
}
