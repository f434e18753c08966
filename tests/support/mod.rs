//! What the engine's tests and the program's tests both use.
#![allow(dead_code, unused_imports, reason = "each of the two uses a part")]

mod reports;
mod run;
mod schemas;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

pub use reports::*;
pub use run::*;
pub use schemas::{SCHEMAS, assert_valid};
use serde_json::Value;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

pub fn fixture(path: &str) -> PathBuf {
    repository("tests/fixtures/terraform").join(path)
}

pub fn read_json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub fn expected(part: &str) -> serde_json::Map<String, Value> {
    read_json(fixture("expected.json"))[part].as_object().unwrap().clone()
}

/// Says that the running test lacks something. Under CI, which must skip nothing, that fails the test.
pub fn skip(why: &str) {
    assert!(std::env::var_os("CI").is_none(), "{why}, and CI skips nothing");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    // Not with `eprintln!`, whose output the test harness hides when a test passes.
    std::io::stderr().write_all(format!("SKIPPED {test}: {why}\n").as_bytes()).unwrap();
}

/// Other projects' data, which lies beside the checkout or nowhere.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = Some(repository("../shared").join(path)).filter(|path| path.exists());
    if found.is_none() {
        skip(&format!("../shared/{path} is not there"));
    }
    found
}

/// The `name` of each item, as text.
pub fn column(items: &Value, name: &str) -> Vec<String> {
    list(items).iter().map(|item| item[name].as_str().unwrap().to_owned()).collect()
}

pub fn texts(items: &Value) -> Vec<String> {
    list(items).iter().map(|item| item.as_str().unwrap().to_owned()).collect()
}

/// A list that may be left out when empty.
pub fn list(items: &Value) -> &[Value] {
    items.as_array().map_or(&[], Vec::as_slice)
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{}", text.chars().take(6000).collect::<String>());
}
