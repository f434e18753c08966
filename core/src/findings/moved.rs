//! Objects that are destroyed at one address and created at another, and the `moved` blocks that would keep them.

use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};
use terragucci_analysis::tags::is_tag;
use terragucci_catalog::Kind;
use terragucci_model::Rule;
use terragucci_model::address::segments;
use terragucci_model::buckets::bucketed;
use terragucci_model::json;
use terragucci_model::schema::{Action, Circumstance, Finding, MovedBlock};

use super::object::{Object, doubted};
use super::{PlanContext, data_loss};
use crate::plan::{CrossRootIds, LOCAL, Verb};
use crate::redact::Redacted;

/// A new object that this many destroyed ones could be is not compared with them.
const MAX_CANDIDATES: usize = 64;

/// An object that is destroyed or created, as hashes of its type and of each value that it is known to have.
pub(super) struct Likeness {
    pub is_new: bool,
    /// Sorted.
    marks: Vec<u64>,
    /// How many of them are of its own settings, and not of its type or its region.
    settings: usize,
}

impl Likeness {
    fn of(object: &Object<'_, '_>) -> Self {
        fn add(place: u64, value: Redacted<'_>, marks: &mut Vec<u64>) {
            match value.kind() {
                json::Kind::Object => {
                    value.members().for_each(|(name, member)| add(hash((place, name.opaque())), member, marks))
                }
                // A set's order depends on values that a new object does not have yet, so positions are left out.
                json::Kind::Array => value.items().for_each(|item| add(place, item, marks)),
                // Providers spell an unset value in all these ways.
                _ if value.is_one_of(&["null", "false", "0", "\"\""]) => {}
                _ => marks.push(hash((place, value.opaque()))),
            }
        }
        let is_new = object.change.action == Action::Create;
        let of_type = hash(object.r#type());
        let mut marks = vec![of_type];
        let values = if is_new { object.after } else { object.before }.redacted();
        // A module often tags its objects with its own name, so of the tags only `Name` counts.
        for (name, value) in values.into_iter().flat_map(Redacted::members) {
            let value = if name.opaque().satisfies(is_tag) {
                value.get("Name").filter(|_| name.is_one_of(&["\"tags\""]))
            } else {
                Some(value)
            };
            value.into_iter().for_each(|value| add(hash((of_type, name.opaque())), value, &mut marks));
        }
        marks.sort_unstable();
        marks.dedup();
        let has_region = values.and_then(|values| values.shown_of("region")).is_some_and(|region| !region.is_empty());
        Self { is_new, settings: marks.len() - 1 - usize::from(has_region), marks }
    }
}

fn hash(value: impl std::hash::Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// The positions of each destroyed object and of the new one that has only values of it, where neither has another
/// match.
pub(super) fn pairs(all: &[&Likeness]) -> Vec<(usize, usize)> {
    let mut holders = HashMap::<u64, Vec<usize>>::default();
    for (position, old) in all.iter().enumerate().filter(|(_, it)| !it.is_new) {
        old.marks.iter().for_each(|mark| holders.entry(*mark).or_default().push(position));
    }
    let mut matches = Vec::new();
    for (position, new) in all.iter().enumerate().filter(|(_, it)| it.is_new) {
        let rarest =
            new.marks.iter().map(|mark| holders.get(mark).map_or(&[][..], Vec::as_slice)).min_by_key(|it| it.len());
        let candidates = rarest.filter(|candidates| candidates.len() <= MAX_CANDIDATES).unwrap_or_default();
        let fits = |old: &&usize| new.marks.iter().all(|mark| all[**old].marks.binary_search(mark).is_ok());
        matches.extend(candidates.iter().filter(fits).map(|old| (*old, position)));
    }
    let mut counts = vec![0_u32; all.len()];
    for (old, new) in &matches {
        counts[*old] += 1;
        counts[*new] += 1;
    }
    matches.retain(|(old, new)| counts[*old] == 1 && counts[*new] == 1);
    matches
}

/// The old and the new position, and how many settings they share.
type Pair = (usize, usize, usize);

/// Objects without a name are taken for one if they share this many settings. Fewer may all be defaults.
const TELLING_SETTINGS: usize = 5;

/// The moves that one root seems to be missing. Positions are among its judged objects.
pub(super) struct Moves {
    pairs: Vec<Pair>,
    predecessors: HashMap<usize, usize>,
    succeeded: HashSet<usize>,
    unpaired: Vec<(usize, Likeness)>,
}

impl Moves {
    pub fn among(objects: &[Object<'_, '_>], context: &PlanContext<'_>, cross_root_ids: &CrossRootIds) -> Self {
        let may_move = |object: &Object<'_, '_>| {
            matches!(object.entry.verb, Some(Verb::Create | Verb::Delete))
                && !context.is_drift
                && object.change.deposed.is_none()
                && object.change.importing.is_none()
                && cross_root_ids.moving_types.contains(object.r#type())
        };
        let candidates = objects.iter().enumerate().filter(|(_, object)| may_move(object));
        let mut unpaired: Vec<_> = candidates.map(|(position, object)| (position, Likeness::of(object))).collect();
        let found = pairs(&Vec::from_iter(unpaired.iter().map(|(_, likeness)| likeness)));
        let pair = |(old, new): (usize, usize)| (unpaired[old].0, unpaired[new].0, unpaired[new].1.settings);
        let pairs: Vec<_> = found.into_iter().map(pair).collect();
        let predecessors: HashMap<_, _> = pairs.iter().map(|(old, new, _)| (*new, *old)).collect();
        let succeeded: HashSet<_> = pairs.iter().map(|(old, ..)| *old).collect();
        unpaired.retain(|(position, _)| !predecessors.contains_key(position) && !succeeded.contains(position));
        Self { pairs, predecessors, succeeded, unpaired }
    }

    pub fn predecessor(&self, position: usize) -> Option<usize> {
        self.predecessors.get(&position).copied()
    }

    pub fn has_successor(&self, position: usize) -> bool {
        self.succeeded.contains(&position)
    }

    pub fn into_unpaired(self) -> Vec<(usize, Likeness)> {
        self.unpaired
    }

    /// One finding for each block. A whole module or resource that moves takes one block.
    pub fn findings(&self, objects: &[Object<'_, '_>], context: &PlanContext<'_>) -> Vec<Finding> {
        if self.pairs.is_empty() {
            return Vec::new();
        }
        let address = |position: usize| &*objects[position].entry.address;
        let blocks =
            Vec::from_iter(self.pairs.iter().map(|(old, new, _)| possible_blocks(address(*old), address(*new))));
        let mut targets = HashMap::<&str, HashSet<&str>>::default();
        let mut sources = HashMap::<&str, HashSet<&str>>::default();
        for (from, to) in blocks.iter().flatten() {
            targets.entry(from).or_default().insert(to);
            sources.entry(to).or_default().insert(from);
        }
        let others = |verb| {
            let entries =
                context.entries.iter().filter(move |entry| entry.verb != Some(verb) && entry.verb != Some(Verb::Read));
            entries.flat_map(|entry| prefixes(&entry.address)).collect::<HashSet<_>>()
        };
        let (stay, exist) = (others(Verb::Delete), others(Verb::Create));
        let moves_whole = |(from, to): &&(&str, &str)| {
            targets[from].len() == 1 && sources[to].len() == 1 && !stay.contains(from) && !exist.contains(to)
        };
        let widest = blocks.iter().filter_map(|possible| possible.iter().find(moves_whole).or(possible.last()));
        let finding = |((from, to), pairs): (&(&str, &str), Vec<&Pair>)| {
            let is_cloud = objects[pairs[0].0].is(Kind::Cloud);
            // An argument that waits for another object may well differ, and then no block would keep the object.
            let is_sure = |(_, new, shared): &&Pair| {
                let mut unknown = objects[*new].change.attributes.iter().filter(|it| it.unknown && !is_tag(&it.path));
                (*shared >= TELLING_SETTINGS || objects[*new].has_name())
                    && !unknown.any(|it| {
                        context.code.referenced(address(*new), &it.path).iter().any(|source| !source.ends_with(LOCAL))
                    })
            };
            if is_cloud && !pairs.iter().any(|(.., shared)| *shared > 0) {
                return None;
            }
            let lead = pairs.iter().find(|pair| data_loss::loss_of(&objects[pair.0]).is_some());
            let mut finding = objects[lead.unwrap_or(&pairs[0]).0].finding(Rule::MissingMoved);
            let [from, to] = [*from, *to].map(String::from);
            finding.moved = Some(MovedBlock { from, to, ..MovedBlock::default() });

            let is_sure = is_cloud && pairs.iter().any(is_sure);
            Some(if is_sure { finding } else { doubted(finding, Circumstance::MaybeSameObject) })
        };
        bucketed(widest.zip(&self.pairs)).into_iter().filter_map(finding).collect()
    }
}

/// The modules and the resource that an address is in, with and without their keys, from the outside in, and then
/// itself.
fn prefixes(address: &str) -> Vec<&str> {
    let (mut all, mut end) = (Vec::new(), 0);
    for pair in segments(address).chunks_exact(2) {
        end += pair[0].len() + 1 + pair[1].len();
        all.extend(pair[1].find('[').map(|key| &address[..end - pair[1].len() + key]));
        all.push(&address[..end]);
        end += 1;
    }
    all
}

/// Each `from` and `to` that would take `old` to `new`, the widest first.
fn possible_blocks<'a>(old: &'a str, new: &'a str) -> Vec<(&'a str, &'a str)> {
    let targets = prefixes(new);
    let block = |from: &'a str| Some((from, new.strip_suffix(&old[from.len()..]).filter(|to| targets.contains(to))?));
    prefixes(old).into_iter().filter_map(block).chain([(old, new)]).collect()
}
