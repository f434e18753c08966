//! The promises, on generated runs. The seed is fixed, so a failure repeats.

use base64::Engine;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use terragucci_analysis::edits::{leaves_at, remarks_at};
use terragucci_analysis::index::ReportIndex;
use terragucci_model::Report;
use terragucci_model::schema::Action;
use terragucci_view::compare;

use crate::support::*;

const SECRET: &str = "CANARY \"planted\" <&> é/1";

fn config() -> Config {
    Config { cases: 96, rng_seed: RngSeed::Fixed(1361), failure_persistence: None, ..Config::default() }
}

/// Few words, so that names, values and keys keep colliding. `$n` and `$p` become a root's own name and parent.
fn text() -> impl Strategy<Value = String> {
    let word = prop::sample::select(
        &["$n", "$p", "dev", "api", "n", "true", "-", "_", ".", "\n", "\"", "‹name›", "‹", "1", "é"][..],
    );
    prop::collection::vec(word, 0..4).prop_map(|words| words.concat())
}

fn value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..3).prop_map(Value::from),
        text().prop_map(Value::from)
    ];
    scalar.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((text(), inner.clone()), 0..3).prop_map(|members| members.into_iter().collect()),
            inner.prop_map(|value| json!([value]).to_string().into()),
        ]
    })
}

fn element() -> impl Strategy<Value = Value> {
    const ACTIONS: &[&[&str]] =
        &[&["create"], &["update"], &["delete"], &["delete", "create"], &["create", "delete"], &["forget"], &["no-op"]];
    let actions = prop::sample::select(ACTIONS);
    (text(), actions, value(), value()).prop_map(|(key, actions, before, after)| {
        change(&format!("x.api[{}]", json!(key)), actions, json!({"v": before}), json!({"v": after}))
    })
}

/// The folders of roots. One that holds another comes first.
const SEGMENTS: [&str; 8] = ["my-api", "my_api", "dev", "prod", "api", "true", "n", "1"];

/// Roots that each fill one of a few templates with their own names.
fn roots() -> impl Strategy<Value = Vec<(String, Value)>> {
    let segment = || prop::sample::select(&SEGMENTS[..]);
    let templates = prop::collection::vec(prop::collection::vec(element(), 0..4), 1..3);
    (templates, prop::collection::btree_map((segment(), segment()), 0..2usize, 2..7)).prop_map(|(templates, roots)| {
        let root = |((parent, name), template): ((&str, &str), usize)| {
            let plan = plan(templates[template % templates.len()].clone())
                .to_string()
                .replace("$n", name)
                .replace("$p", parent);
            (format!("{parent}/{name}"), serde_json::from_str(&plan).unwrap())
        };
        roots.into_iter().map(root).collect()
    })
}

/// A root's addresses, actions and leaves, in a form that ignores their order and any word that can name a root.
fn changes_without_names(root: &Value) -> Vec<(String, Vec<String>)> {
    let without_names = |text: String| SEGMENTS.iter().fold(text, |text, name| text.replace(name, ""));
    sorted(list(&root["changes"]).iter().map(|change| {
        let leaves = list(&change["attributes"]).iter().flat_map(|attribute| list(&attribute["leaves"]));
        let leaves = sorted(leaves.map(|leaf| without_names(leaf.to_string())));
        (without_names(format!("{} {}", change["address"], change["action"])), leaves)
    }))
}

