//! The waves of a stage's report.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::digest::{Digests, SecretDigests};
use terragucci_core::waves::{apply_wave, plan_wave};
use terragucci_model::schema::{Report, Root, StepStatus, Wave};

use super::RunResults;
use crate::Repository;
use crate::checks::cost::wave_cost;
use crate::graph::Graph;

/// The paths of the roots in each wave. A preview is in no wave, and neither is a root that the change deletes.
pub(super) fn members<'a>(graph: &Graph, roots: impl Iterator<Item = &'a Root>) -> BTreeMap<u32, Vec<String>> {
    let mut members = BTreeMap::<_, Vec<_>>::new();
    for root in roots.filter(|root| !root.is_provisional()) {
        if let Some(node) = graph.roots.get(&root.path).filter(|node| !node.is_never_applied) {
            members.entry(node.wave).or_default().push(root.path.clone());
        }
    }
    members
}

pub(super) fn waves(
    repository: &Repository,
    report: &Report,
    results: &RunResults,
    digests: &Digests,
    secrets: &SecretDigests,
) -> Vec<Wave> {
    let graph = &repository.graph;
    let settings = &repository.settings;
    let numbers = |paths: &mut dyn Iterator<Item = &str>| {
        Vec::from_iter(paths.filter_map(|path| Some(graph.roots.get(path)?.wave)).collect::<BTreeSet<_>>())
    };
    let wave = |(number, paths): (u32, Vec<String>)| {
        let roots: Vec<_> = paths.iter().filter_map(|path| report.root(path)).collect();
        let is_holding = |root: &&&Root| root.steps.iter().any(|step| step.status == StepStatus::Approval);
        let unsettled = roots
            .iter()
            .flat_map(|root| &root.reads)
            .filter(|read| !read.unknown.is_empty())
            .map(|read| &read.upstream);
        // The apply plans a deferred root too, so a review of the others alone cannot stand for the wave.
        let deferred =
            results.deferred.iter().filter(|root| graph.roots.get(&root.unit).is_some_and(|node| node.wave == number));
        let mut wave = Wave {
            number,
            held_by_steps: roots.iter().filter(is_holding).map(|root| root.path.clone()).collect(),
            cost: settings.cost.as_ref().map(|cost| wave_cost(&paths, &results.estimates, cost)),
            reads: numbers(
                &mut paths.iter().filter_map(|path| graph.roots.get(path)).flat_map(|node| node.upstreams()),
            ),
            replans_after: numbers(&mut unsettled.chain(deferred.flat_map(|root| &root.after)).map(String::as_str)),
            roots: paths,
            ..Wave::default()
        };
        if repository.mode.applies() {
            apply_wave(&mut wave, report, digests, secrets)
        } else {
            plan_wave(&mut wave, report, &settings.config.gate, digests, secrets)
        }
        wave
    };
    members(graph, report.roots.iter()).into_iter().map(wave).collect()
}
