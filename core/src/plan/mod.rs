//! A plan's JSON before redaction. Nothing here can be printed or serialized.

mod configuration;
mod opaque;
mod pairs;
mod resource_change;
mod survey;

use terragucci_catalog::{self as catalog, ResourceType};
use terragucci_model::json::{Index, Kind, Node};
use terragucci_model::schema::Binary;
use terragucci_model::{Error, ErrorKind, Result};

pub(crate) use configuration::{Configuration, LOCAL, Written};
pub use configuration::{each_reference_list, modules, provisioners};
pub(crate) use opaque::Opaque;
pub(crate) use pairs::{Pair, changed_pairs, pairs};
pub use resource_change::{ResourceChange, Verb};
pub(crate) use resource_change::{is_no_op, unknown_actions};
pub(crate) use survey::{CrossRootIds, Survey, destroyed_ids, unique_ids};

/// The output of `show -json` for a saved plan. It holds secrets in clear text, so it cannot be printed.
pub struct Plan {
    text: String,
    index: Index,
}

impl Plan {
    /// Whether a document has a part that only a plan has.
    pub fn is_plan(document: Node<'_>) -> bool {
        let parts = ["resource_changes", "planned_values", "output_changes", "resource_drift"];
        document.members().any(|(name, _)| parts.iter().any(|part| name.is_text(part)))
    }

    /// `index` must be that of `text`.
    pub fn new(mut text: String, index: Index) -> Result<Self> {
        text.truncate(index.end());
        let plan = Self { text, index };
        let version = plan.root().str_of("format_version").unwrap_or_default();
        if let Some(Ok(major @ 2..)) = version.split('.').next().map(str::parse::<u32>) {
            let cause = format!("this plan has format version {major}, and only 0 and 1 are known");
            return Err(Error::new(ErrorKind::UnsupportedVersion, cause).with_hint("use a newer terragucci"));
        }
        let lists = ["resource_changes", "resource_drift", "action_invocations", "deferred_changes", "checks"];
        let parts = lists.map(|name| (name, Kind::Array, "a list"));
        for (name, kind, noun) in parts.into_iter().chain([("output_changes", Kind::Object, "an object")]) {
            if plan.root().get(name).is_some_and(|part| part.kind() != kind && !part.is_null()) {
                return Err(Error::new(ErrorKind::Input, format!("`{name}` in this plan is not {noun}"))
                    .with_hint("give the output of `terraform show -json PLANFILE` unedited"));
            }
        }
        Ok(plan)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether the plan is large enough to be worth processing on several threads.
    pub fn is_large(&self) -> bool {
        self.text.len() >= 1 << 20
    }

    pub fn root(&self) -> Node<'_> {
        self.index.root(&self.text)
    }

    /// Whether the plan is from before Terraform 0.15, which marked no value as sensitive, or from 0.15.0, which did
    /// not mark what a provider declares sensitive.
    pub fn is_unmarked(&self) -> bool {
        let plan = self.root();
        if plan.str_of("terraform_version").is_some_and(|version| version.split('-').next() == Some("0.15.0")) {
            return true;
        }
        let is_old = match self.version() {
            Some(version) => version < (0, 15),
            None => plan.str_of("format_version").is_some_and(|format| format == "0.1"),
        };
        let resources = plan.items_of("resource_changes").filter_map(|entry| entry.get("change"));
        let mut changes = resources.chain(plan.members_of("output_changes").map(|(_, change)| change));
        is_old && !changes.any(|change| change.get("after_sensitive").is_some())
    }

    /// Major and minor version of the binary.
    pub fn version(&self) -> Option<(u32, u32)> {
        let version = self.root().str_of("terraform_version")?;
        let mut numbers = version.split('.').map(|number| number.parse().ok());
        Some((numbers.next()??, numbers.next()??))
    }

    /// The binary that wrote the plan. No field names it, so it is inferred from what only Terraform or only OpenTofu
    /// writes.
    pub fn binary(&self) -> Option<Binary> {
        let plan = self.root();
        let providers = plan.at(&["configuration", "provider_config"]).into_iter().flat_map(Node::members);
        let mut names = providers
            .filter_map(|(_, provider)| provider.str_of("full_name"))
            .chain(plan.items_of("resource_changes").filter_map(|entry| entry.str_of("provider_name")));
        let is_tofu = plan.get("applyable").is_none()
            && match self.version()? {
                version if version < (1, 6) => false,
                version if version >= (1, 8) && plan.get("errored").is_some() => true,
                _ => names.any(|name| name.split('/').next().is_some_and(|host| host.contains("opentofu"))),
            };
        let version = plan.str_of("terraform_version").map(String::from);
        Some(Binary { name: if is_tofu { "tofu" } else { "terraform" }.into(), version, ..Binary::default() })
    }
}

/// The value at one of the catalog's paths. It steps through a block, which is a list of one, and through a state's
/// wrapper of a dynamic value.
pub fn value_at<'a>(object: Node<'a>, path: &str) -> Option<Node<'a>> {
    path.split('.').try_fold(object, |value, name| {
        let value = value.items().next().unwrap_or(value);
        let [member, r#type, wrapped] = value.pick([name, "type", "value"]);
        member.or_else(|| r#type.and(wrapped?.get(name)))
    })
}

/// The resources in all modules of a state's `values`, or of `planned_values`, in no particular order.
pub fn resources_in(values: Option<Node<'_>>) -> impl Iterator<Item = Node<'_>> {
    let mut modules = Vec::from_iter(values.and_then(|values| values.get("root_module")));
    let next_module = move || modules.pop().inspect(|module| modules.extend(module.items_of("child_modules")));
    std::iter::from_fn(next_module).flat_map(|module| module.items_of("resources"))
}

/// Whether one of [`resources_in`] is no data source.
pub fn is_managed(resource: Node<'_>) -> bool {
    resource.get("mode").is_some_and(|mode| mode.is_text("managed"))
}

/// Whether one of [`resources_in`] reads the outputs of another state.
pub fn is_remote_state(resource: Node<'_>) -> bool {
    !is_managed(resource)
        && resource.str_of("type").is_some_and(|it| ResourceType::of(&it).is(catalog::Kind::RemoteState))
}
