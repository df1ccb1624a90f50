use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::util::limits::render::{FENCE_BACKTICKS, MARKDOWN_DEPTH};

const SECRET: &str = "sk-live-0123456789abcdefghijklmnop";

fn sanitiser() -> Sanitiser {
    Sanitiser::new(vec![SECRET.into(), "hunter2hunter".into(), "ollama".into()])
}

/// Judges by the HTML that a reader would get, and so shares no rule with the sanitiser's own
/// check.
fn assert_harmless(page: &str) -> String {
    let mut options = options(true);
    options.extension.footnotes = true;
    options.render.r#unsafe = true;
    let html = comrak::markdown_to_html(page, &options);
    static PATTERNS: std::sync::LazyLock<[regex::Regex; 4]> = std::sync::LazyLock::new(|| {
        [
            "<([^ >]*)",
            "(?s)<code.*?</code>",
            r"(?i)@[a-z0-9]|#[0-9]|gh-[0-9]|://|www\.[a-z]",
            r"(?m)^/[a-z]|^\s*::|##\[",
        ]
        .map(|pattern| regex::Regex::new(pattern).unwrap())
    });
    let [tags, code, live, commands] = &*PATTERNS;
    let allowed = "p em strong del code pre ul ol li input blockquote table thead tbody tr th td \
                   hr br h4 h5 h6";
    for tag in tags.captures_iter(&html) {
        assert!(
            allowed
                .split(' ')
                .any(|name| name == tag[1].trim_start_matches('/')),
            "{page:?} gave {html:?}"
        );
    }
    assert!(
        !live.is_match(&code.replace_all(&html, " ")),
        "{page:?} gave {html:?}"
    );
    assert!(!commands.is_match(page), "{page:?}");
    for forbidden in ["<!--", "\x1b", "\u{202e}", &SECRET[..20]] {
        assert!(!page.contains(forbidden), "{page:?}");
    }
    assert!(!html.contains("language-suggestion"), "{html:?}");
    assert!(!html.contains("language-mermaid"), "{html:?}");
    html
}

fn awkward_text() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    let parts = vec![
        "\n", "\n", "\n\n", "\r", " ", " ", "    ", "\t", "a", "word", "1", "1. ", "- ", "> ", "# ",
        "---", "===", "*", "**", "_", "~~", "~~~", "`", "``", "```", "```suggestion\n",
        "```mermaid\n", "\\", "|", "| a | b |\n|-|-|\n", "[", "]", "(", ")", "!", "[ ] ",
        "[x]: http://e.test\n", "[x]", "[^1]", "[^1]: ", "![i](http://e.test/i)", "[l](//e.test)",
        "<", ">", "<!--", "-->", "<!-- rolecall -->", "<img src=x>", "</details>",
        "<http://e.test>", "http", "://", "www.", "e.test", "@", "@octocat", "&#64;", "&commat;",
        "&#10;", "&#27;", "&lt;", "&", ";", "#", "#12", "GH-", "/", "/approve", ":", "::", "##[",
        "$", "\x1b", "\u{202e}", "é", "\u{a0}", "文", "א", "\u{200f}", SECRET,
    ];
    prop::collection::vec(prop::sample::select(parts), 0..24).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_block_does_nothing_and_leaves_nothing_open(text in awkward_text()) {
        let html = assert_harmless(&format!("before\n\n{}\n\nafter", sanitiser().block(&text)));
        prop_assert!(html.starts_with("<p>before</p>"), "{html:?}");
        prop_assert!(html.ends_with("<p>after</p>\n"), "{html:?}");
    }

    #[test]
    fn a_line_stays_in_its_list_item(text in awkward_text()) {
        let sanitiser = sanitiser();
        let inline = sanitiser.inline(&text);
        let code = sanitiser.code(&text);
        let html = assert_harmless(&format!("- {inline} {code}\n- after"));
        prop_assert!(html.ends_with("<li>after</li>\n</ul>\n"), "{html:?}");
        prop_assert_eq!(html.matches("<li>").count(), 2, "{:?}", html);
    }

    #[test]
    fn a_cell_stays_in_its_table(text in awkward_text()) {
        let sanitiser = sanitiser();
        let inline = sanitiser.inline(&text);
        let code = sanitiser.code(&text);
        let row = table_row([inline.as_str(), code.as_str(), "after"]);
        let html = assert_harmless(&(table_head(&["a", "b", "c"]) + &row));
        prop_assert!(html.ends_with("<td>after</td>\n</tr>\n</tbody>\n</table>\n"), "{html:?}");
    }
}

