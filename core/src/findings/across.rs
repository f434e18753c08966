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

/// What is kept of a root's plan for comparing it with the others. Texts are redacted.
#[derive(Default)]
pub(crate) struct Traces {
    /// The position of an id in [`Sought::doomed`], the address that destroys it, and the id.
    destroyed: Vec<(usize, String, String)>,
    /// The position of such an id, and an address that will still have it.
    named: Vec<(usize, String)>,
    /// A hash of each object that the root will hold, and its address if the run changes it.
    owned: Vec<(u64, Option<Box<str>>)>,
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
        for entry in scene.entries.iter().filter(|entry| !matches!(entry.verb, Some(Verb::Delete | Verb::Forget))) {
            let Some(after) = entry.change.and_then(|change| change.get("after")) else { continue };
            let found = sought.searcher.iter().flat_map(|searcher| searcher.find_iter(after.raw()));
            traces.named.extend(found.map(|found| (found.pattern().as_usize(), reader.address(&entry.address))));
            let address = || entry.is_touched().then(|| reader.address(&entry.address).into());
            traces.owned.extend(identity(entry, after).map(|hash| (hash, address())));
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

/// A bucket's name is the same in every account, so it tells even a new one, and the settings of which it has only one.
fn identity(entry: &ResourceChange<'_>, after: Node<'_>) -> Option<u64> {
    let r#type = Some(type_of(entry.node)).filter(|_| entry.verb != Some(Verb::Read))?;
    let id = match &*r#type {
        "aws_s3_bucket"
        | "aws_s3_bucket_policy"
        | "aws_s3_bucket_notification"
        | "aws_s3_bucket_lifecycle_configuration" => after.str_of("bucket"),
        "google_storage_bucket" | "azurerm_storage_account" => after.str_of("name"),
        _ => unique_ids(&r#type, Some(after)).into_iter().next(),
    };
    Some(foldhash::quality::FixedState::default().hash_one((r#type, id?)))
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
    for owners in owned.chunk_by(|a, b| a.0 == b.0) {
        let Some((_, root, Some(address))) = owners.iter().find(|(.., address)| address.is_some()) else { continue };
        let others = owners.iter().filter(|(_, other, _)| other != root).take(MAX_RELATED);
        let related: Vec<_> =
            others.map(|(_, other, address)| place(*other, address.as_deref().unwrap_or_default())).collect();
        findings.extend((!related.is_empty()).then(|| Finding { related, ..at(*root, address, &TWO_OWNERS) }));
    }
    findings
}
