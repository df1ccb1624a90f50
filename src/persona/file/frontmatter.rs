//! Splits a Markdown file into its frontmatter and its body.
//!
//! About one persona in ten has frontmatter that is not YAML, nearly always for an unquoted
//! `description`. Its other keys hold its limits, so each is then read by itself.

use std::ops::Range;

use gray_matter::engine::Engine;
use gray_matter::{Matter, Pod};

use super::Key;
use crate::persona::yaml::{self, Diagnostic, Field, Node, ParseError, Value};
use crate::util::limits::persona::FRONTMATTER_KEYS;
use crate::util::text::is_invisible;

#[derive(Debug, Default)]
pub struct Frontmatter<'a> {
    /// The text between the dashes, if the file opens with them.
    pub header: Option<&'a str>,
    pub fields: Vec<Field>,
    pub body: &'a str,
    /// With an error among these, some field is missing.
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Frontmatter<'a> {
    pub fn parse(text: &'a str) -> Self {
        Self::parse_if(text, |_| Ok(()))
    }

    /// `admit` is shown the header before any YAML is read, and may refuse it.
    pub fn parse_if(text: &'a str, admit: impl FnOnce(&str) -> Result<(), Diagnostic>) -> Self {
        // gray_matter sees frontmatter only on the very first line, and drops a final line break.
        let start = text.len() - text.trim_start().len();
        let document = text.trim();
        let first_line = document.find('\n').map_or(document.len(), |end| end + 1);
        let (opening, rest) = document.split_at(first_line);
        if !is_fence(opening) {
            return Self::without_header(text);
        }
        let Some((header, body)) = split(rest) else {
            let error = Diagnostic::error("the frontmatter is never closed")
                .at(&(start..start + opening.trim().len()));
            let diagnostics = vec![error.help("end it with a line of `---`")];
            return Self {
                header: Some(rest),
                diagnostics,
                ..Self::default()
            };
        };
        let offset = start + opening.len();
        let mut parsed = Self {
            header: Some(header),
            body: body.trim(),
            ..Self::default()
        };
        if let Err(error) = admit(header) {
            parsed.diagnostics.push(error);
            return parsed;
        }
        match yaml::parse(header, offset) {
            Ok(node) => parsed.add(&node),
            Err(ParseError::Syntax(error)) => parsed.recover(header, offset, error),
            Err(ParseError::OverLimit(error)) => parsed.diagnostics.push(error),
        }
        parsed
    }

    /// Frontmatter in the wrong place is an error, or its limits would pass for prose.
    fn without_header(text: &'a str) -> Self {
        let prose = Self {
            body: text.trim(),
            ..Self::default()
        };
        let Some(span) = misplaced_header(text) else {
            return prose;
        };
        let error = Diagnostic::error("the frontmatter does not open the file").at(&span);
        let diagnostics = vec![
            error.help("start the file with a line of `---`, and put the keys right below it"),
        ];
        Self {
            header: Some(&text[span]),
            diagnostics,
            ..prose
        }
    }

    pub fn get(&self, key: Key) -> Option<&Field> {
        self.fields
            .iter()
            .find(|field| Key::named(&field.key) == Some(key))
    }

    /// A key's value, if it is text and not empty.
    pub fn text(&self, key: Key) -> Option<String> {
        self.get(key)?
            .node
            .text()
            .ok()
            .filter(|text| !text.is_empty())
    }

    /// The known keys that start a line, with the rest of that line. This works however broken the
    /// YAML is.
    pub fn mentions(&self) -> impl Iterator<Item = (Key, &str)> {
        let lines = self.header.unwrap_or_default().lines().filter_map(key_of);
        lines.filter_map(|(key, rest)| Some((Key::named(key)?, rest.trim())))
    }

    fn add(&mut self, node: &Node) {
        match node.fields() {
            Ok(fields) if fields.len() > FRONTMATTER_KEYS => self.diagnostics.push(too_many_keys()),
            Ok(fields) => self.fields.extend_from_slice(fields),
            Err(error) => self.diagnostics.push(error),
        }
    }

    /// Reads each key by itself, after the header as a whole has failed with `error`.
    fn recover(&mut self, header: &str, offset: usize, error: Diagnostic) {
        // An invisible character may be all that keeps a line from being a key.
        if let Some(at) =
            header.find(|character: char| character.is_control() && !character.is_whitespace())
        {
            let error = Diagnostic::error("the frontmatter has a control character")
                .at(&(offset + at..offset + at + 1));
            self.diagnostics.push(error.help("remove it"));
            return;
        }
        let blocks = blocks(header, offset);
        if blocks.len() > FRONTMATTER_KEYS {
            self.diagnostics.push(too_many_keys());
            return;
        }
        for block in blocks {
            let text = &header[block.start - offset..block.end - offset];
            let parsed = yaml::parse(text, block.start);
            let written = key_of(text).map(|(key, _)| key);
            match (written.and_then(Key::named), parsed) {
                (_, Err(ParseError::OverLimit(error))) => self.diagnostics.push(error),
                (_, Ok(node)) if node.fields().is_ok_and(|fields| fields.len() <= 1) => {
                    self.add(&node)
                }
                (Some(key), _) if hides_a_limit(text) && !key.is_contract() => {
                    let message = "a limit cannot be told from the text around it, as the \
                                   frontmatter is not valid YAML";
                    self.diagnostics.push(
                        Diagnostic::error(message)
                            .at(&block)
                            .help("quote the text, and unindent the limit"),
                    );
                }
                (Some(Key::Description | Key::Name), _) => {
                    self.fields.extend(as_text(text, block.start))
                }
                (Some(Key::Paths), Err(_)) if let Some(field) = as_globs(text, block.start) => {
                    self.fields.push(field)
                }
                (Some(Key::Unused | Key::NeverRun | Key::Model | Key::Version), Err(_)) => {}
                (_, Ok(node)) => self.add(&node),
                (_, Err(error)) => self.diagnostics.push(error.into()),
            }
        }
        if self.diagnostics.is_empty() {
            self.diagnostics.push(
                error
                    .into_warning()
                    .help("each key was read by itself; quote the value to fix it"),
            );
        }
    }
}

