//! What a note showed of each root, as fingerprints of its redacted changes. They hold nothing that the report does not.

use std::collections::BTreeMap;
use std::io::{Read, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use foldhash::HashSet;
use serde_json::Value;
use sha2::{Digest, Sha256};
use terragucci_model::buckets::each_once;
use terragucci_model::json::compact;
use terragucci_model::path::{Step, attribute, push_step, without_positions};
use terragucci_model::schema::{Action, Change, Json, Leaf, Report, Root, Unshown};

/// Unpacked, this is the record of about eight million values.
const MAX_BYTES: u64 = 64 << 20;

type Fingerprint = [u8; 8];

#[derive(Clone, Default)]
pub struct Shown(BTreeMap<String, Vec<Fingerprint>>);

fn fingerprint(parts: impl serde::Serialize) -> Fingerprint {
    let mut short = Fingerprint::default();
    short.copy_from_slice(&Sha256::digest(compact(&parts))[..size_of::<Fingerprint>()]);
    short
}

/// The data sources that a plan reads change nothing.
fn changes(root: &Root) -> impl Iterator<Item = &Change> {
    root.changes.iter().filter(|change| change.action != Action::Read)
}

fn of_deed(change: &Change, action: &Action) -> Fingerprint {
    let name = change.object_name.as_ref().filter(|_| *action != Action::Update);
    let Change { address, deposed, previous_address, importing, forgets, .. } = change;
    fingerprint(("deed", address, action, name, deposed, previous_address, importing, forgets))
}

/// Only a new element counts with its position. Another merge may move the others.
fn of_leaf(address: &str, leaf: &Leaf) -> Fingerprint {
    let path = if leaf.before.is_none() { leaf.path.clone() } else { without_positions(leaf.name()) };
    fingerprint(("leaf", address, path, &leaf.before, &leaf.after, leaf.unknown))
}

/// Stands for any change of this value, or with an empty path of this object.
fn of_place(address: &str, path: &str) -> Fingerprint {
    fingerprint(("place", address, path))
}

/// The value as a note showed it before it became unknown.
fn of_old_value(address: &str, leaf: &Leaf) -> Fingerprint {
    fingerprint(("was", address, without_positions(&leaf.path), &leaf.before))
}

fn of_anything_at(address: &str, path: &str) -> Fingerprint {
    fingerprint(("any", address, path))
}

/// Each plain value in a leaf, with its path but no positions, since a set moves once its unknown parts are known. A diff cuts a value that has an unknown part into smaller leaves than it
/// does once that is known, and these are the same for both.
fn atoms(address: &str, leaf: &Leaf) -> Vec<(String, Fingerprint)> {
    fn add(path: String, value: &Value, found: &mut Vec<(String, String)>) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| add(format!("{path}[]"), item, found)),
            Value::Object(members) => {
                for (name, member) in members {
                    let mut inner = path.clone();
                    push_step(&mut inner, &Step::Key(name.clone()));
                    add(inner, member, found);
                }
            }
            Value::Null => {}
            _ => found.extend((value != "").then(|| (path, value.to_string()))),
        }
    }
    let path = without_positions(&leaf.path);
    let of_side = |(sign, side): (&str, &Option<Json>)| {
        let mut found = Vec::new();
        match side.as_ref().map(|json| (json, serde_json::from_str(json.as_json()))) {
            Some((_, Ok(value))) => add(path.clone(), &value, &mut found),
            Some((json, Err(_))) => found.push((path.clone(), json.as_json().into())),
            None => {}
        }
        Vec::from_iter(found.into_iter().map(|(path, text)| (path.clone(), fingerprint((sign, address, path, text)))))
    };
    let mut all = Vec::from_iter([("-", &leaf.before), ("+", &leaf.after)].into_iter().flat_map(of_side));
    // Only a note that left this value open covers it.
    all.extend((leaf.unknown || leaf.sensitive).then(|| (path.clone(), of_anything_at(address, &path))));
    all
}

/// Whether the leaf sets a value of an object that exists, rather than being left to the provider.
fn is_edit(change: &Change, leaf: &Leaf) -> bool {
    matches!(change.action, Action::Update | Action::Replace) && !leaf.unknown
}

/// What two plans of one root have in common.
#[derive(Default)]
pub struct Overlap {
    /// The objects that one destroys and the other changes.
    pub destroyed: Vec<String>,
    /// The values that both set, and the objects that both create.
    pub values: Vec<String>,
}

fn of_change(change: &Change) -> Vec<Fingerprint> {
    let mut all = vec![of_deed(change, &change.action), of_place(&change.address, "")];
    all.extend(change.action.destroys().then(|| fingerprint(("gone", &change.address))));
    // What forced a replacement may turn out not to change.
    all.extend((change.action == Action::Replace).then(|| of_deed(change, &Action::Update)));
    for attribute in &change.attributes {
        for leaf in &attribute.leaves {
            all.extend(is_edit(change, leaf).then(|| of_place(&change.address, leaf.name())));
            if leaf.unknown || leaf.sensitive {
                all.push(of_anything_at(&change.address, &without_positions(&leaf.path)));
                all.extend(leaf.before.is_some().then(|| of_old_value(&change.address, leaf)));
            } else if attribute.unknown {
                all.extend(atoms(&change.address, leaf).into_iter().map(|(_, atom)| atom));
            } else {
                all.push(of_leaf(&change.address, leaf));
            }
        }
    }
    all
}

