//! Telling what a program made up from what a person typed.

/// Hiding anything shorter would garble ordinary code.
pub const SHORTEST_SECRET: usize = 6;
const LONGEST_WORD: usize = 13;
/// What people join into a key for a server that wants none, as in `sk-no-key-required`.
const FILLER_WORDS: &str = "a any anything api change cpp dummy empty fake here key llama lm local \
    me model my needed no none not null ollama password placeholder real required sk studio test \
    unused used value vllm your";
/// No name in code runs this long with digits in it and without a separator.
const UNBROKEN_KEY: usize = 32;

/// Whether `value` only stands where a secret would. Code has such words too.
pub fn is_placeholder(value: &str) -> bool {
    value.len() < SHORTEST_SECRET
        || is_plain_word(value)
        || value.split(['-', '_', '.']).all(is_filler)
}

fn is_filler(word: &str) -> bool {
    let mut fillers = FILLER_WORDS.split_whitespace();
    let is_crossed_out = !word.is_empty() && word.trim_matches(['x', 'X']).is_empty();
    is_crossed_out || fillers.any(|filler| filler.eq_ignore_ascii_case(word))
}

fn is_plain_word(value: &str) -> bool {
    if value.len() > LONGEST_WORD || !value.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return false;
    }
    let lowercase = value.to_lowercase();
    let mut consonant_runs = lowercase.split(['a', 'e', 'i', 'o', 'u', 'y']);
    !has_both_cases(&value[1..]) && consonant_runs.all(|run| run.len() < 5)
}

/// Whether `value` mixes letters and digits as a generated key does, and a name does not.
pub fn is_random(value: &str) -> bool {
    let mut parts = value.split(|character: char| !character.is_ascii_alphanumeric());
    let is_unbroken = parts.any(|part| part.len() >= UNBROKEN_KEY);
    let has_letter = value.bytes().any(|byte| byte.is_ascii_alphabetic());
    has_letter && has_digit(value) && (is_unbroken || switches(value) * 6 >= value.len())
}

/// As [`is_random`], for a key that happens to have no digit. A name has fewer capitals.
pub fn is_random_letters(value: &str) -> bool {
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    value.bytes().all(|byte| byte.is_ascii_alphabetic())
        && capitals * 3 >= value.len()
        && switches(value) * 6 >= value.len()
}

/// Whether `value` is words with separators between them, such as `integration-test-password`.
pub fn is_phrase(value: &str) -> bool {
    let mut words = value.split(|character: char| !character.is_ascii_alphanumeric());
    !is_random(value) && words.all(|word| word.len() <= LONGEST_WORD)
}

/// How often `value` goes between letters and digits, or from a small letter to a capital. Random
/// text does so at nearly every other character, and a name once for each of its words.
pub fn switches(value: &str) -> usize {
    let pairs = value.as_bytes().windows(2);
    pairs.filter(|pair| is_switch(pair[0], pair[1])).count()
}

fn is_switch(first: u8, second: u8) -> bool {
    (first.is_ascii_lowercase() && second.is_ascii_uppercase())
        || (first.is_ascii_alphabetic() && second.is_ascii_digit())
        || (first.is_ascii_digit() && second.is_ascii_alphabetic())
}

pub fn has_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn has_both_cases(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_lowercase())
        && value.bytes().any(|byte| byte.is_ascii_uppercase())
}
