//! What the derived documents take from one report.

mod edges;
mod roots;
mod row;

use std::collections::BTreeSet;

use terragucci_model::schema::store::{
    ChangeRow, Mark, RootEdges, RootInventory, RootList, RootRuns, RootStates, Row, RunView, StateVersion,
};
use terragucci_model::schema::{Outcome, Report, Root, Stage, Wave};

pub(crate) use self::roots::tells_of_roots;
use crate::outcome::applied_wave;
use crate::run_view;

pub struct RunFacts {
    pub row: Row,
    pub(crate) inventory: Vec<RootInventory>,
    pub(crate) changes: Vec<ChangeRow>,
    pub(crate) states: Vec<RootStates>,
    pub(crate) edges: Vec<RootEdges>,
    pub(crate) roots: Vec<RootRuns>,
    pub(crate) due: Option<RootList>,
    /// Every root that the repository had, if the run knew them all.
    pub(crate) repository: Option<RootList>,
    pub view: Option<RunView>,
}

impl RunFacts {
    /// `path` is the run's folder within its project's. `view` is the `wave.json` beside the report.
    pub fn new(report: &Report, path: &str, view: Option<RunView>) -> Self {
        let row = row::of_report(report, path);
        let wave = applied_wave(report);
        let applied: &[Root] = if row.stage == Stage::Apply && row.source.is_none() { &report.roots } else { &[] };
        let mut view = wave.map(|_| run_view::of_report(report, &row, view));
        let (mark, due) = (mark(&row), view.as_mut().and_then(|view| view.due.take()));
        Self {
            inventory: applied.iter().filter_map(|root| inventory(root, &row)).collect(),
            changes: applied.iter().flat_map(|root| changes(root, wave, report, &row)).collect(),
            states: applied.iter().filter_map(|root| states(root, &row)).collect(),
            edges: edges::of_report(report, &row, &mark),
            roots: roots::of_report(report, &row, &mark, due.as_ref()),
            due,
            repository: view.as_ref().filter(|view| view.is_whole).map(|view| root_list(view, &row)),
            view,
            row,
        }
    }
}

fn inventory(root: &Root, run: &Row) -> Option<RootInventory> {
    Some(RootInventory {
        resources: root.resources.clone()?,
        root: root.path.clone(),
        commit: run.commit.clone(),
        finished: run.finished.clone(),
        wave: run.wave,
        path: run.path.clone(),
        ..RootInventory::default()
    })
}

pub(crate) fn mark(row: &Row) -> Mark {
    Mark {
        stage: row.stage.clone(),
        commit: row.commit.clone(),
        finished: row.finished.clone(),
        wave: row.wave,
        path: row.path.clone(),
        pull_request: row.pull_request.clone(),
        ..Mark::default()
    }
}

fn changes(root: &Root, wave: Option<&Wave>, report: &Report, run: &Row) -> Vec<ChangeRow> {
    let row = |address: &String, r#type: &String| ChangeRow {
        address: address.clone(),
        r#type: r#type.clone(),
        root: root.path.clone(),
        commit: run.commit.clone(),
        wave: run.wave,
        finished: run.finished.clone(),
        path: run.path.clone(),
        plan_digest: root.plan_digest.clone(),
        set_digest: wave.and_then(|wave| wave.set_digest.clone()),
        pull_request: run.pull_request.clone(),
        author: run.author.clone(),
        started_by: report.run.started_by.clone(),
        reached_by: root.reached_by.clone(),
        ..ChangeRow::default()
    };
    let applied = root.applied_changes.iter().flatten().map(|change| ChangeRow {
        actions: change.actions.clone(),
        attributes: change.attributes.clone(),
        previous_address: change.previous_address.clone(),
        record_versions: change.record_versions.clone(),
        ..row(&change.address, &change.r#type)
    });
    let failed = root.changes.iter().filter(|it| matches!(it.outcome, Some(Outcome::Failed | Outcome::Interrupted)));
    let failed = failed.map(|it| ChangeRow { failed: Some(it.action.clone()), ..row(&it.address, &it.r#type) });
    applied.chain(failed).collect()
}

fn states(root: &Root, run: &Row) -> Option<RootStates> {
    let state = root.state.clone()?;
    let version = state.version_id.map(|version_id| StateVersion {
        version_id,
        commit: run.commit.clone(),
        finished: run.finished.clone(),
        wave: run.wave,
        path: run.path.clone(),
        ..StateVersion::default()
    });
    Some(RootStates {
        root: root.path.clone(),
        backend: state.backend,
        location: state.location,
        versioning: state.versioning,
        note: state.note,
        checked: run.finished.clone(),
        versions: Vec::from_iter(version),
        ..RootStates::default()
    })
}

fn root_list(view: &RunView, run: &Row) -> RootList {
    let roots: BTreeSet<_> = view.roots.iter().map(|root| root.root.clone()).collect();
    RootList { finished: run.finished.clone(), roots: roots.into_iter().collect(), ..RootList::default() }
}