type Facts = std::collections::BTreeMap<(String, String), Vec<String>>;

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_roots_of_a_group_differ_only_in_their_names(roots in roots()) {
        let report = Run::of(roots).json;
        for root in list(&report["roots"]) {
            let group = list(&report["groups"]).iter().find(|group| group["id"] == root["group"]).unwrap();
            prop_assert!(list(&group["units"]).contains(&root["path"]));
                        // Two roots of a group may differ only where their own names are.
            let first = list(&report["roots"]).iter().find(|first| first["path"] == group["units"][0]).unwrap();
            prop_assert_eq!(changes_without_names(root), changes_without_names(first));
}
    }

    #[test]
    fn every_change_belongs_to_an_edit_and_is_rebuilt_exactly_from_it(roots in roots()) {
        let report = Report::parse(&Run::of(roots).report.to_json()).unwrap();
        let index = ReportIndex::new(&report);
        // By root and address: the actions on the whole object, its remarks, and its leaves.
        let (mut own, mut rebuilt) = (Facts::new(), Facts::new());
        for root in &report.roots {
            for entry in index.entries(root) {
                let facts = own.entry((root.path.clone(), entry.address.clone())).or_default();
                if entry.action != Action::Update || entry.leaves.is_empty() {
                    facts.push(format!("{} {:?}", entry.action, entry.remarks));
                }
                facts.extend(entry.leaves.iter().map(|leaf| format!("{leaf:?}")));
            }
        }
        for edit in report.edits.iter().flatten() {
            for place in &edit.places {
                let facts = rebuilt.entry((place.root.clone(), place.address.clone())).or_default();
                if edit.address.is_some() {
                    facts.push(format!("{} {:?}", edit.action, remarks_at(edit, place, report.format())));
                }
                facts.extend(leaves_at(edit, place, report.format()).iter().map(|leaf| format!("{leaf:?}")));
            }
        }
        own.values_mut().chain(rebuilt.values_mut()).for_each(|facts| facts.sort());
        prop_assert_eq!(own, rebuilt);
        let ids: std::collections::BTreeSet<_> = report.edits.iter().flatten().map(|edit| &edit.id).collect();
        prop_assert_eq!(ids.len(), report.edits.iter().flatten().count());
    }

    #[test]
    fn the_order_of_inputs_changes_nothing((roots, shuffled) in roots().prop_flat_map(|roots| (Just(roots.clone()), Just(roots).prop_shuffle()))) {
        prop_assert_eq!(Run::of(roots).everything(), Run::of(shuffled).everything());
    }

    #[test]
    fn no_destroy_is_ever_missing_from_named(roots in roots()) {
        let destroys = roots.iter().flat_map(|(path, plan)| {
            let elements = list(&plan["resource_changes"]).iter().filter(|element| list(&element["change"]["actions"]).contains(&json!("delete")));
            elements.map(move |element| (path.clone(), element["address"].as_str().unwrap().to_owned()))
        });
        let destroys = sorted(destroys);
        let named = Run::of(roots).report.named.into_iter().filter(|named| matches!(named.action.as_str(), "delete" | "replace"));
        prop_assert_eq!(sorted(named.map(|named| (named.root, named.address.unwrap()))), destroys);
    }

    #[test]
    fn a_planted_secret_never_appears(mut roots in roots(), spelling in 0..4usize, before in text(), after in text()) {
        let encoded = base64::engine::general_purpose::STANDARD.encode(format!("{before}{SECRET}"));
        let spelled = [SECRET.into(), json!({"a": SECRET}).to_string(), "CANARY+%22planted%22+%3C%26%3E+%C3%A9%2F1".into(), encoded.clone()];
        let copy = format!("{before}{}{after}", spelled[spelling]);
        // Wherever the plans say `api`, in addresses, keys, values and JSON inside them, a copy is planted.
        let inside_json = json!(json!(copy).to_string().trim_matches('"')).to_string();
        for (_, plan) in &mut roots {
            *plan = serde_json::from_str(&plan.to_string().replace("api", &inside_json[1..inside_json.len() - 1])).unwrap_or(plan.clone());
        }
        roots.push(("copy".into(), plan([update("x.a", json!({"v": after}), json!({"v": [{&copy: copy}]}))])));
        roots.push(("owner".into(), plan([with(delete("x.s"), "before", json!({"v": [SECRET]}))].map(|element| with(element, "before_sensitive", json!({"v": [true]}))))));
        let everything = Run::of(roots).everything();
        prop_assert!(!everything.contains("CANARY") && !everything.contains("planted") && !everything.contains(&encoded[encoded.len() - 24..]));
    }

    #[test]
    fn a_report_reads_back_as_itself(roots in roots()) {
        let report = Run::of(roots).report;
        let read = Report::parse(&report.to_json()).unwrap();
        prop_assert!(compare(&report, &read).same);
        prop_assert_eq!(read, report);
    }
}
