//! What an apply would do, or waive, that no plan shows. An approval is held to these too.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use terragucci_core::digest::Digests;
use terragucci_model::json::push_quoted;
use terragucci_model::schema::StepStatus;

use crate::report::{Attempt, Repository};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ApprovalContext {
    /// By root: the digest of where its state is, and of its provisioners.
    pub contexts: BTreeMap<String, String>,
    /// Each root and step that failed, and asks for an approval.
    pub holds: BTreeSet<(String, String)>,
}

impl ApprovalContext {
    /// `location` says where a root's state is. `scrub` redacts a step's name.
    pub fn new(
        repository: &Repository,
        attempts: &[Attempt],
        location: &dyn Fn(&str) -> Option<String>,
        scrub: &dyn Fn(&str) -> String,
        digests: &Digests,
    ) -> Self {
        let context = |root: &Attempt| {
            // A plan has only the constants of a provisioner, and the checkout has only the local modules.
            let folders =
                repository.graph.roots.get(&root.path).into_iter().flat_map(|node| &node.modules).chain([&root.path]);
            let written =
                folders.filter_map(|folder| repository.modules.get(folder)).flat_map(|module| &module.provisioners);
            let planned = root.facts.iter().flat_map(|facts| &facts.provisioners);
            let mut hasher = digests.start("terragucci-context");
            hasher.list(location(&root.path).iter().chain(written).chain(planned), |text, out| {
                push_quoted(out, text);
                Some(())
            });
            (root.path.clone(), hasher.finish())
        };
        let steps = attempts.iter().flat_map(|root| root.steps.iter().map(move |step| (root, step)));
        let holds = steps
            .filter(|(_, step)| step.status == StepStatus::Approval)
            .map(|(root, step)| (root.path.clone(), scrub(&step.name)));
        Self { contexts: attempts.iter().map(context).collect(), holds: holds.collect() }
    }

    pub fn held_roots(&self) -> Vec<String> {
        self.holds.iter().map(|(root, _)| root.clone()).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
