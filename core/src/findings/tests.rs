//! Checks of the tables themselves. What the rules raise is tested on whole plans, in `tests/e2e/findings`.

use serde_json::{Value, json};

use super::access::attributes_read;
use super::data_loss::HOLDERS;
use super::object::{Types, has_type};
use super::settings::{GUARDS, SETTINGS, Setting, Turn};
use crate::terraform::{COMPUTED, LISTS, WHOLES};
use crate::{Host, Input, Options, build};

struct OnePlan(Value);

impl Host for OnePlan {
    fn read(&self, _: usize) -> terragucci_model::Result<Vec<u8>> {
        Ok(self.0.to_string().into())
    }
}

/// The rules that an update of one value raises.
fn raised(r#type: &str, path: &str, [before, after]: [&Value; 2]) -> Vec<String> {
    let nested =
        |value: &Value| path.rsplit('.').fold(value.clone(), |inner, name| json!([{ name: inner }]))[0].clone();
    let change = json!({"actions": ["update"], "before": nested(before), "after": nested(after)});
    let plan = json!({"resource_changes": [{"address": format!("{type}.a"), "change": change}]});
    let report = build(&[Input::file("plan.json")], Options::default(), &OnePlan(plan)).unwrap().report;
    report.findings().iter().map(|finding| finding.rule.clone()).collect()
}

#[test]
fn each_setting_raises_its_rule_one_way_and_not_the_other() {
    for Setting(rule, types, path, turn) in SETTINGS {
        let [safe, unsafe_value] = match turn {
            Turn::Off => [json!(true), json!(false)],
            Turn::On => [json!(false), json!(true)],
            Turn::Removed => [json!(["set"]), json!([])],
            Turn::Leaves(words) => [json!(words[0]), json!("DISABLED")],
            Turn::Becomes(words) => [json!("CUSTOM"), json!(words[0])],
            Turn::Zero => [json!(7), json!(0)],
            Turn::Lower | Turn::Shorter => [json!(7), json!(1)],
        };
        let (r#type, id) = (types[0].replace('*', "thing"), rule.id.to_owned());
        assert!(raised(&r#type, path, [&safe, &unsafe_value]).contains(&id), "{path} of {type}");
        assert!(!raised(&r#type, path, [&unsafe_value, &safe]).contains(&id), "{path} of {type}");
        assert!(raised("other_thing", path, [&safe, &unsafe_value]).is_empty(), "{path}");
    }
}

fn has_path(block: &Value, path: &str) -> bool {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match (block["block_types"].get(name), block["attributes"].get(name)) {
        (Some(inner), _) => rest.is_empty() || has_path(&inner["block"], rest),
        (_, Some(attribute)) => rest.is_empty() || attribute.to_string().contains(&format!("\"{rest}\"")),
        _ => false,
    }
}

/// `docs/building.md` says how to make the file, which takes providers of a gigabyte.
#[test]
#[expect(clippy::disallowed_methods, clippy::disallowed_macros, reason = "the tables are private to this crate")]
fn every_type_and_attribute_is_in_its_providers_schema() {
    let Some(file) = std::env::var_os("TERRAGUCCI_PROVIDER_SCHEMAS") else {
        return eprintln!("skipped: TERRAGUCCI_PROVIDER_SCHEMAS is not set");
    };
    let schemas: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let providers = schemas["provider_schemas"].as_object().unwrap().values();
    let resources: Vec<_> = providers.flat_map(|provider| provider["resource_schemas"].as_object().unwrap()).collect();

    let mut wanted: Vec<(Types, Vec<&str>)> = attributes_read();
    wanted.extend(SETTINGS.iter().map(|setting| (setting.1, vec![setting.2])));
    wanted.extend(GUARDS.iter().chain(HOLDERS).map(|(_, types)| (*types, Vec::new())));
    wanted.extend(COMPUTED.iter().map(|name| (&["*"][..], vec![*name])));
    for mirror in LISTS.iter().chain(WHOLES) {
        wanted.extend([(std::slice::from_ref(&mirror.0), mirror.1.to_vec()), (mirror.2, Vec::new())]);
    }
    let mut missing = Vec::new();
    for (pattern, paths) in wanted.iter().flat_map(|(types, paths)| types.chunks(1).map(move |one| (one, paths))) {
        let mut matching = resources.iter().filter(|(r#type, _)| has_type(pattern, r#type));
        if !matching.any(|(_, schema)| paths.iter().all(|path| has_path(&schema["block"], path))) {
            missing.push(format!("{pattern:?} {paths:?}"));
        }
    }
    assert!(missing.is_empty(), "{missing:#?}");
}
