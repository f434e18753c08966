//! The values of one edit over all its places.

use foldhash::HashMap;
use terragucci_analysis::tags::TagRepeats;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Edit, Json, Leaf, Op};
use terragucci_model::text::{clipped, grouped_digits};

use crate::lines::{VALUE_WIDTH, values};
use crate::words::{new_value, old_value};

/// Up to this many different values stand side by side.
const SIDE_BY_SIDE: usize = 4;

/// One path of an edit.
pub struct Column<'a> {
    /// Each different change to it, and how many places make that. The most common is first.
    pub variants: Vec<(&'a Leaf, usize)>,
    places: usize,
    /// The place that alone makes the last of two variants, by its root or else its address.
    exception: Option<&'a str>,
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
    let mut counts = vec![edit.places.iter().filter(|place| place.shared.is_none()).count(); edit.leaves.len()];
    for &position in edit.places.iter().flat_map(|place| place.shared.iter().flatten()) {
        if let Some(count) = counts.get_mut(position as usize) {
            *count += 1;
        }
    }
    let own = edit.places.iter().flat_map(|place| &place.leaves).map(|leaf| (leaf, 1));
    let all: Vec<_> = edit.leaves.iter().zip(counts).chain(own).collect();
    let repeats = TagRepeats::among(all.iter().map(|(leaf, _)| *leaf));
    // The places of a changed value may spell its path with names of their own.
    let is_one_value = edit.path.is_some() && edit.quiet.is_none();
    let path = |leaf| (!is_one_value).then(|| path_of(leaf));
    let spans_roots = edit.places.iter().any(|place| place.root != edit.places[0].root);
    let column = |(_, leaves): (_, Vec<_>)| {
        let by_values =
            bucketed(leaves.into_iter().map(|(leaf, count): (&Leaf, usize)| (outcome_of(leaf), (leaf, count))));
        let mut variants: Vec<_> =
            by_values.into_iter().map(|(_, same)| (same[0].0, same.iter().map(|(_, count)| count).sum())).collect();
        variants.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let exception = match variants[..] {
            [(_, 2..), (odd, 1)] => {
                edit.places.iter().find(|place| place.leaves.iter().any(|own| std::ptr::eq(own, odd)))
            }
            _ => None,
        };
        Column {
            places: variants.iter().map(|(_, count)| count).sum(),
            variants,
            exception: exception.map(|place| if spans_roots { place.root.as_str() } else { place.address.as_str() }),
        }
    };
    let distinct = all.iter().filter(|(leaf, _)| !repeats.holds(leaf));
    bucketed(distinct.map(|&(leaf, count)| (path(leaf), (leaf, count)))).into_iter().map(column).collect()
}

impl<'a> Column<'a> {
    pub fn usual(&self) -> &'a Leaf {
        self.variants[0].0
    }

    pub fn places(&self) -> usize {
        self.places
    }

    /// Whether all places of the edit have this path, and most do to it what `leaf` does.
    pub(super) fn is_usual(&self, leaf: &Leaf, edit: &Edit) -> bool {
        let (usual, count) = self.variants[0];
        self.places >= edit.places.len() && count * 2 > edit.places.len() && outcome_of(usual) == outcome_of(leaf)
    }

    /// Whether [`Self::words`] says what each place of the edit has.
    pub fn says_whose(&self, edit: &Edit) -> bool {
        // Which old value a place had matters little when all get one new value.
        let has_one_outcome = self.side(new_value).len() == 1
            && self.usual().op != Op::Remove
            && self.side(old_value).len() <= SIDE_BY_SIDE;
        self.places() >= edit.places.len() && (self.variants.len() == 1 || self.exception.is_some() || has_one_outcome)
    }

    /// `1 → 2`, or with several values `1 (9×) | 3 (2×) → 2`.
    pub fn words(&self) -> String {
        if let [(only, _)] = self.variants[..] {
            return values(only);
        }
        let sides = [old_value, new_value].map(|side| self.side(side));
        let is_one_sided = sides.iter().any(|side| matches!(side[..], [(None, _)]));
        let sides = sides.iter().filter(|side| !is_one_sided || !matches!(side[..], [(None, _)]));
        sides.map(|side| side_words(side, self.exception)).collect::<Vec<_>>().join(" → ")
    }

    fn side(&self, value: fn(&Leaf) -> Option<std::borrow::Cow<'_, str>>) -> Vec<(Option<String>, usize)> {
        let all = bucketed(self.variants.iter().map(|(leaf, count)| (value(leaf), *count)));
        all.into_iter().map(|(text, counts)| (text.map(String::from), counts.iter().sum())).collect()
    }
}

fn side_words(side: &[(Option<String>, usize)], exception: Option<&str>) -> String {
    let text = |value: &Option<String>, width| clipped(value.as_deref().unwrap_or("(unset)"), width).into_owned();
    match side {
        [(only, _)] => text(only, VALUE_WIDTH),
        [(_, 2..), ..] if side.len() > SIDE_BY_SIDE => {
            let most_common = side_words(&side[..SIDE_BY_SIDE - 1], None);
            format!("{most_common} | {} more values", grouped_digits((side.len() - (SIDE_BY_SIDE - 1)) as u64))
        }
        _ if side.len() > SIDE_BY_SIDE => {
            format!("({} values, such as {})", grouped_digits(side.len() as u64), text(&side[0].0, VALUE_WIDTH / 2))
        }
        _ => {
            // Long values often differ only at their ends.
            let first = side[0].0.as_deref().unwrap_or_default();
            let cut = |value: &Option<String>| match value {
                Some(value) => {
                    let other = if value == first { side[1].0.as_deref().unwrap_or_default() } else { first };
                    let [own, _] = crate::words::contrast(value, other, VALUE_WIDTH / 2);
                    own
                }
                None => "(unset)".into(),
            };
            let counted = |(value, count): &(Option<String>, usize)| match (count, exception) {
                (1, Some(place)) => format!("{} ({place})", cut(value)),
                (1, None) => cut(value),
                _ => format!("{} ({}×)", cut(value), grouped_digits(*count as u64)),
            };
            side.iter().map(counted).collect::<Vec<_>>().join(" | ")
        }
    }
}
