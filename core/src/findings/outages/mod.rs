//! What a changed setting does to those who depend on it, judged by the shape of the change, the role of the setting and
//! the purpose of its object. The catalog's `outages.txt` has the table.

mod amounts;
mod changes;
mod denials;
mod shapes;

use terragucci_analysis::tags::is_tag;
use terragucci_catalog::{Meaning, Purpose, Role, Words};
use terragucci_model::Rule;
use terragucci_model::json::quoted;
use terragucci_model::schema::{Action, Circumstance, Finding, Json, Severity, Step};
use terragucci_model::text::clipped;

use self::changes::{Delta, SettingChange, element_names, scalar, scalars, setting_changes};
use super::access::unlisted_policies;
use super::object::{Object, doubted};
use super::spare::is_block_list;

pub(super) use self::amounts::date;
pub(super) use self::denials::LAST_RANKS;
pub(super) use self::shapes::is_on;

/// An object's gravest findings say enough, and its diff has the rest.
const MAX_FINDINGS: usize = 6;
const MAX_ITEMS: usize = 8;

/// `acts_on_existing` tells whether a new object changes one that is already there.
pub(super) fn judge(object: &Object<'_, '_>, acts_on_existing: &dyn Fn() -> bool) -> Vec<Finding> {
    let is_create = object.change.action == Action::Create;
    // An object at a new address is judged only by what it allows.
    if object.change.action == Action::Delete || is_create != object.is_new() {
        return Vec::new();
    }
    let mut findings = Vec::from_iter(denials::judge(object).into_iter().chain(endless_silence(object)));
    let is_judged = |name: &str| {
        !is_tag(name) && !object.entry.catalog.judges_access_in(name) && unlisted_policies(object).all(|it| it != name)
    };
    let may_be_part = !matches!(
        object.purpose(),
        Purpose::Data | Purpose::Contents | Purpose::Metadata | Purpose::Mute | Purpose::Value | Purpose::Unknown
    );
    let attributes = object.change.attributes.iter().filter(|_| !is_create || may_be_part);
    findings.extend((is_create && may_be_part).then(|| judge_one(object, &SettingChange::creation())).flatten());
    for attribute in attributes.filter(|attribute| is_judged(&attribute.path)) {
        findings.extend(setting_changes(object, attribute).iter().filter_map(|change| judge_one(object, change)));
    }
    if findings.is_empty() || (is_create && !acts_on_existing()) {
        return Vec::new();
    }
    reconsider(object, &mut findings);
    gravest(findings)
}

/// What the object as a whole says against the findings of its single settings.
fn reconsider(object: &Object<'_, '_>, findings: &mut Vec<Finding>) {
    // That an object is replaced says more than these would, unless it is replaced in the course of things.
    if object.change.action == Action::Replace
        && matches!(
            object.purpose(),
            Purpose::Data | Purpose::Contents | Purpose::Work | Purpose::Value | Purpose::Unknown
        )
    {
        let vague = [Rule::Restarts, Rule::ModeChanged, Rule::PointsElsewhere, Rule::MatchChanged, Rule::SettingLost];
        findings.retain(|finding| !vague.iter().any(|rule| finding.rule == rule.id()));
    }
    if findings.iter().any(|finding| finding.rule == Rule::NoCapacity.id()) && becomes_elastic(object) {
        let is_explained = |it: &Finding| [Rule::NoCapacity, Rule::ModeChanged].iter().any(|rule| it.rule == rule.id());
        findings.retain(|finding| !is_explained(finding));
    }
    let is_loss =
        |finding: &Finding| [Rule::AccessLost, Rule::AccessNarrower].iter().any(|rule| finding.rule == rule.id());
    if findings.iter().any(is_loss) && is_block_list(object) {
        for finding in findings.iter_mut().filter(|finding| is_loss(finding)) {
            (finding.rule, finding.severity) = (Rule::SettingLost.id().into(), Severity::Medium);
        }
    }
}

fn becomes_elastic(object: &Object<'_, '_>) -> bool {
    let is_elastic = |side: &Option<Json>| {
        side.as_ref()
            .and_then(Json::as_string)
            .is_some_and(|it| it.len() < 20 && Meaning::Elastic.is_in(&Words::of(&it)))
    };
    let mut leaves = object.change.attributes.iter().flat_map(|attribute| &attribute.leaves);
    leaves.any(|leaf| leaf.before.is_some() && is_elastic(&leaf.after) && !is_elastic(&leaf.before))
}

