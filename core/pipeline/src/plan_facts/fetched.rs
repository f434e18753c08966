//! What `init` fetched for a plan. Unlike the code, a plan also knows what fetched modules call in their turn.

use std::collections::BTreeMap;

use terragucci_core::plan::modules;
use terragucci_model::json::Node;

use crate::pins::is_fixed_source;

#[derive(Default)]
pub(crate) struct Fetched {
    /// The address of a module that may be another one at the next `init`.
    pub unpinned_module: Option<String>,
    /// The version constraints, by the provider's address.
    pub providers: BTreeMap<String, Vec<String>>,
}

impl Fetched {
    pub fn of(plan: Node<'_>) -> Self {
        let unpinned = |(prefix, module): (String, Node<'_>)| {
            let (label, _) = module.members_of("module_calls").find(|(_, call)| {
                !is_fixed_source(
                    &call.str_of("source").unwrap_or_default(),
                    call.str_of("version_constraint").as_deref(),
                )
            })?;
            Some(format!("{prefix}module.{}", label.text()))
        };
        let mut providers = BTreeMap::<_, Vec<_>>::new();
        for (_, provider) in plan.at(&["configuration", "provider_config"]).into_iter().flat_map(Node::members) {
            let address = provider.str_of("full_name").or(provider.str_of("name")).unwrap_or_default();
            providers
                .entry(address.into())
                .or_default()
                .extend(provider.str_of("version_constraint").map(String::from));
        }
        Self { unpinned_module: modules(plan).find_map(unpinned), providers }
    }
}
