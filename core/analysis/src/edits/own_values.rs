//! Values that differ from place to place by their nature, such as ids or each service's size.

use foldhash::HashSet;
use terragucci_model::buckets::{Ids, bucketed};
use terragucci_model::schema::{Action, Subject};

use super::change::Change;
use super::cluster::{Key, Piece, Value};

/// From this many owners on, values can be each one's own whatever they look like.
const MIN_OWNERS: usize = 8;
/// Up to this many values that several owners share, such as one for each environment, stay edits of their own.
const MAX_SHARED_VALUES: usize = 4;
/// Up to this many owners can each have made a mistake of their own, in a run of any size.
const MAX_MISTAKEN: usize = 10;

/// From this many addresses on, the new objects of one type are named each for itself.
const MIN_OWN_NAMES: usize = 12;

/// Where many new objects of a type each have an address that hardly any other has, they become one edit.
pub(super) fn join_own_names<'a>(pieces: &mut [(usize, Piece)], keys: &mut Ids<Key<'a>>, changes: &'a [Change<'_>]) {
    let is_plain_create = |key: &Key<'_>| matches!(key, Key::Object { subject: Subject::Resource, action: Action::Create, remarks, .. } if remarks.is_empty());
    let creates = pieces.iter().enumerate().filter(|(_, (key, _))| is_plain_create(&keys[*key]));
    let by_address = bucketed(creates.map(|(position, (key, _))| (*key, position)));
    let few = by_address.into_iter().map(|(_, positions)| positions).filter(|positions| positions.len() <= 3);
    let by_type =
        bucketed(few.map(|positions| (changes[pieces[positions[0]].1.change].entry.r#type.as_str(), positions)));
    for (r#type, addresses) in by_type.into_iter().filter(|(_, addresses)| addresses.len() >= MIN_OWN_NAMES) {
        let (key, _) = keys.insert_full(Key::OwnNames { r#type });
        addresses.into_iter().flatten().for_each(|position| pieces[position].0 = key);
    }
}

/// The pieces that give one path the same value.
struct Holders<'a> {
    value: Value<'a>,
    /// Positions among all pieces.
    pieces: Vec<usize>,
    /// Their roots, or their changes if the path is in only one root.
    owners: HashSet<usize>,
}

/// Where each place gets a value of its own, those values become one edit. Each part has the id of its key in `keys`.
pub(super) fn join_own_values<'a>(pieces: &mut [(usize, Piece)], keys: &mut Ids<Key<'a>>, changes: &'a [Change<'_>]) {
    let slot_and_value = |key: &Key<'a>| match key {
        Key::Value { slot, value } if value.note.is_none() && value.text().is_some() => Some((*slot, *value)),
        _ => None,
    };
    let values = Vec::from_iter(keys.iter().map(slot_and_value));
    let by_value = bucketed(pieces.iter().enumerate().filter_map(|(position, (key, piece))| {
        Some(((*key, values[*key]?.0.scope(&changes[piece.change])), position))
    }));
    let by_slot =
        bucketed(by_value.into_iter().filter_map(|((key, scope), positions)| {
            values[key].map(|(slot, value)| ((slot, scope), (value, positions)))
        }));
    for ((slot, scope), members) in by_slot {
        let root = |position: &usize| changes[pieces[*position].1.change].root_number;
        let spans_roots =
            members.iter().flat_map(|(_, positions)| positions).any(|at| root(at) != root(&members[0].1[0]));
        let owner = |position: &usize| if spans_roots { root(position) } else { pieces[*position].1.change };
        let holders = members.into_iter().map(|(value, pieces)| Holders {
            value,
            owners: pieces.iter().map(owner).collect(),
            pieces,
        });
        for Holders { value, pieces: positions, .. } in to_join(holders.collect(), slot.path.ends_with("[]")) {
            let (key, _) =
                keys.insert_full(Key::OwnValues { slot, scope, forces_replacement: value.forces_replacement });
            for position in positions {
                pieces[position].0 = key;
            }
        }
    }
}

/// `are_elements` says that the values are added to a list or removed from it, so that one place can have many.
fn to_join(all: Vec<Holders<'_>>, are_elements: bool) -> Vec<Holders<'_>> {
    let owners = |some: &[Holders<'_>]| some.iter().flat_map(|holders| &holders.owners).collect::<HashSet<_>>().len();
    let (all_owners, widest) = (owners(&all), all.iter().map(|holders| holders.owners.len()).max().unwrap_or(0));
    let (own, shared): (Vec<_>, Vec<_>) = all.into_iter().partition(|holders| holders.owners.len() == 1);
    let ids = own.iter().filter(|holders| holders.value.text().is_some_and(looks_like_id)).count();
    let enough = if ids * 3 >= own.len() * 2 { 2 } else { MIN_OWNERS };

    let joins_shared = !are_elements && shared.len() > MAX_SHARED_VALUES && widest * 3 < all_owners * 2;
    // Among values that many share, a few that no one else has stay apart, since they may be mistakes. Where it is
    // common for a value to have a handful of owners, some have only one by chance.
    let narrow = shared.iter().filter(|holders| holders.owners.len() < MIN_OWNERS).count();
    let lone_values_are_usual = owners(&own) * 10 > all_owners || narrow * 4 >= shared.len();
    let joins_own = (owners(&own) >= enough && owners(&own) * 3 >= all_owners)
        || is_having_ones_own_usual(owners(&own), all_owners)
        || (joins_shared && lone_values_are_usual);
    [(joins_own, own), (joins_shared, shared)]
        .into_iter()
        .filter(|(joins, _)| *joins)
        .flat_map(|(_, holders)| holders)
        .collect()
}

/// Whether so many of `all` owners each have another value that having one is no sign of a mistake.
pub(super) fn is_having_ones_own_usual(apart: usize, all: usize) -> bool {
    apart > MAX_MISTAKEN && apart * 10 > all
}

/// An id, an ARN, a hash, a network address or a time.
fn looks_like_id(json: &str) -> bool {
    let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count();
    let is_random = |word: &str| word.len() >= 7 && digits(word) >= 2;
    json.ends_with(['"', '}', ']'])
        && (digits(json) >= 6 || json.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random))
}
