//! From an entry of a redacted plan to the change, the output or the invocation that a report holds.

use terragucci_model::schema::{Action, Attribute, AttributeFields, Change, Invocation, MARKER, Output};

use super::highlight;
use crate::attributes::{attribute, marking_leaf};
use crate::plan::Verb;
use crate::redact::{Redacted, RedactedChange, Sides};

pub(super) fn change(entry: &RedactedChange<'_>, verb: Verb) -> Change {
    let (action, (module, index), replace_paths) = (verb.action(), entry.place(), entry.replace_paths());
    let mut change = Change {
        address: entry.address.to_string(),
        r#type: entry.r#type.to_string(),
        disruption: verb.disruption().map(String::from),
        deposed: entry.deposed(),
        module,
        index,
        previous_address: entry.previous_address(),
        forgets: verb == Verb::CreateAndForget,
        reason: entry.action_reason().and_then(|reason| highlight::reason(&reason, &action)),
        attributes: entry.attributes().iter().map(|sides| attribute(sides, &replace_paths)).collect(),
        replace_paths,
        importing: entry.importing().map(|id| import_id(&attribute(&id, &[]))),
        action,
        ..Change::default()
    };
    if change.action == Action::Read {
        change.arguments = std::mem::take(&mut change.attributes);
    }
    if change.action.destroys() || change.action == Action::Forget || change.forgets {
        change.object_name = entry.object.before.redacted().and_then(|object| entry.name_in(object)).map(String::from);
    }
    let names = change.attributes.iter().map(|attribute| &attribute.path);
    change.write_only = names.filter(|name| name.ends_with("_wo_version")).cloned().collect();
    highlight::classify(&mut change);
    change
}

/// The id, or else the identity as JSON.
fn import_id(shown: &Attribute) -> String {
    match &shown.after {
        Some(id) => id.as_string().map_or_else(|| id.as_json().to_owned(), String::from),
        None if shown.sensitive => MARKER.to_owned(),
        None => String::new(),
    }
}

pub(super) fn output(name: Redacted<'_>, action: Action, change: Redacted<'_>, before: Option<Redacted<'_>>) -> Output {
    let (sides, is_marked) = name.output(before, change.get("after"), change.get("after_unknown"));
    let AttributeFields { path, before, after, unknown, sensitive, mut leaves, .. } =
        attribute(&sides, &[]).into_inner();
    if leaves.is_empty() && action == Action::Update {
        leaves.push(marking_leaf(&path).into());
    }
    Output {
        name: path,
        action,
        before,
        after,
        unknown,
        sensitive: sensitive || is_marked,
        leaves,
        ..Output::default()
    }
}

/// An output as the state has it after an apply.
pub(super) fn applied_output(name: Redacted<'_>, output: Redacted<'_>) -> Output {
    let (sides, is_marked) = name.output(None, output.get("value"), None);
    let AttributeFields { path, after, sensitive, .. } = attribute(&sides, &[]).into_inner();
    Output { name: path, after, sensitive: sensitive || is_marked, ..Output::default() }
}

pub(super) fn invocation(invocation: Redacted<'_>) -> Invocation {
    let trigger = |name| invocation.get("lifecycle_action_trigger")?.shown_of(name);
    let r#type = invocation.shown_of("type").unwrap_or_else(|| "unknown".into());
    let attributes =
        |arguments: &Sides<'_>| arguments.new_members().iter().map(|sides| attribute(sides, &[])).collect();
    Invocation {
        address: invocation.shown_of("address").unwrap_or_else(|| r#type.clone()),
        r#type,
        trigger: trigger("triggering_resource_address"),
        event: trigger("action_trigger_event"),
        attributes: invocation.with_arguments(attributes),
        ..Invocation::default()
    }
}
