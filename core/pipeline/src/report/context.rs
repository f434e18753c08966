//! The approval context of a wave, from its code and from what planning it gave.

use terragucci_core::digest::Digests;
use terragucci_model::json::push_quoted;
use terragucci_model::schema::StepStatus;

use super::Attempt;
use crate::Repository;
use crate::gate::ApprovalContext;

/// `location` says where a root's state is kept. `scrub` redacts a step's name.
pub fn approval_context(
    repository: &Repository,
    attempts: &[Attempt],
    location: &dyn Fn(&str) -> Option<String>,
    scrub: &dyn Fn(&str) -> String,
    digests: &Digests,
) -> ApprovalContext {
    let mut context = ApprovalContext::default();
    for root in attempts {
        // Neither source has all of the provisioners: a plan has only their constants, and the checkout has only the
        // local modules.
        let modules = repository.graph.roots.get(&root.path).into_iter().flat_map(|node| &node.modules);
        let modules = modules.chain([&root.path]).filter_map(|folder| repository.modules.get(folder));
        let written = modules.flat_map(|module| &module.provisioners);
        let planned = root.facts.iter().flat_map(|facts| &facts.provisioners);
        let mut hasher = digests.start("terragucci-context");
        hasher.list(location(&root.path).iter().chain(written).chain(planned), |text, out| {
            push_quoted(out, text);
            Some(())
        });
        context.contexts.insert(root.path.clone(), hasher.finish());
        for step in root.steps.iter().filter(|step| step.status == StepStatus::Approval) {
            context.holds.insert((root.path.clone(), scrub(&step.name)));
        }
    }
    context
}
