//! What an element of a list is called.

use foldhash::HashMap;
use terragucci_model::text::clipped;

use crate::redact::{Text, Value};

/// The members that name an element, the best first.
const NAME_KEYS: [&str; 18] = [
    "Sid",
    "sid",
    "role",
    "name",
    "Name",
    "key",
    "Key",
    "rule_name",
    "device_name",
    "header_name",
    "path_pattern",
    "mountPath",
    "mount_path",
    "path",
    "host",
    "variable",
    "rule_no",
    "origin_id",
];
/// Those of them that say more than the name of the block's owner does, and so name even a list's only element.
const TELLING_KEYS: usize = 3;
const PORT_KEYS: [&str; 7] =
    ["from_port", "port", "ports", "containerPort", "container_port", "destination_port_range", "port_range"];
const LAST_RESORT_KEYS: [&str; 5] = ["id", "priority", "cidr_block", "destination_cidr_block", "email"];
const NAME_WIDTH: usize = 80;

fn member<'a>(members: &'a [(Text, Value)], key: &str) -> Option<&'a Value> {
    members.iter().find(|(name, _)| name.as_str() == key).map(|(_, value)| value)
}

fn plain_text(value: &Value) -> Option<String> {
    match value {
        Value::Text(text) if !text.as_str().is_empty() && !text.has_secret() => Some(text.as_str().into()),
        Value::Literal(literal) => Some(literal.to_string()),
        Value::List(items) if (1..=4).contains(&items.len()) => {
            Some(items.iter().map(plain_text).collect::<Option<Vec<_>>>()?.join(","))
        }
        _ => None,
    }
}

/// An element's name, key, `Sid` or role, or its protocol and ports.
pub(super) fn name(element: &Value, is_alone: bool) -> Option<String> {
    let Value::Object(members) = element else { return None };
    let text = |key: &&str| plain_text(member(members, key)?);
    let ports = || {
        let first = PORT_KEYS.iter().find_map(text)?;
        let last = text(&"to_port").filter(|last| *last != first).map(|last| format!("-{last}")).unwrap_or_default();
        Some(match text(&"protocol") {
            Some(protocol) if protocol == "-1" => "all traffic".into(),
            Some(protocol) => format!("{protocol} {first}{last}"),
            None => format!("port {first}{last}"),
        })
    };
    let keys = if is_alone { &NAME_KEYS[..TELLING_KEYS] } else { &NAME_KEYS };
    let last_resort =
        || LAST_RESORT_KEYS.iter().filter(|_| !is_alone).find_map(|key| Some(format!("{key} {}", text(key)?)));
    keys.iter().find_map(text).or_else(ports).or_else(last_resort)
}

/// What stands between the brackets for each element, where that is not its position. `longest` is the length of the
/// longer side of the list.
pub(super) fn labels(elements: &[Value], longest: usize) -> Vec<Option<String>> {
    let names: Vec<_> = elements
        .iter()
        .map(|element| name(element, longest == 1).map(|name| clipped(&name, NAME_WIDTH).into_owned()))
        .collect();
    let mut counts = HashMap::<&str, usize>::default();
    for name in names.iter().flatten() {
        *counts.entry(name).or_default() += 1;
    }
    let label = |(position, name): (usize, &Option<String>)| {
        let name = name.as_deref()?;
        // A bare number would read as a position.
        let name = if name.bytes().all(|byte| byte.is_ascii_digit()) { format!("no. {name}") } else { name.to_owned() };
        Some(if counts.get(name.trim_start_matches("no. ")) > Some(&1) { format!("{position}: {name}") } else { name })
    };
    names.iter().enumerate().map(label).collect()
}

/// Whether `key` is an id such as `port_id` that the provider looks up from a `port_name` among the same `members`.
pub(super) fn is_looked_up(key: &str, members: &[(Text, Value)]) -> bool {
    let name = key.strip_suffix("_id").and_then(|stem| member(members, &format!("{stem}_name")));
    name.is_some_and(|name| *name != Value::Unknown)
}
