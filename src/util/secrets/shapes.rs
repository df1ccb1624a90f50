//! Keys that are known by their shape: an issuer's prefix, or the text around them.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::looks::{
    SHORTEST_SECRET, has_both_cases, has_digit, is_placeholder, is_random, is_random_letters,
    switches,
};
use crate::util::text::REDACTED;

/// Keys that start alike and are made of the same characters. Their lengths are not listed, since
/// issuers change them.
struct Format {
    prefixes: &'static str,
    /// What follows the prefix, beside letters and digits.
    symbols: &'static str,
    /// Names in code start like this too, so the rest has to look random.
    is_ambiguous: bool,
}

const FORMATS: [Format; 7] = [
    // GitHub, Stripe, Hugging Face, Groq, Shopify, DigitalOcean, Linear, RubyGems, Sentry,
    // Perplexity, OpenRouter and age.
    Format {
        prefixes: "ghp_ gho_ ghu_ ghr_ sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ sk_org_ \
            whsec_ hf_ gsk_ shpat_ shpca_ shppa_ shpss_ dop_v1_ doo_v1_ dor_v1_ lin_api_ \
            rubygems_ sntryu_ pplx- sk-or-v1- AGE-SECRET-KEY-",
        symbols: "",
        is_ambiguous: false,
    },
    // GitHub, Anthropic, OpenAI, Slack, Google, PyPI, Postman, Grafana and Atlassian.
    Format {
        prefixes: "github_pat_ sk-ant- sk-ant-api03- sk-ant-admin01- sk-ant-oat01- sk-proj- \
            sk-svcacct- sk-admin- xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xwfp- xapp- AIza \
            GOCSPX- pypi-AgE PMAK- glsa_ ATATT3",
        symbols: "_-",
        is_ambiguous: false,
    },
    // GitHub Apps, Google's access tokens and GitLab.
    Format {
        prefixes: "ghs_ ya29. glpat- gldt- glrt- glptt- gloas- glcbt-",
        symbols: "_-.",
        is_ambiguous: false,
    },
    // Webhooks, whose address is their key, and Amazon Bedrock.
    Format {
        prefixes: "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ \
            discord.com/api/webhooks/ ABSK bedrock-api-key-",
        symbols: "_-+/=",
        is_ambiguous: false,
    },
    // npm, Databricks, Notion, Pulumi and xAI.
    Format {
        prefixes: "npm_ dapi ntn_ pul- xai-",
        symbols: "",
        is_ambiguous: true,
    },
    // OpenAI's older keys, the many services that copy them, and Google's newer keys.
    Format {
        prefixes: "sk- AQ.",
        symbols: "_-",
        is_ambiguous: true,
    },
    // SendGrid, Vault, Doppler and Google's refresh tokens.
    Format {
        prefixes: "SG. hvs. hvb. dp.pt. dp.st. 1//0",
        symbols: "_-.",
        is_ambiguous: true,
    },
];

/// The fewest characters after a prefix, and in a value without quotes.
const SHORTEST_KEY: usize = 16;
const AWS_SECRET_BYTES: usize = 40;
/// How far an AWS secret access key may stand from its id, or from words that name it.
const AWS_REACH: usize = 300;
/// Lines of a private key have 64 characters or more, but code may wrap them sooner.
const SHORTEST_PEM_LINE: usize = 32;
/// What may come between two lines of a private key: headers, quotes, line numbers or a path.
const PEM_GAP: usize = 200;

type Pattern = LazyLock<Option<Regex>>;

static PREFIX: Pattern = LazyLock::new(|| {
    let mut prefixes: Vec<String> = FORMATS
        .iter()
        .flat_map(|format| format.prefixes.split_whitespace())
        .map(regex::escape)
        .collect();
    // The first alternative that matches is taken, and `sk-` must not hide `sk-ant-`.
    prefixes.sort_by_key(|prefix| std::cmp::Reverse(prefix.len()));
    Regex::new(&prefixes.join("|")).ok()
});
static AWS_ID: Pattern = LazyLock::new(|| Regex::new("(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}").ok());
static AWS_SECRET_NAME: Pattern =
    LazyLock::new(|| Regex::new("(?i-u)secret[ _-]?(?:access[ _-]?)?key|aws[ _-]?secret").ok());
static PEM_HEADER: Pattern =
    LazyLock::new(|| Regex::new("-----BEGIN[ A-Z0-9]* PRIVATE KEY(?: BLOCK)?-----").ok());
