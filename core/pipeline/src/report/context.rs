//! The approval context of a wave, from its code and from what planning it gave.

use terragucci_core::digest::Digests;
use terragucci_model::json::push_quoted;
use terragucci_model::schema::StepStatus;

use super::Attempt;
use crate::Repository;
use crate::gate::ApprovalContext;
use crate::ledger::ShownContext;

/// `location` says where a root's state is kept. `scrub` redacts a text.
pub fn approval_context(
    repository: &Repository,
    attempts: &[Attempt],
    location: &dyn Fn(&str) -> Option<String>,
    scrub: &dyn Fn(&str) -> String,
    digests: &Digests,
) -> ApprovalContext {
    let mut context = ApprovalContext::default();
    for root in attempts {
        // The exact digest has a provisioner's constants, and only the code has its expressions.
        let modules = repository.graph.roots.get(&root.path).into_iter().flat_map(|node| &node.modules);
        let modules = modules
            .map(String::as_str)
            .chain([repository.folder(&root.path)])
            .filter_map(|folder| repository.modules.get(folder));
        let written = modules.flat_map(|module| &module.provisioners);
        // A module from elsewhere has no code in the checkout, so its provisioners are shown as the plan has them.
        let is_unwritten = |(block, _): &&(String, String)| {
            !written.clone().any(|text| text.split_once(' ').is_some_and(|(own, _)| block.ends_with(own)))
        };
        let planned = root.facts.iter().flat_map(|facts| &facts.provisioners).filter(is_unwritten);
        let provisioners =
            written.clone().cloned().chain(planned.map(|(block, json)| format!("{block} provisioners {json}")));
        let shown = ShownContext {
            state: scrub(&location(&root.path).unwrap_or_default()),
            provisioners: provisioners.map(|text| scrub(text.trim())).collect(),
        };
        context.shown.insert(root.path.clone(), shown);

        let mut hasher = digests.start("terragucci-context");
        let texts = Vec::from_iter(location(&root.path).into_iter().chain(written.cloned()));
        hasher.list(&texts, |text, out| push_quoted(out, text));
        // The ledger shows these texts without their secrets, so a quick digest of them would confirm a guess.
        let has_secret = texts.iter().any(|text| scrub(text) != *text);
        let digest = if has_secret { digests.publishable(hasher.finish(), &root.path) } else { hasher.finish() };
        context.contexts.insert(root.path.clone(), digest);
        for step in root.steps.iter().filter(|step| step.status == StepStatus::Approval) {
            context.holds.insert((root.path.clone(), scrub(&step.name)));
        }
    }
    context
}
