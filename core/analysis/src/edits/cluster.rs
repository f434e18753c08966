//! Cutting changes into their edits, so that equal edits meet.

use std::rc::Rc;

use foldhash::HashMap;
use serde::Serialize;
use terragucci_model::buckets::{Ids, bucketed, each_once};
use terragucci_model::path::{ends_in_brackets, without_positions};
use terragucci_model::schema::{
    Action, Encoding, Entry, HostOutcome, Json, Leaf, LeafNote, Op, QuietReason, Remark, Run, Stage, Subject,
};

use super::alike::{Likeness, field_of};
use super::change::Change;
use super::own_values::{join_own_names, join_own_values};
use super::quiet::quiet_reason;
use crate::tags::TagRepeats;

/// What makes two pieces of changes one edit. Its JSON is what the edit's id hashes.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub(super) enum Key<'a> {
    Object {
        subject: &'a Subject,
        action: &'a Action,
        address: &'a str,
        is_deposed: bool,
        remarks: Vec<Box<str>>,
    },
    /// New objects of one type that each have a name of their own.
    OwnNames {
        r#type: &'a str,
    },
    /// The old value is no part of it, unless that says which element or line is meant.
    Value {
        slot: Slot<'a>,
        value: Value<'a>,
    },
    /// Values that are each place's own.
    OwnValues {
        slot: Slot<'a>,
        scope: &'a str,
        forces_replacement: bool,
    },
    Quiet {
        reason: QuietReason,
        path: String,
    },
    Alike {
        subject: &'a Subject,
        likeness: Likeness<'a>,
        forces_replacement: bool,
        /// So that a place with one more such value does not pass among the others.
        fields: Vec<[&'a str; 2]>,
    },
}

/// Which value changes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Slot<'a> {
    pub subject: &'a Subject,
    pub path: &'a str,
    pub context: Option<&'a str>,
    pub is_removal: bool,
    pub is_corrective: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Value<'a> {
    old: Option<&'a Json>,
    new: Option<&'a Json>,
    unknown: bool,
    sensitive: bool,
    pub forces_replacement: bool,
    pub note: Option<&'a LeafNote>,
    decoded: Option<&'a Encoding>,
}

/// What one change gives to one edit.
pub(super) struct Piece {
    pub change: usize,
    /// Positions among the change's leaves. Of a value, the first is the value itself and the rest are its copies.
    pub leaves: Rc<[usize]>,
}

pub(super) struct Cluster<'a> {
    pub key: Key<'a>,
    /// In the order of the changes.
    pub pieces: Vec<Piece>,
}

impl Key<'_> {
    pub fn is_create(&self) -> bool {
        matches!(self, Self::Object { action: Action::Create, .. } | Self::OwnNames { .. })
    }
}