static URL_PASSWORD: Pattern = LazyLock::new(|| {
    Regex::new("://[A-Za-z0-9._%+-]*:([A-Za-z0-9][!#-&(-.0-;=?A-Z^_a-z~]*)@").ok()
});
static BEARER: Pattern = LazyLock::new(|| {
    let header = "(?:Bearer |Basic |[Tt]oken |[?&]sig=)([A-Za-z0-9._~+/=%-]{20,})";
    let jwt = r"eyJ[A-Za-z0-9_-]+\.(eyJ[A-Za-z0-9_-]+\.[A-Za-z0-9_-]+)";
    Regex::new(&format!("{header}|{jwt}")).ok()
});
static ASSIGNMENT: Pattern = LazyLock::new(|| {
    let name = concat!(
        r"(?i-u:secret|token|passw(?:or)?d|_pass\b|_pwd\b|\bauth\b|_auth|[_-]key|",
        "(?:api|access|account|private|secret|signing|encryption)key)(?:[_-][A-Za-z]+)?"
    );
    // Besides an assignment: the next argument of a call, or an element's text.
    let operator = r#"[\\"'\]]*(?:: ?&?[A-Za-z]+)?[ \t]*(?:=>|:=|[=:,>])[ \t]*"#;
    // Any visible character but a quote or a backslash.
    let value = r"[!#-&(-\[\]-_a-~]{12,}";
    Regex::new(&format!(r#"{name}{operator}(\\?["'`])?({value})"#)).ok()
});

/// For a caller that is waiting for something else.
pub fn compile_patterns() {
    for pattern in [
        &PREFIX,
        &AWS_ID,
        &AWS_SECRET_NAME,
        &PEM_HEADER,
        &URL_PASSWORD,
        &BEARER,
        &ASSIGNMENT,
    ] {
        LazyLock::force(pattern);
    }
}

/// The secret part of each key in `text`. The ranges hold no line end, and may overlap.
pub fn find(text: &str) -> Vec<Range<usize>> {
    if text.len() < SHORTEST_SECRET {
        return Vec::new();
    }
    let mut found = prefixed(text);
    found.extend(aws(text));
    found.extend(private_keys(text));
    for value in [url_passwords(text), bearers(text), assigned(text)].concat() {
        // Hiding all of a key that is found anyway would take away the prefix that tells its kind.
        let value_text = &text[value.clone()];
        let is_found = !prefixed(value_text).is_empty() || !aws(value_text).is_empty();
        if !is_found && !is_placeholder(value_text) && !value_text.contains(REDACTED) {
            found.push(value);
        }
    }
    found
}

fn matches(pattern: &Pattern, text: &str) -> Vec<Range<usize>> {
    let found = pattern.iter().flat_map(|regex| regex.find_iter(text));
    found.map(|found| found.range()).collect()
}

fn prefixed(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut done = 0;
    for prefix in matches(&PREFIX, text) {
        let name = &text[prefix.clone()];
        // No word ends in one of GitHub's prefixes, so they count wherever they stand.
        if prefix.start < done || !(starts_word(text, prefix.start) || name.starts_with("gh")) {
            continue;
        }
        let Some(format) = FORMATS.iter().find(|format| format.has(name)) else {
            continue;
        };
        let run = run_of(&text[prefix.end..], format.symbols);
        done = prefix.end + run.len();
        // A title or a quote may have been cut in the middle of a key.
        let is_cut = text[done..].starts_with('…');
        let key = run.trim_end_matches('.');
        let is_long_enough = key.len() >= SHORTEST_KEY || is_cut;
        if is_long_enough && !is_example(key) && (!format.is_ambiguous || is_random(key)) {
            found.push(prefix.end..prefix.end + key.len());
        }
    }
    found
}

impl Format {
    fn has(&self, prefix: &str) -> bool {
        self.prefixes.split_whitespace().any(|own| own == prefix)
    }
}

/// An escape such as `\n` or `%3D` ends in a letter or a digit, and is no part of a word.
fn starts_word(text: &str, at: usize) -> bool {
    match text.as_bytes()[..at] {
        [] | [.., b'\\', _] | [.., b'%', _, _] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

/// The letters, digits and `symbols` that `text` starts with.
fn run_of<'a>(text: &'a str, symbols: &str) -> &'a str {
    let end = text
        .find(|character: char| !character.is_ascii_alphanumeric() && !symbols.contains(character));
    &text[..end.unwrap_or(text.len())]
}

/// What a manual writes after a prefix: `xxxx`, or `your-key-here`.
fn is_example(key: &str) -> bool {
    let is_words = key.contains(['-', '_']) && !has_digit(key) && !has_both_cases(key);
    is_words || key.bytes().all(|byte| b"xX-_/".contains(&byte))
}

/// An access key's id, and the secret access key, which has no prefix.
fn aws(text: &str) -> Vec<Range<usize>> {
    let mut ids = matches(&AWS_ID, text);
    ids.retain(|id| starts_word(text, id.start) && run_of(&text[id.start..], "").len() == id.len());
    let mut found: Vec<_> = ids.iter().map(|id| id.start + 4..id.end).collect();

    let mut signs = [ids, matches(&AWS_SECRET_NAME, text)].concat();
    signs.sort_by_key(|sign| sign.start);
    let mut done = 0;
    for sign in signs {
        let start = text.floor_char_boundary(sign.start.saturating_sub(AWS_REACH));
        let mut runs = Base64Runs {
            text,
            at: start.max(done),
        };
        while runs.at < sign.end + AWS_REACH
            && let Some(run) = runs.next()
        {
            found.extend(aws_secret(text, run));
        }
        done = runs.at;
    }
    found
}

fn aws_secret(text: &str, run: Range<usize>) -> Option<Range<usize>> {
    // The key may itself start with the `+` that a run leaves out.
    let has_plus = text[..run.start].ends_with('+') && run.len() == AWS_SECRET_BYTES - 1;
    let key = &text[run.clone()];
    let is_name = key.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_path = key.matches('/').count() > 2 && switches(key) < 6;
    let is_key = (key.len() == AWS_SECRET_BYTES || has_plus) && has_both_cases(key);
    (is_key && !is_name && !is_path && prefixed(key).is_empty()).then_some(run)
}

/// The lines after each header. The header stays, since it tells the kind of key.
fn private_keys(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut done = 0;
    for header in matches(&PEM_HEADER, text) {
        if header.start < done {
            continue;
        }
        done = header.end;
        let mut last_line = None;
        for run in (Base64Runs { text, at: done }) {
            let line = &text[run.clone()];
            if line == "END" && text[..run.start].ends_with('-') {
                found.extend(last_line);
                break;
            }
            if run.start - done > PEM_GAP {
                break;
            }
            if line.len() >= SHORTEST_PEM_LINE && line.contains(char::is_uppercase) {
                done = run.end;
                last_line = None;
                found.push(run);
            } else if done > header.end && !is_placeholder(line) {
                // A key's last line is shorter, and is known only by the footer after it.
                last_line.get_or_insert(run);
            }
        }
    }
    found
}

/// The runs of base64 characters from `at` on. Each is without a diff's `+` before it, and without
/// the letter of an escape such as `\n`.
struct Base64Runs<'a> {
    text: &'a str,
    at: usize,
}

impl Iterator for Base64Runs<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let rest = &self.text[self.at..];
        let Some(offset) = rest.find(|c: char| c.is_ascii_alphanumeric() || c == '/') else {
            self.at = self.text.len();
            return None;
        };
        let mut start = self.at + offset;
        self.at = start + run_of(&self.text[start..], "+/").len();
        if self.text[..start].ends_with('\\') {
            start += 1;
        }
        Some(start..self.at)
    }
}

