//! A block of edits as the lines of a diff.

use terragucci_analysis::edits::{is_blank, is_unset, remarks_at};
use terragucci_analysis::names::Names;
use terragucci_analysis::tags::TagRepeats;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Action, Edit, Leaf, LeafFields, Place, QuietReason, Run, Subject};
use terragucci_model::text::{clipped, grouped_digits};

use super::alike::alike_line;
use super::arrange::{Block, Bundle};
use super::columns::{Column, ColumnsByPath, columns};
use super::heads::{head, place_name};
use super::objects::object_lines;
use super::tables::tell;
use crate::lines::{VALUE_WIDTH, ValueLine, indented, leaf_line, remarked, values};
use crate::outline::Line;
use crate::places::{NOTE_LIST, distinct, roots_named};
use crate::setting::Setting;
use crate::words::{leaf_label, leaf_sign, new_value, remark_words};

const PATHS_PER_LINE: usize = 6;
const MANY_OUTPUTS: usize = 4;
const UNCOMPARED: &str = "hidden values were not compared";
/// So many places with remarks of their own are in the open.
const OPEN_REMARKS: usize = 5;

pub(crate) struct BlockText {
    pub head: Vec<Line>,
    pub values: Vec<ValueLine>,
    /// Whose each value is, where `values` do not say it.
    pub own: Vec<Line>,
}

impl BlockText {
    /// An output's one value is the output itself, so its name need not be said twice.
    fn with_output_in_head(mut self, block: &Block<'_>) -> Self {
        if let ([head], [value], Subject::Output) = (&self.head[..], &self.values[..], &block.edits[0].subject)
            && let Some(name) = head.text.strip_prefix("output.")
            && let Some(values) = value.text.strip_prefix(name).and_then(|rest| rest.strip_prefix(": "))
            && value.below.is_empty()
        {
            // Alone on a line that starts with `~`, one side would read as the new value.
            let values = match (head.sign, value.sign) {
                ("~", "+") => format!("null → {values}"),
                ("~", "-") => format!("{values} → null"),
                _ => values.into(),
            };
            let line = Line::new(head.sign, remarked(format!("{}: {values}", head.text), &value.remarks));
            (self.head, self.values) = (vec![Line { count: block.edits.len(), ..line }], Vec::new());
        }
        self
    }

    /// Drops its head if it is all of `bundle` and only repeats the one before it. Returns whether it did.
    pub fn goes_on_from(&mut self, last_head: &mut Vec<Line>, bundle: &Bundle<'_>) -> bool {
        let is_plain = matches!(&self.head[..], [only] if only.sign == "~" && only.count == 0);
        if is_plain && bundle.blocks.len() == 1 && self.head == *last_head {
            self.head.clear();
        } else {
            last_head.clone_from(&self.head);
        }
        self.head.is_empty()
    }

    /// Its open lines. Each edit counts once in them.
    pub fn lines(&mut self) -> Vec<Line> {
        let values = std::mem::take(&mut self.values).into_iter().flat_map(ValueLine::lines);
        std::mem::take(&mut self.head).into_iter().chain(values).collect()
    }
}

/// The blocks of a bundle. Many outputs that only become unknown share a line. `was` gives the block that an older
/// report had in the same places.
pub(super) fn bundle_texts<'a>(
    bundle: &Bundle<'a>,
    was: impl Fn(&Block<'a>) -> Option<&'a Block<'a>>,
    setting: Setting<'_>,
) -> Vec<BlockText> {
    let is_unknown_output = |block: &&Block<'a>| {
        let [edit] = block.edits[..] else { return false };
        let mut leaves = edit.leaves.iter().chain(edit.places.iter().flat_map(|place| &place.leaves));
        edit.subject == Subject::Output
            && edit.path.is_some()
            && was(block).is_none()
            && leaves.all(|leaf| leaf.unknown && leaf.path == leaf.attribute())
    };
    let are_many = bundle.blocks.iter().filter(is_unknown_output).count() >= MANY_OUTPUTS;
    let (outputs, others): (Vec<_>, Vec<_>) =
        bundle.blocks.iter().partition(|block| are_many && is_unknown_output(block));
    let mut texts = Vec::from_iter(
        others.into_iter().map(|block| block_text(block, was(block), setting).with_output_in_head(block)),
    );
    if are_many {
        let names = outputs.iter().filter_map(|block| block.edits[0].path.as_deref());
        let line = Line::new("~", format!("outputs {}: → (known after apply)", Vec::from_iter(names).join(", ")));
        texts.push(BlockText {
            head: vec![Line { count: outputs.len(), ..line }],
            values: Vec::new(),
            own: Vec::new(),
        });
    }
    texts
}

