//! Putting edits that land in the same places side by side.

use terragucci_analysis::items::Spot;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Action, Edit, Subject};

/// The edits that land in the same roots, such as those of one module's new version.
pub struct Bundle<'a> {
    /// Sorted.
    pub roots: Vec<&'a str>,
    pub blocks: Vec<Block<'a>>,
}

/// The edits that land in the same resources. An edit of the whole object comes first.
pub struct Block<'a> {
    pub edits: Vec<&'a Edit>,
}

impl<'a> Block<'a> {
    /// The edit that says most about where the block lands.
    pub fn widest(&self) -> &'a Edit {
        self.edits.iter().copied().rev().max_by_key(|edit| edit.places.len()).unwrap_or(self.edits[0])
    }

    pub fn object(&self) -> Option<&'a Edit> {
        self.edits.first().copied().filter(|edit| edit.address.is_some())
    }
}

/// The widest first, since those say what the change is for.
pub fn arrange<'a>(edits: impl Iterator<Item = &'a Edit>) -> Vec<Bundle<'a>> {
    let by_places = bucketed(edits.map(|edit| {
        let mut places = Vec::from_iter(edit.places.iter().map(Spot::from));
        places.sort();
        places.dedup();
        // One head must be true of all its edits.
        ((places, edit.remarks.iter().find(|remark| remark.is_outcome())), edit)
    }));
    let blocks = by_places.into_iter().map(|((places, _), mut edits)| {
        let mut roots: Vec<_> = places.iter().map(|place| place.root).collect();
        roots.dedup();
        edits.sort_by_key(|edit| edit.address.is_none());
        // Only a host can do two things to one resource, in two runs.
        let objects = edits.iter().filter(|edit| edit.address.is_some()).count();
        let mut blocks: Vec<_> =
            edits.drain(..objects.saturating_sub(1)).map(|edit| Block { edits: vec![edit] }).collect();
        blocks.push(Block { edits });
        (roots, blocks)
    });
    let bundle = |(roots, blocks): (Vec<&'a str>, Vec<Vec<Block<'a>>>)| {
        let mut blocks: Vec<_> = blocks.into_iter().flatten().collect();
        blocks.sort_by_cached_key(|block| {
            let places = &block.widest().places;
            (rank(block), places.len(), places.first().map(|place| place.address.as_str()))
        });
        Bundle { roots, blocks }
    };
    let mut bundles: Vec<_> = bucketed(blocks).into_iter().map(bundle).collect();
    bundles.sort_by(|a, b| (b.roots.len(), &a.roots).cmp(&(a.roots.len(), &b.roots)));
    bundles
}

/// Lowest first: what could not be read, what goes away, what changes, what is new, and the rest.
fn rank(block: &Block<'_>) -> u8 {
    let edit = block.edits[0];
    match (&edit.subject, &edit.action) {
        (Subject::Hole | Subject::Run, _) => 0,
        (Subject::Resource | Subject::Event, Action::Delete | Action::Replace | Action::Forget) => 1,
        (Subject::Resource | Subject::Event, Action::Update) => 2,
        (Subject::Resource | Subject::Event, Action::Create) => 3,
        (Subject::Resource | Subject::Event, _) => 4,
        _ => 5,
    }
}
