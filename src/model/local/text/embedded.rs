//! The `tokenizer.json` that a GGUF file's metadata stands for.

use serde_json::{Map, Value, json};

use crate::model::local::network::Gguf;

/// GGUF's kinds of token that are matched whole: control, and user-defined.
const ADDED_KINDS: [f64; 2] = [3.0, 4.0];

pub fn tokenizer(file: &Gguf) -> Result<Value, String> {
    let bytes = |words: bool| json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": words});
    let words = |digits: &str| {
        let pattern = format!(
            r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
        );
        json!([{"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false}, bytes(false)])
    };
    let family = file.text("tokenizer.ggml.pre").unwrap_or("unnamed");
    let splitting = match family {
        "qwen2" => words(""),
        "llama-bpe" => words("{1,3}"),
        "smollm" => json!([{"type": "Digits", "individual_digits": true}, bytes(true)]),
        // A guess would give other tokens than the model was trained on, and nothing would show it.
        _ => return Err(format!("its tokenizer is of the unknown kind `{family}`; put its tokenizer.json beside it")),
    };

    let (tokens, kinds) = (file.texts("tokenizer.ggml.tokens"), file.numbers("tokenizer.ggml.token_type"));
    let is_added = |id: &usize| kinds.get(*id).is_some_and(|kind| ADDED_KINDS.contains(kind));
    let (added, plain): (Vec<_>, Vec<_>) = tokens.into_iter().enumerate().partition(|(id, _)| is_added(id));
    let added: Vec<Value> =
        added.iter().map(|(id, token)| json!({"id": id, "content": token, "special": true})).collect();
    let plain: Map<String, Value> = plain.into_iter().map(|(id, token)| (token.to_owned(), id.into())).collect();
    Ok(json!({
        "added_tokens": added,
        "normalizer": (family == "qwen2").then(|| json!({"type": "NFC"})),
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": splitting},
        "decoder": bytes(false),
        "model": {
            "type": "BPE",
            "ignore_merges": family == "llama-bpe",
            "vocab": plain,
            "merges": file.texts("tokenizer.ggml.merges"),
        },
    }))
}
