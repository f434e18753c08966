//! Looking things up in a report.

mod operation;
mod partial;

use std::borrow::Cow;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use terragucci_model::buckets::{bucketed, tallied};
use terragucci_model::json::code_unit_order;
use terragucci_model::objects::Objects;
use terragucci_model::schema::{Change, Entry, Group, Hole, HostOutcome, Outcome, Report, Root, Unit};

pub use operation::Operation;
pub use partial::PartialReason;

use crate::roots::Dimensions;

/// A report, and what it takes to find things in it without searching.
pub struct ReportIndex<'a> {
    pub report: &'a Report,
    pub objects: Objects<'a>,
    roots: HashMap<&'a str, usize>,
    groups: HashMap<&'a str, usize>,
    holes: HashMap<&'a str, Vec<&'a Hole>>,
    mocked: HashSet<&'a str>,
    high_findings: HashMap<&'a str, usize>,
    /// The positions of the groups without changes.
    unchanged: Vec<usize>,
    groups_of_units: OnceLock<HashMap<String, usize>>,
    dimensions: OnceLock<Dimensions>,
}

impl<'a> ReportIndex<'a> {
    pub fn new(report: &'a Report) -> Self {
        Self {
            report,
            objects: Objects::new(&report.objects),
            high_findings: tallied(report.high_findings().map(|it| it.root.as_str())).into_iter().collect(),
            roots: report.roots.iter().enumerate().map(|(at, root)| (root.path.as_str(), at)).collect(),
            groups: report.groups.iter().enumerate().map(|(at, group)| (group.id.as_str(), at)).collect(),
            holes: bucketed(report.holes.iter().map(|hole| (hole.root.as_str(), hole))).into_iter().collect(),
            mocked: report.mock_reads.iter().map(|read| read.unit.as_str()).collect(),
            unchanged: (0..report.groups.len()).filter(|&at| report.groups[at].no_changes).collect(),
            groups_of_units: OnceLock::new(),
            dimensions: OnceLock::new(),
        }
    }

    pub fn dimensions(&self) -> &Dimensions {
        self.dimensions.get_or_init(|| Dimensions::of_roots(&self.report.roots))
    }

    pub fn root_position(&self, path: &str) -> Option<usize> {
        self.roots.get(path).copied()
    }

