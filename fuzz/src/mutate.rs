//! Edits that keep JSON well-formed, since most edits of its bytes stop at the parser.

use serde_json::Value;

const VALUES: &str = r#"[null, true, false, 0, -1, 1.5, 1e300, 18446744073709551615, "", [], {}, [true], {"":true}, "\u001b<script>‹",
    "password=abcdefgh12", "{\"token\":\"abcdefgh12\"}", {"name":"secret","value":"abcdefgh12"}, ["delete","create"], ["no-op"]]"#;

fn places(value: &Value, pointer: String, all: &mut Vec<String>) {
    for (position, item) in value.as_array().into_iter().flatten().enumerate() {
        places(item, format!("{pointer}/{position}"), all);
    }
    for (name, member) in value.as_object().into_iter().flatten() {
        places(member, format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1")), all);
    }
    all.push(pointer);
}

/// Replaces one value in one line of JSON, with one of `VALUES` or with another value from the same line.
fn edited(bytes: &[u8], seed: u32) -> Option<Vec<u8>> {
    let mut state = u64::from(seed);
    let mut below = |count: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % count
    };
    let lines: Vec<_> = bytes.split(|byte| *byte == b'\n').filter(|line| line.starts_with(b"{")).collect();
    let line = lines.get(below(lines.len().max(1)))?;
    let mut document: Value = serde_json::from_slice(line).ok()?;
    let mut all = Vec::new();
    places(&document, String::new(), &mut all);
    let odd: Vec<Value> = serde_json::from_str(VALUES).ok()?;
    let value = if below(2) == 0 { &odd[below(odd.len())] } else { document.pointer(&all[below(all.len())])? }.clone();
    *document.pointer_mut(&all[below(all.len())])? = value;
    let start = line.as_ptr().addr() - bytes.as_ptr().addr();
    Some([&bytes[..start], document.to_string().as_bytes(), &bytes[start + line.len()..]].concat())
}

/// For `fuzz_mutator!`: three times in four an edit of a value, and otherwise libFuzzer's own.
pub fn mutate_json(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    match edited(&data[..size], seed).filter(|bytes| !seed.is_multiple_of(4) && bytes.len() <= max_size) {
        Some(bytes) => {
            data[..bytes.len()].copy_from_slice(&bytes);
            bytes.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}
