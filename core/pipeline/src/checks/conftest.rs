//! conftest reads a rule only if it is a set of messages, and passes `deny if …` or `deny := "no"` in silence. So it is
//! given one more package, which turns such rules into sets.

use std::collections::BTreeSet;

use super::policy::denies;

pub const ADAPTER_FILE: &str = "adapter.rego";
pub const ADAPTER_PACKAGE: &str = "terragucci_adapter";

const MESSAGES: &str = r#"
messages(value, rule) := [rule] if value == true
else := [value] if is_string(value)
else := [value.msg] if is_string(value.msg)
else := [sprintf("%v", [key]) | some key, member in value; member != false] if is_object(value)
else := [sprintf("%v", [value])] if is_number(value)
else := []
"#;

/// `None` if every rule in `files` is written as a set. `namespace` is the only package that counts, if one is named.
pub fn adapter(files: &[(String, String)], namespace: Option<&str>) -> Option<String> {
    let mut rules = BTreeSet::new();
    for (_, rego) in files.iter().filter(|(path, _)| path.ends_with(".rego") && !path.ends_with("_test.rego")) {
        let lines = || rego.lines().map(|line| line.trim_start_matches('\u{feff}'));
        let package = lines().find_map(|line| line.trim_start().strip_prefix("package ")?.split_whitespace().next());
        let Some(package) = package.filter(|package| namespace.is_none_or(|wanted| wanted == *package)) else {
            continue;
        };
        // A local variable may have such a name too. It is then undefined in the package, and reports nothing.
        for head in lines().map(|line| line.trim_start().trim_start_matches("default ")) {
            let (name, rest) =
                head.split_at(head.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(head.len()));
            let is_set_or_function = rest.starts_with('(') || rest.trim_start().starts_with("contains");
            if let Some(is_denial) = denies(name).filter(|_| !is_set_or_function) {
                rules.insert((if is_denial { "deny" } else { "warn" }, package, name));
            }
        }
    }
    let rule = |(kind, package, name): (&str, &str, &str)| {
        let id = terragucci_model::json::quoted(&format!("{package}.{name}"));
        format!(
            "{kind} contains {{\"msg\": text, \"rule\": {id}}} if some text in messages(data.{package}.{name}, \"{name}\")\n"
        )
    };
    let rules: String = rules.into_iter().map(rule).collect();
    (!rules.is_empty()).then(|| format!("package {ADAPTER_PACKAGE}\n\nimport rego.v1\n{MESSAGES}\n{rules}"))
}
