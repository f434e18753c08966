//! What is different for a live root of choudoufu, which keeps a record for each resource and has no state file.

use jiff::Timestamp;
use serde_json::Value;
use terragucci_core::detect::only_plan;
use terragucci_core::plan::Verb;
use terragucci_model::json::{Node, quoted};
use terragucci_model::schema::{RecordVersion, RecordVersions};
use terragucci_model::text::clipped;
use terragucci_model::{Error, Result};

/// Where an estate's records are.
pub fn records_key(estate: &str) -> String {
    format!("tofu-records/{estate}")
}

/// A live root has no refresh-only plan. What a full plan would undo is what has drifted, so this gives the plan with
/// its changes read backwards, as its `resource_drift`.
pub fn with_drift_from_changes(plan_json: Vec<u8>) -> Result<String> {
    let plan = only_plan(plan_json)?;
    let drift: Vec<_> = plan.root().items_of("resource_changes").filter_map(reversed).collect();
    Ok(with_member(
        plan.root(),
        &["resource_changes", "output_changes"],
        "resource_drift",
        &format!("[{}]", drift.join(",")),
    ))
}

fn with_member(object: Node<'_>, without: &[&str], name: &str, value: &str) -> String {
    let kept = object.members().filter(|(key, _)| !key.is_text(name) && !without.contains(&&*key.text()));
    let members: String = kept.map(|(key, value)| format!("{}:{},", key.raw(), value.raw())).collect();
    format!("{{{members}{}:{value}}}", quoted(name))
}

fn reversed(element: Node<'_>) -> Option<String> {
    let change = element.get("change")?;
    let action = match Verb::of(change) {
        Some(Verb::Create) => "delete",
        Some(Verb::Delete) => "create",
        Some(Verb::Update | Verb::DeleteThenCreate | Verb::CreateThenDelete | Verb::CreateAndForget) => "update",
        Some(_) => return None,
        // An unknown action is kept as it is, so that the report lists it as unreadable.
        None => return Some(element.raw().into()),
    };
    let [found, wanted, found_marks, wanted_marks] =
        change.pick(["before", "after", "before_sensitive", "after_sensitive"]);
    let raw = |node: Option<Node<'_>>| node.map_or("null", Node::raw).to_owned();
    // A value that is only known after the apply has not drifted, so it keeps what was found.
    let computed: Vec<_> =
        change.members_of("after_unknown").filter(|(_, mask)| mask.is_true()).map(|(name, _)| name.text()).collect();
    let before = match found.zip(wanted).filter(|_| action == "update") {
        Some((found, wanted)) => {
            let is_computed = |(name, _): &(Node<'_>, Node<'_>)| computed.contains(&name.text());
            let members =
                wanted.members().filter(|member| !is_computed(member)).chain(found.members().filter(is_computed));
            format!(
                "{{{}}}",
                Vec::from_iter(members.map(|(key, value)| format!("{}:{}", key.raw(), value.raw()))).join(",")
            )
        }
        None => raw(wanted),
    };
    let after = raw(found);
    let before_marks = raw(wanted_marks);
    let after_marks = raw(found_marks);
    let change = format!(
        r#"{{"actions":["{action}"],"before":{before},"after":{after},"before_sensitive":{before_marks},"after_sensitive":{after_marks}}}"#
    );
    Some(with_member(element, &["action_reason"], "change", &change))
}

/// The versions of one record, newest first, from what `live-history -json` printed at the time `read`. Nothing of the
/// record's contents is kept.
pub fn record_versions(output: Result<String>, read: Timestamp) -> RecordVersions {
    let history = output.and_then(|text| {
        serde_json::from_str::<Value>(crate::output::json_in(&text)).map_err(|_| Error::input("it printed no JSON"))
    });
    let empty = RecordVersions { read: format!("{read:.3}"), ..RecordVersions::default() };
    let history = match history {
        Ok(history) => history,
        Err(error) => return RecordVersions { error: Some(error.to_string()), ..empty },
    };
    let text = |value: &Value| value.as_str().map(|text| clipped(text, 1000).into_owned());
    let version = |it: &Value| RecordVersion {
        version_id: text(&it["version_id"]).unwrap_or_default(),
        last_modified: text(&it["last_modified"]).unwrap_or_default(),
        current: it["current"] == true,
        deleted: it["deleted"] == true,
        ..RecordVersion::default()
    };
    let mut versions = history["versions"].as_array().map(|all| Vec::from_iter(all.iter().map(version)));
    if let Some(versions) = &mut versions {
        versions.sort_by_key(|it| std::cmp::Reverse(it.last_modified.parse::<Timestamp>().ok()));
    }
    RecordVersions { kept: history["kept"].as_bool(), store: text(&history["store"]), versions, ..empty }
}
