//! What only several roots together show: an id that one destroys and another names, an object with two owners, and one
//! that goes from one root to another.

use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};
use terragucci_catalog::{Kind, Role};
use terragucci_model::Rule;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Circumstance, Finding, Place, Root};

use super::PlanContext;
use super::access::own_accounts;
use super::moved::{Likeness, pairs};
use super::object::{Object, finding_at};
use crate::plan::{CrossRootIds, Opaque, Verb, destroyed_ids, unique_ids};
use crate::redact::{Redacted, RedactedChange, Side};

/// A finding names at most this many other places.
const MAX_RELATED: usize = 20;
/// With this many ids that three or more objects have each, the ids of a run are not real ones.
const MAX_REPEATED_IDS: usize = 5;

/// What is kept of a root's plan for comparing it with the others. Texts are redacted.
#[derive(Default)]
pub(super) struct RootFacts {
    /// The number of an id that the run destroys, the address that destroys it, and the id unless it is hidden.
    destroyed: Vec<(usize, String, String)>,
    /// The number of such an id, and an address that will still have it.
    named: Vec<(usize, String)>,
    /// Each object that the root holds, and its address if the run changes it.
    owned: Vec<(Identity, Option<Box<str>>)>,
    /// The objects that are destroyed or created, and are not moved within the root.
    unpaired: Vec<(String, Likeness)>,
    /// With those, the root's AWS accounts. No object can go from one account to another.
    accounts: HashSet<String>,
}

impl RootFacts {
    pub(super) fn of(
        objects: &[Object<'_, '_>],
        context: &PlanContext<'_>,
        unpaired: Vec<(usize, Likeness)>,
        cross_root_ids: &CrossRootIds,
    ) -> Self {
        let mut facts = Self::default();
        if !cross_root_ids.has_several_roots || context.is_drift {
            return facts;
        }
        for object in objects.iter().filter(|object| object.change.action.destroys()) {
            for id in object
                .entry
                .verb
                .into_iter()
                .flat_map(|verb| destroyed_ids(&object.entry.catalog, verb, ids(object.before)))
            {
                let mut own =
                    object.before.redacted().into_iter().flat_map(Redacted::ids).filter(|own| own.opaque() == id);
                let shown = own.find_map(Redacted::known_text).unwrap_or_default().into_owned();
                facts
                    .destroyed
                    .extend(cross_root_ids.number_of(&id).map(|number| (number, object.change.address.clone(), shown)));
            }
        }
        for entry in context.entries.iter().filter(|entry| entry.verb != Some(Verb::Forget)) {
            let after = entry.object.after;
            for number in after.redacted().map(|after| cross_root_ids.named_in(&after.opaque())).unwrap_or_default() {
                // An object that has the id as its own is a second owner, and no user.
                let is_own = entry.verb != Some(Verb::Read)
                    && unique_ids(&entry.catalog, ids(after))
                        .iter()
                        .any(|id| cross_root_ids.number_of(id) == Some(number));
                facts.named.extend((!is_own).then(|| (number, entry.address.to_string())));
            }
            let address = || entry.is_touched().then(|| entry.address.as_ref().into());
            facts.owned.extend(identity(entry).map(|identity| (identity, address())));
        }
        // Without a name of its own, one root's new object is not likely to be another's old one.
        let is_telling = |(position, likeness): &(usize, Likeness)| {
            let object = &objects[*position];

            object.is(Kind::Cloud) && (!likeness.is_new || object.has_name())
        };
        let unpaired = unpaired.into_iter().filter(is_telling);
        facts.unpaired =
            unpaired.map(|(position, likeness)| (objects[position].change.address.clone(), likeness)).collect();
        if !facts.unpaired.is_empty() {
            facts.accounts = own_accounts(context);
        }
        facts
    }
}

/// What two states of one real object have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    /// A bucket's name is the same in every account, so it tells even a new one, and the settings of which it has only
    /// one.
    Name(u64),
    /// Its id, and its tags, which every refresh reads alike.
    Id(u64),
}

