use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn command(comment: &str) -> Command {
    find(comment)
        .unwrap_or_else(|| panic!("no command in {comment:?}"))
        .command
}

fn problem(comment: &str) -> String {
    match command(comment) {
        Command::Help {
            problem: Some(problem),
        } => problem,
        other => panic!("{comment:?} gave {other:?}"),
    }
}

#[test]
fn a_command_starts_any_plain_line() {
    for comment in [
        "/review",
        "/Review\r\n",
        "/review please",
        "/review.",
        "/review, please",
        "/Review!",
        "/review。",
        "/ review",
        "／review",
        "／ｒｅｖｉｅｗ",
        "\u{200f}/review\u{200f}",
        "\u{a0}/review",
        "\u{3000}／rolecall\u{3000}review",
        "/review👍",
        "/reviewしてください",
        "/role call review",
        "/Roll call review",
        "@rolecall review",
        "hey @rolecall re-review this",
        "Pushed a fix. @rolecall review",
        "/rolecall /review",
        "@rolecall /review",
        "@Rolecall, could you review this again please?",
        "/rolecall: review…",
        "/rolecall\u{a0}review?",
        " /review",
        "Thanks!\n\n   /review",
        "\u{feff}/rolecall   REVIEW",
        "Thanks!\r\n/review",
        "> /pause\n\n/review",
        "```\n/ask no\n```\n/review",
        "<details>\n\nlog\n\n</details>\n\n/review",
        "It takes a Vec<String>\n/review",
        "/lgtm\n/review",
        "/review\n--\nSent from a phone",
        "[a]: https://example.com\n/review",
    ] {
        assert_eq!(
            command(comment),
            Command::Run(Who::Automatic, Options::default()),
            "{comment:?}"
        );
    }
}

#[test]
fn a_command_in_a_quote_code_or_html_is_not_one() {
    for comment in [
        "LGTM",
        "try /review",
        "> /review",
        "> they said\n/review",
        "`/review`",
        "`a span\n/review\nof code`",
        "```\n/review\n```",
        "~~~\n/review",
        "    /review",
        "- item\n/review",
        "<!--\n/review\n-->",
        "see <!--\n/review\n-->",
        "<pre>\n\n/review\n\n</pre>",
        "see <code>\n/review\n</code>",
        "<blockquote>\n\n/review\n\n</blockquote>",
        "<details>\n<summary>log</summary>\n\n/review\n\n</details>",
        "\\/review",
        "&#47;review",
        "/usr/bin/review is missing",
        "/ 2 is the half",
        "    \u{200f}/review",
    ] {
        assert_eq!(find(comment), None, "{comment:?}");
    }
}

#[test]
fn options_are_taken_from_anywhere_on_the_line() {
    let options = Options {
        full: true,
        discussion: true,
        paths: vec!["src/**/*.rs".into(), "my docs".into()],
        focus: Some("look at --force".into()),
    };
    assert_eq!(
        command(
            "/rolecall Security --path `src/**/*.rs` --full look at --force --path=\"my docs\" \
             --discussion"
        ),
        Command::Run(Who::Named("security".into()), options)
    );
}

#[test]
fn a_question_runs_to_the_end_of_the_comment_and_a_phrase_asks_for_the_discussion() {
    assert_eq!(
        command("/ask Does this do\nwhat we discussed?"),
        Command::Run(
            Who::Question("Does this do\nwhat we discussed?".into()),
            Options {
                discussion: true,
                ..Options::default()
            }
        )
    );
}

#[test]
fn only_a_short_form_of_an_unknown_word_may_be_another_bots() {
    fn guess(comment: &str) -> Option<String> {
        find(comment).unwrap().if_persona
    }
    assert_eq!(guess("/deploy --prod"), Some("deploy".into()));
    assert_eq!(guess("/pause"), Some("pause".into()));
    assert_eq!(guess("/rolecall deploy"), None);
    assert_eq!(guess("/describe"), None);
}

#[test]
fn only_a_newer_command_gives_way_to_a_persona() {
    let as_persona = find("/rolecall fix").unwrap().as_persona.unwrap();
    let persona = Command::Run(Who::Named("fix".into()), Options::default());
    assert_eq!(*as_persona, ("fix".to_owned(), persona));
    for word in ["", "review", "ask", "dismiss", "pause", "security", "???"] {
        let invocation = find(&format!("/rolecall {word}")).unwrap();
        assert_eq!(invocation.as_persona, None, "{word}");
    }
}

