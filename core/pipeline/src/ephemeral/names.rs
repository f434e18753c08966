//! The names that objects have in their cloud. An ephemeral object with a real one's name would overwrite it.

use terragucci_catalog::{Role, name_paths};
use terragucci_core::plan::value_at;
use terragucci_model::json::Node;

/// An object that has a name. The name may be a secret, so this does not implement `Debug`.
pub struct NamedObject {
    pub address: String,
    r#type: String,
    name: String,
    /// `None` for one that is unknown.
    containers: Vec<Option<String>>,
}

impl NamedObject {
    /// `unknown` is a plan's `after_unknown`.
    pub(crate) fn new(address: String, r#type: &str, values: Node<'_>, unknown: Option<Node<'_>>) -> Option<Self> {
        let text = |path: &str| value_at(values, path)?.as_str().filter(|text| !text.is_empty()).map(String::from);
        let name = name_paths(r#type).filter(|path| !Role::Title.has(path)).find_map(|path| text(&path))?;
        let container = |path: &&str| {
            let is_unknown = unknown.and_then(|mask| value_at(mask, path)).is_some_and(Node::is_true);
            (!is_unknown).then(|| text(path).unwrap_or_default())
        };
        let containers = Role::Namespace.paths().iter().chain(Role::DefaultNamespace.paths()).map(container).collect();
        Some(Self { address, r#type: r#type.into(), name, containers })
    }

    /// Whether creating this object would take the name of `real`.
    pub fn collides_with(&self, real: &Self) -> bool {
        let is_same = |(position, (own, real)): (usize, (&Option<String>, &Option<String>))| {
            own == real || (own.is_none() && position >= Role::Namespace.paths().len())
        };
        (&self.r#type, &self.name) == (&real.r#type, &real.name)
            && self.containers.iter().zip(&real.containers).enumerate().all(is_same)
    }
}

#[cfg(test)]
mod tests {
    use terragucci_model::json::Index;

    use super::NamedObject;

    fn object(values: &str, unknown: &str) -> Option<NamedObject> {
        let [own, mask] = [values, unknown].map(|text| Index::new(text).unwrap());
        NamedObject::new(String::new(), "x_function", own.root(values), Some(mask.root(unknown)))
    }

    #[test]
    fn a_name_collides_only_within_the_same_container() {
        let cases = [
            (r#"{"function_name":"a"}"#, r#"{"region":true}"#, r#"{"function_name":"a","region":"eu"}"#, true),
            (r#"{"function_name":"a-pr-1"}"#, "{}", r#"{"function_name":"a"}"#, false),
            (r#"{"name":"a"}"#, r#"{"vpc_id":true}"#, r#"{"name":"a","vpc_id":"v"}"#, false),
            (
                r#"{"metadata":[{"name":"a","namespace":"n"}]}"#,
                "{}",
                r#"{"metadata":[{"name":"a","namespace":"n"}]}"#,
                true,
            ),
            (
                r#"{"metadata":[{"name":"a","namespace":"pr"}]}"#,
                "{}",
                r#"{"metadata":[{"name":"a","namespace":"n"}]}"#,
                false,
            ),
            (r#"{"input":{"name":"a"}}"#, "{}", r#"{"input":{"value":{"name":"a"},"type":["object",{}]}}"#, true),
        ];
        for (planned, unknown, real, expected) in cases {
            assert_eq!(
                object(planned, unknown).unwrap().collides_with(&object(real, "{}").unwrap()),
                expected,
                "{planned}"
            );
        }
    }
}
