//! Folding the units that make the same change into groups, and saying how the groups relate.
//!
//! Equal changes meet in a map, and alike ones in a map of their shapes. No step compares every pair.

mod family;
mod near;
mod summary;

use foldhash::{HashMap, HashSet};

use crate::address::without_keys;
use crate::digest::Digests;
use crate::json::code_unit_order;
use crate::names::{NamedChange, Names, take_names_out};
use crate::schema::{Entry, Fold, Group, Report, Stage, Unit};
use crate::text::{counted, grouped_digits};
use crate::view::{Catalog, Item, instance_name};
use crate::workers::Workers;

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

    /// An entry as this group shows it: a placeholder stays only where its units differ.
    fn shown(&self, entry: &Entry) -> Entry {
        let mut entry = entry.clone();
        self.names.fill_entry(&mut entry);
        entry
    }
}

/// Sets the report's `units`, `groups` and `families`, and each root's `group`.
pub(crate) fn group(report: &mut Report, workers: Workers<'_>) {
    let (members, mut changes) = members(report, workers);
    take_names_out(&mut changes);
    changes.iter_mut().for_each(NamedChange::sort);
    let mut clusters = clusters(&members, changes, workers);
    report.families = near::relate(&mut clusters);
    let mut groups_of = HashMap::<Option<String>, usize>::default();
    clusters.iter().for_each(|cluster| *groups_of.entry(cluster.group.resource.clone()).or_default() += 1);
    let finished = workers.only_if(clusters.len() > 64).map(clusters, |mut cluster| {
        let has_peers = groups_of[&cluster.group.resource] > 1;
        finish(&mut cluster, has_peers, report);
        (cluster.group, cluster.roots)
    });
    report.units = if report.unit == Unit::Member { report.roots.len() } else { members.len() } as u64;
    for (group, roots) in finished {
        for root in roots.into_iter().filter(|_| report.unit == Unit::Member) {
            report.roots[root].group = Some(group.id.clone());
        }
        report.groups.push(group);
    }
}

fn members(report: &Report, workers: Workers<'_>) -> (Vec<Member>, Vec<NamedChange>) {
    let catalog = Catalog::new(report);
    let roots = report.roots.iter().enumerate().filter(|(_, root)| !root.is_failed() || root.openvox.is_some());
    if report.unit == Unit::Member {
        let members = workers.map(roots, |(at, root)| {
            let change =
                NamedChange { names: Names::of(&root.path, report.is_of_hosts()), entries: catalog.entries(root) };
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
            let mut hasher = Digests::default().start("terragucci-group");
            hasher.text().push_str(&crate::document::compact(&(&resource, &entries)));
            let units = members.iter().map(|(member, _)| member.name.clone()).collect();
            Cluster {
                group: Group {
                    id: hasher.finish_short(),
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
    clusters
}

fn finish(cluster: &mut Cluster, has_peers: bool, report: &Report) {
    let diff: Vec<_> = cluster.entries.iter().map(|entry| cluster.shown(entry)).collect();
    let (size, group) = (cluster.size(), &mut cluster.group);
    let roots = || cluster.roots.iter().map(|&root| &report.roots[root]);
    // In a family of many, a value of one's own is the rule.
    let is_ordinary =
        group.near.is_none() && group.family.is_some_and(|at| report.families[at as usize].rows.len() > 2);
    group.outlier = size == 1 && has_peers && !group.no_changes && !is_ordinary;
    group.destroys = (size * diff.iter().filter(|entry| summary::destroys(entry)).count()) as u64;
    group.uncompared = size > 1
        && !group.no_changes
        && (diff.iter().flat_map(|entry| &entry.leaves).any(|leaf| leaf.sensitive && !leaf.unknown)
            || roots().any(|root| root.no_values.is_some()));
    summary::summarize(group, &diff);

    let mut why = Vec::new();
    why.extend(group.outlier.then(|| "outlier: read it on its own".to_owned()));
    why.extend(match group.destroys {
        0 => None,
        count if report.is_of_hosts() => Some(format!("{} removed or replaced", counted(count as usize, "resource"))),
        1 => Some("1 destroy or replacement".into()),
        many => Some(format!("{} destroys or replacements", grouped_digits(many))),
    });
    let unread = diff.iter().filter(|entry| entry.subject == crate::schema::Subject::Hole).count();
    why.extend((unread > 0).then(|| format!("{} could not be read", counted(unread, "change"))));
    if report.unit == Unit::Member {
        let mut seen = HashSet::default();
        let highlights = roots().flat_map(|root| &root.highlights).filter(|highlight| !highlight.action.destroys());
        why.extend(highlights.map(|highlight| &highlight.why).filter(|why| seen.insert(*why)).cloned());
    }
    why.extend((report.run.stage == Stage::Drift && !group.no_changes).then(|| "drifted".to_owned()));
    group.fold = Fold::for_reasons(&why);
    group.why = why;
    if size > 1 {
        group.diff = diff;
    }
}
