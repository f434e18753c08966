//! The published `groups[]`: the roots, or the instances of a report's only root, that make the same change as wholes.
//! Equal changes meet in a map, so no step compares every pair.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use terragucci_model::address::without_keys;
use terragucci_model::buckets::{Ids, bucketed};
use terragucci_model::json::{code_unit_order, compact};
use terragucci_model::schema::{
    Entry, Group, HostOutcome, Remark, Report, Shared, Subject, SummaryChange, Unit, Varies,
};

use crate::edits::{Change, Changes, short_hash};
use crate::index::instance_name;
use crate::names::{Address, Names, has_placeholder, take_names_out};

/// One distinct entry, with placeholders in its address too.
struct Line {
    entry: Shared<Entry>,
    /// What a group's id hashes of it, and how a group lists it.
    json: String,
    summary: String,
}

/// A root or an instance.
struct Member<'a> {
    name: String,
    resource: Option<String>,
    has_values: bool,
    /// The ids of its lines in order, and the names in each.
    lines: Vec<usize>,
    names: Vec<&'a Names>,
}

/// The groups by resource, then the larger first, then by first unit. `summary` words an entry. Of each group, `fold`
/// and `why` are left to be set.
pub fn groups(Changes(changes): &Changes<'_>, report: &Report, summary: fn(&Entry) -> String) -> Vec<Group> {
    let (lines, mut members) = members(changes, report, summary);
    members.sort_by(|a, b| code_unit_order(&a.name, &b.name));
    let mut alike = bucketed(members.iter().map(|member| (&member.lines, member)));
    let resource = |members: &[&'_ Member<'_>]| members[0].resource.clone().unwrap_or_default();
    alike.sort_by(|(_, a), (_, b)| code_unit_order(&resource(a), &resource(b)).then(b.len().cmp(&a.len())));

    let (mut groups, mut ids) = (Vec::with_capacity(alike.len()), HashSet::default());
    for peers in alike.chunk_by(|(_, a), (_, b)| a[0].resource == b[0].resource) {
        let mut baseline = None;
        for (own, members) in peers {
            let mut group = group(members, &lines, baseline.as_ref(), summary);
            group.outlier = members.len() == 1 && peers.len() > 1 && !group.no_changes;
            // Groups that differ only in why a change could not be read would have one id.
            if !ids.insert(group.id.clone()) {
                group.id = short_hash(&compact(&(&group.id, &group.units)), 6);
            }
            if baseline.is_none() && !group.no_changes {
                baseline = Some(Baseline::new(&group.id, own, &lines));
            }
            groups.push(group);
        }
    }
    groups
}

