//! The names of a folder's roots that a JSON or YAML file lists.

use serde_json::Value;
use terragucci_core::config::ConfigText;
use terragucci_model::{Error, Result};

/// `keys` lead to a list of names, or to a map whose keys are the names. A list on the way is gone through.
pub(super) fn names_in(bytes: Vec<u8>, keys: &str) -> Result<Vec<String>> {
    let mut values = vec![serde_json::from_str::<Value>(ConfigText::new(bytes)?.root().raw()).unwrap_or_default()];
    let spread = |value: Value| if let Value::Array(items) = value { items } else { vec![value] };
    for key in keys.split('.').filter(|key| !key.is_empty()) {
        values = values.into_iter().flat_map(spread).map(|value| value[key].clone()).collect();
    }
    let names = |value: Value| match value {
        Value::Object(members) => Some(members.into_iter().map(|(name, _)| name).collect()),
        value => spread(value).iter().map(name).collect::<Option<Vec<_>>>(),
    };
    let names = values.into_iter().map(names).collect::<Option<Vec<_>>>().map(|all| all.concat());
    names.filter(|names| !names.is_empty()).ok_or_else(|| {
        Error::config(format!("it has no list of names at `{keys}`")).with_hint("list at least one, each as a text")
    })
}

/// A number such as `1.10` may have lost digits.
fn name(value: &Value) -> Option<String> {
    value.as_str().map(String::from).or_else(|| value.is_u64().then(|| value.to_string()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_the_items_of_a_list_or_the_keys_of_a_map() {
        let names = |text: &str, keys| super::names_in(text.into(), keys).map(|names| names.join(" ")).ok();
        assert_eq!(names(r#"{"envs": [{"name": "a"}, {"name": 7}]}"#, "envs.name").unwrap(), "a 7");
        assert_eq!(names("\u{feff}envs:\r\n  a: {}\r\n  b: 1\r\n", "envs").unwrap(), "a b");
        assert_eq!(names("[a, b]", "").unwrap(), "a b");
        assert_eq!([names("[]", ""), names("[1.10]", "")], [None, None]);
        assert_eq!([names("envs: [a]", "env"), names("envs: [{name: a}]", "envs"), names("{", "")], [None, None, None]);
    }
}
