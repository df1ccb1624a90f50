use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::looks::is_placeholder;
use super::*;

/// Made here so that the repository holds nothing that looks like a key.
fn random(length: usize) -> String {
    let mut random = Rng::with_seed(length as u64);
    (0..length).map(|_| random.alphanumeric()).collect()
}

fn redact(text: &str) -> String {
    Secrets::default().redact(text)
}

#[test]
fn a_key_is_redacted_but_for_the_prefix_that_tells_its_kind() {
    let keys = [
        ("AKIA", random(16).to_uppercase()),
        ("ASIA", random(16).to_uppercase()),
        ("sk_live_", random(24)),
        ("rk_test_", random(99)),
        ("whsec_", random(32)),
        ("xoxb-", format!("1234567890-1234567890-{}", random(24))),
        ("hooks.slack.com/services/", format!("T0/B0/{}", random(24))),
        ("sk-ant-api03-", format!("{}_-AA", random(91))),
        ("sk-proj-", format!("{}_{}", random(74), random(80))),
        ("sk-", random(48)),
        ("AIza", format!("Sy{}-_", random(31))),
        ("AQ.", format!("Ab8RN6{}", random(44))),
        ("GOCSPX-", random(28)),
        ("ya29.", random(120)),
        ("ghp_", random(36)),
        ("ghs_", format!("1_{0}.{0}.{0}", random(40))),
        ("glpat-", random(20)),
        ("npm_", random(36)),
    ];
    let settings = [
        "KEY",
        "api_key = \"KEY\"",
        "TOKEN=KEY\n",
        "It commits `KEY`.",
        "It commits KEY.",
        "密钥KEY泄漏",
        "a\\nKEY",
        "?key%3DKEY&a",
        "Authorization: Bearer KEY",
    ];
    for (prefix, rest) in keys {
        for setting in settings {
            assert_eq!(
                redact(&setting.replace("KEY", &format!("{prefix}{rest}"))),
                setting.replace("KEY", &format!("{prefix}[redacted]"))
            );
        }
    }
    assert_eq!(redact("It has sk_live_4eC…"), "It has sk_live_[redacted]…");
}

#[test]
fn a_key_without_a_prefix_is_known_by_the_text_around_it() {
    let key = format!("{}/{}+{}", random(12), random(13), random(13));
    let cases = [
        "aws_secret_access_key = %",
        "The secret access key % is committed.",
        "\"SecretAccessKey\": \"%\"",
        "password: str = '%'",
        "config[\"api_key\"] = \"%\"",
        "{\\\"token\\\":\\\"%\\\"}",
        "//registry/:_authToken=%",
        "Authorization: Basic %",
        "Authorization: token %",
        "deploy --token %",
        "SECRET_KEY_BASE=%",
        "DB_PASS=%",
        "AZURE_OPENAI_KEY = \"%\"",
        "setdefault(\"API_KEY\", \"%\")",
        "<password>%</password>",
        "{\"auth\": \"%\"}",
        "client-key-data: %",
    ];
    for case in cases {
        let expected = case.replace('%', REDACTED);
        assert_eq!(redact(&case.replace('%', &key)), expected);
    }
    let id = format!("AKIA{}", random(16).to_uppercase());
    assert_eq!(
        redact(&format!("1 +{key}\n2 +login('{id}', '{key}')")),
        "1 +[redacted]\n2 +login('AKIA[redacted]', '[redacted]')"
    );
    assert_eq!(
        redact(&format!("postgres://app:{}@db/app", random(12))),
        "postgres://app:[redacted]@db/app"
    );
}

#[test]
fn a_private_key_keeps_only_its_header_and_footer() {
    for kind in [
        "PRIVATE KEY",
        "OPENSSH PRIVATE KEY",
        "PGP PRIVATE KEY BLOCK",
    ] {
        for line_end in ["\n", "\r\n", "\\n", "\n12 +", "\" +\n    \"", " "] {
            let header = format!("-----BEGIN {kind}-----");
            let footer = format!("-----END {kind}-----");
            let key = [&*header, &random(64), &random(70), &random(20), &footer];
            let redacted = [&*header, REDACTED, REDACTED, REDACTED, &footer];
            assert_eq!(redact(&key.join(line_end)), redacted.join(line_end));
            assert_eq!(
                redact(&key[..2].join(line_end)),
                redacted[..2].join(line_end)
            );
        }
    }
}

