//! The evaluator against `tofu console`, on generated expressions. It may not know a value, but is never sure of a wrong one.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_pipeline::Tree;
use terragucci_pipeline::code::Module;
use terragucci_pipeline::layout::{Atlantis, Layouts, Rules};

use super::*;

/// Each has a default that its type converts.
const VARIABLES: [(&str, &str, &str); 12] = [
    ("s", "string", "1"),
    ("b", "bool", "\"true\""),
    ("n", "number", "\"10\""),
    ("ms", "map(string)", "{ a = true, b = 1 }"),
    ("mn", "map(number)", "{ a = \"1\", b = 9 }"),
    ("ma", "map(any)", "{ a = 1, b = \"x\" }"),
    ("ls", "list(string)", "[1, true]"),
    ("la", "list(any)", "[true, \"a\"]"),
    ("ss", "set(string)", "[9, 10, 9]"),
    ("sn", "set(number)", "[10, 9]"),
    ("t", "tuple([string, number])", "[1, \"1\"]"),
    ("o", "object({\n a = string\n b = optional(string, 1)\n})", "{ a = true, c = 2 }"),
];
const PRIMITIVES: &str = r#"1 ; 9 ; "1" ; true ; "true" ; "a" ; "" ; null ; 1.0 ; var.s ; var.b ; var.n ; MAP.a ; MAP["b"] ; LIST[0] ; LIST[1]
 ; (TEST ? ONE : ONE) ; coalesce(ONE, ONE) ; lookup(MAP, "c", ONE) ; element(LIST, 1) ; join("-", LIST) ; length(LIST) ; "${ONE}" ; "x${ONE}"
 ; tostring(ONE) ; format("%s-%v", ONE, ONE) ; upper(ONE) ; try(ONE, "none") ; TEST ; TEST"#;
const TESTS: &str = "(ONE == ONE) ; (ONE != ONE) ; (ONE == ONE) ; contains(LIST, ONE) ; (LIST == LIST) ; (MAP != MAP) ; (TEST && !TEST || TEST) ; var.b";
const LISTS: &str = "var.ls ; var.la ; var.t ; tolist(var.ss) ; tolist(var.sn) ; [ONE, ONE] ; tolist([ONE, ONE]) ; tolist(toset(LIST)) ; concat(LIST, LIST)
 ; values(MAP) ; keys(MAP) ; [for v in LIST : v == ONE] ; (TEST ? LIST : LIST)";
const MAPS: &str = "var.ms ; var.mn ; var.ma ; var.o ; { a = ONE, b = ONE } ; tomap({ a = ONE, b = ONE }) ; merge(MAP, MAP) ; (TEST ? MAP : MAP)";

fn generated(kind: &str, depth: u32, random: &mut fastrand::Rng) -> String {
    let kinds = [("ONE", PRIMITIVES), ("TEST", TESTS), ("LIST", LISTS), ("MAP", MAPS)];
    let next = |text: &str| kinds.iter().filter_map(|(name, _)| Some((text.find(name)?, *name))).min();
    let forms = kinds.iter().find(|(name, _)| *name == kind).unwrap().1.split(';').map(str::trim);
    let mut text =
        random.choice(Vec::from_iter(forms.filter(|form| depth > 0 || next(form).is_none()))).unwrap().to_owned();
    while let Some((_, name)) = next(&text) {
        text = text.replacen(name, &generated(name, depth - 1, random), 1);
    }
    text
}

#[test]
fn what_the_evaluator_is_sure_of_is_what_tofu_gives() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    let variables =
        String::from_iter(VARIABLES.map(|(name, kind, default)| {
            format!("variable \"{name}\" {{\n type = {kind}\n default = {default}\n}}\n")
        }));
    let mut random = fastrand::Rng::with_seed(35);
    let all = Vec::from_iter(
        (0..3000).map(|at| format!("tostring({})", generated(["ONE", "TEST"][at % 2], 1 + at as u32 % 3, &mut random))),
    );
    repo.put(
        "main.tf",
        &format!(
            "{variables}locals {{\n all = [\n{}]\n}}",
            String::from_iter(all.iter().map(|it| format!("try({it}, null),\n")))
        ),
    );
    let printed: String = serde_json::from_str(
        repo.run("echo 'jsonencode(local.all)' | tofu console").exits(0).stdout.lines().last().unwrap(),
    )
    .unwrap();
    let expected: Vec<Option<String>> = serde_json::from_str(&printed).unwrap();

    let tree = Tree { top: "/top", files: &BTreeSet::new(), variables: &BTreeMap::new(), read: &|_| unreachable!() };
    let (layouts, atlantis, workspaces) = (&Layouts::default(), &Atlantis::default(), &BTreeMap::new());
    let rules = Rules { wanted: None, layouts, is_prepared: &|_| false, atlantis, workspaces, is_of_unit: None };
    let (mut valid, mut known, mut wrong) = (0, 0, Vec::new());
    for (expression, expected) in all.iter().zip(expected).filter_map(|(it, value)| Some((it, value?))) {
        let code = format!("{variables}terraform {{\n backend \"s3\" {{\n key = {expression}\n }}\n}}");
        let module = Module::read("app", vec![("main.tf".into(), Ok(code.into()))]);
        let found = rules.roots_of("app", &module, tree)[0].backend_setting("key").map(String::from);
        (valid, known) = (valid + 1, known + usize::from(found.is_some()));
        wrong.extend(
            found.filter(|found| *found != expected).map(|found| format!("{expression} is {expected}, not {found}")),
        );
    }
    wrong.sort_by_key(String::len);
    assert!(wrong.is_empty(), "{} of {valid} are wrong:\n{}", wrong.len(), wrong[..wrong.len().min(12)].join("\n"));
    assert!(valid > 2000 && known * 10 > valid * 8, "{known} of {valid} are known");
}
