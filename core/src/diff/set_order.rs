//! The order in which the binaries write a set of objects, which a plan does not tell from a list.

use crate::redact::Value;

/// Whether the elements stand as those of a set would: by the text of their values, member by member.
pub(super) fn holds(elements: &[Value]) -> bool {
    let key = |element: &Value| {
        let mut key = String::new();
        push_key(&mut key, element);
        key
    };
    elements.iter().map(key).is_sorted()
}

fn push_key(key: &mut String, value: &Value) {
    match value {
        Value::Null => key.push('~'),
        Value::Unknown | Value::Hidden { .. } => key.push('?'),
        Value::Literal(literal) => key.push_str(match &**literal {
            "true" => "T",
            "false" => "F",
            number => number,
        }),
        Value::Text(text) | Value::Document(text, _) => key.extend(["\"", text.as_str(), "\""]),
        Value::List(items) => push_all(key, ['[', ']'], items.iter()),
        Value::Object(members) => push_all(key, ['<', '>'], members.iter().map(|(_, member)| member)),
    }
}

fn push_all<'a>(key: &mut String, [start, end]: [char; 2], values: impl Iterator<Item = &'a Value>) {
    key.push(start);
    for value in values {
        push_key(key, value);
        key.push(';');
    }
    key.push(end);
}
