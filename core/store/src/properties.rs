//! What every merge promises: the order of the runs does not matter, merging a run again changes nothing, and fields
//! that a newer version wrote survive. Each is tried below the caps and past them.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use terragucci_model::schema::{AppliedChange, Read, Report, Resource, Root, Stage, State, Wave, WaveState};

use crate::derived::{MAX_CHANGES, MAX_VERSIONS};
use crate::index::MAX_ROWS;
use crate::run_view::MAX_SPANS;
use crate::*;

const ROOTS: [&str; 3] = ["app", "db", "network"];
const NEW_FIELD: &str = "from_a_newer_version";

/// The choices that make one run.
#[derive(Debug, Clone)]
struct Spec {
    stage: Stage,
    commit: u8,
    wave: u32,
    /// Which of [`ROOTS`] it covers.
    covers: [bool; 3],
    /// How many resources change in each root.
    changes: usize,
    /// Whether its roots are all that the repository has.
    is_whole: bool,
}

fn specs(stages: Vec<Stage>, count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Spec>> {
    let parts = (proptest::sample::select(stages), 0..3_u8, 1..3_u32, any::<[bool; 3]>(), 0..3_usize, any::<bool>());
    let spec = parts.prop_map(|(stage, commit, wave, covers, changes, is_whole)| Spec {
        stage,
        commit,
        wave,
        covers,
        changes,
        is_whole,
    });
    vec(spec, count)
}

/// Runs, and an order of them in which to upload.
fn shuffled(specs: impl Strategy<Value = Vec<Spec>>) -> impl Strategy<Value = (Vec<Spec>, Vec<usize>)> {
    specs.prop_flat_map(|specs| {
        let order = Vec::from_iter(0..specs.len());
        (Just(specs), Just(order).prop_shuffle())
    })
}

fn root(position: usize, spec: &Spec, run: usize) -> Root {
    let addresses = || (0..spec.changes).map(|number| format!("null_resource.r{number}"));
    // Among the first runs, two in a row see the same version. Later ones do not, because for the newest version that
    // the cap cuts, `left_out.newest` may be the time of either run.
    let version = if run < 12 { run / 2 } else { run };
    let reads = ROOTS.get(position + 1).map(|upstream| Read { upstream: (*upstream).into(), ..Read::default() });
    Root {
        path: ROOTS[position].into(),
        reads: Vec::from_iter(reads),
        resources: Some(addresses().map(|address| Resource { address, ..Resource::default() }).collect()),
        applied_changes: Some(
            addresses().map(|address| AppliedChange { address, ..AppliedChange::default() }).collect(),
        ),

        state: Some(State { version_id: Some(format!("v{version}")), ..State::default() }),
        ..Root::default()
    }
}

/// Each run ends an hour after the one before it.
fn facts(number: usize, spec: &Spec) -> RunFacts {
    let finished = time::text(Timestamp::constant(1_790_000_000, 0) + SignedDuration::from_hours(number as i64));
    let mut report = Report::default();
    report.run.project = "example.com/infra".into();
    report.run.commit = format!("c{}", spec.commit);
    report.run.stage = spec.stage.clone();
    report.run.finished.clone_from(&finished);
    report.roots = (0..ROOTS.len()).filter(|at| spec.covers[*at]).map(|at| root(at, spec, number)).collect();
    if spec.stage == Stage::Apply {
        report.run.wave = Some(spec.wave);
        report.waves = vec![Wave { number: spec.wave, state: Some(WaveState::Applied), ..Wave::default() }];
    }
    let path = keys::run_path(&report.run).unwrap();
    let mut view = RunFacts::new(&report, &path, None).view;
    if let Some(view) = &mut view {
        view.is_whole = spec.is_whole;
        for wave in &mut view.waves {
            wave.spans = vec![PhaseSpan { phase: Phase::Apply, start: finished.clone(), ..PhaseSpan::default() }];
        }
    }
    let mut facts = RunFacts::new(&report, &path, view);
    if spec.stage == Stage::Drift && spec.changes > 0 {
        facts.row.drifted_roots = report.roots.iter().map(|root| root.path.clone()).collect();
        facts.row.changed = Some(report.roots.len() as u64);
    }
    facts
}

fn all_facts(specs: &[Spec]) -> Vec<RunFacts> {
    specs.iter().enumerate().map(|(number, spec)| facts(number, spec)).collect()
}

/// Adds [`NEW_FIELD`] to a document and to each entry of its lists.
fn with_new_fields<D: Document>(document: &D) -> D {
    let mut json = serde_json::to_value(document).unwrap();
    for entry in json.as_object_mut().unwrap().values_mut().filter_map(Value::as_array_mut).flatten() {
        if entry.is_object() {
            entry[NEW_FIELD] = json!([1]);
        }
    }
    json[NEW_FIELD] = json!({"a": 1});
    D::parse(&json.to_string()).unwrap()
}

/// Checks the three promises, and returns the document of all runs. `order` is uploaded `batch` runs at a time.
fn check<D: Document + Clone>(
    runs: &[RunFacts],
    order: &[usize],
    batch: usize,
    add: impl Fn(&mut D, &[&RunFacts]),
) -> D {
    let all: Vec<_> = runs.iter().collect();
    let reordered: Vec<_> = order.iter().map(|at| &runs[*at]).collect();
    let mut expected = D::empty();
    add(&mut expected, &all);
    let expected_json = expected.to_json();

    let mut document = D::empty();
    for batch in reordered.chunks(batch) {
        add(&mut document, batch);
    }
    assert_eq!(document.to_json(), expected_json, "{} depends on the order", D::FILE);

    add(&mut document, &reordered[..reordered.len().div_ceil(2)]);
    assert_eq!(document.to_json(), expected_json, "{} changes when a run is merged again", D::FILE);

    let mut extended = with_new_fields(&expected);
    let extended_json = extended.to_json();
    assert!(extended_json.contains(NEW_FIELD));
    add(&mut extended, &reordered);
    assert_eq!(extended.to_json(), extended_json, "{} loses unknown fields", D::FILE);
    expected
}

fn add_to_index(index: &mut RunIndex, runs: &[&RunFacts]) {
    index::add_runs(index, runs.iter().map(|run| run.row.clone()));
}

fn add_to_view(view: &mut RunView, runs: &[&RunFacts]) {
    for new in runs.iter().filter_map(|run| run.view.as_ref()).filter(|view| view.commit == "c0") {
        merge_view(view, new);
    }
}

fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1361),
        failure_persistence: None,
        max_shrink_time: 5000,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn every_merge_keeps_its_promises(
        (specs, order) in shuffled(specs(vec![Stage::Plan, Stage::Drift, Stage::Apply, Stage::Apply], 1..12)),
        batch in 1..4_usize,
    ) {
        let runs = all_facts(&specs);
        prop_assert_eq!(check(&runs, &order, batch, add_to_index).reports.len(), runs.len());
        check(&runs, &order, batch, Inventory::add);
        check(&runs, &order, batch, Changes::add);
        check(&runs, &order, batch, States::add);
        check(&runs, &order, batch, Edges::add);
        check(&runs, &order, batch, add_to_view);
        check(&runs, &order, batch, Roots::add);
    }

    #[test]
    fn a_root_keeps_its_unknown_fields_when_a_later_run_replaces_it(specs in specs(vec![Stage::Apply], 2..8)) {
        let specs: Vec<_> = specs.into_iter().map(|spec| Spec { covers: [true; 3], ..spec }).collect();
        let runs = all_facts(&specs);
        let mut inventory = Inventory::empty();
        inventory.add(&[&runs[0]]);
        let mut inventory = with_new_fields(&inventory);
        inventory.add(&Vec::from_iter(&runs[1..]));
        prop_assert!(inventory.roots.iter().all(|root| root.finished == runs[runs.len() - 1].row.finished));
        prop_assert_eq!(inventory.to_json().matches(NEW_FIELD).count(), 1 + ROOTS.len());
    }
}

