//! Every row of the catalog's safeguards, through the whole engine.

use terragucci_catalog::{GUARDS, SAFEGUARDS, Transition};

use super::*;

fn rules_of(change: Value) -> Vec<String> {
    one_root([change]).report.findings().iter().map(|finding| finding.rule.clone()).collect()
}

/// The rules that an update of one value raises.
fn rules_of_update(r#type: &str, path: &str, [before, after]: [&Value; 2]) -> Vec<String> {
    let nested =
        |value: &Value| path.rsplit('.').fold(value.clone(), |inner, name| json!([{ name: inner }]))[0].clone();
    rules_of(update(&format!("{type}.a"), nested(before), nested(after)))
}

#[test]
fn each_setting_raises_its_rule_one_way_and_not_the_other() {
    for row in SAFEGUARDS.iter() {
        let [safe, exposed] = match row.transition {
            Transition::Off => [json!(true), json!(false)],
            Transition::On => [json!(false), json!(true)],
            Transition::Removed => [json!(["set"]), json!([])],
            Transition::Leaves => [json!(row.values[0]), json!("DISABLED")],
            Transition::Becomes => [json!("CUSTOM"), json!(row.values[0])],
            Transition::Zero => [json!(7), json!(0)],
            Transition::Lower | Transition::Shorter => [json!(7), json!(1)],
        };
        let (r#type, path, rule) = (row.types.written[0].replace('*', "thing"), row.path, row.rule.to_owned());
        assert!(rules_of_update(&r#type, path, [&safe, &exposed]).contains(&rule), "{path} of {type}");
        assert!(!rules_of_update(&r#type, path, [&exposed, &safe]).contains(&rule), "{path} of {type}");
    }
}

#[test]
fn destroying_each_guard_raises_its_rule_and_creating_it_does_not() {
    for row in GUARDS.iter() {
        for r#type in &row.types.written {
            let (address, rule) = (format!("{}.a", r#type.replace('*', "thing")), row.rule.to_owned());
            assert!(rules_of(destroy(&address, json!({"id": "a"}))).contains(&rule), "{address}");
            assert!(!rules_of(create(&address, json!({"id": "a"}))).contains(&rule), "{address}");
        }
    }
}