/// Leaves the header unparsed: gray_matter's YAML engine keeps no spans, and has no limit on
/// aliases or depth.
struct NoEngine;

impl Engine for NoEngine {
    fn parse(_: &str) -> gray_matter::Result<Pod> {
        Ok(Pod::Null)
    }
}

/// Divides what follows the opening fence into the header and the body, unless the header is never
/// closed.
fn split(rest: &str) -> Option<(&str, &str)> {
    // gray_matter takes a fence of one length. Padding keeps every byte where it was.
    let lines = rest.split('\n').map(|line| {
        if is_fence(line) {
            format!("{:1$}", "---", line.len())
        } else {
            line.into()
        }
    });
    let mut matter = Matter::<NoEngine>::new();
    matter.close_delimiter = Some("...".to_owned());
    let body = matter
        .parse::<Pod>(&format!("---\n{}", lines.collect::<Vec<_>>().join("\n")))
        .ok()?
        .content;
    // gray_matter returns trimmed copies, but spans need slices of `rest`, so those are found by
    // length. An unclosed header comes back as the body, which leaves no closing line.
    let (block, body) = rest.split_at_checked(rest.len().checked_sub(body.len())?)?;
    let closing = block.trim_end().lines().next_back()?;
    Some((block.trim_end().strip_suffix(closing)?, body))
}

fn too_many_keys() -> Diagnostic {
    Diagnostic::error(format!(
        "the frontmatter has more than {FRONTMATTER_KEYS} keys"
    ))
}

/// Lines of keys with a limit among them, closed by dashes, with nothing above but a title,
/// comments or an opening fence.
fn misplaced_header(text: &str) -> Option<Range<usize>> {
    let mut lines = lines(text, 0);
    let mut in_comment = false;
    let (first, line) = loop {
        let (span, line) = lines.next()?;
        let is_comment = in_comment || line.starts_with("<!--");
        in_comment = is_comment && !line.contains("-->");
        let wraps_the_file = span.start == 0 && line.starts_with("```");
        let is_preamble = is_comment
            || wraps_the_file
            || line.starts_with('#')
            || line.trim().is_empty()
            || is_fence(line);
        if !is_preamble {
            break (span, line);
        }
    };
    lowercase_key(line)?;
    let (closing, _) = lines.find(|(_, line)| is_fence(line))?;
    let header = first.start..closing.start;
    let has_limit = text[header.clone()]
        .lines()
        .filter_map(lowercase_key)
        .any(Key::is_contract);
    has_limit.then_some(header)
}

