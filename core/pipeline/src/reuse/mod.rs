//! When an earlier plan of a root may stand for a new one.

mod variables;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::pins::{is_fixed_source, release};
use crate::{PlanFacts, Repository};

pub use self::variables::variable_input;

/// A hash of each thing that a plan was made from, under the words for that thing.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct PlanInputs(BTreeMap<String, String>);

impl PlanInputs {
    /// Adds a part to an input.
    pub fn add(&mut self, name: impl Into<String>, part: impl AsRef<[u8]>) {
        let hash = self.0.entry(name.into()).or_default();
        *hash = base16ct::lower::encode_string(&Sha256::new().chain_update(&hash).chain_update(part).finalize());
    }

    /// The first of these inputs that `other` lacks, or has otherwise.
    pub fn first_not_in<'a>(&'a self, other: &Self) -> Option<&'a str> {
        self.0.iter().find(|(name, hash)| other.0.get(*name) != Some(hash)).map(|(name, _)| name.as_str())
    }

    pub fn first_difference<'a>(&'a self, other: &'a Self) -> Option<&'a str> {
        self.first_not_in(other).or_else(|| other.first_not_in(self))
    }
}

/// Adds what the config and the job's `variables` give one root to the `inputs` that all roots have.
pub fn given_inputs(
    mut inputs: PlanInputs,
    repository: &Repository,
    name: &str,
    variables: &[(String, String)],
) -> PlanInputs {
    if let Some(root) = repository.plain.get(name) {
        let setup = &root.setup;
        let given = (&root.workspace, &setup.var_files, &setup.vars, &setup.backend_files, &setup.backend_values);
        inputs.add("its layout", format!("{given:?} {:?}", setup.env));
    }
    let unit = repository.units.get(name);
    if let Some(rendered) = unit.and_then(|unit| unit.rendered.as_ref()) {
        inputs.add("what Terragrunt gives it", format!("{:?} {:?}", rendered.source, rendered.input_texts));
    }
    // Terragrunt's `get_env` can take any variable.
    let is_named = |name: &String| unit.is_some_and(|unit| unit.written_texts.iter().any(|(_, text)| text == name));
    for (name, value) in variables.iter().filter(|(name, _)| is_named(name)) {
        inputs.add(format!("the variable {name}"), value);
    }
    inputs
}

/// Why it cannot be known from a root's code that its plan would come out the same again.
pub fn unknown_in_code(repository: &Repository, name: &str) -> Option<&'static str> {
    let node = &repository.graph.roots[name];
    let source = repository.units.get(name).and_then(|unit| unit.rendered.as_ref());
    if node.fault.is_some() || (repository.units.contains_key(name) && source.is_none()) {
        Some("what it is made of is not wholly known")
    } else if !node.path_ends.is_empty() {
        Some("it reads a file whose path is not known")
    } else if node.is_deleted {
        Some("its code is deleted")
    } else if source.and_then(|unit| unit.source.as_deref()).is_some_and(|source| !is_fixed_source(source, None)) {
        Some("its source is not pinned")
    } else {
        None
    }
}

/// The same, from what only a plan shows. `locked` has the providers in the root's lock file, each with its version.
pub fn unknown_in_plan(repository: &Repository, name: &str, facts: &PlanFacts, locked: &[String]) -> Option<String> {
    let links = &repository.graph.roots[name].reads;
    let is_locked = |provider: &str| locked.iter().any(|it| it.rsplit_once('/').is_some_and(|(it, _)| it == provider));
    let is_exact = |constraint: &String| constraint.split(',').any(|part| release(part.trim()).is_some());
    let floats = |(provider, constraints): &(&String, &Vec<String>)| {
        !provider.contains("/builtin/") && !is_locked(provider) && !constraints.iter().any(is_exact)
    };
    if let Some(module) = &facts.fetched.unpinned_module {
        Some(format!("the module {module} is not pinned"))
    } else if let Some((provider, _)) = facts.fetched.providers.iter().find(floats) {
        Some(format!("no lock file pins the provider {provider}"))
    } else if facts.fetched.providers.keys().any(|provider| provider.ends_with("/external")) {
        Some("it runs an external program".into())
    } else if facts.state_reads.iter().any(|read| links.iter().all(|link| link.label != read.label)) {
        Some("it reads a state that is of no root here".into())
    } else {
        None
    }
}