impl Shown {
    /// Nothing of a failed plan counts, since a reviewer reads that it will not apply.
    pub fn of(report: &Report) -> Self {
        let of_root = |root: &Root| {
            let invocations = root.invocations.iter().map(|it| fingerprint(("invoke", &it.address)));
            let provisioners = root.provisioners.iter().map(|it| fingerprint(("provision", it)));
            let whole = [fingerprint(("exact", &root.exact_digest))];
            (
                root.path.clone(),
                each_once(changes(root).flat_map(of_change).chain(invocations).chain(provisioners).chain(whole)),
            )
        };
        Self(report.roots.iter().filter(|root| !root.is_failed() && root.would_act()).map(of_root).collect())
    }

    pub fn add(&mut self, other: Self) {
        for (root, fingerprints) in other.0 {
            self.0.entry(root).or_default().extend(fingerprints);
        }
    }

    pub fn has_root(&self, root: &str) -> bool {
        self.0.contains_key(root)
    }

    pub fn roots(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// Whether both showed exactly the same of a root.
    pub fn agrees_on(&self, other: &Self, root: &str) -> bool {
        self.has_root(root) && self.0.get(root) == other.0.get(root)
    }

    /// `None` if this showed nothing of the root.
    pub fn overlap(&self, root: &Root) -> Option<Overlap> {
        let (known, mut overlap) = (HashSet::from_iter(self.0.get(&root.path)?), Overlap::default());
        for change in changes(root).filter(|change| known.contains(&of_place(&change.address, ""))) {
            let address = &change.address;
            if change.action.destroys() || known.contains(&fingerprint(("gone", address))) {
                overlap.destroyed.push(address.clone());
            } else if change.action == Action::Create {
                overlap.values.push(address.clone());
            } else {
                let leaves = change.attributes.iter().flat_map(|attribute| &attribute.leaves);
                let shared =
                    leaves.filter(|leaf| is_edit(change, leaf) && known.contains(&of_place(address, leaf.name())));
                overlap.values.extend(each_once(shared.map(|leaf| format!("{address}.{}", leaf.name()))));
            }
        }
        Some(overlap)
    }

    /// The changes of a root that none of `notes` showed. `is_open` tells the values that may be anything, by their
    /// address and path.
    pub fn missing(root: &Root, notes: &[&Self], is_open: &dyn Fn(&str, &str) -> bool) -> Vec<Unshown> {
        let known: HashSet<_> = notes.iter().filter_map(|note| note.0.get(&root.path)).flatten().collect();
        let unshown = |address: &str, paths| Unshown {
            root: root.path.clone(),
            address: address.into(),
            paths,
            ..Unshown::default()
        };
        let of_change = |change: &Change| {
            let address = change.address.as_str();
            let is_left_open = |path: &str| {
                let mut ends = path.match_indices(['.', '[']).map(|(at, _)| at).chain([path.len()]);
                ends.any(|end| known.contains(&of_anything_at(address, &path[..end])))
            };
            // An unknown new value may be anything, but not in the place of an edit by hand that no one saw.
            let undoes_unseen = |leaf: &Leaf| {
                change.undoes.iter().any(|name| name == attribute(&leaf.path))
                    && leaf.before.is_some()
                    && known.contains(&of_anything_at(address, &without_positions(&leaf.path)))
                    && !known.contains(&of_old_value(address, leaf))
            };
            let is_shown = |leaf: &&Leaf| {
                known.contains(&of_leaf(address, leaf))
                    || is_open(address, &leaf.path)
                    || (atoms(address, leaf).iter().all(|(path, atom)| known.contains(atom) || is_left_open(path))
                        && !undoes_unseen(leaf))
            };
            if !known.contains(&of_deed(change, &change.action)) {
                return Some(unshown(address, Vec::new()));
            }
            let leaves = change.attributes.iter().flat_map(|attribute| &attribute.leaves);
            let paths = each_once(leaves.filter(|leaf| !is_shown(leaf)).map(|leaf| leaf.name().to_owned()));
            (!paths.is_empty()).then(|| unshown(address, paths))
        };
        let invocations = root.invocations.iter().filter(|it| !known.contains(&fingerprint(("invoke", &it.address))));
        let provisioners = root.provisioners.iter().filter(|it| !known.contains(&fingerprint(("provision", it))));
        let mut missing = Vec::from_iter(
            changes(root).filter_map(of_change).chain(invocations.map(|it| unshown(&it.address, Vec::new()))),
        );
        for (block, _) in provisioners.filter_map(|it| it.rsplit_once(' ')) {
            if !missing.iter().any(|it| it.paths.is_empty() && it.address.starts_with(block)) {
                missing.push(unshown(block, vec!["provisioner".into()]));
            }
        }
        missing
    }

    /// Roots that get the same changes have the same runs of fingerprints, which compression takes out.
    pub fn pack(&self) -> String {
        let mut bytes = Vec::new();
        for (root, fingerprints) in &self.0 {
            for part in [root.as_bytes(), fingerprints.as_flattened()] {
                bytes.extend((part.len() as u32).to_le_bytes());
                bytes.extend(part);
            }
        }
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::best());
        BASE64_STANDARD.encode(encoder.write_all(&bytes).and_then(|()| encoder.finish()).unwrap_or_default())
    }

    pub fn unpack(text: &str) -> Option<Self> {
        let mut bytes = Vec::new();
        DeflateDecoder::new(&BASE64_STANDARD.decode(text).ok()?[..]).take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
        let (mut rest, mut parts) = (&bytes[..], Vec::new());
        while let Some((length, after)) = rest.split_first_chunk() {
            let (part, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            parts.push(part);
            rest = after;
        }
        let root = |[path, fingerprints]: &[&[u8]; 2]| {
            Some((str::from_utf8(path).ok()?.into(), fingerprints.as_chunks().0.to_vec()))
        };
        parts.as_chunks().0.iter().map(root).collect::<Option<_>>().map(Self)
    }
}