fn ids(object: Side<'_>) -> impl Iterator<Item = Opaque<'_>> {
    object.redacted().into_iter().flat_map(Redacted::ids).map(Redacted::opaque)
}

fn identity(entry: &RedactedChange<'_>) -> Option<Identity> {
    if entry.verb == Some(Verb::Read) {
        return None;
    }
    let hash = |id, tags| foldhash::quality::FixedState::default().hash_one((&entry.r#type, id, tags));
    if let Some(name) = entry.catalog.paths(Role::GlobalName).next() {
        return Some(Identity::Name(hash(entry.object.after.member(name).redacted()?.opaque(), None)));
    }
    let id = unique_ids(&entry.catalog, ids(entry.object.before)).into_iter().next()?;
    Some(Identity::Id(hash(id, entry.object.before.redacted()?.get("tags_all").map(Redacted::opaque))))
}

/// `facts` has one for each of `roots`.
pub(super) fn judge(roots: &[Root], facts: &[&RootFacts]) -> Vec<Finding> {
    let place = |root: usize, address: &str| Place {
        root: roots[root].path.clone(),
        address: address.into(),
        ..Place::default()
    };
    let at = |root: usize, address: &str, rule| Finding { root: roots[root].path.clone(), ..finding_at(address, rule) };
    let each = || facts.iter().enumerate();
    let mut findings = Vec::new();

    let unpaired: Vec<_> = each().flat_map(|(root, own)| own.unpaired.iter().map(move |it| (root, it))).collect();
    for (old, new) in pairs(&Vec::from_iter(unpaired.iter().map(|(_, (_, likeness))| likeness))) {
        let [(from, (address, _)), (to, (target, _))] = [unpaired[old], unpaired[new]];
        let circumstances = vec![Circumstance::MovedToOtherRoot];
        let finding =
            Finding { related: vec![place(to, target)], circumstances, ..at(from, address, Rule::MissingMoved) };
        let [ours, theirs] = [from, to].map(|root| &facts[root].accounts);
        let may_share_account = ours.is_empty() || theirs.is_empty() || !ours.is_disjoint(theirs);
        findings.extend((from != to && may_share_account).then_some(finding));
    }

    let named = each().flat_map(|(root, own)| own.named.iter().map(move |(id, address)| (*id, (root, address))));
    let named: HashMap<_, _> = bucketed(named).into_iter().collect();
    for (root, own) in each() {
        for (address, ids) in bucketed(own.destroyed.iter().map(|(id, address, shown)| (address, (id, shown)))) {
            let users = |id: &usize| named.get(id).into_iter().flatten().filter(|(other, _)| *other != root);
            let mut related: Vec<_> = ids.iter().flat_map(|(id, _)| users(id)).take(MAX_RELATED).collect();
            related.sort();
            related.dedup();
            let used = ids.iter().filter(|(id, shown)| users(id).next().is_some() && !shown.is_empty());
            findings.extend((!related.is_empty()).then(|| Finding {
                items: used.map(|(_, shown)| (*shown).clone()).collect(),
                related: related.into_iter().map(|(other, address)| place(*other, address)).collect(),
                ..at(root, address, Rule::StillNamed)
            }));
        }
    }

    let mut owned: Vec<_> =
        each().flat_map(|(root, own)| own.owned.iter().map(move |(id, address)| (*id, root, address))).collect();
    owned.sort_unstable();
    // Emulators and copied plans give many objects one id, and then no id of the run can be believed.
    let repeats = |owners: &[(Identity, usize, _)]| matches!(owners, [(Identity::Id(_), ..), _, _, ..]);
    let ids_are_real = owned.chunk_by(|a, b| a.0 == b.0).filter(|owners| repeats(owners)).count() < MAX_REPEATED_IDS;
    for owners in
        owned.chunk_by(|a, b| a.0 == b.0).filter(|owners| ids_are_real || matches!(owners[0].0, Identity::Name(_)))
    {
        let Some((_, root, Some(address))) = owners.iter().find(|(.., address)| address.is_some()) else { continue };
        let others = owners.iter().filter(|(_, other, _)| other != root).take(MAX_RELATED);
        let related: Vec<_> =
            others.map(|(_, other, address)| place(*other, address.as_deref().unwrap_or_default())).collect();
        findings.extend((!related.is_empty()).then(|| Finding { related, ..at(*root, address, Rule::TwoOwners) }));
    }
    findings
}