/// The rare before the common, and the quiet ones last.
pub(super) fn clusters<'a>(changes: &'a [Change<'_>], run: &Run) -> Vec<Cluster<'a>> {
    let (mut keys, mut pieces, mut cuts) = (Ids::default(), Vec::new(), HashMap::default());
    for (position, change) in changes.iter().enumerate() {
        let of_change = cuts.entry((&change.entry, &change.local_address)).or_insert_with(|| {
            let mut pieces = Vec::<(usize, Rc<[usize]>)>::new();
            cut(change, run.stage == Stage::Drift, &mut |key, leaves| {
                pieces.push((keys.insert_full(key).0, leaves.into()))
            });
            pieces
        });
        pieces.extend(of_change.iter().map(|(key, leaves)| (*key, Piece { change: position, leaves: leaves.clone() })));
    }
    join_own_names(&mut pieces, &mut keys, changes);
    join_own_values(&mut pieces, &mut keys, changes);
    let mut clusters: Vec<_> =
        bucketed(pieces).into_iter().map(|(key, pieces)| Cluster { key: keys[key].clone(), pieces }).collect();
    clusters.sort_by_key(|cluster| (matches!(cluster.key, Key::Quiet { .. }), cluster.pieces.len()));
    clusters
}

/// Every command that Puppet runs goes from `notrun` to its result, so only its title tells it from another.
fn is_command(entry: &Entry) -> bool {
    let was_not_run = |leaf: &Leaf| leaf.before.as_ref().is_some_and(|before| before.as_json() == "\"notrun\"");
    entry.subject == Subject::Event && (entry.r#type == "Exec" || entry.leaves.iter().any(was_not_run))
}

fn cut<'a>(change: &'a Change<'_>, is_drift: bool, add: &mut dyn FnMut(Key<'a>, Vec<usize>)) {
    let entry = &change.entry;
    let has_values = matches!(entry.subject, Subject::Resource | Subject::Event | Subject::Output)
        && matches!(entry.action, Action::Update | Action::Replace)
        && !is_command(entry);
    if !has_values {
        return add(object_key(change), (0..entry.leaves.len()).collect());
    }
    let is_plain = entry.remarks.iter().all(Remark::goes_with_values);
    if entry.action == Action::Replace || entry.leaves.is_empty() || !is_plain {
        add(object_key(change), Vec::new());
    }
    let repeats = TagRepeats::among(&entry.leaves);
    let mut copies = HashMap::<usize, Vec<usize>>::default();
    for (position, leaf) in entry.leaves.iter().enumerate() {
        if let Some(original) = repeats.original_of(leaf) {
            copies.entry(original).or_default().push(position);
        }
    }
    let (mut quiet, mut open) = (Vec::new(), Vec::new());
    for (position, leaf) in entry.leaves.iter().enumerate().filter(|(_, leaf)| !repeats.holds(leaf)) {
        let leaves: Vec<_> = std::iter::once(position).chain(copies.remove(&position).into_iter().flatten()).collect();
        match quiet_reason(leaf, entry, is_drift) {
            Some(reason) => quiet.push((Key::Quiet { reason, path: without_positions(&leaf.path) }, leaves)),
            None => open.push(((Likeness::of(leaf), leaf.forces_replacement), leaves)),
        }
    }
    let mut apart = Vec::new();
    for ((likeness, forces_replacement), values) in bucketed(open) {
        let Some(likeness) = likeness.filter(|likeness| values.len() >= likeness.fewest()) else {
            apart.extend(values);
            continue;
        };
        let mut fields = each_once(values.iter().map(|leaves| field_of(&entry.leaves[leaves[0]])));
        fields.sort_unstable();
        add(Key::Alike { subject: &entry.subject, likeness, forces_replacement, fields }, values.concat());
    }
    apart.sort_unstable();
    for leaves in apart {
        let leaf = &entry.leaves[leaves[0]];
        add(Key::Value { slot: Slot::of(leaf, change), value: Value::of(leaf) }, leaves);
    }
    for (key, leaves) in bucketed(quiet) {
        add(key, leaves.concat());
    }
}

fn object_key<'a>(change: &'a Change<'_>) -> Key<'a> {
    let entry = &change.entry;
    let mut remarks: Vec<_> =
        entry.remarks.iter().filter(|remark| !remark.is_outcome()).map(|remark| remark.parts().0.into()).collect();
    let mut address = change.local_address.as_str();
    if entry.subject == Subject::Run {
        // Its address is a phrase, which an id must not depend on.
        remarks.extend(HostOutcome::of_phrase(&change.address).map(|outcome| outcome.to_string().into()));
        address = "";
    }
    Key::Object {
        subject: &entry.subject,
        action: &entry.action,
        address,
        is_deposed: entry.deposed.is_some(),
        remarks,
    }
}

impl<'a> Slot<'a> {
    pub fn of(leaf: &'a Leaf, change: &'a Change<'_>) -> Self {
        Self {
            subject: &change.entry.subject,
            path: leaf.name(),
            context: leaf.context.as_deref(),
            is_removal: leaf.op == Op::Remove,
            is_corrective: change.entry.remarks.contains(&Remark::Corrective),
        }
    }

    /// Among which changes the values of this slot can be compared. `timeout` means one thing in each resource type,
    /// a file's `mode` one in each file, an output one under each name, and a tag the same everywhere.
    pub fn scope(self, change: &'a Change<'_>) -> &'a str {
        if matches!(self.subject, Subject::Event | Subject::Output) {
            &change.local_address
        } else if crate::tags::is_tag(self.path) {
            ""
        } else {
            &change.entry.r#type
        }
    }
}

impl<'a> Value<'a> {
    pub fn of(leaf: &'a Leaf) -> Self {
        let is_member = leaf.line.is_some() || ends_in_brackets(leaf.name());
        Self {
            old: leaf.before.as_ref().filter(|_| leaf.line.is_some() || (is_member && leaf.op == Op::Remove)),
            new: leaf.after.as_ref(),
            unknown: leaf.unknown,
            sensitive: leaf.sensitive,
            forces_replacement: leaf.forces_replacement,
            note: leaf.note.as_ref(),
            decoded: leaf.decoded.as_ref(),
        }
    }

    /// Only what a reader sees of it.
    pub fn as_read(self) -> Self {
        let sensitive = self.sensitive && !self.unknown;
        Self { sensitive, forces_replacement: false, note: None, decoded: None, ..self }
    }

    pub fn text(self) -> Option<&'a str> {
        self.new.or(self.old).map(Json::as_json)
    }
}