    pub fn root(&self, path: &str) -> Option<&'a Root> {
        self.root_position(path).map(|at| &self.report.roots[at])
    }

    pub fn group_position(&self, id: &str) -> Option<usize> {
        self.groups.get(id).copied()
    }

    pub fn group(&self, id: &str) -> Option<&'a Group> {
        self.group_position(id).map(|at| &self.report.groups[at])
    }

    /// The position of the group that holds a root or an instance.
    pub fn group_of(&self, unit: &str) -> Option<usize> {
        let groups = self.report.groups.iter().enumerate();
        let all = || groups.flat_map(|(at, group)| group.units.iter().map(move |unit| (unit.clone(), at))).collect();
        self.groups_of_units.get_or_init(all).get(unit).copied()
    }

    /// `A` to `Z`, then `AA`: what people call a group, by its position.
    pub fn label(&self, id: &str) -> String {
        fn letters(at: usize) -> String {
            let last = char::from(b'A' + (at % 26) as u8);
            if at < 26 { last.into() } else { format!("{}{last}", letters(at / 26 - 1)) }
        }
        // Groups without changes are shown last, and lettered last.
        let Some(at) = self.group_position(id) else { return "?".into() };
        letters(match self.unchanged.binary_search(&at) {
            Ok(rank) => self.report.groups.len() - self.unchanged.len() + rank,
            Err(earlier) => at - earlier,
        })
    }

    pub fn has_roots_as_units(&self) -> bool {
        self.report.unit != Unit::Instance
    }

    pub fn holes(&self, root: &Root) -> &[&'a Hole] {
        self.holes.get(root.path.as_str()).map_or(&[], Vec::as_slice)
    }

    /// Whether all of a root's plan or run was read, and it changes nothing. A part that was not read may hold a change.
    pub fn is_unchanged(&self, root: &Root) -> bool {
        let shows_no_change = if self.report.format().has_plans() {
            !root.is_changed() && !root.is_failed()
        } else {
            root.host_outcome() == HostOutcome::Unchanged
        };
        shows_no_change && self.holes(root).is_empty()
    }

    pub fn high_findings(&self, root: &Root) -> usize {
        self.high_findings.get(root.path.as_str()).copied().unwrap_or(0)
    }

    /// Why the report does not show all that a root will do.
    pub fn partial(&self, root: &Root) -> Vec<PartialReason> {
        PartialReason::all(root, self.holes(root).len(), self.mocked.contains(root.path.as_str()))
    }

    /// All that a root does.
    pub fn operations(&self, root: &'a Root) -> impl Iterator<Item = Operation<'a>> {
        (root.changes.iter().map(Operation::Change))
            .chain(root.outputs.iter().map(Operation::Output))
            .chain(root.invocations.iter().map(Operation::Invocation))
            .chain(root.deferred_changes.iter().map(Operation::Deferred))
            .chain(root.openvox.iter().flat_map(|run| run.skipped.iter().map(|address| Operation::Skip(address))))
            .chain(
                root.openvox
                    .iter()
                    .map(|run| &run.outcome)
                    .filter(move |outcome| says_more(outcome, root))
                    .map(Operation::Run),
            )
            .chain(self.holes(root).iter().map(|hole| Operation::Hole(hole)))
    }

    pub fn entries(&self, root: &'a Root) -> Vec<Entry> {
        self.operations(root).map(Operation::entry).collect()
    }

    pub fn change(&self, root: &'a Root, address: &str, deposed: Option<&str>) -> Option<&'a Change> {
        let order = |change: &Change| code_unit_order(&change.address, address);
        let from_first = &root.changes[root.changes.partition_point(|change| order(change).is_lt())..];
        let same = &from_first[..from_first.partition_point(|change| order(change).is_eq())];
        let is_it = |change: &&Change| change.address == address && change.deposed.as_deref() == deposed;
        // Ours are in the order of their deposed keys; another writer's need not be.
        let sorted = same.get(same.partition_point(|change| change.deposed.as_deref() < deposed));
        sorted.filter(is_it).or_else(|| same.iter().find(is_it))
    }

    /// The root that a unit is or belongs to.
    pub fn root_of(&self, unit: &str) -> Option<&'a Root> {
        if self.has_roots_as_units() { self.root(unit) } else { self.report.roots.first() }
    }

    /// What one unit does, with its real names.
    pub fn unit_entries(&self, unit: &str) -> Vec<Entry> {
        let Some(root) = self.root_of(unit) else { return Vec::new() };
        if self.has_roots_as_units() {
            return self.entries(root);
        }
        self.instance(root, unit).map(|change| Operation::Change(change).entry()).into_iter().collect()
    }

    pub fn instance(&self, root: &'a Root, name: &str) -> Option<&'a Change> {
        self.change(root, name, None).or_else(|| {
            let (address, key) = name.strip_suffix(')')?.rsplit_once(" (deposed ")?;
            self.change(root, address, Some(key))
        })
    }
}

/// Whether a host's outcome tells something that its changes do not.
fn says_more(outcome: &HostOutcome, root: &Root) -> bool {
    match outcome {
        HostOutcome::Failed => !root.changes.iter().any(|change| change.result() == Some(&Outcome::Failed)),
        other => matches!(other, HostOutcome::CompileFailed | HostOutcome::CachedCatalog),
    }
}

pub fn instance_name(change: &Change) -> Cow<'_, str> {
    change
        .deposed
        .as_ref()
        .map_or(change.address.as_str().into(), |key| format!("{} (deposed {key})", change.address).into())
}
