//! Models of a few hundred kilobytes, with seeded random weights and one token for each byte. They talk nonsense, which
//! leaves the grammar to do all the work. The decoder's unit tests borrow this file, so nothing here names `crate`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use candle_core::quantized::gguf_file::{self, Value as Gguf};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor};
use serde_json::{Map, Value, json};

const ADDED: [&str; 3] = ["<|im_start|>", "<|im_end|>", "<think>"];
const VOCABULARY: usize = 272;
const LAYERS: usize = 2;
const HEADS: usize = 4;
const HEAD: usize = 32;
const THETA: f32 = 50_000.0;

const TEMPLATE: &str = "{% for message in messages %}
<|im_start|>{{ message.role.strip() }}
{{ message.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{% endif %}";

#[derive(Clone, Copy, Debug)]
pub struct Tiny {
    pub architecture: &'static str,
    /// From 256, safetensors are quantised to Q4_K.
    pub hidden: usize,
    pub key_heads: usize,
    pub context: usize,
}

pub const LLAMA: Tiny = Tiny { architecture: "llama", hidden: 64, key_heads: 1, context: 16_384 };
pub const QWEN3: Tiny = Tiny { architecture: "qwen3", key_heads: 2, ..LLAMA };

impl Tiny {
    /// A folder as transformers saves one, in two shards.
    pub fn write_safetensors(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        let tensors = self.tensors();
        for (index, shard) in tensors.chunks(tensors.len().div_ceil(2)).enumerate() {
            let shard: HashMap<_, _> =
                shard.iter().map(|(name, _, data)| (format!("{name}.weight"), data.clone())).collect();
            let path = folder.join(format!("model-{:05}-of-00002.safetensors", index + 1));
            candle_core::safetensors::save(&shard, path).unwrap();
        }
        let config = json!({
            "model_type": self.architecture, "vocab_size": VOCABULARY, "hidden_size": self.hidden,
            "intermediate_size": 2 * self.hidden, "num_hidden_layers": LAYERS, "num_attention_heads": HEADS,
            "num_key_value_heads": self.key_heads, "head_dim": HEAD, "max_position_embeddings": self.context,
            "rms_norm_eps": 1e-6, "rope_theta": THETA, "rope_scaling": null,
        });
        let template = json!({"chat_template": TEMPLATE, "eos_token": ADDED[1]});
        for (name, content) in [("config", config), ("tokenizer_config", template), ("tokenizer", tokenizer())] {
            fs::write(folder.join(format!("{name}.json")), content.to_string()).unwrap();
        }
    }

    /// The same model in one file, as llama.cpp's converter writes it.
    pub fn write_gguf(&self, path: &Path, format: GgmlDType) {
        let text = |text: &str| Gguf::String(text.into());
        let mut metadata = vec![
            ("general.architecture".to_owned(), text(self.architecture)),
            ("tokenizer.chat_template".into(), text(TEMPLATE)),
            ("tokenizer.ggml.model".into(), text("gpt2")),
            ("tokenizer.ggml.pre".into(), text(if self.architecture == "llama" { "llama-bpe" } else { "qwen2" })),
            ("tokenizer.ggml.tokens".into(), Gguf::Array(words().iter().map(|word| text(word)).collect())),
            ("tokenizer.ggml.token_type".into(), Gguf::Array(words().iter().map(|word| kind(word)).collect())),
            ("tokenizer.ggml.merges".into(), Gguf::Array(vec![text("i n")])),
            ("tokenizer.ggml.eos_token_id".into(), Gguf::U32(258)),
            (format!("{}.attention.layer_norm_rms_epsilon", self.architecture), Gguf::F32(1e-6)),
            (format!("{}.rope.freq_base", self.architecture), Gguf::F32(THETA)),
        ];
        let sizes = [
            ("block_count", LAYERS),
            ("context_length", self.context),
            ("embedding_length", self.hidden),
            ("feed_forward_length", 2 * self.hidden),
            ("attention.head_count", HEADS),
            ("attention.head_count_kv", self.key_heads),
            ("attention.key_length", HEAD),
            ("attention.value_length", HEAD),
        ];
        metadata.extend(sizes.map(|(key, size)| (format!("{}.{key}", self.architecture), Gguf::U32(size as u32))));

        let stored = |(_, name, mut data): (String, String, Tensor)| {
            if self.architecture == "llama" && (name.ends_with("attn_q") || name.ends_with("attn_k")) {
                let pairs = data.reshape(((), 2, HEAD / 2, self.hidden)).unwrap().transpose(1, 2).unwrap();
                data = pairs.reshape(data.shape()).unwrap();
            }
            let format = if data.rank() == 1 { GgmlDType::F32 } else { format };
            (format!("{name}.weight"), QTensor::quantize(&data, format).unwrap())
        };
        let tensors: Vec<_> = self.tensors().into_iter().map(stored).collect();
        let metadata: Vec<_> = metadata.iter().map(|(key, value)| (key.as_str(), value)).collect();
        let tensors: Vec<_> = tensors.iter().map(|(name, data)| (name.as_str(), data)).collect();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        gguf_file::write(&mut BufWriter::new(File::create(path).unwrap()), &metadata, &tensors).unwrap();
    }

    /// Each with its name in transformers and in GGUF. Qwen3's output is tied to its embedding; Llama's is not.
    fn tensors(&self) -> Vec<(String, String, Tensor)> {
        let (hidden, queries, keys) = (self.hidden, HEADS * HEAD, self.key_heads * HEAD);
        let mut outer = vec![
            ("model.embed_tokens", "token_embd", vec![VOCABULARY, hidden]),
            ("model.norm", "output_norm", vec![hidden]),
        ];
        let mut inner = vec![
            ("input_layernorm", "attn_norm", vec![hidden]),
            ("self_attn.q_proj", "attn_q", vec![queries, hidden]),
            ("self_attn.k_proj", "attn_k", vec![keys, hidden]),
            ("self_attn.v_proj", "attn_v", vec![keys, hidden]),
            ("self_attn.o_proj", "attn_output", vec![hidden, queries]),
            ("post_attention_layernorm", "ffn_norm", vec![hidden]),
            ("mlp.gate_proj", "ffn_gate", vec![2 * hidden, hidden]),
            ("mlp.up_proj", "ffn_up", vec![2 * hidden, hidden]),
            ("mlp.down_proj", "ffn_down", vec![hidden, 2 * hidden]),
        ];
        match self.architecture {
            "qwen3" => inner.extend([
                ("self_attn.q_norm", "attn_q_norm", vec![HEAD]),
                ("self_attn.k_norm", "attn_k_norm", vec![HEAD]),
            ]),
            _ => outer.push(("lm_head", "output", vec![VOCABULARY, hidden])),
        }
        let outer = outer.into_iter().map(|(name, short, shape)| (name.to_owned(), short.to_owned(), shape));
        let in_layer = |layer| {
            inner.iter().map(move |(name, short, shape)| {
                (format!("model.layers.{layer}.{name}"), format!("blk.{layer}.{short}"), shape.clone())
            })
        };
        let mut seed = 1;
        outer
            .chain((0..LAYERS).flat_map(in_layer))
            .map(|(name, short, shape)| (name, short, random(&shape, &mut seed)))
            .collect()
    }
}

/// By a generator of its own, since tests hold recorded outputs that a crate's new release must not change.
fn random(shape: &[usize], seed: &mut u64) -> Tensor {
    let (middle, spread) = if let [_, columns] = shape { (0.0, 5.0 / (*columns as f32).sqrt()) } else { (1.0, 1.0) };
    let next = |_| {
        *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        middle + spread * ((*seed >> 40) as f32 / (1 << 24) as f32 - 0.5)
    };
    Tensor::from_vec((0..shape.iter().product()).map(next).collect(), shape, &Device::Cpu).unwrap()
}

/// Each byte under its own number, in the characters of byte-level BPE; one merge; the added tokens; and padding.
fn words() -> Vec<String> {
    let mut substitutes = '\u{100}'..;
    let shown = |byte: u8| matches!(byte, b'!'..=b'~' | 0xA1..=0xAC | 0xAE..).then_some(char::from(byte));
    let bytes = (0..=255).map(|byte| shown(byte).or_else(|| substitutes.next()).unwrap().to_string());
    let named = ["in"].into_iter().chain(ADDED).map(String::from);
    bytes.chain(named).chain((0..).map(|index| format!("[PAD{index}]"))).take(VOCABULARY).collect()
}

fn kind(word: &str) -> Gguf {
    Gguf::I32(if ADDED.contains(&word) { 3 } else { 1 })
}

fn tokenizer() -> Value {
    let words = words().into_iter().enumerate().filter(|(_, word)| !word.starts_with("[PAD"));
    let (added, plain): (Vec<_>, Vec<_>) = words.partition(|(_, word)| ADDED.contains(&word.as_str()));
    let added = added.iter().map(|(id, word)| json!({"id": id, "content": word, "special": word != "<think>"}));
    let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false});
    let plain: Map<_, _> = plain.into_iter().map(|(id, word)| (word, id.into())).collect();
    json!({
        "added_tokens": added.collect::<Vec<_>>(), "pre_tokenizer": bytes, "decoder": bytes,
        "model": {"type": "BPE", "vocab": plain, "merges": ["i n"]},
    })
}