/// One finding for each rule and attribute, and no vague one beside one that says more.
fn gravest(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_cached_key(|it| (it.severity.clone(), it.rule.parse::<Rule>().ok()));
    let mut kept = Vec::<Finding>::new();
    for finding in findings {
        let attribute = |it: &Finding| it.path.as_deref().map(terragucci_model::path::attribute).map(String::from);
        let says_it = |earlier: &Finding| {
            earlier.path == finding.path
                || (attribute(earlier) == attribute(&finding)
                    && (earlier.rule == finding.rule || finding.rule == Rule::SettingLost.id()))
        };
        if kept.len() < MAX_FINDINGS && !kept.iter().any(says_it) {
            kept.push(finding);
        }
    }
    kept
}

fn judge_one(object: &Object<'_, '_>, change: &SettingChange) -> Option<Finding> {
    // A new object has no value yet for what its provider fills in.
    let is_refilled = match &change.delta {
        Delta::Value { new, .. } => new.is_none(),
        Delta::Unreadable { .. } => true,
        Delta::List { lost, gained, kept } => {
            *kept == 0 && gained.is_empty() && matches!(&lost[..], [block] if block.is_object())
        }
    };
    let forces = |path: &Vec<Step>| path.first() == change.steps.first();
    if object.change.action == Action::Replace && is_refilled && !object.change.replace_paths.iter().any(forces) {
        return None;
    }
    let setting = object.entry.catalog.setting(&change.names);
    let outage = setting.outage(|shape| shapes::has_shape(change, &setting, shape, object.root.today))?;
    let rule: Rule = outage.rule?.parse().ok()?;
    let mut finding =
        Finding { path: Some(change.path.clone()).filter(|path| !path.is_empty()), ..object.finding(rule) };
    let is_tidying = rule == Rule::DataExpires
        && !setting.roles.contains(&"reach")
        && element_names(object, change).iter().any(|name| Meaning::Passing.is_in(&Words::of(name)));
    if outage.is_only_medium || is_tidying {
        finding.severity = Severity::Medium;
    }
    if rule == Rule::Restarts && object.after.has_setting(Role::AtOnce) {
        finding.severity = Severity::High;
    }
    let json = |text: &String| {
        let is_literal =
            serde_json::from_str::<serde_json::Value>(text).is_ok_and(|it| it.is_number() || it.is_boolean());
        Json::from_compact(if is_literal { text.trim().into() } else { quoted(text) })
    };
    match &change.delta {
        Delta::Value { old, new } => [finding.before, finding.after] = [old, new].map(|side| side.as_ref().map(json)),
        Delta::Unreadable { .. } if finding.severity != Severity::High => return None,
        Delta::Unreadable { .. } => return Some(doubted(finding, Circumstance::ValueUnknown)),
        Delta::List { lost, .. } => {
            let name = |element| {
                scalar(element).or_else(|| Some(scalars("", element).into_iter().find(|(name, _)| *name == "name")?.1))
            };
            finding.items = lost.iter().filter_map(name).take(MAX_ITEMS).map(|it| clipped(&it, 200).into()).collect();
        }
    }
    Some(finding)
}

/// A new silence that has no end.
fn endless_silence(object: &Object<'_, '_>) -> Option<Finding> {
    if object.purpose() != Purpose::Mute || !object.is_new() {
        return None;
    }
    let leaves = || object.change.attributes.iter().flat_map(|attribute| &attribute.leaves);
    let has_value = |leaf: &&terragucci_model::schema::Leaf| {
        leaf.after.as_ref().is_some_and(|it| !matches!(it.as_json(), "null" | "[]" | "{}" | "\"\"" | "0" | "false"))
    };
    let ends = leaves().filter(has_value).any(|leaf| Meaning::Ending.is_in(&Words::of(&leaf.path)));
    let mut values =
        leaves().filter(|leaf| !Role::ElementPurpose.has(&leaf.path)).filter_map(|leaf| leaf.after.as_ref());
    let mut finding = object.finding(Rule::AlertsOff);
    if ends || values.any(|value| Meaning::Noise.is_in(&Words::of(value.as_json()))) {
        finding.severity = Severity::Medium;
    }
    Some(finding)
}
