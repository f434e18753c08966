//! Values that differ in every plan, such as a build's time, and that an approver or the config can leave open.

use std::collections::BTreeSet;

use serde_json::Value;
use terragucci_model::glob::Glob;
use terragucci_model::path::{Step, push_step};
use terragucci_model::schema::{Json, Leaf, Report, Root};

/// Patterns for the names of values, as in `aws_instance.web.tags.Built`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Volatile(Vec<Glob>);

fn name_of(address: &str, path: &str) -> String {
    [address, if path.is_empty() || path.starts_with('[') { "" } else { "." }, path].concat()
}

impl Volatile {
    pub fn new(patterns: &[String]) -> Self {
        Self(patterns.iter().map(|pattern| Glob::new(pattern.trim())).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|glob| glob.matches(name))
    }

    /// Whether a pattern matches the value at `path`, or one that holds it.
    pub fn covers(&self, address: &str, path: &str) -> bool {
        let name = name_of(address, path);
        name.match_indices(['.', '['])
            .map(|(at, _)| at)
            .chain([name.len()])
            .any(|end| end >= address.len() && self.matches(&name[..end]))
    }
}

fn add_differences(name: String, was: &Value, now: &Value, names: &mut Vec<String>) {
    match (was, now) {
        (Value::Object(was), Value::Object(now)) => {
            for (key, (was, now)) in now.iter().filter_map(|(key, now)| Some((key, (was.get(key)?, now)))) {
                let mut inner = name.clone();
                push_step(&mut inner, &Step::Key(key.clone()));
                add_differences(inner, was, now, names);
            }
        }
        _ => names.extend((was != now).then_some(name)),
    }
}

/// Each new value that a root shows, with its name and its line.
fn new_values<'a>(root: &'a Root) -> impl Iterator<Item = ((String, Option<u64>), &'a Json)> {
    let of_leaf =
        |address: &str, leaf: &'a Leaf| Some(((name_of(address, &leaf.path), leaf.line), leaf.after.as_ref()?));
    let of_changes = root.changes.iter().flat_map(move |change| {
        change
            .attributes
            .iter()
            .flat_map(|attribute| &attribute.leaves)
            .filter_map(move |leaf| of_leaf(&change.address, leaf))
    });
    of_changes.chain(
        root.outputs
            .iter()
            .filter_map(|output| Some(((format!("output.{}", output.name), None), output.after.as_ref()?))),
    )
}

/// The root and the name of each value that two runs of one commit would both set, but to different things.
pub fn varying_values(earlier: &Report, now: &Report) -> BTreeSet<(String, String)> {
    let mut varying = BTreeSet::new();
    let same_roots = now.roots.iter().filter_map(|root| Some((earlier.root(&root.path)?, root)));
    for (earlier, root) in same_roots.filter(|_| earlier.run.commit == now.run.commit) {
        let (earlier, mut names) = (foldhash::HashMap::from_iter(new_values(earlier)), Vec::new());
        for (place, now) in new_values(root) {
            let [was, now] = [earlier.get(&place).unwrap_or(&now), &now]
                .map(|json| serde_json::from_str(json.as_json()).unwrap_or_default());
            add_differences(place.0, &was, &now, &mut names);
        }
        varying.extend(names.into_iter().map(|name| (root.path.clone(), name)));
    }
    varying
}

#[cfg(test)]
mod tests {
    use super::Volatile;

    #[test]
    fn a_pattern_covers_its_value_and_what_that_holds() {
        let volatile = Volatile::new(&["*.tags.Built".into(), "aws_s3_object.site[\"a.b\"].content".into()]);
        assert!(
            volatile.covers("aws_instance.web[0]", "tags.Built")
                && volatile.covers("aws_s3_object.site[\"a.b\"]", "content.time")
        );
        assert!(!volatile.covers("aws_instance.web", "tags") && !volatile.covers("aws_instance.web", "tags.BuiltBy"));
    }
}
