//! The values of one edit over all its places.

use foldhash::HashMap;
use terragucci_analysis::tags::TagRepeats;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Edit, Json, Leaf, Op};

/// One change to a path, and who makes it.
pub struct Variant<'a> {
    pub leaf: &'a Leaf,
    /// Positions among the edit's places.
    pub places: Vec<u32>,
}

/// One path of an edit.
pub struct Column<'a> {
    /// The most common is first.
    pub variants: Vec<Variant<'a>>,
}

/// Which value a leaf changes: its path, its line, and whether it goes.
type Path<'a> = (&'a str, Option<u64>, bool);

fn path_of(leaf: &Leaf) -> Path<'_> {
    (leaf.name(), leaf.line, leaf.op == Op::Remove)
}

/// What a leaf does to its value.
fn outcome_of(leaf: &Leaf) -> (&Option<Json>, &Option<Json>, bool, bool) {
    (&leaf.before, &leaf.after, leaf.unknown, leaf.sensitive)
}

/// The columns of some edits, to look a leaf's up in.
#[derive(Default)]
pub(super) struct ColumnsByPath<'a>(HashMap<Path<'a>, Column<'a>>);

impl<'a> ColumnsByPath<'a> {
    pub fn of(edits: &[&'a Edit]) -> Self {
        let mut all = HashMap::default();
        for column in edits.iter().flat_map(|edit| columns(edit)) {
            all.entry(path_of(column.usual())).or_insert(column);
        }
        Self(all)
    }

    pub fn column_of(&self, leaf: &'a Leaf) -> Option<&Column<'a>> {
        self.0.get(&path_of(leaf))
    }
}

/// Without what a provider only copies from `tags`.
pub fn columns(edit: &Edit) -> Vec<Column<'_>> {
    let mut all = Vec::from_iter(edit.leaves.iter().map(|leaf| Variant { leaf, places: Vec::new() }));
    for (position, place) in (0..).zip(&edit.places) {
        match &place.shared {
            None => all[..edit.leaves.len()].iter_mut().for_each(|variant| variant.places.push(position)),
            Some(shared) => {
                let known = shared.iter().map(|at| *at as usize).filter(|at| *at < edit.leaves.len());
                known.for_each(|at| all[at].places.push(position));
            }
        }
        all.extend(place.leaves.iter().map(|leaf| Variant { leaf, places: vec![position] }));
    }
    all.retain(|variant| !variant.places.is_empty());
    let repeats = TagRepeats::among(all.iter().map(|variant| variant.leaf));
    // The places of a changed value may spell its path with names of their own.
    let is_one_value = edit.path.is_some() && edit.quiet.is_none() && !edit.alike;
    let distinct = all.into_iter().filter(|variant| !repeats.holds(variant.leaf));
    bucketed(distinct.map(|it| ((!is_one_value).then(|| path_of(it.leaf)), it)))
        .into_iter()
        .map(|(_, it)| Column::of(it))
        .collect()
}

impl<'a> Column<'a> {
    fn of(all: Vec<Variant<'a>>) -> Self {
        let by_values = bucketed(all.into_iter().map(|variant| (outcome_of(variant.leaf), variant)));
        let variant = |same: Vec<Variant<'a>>| Variant {
            leaf: same[0].leaf,
            places: same.into_iter().flat_map(|it| it.places).collect(),
        };
        let mut variants = Vec::from_iter(by_values.into_iter().map(|(_, same)| variant(same)));
        variants.sort_by_key(|variant| std::cmp::Reverse(variant.places.len()));
        Self { variants }
    }

    pub fn usual(&self) -> &'a Leaf {
        self.variants[0].leaf
    }

    pub fn places(&self) -> usize {
        self.variants.iter().map(|variant| variant.places.len()).sum()
    }

    /// Whether most places of the edit do to this path what `leaf` does.
    pub(super) fn is_usual(&self, leaf: &Leaf, edit: &Edit) -> bool {
        let usual = &self.variants[0];
        usual.places.len() * 2 > edit.places.len() && outcome_of(usual.leaf) == outcome_of(leaf)
    }
}
