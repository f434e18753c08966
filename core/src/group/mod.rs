//! Folding the units that make the same change into groups, and saying how the groups relate.
//!
//! Equal changes meet in a map, and alike ones in a map of their shapes. No step compares every pair.

mod family;
mod id;
mod near;

use foldhash::HashMap;
use terragucci_analysis::index::{Item, ReportIndex, instance_name};
use terragucci_analysis::names::{NamedChange, Names, take_names_out};
use terragucci_model::address::without_keys;
use terragucci_model::json::code_unit_order;
use terragucci_model::schema::{Entry, Family, Group, Report, Unit};

use crate::host::Workers;

/// A root, or an instance of the only root.
struct Member {
    name: String,
    root: usize,
    resource: Option<String>,
}

/// A group while it is being worked out.
struct Cluster {
    group: Group,
    /// The change, with every placeholder still in it.
    entries: Vec<Entry>,
    /// The names that all its units share.
    names: Names,
    roots: Vec<usize>,
}

impl Cluster {
    fn size(&self) -> usize {
        self.group.units.len()
    }
}

/// A report's groups and families, before they are put into it.
pub(crate) struct Grouping {
    clusters: Vec<Cluster>,
    families: Vec<Family>,
    members: usize,
}

impl Grouping {
    pub fn of(index: &ReportIndex<'_>, workers: Workers<'_>) -> Self {
        let (members, mut changes) = members(index, workers);
        take_names_out(&mut changes);
        for change in &mut changes {
            change.sort();
        }
        let mut clusters = clusters(&members, changes, workers);
        Self { families: near::relate(&mut clusters), clusters, members: members.len() }
    }

    /// Sets the report's `units`, `groups` and `families`, and each root's `group`. The fields that hold words stay empty.
    ///
    /// Returns each group's change with every placeholder in it, and with the names that all its units share.
    pub fn write_into(self, report: &mut Report) -> Vec<NamedChange> {
        let clusters = self.clusters;
        report.families = self.families;
        report.units = if report.unit == Unit::Member { report.roots.len() } else { self.members } as u64;

        let mut groups_of = HashMap::<Option<String>, usize>::default();
        for cluster in &clusters {
            *groups_of.entry(cluster.group.resource.clone()).or_default() += 1;
        }
        let mut changes = Vec::new();
        for mut cluster in clusters {
            let has_peers = groups_of[&cluster.group.resource] > 1;
            judge(&mut cluster, has_peers, report);
            if report.unit == Unit::Member {
                for &root in &cluster.roots {
                    report.roots[root].group = Some(cluster.group.id.clone());
                }
            }
            report.groups.push(cluster.group);
            changes.push(NamedChange { names: cluster.names, entries: cluster.entries });
        }
        changes
    }
}

fn members(index: &ReportIndex<'_>, workers: Workers<'_>) -> (Vec<Member>, Vec<NamedChange>) {
    let report = index.report;
    let roots = report.roots.iter().enumerate().filter(|(_, root)| !root.is_cut_short());
    if report.unit == Unit::Member {
        let members = workers.map(roots, |(at, root)| {
            let change = NamedChange { names: Names::of(&root.path, report.format()), entries: index.entries(root) };
            (Member { name: root.path.clone(), root: at, resource: None }, change)
        });
        return members.into_iter().unzip();
    }
    let instances = workers.map(roots.flat_map(|(_, root)| &root.changes), |change| {
        let resource = without_keys(&change.address).into_owned();
        let mut entry = Item::Change(change).entry();
        entry.address.clone_from(&resource);
        let member = Member { name: instance_name(change).into_owned(), root: 0, resource: Some(resource) };
        (member, NamedChange { names: Names::of_instance(&change.address), entries: vec![entry] })
    });
    instances.into_iter().unzip()
}

/// By resource, then the larger first, then by first unit.
fn clusters(members: &[Member], changes: Vec<NamedChange>, workers: Workers<'_>) -> Vec<Cluster> {
    let mut by_change = HashMap::<Vec<Entry>, Vec<(&Member, Names)>>::default();
    for (member, NamedChange { names, entries }) in members.iter().zip(changes) {
        by_change.entry(entries).or_default().push((member, names));
    }
    let mut clusters =
        workers.only_if(by_change.len() > 64).map(by_change, |(entries, mut members): (_, Vec<(&Member, Names)>)| {
            members.sort_by(|a, b| code_unit_order(&a.0.name, &b.0.name));
            let resource = members[0].0.resource.clone();

            let units = members.iter().map(|(member, _)| member.name.clone()).collect();
            Cluster {
                group: Group {
                    id: id::of_change(resource.as_deref(), &entries),
                    resource,
                    units,
                    no_changes: entries.is_empty(),
                    ..Group::default()
                },
                entries,
                names: Names::common(members.iter().map(|(_, names)| names)),
                roots: members.iter().map(|(member, _)| member.root).collect(),
            }
        });
    clusters.sort_by(|a, b| {
        let [first, second] = [a, b].map(|cluster| cluster.group.resource.as_deref().unwrap_or_default());
        code_unit_order(first, second)
            .then(b.size().cmp(&a.size()))
            .then_with(|| code_unit_order(&a.group.units[0], &b.group.units[0]))
            .then_with(|| a.group.id.cmp(&b.group.id))
    });
    id::tell_apart(clusters.iter_mut().map(|cluster| &mut cluster.group));
    clusters
}

fn judge(cluster: &mut Cluster, has_peers: bool, report: &Report) {
    let (size, group) = (cluster.size(), &mut cluster.group);
    // In a family of many, having a value of one's own is normal.
    let is_ordinary =
        group.near.is_none() && group.family.is_some_and(|at| report.families[at as usize].rows.len() > 2);
    group.outlier = size == 1 && has_peers && !group.no_changes && !is_ordinary;
    group.destroys = (size * cluster.entries.iter().filter(|entry| entry.destroys()).count()) as u64;
    let hides_values =
        cluster.entries.iter().flat_map(|entry| &entry.leaves).any(|leaf| leaf.sensitive && !leaf.unknown);
    let lacks_values = cluster.roots.iter().any(|&root| report.roots[root].no_values.is_some());
    group.uncompared = size > 1 && !group.no_changes && (hides_values || lacks_values);
}
