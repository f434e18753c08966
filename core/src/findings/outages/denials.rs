//! A rule of any provider's firewall that comes to refuse everyone, ahead of the rules that allow.

use serde_json::Value as Plain;
use terragucci_catalog::{Meaning, Purpose, Role, Words};
use terragucci_model::Rule;
use terragucci_model::json::Kind;
use terragucci_model::schema::{Action, Finding, Op};

use super::changes::scalars;
use crate::findings::object::Object;

/// A deny with this rank or a later one is the usual last rule.
pub(in crate::findings) const LAST_RANKS: f64 = 1001.0;

fn refuses_everyone(rule: &Plain) -> bool {
    let values = scalars("", rule);
    let means = |text: &str, meaning: Meaning| meaning.is_in(&Words::of(text));
    let refuses = values.iter().any(|(name, text)| Role::Verdict.matches(name) && means(text, Meaning::Denying));
    let sources = Vec::from_iter(values.iter().filter(|(name, _)| Role::Source.matches(name)));
    let is_everyone = |text: &str| {
        matches!(text, "*" | "::/0" | "true")
            || means(text, Meaning::Everyone)
            || text.ends_with(".0.0.0/8")
            || text.ends_with(":*")
    };
    let is_early =
        |(name, text): &(&str, String)| Role::Rank.has(name) && text.parse().is_ok_and(|rank: f64| rank < LAST_RANKS);
    let is_off = |(name, text): &(&str, String)| {
        matches!((*name, text.as_str()), ("preview" | "disabled", "true") | ("enabled", "false"))
    };
    let has_rank = values.iter().any(|(name, _)| Role::Rank.has(name));
    refuses
        && sources.iter().any(|(_, text)| is_everyone(text))
        && (!has_rank || values.iter().any(is_early))
        && !values.iter().any(is_off)
        && !values.iter().any(|(name, text)| Role::Ports.matches(name) && Meaning::AdminPort.is_in(&Words::of(text)))
}

/// The object may be such a rule, or have a list of them.
pub(super) fn judge(object: &Object<'_, '_>) -> Option<Finding> {
    if !matches!(object.purpose(), Purpose::Access | Purpose::Traffic) || object.entry.catalog.firewall.is_some() {
        return None;
    }
    let parsed = |json: &terragucci_model::schema::Json| serde_json::from_str::<Plain>(json.as_json()).ok();
    let has_rule = |side: &crate::redact::Side<'_>| {
        side.value().and_then(|whole| parsed(&whole.to_json())).is_some_and(|whole| refuses_everyone(&whole))
    };
    let is_rule = object.after.redacted().is_some_and(|values| {
        values.members().any(|(name, value)| {
            value.kind() == Kind::String && name.opaque().satisfies(|name| Role::Verdict.matches(name))
        })
    });
    if is_rule {
        return (has_rule(&object.after) && !has_rule(&object.before)).then(|| object.finding(Rule::RequestsRefused));
    }
    let attributes = object.change.attributes.iter().filter(|_| object.change.action != Action::Create);
    attributes.into_iter().find_map(|attribute| {
        let count = |side: &Option<_>| {
            let rules = side.as_ref().and_then(parsed);
            rules.iter().filter_map(Plain::as_array).flatten().filter(|rule| refuses_everyone(rule)).count()
        };
        let may_gain = attribute.leaves.iter().any(|leaf| leaf.op != Op::Remove);
        (may_gain && count(&attribute.after) > count(&attribute.before))
            .then(|| Finding { path: Some(attribute.path.clone()), ..object.finding(Rule::RequestsRefused) })
    })
}
