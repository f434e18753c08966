//! What the rest of a run needs to know of one root's plan or state. Both hold secrets, so neither implements `Debug`.

mod configuration;
mod fetched;
mod state_reads;

use terragucci_core::detect::only_plan;
use terragucci_core::plan::{ResourceChange, Verb, is_managed, modules, provisioners, resources_in};
use terragucci_model::address::without_keys;
use terragucci_model::json::{Index, Kind, Node, code_unit_order};
use terragucci_model::schema::Resource;
use terragucci_model::{Error, Result};

use super::ephemeral::CloudObject;
use super::linking::Outputs;

pub(crate) use self::configuration::Configuration;
pub use self::state_reads::StateRead;

#[derive(Default)]
pub struct PlanFacts {
    pub outputs: Outputs,
    /// Its state had a resource or an output before this plan.
    pub had_state: bool,
    /// It leaves a data source to be read during the apply.
    pub defers_reads: bool,
    /// The release that made it takes variables along with a saved plan, which holds no ephemeral ones.
    pub takes_variables: bool,
    pub state_reads: Vec<StateRead>,
    /// The files that its `archive_file` data sources wrote, as the code names them.
    pub archives: Vec<String>,
    /// The managed instances that it would leave, by address.
    pub(super) resources: Vec<Resource>,
    /// Each managed instance that changes, with its actions.
    pub(super) changing: Vec<(String, Vec<String>)>,
    /// The managed instances that it changes, moves or imports.
    pub touched: Vec<String>,
    /// The address of each block that has provisioners, with those as JSON.
    pub(super) provisioners: Vec<(String, String)>,
    /// The objects that it creates.
    pub created: Vec<CloudObject>,
    pub(super) configuration: Configuration,
    pub(crate) fetched: fetched::Fetched,
}

impl PlanFacts {
    pub fn of(plan_json: Vec<u8>) -> Result<Self> {
        let plan = only_plan(plan_json)?;
        let plan = plan.root();
        let is_managed =
            |element: &ResourceChange<'_>| element.node.get("mode").is_none_or(|mode| mode.is_text("managed"));
        let elements: Vec<_> = plan.items_of("resource_changes").map(ResourceChange::new).filter(is_managed).collect();
        let actions = |element: &ResourceChange<'_>| {
            element.change.iter().flat_map(|change| change.items_of("actions")).map(|word| word.text().into()).collect()
        };
        let changing =
            elements.iter().filter(|element| !matches!(element.verb, Some(Verb::NoOp | Verb::Read | Verb::Open)));
        let outputs = Outputs::of_plan(plan);
        let existed =
            |element: &ResourceChange<'_>| element.verb != Some(Verb::Create) && element.importing().is_none();
        Ok(Self {
            had_state: outputs.any_existed
                || elements.iter().any(existed)
                || plan.items_of("resource_drift").next().is_some(),
            outputs,
            defers_reads: plan
                .items_of("resource_changes")
                .any(|entry| ResourceChange::new(entry).verb == Some(Verb::Read)),
            takes_variables: plan.str_of("terraform_version").is_some_and(|version| {
                Vec::from_iter(version.split('.').map_while(|part| part.parse::<u32>().ok())) >= vec![1, 10]
            }),
            state_reads: state_reads::state_reads(plan),
            archives: archives(plan),
            resources: resources_left(plan, &elements),
            changing: changing.map(|element| (element.address.to_string(), actions(element))).collect(),
            configuration: Configuration::of(plan),
            fetched: fetched::Fetched::of(plan),
            touched: elements.iter().filter(|it| it.is_touched()).map(|it| it.address.to_string()).collect(),
            provisioners: provisioners(plan).into_iter().map(|(block, node)| (block, node.exact())).collect(),
            created: created(plan, &elements),
        })
    }
}