/// `was` is the block that an older report had in the same places.
pub(crate) fn block_text(block: &Block<'_>, was: Option<&Block<'_>>, setting: Setting<'_>) -> BlockText {
    let head = head(block, setting);
    let older = was.map(|was| ColumnsByPath::of(&was.edits));
    let first =
        Line::new(head.sign, remarked(head.name.clone(), &Vec::from_iter(head.remarks.iter().map(remark_words))));
    let mut text = BlockText { head: vec![first], values: Vec::new(), own: Vec::new() };
    let (newly_computed, others): (Vec<&Edit>, Vec<_>) = block.edits.iter().partition(|edit| is_newly_computed(edit));
    for edit in others {
        let is_new = matches!(edit.action, Action::Create | Action::Read) && edit.subject == Subject::Resource;
        let (mut lines, own) = if edit.alike {
            let (line, own) = alike_line(edit, setting);
            (vec![line], own)
        } else if edit.address.is_some() && was.is_none() && (is_new || edit.subject == Subject::Invocation) {
            object_lines(edit, &columns(edit), setting)
        } else {
            let all = columns(edit).into_iter().map(|column| column_line(&column, edit, older.as_ref(), setting));
            let (lines, own): (Vec<_>, Vec<_>) = all.unzip();
            (lines, own.concat())
        };
        match lines.first_mut().filter(|_| edit.address.is_none()) {
            Some(line) => line.count = 1,
            None => text.head[0].count += 1,
        }
        if edit.address.is_some() {
            text.head.extend(differing_remarks(edit, setting));
        }
        text.values.extend(lines);
        text.own.extend(own);
    }
    for edits in newly_computed.chunks(PATHS_PER_LINE) {
        let paths = Vec::from_iter(edits.iter().filter_map(|edit| edit.path.as_deref()).map(|path| clipped(path, 300)));
        let line = format!("{}: (empty) → (known after apply)", paths.join(", "));
        text.values.push(ValueLine { sign: "~", text: line, count: edits.len(), ..ValueLine::default() });
    }
    if !text.own.is_empty() {
        let is_for_page = text.own.iter().all(|line| line.is_for_page);
        text.own.insert(0, Line { is_for_page, ..Line::new("#", head.name.clone()) });
    }
    text
}

/// A replacement has dozens of values that were empty and are left to the provider. They share lines.
fn is_newly_computed(edit: &Edit) -> bool {
    let leaves = || edit.leaves.iter().chain(edit.places.iter().flat_map(|place| &place.leaves));
    edit.quiet == Some(QuietReason::Computed)
        && leaves().all(|leaf| {
            leaf.unknown && !leaf.sensitive && !leaf.forces_replacement && leaf.before.as_ref().is_none_or(is_blank)
        })
}

/// Where the places of an edit say different things, such as where each moves from, a line for each that departs.
pub(crate) fn differing_remarks(edit: &Edit, setting: Setting<'_>) -> Vec<Line> {
    let said = |place: &Place| {
        let remarks = remarks_at(edit, place, setting.run.format());
        remarks.iter().filter(|remark| !remark.parts().1.is_empty()).map(remark_words).collect::<Vec<_>>()
    };
    if edit.places.iter().all(|place| place.remarks.is_none()) {
        return Vec::new();
    }
    let all = edit.places.iter().filter(|place| place.remarks.is_some());
    let all = bucketed(
        all.map(|place| ((place_name(place), said(place)), place.root.as_str())).filter(|((_, it), _)| !it.is_empty()),
    );
    let spans_roots = edit.places.iter().any(|place| place.root != edit.places[0].root);
    let mut lines = Vec::new();
    for (position, ((name, remarks), roots)) in all.iter().enumerate() {
        let is_everywhere =
            !spans_roots || roots.len() == distinct(edit.places.iter().map(|it| it.root.as_str())).len();
        let name =
            if is_everywhere { name.clone() } else { format!("{}  {name}", roots_named(roots, setting).0.plain()) };
        let is_for_page = position >= OPEN_REMARKS && all.len() > NOTE_LIST / 2;
        lines.push(Line { is_for_page, ..indented(" ", remarked(name, remarks)) });
    }
    let usual = Vec::from_iter(edit.remarks.iter().filter(|remark| !remark.parts().1.is_empty()).map(remark_words));
    if !usual.is_empty() && edit.places.iter().any(|place| place.remarks.is_none()) {
        lines.push(indented(" ", remarked("the others".into(), &usual)));
    }
    lines
}

