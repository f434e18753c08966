//! What waits, what has drifted, what failed and what is managed, over all projects.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::store::{
    AppliedCommit, AuditEntry, BriefRun, Document, EarlierDrift, Estate, EstateTotals, GraphEdge, GraphNode,
    ListedResource, ListedRoot, ListedVersion, Project, ProjectInventory, ProjectState, ProjectStatus, RootGraph,
    RootInventory, RootName, RootStanding, RootStates, Row, RowApproval, RunViewLink, Standing, StateVersion,
    TypeCount, ViewRoot,
};
use terragucci_model::schema::{Resource, Stage};

use crate::audit::Record;
use crate::edge_status::edge_statuses;
use crate::history::resource_id;
use crate::outcome::MAX_NAMES;
use crate::project::ProjectDocuments;
use crate::standing::{RootState, root_states};
use crate::waits::{Waits, waits};
use crate::{keys, time};

const RECENT: usize = 20;

pub(super) fn estate(all: &[ProjectDocuments], record: Option<&Record>, now: Timestamp) -> Estate {
    let entries = record.iter().flat_map(|record| &record.entries).map(|entry| (&entry.project, entry));
    let entries = BTreeMap::from_iter(bucketed(entries));
    let projects: Vec<_> =
        all.iter().map(|own| project(own, entries.get(&own.project).map_or(&[], Vec::as_slice), now)).collect();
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
    recent.sort_by_cached_key(|(row, _)| (Reverse(time::parse(&row.finished)), &row.path));
    let recent = recent.into_iter().take(RECENT).map(|(row, own)| brief(row, own)).collect();
    Estate { generated: time::text(now), totals, projects, recent, graph: graph(all), ..Estate::empty() }
}

fn brief(row: &Row, own: &ProjectDocuments) -> BriefRun {
    row.brief(own.report(&row.path))
}

fn project(own: &ProjectDocuments, entries: &[&AuditEntry], now: Timestamp) -> Project {
    let newest = |stage| own.rows_of(stage).next();
    let plan = newest(Stage::Plan);
    let drift = newest(Stage::Drift);
    let fleet = own.rows().find(|row| row.source.is_some());

    let states = root_states(own, now);
    let Waits { waiting, approved, mut superseded } = waits(own, &states, entries, now);
    superseded.truncate(RECENT);
    let mut apply = applied_commit(own);
    for run in apply.iter_mut().flat_map(|apply| &mut apply.waves) {
        if approved.iter().any(|wave| (wave.wave, &wave.commit) == (run.wave.unwrap_or(1), &run.commit)) {
            run.approval = Some(RowApproval::Approved);
        }
    }
    let waves = || apply.iter().flat_map(|apply| &apply.waves);
    let failures = Vec::from_iter(states.roots.values().filter_map(|state| state.failed));
    let failed_at = BTreeSet::from_iter(failures.iter().map(|run| (run.wave, &run.finished)));
    let still_failed = own.rows_of(Stage::Apply).filter(|row| {
        failed_at.contains(&(row.wave, &row.finished))
            && waves().all(|run| (run.wave, &run.finished) != (row.wave, &row.finished))
    });
    let still_failed = still_failed.map(|row| brief(row, own)).collect();
    let drifted =
        states.roots.iter().filter_map(|(root, state)| Some((root.to_string(), state.drifted_since?.clone())));
    let drifted_since = BTreeMap::from_iter(drifted);
    let approved_roots = BTreeSet::from_iter(approved.iter().flat_map(|wave| &wave.roots).map(String::as_str));
    let roots = states.roots.iter().map(|(root, state)| standing(root, state, approved_roots.contains(root), own));
    let roots = roots.collect();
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
        approved,
        superseded,
        drifted: drifted_since.len() as u64,
        drift_open: drifted_since.values().min().map(|since| EarlierDrift {
            since: since.clone(),
            roots: drifted_since.keys().take(MAX_NAMES).cloned().collect(),
            ..EarlierDrift::default()
        }),
        drifted_since,
        unchecked_seconds: states.unchecked_seconds,
        failed: (failures.len() as u64).saturating_add(fleet.and_then(|row| row.failed).unwrap_or(0)),
        roots,
        overridden: waves().map(|run| run.overridden).fold(0, u64::saturating_add),
        apply,
        still_failed,
        inventory: inventory(own),
        states: own.states.roots.iter().map(|state| project_state(state, own)).collect(),
        edges: edge_statuses(&own.edges, &|path| own.report(path)),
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

fn standing(root: &str, state: &RootState<'_>, is_approved: bool, own: &ProjectDocuments) -> RootStanding {
    let (standing, run) = if state.failed.is_some() {
        (Standing::Failed, state.failed)
    } else if state.waiting.is_some() {
        (if is_approved { Standing::Approved } else { Standing::Waiting }, state.waiting)
    } else if state.is_due {
        (Standing::Due, None)
    } else if state.applied.is_some() || own.roots.due.is_some() {
        (Standing::Applied, state.applied)
    } else {
        (Standing::Unknown, None)
    };
    RootStanding {
        root: root.into(),
        standing,
        since: run.map(|run| run.finished.clone()),
        report: run.and_then(|run| own.report(&run.path)),
        checked: state.checked.cloned(),
        unchecked: state.is_unchecked,
        ..RootStanding::default()
    }
}

/// The newest run of each wave of the commit that was applied last.
fn applied_commit(own: &ProjectDocuments) -> Option<AppliedCommit> {
    let commit = own.applied_commit()?;
    let mut waves = BTreeMap::new();
    // A wave is applied whole or in shares, and its newest run says which.
    let mut is_split = BTreeMap::new();
    for row in own.rows_of(Stage::Apply).filter(|row| row.commit == commit) {
        if *is_split.entry(row.wave).or_insert(row.share.is_some()) == row.share.is_some() {
            waves.entry((row.wave, row.share)).or_insert_with(|| brief(row, own));
        }
    }
    Some(AppliedCommit { commit: commit.into(), waves: waves.into_values().collect(), ..AppliedCommit::default() })
}

fn inventory(own: &ProjectDocuments) -> Option<ProjectInventory> {
    let changed: foldhash::HashSet<_> = own.changes.changes.iter().map(|row| (&row.root, &row.address)).collect();
    let mut types = BTreeMap::<_, u64>::new();
    for resource in own.inventory.roots.iter().flat_map(|root| &root.resources) {
        *types.entry(&resource.r#type).or_default() += 1;
    }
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
    let resources = types.iter().map(|entry| entry.count).sum();
    let roots: Vec<_> = own.inventory.roots.iter().map(root).collect();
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

    ProjectState {
        root,
        backend,
        location,
        versioning,
        note,
        checked,
        versions: versions.into_iter().map(version).collect(),
        versions_left_out: left_out.is_some(),
        ..ProjectState::default()
    }
}

/// Which root reads which, also from one project to another, where a read is matched by the key of the state.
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
        if let Some(state) = state {
            writers.entry(&state.key).or_default().push((project, &root.root, &state.bucket));
        }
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
