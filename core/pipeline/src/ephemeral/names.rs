//! The names that objects have in their cloud. An ephemeral object with a real one's name would overwrite it.

use terragucci_model::json::Node;

/// Where objects keep the names that their owners choose.
const NAMES: [&[&str]; 10] = [
    &["name"],
    &["identifier"],
    &["bucket"],
    &["filename"],
    &["domain_name"],
    &["family"],
    &["secret_id"],
    &["metadata", "name"],
    &["manifest", "metadata", "name"],
    &["input", "name"],
];

/// What a name is unique within. Two objects that differ in one of these do not collide.
const CONTAINERS: [&[&str]; 24] = [
    &["namespace"],
    &["metadata", "namespace"],
    &["manifest", "metadata", "namespace"],
    &["manifest", "kind"],
    &["resource_group_name"],
    &["virtual_network_name"],
    &["storage_account_id"],
    &["key_vault_id"],
    &["server_id"],
    &["vpc_id"],
    &["zone_id"],
    &["managed_zone"],
    &["type"],
    &["role"],
    &["user"],
    &["group"],
    &["cluster"],
    &["cluster_name"],
    &["rest_api_id"],
    &["api_id"],
    &["instance"],
    &["bucket"],
    &["key"],
    &["name"],
];

/// Providers fill these in, so while one is unknown it is probably that of the real object.
const DEFAULTED_CONTAINERS: [&[&str]; 2] = [&["project"], &["region"]];

/// An object that has a name. The name may be a secret, so this does not implement `Debug`.
pub struct NamedObject {
    pub address: String,
    r#type: String,
    name: String,
    /// `None` for one that is unknown.
    containers: Vec<Option<String>>,
}

/// Steps through a block, which is a list of one, and through a state's wrapper of a dynamic value.
fn at<'a>(value: Node<'a>, path: &[&str]) -> Option<Node<'a>> {
    path.iter().try_fold(value, |value, name| {
        let value = value.items().next().unwrap_or(value);
        value.get(name).or_else(|| value.get("type").and(value.get("value")?.get(name)))
    })
}

impl NamedObject {
    /// `unknown` is a plan's `after_unknown`.
    pub(crate) fn new(address: String, r#type: &str, values: Node<'_>, unknown: Option<Node<'_>>) -> Option<Self> {
        let text = |path: &[&str]| at(values, path)?.as_str().filter(|text| !text.is_empty()).map(String::from);
        // `aws_lambda_function` has `function_name`, and `aws_rds_cluster` has `cluster_identifier`.
        let noun = r#type.rsplit('_').next().unwrap_or_default();
        let own = ["name", "identifier"].iter().find_map(|suffix| text(&[&format!("{noun}_{suffix}")]));
        let name = NAMES.iter().find_map(|path| text(path)).or(own)?;
        let container = |path: &&[&str]| {
            let is_unknown = unknown.and_then(|mask| at(mask, path)).is_some_and(Node::is_true);
            (!is_unknown).then(|| text(path).unwrap_or_default())
        };
        let containers = CONTAINERS.iter().chain(&DEFAULTED_CONTAINERS).map(container).collect();
        Some(Self { address, r#type: r#type.into(), name, containers })
    }

    /// Whether creating this object would take the name of `real`.
    pub fn collides_with(&self, real: &Self) -> bool {
        let is_same = |(position, (own, real)): (usize, (&Option<String>, &Option<String>))| {
            own == real || (own.is_none() && position >= CONTAINERS.len())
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
