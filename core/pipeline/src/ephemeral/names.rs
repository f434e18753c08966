//! What tells an object from others in its cloud. An ephemeral object that a real one cannot be told from would overwrite it.

use std::collections::BTreeMap;

use terragucci_catalog::{Role, name_paths};
use terragucci_core::plan::value_at;
use terragucci_model::json::Node;

/// The last words of the types that only join other objects, and so are known by what they join.
const JOINS: [&str; 10] = [
    "attachment",
    "association",
    "assignment",
    "binding",
    "member",
    "membership",
    "permission",
    "grant",
    "rule",
    "link",
];

/// An object of a plan or a state. Its values may be secrets, so this does not implement `Debug`.
pub struct CloudObject {
    pub address: String,
    r#type: String,
    identity: Identity,
}

enum Identity {
    /// A container is `None` if it is unknown.
    Name { name: String, containers: Vec<Option<String>> },
    /// For an object without a name, its values that are set and known. `is_settled` unless the code sets an unknown one.
    Values { values: BTreeMap<String, String>, is_settled: bool },
}

impl CloudObject {
    /// `unknown` is a plan's `after_unknown`, and `is_written` says whether the code sets an attribute.
    pub(crate) fn new(
        address: String,
        r#type: &str,
        values: Node<'_>,
        unknown: Option<Node<'_>>,
        is_written: &dyn Fn(&str) -> bool,
    ) -> Self {
        let text = |path: &str| value_at(values, path)?.as_str().filter(|text| !text.is_empty()).map(String::from);
        let container = |path: &&str| {
            let is_unknown = unknown.and_then(|mask| value_at(mask, path)).is_some_and(Node::is_true);
            (!is_unknown).then(|| text(path).unwrap_or_default())
        };
        let identity = match name_paths(r#type).filter(|path| !Role::Title.has(path)).find_map(|path| text(&path)) {
            Some(name) => Identity::Name {
                name,
                containers: Role::Namespace
                    .paths()
                    .iter()
                    .chain(Role::DefaultNamespace.paths())
                    .map(container)
                    .collect(),
            },
            None => {
                let set = values.members().filter(|(_, value)| !value.is_null());
                let set = set
                    .map(|(key, value)| (key.text().into(), value.as_str().map_or_else(|| value.exact(), Into::into)));
                let mut unknown = unknown.into_iter().flat_map(Node::members).filter(|(_, mask)| mask.holds_true());
                Identity::Values { values: set.collect(), is_settled: !unknown.any(|(key, _)| is_written(&key.text())) }
            }
        };
        Self { address, r#type: r#type.into(), identity }
    }

    /// Whether creating this object would take the place of `real`.
    pub fn collides_with(&self, real: &Self) -> bool {
        match (&self.identity, &real.identity) {
            _ if self.r#type != real.r#type => false,
            (Identity::Name { name, containers }, Identity::Name { name: real_name, containers: real }) => {
                let is_same = |(position, (own, real)): (usize, (&Option<String>, &Option<String>))| {
                    own == real || (own.is_none() && position >= Role::Namespace.paths().len())
                };
                name == real_name && containers.iter().zip(real).enumerate().all(is_same)
            }
            (Identity::Values { values, is_settled }, Identity::Values { values: real, .. }) => {
                let has = |(key, value): (&String, &String)| values.get(key) == Some(value);
                // An id that is made of the object's own arguments, as a bucket policy's is, comes again with them.
                let id = real.get("id").map_or("", String::as_str);
                let is_part_of_id =
                    |(key, value): &(&String, &String)| *key != "id" && value.len() > 2 && id.contains(value.as_str());
                let mut parts = real.iter().filter(is_part_of_id).peekable();
                let is_join = self.r#type.rsplit('_').next().is_some_and(|word| JOINS.contains(&word));
                let is_same_join = is_join
                    && *is_settled
                    && values.iter().all(|(key, value)| key == "description" || real.get(key) == Some(value));
                is_same_join || (parts.peek().is_some() && parts.all(has))
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use terragucci_model::json::Index;

    use super::CloudObject;

    fn object(r#type: &str, values: &str, unknown: &str) -> CloudObject {
        let [own, mask] = [values, unknown].map(|text| Index::new(text).unwrap());
        CloudObject::new(String::new(), r#type, own.root(values), Some(mask.root(unknown)), &|key| key != "id")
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
                object("x_function", planned, unknown).collides_with(&object("x_function", real, "{}")),
                expected,
                "{planned}"
            );
        }
    }

    #[test]
    fn an_object_without_a_name_is_known_by_its_id_or_by_what_it_joins() {
        let attached = r#"{"id":"app-2026","role":"app","policy_arn":"arn:p"}"#;
        let rule = r#"{"id":"sgrule-1","security_group_id":"sg-1","from_port":443}"#;
        let cases = [
            ("aws_iam_role_policy_attachment", r#"{"role":"app","policy_arn":"arn:p"}"#, "{}", attached, true),
            ("aws_iam_role_policy_attachment", r#"{"role":"app-pr-1","policy_arn":"arn:p"}"#, "{}", attached, false),
            (
                "google_project_iam_member",
                r#"{"project":"acme","role":"roles/x","member":"user:a"}"#,
                "{}",
                r#"{"id":"acme/roles/x/user:a","project":"acme","role":"roles/x","member":"user:a"}"#,
                true,
            ),
            (
                "x_queue_policy",
                r#"{"queue_url":"https://q","policy":"new"}"#,
                "{}",
                r#"{"id":"https://q","queue_url":"https://q","policy":"old"}"#,
                true,
            ),
            (
                "aws_security_group_rule",
                r#"{"security_group_id":"sg-1","from_port":443}"#,
                r#"{"id":true}"#,
                rule,
                true,
            ),
            ("aws_security_group_rule", r#"{"from_port":443}"#, r#"{"security_group_id":true}"#, rule, false),
            (
                "aws_vpc",
                r#"{"cidr_block":"10.0.0.0/16"}"#,
                r#"{"id":true}"#,
                r#"{"id":"vpc-1","cidr_block":"10.0.0.0/16"}"#,
                false,
            ),
            (
                "aws_kms_key",
                r#"{"is_enabled":true}"#,
                r#"{"id":true}"#,
                r#"{"id":"4f-1","key_id":"4f-1","is_enabled":true}"#,
                false,
            ),
        ];
        for (r#type, planned, unknown, real, expected) in cases {
            assert_eq!(
                object(r#type, planned, unknown).collides_with(&object(r#type, real, "{}")),
                expected,
                "{type} {planned}"
            );
        }
    }
}
