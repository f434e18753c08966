//! One root's diff, as the viewer shows it: each thing once.

use foldhash::{HashMap, HashSet};
use terragucci_analysis::tags::TagRepeats;
use terragucci_model::address::entry_block;
use terragucci_model::schema::{Action, Entry, Leaf, Remark, Subject};

/// A leaf that this many resources share is stated once for all of them.
const MIN_REPEATS: usize = 3;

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
        // Hidden values look alike without being so.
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