#[test]
fn dismiss_takes_an_id_a_reason_or_both() {
    fn dismiss(ids: &[&str], reason: Option<&str>) -> Command {
        Command::Dismiss {
            ids: ids.iter().map(|id| id.parse().unwrap()).collect(),
            reason: reason.map(Into::into),
        }
    }
    assert_eq!(
        command("/rolecall dismiss `9F2C41AA`: on purpose"),
        dismiss(&["9f2c41aa"], Some("on purpose"))
    );
    assert_eq!(
        command("/rolecall dismiss 9f2c41aa"),
        dismiss(&["9f2c41aa"], None)
    );
    assert_eq!(
        command("/rolecall dismiss 9f2c41aa, 00ff00ff both"),
        dismiss(&["9f2c41aa", "00ff00ff"], Some("both"))
    );
    assert_eq!(
        command("/rolecall dismiss on purpose"),
        dismiss(&[], Some("on purpose"))
    );
}

#[test]
fn what_a_sentence_or_a_phone_does_to_a_command_changes_nothing() {
    for (typed, meant) in [
        ("/ask: is it safe?", "/ask is it safe?"),
        ("/ask：安全吗？", "/ask 安全吗？"),
        ("/rolecall, pause.", "/rolecall pause"),
        ("/rolecall my.check.", "/rolecall my.check"),
        ("/review —full.", "/review --full"),
        ("/review –Path “my docs”", "/review --path 'my docs'"),
        (
            "/rolecall dismiss\n\nIt is\nchecked.",
            "/rolecall dismiss It is checked.",
        ),
        (
            "/rolecall dismiss 9f2c41aa\nchecked\n--\nAda",
            "/rolecall dismiss 9f2c41aa checked",
        ),
        (
            "/rolecall dismiss\n\nOn Monday, a bot wrote:\n> Hi",
            "/rolecall dismiss",
        ),
    ] {
        assert_eq!(command(typed), command(meant), "{typed}");
    }
    let question = Who::Question("is the — full — list kept?".into());
    assert_eq!(
        command("/ask is the — full — list kept?"),
        Command::Run(question, Options::default())
    );
}

#[test]
fn a_mistake_is_named() {
    assert!(problem("/review --model=other").starts_with("`--model` is not an option"));
    assert!(problem("/review --ful").ends_with("Did you mean `--full`?"));
    assert!(problem("/review --full=false").starts_with("`--full` is not an option"));
    assert!(problem("/review --path").contains("needs a glob"));
    assert!(problem("/review --path src/[").contains("not a valid glob"));
    assert!(problem("/ask").contains("needs a question"));
    assert!(problem("/rolecall ???").contains("is not a command"));
    for start in ["/ask ", "/ask\n", "/review ", "/rolecall dismiss "] {
        assert!(
            problem(&format!("{start}{}", "é".repeat(COMMAND_TEXT_BYTES))).contains("at most"),
            "{start}"
        );
    }
}

#[test]
fn what_lies_past_the_longest_comment_is_not_read() {
    assert_eq!(
        find(&format!("{}\n/review", "é".repeat(COMMENT_BYTES))),
        None
    );
}

