//! Matching the units of Terragrunt's run report to the plans that were found.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use terragucci_model::schema::{MockRead, MockReason};

use super::layout::{ChangeSource, Job};
use crate::input::{Input, Origin, joined};
use crate::terraform::terragrunt::{RunLog, RunReport};

/// Every way to split a path into a folder and a rest.
fn splits(path: &str) -> impl Iterator<Item = (&str, &str)> {
    let inner = path.match_indices('/').map(|(at, _)| (&path[..at], &path[at + 1..]));
    std::iter::once((".", path)).chain(inner).chain([(path, ".")])
}

/// Gives each unit a root. Its path is the unit's name under the report's folder, without the folder of `--json-out-dir`.
pub(super) fn add_units(jobs: &mut BTreeMap<String, Job>, reports: Vec<(&Input, RunReport)>) {
    for (input, report) in reports {
        let home = if input.origin == Origin::Found { input.folder.as_str() } else { "." };
        let plans = plans_folder(jobs, home, &report);
        for unit in report.units {
            let (found_at, mut path) = (joined(&plans, &unit.name), joined(home, &unit.name));
            let job = jobs.remove(&found_at);
            if jobs.contains_key(&path) {
                path = found_at;
            }
            let job = job.unwrap_or_else(|| Job::new(String::new(), ChangeSource::Missing, None));
            jobs.insert(path.clone(), Job { path, unit: Some(unit), ..job });
        }
    }
}

/// The folder under which most of a report's units have a plan.
fn plans_folder(jobs: &BTreeMap<String, Job>, home: &str, report: &RunReport) -> String {
    let names: HashSet<_> = report.units.iter().map(|unit| unit.name.as_str()).collect();
    let prefix = if home == "." { String::new() } else { format!("{home}/") };
    let inside = jobs.range(prefix.clone()..).take_while(|(path, _)| path.starts_with(&prefix));
    let mut matches = HashMap::<&str, usize>::default();
    for (path, _) in inside.filter(|(_, job)| job.unit.is_none()) {
        for (folder, _) in splits(path).filter(|(_, rest)| names.contains(rest)) {
            *matches.entry(folder).or_default() += 1;
        }
    }
    let best = matches.into_iter().min_by_key(|&(folder, count)| (std::cmp::Reverse(count), folder.len(), folder));
    best.map_or(home, |(folder, _)| folder).to_owned()
}

/// The reads of mock outputs that the logs warn of. A log gives a unit's folder, which ends in the unit's name.
pub(super) fn mock_reads(jobs: &BTreeMap<String, Job>, logs: &[(&Input, RunLog)]) -> Vec<MockRead> {
    let mut reads = Vec::new();
    for (input, log) in logs {
        let home = if input.origin == Origin::Found { input.folder.as_str() } else { "." };
        let root =
            |folder: &str| splits(folder).map(|(_, rest)| joined(home, rest)).find(|path| jobs.contains_key(path));
        reads.extend(log.mock_reads.iter().filter_map(|(unit, upstream)| Some((root(unit)?, root(upstream)?))));
    }
    reads.sort();
    reads.dedup();
    let read = |(unit, upstream): (String, String)| {
        // The log does not give the label of the `dependency` block, so the dependency's path is used.
        MockRead { unit, dependency: upstream.clone(), upstream, reason: MockReason::NoOutputs, ..MockRead::default() }
    };
    reads.into_iter().map(read).collect()
}
