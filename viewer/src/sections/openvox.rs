//! The sections of a report on OpenVox or Puppet runs.

use terragucci_model::schema::{HostRun, Outcome, Root};
use terragucci_model::text::grouped_digits;
use terragucci_view::openvox::declared_at;
use yew::prelude::*;

use super::timings::{bars, duration};
use crate::model::Model;
use crate::widgets::{Cell, facts, table};

fn outcome(outcome: &Outcome) -> Cell {
    let kind = match outcome {
        Outcome::Applied => "create",
        Outcome::Failed => "destroy",
        _ => "near",
    };
    Cell::Badge(kind, outcome.to_string())
}

pub fn events(model: &Model) -> Html {
    let all = model.report().roots.len().max(1) as f64;
    let rows = model.report().openvox.iter().flat_map(|fleet| &fleet.events).map(|events| {
        let hosts = Cell::Bar(events.hosts as f64 / all, grouped_digits(events.hosts));
        let place = Cell::code(declared_at(events).as_ref());
        vec![
            Cell::code(events.class.as_ref()),
            Cell::Code(events.address.clone()),
            outcome(&events.outcome),
            hosts,
            place,
        ]
    });
    table(model, "Resources with events", &["Class", "Resource", "Outcome", "Hosts", "Declared at"], rows.collect())
}

pub fn times(model: &Model) -> Html {
    let spent = model.report().openvox.iter().flat_map(|fleet| &fleet.times);
    let spent = spent.map(|time| (vec![Cell::Code(time.name.clone())], time.seconds * 1000.0)).collect();
    let hosts = model.report().roots.iter().filter_map(|root| Some((root, root.openvox.as_ref()?.seconds? * 1000.0)));
    let mut hosts: Vec<_> = hosts.collect();
    hosts.sort_by_key(|(_, ms)| std::cmp::Reverse(*ms as usize));
    let hosts = hosts.into_iter().take(10).map(|(root, ms)| (vec![Cell::Unit(root.path.clone())], ms)).collect();
    let tables = [
        bars(model, "Phases and resource types, over all hosts", &["What"], spent),
        bars(model, "Slowest hosts", &["Host"], hosts),
    ];
    tables.into_iter().collect()
}

pub fn of_host(model: &Model, root: &Root, run: &HostRun) -> Html {
    let places = root.changes.iter().filter_map(|change| {
        let declared = change.openvox.as_ref()?;
        Some(format!("{}: {}:{}", change.address, declared.file.as_ref()?, declared.line.unwrap_or(0)))
    });
    let earlier =
        (run.earlier_runs > 0).then(|| format!("{}, of which {} add their changes", run.earlier_runs, run.merged_runs));
    let rows = vec![
        ("Outcome", Cell::Text(run.outcome.phrase().into())),
        ("Started", Cell::text(run.time.as_ref())),
        ("Took", Cell::text(run.seconds.map(|seconds| duration(seconds * 1000.0)))),
        ("Resources", Cell::text(Some(run.resources.total))),
        ("Environment", Cell::code(run.environment.as_ref())),
        ("Code version", Cell::code(run.configuration_version.as_ref())),
        ("Server", Cell::code(run.server_used.as_ref())),
        ("Transaction", Cell::code(run.transaction_uuid.as_ref())),
        ("Earlier runs", Cell::text(earlier)),
        ("Declared at", Cell::lines(&places.take(50).collect::<Vec<_>>())),
    ];
    facts(model, rows)
}