#[test]
fn the_help_holds_no_command() {
    assert_eq!(find(HELP), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn quoting_a_comment_silences_it(
        comment in "(/review|/rolecall|/ask| |\n|\r|`|```|<p>|</p>|--path|>|é|\t){0,12}"
    ) {
        // Whatever it holds, it is parsed without a panic.
        find(&comment);
        let quoted: String =
            comment.split(['\r', '\n']).map(|line| format!("> {line}\n")).collect();
        prop_assert_eq!(find(&quoted), None);
    }
}

fn question(comment: &str) -> Option<String> {
    match find_for(comment, Some("acme-bot"))?.command {
        Command::Run(Who::Question(question), _) => Some(question),
        other => panic!("{comment:?} gave {other:?}"),
    }
}

#[test]
fn a_mention_asks_a_question() {
    for (comment, asked) in [
        ("@rolecall can you explain this?", "can you explain this?"),
        ("@RoleCall: why?", "why?"),
        ("@acme-bot[bot] why?", "why?"),
        ("@rolecall do you mean --force?", "do you mean --force?"),
        ("@rolecall fix it", "fix it"),
        ("@rolecall review the locking", "review the locking"),
        ("Hey @rolecall, why?", "Hey @rolecall, why?"),
        ("**@acme-bot** why?", "**@acme-bot** why?"),
        ("请问@rolecall这安全吗", "请问@rolecall这安全吗"),
        ("> It leaks.\r\n@rolecall where?", "> It leaks.\nwhere?"),
        ("Why is this slow?\n\n@rolecall", "Why is this slow?"),
        (
            "Why did @rolecall review this?",
            "Why did @rolecall review this?",
        ),
        ("Why?\n\nThanks @rolecall", "Why?\n\nThanks @rolecall"),
        (
            "/ask does find -path x -full work?\n/ask(1)",
            "does find -path x -full work?\n/ask(1)",
        ),
        ("/lgtm\n@rolecall why?", "/lgtm\nwhy?"),
        ("/ask这安全吗", "这安全吗"),
    ] {
        assert_eq!(question(comment).as_deref(), Some(asked), "{comment:?}");
    }
    for comment in [
        "@rolecall thanks!",
        "Good catch @rolecall 👍",
        "cc @rolecall",
        "/describe(foo) fails",
        "@rolecall-fan why?",
        "@rolecall/maintainers why?",
        "me@rolecall.dev",
        "https://example.com/@rolecall",
        "> @rolecall why?",
        "`@rolecall why?`",
        "```\n@rolecall why?\n```",
        "<!-- @rolecall why? -->",
        "@alice why?",
    ] {
        assert_eq!(question(comment), None, "{comment:?}");
    }
}

#[test]
fn a_mention_runs_a_bare_command_and_decides_on_no_finding() {
    let full = Options {
        full: true,
        ..Options::default()
    };
    for comment in [
        "@rolecall full review",
        "@rolecall review —full",
        "/review—full",
        "/review--full",
        "/review --full, please",
    ] {
        assert_eq!(command(comment), Command::Run(Who::Automatic, full.clone()));
    }
    assert_eq!(command("@rolecall pause"), Command::Pause);
    assert_eq!(command("@rolecall"), Command::Help { problem: None });
    for word in ["dismiss", "reopen", "fix", "remember", "pause"] {
        let problem = problem(&format!("@rolecall please {word} 0123abcd today"));
        assert!(
            problem.contains(&format!("`/rolecall {word}`")),
            "{problem}"
        );
    }
    assert_eq!(find("/qa🙏"), find("@rolecall /qa"));
    let remarked = find("/qa\n@rolecall look closely").unwrap();
    assert_eq!(remarked.as_persona.unwrap().0, "qa");
}

#[test]
fn only_a_slip_for_one_of_our_words_is_taken_for_one() {
    for (word, meant) in [
        ("reveiw", Some("/review")),
        ("rolecal", Some("/rolecall")),
        ("secuirty", Some("/security")),
        ("dismiss", Some("/rolecall dismiss")),
        ("re-review", Some("/rolecall review")),
        ("fix", None),
        ("preview", None),
        ("reviewer", None),
        ("ack", None),
        ("qe", None),
    ] {
        let personas = ["qa", "security"].into_iter();
        assert_eq!(meant_by(word, false, personas).as_deref(), meant, "{word}");
    }
}

#[test]
fn a_reason_below_is_only_what_its_author_wrote() {
    for (below, meant) in [
        ("\n00ff00ff\nboth", " 00ff00ff both"),
        (" because:\n\nit is checked", " because: it is checked"),
        (" -\nit is checked", " it is checked"),
        (" it is\nchecked\n\nLunch?", " it is checked"),
        ("\n> It leaks.\n\nit is checked", " it is checked"),
        (
            "\n/admin is behind the gateway",
            " /admin is behind the gateway",
        ),
        ("\n--force is never passed", " --force is never passed"),
        ("\n/review", ""),
        ("\n\nGet Outlook for iOS", ""),
        ("\n\niPhoneから送信", ""),
        (
            "\n\nAm 3. Mai schrieb Ada <a@example.com>\num zehn:\n\n> Hallo\n\nTschüss",
            "",
        ),
    ] {
        assert_eq!(
            command(&format!("/rolecall dismiss 9f2c41aa{below}")),
            command(&format!("/rolecall dismiss 9f2c41aa{meant}")),
            "{below:?}"
        );
    }
}