#[test]
fn ordinary_markdown_comes_through_unchanged() {
    let text = "`get_user` in user_store reads items[0] *before* the **check** (a > b).\n\n\
                - one\n  - two\n- [x] done\n\n\
                1. first\n2. second\n\n\
                > quoted\n\n\
                ```rust\n#[derive(Debug)]\nlet a = \"@b\";\n```\n\n\
                | a | b |\n| --- | --- |\n| 1 | `x \\| y` |";
    assert_eq!(sanitiser().block(text).as_str(), text);
}

#[test]
fn what_would_act_is_still_readable() {
    let safe = sanitiser().inline(
        "Vec<String>, see #12. ![alt](http://e.test/i) [docs](http://e.test) <!-- hidden -->",
    );
    assert_eq!(
        safe.as_str(),
        "Vec&lt;String>, see `#12`. alt docs (`http://e.test`)"
    );
}

#[test]
fn prose_in_other_scripts_is_not_damaged() {
    for (text, expected) in [
        (
            "このメソッドには@Transactionalがない。",
            "このメソッドには`@\u{2060}Transactional`がない。",
        ),
        (
            "详见https://e.test/a，以及#12。",
            "详见`https://e.test/a`，以及`#12`。",
        ),
        ("@Cacheable이 없다", "`@\u{2060}Cacheable`이 없다"),
        ("הפונקציה run\u{200f} נכשלת", "הפונקציה run\u{200f} נכשלת"),
        ("שלום `a\u{200f}b`", "שלום `a\u{fffd}b`"),
        (
            "שלום \u{2066}run\u{2069} \u{202e}",
            "שלום \u{2066}run\u{2069} \u{fffd}",
        ),
        ("plain\u{200f} English", "plain\u{fffd} English"),
    ] {
        assert_eq!(sanitiser().inline(text).as_str(), expected);
    }
}

#[test]
fn a_secret_is_hidden_even_when_trimmed_encoded_or_split_by_emphasis() {
    let sanitiser = sanitiser();
    assert_eq!(
        sanitiser.redact(&format!("é{}é hunter2hunter ollama", &SECRET[8..])),
        "é[redacted]é [redacted] ollama"
    );
    assert_eq!(
        sanitiser.redact(&format!("ghs_{}", "a".repeat(36))),
        "ghs_[redacted]"
    );
    assert_eq!(
        sanitiser.inline("hunter&#50;hunter").as_str(),
        "\\[redacted]"
    );
    assert_eq!(
        sanitiser.inline("hunter**2**hunter").as_str(),
        "`[redacted]`"
    );
}

#[test]
fn nesting_past_the_limit_is_flattened_without_losing_the_text() {
    for opener in ["> ", "- ", "*a ", "[", "![", "**_"] {
        let closer = if opener == "*a " { " a*" } else { "" };
        let safe = sanitiser().block(&format!(
            "{}core{}",
            opener.repeat(20_000),
            closer.repeat(20_000)
        ));
        let html = assert_harmless(safe.as_str());
        assert!(html.contains("core"));
        assert!(
            html.matches("<blockquote>").count() + html.matches("<ul>").count() <= MARKDOWN_DEPTH
        );
    }
}

#[test]
fn no_run_of_backticks_ends_a_span_or_a_fence() {
    let text = format!("a\n{}\n@octocat", "`".repeat(FENCE_BACKTICKS * 20));
    assert_harmless(sanitiser().code(&text).as_str());
    let fenced = sanitiser().fenced(&text, "");
    assert_harmless(fenced.as_str());
    assert!(inlines::longest_backtick_run(fenced.as_str()) <= FENCE_BACKTICKS + 1);
}
