//! Saying each thing in a diff once.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use terragucci_model::address::entry_block;
use terragucci_model::schema::{Action, Difference, Entry, Leaf, Remark, Subject};
use terragucci_model::tags::TagRepeats;

/// A leaf that this many resources share is stated once for all of them.
const MIN_REPEATS: usize = 3;
const MIN_COMPUTED: usize = 4;

fn distinct_leaves(entry: &Entry) -> Vec<&Leaf> {
    let repeats = TagRepeats::among(&entry.leaves);
    entry.leaves.iter().filter(|leaf| !repeats.holds(leaf)).collect()
}

/// Leaves that one or more entries have.
pub struct Block<'a> {
    pub entries: Vec<&'a Entry>,
    pub leaves: Vec<&'a Leaf>,
    /// These leaves are only a part of what the entries do.
    pub is_shared: bool,
}

impl Block<'_> {
    /// What is true of all its entries.
    pub fn remarks(&self) -> &[Remark] {
        if self.is_shared { &[] } else { &self.entries[0].remarks }
    }

    /// Whether it is an output whose one leaf is the output itself, so that the name need not be said twice.
    pub fn is_whole_output(&self) -> bool {
        let entry = self.entries[0];
        entry.subject == Subject::Output
            && matches!(self.leaves[..], [only] if entry.address.strip_prefix("output.") == Some(&only.path))
    }
}

/// Sets apart the attributes that are merely computed anew, when there are enough of them to drown the rest.
pub fn split_computed<'a>(leaves: &[&'a Leaf]) -> (Vec<&'a Leaf>, Vec<&'a Leaf>) {
    let is_computed = |leaf: &&Leaf| leaf.unknown && !leaf.forces_replacement && leaf.attribute() == leaf.path;
    let is_many = leaves.iter().filter(|leaf| is_computed(leaf)).count() >= MIN_COMPUTED;
    leaves.iter().copied().partition(|leaf| !(is_many && is_computed(leaf)))
}

/// Instances that change alike become one block, and so does a leaf that many resources share. The worst come first.
pub fn fold(entries: &[Entry]) -> Vec<Block<'_>> {
    let (mut blocks, mut positions) = (Vec::<Block<'_>>::new(), HashMap::default());
    for entry in entries {
        let leaves = distinct_leaves(entry);
        let key = (&entry.subject, entry_block(entry), &entry.deposed, &entry.action, &entry.remarks, leaves.clone());
        let position = *positions.entry(key).or_insert(blocks.len());
        match blocks.get_mut(position) {
            Some(block) => block.entries.push(entry),
            None => blocks.push(Block { entries: vec![entry], leaves, is_shared: false }),
        }
    }
    let shared = take_shared(&mut blocks);
    blocks.sort_by_key(|block| match (&block.entries[0].subject, &block.entries[0].action) {
        (Subject::Hole | Subject::Run, _) => 0,
        (Subject::Resource | Subject::Event, Action::Delete | Action::Replace | Action::Forget) => 1,
        (Subject::Resource | Subject::Event, _) => 2,
        _ => 3,
    });
    let resources = blocks.partition_point(|block| {
        matches!(block.entries[0].subject, Subject::Hole | Subject::Run | Subject::Resource | Subject::Event)
    });
    blocks.splice(resources..resources, shared);
    blocks
}

fn take_shared<'a>(blocks: &mut Vec<Block<'a>>) -> Vec<Block<'a>> {
    let is_update =
        |block: &Block<'_>| block.entries[0].subject == Subject::Resource && block.entries[0].action == Action::Update;
    let mut holders = HashMap::<&Leaf, Vec<usize>>::default();
    for (at, block) in blocks.iter().enumerate().filter(|(_, block)| is_update(block)) {
        // Hidden values and a family's blanks look alike without being so.
        let is_comparable =
            |leaf: &&&Leaf| !leaf.sensitive && (leaf.unknown || leaf.before.is_some() || leaf.after.is_some());
        for leaf in block.leaves.iter().filter(is_comparable) {
            holders.entry(leaf).or_default().push(at);
        }
    }
    holders.retain(|_, at| at.len() >= MIN_REPEATS);

    let (mut shared, mut positions, mut seen) = (Vec::<Block<'a>>::new(), HashMap::default(), HashSet::default());
    for leaf in blocks.iter().flat_map(|block| &block.leaves) {
        let Some(holding) = holders.get(leaf).filter(|_| seen.insert(*leaf)) else { continue };
        let position = *positions.entry(holding).or_insert(shared.len());
        match shared.get_mut(position) {
            Some(block) => block.leaves.push(leaf),
            None => {
                let entries = holding.iter().flat_map(|&at| blocks[at].entries.iter().copied()).collect();
                shared.push(Block { entries, leaves: vec![leaf], is_shared: true });
            }
        }
    }
    blocks.retain_mut(|block| {
        let had_leaves = !block.leaves.is_empty();
        if is_update(block) {
            block.leaves.retain(|leaf| !holders.contains_key(leaf));
        }
        !had_leaves || !block.leaves.is_empty() || !block.entries[0].remarks.is_empty()
    });
    shared
}

/// How one leaf differs between two sides.
#[derive(Clone, Copy)]
pub enum LeafDifference<'a> {
    Added(&'a Leaf),
    Dropped(&'a Leaf),
    Altered { old: &'a Leaf, new: &'a Leaf },
}

impl<'a> LeafDifference<'a> {
    /// The new side, where there is one.
    pub fn leaf(self) -> &'a Leaf {
        let (Self::Added(leaf) | Self::Dropped(leaf) | Self::Altered { new: leaf, .. }) = self;
        leaf
    }
}

/// The leaves of a difference, those of one place side by side.
pub fn leaf_differences(difference: &Difference) -> Vec<LeafDifference<'_>> {
    let [old, new] =
        [&difference.old, &difference.new].map(|side| side.as_ref().map(distinct_leaves).unwrap_or_default());
    let mut waiting = HashMap::<_, VecDeque<usize>>::default();
    let place = |leaf: &Leaf| (leaf.path.clone(), leaf.line);
    for (at, leaf) in old.iter().enumerate() {
        waiting.entry(place(leaf)).or_default().push_back(at);
    }
    let mut old: Vec<_> = old.into_iter().map(Some).collect();
    let pair = |new| match waiting.get_mut(&place(new)).and_then(VecDeque::pop_front).and_then(|at| old[at].take()) {
        Some(old) => LeafDifference::Altered { old, new },
        None => LeafDifference::Added(new),
    };
    let mut all: Vec<_> = new.into_iter().map(pair).collect();
    all.extend(old.into_iter().flatten().map(LeafDifference::Dropped));
    all
}