fn url_passwords(text: &str) -> Vec<Range<usize>> {
    let mut found = captured(&URL_PASSWORD, text);
    found.retain(|range| {
        let password = &text[range.clone()];
        has_digit(password) || has_both_cases(password)
    });
    found
}

fn bearers(text: &str) -> Vec<Range<usize>> {
    let mut found = captured(&BEARER, text);
    found.retain(|token| is_random(&text[token.clone()]));
    found
}

/// The one group of each match that took part in it.
fn captured(pattern: &Pattern, text: &str) -> Vec<Range<usize>> {
    let all = pattern.iter().flat_map(|regex| regex.captures_iter(text));
    let groups = all.filter_map(|groups| groups.iter().skip(1).flatten().next());
    groups.map(|group| group.range()).collect()
}

/// Random values that are given to a name such as `api_key` or `password`.
fn assigned(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for groups in ASSIGNMENT
        .iter()
        .flat_map(|regex| regex.captures_iter(text))
    {
        let Some(value) = groups.get(2) else {
            continue;
        };
        let key = match groups.get(1) {
            Some(_quote) => quoted_key(value.as_str()),
            None => bare_key(value.as_str()),
        };
        found.extend(key.map(|key| value.start()..value.start() + key.len()));
    }
    found
}

fn quoted_key(value: &str) -> Option<&str> {
    let is_template = value.contains(['{', '<']) || value.starts_with('$');
    let is_made_up = is_random(value) || is_random_letters(value);
    (is_made_up && !is_template && !value.contains("://")).then_some(value)
}

/// Without quotes it may be code, whose names seldom have more than one number in them.
fn bare_key(value: &str) -> Option<&str> {
    let key = run_of(value, "+/=_-");
    let is_code = value[key.len()..].starts_with(['(', '[', '<', ':'])
        && !value[key.len()..].starts_with("</");
    let parts = key.split(|character: char| !character.is_ascii_digit());
    let numbers = parts.filter(|part| !part.is_empty()).count();
    (key.len() >= SHORTEST_KEY && numbers > 1 && is_random(key) && !is_code).then_some(key)
}
