//! What must hold of each parser on any bytes. `fuzz/` feeds these, and a test replays what it has
//! found.

use crate::findings::ledger::{Ledger, deserialize_any_format};
use crate::git::diff::{Haystack, Parser, squeeze, variants};
use crate::github::command;
use crate::persona::config;
use crate::persona::file::frontmatter::Frontmatter;
use crate::persona::file::{Definition, PersonaOrigin};
use crate::persona::yaml::Document;
use crate::render::{Sanitiser, log_line};
use crate::util::limits::github::STATE_BYTES;
use crate::util::text;

pub fn frontmatter(bytes: &[u8]) {
    let document = Document::new("fuzzed.md", bytes);
    let origin = PersonaOrigin {
        id: "fuzzed",
        source: "fuzzed.md",
        scope: "api",
        foreign: bytes.len().is_multiple_of(2),
    };
    let definition = Definition::read(&Frontmatter::parse(&document.text), &origin);
    let (_, config_faults) = config::RepositoryConfig::parse(&document.text);
    for diagnostic in definition.diagnostics.into_iter().chain(config_faults) {
        let notice = document.notice(diagnostic);
        assert!(
            notice
                .line()
                .is_none_or(|line| line <= document.text.lines().count() + 1),
            "{notice}"
        );
    }
}

pub fn diff(bytes: &[u8]) {
    let mut parser = Parser::default();
    let mut rest = bytes;
    while let Some(piece) = rest
        .split_inclusive(|byte| *byte == parser.delimiter())
        .next()
    {
        rest = &rest[piece.len()..];
        if parser.push(piece).is_err() {
            return;
        }
    }
    for file in parser.finish().unwrap_or_default() {
        assert!(!file.path.contains('\n'));
        for line in file.lines() {
            assert!(line.to_string().len() <= line.shown_bytes());
        }
    }
}

pub fn quote(bytes: &[u8]) {
    let text = text::decode(bytes);
    let (quote, code) = text.split_once('§').unwrap_or((&text, &text));
    let haystack = Haystack::new((1..).zip(code.lines()));
    for variant in variants(quote) {
        for found in haystack.find(&variant).into_iter().take(8) {
            assert!(squeeze(&haystack.text(&found.lines)).contains(&squeeze(&variant)));
        }
    }
}

pub fn command(bytes: &[u8]) {
    let comment = text::decode(bytes);
    command::find(&comment);
    let quoted: String = comment
        .replace('\r', "\n")
        .lines()
        .map(|line| format!("> {line}\n"))
        .collect();
    assert_eq!(command::find(&quoted), None);
}

pub fn sanitiser(bytes: &[u8]) {
    let text = text::decode(bytes);
    let sanitiser = Sanitiser::default();
    for safe in [
        sanitiser.block(&text),
        sanitiser.inline(&text),
        sanitiser.code(&text),
    ] {
        // A fence or tag that was left open would swallow the horizontal rule that follows.
        let html =
            comrak::markdown_to_html(&format!("{safe}\n\n***\n"), &comrak::Options::default());
        assert!(html.ends_with("<hr />\n"), "{safe}");
        for live in ["<img", "<a ", "<!--"] {
            assert!(!html.contains(live), "{safe}");
        }
        assert_eq!(command::find(safe.as_str()), None, "{safe}");
    }
    let line = log_line(&text);
    assert!(!line.contains(['\n', '\r']));
    assert!(!line.contains("##["));
    assert!(!line.trim_start().starts_with("::"));
}

pub fn state(bytes: &[u8]) {
    let _ = Ledger::decode(&text::decode(bytes));
    // A fuzzer cannot guess a checksum, so it also gets to write the JSON inside, in any format.
    if let Some(ledger) = of_json(bytes) {
        let encoded = ledger.encode(STATE_BYTES, std::convert::identity);
        assert!(encoded.len() <= STATE_BYTES);
        assert!(!encoded.contains(['-', '>']));
        if let Ok(decoded) = Ledger::decode(&encoded) {
            assert!(decoded.decisions.len() <= ledger.decisions.len());
        }
    }
}

fn of_json(bytes: &[u8]) -> Option<Ledger> {
    deserialize_any_format(&mut serde_json::Deserializer::from_slice(bytes)).ok()
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    #[test]
    fn each_format_of_the_ledger_has_a_seed_that_opens() {
        for format in 1..=3 {
            let root = env!("CARGO_MANIFEST_DIR");
            let seed = fs::read(format!("{root}/fuzz/cases/state/format-{format}")).unwrap();
            assert!(super::of_json(&seed).is_some(), "{format}");
        }
    }

    #[test]
    fn every_seed_and_every_past_crash_passes() {
        type Target = fn(&[u8]);
        let targets: [(&str, Target); 6] = [
            ("frontmatter", super::frontmatter),
            ("diff", super::diff),
            ("quote", super::quote),
            ("command", super::command),
            ("sanitiser", super::sanitiser),
            ("state", super::state),
        ];
        for (name, target) in targets {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("fuzz/cases")
                .join(name);
            let cases: Vec<_> = fs::read_dir(folder).unwrap().collect();
            assert!(!cases.is_empty(), "{name}");
            for case in cases {
                target(&fs::read(case.unwrap().path()).unwrap());
            }
        }
    }
}