fn created(plan: Node<'_>, elements: &[ResourceChange<'_>]) -> Vec<CloudObject> {
    let blocks = modules(plan).flat_map(|(prefix, module)| {
        module
            .items_of("resources")
            .map(move |block| (format!("{prefix}{}", block.str_of("address").unwrap_or_default()), block))
    });
    let blocks = foldhash::HashMap::from_iter(blocks);
    let object = |element: &ResourceChange<'_>| {
        let change =
            element.change.filter(|change| change.items_of("actions").any(|action| action.is_text("create")))?;
        let block = blocks.get(&*without_keys(&element.address));
        let is_written = |key: &str| block.is_some_and(|block| block.at(&["expressions", key]).is_some());
        let r#type = element.node.str_of("type")?;
        Some(CloudObject::new(
            element.address.to_string(),
            &r#type,
            change.get("after")?,
            change.get("after_unknown"),
            &is_written,
        ))
    };
    elements.iter().filter_map(object).collect()
}

fn archives(plan: Node<'_>) -> Vec<String> {
    let read = resources_in(plan.at(&["prior_state", "values"])).filter(|resource| !is_managed(*resource));
    let archives = read.filter(|resource| resource.get("type").is_some_and(|name| name.is_text("archive_file")));
    archives.filter_map(|archive| Some(archive.get("values")?.str_of("output_path")?.into_owned())).collect()
}

/// The managed instances that exist after the apply. OpenTofu also lists those that it forgets among the planned
/// values, so they are taken out.
fn resources_left(plan: Node<'_>, elements: &[ResourceChange<'_>]) -> Vec<Resource> {
    let forgotten = elements.iter().filter(|element| element.verb == Some(Verb::Forget) && element.deposed.is_none());
    let forgotten: foldhash::HashSet<_> = forgotten.map(|element| &*element.address).collect();
    let mut left = Vec::new();
    for node in resources_in(plan.get("planned_values")).filter(|node| is_managed(*node)) {
        let [address, r#type, provider] =
            ["address", "type", "provider_name"].map(|name| node.str_of(name).unwrap_or_default().into_owned());
        if !forgotten.contains(address.as_str()) {
            left.push(Resource { address, r#type, provider, ..Resource::default() });
        }
    }
    left.sort_by(|a, b| code_unit_order(&a.address, &b.address));
    left.dedup();
    left
}

#[derive(Default)]
pub struct StateFacts {
    /// The address of each managed resource.
    pub resources: Vec<String>,
    pub objects: Vec<CloudObject>,
    pub outputs: Outputs,
}

impl StateFacts {
    /// From `state pull` or a state file. Where there is no state yet, that is empty.
    pub fn of_state(bytes: Vec<u8>) -> Result<Self> {
        with_document(bytes, |state| {
            let is_managed = |resource: &Node<'_>| resource.get("mode").is_some_and(|mode| mode.is_text("managed"));
            let address = |resource: Node<'_>| {
                ["module", "type", "name"].iter().filter_map(|part| resource.str_of(part)).collect::<Vec<_>>().join(".")
            };
            let is_readable = state.get("resources").is_some() || state.members().next().is_none();
            let mut objects = Vec::new();
            for resource in state.items_of("resources").filter(is_managed) {
                let r#type = resource.str_of("type").unwrap_or_default();
                let values = resource.items_of("instances").filter_map(|instance| instance.get("attributes"));
                objects.extend(
                    values.map(|values| CloudObject::new(address(resource), &r#type, values, None, &|_| false)),
                );
            }
            is_readable.then(|| Self {
                objects,
                resources: state.items_of("resources").filter(is_managed).map(address).collect(),
                outputs: state.get("outputs").map(Outputs::of_state).unwrap_or_default(),
            })
        })
    }

    /// From `output -json`.
    pub fn of_outputs(bytes: Vec<u8>) -> Result<Self> {
        with_document(bytes, |outputs| Some(Self { outputs: Outputs::of_state(outputs), ..Self::default() }))
    }

    pub fn is_empty(&self) -> bool {
        self.resources.is_empty() && self.outputs.is_empty()
    }
}

fn with_document<T>(bytes: Vec<u8>, read: impl FnOnce(Node<'_>) -> Option<T>) -> Result<T> {
    let text = String::from_utf8_lossy(&bytes);
    let text = if text.trim().is_empty() { "{}" } else { crate::output::json_in(&text) };
    let index = Index::new(text).ok().filter(|index| index.root(text).kind() == Kind::Object);
    index.and_then(|index| read(index.root(text))).ok_or_else(|| Error::input("it is encrypted, or is not a state"))
}
