//! What waits, what has drifted, what failed and what is managed, over all projects.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::schema::{Resource, Stage};
use terragucci_pipeline::time::{instant, seconds_between, time_text};

use super::history::resource_id;
use super::*;
use crate::edges::EdgeStatuses;
use crate::index::DriftCheck;

const RECENT: usize = 20;

pub(super) fn estate(all: &[ProjectDocuments], now: i64) -> Estate {
    let projects: Vec<_> = all.iter().map(|documents| project(documents, now)).collect();
    let sum = |count: fn(&Project) -> u64| projects.iter().map(count).fold(0, u64::saturating_add);
    let totals = EstateTotals {
        projects: projects.len() as u64,
        waiting: sum(|project| project.waiting.len() as u64),
        drifted_projects: sum(|project| u64::from(project.drifted > 0)),
        drifted_roots: sum(|project| project.drifted),
        failed_roots: sum(|project| project.failed),
        unreadable: sum(|project| u64::from(project.status == ProjectStatus::Error)),
        overridden_roots: sum(|project| project.overridden),
        ephemeral: sum(|project| project.ephemeral.len() as u64),
        resources: projects
            .iter()
            .filter_map(|project| Some(project.inventory.as_ref()?.resources))
            .reduce(u64::saturating_add),
        ..EstateTotals::default()
    };
    let mut recent: Vec<_> = all.iter().flat_map(|own| own.rows().take(RECENT).map(move |row| (row, own))).collect();
    recent.sort_by_cached_key(|(row, _)| (Reverse(instant(&row.finished)), &row.path));
    let recent = recent.into_iter().take(RECENT).map(|(row, own)| brief(row, own)).collect();
    Estate { generated: time_text(now), totals, projects, recent, graph: graph(all), ..Estate::empty() }
}

fn brief(row: &Row, own: &ProjectDocuments) -> BriefRun {
    row.brief(own.report(&row.path))
}

fn project(own: &ProjectDocuments, now: i64) -> Project {
    let newest = |stage| own.rows_of(stage).next();
    let [plan, drift, fleet] = [newest(Stage::Plan), newest(Stage::Drift), own.rows().find(|row| row.source.is_some())];
    let apply = own.applied_commit().map(|commit| {
        let (mut waves, mut decided) = (BTreeMap::new(), BTreeMap::new());
        for row in own.rows_of(Stage::Apply).filter(|row| row.commit == commit) {
            // A wave is applied whole or in shares, and its newest run says which.
            if *decided.entry(row.wave).or_insert(row.share.is_some()) == row.share.is_some() {
                waves.entry((row.wave, row.share)).or_insert_with(|| brief(row, own));
            }
        }
        AppliedCommit { commit: commit.into(), waves: waves.into_values().collect(), ..AppliedCommit::default() }
    });
    let (mut newest_runs, mut commits) = (BTreeSet::new(), BTreeMap::new());
    let latest = own.rows_of(Stage::Apply).filter(|row| {
        *commits.entry(row.wave).or_insert((&row.commit, row.share.is_some())) == (&row.commit, row.share.is_some())
            && newest_runs.insert((row.wave, row.share))
    });
    let is_left = |row: &&Row| {
        row.failed > Some(0) && own.applied_commit() != Some(&row.commit) && own.has_wave(row.wave.unwrap_or(1))
    };
    let still_failed: Vec<_> = latest.filter(is_left).map(|row| brief(row, own)).collect();
    let waves = || apply.iter().flat_map(|apply| &apply.waves);
    let failed = [plan, drift, fleet]
        .into_iter()
        .flatten()
        .map(|row| row.failed)
        .chain(waves().chain(&still_failed).map(|run| run.failed));
    let unchecked =
        drift.and_then(|row| row.drift_unchecked.as_ref()).map_or(0, |drift| drift.roots.len().max(1) as u64);
    let (waiting, superseded) = waiting(own, now);
    Project {
        project: own.project.clone(),
        status: match (&own.index, &own.error) {
            (Some(_), _) => ProjectStatus::Ok,
            (None, Some(_)) => ProjectStatus::Error,
            (None, None) => ProjectStatus::NoIndex,
        },
        error: own.error.clone(),
        index: own.link("index.html").filter(|_| own.index.is_some() || own.error.is_some()),
        plan: plan.map(|row| brief(row, own)),
        drift: drift.map(|row| brief(row, own)),
        fleet: fleet.map(|row| brief(row, own)),
        waiting,
        superseded,
        drifted: drift.and_then(|row| row.changed).unwrap_or(0).saturating_add(unchecked),
        drift_open: drift.and_then(Row::open_drift),
        failed: failed.flatten().fold(0, u64::saturating_add),
        overridden: waves().map(|run| run.overridden).fold(0, u64::saturating_add),
        apply,
        still_failed,
        inventory: inventory(own),
        states: own.states.roots.iter().map(|state| project_state(state, own)).collect(),
        edges: own.edges.statuses(&|path| own.report(path)),
        run_view: own.view.as_ref().map(|view| RunViewLink {
            commit: view.commit.clone(),
            updated: view.updated.clone(),
            page: own.link(&format!("{}/run.html", keys::view_folder(&view.commit))),
            ..RunViewLink::default()
        }),
        ephemeral: own.environments.environments.clone(),
        removed_roots: own.inventory.removed.iter().map(|it| (it.root.clone(), it.resources.len() as u64)).collect(),
        ..Project::default()
    }
}

