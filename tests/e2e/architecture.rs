//! The rules of `docs/architecture.md` that Cargo cannot enforce, since they are about the modules inside a crate.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::support::*;

const CRATES: [&str; 9] = [
    "cli",
    "core",
    "core/analysis",
    "core/catalog",
    "core/model",
    "core/pipeline",
    "core/store",
    "core/view",
    "viewer",
];

/// The code of each top-level module of a crate, without comments and unit tests. `super::` becomes `crate::` where
/// it means that.
fn modules(folder: &str) -> BTreeMap<String, String> {
    let source = repository(folder).join("src");
    let mut modules = BTreeMap::<String, String>::new();
    for file in walkdir::WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let path = file.path().strip_prefix(&source).unwrap().with_extension("");
        let name = path.iter().next().unwrap().to_str().unwrap();
        let is_test = path.iter().any(|part| part == "tests");
        if matches!(name, "lib" | "main") || is_test || file.path().extension().is_none_or(|it| it != "rs") {
            continue;
        }
        let text = fs::read_to_string(file.path()).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let is_top = file.depth() == 1 || (file.depth() == 2 && path.ends_with("mod"));
        modules.entry(name.into()).or_default().push_str(&if is_top {
            code.replace("super::", "crate::")
        } else {
            code
        });
    }
    modules
}

/// The words that follow `crate::`, also inside braces.
fn imported(code: &str) -> BTreeSet<&str> {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let mut names = BTreeSet::new();
    for rest in code.split("crate::").skip(1) {
        let list =
            rest.strip_prefix('{').map_or(vec![rest], |list| list.split('}').next().unwrap().split(',').collect());
        names.extend(list.iter().filter_map(|path| path.trim_start().split(is_separator).next()));
    }
    names
}

/// The modules that are on a cycle: those left once every module that uses none, or that none uses, is taken away.
fn on_cycles(modules: &BTreeMap<String, String>) -> Vec<(&str, Vec<&str>)> {
    let mut uses: BTreeMap<_, _> = modules.iter().map(|(name, code)| (name.as_str(), imported(code))).collect();
    loop {
        let before = uses.clone();
        for (name, used) in &mut uses {
            used.retain(|other| other != name && before.contains_key(other));
        }
        uses.retain(|name, used| !used.is_empty() && before.values().any(|used| used.contains(name)));
        if uses == before {
            return uses.into_iter().map(|(name, used)| (name, Vec::from_iter(used))).collect();
        }
    }
}

#[test]
fn no_module_depends_on_itself_through_others() {
    let looped = [("a", "use crate::{b, c};"), ("b", "crate::a::f()"), ("c", "")];
    let looped = looped.map(|(name, code)| (name.to_owned(), code.to_owned())).into();
    assert_eq!(on_cycles(&looped), [("a", vec!["b"]), ("b", vec!["a"])]);

    let all = CRATES.map(|folder| (folder, modules(folder)));
    let found = all.iter().map(|(folder, modules)| (folder, on_cycles(modules)));
    let found: Vec<_> = found.filter(|(_, cycles)| !cycles.is_empty()).collect();
    assert!(found.is_empty(), "{found:?}");
}

#[test]
fn the_engine_uses_wording_only_to_write_the_files() {
    let users = modules("core").into_iter().filter(|(_, code)| code.contains("terragucci_view"));
    assert_eq!(users.map(|(name, _)| name).collect::<Vec<_>>(), ["render"]);
}
