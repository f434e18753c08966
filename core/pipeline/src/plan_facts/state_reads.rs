//! The states that a plan's `terraform_remote_state` blocks have read.

use serde_json::{Value, json};
use terragucci_core::plan::{is_remote_state, resources_in};
use terragucci_model::address::{split_module, without_keys};
use terragucci_model::json::Node;

/// Its settings may hold credentials, so it does not implement `Debug`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct StateRead {
    /// The block's label, behind `module.<name>.` for one inside a module.
    pub label: String,
    pub workspace: Option<String>,
    /// For a local state in the default workspace, its file as the code names it.
    pub file: Option<String>,
    /// A `.tf.json` file that declares its backend and nothing else.
    pub backend: String,
}

pub(super) fn state_reads(plan: Node<'_>) -> Vec<StateRead> {
    let read = |resource: Node<'_>| {
        let (values, address) = (resource.get("values")?, resource.str_of("address")?);
        let kind = values.str_of("backend")?;
        let config = values.get("config").filter(|config| !config.is_null());
        let settings: Value = serde_json::from_str(config.map_or("{}", Node::raw)).ok()?;
        let workspace = values.str_of("workspace").filter(|name| name != "default").map(String::from);
        let file = settings["path"].as_str().filter(|_| kind == "local" && workspace.is_none()).map(String::from);
        Some(StateRead {
            label: format!("{}{}", without_keys(split_module(&address).0), resource.str_of("name")?),
            backend: json!({"terraform": {"backend": {kind: settings}}}).to_string(),
            workspace,
            file,
        })
    };
    resources_in(plan.at(&["prior_state", "values"])).filter(|it| is_remote_state(*it)).filter_map(read).collect()
}