/// The known key that starts `line`, unless it has a capital, as a word of prose would.
fn lowercase_key(line: &str) -> Option<Key> {
    if !line.starts_with(char::is_lowercase) {
        return None;
    }
    let (key, _) = key_of(line)?;
    Key::named(key)
}

/// A web page or an editor may have turned the three hyphens into a dash.
fn is_fence(line: &str) -> bool {
    let line = line.trim_end().trim_matches(is_invisible);
    let is_dashes = line.chars().all(|one| matches!(one, '-' | '–' | '—'));
    is_dashes && !matches!(line, "" | "-" | "--")
}

fn lines(text: &str, mut offset: usize) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.split_inclusive('\n').map(move |line| {
        offset += line.len();
        (offset - line.len()..offset, line)
    })
}

/// The key at the very start of `text`, and what follows its colon.
fn key_of(text: &str) -> Option<(&str, &str)> {
    let (key, rest) = text.split_once(':')?;
    let name = key.trim_end().trim_matches(['"', '\'']);
    let is_word = name.starts_with(char::is_alphabetic)
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || "-_".contains(c));
    is_word.then_some((name, rest))
}

/// One range for each key. Descriptions hold lines such as `user: ...`, so only a key that means
/// something ends one.
fn blocks(header: &str, offset: usize) -> Vec<Range<usize>> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    let mut in_description = false;
    for (span, line) in lines(header, offset) {
        let key = key_of(line).map(|(key, _)| key);
        let opens = key.is_some_and(|key| {
            !in_description || Key::named(key).is_some() || Key::meant_by(key).is_some()
        });
        match blocks.last_mut() {
            Some(block) if !opens => block.end = span.end,
            _ => {
                in_description = key.and_then(Key::named) == Some(Key::Description);
                blocks.push(span);
            }
        }
    }
    blocks
}

/// Whether a later line of a block is a limit that was indented, or given the wrong sign, by
/// mistake.
fn hides_a_limit(block: &str) -> bool {
    let keys = block
        .lines()
        .skip(1)
        .filter_map(|line| line.split_once([':', '：', '=', '[']));
    let mut keys =
        keys.map(|(key, _)| key.trim_matches(|character: char| !character.is_alphanumeric()));
    keys.any(|key| key.starts_with(char::is_lowercase) && Key::named(key).is_some_and(Key::narrows))
}

/// To YAML, a glob that starts with `*` is an alias, and one with `{` a map. Other tools' own
/// examples leave it unquoted.
fn as_globs(block: &str, offset: usize) -> Option<Field> {
    let (_, rest) = key_of(block)?;
    let mut globs = Vec::new();
    let listed = rest
        .trim()
        .strip_prefix('[')
        .and_then(|list| list.strip_suffix(']'));
    for line in listed.unwrap_or(rest).lines() {
        let line = line.split(" #").next().unwrap_or_default().trim();
        let line = line.strip_prefix("- ").unwrap_or(line);
        let listed = line
            .strip_prefix('[')
            .and_then(|line| line.strip_suffix(']'));
        globs.push(listed.unwrap_or(line).replace(['"', '\''], ""));
    }
    globs.retain(|glob| !glob.is_empty() && !glob.starts_with('#'));
    let mut entries = globs.iter().flat_map(|line| line.split(','));
    // Anything with a colon may be another key, which must not pass for a glob.
    if !entries.any(|glob| glob.trim().starts_with(['*', '{'])) || globs.concat().contains(':') {
        return None;
    }
    let mut field = as_text(block, offset)?;
    field.node.value = Value::Text(globs.join("\n"));
    Some(field)
}

fn as_text(block: &str, offset: usize) -> Option<Field> {
    let (key, rest) = key_of(block)?;
    let span = offset + block.len() - rest.len()..offset + block.trim_end().len();
    let node = Node {
        span,
        value: Value::Text(rest.trim().to_owned()),
    };
    Some(Field {
        key: key.to_owned(),
        span: offset..offset + key.len(),
        node,
    })
}
