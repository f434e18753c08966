//! What only several roots together show: an id that one destroys and another names, an object with two owners, and one
//! that goes from one root to another.

use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};
use terragucci_model::buckets::bucketed;
use terragucci_model::json::Node;
use terragucci_model::schema::{Finding, Place, Root};

use super::access::own_accounts;
use super::moved::{Likeness, pairs};
use super::object::{Object, finding_at, is_cloud_type};
use super::survey::{doomed_ids, unique_ids};
use super::{Scene, Sought};
use crate::plan::{ResourceChange, Verb, type_of};
use crate::rules::{MISSING_MOVED, STILL_NAMED, TWO_OWNERS};

/// A finding names at most this many other places.
const MAX_RELATED: usize = 20;
/// With this many ids that three or more objects have each, the ids of a run are not real ones.
const MAX_REPEATED_IDS: usize = 5;

/// What is kept of a root's plan for comparing it with the others. Texts are redacted.
#[derive(Default)]
pub(crate) struct Traces {
    /// The position of an id in [`Sought::doomed`], the address that destroys it, and the id.
    destroyed: Vec<(usize, String, String)>,
    /// The position of such an id, and an address that will still have it.
    named: Vec<(usize, String)>,
    /// Each object that the root holds, and its address if the run changes it.
    owned: Vec<(Identity, Option<Box<str>>)>,
    /// The objects that are destroyed or created, and are not moved within the root.
    unpaired: Vec<(String, Likeness)>,
    /// With those, the root's AWS accounts. No object can go from one account to another.
    accounts: HashSet<String>,
}

impl Traces {
    pub(super) fn of(
        objects: &[Object<'_, '_>],
        scene: &Scene<'_>,
        unpaired: Vec<(usize, Likeness)>,
        sought: &Sought,
    ) -> Self {
        let mut traces = Self::default();
        if !sought.has_several_roots || scene.is_drift {
            return traces;
        }
        let reader = scene.reader;
        for object in objects.iter().filter(|object| object.change.action.destroys()) {
            for id in
                object.entry.verb.into_iter().flat_map(|verb| doomed_ids(object.r#type(), verb, object.before.raw))
            {
                let position = sought.doomed.binary_search_by(|known| known.as_str().cmp(&id));
                let is_shown =
                    ["arn", "id", "self_link"].iter().any(|name| object.before.text(name).as_deref() == Some(&id));
                let shown = if is_shown { id.into() } else { String::new() };
                traces.destroyed.extend(position.map(|position| (position, object.change.address.clone(), shown)));
            }
        }
        for entry in scene.entries.iter().filter(|entry| entry.verb != Some(Verb::Forget)) {
            let [before, after] = entry.change.map(|change| change.pick(["before", "after"])).unwrap_or_default();
            for found in sought.searcher.iter().zip(after).flat_map(|(searcher, after)| searcher.find_iter(after.raw()))
            {
                let position = found.pattern().as_usize();
                // An object that has the id as its own is a second owner, and no user.
                let is_own = entry.verb != Some(Verb::Read)
                    && unique_ids(&type_of(entry.node), after).iter().any(|id| *id == sought.doomed[position]);
                traces.named.extend((!is_own).then(|| (position, reader.address(&entry.address))));
            }
            let address = || entry.is_touched().then(|| reader.address(&entry.address).into());
            traces.owned.extend(identity(entry, before, after).map(|identity| (identity, address())));
        }
        // Without a name of its own, one root's new object is not likely to be another's old one.
        let is_telling = |(position, likeness): &(usize, Likeness)| {
            let object = &objects[*position];

            is_cloud_type(object.r#type()) && (!likeness.is_new || object.has_name())
        };
        let unpaired = unpaired.into_iter().filter(is_telling);
        traces.unpaired =
            unpaired.map(|(position, likeness)| (objects[position].change.address.clone(), likeness)).collect();
        if !traces.unpaired.is_empty() {
            traces.accounts = own_accounts(scene.plan);
        }
        traces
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

fn identity(entry: &ResourceChange<'_>, before: Option<Node<'_>>, after: Option<Node<'_>>) -> Option<Identity> {
    let r#type = Some(type_of(entry.node)).filter(|_| entry.verb != Some(Verb::Read))?;
    let hash = |id, tags: Option<&str>| foldhash::quality::FixedState::default().hash_one((&r#type, id, tags));
    let name = match &*r#type {
        "aws_s3_bucket"
        | "aws_s3_bucket_policy"
        | "aws_s3_bucket_notification"
        | "aws_s3_bucket_lifecycle_configuration" => "bucket",
        "google_storage_bucket" | "azurerm_storage_account" => "name",
        _ => {
            let id = unique_ids(&r#type, before).into_iter().next()?;
            return Some(Identity::Id(hash(id, before?.get("tags_all").map(Node::raw))));
        }
    };
    Some(Identity::Name(hash(after?.str_of(name)?, None)))
}

/// `traces` has one for each of `roots`.
pub(super) fn judge(roots: &[Root], traces: &[&Traces]) -> Vec<Finding> {
    let place = |root: usize, address: &str| Place {
        root: roots[root].path.clone(),
        address: address.into(),
        ..Place::default()
    };
    let at = |root: usize, address: &str, rule| Finding { root: roots[root].path.clone(), ..finding_at(address, rule) };
    let each = || traces.iter().enumerate();
    let mut findings = Vec::new();

    let unpaired: Vec<_> = each().flat_map(|(root, own)| own.unpaired.iter().map(move |it| (root, it))).collect();
    for (old, new) in pairs(&Vec::from_iter(unpaired.iter().map(|(_, (_, likeness))| likeness))) {
        let [(from, (address, _)), (to, (target, _))] = [unpaired[old], unpaired[new]];
        let note = "a removed block here and an import block there would keep it".into();
        let finding =
            Finding { related: vec![place(to, target)], notes: vec![note], ..at(from, address, &MISSING_MOVED) };
        let [ours, theirs] = [from, to].map(|root| &traces[root].accounts);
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
                ..at(root, address, &STILL_NAMED)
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
        findings.extend((!related.is_empty()).then(|| Finding { related, ..at(*root, address, &TWO_OWNERS) }));
    }
    findings
}
