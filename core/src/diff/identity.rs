//! What an element of a list is called.

use foldhash::HashMap;
use terragucci_catalog::Role;
use terragucci_model::text::clipped;

use crate::redact::{Text, Value};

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
        let first = Role::ElementPort.paths().iter().find_map(text)?;
        let last = text(&"to_port").filter(|last| *last != first).map(|last| format!("-{last}")).unwrap_or_default();
        Some(match text(&"protocol") {
            Some(protocol) if protocol == "-1" => "all traffic".into(),
            Some(protocol) => format!("{protocol} {first}{last}"),
            None => format!("port {first}{last}"),
        })
    };
    let if_several = |role: Role| role.paths().iter().filter(|_| !is_alone);
    let last_resort = || if_several(Role::ElementNumber).find_map(|key| Some(format!("{key} {}", text(key)?)));
    Role::ElementTitle
        .paths()
        .iter()
        .chain(if_several(Role::ElementName))
        .find_map(text)
        .or_else(ports)
        .or_else(last_resort)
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
    name.and_then(plain_text).is_some()
}