fn members<'a>(
    changes: &'a [Change<'_>],
    report: &Report,
    summary: fn(&Entry) -> String,
) -> (Vec<Line>, Vec<Member<'a>>) {
    let by_instance = report.unit == Unit::Instance;
    let addresses = if by_instance {
        Vec::from_iter(changes.iter().map(|it| Shared::interned(without_keys(&it.address).into_owned())))
    } else {
        let addresses = changes.iter().map(|it| (&it.root_names, Address::new(&it.address, &it.entry.r#type)));
        take_names_out(addresses).into_iter().map(|address| address.text).collect()
    };
    let (mut known, mut entries) = (HashMap::default(), Ids::default());
    let mut line_of = |(change, address): (&'a Change<'_>, Shared<String>)| {
        let new =
            |(entry, address): &(&Shared<Entry>, Shared<String>)| entries.insert_full(line_entry(entry, address)).0;
        (*known.entry((&change.entry, address)).or_insert_with_key(new), change)
    };
    let placed = Vec::from_iter(changes.iter().zip(addresses).map(&mut line_of));
    let by_root: HashMap<_, _> = placed.chunk_by(|a, b| a.1.root == b.1.root).map(|all| (all[0].1.root, all)).collect();

    let mut members = Vec::new();
    for root in report.roots.iter().filter(|root| !root.is_cut_short()) {
        let member = |name: String, resource, own: &[(usize, &'a Change<'_>)]| {
            let (lines, names) = own.iter().map(|(line, change)| (*line, &change.names)).unzip();
            Member { name, resource, has_values: root.no_values.is_none(), lines, names }
        };
        let mut own = by_root.get(root.path.as_str()).copied().unwrap_or_default().to_vec();
        if by_instance {
            // A root's changes are the first of its entries.
            members.extend(root.changes.iter().zip(own).map(|(change, own)| {
                member(instance_name(change).into(), Some(entries[own.0].address.clone()), &[own])
            }));
        } else {
            // A name can decide where its entry sorts, so the order is settled once the names are out.
            own.sort_by_key(|(line, _)| (&entries[*line].subject, &entries[*line].address));
            members.push(member(root.path.clone(), None, &own));
        }
    }
    let line = |entry| Line { json: compact(&without_wording(&entry)), summary: summary(&entry), entry: entry.into() };
    (entries.into_iter().map(line).collect(), members)
}

fn line_entry(entry: &Entry, address: &str) -> Entry {
    let mut entry = Entry { address: address.into(), ..entry.clone() };
    if entry.leaves.iter().any(|leaf| has_placeholder(&leaf.path)) {
        entry.leaves.sort_by(|a, b| a.path.cmp(&b.path));
    }
    entry
}

fn without_wording(entry: &Entry) -> Entry {
    let mut entry = entry.clone();
    match entry.subject {
        Subject::Run => entry.address = HostOutcome::of_phrase(&entry.address).unwrap_or_default().to_string(),
        // Its remark is an error message.
        Subject::Hole => entry.remarks.clear(),
        _ => entry.remarks = entry.remarks.iter().map(|remark| Remark::Other(compact(&remark.parts()))).collect(),
    }
    entry
}

fn group(
    members: &[&Member<'_>],
    lines: &[Line],
    baseline: Option<&Baseline<'_>>,
    summary: fn(&Entry) -> String,
) -> Group {
    let Member { resource, lines: own, .. } = members[0];
    let entries = || own.iter().map(|line| &lines[*line].entry);
    // A name that all units share reads better than its placeholder.
    let names = Vec::from_iter((0..own.len()).map(|at| Names::common(members.iter().map(|member| member.names[at]))));
    let summaries = |positions: &mut dyn Iterator<Item = usize>| {
        let mut counts = BTreeMap::<_, (&Entry, u64)>::new();
        for at in positions {
            let line = &lines[own[at]];
            let differs_in = baseline.and_then(|baseline| baseline.differs_in(own[at], &line.entry, &names[at]));
            let text = if has_placeholder(&line.summary) {
                summary(&names[at].filled_entry(&line.entry))
            } else {
                line.summary.clone()
            };
            counts.entry((text, differs_in)).or_insert((&line.entry, 0)).1 += 1;
        }
        Vec::from_iter(counts.into_iter().map(|((line, differs_in), (entry, count))| SummaryChange {
            line,
            action: entry.action.clone(),
            count,
            differs_from: differs_in.as_ref().and(baseline).map(|baseline| baseline.id.clone()),
            differs_in,
            ..SummaryChange::default()
        }))
    };
    let surplus = baseline.map(|baseline| baseline.surplus(own)).unwrap_or_default();
    let hides_values = || entries().flat_map(|entry| &entry.leaves).any(|leaf| leaf.sensitive && !leaf.unknown);
    let json = Vec::from_iter(own.iter().map(|line| lines[*line].json.as_str())).join(",");
    let is_shared = members.len() > 1;
    Group {
        id: short_hash(&format!(r#"{{"kind":"terragucci-group","subject":[{},[{json}]]}}"#, compact(resource)), 6),
        resource: resource.clone(),
        units: members.iter().map(|member| member.name.clone()).collect(),
        no_changes: own.is_empty(),
        changes: summaries(&mut (0..own.len())),
        extends: baseline.filter(|_| !surplus.is_empty()).map(|baseline| baseline.id.clone()),
        plus: summaries(&mut surplus.into_iter()),
        destroys: (members.len() * entries().filter(|entry| entry.destroys()).count()) as u64,
        varies: entries().zip(&names).filter(|_| is_shared).filter_map(|(entry, names)| varies(entry, names)).collect(),
        uncompared: is_shared && !own.is_empty() && (hides_values() || members.iter().any(|it| !it.has_values)),
        ..Group::default()
    }
}

/// The attributes that hold a name which is not among the `shared` ones.
fn varies(entry: &Entry, shared: &Names) -> Option<Varies> {
    let leaves = Vec::from_iter(entry.leaves.iter().map(|leaf| shared.filled_leaf(leaf)));
    let with_names = leaves.iter().filter(|leaf| {
        has_placeholder(&leaf.path) || leaf.before.iter().chain(&leaf.after).any(|side| has_placeholder(side.as_json()))
    });
    let paths = Vec::from_iter(BTreeSet::from_iter(with_names.map(|leaf| leaf.attribute().to_owned())));
    (!paths.is_empty()).then(|| Varies { address: shared.fill(&entry.address).into(), paths, ..Varies::default() })
}

/// The first group with changes, which the others are described against.
struct Baseline<'a> {
    id: String,
    /// How often it has each line.
    counts: HashMap<usize, usize>,
    /// Its first entry for each address and action.
    entries: HashMap<(&'a str, &'a str), &'a Entry>,
}

impl<'a> Baseline<'a> {
    fn new(id: &str, own: &[usize], lines: &'a [Line]) -> Self {
        let mut baseline = Self { id: id.into(), counts: HashMap::default(), entries: HashMap::default() };
        for &line in own {
            let entry = &lines[line].entry;
            *baseline.counts.entry(line).or_default() += 1;
            baseline.entries.entry((&entry.address, entry.action.as_str())).or_insert(entry);
        }
        baseline
    }

    /// The positions of the lines that a group has beyond these. There are none unless it has each of these.
    fn surplus(&self, own: &[usize]) -> Vec<usize> {
        if own.len() < self.counts.len() {
            return Vec::new();
        }
        let mut left = self.counts.clone();
        let is_surplus =
            |at: &usize| left.get_mut(&own[*at]).filter(|left| **left > 0).map(|left| *left -= 1).is_none();
        let surplus = Vec::from_iter((0..own.len()).filter(is_surplus));
        if left.iter().all(|(line, left)| *left < self.counts[line]) { surplus } else { Vec::new() }
    }

    /// The attributes in which a line differs from the baseline's for the same address and action.
    fn differs_in(&self, line: usize, entry: &Entry, names: &Names) -> Option<Vec<String>> {
        let other = self.entries.get(&(entry.address.as_str(), entry.action.as_str()));
        let other = other.filter(|_| !self.counts.contains_key(&line))?;
        let [own, other] = [entry, other].map(|entry| HashSet::from_iter(&entry.leaves));
        let attributes = own.symmetric_difference(&other).map(|leaf| names.fill(leaf.attribute()).into_owned());
        Some(BTreeSet::from_iter(attributes).into_iter().collect())
    }
}
