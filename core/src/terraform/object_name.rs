//! What an object is called in its cloud, which its address does not say.

use terragucci_model::json::Node;

use crate::attributes::{Sides, changed_value};
use crate::redact::{Mask, Scrubber};

/// Where objects keep their names, the best first.
const PATHS: [&[&str]; 12] = [
    &["identifier"],
    &["fqdn"],
    &["name"],
    &["bucket"],
    &["metadata", "0", "name"],
    &["manifest", "metadata", "name"],
    &["display_name"],
    &["filename"],
    &["domain_name"],
    &["family"],
    &["tags", "Name"],
    &["id"],
];

/// The first name in `object` that is not hidden. `mask` marks the object's secrets.
pub(super) fn object_name(object: Node<'_>, r#type: &str, mask: Option<&Mask>, scrubber: &Scrubber) -> Option<String> {
    // `aws_lambda_function` has `function_name`, and `aws_rds_cluster` has `cluster_identifier`.
    let noun = r#type.rsplit('_').next().unwrap_or_default();
    let own = ["name", "identifier"].map(|suffix| format!("{noun}_{suffix}"));
    let name_at = |path: &[&str]| {
        let (mut value, mut mask) = (object, mask);
        for &step in path {
            (value, mask) = match step.parse() {
                Ok(position) => (value.items().nth(position)?, mask.and_then(|mask| mask.item(position))),
                Err(_) => (value.get(step)?, mask.and_then(|mask| mask.key(step))),
            };
        }
        let sides = Sides { before: Some(value), after: None, unknown: None, sensitive: mask };
        let shown = changed_value(path.last()?, sides, scrubber).into_inner().before?;
        Some(shown.as_string()?.into_owned())
            .filter(|name| !name.is_empty() && !name.contains(terragucci_model::schema::MARKER))
    };
    // An object that belongs to another has that one's name too, so its own `name` comes first.
    let (first, rest) = PATHS.split_at(4);
    let of_type = || own.iter().find_map(|key| name_at(&[key]));
    first.iter().find_map(|path| name_at(path)).or_else(of_type).or_else(|| rest.iter().find_map(|path| name_at(path)))
}