proptest! {
    #![proptest_config(config(3))]

    #[test]
    fn state_versions_and_spans_keep_the_promises_past_their_caps((specs, order) in shuffled(specs(vec![Stage::Apply], 50..60))) {
        let specs: Vec<_> = specs.into_iter().map(|spec| Spec { commit: 0, wave: 1, covers: [true; 3], ..spec }).collect();
        let runs = all_facts(&specs);
        let states = check(&runs, &order, 1, States::add);
        prop_assert!(states.roots.iter().all(|root| root.versions.len() == MAX_VERSIONS && root.left_out.is_some()));
        let view = check(&runs, &order, 1, add_to_view);
        prop_assert!(view.waves[0].spans.len() == MAX_SPANS && view.waves[0].spans_left_out);
    }

    /// Drift checks are left out: one that arrives after the cap has cut its neighbours cannot be placed among them.
    #[test]
    fn an_index_keeps_the_promises_past_its_cap_and_loses_no_row(
        (specs, order) in shuffled(specs(vec![Stage::Plan, Stage::Apply], MAX_ROWS + 20..MAX_ROWS + 60)),
    ) {
        let runs = all_facts(&specs);
        prop_assert!(check(&runs, &order, 50, add_to_index).left_out.is_some());

        let mut index = RunIndex::empty();
        let mut archives = BTreeMap::<_, RunIndex>::new();
        for batch in order.chunks(50) {
            for (day, rows) in index::add_runs(&mut index, batch.iter().map(|at| runs[*at].row.clone())) {
                index::add_rows(archives.entry(day).or_default(), rows);
            }
        }
        let archived: usize = archives.values().map(|archive| archive.reports.len()).sum();
        prop_assert_eq!(index.reports.len() + archived, runs.len());
    }
}

proptest! {
    #![proptest_config(config(1))]

    #[test]
    fn changes_keep_the_promises_past_their_cap((specs, order) in shuffled(specs(vec![Stage::Apply], 4..5))) {
        let large = |spec| Spec { covers: [true; 3], changes: MAX_CHANGES / 11, ..spec };
        let runs = all_facts(&Vec::from_iter(specs.into_iter().map(large)));
        let changes = check(&runs, &order, 2, Changes::add);
        prop_assert!(changes.changes.len() == MAX_CHANGES && changes.left_out.is_some());
    }
}