/// One path of an edit, and the lines that say whose each of its values is.
pub(super) fn column_line<'a>(
    column: &Column<'a>,
    edit: &Edit,
    older: Option<&ColumnsByPath<'a>>,
    setting: Setting<'_>,
) -> (ValueLine, Vec<Line>) {
    let usual = column.usual();
    let mut remarks = Vec::from_iter(is_uncompared(column).then(|| UNCOMPARED.to_owned()));
    if let Some(older) = older.and_then(|older| older.column_of(usual)) {
        let shown = |leaf: &Leaf| match new_value(leaf).filter(|_| leaf.before == usual.before) {
            Some(value) => clipped(&value, VALUE_WIDTH).into_owned(),
            None => values(leaf),
        };
        let more = older
            .variants
            .len()
            .checked_sub(3)
            .filter(|more| *more > 0)
            .map(|more| format!("{} more", grouped_digits(more as u64)));
        remarks.push(format!(
            "was {}",
            Vec::from_iter(older.variants.iter().take(3).map(|it| shown(it.leaf)).chain(more)).join(" | ")
        ));
    }
    if edit.address.is_some() && setting.is_said_in_item(edit, usual) {
        remarks.push("but see above".into());
    }
    // A place that spells the path with its own names has a leaf of its own.
    let label = edit.path.clone().filter(|_| edit.quiet.is_none()).or(usual.label.clone());
    let named = Leaf::from(LeafFields { label, ..LeafFields::clone(usual) });
    let mut line = leaf_line(&named);
    line.remarks.extend(remarks);
    // The places of a quiet edit have as many values as their lists have elements.
    let is_everywhere =
        column.places() >= edit.places.len() || edit.quiet.is_some() || setting.is_said_in_item(edit, usual);
    if column.variants.len() == 1 && is_everywhere {
        return (line, Vec::new());
    }
    let told = tell(column, edit, setting);
    line.sign = if column.variants.iter().all(|variant| variant.leaf.op == usual.op) { leaf_sign(usual) } else { "~" };
    line.text = format!("{}: {}", clipped(&leaf_label(&named), 300), told.text);
    line.below = told.below.into_iter().map(|text| indented(" ", format!("  {text}"))).collect();
    (line, if edit.quiet.is_some() { Vec::new() } else { told.own })
}

pub(super) fn is_uncompared(column: &Column<'_>) -> bool {
    column.usual().sensitive && !column.usual().unknown && column.places() > 1
}

/// For each place of an edit, the values and remarks that most of the places do not have.
pub fn own_words<'a>(edit: &'a Edit, run: &Run) -> Vec<Vec<String>> {
    let all = ColumnsByPath::of(&[edit]);
    let is_usual = |leaf| all.column_of(leaf).is_some_and(|column| column.is_usual(leaf, edit));
    let has_own_remarks = edit.places.iter().any(|place| place.remarks.is_some());
    let of_place = |place: &'a Place| {
        let names = Names::of_place(&place.root, &place.address, run.format());
        let leaves: Vec<_> = place.shared_leaves(edit).chain(&place.leaves).collect();
        let repeats = TagRepeats::among(leaves.iter().copied());
        let is_own =
            |leaf: &&&'a Leaf| !is_usual(**leaf) && !repeats.holds(leaf) && (edit.path.is_some() || !is_unset(leaf));
        let mut words: Vec<_> = leaves
            .iter()
            .filter(is_own)
            .map(|leaf| names.fill(&format!("{}: {}", leaf_label(leaf), values(leaf))).into_owned())
            .collect();
        if has_own_remarks {
            words.extend(remarks_at(edit, place, run.format()).iter().map(remark_words));
        }
        words
    };
    edit.places.iter().map(of_place).collect()
}