/// A wave waits until it runs again, whatever other waves of later commits do. Those that a later commit ran are
/// listed apart: their changes are in its plans.
fn waiting(own: &ProjectDocuments, now: i64) -> (Vec<WaitingWave>, Vec<WaitingWave>) {
    let (mut waiting, mut superseded, mut runs, mut waves) = (Vec::new(), Vec::new(), BTreeSet::new(), BTreeSet::new());
    for row in own.rows_of(Stage::Apply).filter(|row| runs.insert((row.wave, &row.commit))) {
        let wave = row.wave.unwrap_or(1);
        let is_current = waves.insert(wave) && own.has_wave(wave);
        if row.approval == Some(RowApproval::Waiting) {
            let since = row.waiting_since.clone().unwrap_or(row.finished.clone());
            let (project, commit, report) = (own.project.clone(), row.commit.clone(), own.report(&row.path));
            let age_seconds = seconds_between(instant(&since), now);
            let list = if is_current { &mut waiting } else { &mut superseded };
            list.push(WaitingWave { project, wave, commit, since, age_seconds, report, ..WaitingWave::default() });
        }
    }
    waiting.sort_by_key(|wave| wave.wave);
    superseded.truncate(RECENT);
    (waiting, superseded)
}

fn inventory(own: &ProjectDocuments) -> Option<ProjectInventory> {
    let changed: foldhash::HashSet<_> = own.changes.changes.iter().map(|row| (&row.root, &row.address)).collect();
    let mut types = BTreeMap::<_, u64>::new();
    own.inventory
        .roots
        .iter()
        .flat_map(|root| &root.resources)
        .for_each(|it| *types.entry(&it.r#type).or_default() += 1);
    let mut types: Vec<_> = types
        .into_iter()
        .map(|(name, count)| TypeCount { r#type: name.clone(), count, ..TypeCount::default() })
        .collect();
    types.sort_by_key(|entry| Reverse(entry.count));
    let root = |root: &RootInventory| {
        let resource = |it: &Resource| ListedResource {
            address: it.address.clone(),
            r#type: it.r#type.clone(),
            provider: it.provider.clone(),
            history: changed
                .contains(&(&root.root, &it.address))
                .then(|| format!("history.html#{}", resource_id(&own.project, &root.root, &it.address))),
            ..ListedResource::default()
        };
        ListedRoot {
            root: root.root.clone(),
            commit: root.commit.clone(),
            finished: root.finished.clone(),
            wave: root.wave,
            report: own.report(&root.path),
            resources: root.resources.iter().map(resource).collect(),
            ..ListedRoot::default()
        }
    };
    let (resources, roots) =
        (types.iter().map(|entry| entry.count).sum(), Vec::from_iter(own.inventory.roots.iter().map(root)));
    (!roots.is_empty()).then(|| ProjectInventory { resources, types, roots, ..ProjectInventory::default() })
}

fn project_state(state: &RootStates, own: &ProjectDocuments) -> ProjectState {
    let version = |StateVersion { version_id, commit, finished, wave, path, .. }| ListedVersion {
        version_id,
        commit,
        finished,
        wave,
        report: own.report(&path),
        ..ListedVersion::default()
    };
    let RootStates { root, backend, location, versioning, note, checked, versions, left_out, .. } = state.clone();
    let (versions, versions_left_out) = (versions.into_iter().map(version).collect(), left_out.is_some());
    ProjectState {
        root,
        backend,
        location,
        versioning,
        note,
        checked,
        versions,
        versions_left_out,
        ..ProjectState::default()
    }
}

fn graph(all: &[ProjectDocuments]) -> Option<RootGraph> {
    let roots =
        || all.iter().flat_map(|own| own.view.iter().flat_map(|view| &view.roots).map(|root| (&own.project, root)));
    let mut writers = BTreeMap::<_, Vec<_>>::new();
    for (project, root) in roots() {
        // A relative path means another file in each repository.
        let state = root
            .state
            .as_ref()
            .filter(|state| state.key.strip_prefix("local:").is_none_or(|path| path.starts_with('/')));
        state
            .into_iter()
            .for_each(|state| writers.entry(&state.key).or_default().push((project, &root.root, &state.bucket)));
    }
    let mut pairs: Vec<_> = roots()
        .flat_map(|(project, root)| root.reads.iter().map(move |read| [(project, read), (project, &root.root)]))
        .collect();
    for (project, root) in roots() {
        for read in &root.external {
            let writers = writers.get(&read.key).into_iter().flatten();
            let matching = writers.filter(|(other, _, bucket)| {
                *other != project && bucket.as_ref().zip(read.bucket.as_ref()).is_none_or(|(a, b)| a == b)
            });
            pairs.extend(matching.map(|(other, path, _)| [(*other, *path), (project, &root.root)]));
        }
    }
    let mut seen = BTreeSet::new();
    let edges = pairs.into_iter().filter(|pair| seen.insert(*pair)).map(|pair| {
        let [from, to] = pair.map(|(project, root)| RootName {
            project: project.clone(),
            root: root.clone(),
            ..RootName::default()
        });
        GraphEdge { from, to, ..GraphEdge::default() }
    });
    let node = |(project, root): (&String, &ViewRoot)| GraphNode {
        project: project.clone(),
        root: root.root.clone(),
        wave: root.wave,
        ..GraphNode::default()
    };
    let graph = RootGraph { nodes: roots().map(node).collect(), edges: edges.collect(), ..RootGraph::default() };
    all.iter().any(|own| own.view.is_some()).then_some(graph)
}