#[test]
fn code_and_examples_are_left_alone() {
    let certificate = format!("-----BEGIN CERTIFICATE-----\n{}\n", random(64));
    let lines = [
        "task_test_someLongIdentifierName()",
        "class=\"sk-fading-circle-large-10\"",
        "github_pat_expiry_warning_days = 7",
        "STRIPE_KEY=sk_test_xxxxxxxxxxxxxxxxxxxxxxxx",
        "SLACK_TOKEN=xoxb-your-bot-token-here",
        "token_name = \"getUserAccountNameFromRequest\"",
        "FAQ.section_about_shipping_and_returns",
        "npm_config_registry_override",
        "let token = getOAuth2AccessTokenV3(request);",
        "token = myOAuth2AccessToken;",
        "password = \"${DATABASE_PASSWORD_2}\"",
        "secret: \"prod/db2/password\"",
        "postgres://postgres:postgres@localhost:5432/app",
        "postgres://app:${PASSWORD}@db/app",
        "http://localhost:8080/users/@Me1234567",
        "secretKey = getSecretAccessKeyFromEnvironmentOrThrow()",
        "secret_key in src/main/java/com/acme/OAuth2ClientHolde.java",
        "secret key of 617692f0aa11bb22cc33dd44ee55ff6600112233",
        "pem.strip('-----BEGIN PRIVATE KEY-----').replaceAll('-----END PRIVATE KEY-----')",
        &certificate,
    ];
    for line in lines {
        assert_eq!(redact(line), line);
    }
}

#[test]
fn a_placeholder_is_no_secret() {
    let placeholders = "x sk-xxxxxx not-a-real-key llama.cpp ollama anything EMPTY Placeholder postgres not-needed lm-studio \
        sk-no-key-required YOUR_API_KEY";
    for value in placeholders.split_whitespace() {
        assert!(is_placeholder(value), "{value}");
    }
    for value in ["hunter2hunter", "xkqjzmwpvbtr", "aBcDeFuHi", "horse-staple"] {
        assert!(!is_placeholder(value), "{value}");
    }
}

#[test]
fn a_learned_key_is_known_anywhere_and_masked_unless_it_is_under_review() {
    let [reviewed, other, unlearned] = [30, 31, 32].map(random);
    let secrets = Secrets::default();
    secrets.learn_under_review(&format!("token = '{reviewed}'"));
    secrets.learn(&format!("token = '{reviewed}'\ntoken = '{other}'"));
    let text = format!("{reviewed} {} sk_live_{unlearned}", &other[5..]);
    assert_eq!(
        secrets.mask(&text),
        format!("{reviewed} [redacted] sk_live_[redacted]")
    );
    assert_eq!(
        secrets.redact(&text),
        "[redacted] [redacted] sk_live_[redacted]"
    );
}

#[test]
fn a_secret_that_reads_like_code_is_found_only_whole() {
    let secrets = Secrets::default();
    secrets.add("integration-test-password");
    secrets.add("sk-1234");
    assert_eq!(
        secrets.mask("integration-test-user integration-test-password task-1234 'sk-1234'"),
        "integration-test-user [redacted] task-1234 '[redacted]'"
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// A quote is found among redacted lines by their numbers.
    #[test]
    fn redaction_keeps_every_line(parts in prop::collection::vec(prop::sample::select(vec![
        "\n", "\\", "é", "…", "+", "/", "'", " ", "=", "sk-", "ghs_", "AKIA", "A1B2C3D4E5F6G7H8",
        "a1B2c3D4e5F6g7H8i9J0", "secret_key", "-----BEGIN PRIVATE KEY-----", "-----END", "://a:", "@",
    ]), 0..40)) {
        let text = parts.concat();
        let secrets = Secrets::default();
        secrets.learn(&text);
        prop_assert_eq!(secrets.redact(&text).matches('\n').count(), text.matches('\n').count());
    }
}
