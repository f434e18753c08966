//! From a resource's events to a redacted change.

use terragucci_model::json::Index;
use terragucci_model::schema::{
    Action, Attribute, Change, Fold, HighlightReason, LeafFields, Op, Outcome, PropertyEvent, ResourceRun,
};

use super::read::{Event, Resource};
use crate::attributes;
use crate::redact::{Scrubber, Sides, View};

pub(super) fn outcome(resource: &Resource) -> Outcome {
    let any = |status: &str| resource.events.iter().any(|event| event.status == status);
    if resource.failed {
        Outcome::Failed
    } else if any("success") {
        Outcome::Applied
    } else if any("noop") {
        Outcome::Pending
    } else {
        Outcome::Audited
    }
}

fn action(resource: &Resource) -> Action {
    let is_ensure = |event: &&Event| event.property.as_deref() == Some("ensure") && event.status != "audit";
    let Some(ensure) = resource.events.iter().find(is_ensure) else {
        return if outcome(resource) == Outcome::Audited { Action::Read } else { Action::Update };
    };
    let is_missing = |value: &str| matches!(value, "\"absent\"" | "\"purged\"");
    let is_file_kind = |value: &str| matches!(value, "\"file\"" | "\"directory\"" | "\"link\"");
    let (before, after) = (ensure.before.as_str(), ensure.after.as_str());
    // A redacted event hides its values, but its name, such as `file_created`, still says what happened.
    if ensure.redacted && ensure.name.ends_with("_created") {
        Action::Create
    } else if (ensure.redacted && ensure.name.ends_with("_removed")) || is_missing(after) {
        Action::Delete
    } else if is_missing(before) {
        Action::Create
    } else if resource.r#type == "File" && is_file_kind(before) && is_file_kind(after) && before != after {
        Action::Replace
    } else {
        Action::Update
    }
}

pub(super) fn change(resource: &Resource, repeats: Option<u64>, scrubber: &Scrubber) -> Change {
    let scrub = |text: &String| scrubber.scrub(text).into_owned();
    let (action, events) = (action(resource), || resource.events.iter());
    let run = ResourceRun {
        outcome: outcome(resource),
        corrective: events().any(|event| event.corrective),
        refreshed: events().any(|event| event.name == "refresh"),
        repeats,
        file: resource.file.as_ref().map(scrub),
        line: resource.line,
        ..ResourceRun::default()
    };
    let why = match action {
        _ if resource.failed => Some(HighlightReason::ResourceFailed),
        Action::Delete => Some(HighlightReason::Removes),
        Action::Replace => Some(HighlightReason::Replaces),
        _ => run.corrective.then_some(HighlightReason::Corrective),
    };
    let mut attributes: Vec<_> = events().filter_map(|event| attribute(event, resource, scrubber)).collect();
    attributes.sort_by(|a, b| a.path.cmp(&b.path));
    Change {
        address: scrub(&resource.address),
        r#type: scrub(&resource.r#type),
        action,
        module: resource.class.as_ref().map(scrub),
        attributes,
        fold: Fold::Open,
        why,
        openvox: Some(Box::new(run)),
        ..Change::default()
    }
}

/// A type for settings has one property for all values, and the setting's own name is in the title.
fn name_of_value(property: &str, resource: &Resource) -> Option<String> {
    let (_, title) = resource.address.split_once('[').filter(|_| ["value", "values", "data"].contains(&property))?;
    Some(Vec::from_iter(title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())).join("_"))
}

fn attribute(event: &Event, resource: &Resource, scrubber: &Scrubber) -> Option<Attribute> {
    let both = format!("[{},{}]", event.before, event.after);
    let index = Index::with_depth(&both, usize::MAX).ok()?;
    let diff = |sides: &Sides<'_>| attributes::attribute(sides, &[]);
    let property = event.property.as_ref()?;
    let judged_as = name_of_value(property, resource).unwrap_or_else(|| property.clone());
    let mut attribute = View::with_value(property, &judged_as, index.root(&both), event.redacted, scrubber, diff);
    // The diff can be empty: both sides of a redacted event are the same text, and a failed event may have no values.
    // The event still happened, so it gets one leaf.
    if attribute.leaves.is_empty() {
        let (path, sensitive) = (attribute.path.clone(), attribute.sensitive);
        let (before, after) = (attribute.before.clone(), attribute.after.clone());
        attribute
            .leaves
            .push(LeafFields { path, op: Op::Change, before, after, sensitive, ..Default::default() }.into());
    }
    let status = scrubber.scrub(&event.status).into();
    attribute.openvox = Some(PropertyEvent { status, corrective: event.corrective, ..PropertyEvent::default() }.into());
    Some(attribute)
}

/// The error of a resource that failed, without the values that Puppet puts in front of it.
pub(super) fn error(resource: &Resource) -> Option<String> {
    let message = resource.events.iter().find_map(|event| event.message.as_deref())?;
    let cause = message.strip_prefix("change from ").and_then(|rest| rest.split_once(" failed: "));
    Some(format!("{}: {}", resource.address, cause.map_or(message, |(_, cause)| cause)))
}
