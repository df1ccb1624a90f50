//! A second look at each finding of a small model. Asked for defects, it names one in any code, so it is asked afresh
//! whether the finding is true, and the finding stays only if the answer is very likely to be yes.

use std::fmt::Write;

use serde_json::Value;

use super::generator::Generator;
use crate::limits::local::LEAST_YES;
use crate::model::{Conversation, Message, ModelError, Reply, SUBMIT, constrained};

const QUESTION: &str =
    r#"Is that true of the code as changed, and is it a defect? Reply {"answer": "Yes"} or {"answer": "No"}."#;
const ANSWER_START: &str = r#"{"answer": ""#;

/// Takes the findings that do not pass out of `reply`. Its text, which only a trace shows, says how each fared.
pub fn sift(
    generator: &mut Generator,
    conversation: &Conversation,
    mut reply: Reply,
    wanted: &dyn Fn() -> bool,
) -> Result<Reply, ModelError> {
    let submit = reply.calls.iter_mut().find(|call| call.name == SUBMIT);
    let findings = submit.and_then(|call| call.arguments.get_mut("findings")?.as_array_mut());
    let (Some(functions), Some(findings)) = (&conversation.functions, findings) else { return Ok(reply) };
    for finding in std::mem::take(findings) {
        let Some(question) = question(&finding, functions) else { continue };
        // The same system turn and function come first, so the decoder does not read them again.
        let asked = Conversation { messages: vec![Message::User(question)], ..conversation.clone() };
        let (yes, tokens) = generator.likelihood(&constrained::turns(&asked), ANSWER_START, ["Yes", "No"], wanted)?;
        reply.tokens.input += tokens.input;
        reply.tokens.cache_read += tokens.cache_read;
        let _ = writeln!(reply.text, "Yes at {yes:.3}: {finding}");
        if yes >= LEAST_YES {
            findings.push(finding);
        }
    }
    Ok(reply)
}

/// None for a finding that is about none of `functions`.
fn question(finding: &Value, functions: &[String]) -> Option<String> {
    let (path, quote) = (finding["path"].as_str()?, finding["quote"].as_str()?);
    // Of the changed lines that hold the quote, the shortest is the one that it is the whole of.
    let in_file = functions.iter().filter(|function| function.lines().any(|line| line == path));
    let lines = in_file.flat_map(|function| function.lines().map(move |line| (function, line)));
    let changed = lines.filter_map(|(function, line)| Some((function, line.strip_prefix(['+', '-'])?)));
    let (function, _) = changed.filter(|(_, line)| line.contains(quote)).min_by_key(|(_, line)| line.trim().len())?;
    Some(format!("{function}A reviewer says of the line {}: {}\n{QUESTION}", finding["quote"], finding["description"]))
}
