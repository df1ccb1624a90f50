//! A small change to a web shop, and a model with something to say about it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::support::{Answer, Call, FakeModel, Project};

pub const BEFORE: &[(&str, &str)] = &[
    (
        "shop/checkout.py",
        "def total(cart):
    amount = sum(line.price * line.quantity for line in cart.lines)
    return round(amount, 2)
",
    ),
    (
        "shop/routes.py",
        "def pay(request):\n    return charge(total(request.cart))\n",
    ),
    ("poetry.lock", "# 1\n"),
];

pub const AFTER: &[(&str, &str)] = &[
    (
        "shop/checkout.py",
        "def total(cart, coupon=None):
    amount = sum(line.price * line.quantity for line in cart.lines)
    if coupon:
        amount -= coupon.value
    return round(amount, 2)
",
    ),
    (
        "shop/coupons.py",
        "def find(db, code):
    row = db.one(f\"SELECT * FROM coupons WHERE code = '{code}'\")
    return row and Coupon(row.code, row.value)
",
    ),
    (
        "shop/routes.py",
        "def pay(request):
    coupon = find(request.db, request.form.get('coupon', ''))
    return charge(total(request.cart, coupon))
",
    ),
    ("poetry.lock", "# 2\n"),
];

pub fn project() -> Project {
    let project = Project::new();
    for files in [BEFORE, AFTER] {
        project.commit("Start");
        for (path, content) in files {
            project.write(path, content);
        }
    }
    project
}

pub fn findings() -> Vec<Value> {
    vec![
        json!({
            "path": "shop/coupons.py", "line": 2, "severity": "HIGH",
            "quote": "row = db.one(f\"SELECT * FROM coupons WHERE code = '{code}'\")",
            "title": "SQL injection through the coupon code",
            "evidence": [{"path": "shop/routes.py", "quote": "request.form.get('coupon', '')"}],
            "description": "`code` comes from the payment form and is put into the SQL as it is, \
                 so a shopper can run any query.",
        }),
        json!({
            "path": "shop/checkout.py", "line": 3, "severity": "MEDIUM",
            "quote": "if coupon:\n        amount -= coupon.value",
            "description": "A coupon worth more than the cart makes the total negative, and \
                            `pay` charges it.",
        }),
    ]
}

fn item(section: &str, check: &str, status: &str, quote: &str) -> Value {
    json!({
        "section": section, "check": check, "status": status,
        "path": "shop/checkout.py", "quote": quote,
    })
}

pub fn answer(call: &Call, findings: &[Value]) -> Answer {
    if call.wants("summary") {
        let summary = json!({
            "summary": "Shoppers can enter a coupon code at checkout, which takes a fixed amount \
                 off the total.",
            "why": "",
            "changes": [
                {
                    "area": "Checkout",
                    "description": "`pay` looks the code up and `total` subtracts it.",
                },
            ],
            "notes": ["Coupons never expire, and can be used any number of times."],
        });
        return Answer::tool("submit", summary);
    }
    if call.wants("items") {
        let items = [
            item(
                "Main scenario",
                "A valid coupon lowers the total",
                "pass",
                "amount -= coupon.value",
            ),
            item(
                "Main scenario",
                "An order without a coupon costs what it did",
                "pass",
                "if coupon:",
            ),
            item(
                "Errors",
                "An unknown code is reported to the shopper",
                "unverified",
                "",
            ),
        ];
        return Answer::tool("submit", json!({"items": items}));
    }
    call.submit_findings(findings.iter().cloned())
}

pub fn model(findings: Vec<Value>) -> FakeModel {
    FakeModel::start(move |call| answer(call, &findings))
}

/// Hides what differs from run to run, or with the wording of the prompts.
pub fn steady(text: &str) -> String {
    static RULES: LazyLock<[(Regex, &str); 9]> = LazyLock::new(|| {
        [
            (r"http://127\.0\.0\.1:\d+", "https://github.com"),
            (r" <!-- rolecall \w+ -->", ""),
            (r"(?s)<!-- rolecall.*?--> ?\n*", ""),
            (r"\b[0-9a-f]{40}\b|\b[0-9a-f]{7}\b", "SHA"),
            (r"#comment-\d+", "#comment-N"),
            (r"\b[0-9a-f]{8}\b", "ID"),
            (r"[\d.]+ s\b", "N s"),
            (r"[\d.]+k? tokens", "N tokens"),
            (r"(\| \d+ ){4}\|", "| N | N | N | N |"),
        ]
        .map(|(pattern, with)| (Regex::new(pattern).unwrap(), with))
    });
    let mut text = text.to_owned();
    for (pattern, with) in RULES.iter() {
        text = pattern.replace_all(&text, *with).into_owned();
    }
    text
}
