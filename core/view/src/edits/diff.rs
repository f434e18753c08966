//! A block of edits as the lines of a diff.

use terragucci_analysis::edits::{is_blank, is_unset, remarks_at};
use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::names::{Names, has_placeholder};
use terragucci_analysis::tags::TagRepeats;
use terragucci_model::address::{split_module, without_keys};
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::schema::{
    Action, Change, Edit, Entry, HighlightReason, Leaf, LeafFields, Place, QuietReason, Remark, Run, Subject,
};
use terragucci_model::text::{clipped, counted, grouped_digits, listed};

use super::arrange::Block;
use super::columns::{Column, ColumnsByPath, columns};
use crate::formats::vocabulary;
use crate::lines::{VALUE_WIDTH, indented, leaf_lines, long_value, remarked, values};
use crate::outline::Line;
use crate::words::{leaf_label, leaf_remarks, leaf_sign, new_value, remark_words, sign, verb};

/// The values of a new object are packed into lines of about this many characters.
const PACKED_WIDTH: usize = 130;
const PATHS_PER_LINE: usize = 6;
const UNCOMPARED: &str = "hidden values were not compared";

/// What writing a diff needs to know. A comparison has no index.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub run: &'a Run,
    pub index: Option<&'a ReportIndex<'a>>,
}

/// The first line of a block.
pub struct Head {
    pub sign: &'static str,
    pub verb: &'static str,
    /// Which resources it is about.
    pub name: String,
    pub remarks: Vec<Remark>,
}

pub fn head(block: &Block<'_>, run: &Run, index: Option<&ReportIndex<'_>>) -> Head {
    let (first, widest) = (block.edits[0], block.widest());
    let mut entry = Entry {
        subject: first.subject.clone(),
        action: first.action.clone(),
        remarks: first.remarks.clone(),
        ..Entry::default()
    };
    // The values of a replaced object are edits of their own, and must not read as an update in place.
    let is_replaced = |place: &Place| {
        index.and_then(|index| change_at(place, index)).is_some_and(|change| change.action == Action::Replace)
    };
    if entry.action == Action::Update && entry.subject == Subject::Resource && widest.places.iter().all(is_replaced) {
        entry.action = Action::Replace;
    }
    // What only some places have is said with those places.
    let is_uniform = first.places.iter().all(|place| place.remarks.is_none());
    let is_said = |remark: &&Remark| {
        **remark != Remark::Applied && (is_uniform || (!remark.is_outcome() && remark.parts().1.is_empty()))
    };
    let mut remarks: Vec<_> = first.remarks.iter().filter(is_said).cloned().collect();
    remarks.extend(index.and_then(|index| highlight(block, index)).map(|why| Remark::Other(why.to_string())));
    Head { sign: sign(&entry), verb: verb(&entry), name: name(widest, run), remarks }
}

/// Why all of a block's resources deserve a second look, unless another section names them.
pub(super) fn highlight<'a>(block: &Block<'_>, index: &ReportIndex<'a>) -> Option<&'a HighlightReason> {
    let edit = block.widest();
    let place = edit.places.first().filter(|_| edit.r#type.is_some())?;
    let is_about_tags =
        block.edits.iter().all(|edit| edit.path.as_deref().is_some_and(terragucci_analysis::tags::is_tag));
    let why = change_at(place, index)?.why.as_ref()?;
    (!is_about_tags && !why.is_grave() && !matches!(why, HighlightReason::Forgets | HighlightReason::Corrective))
        .then_some(why)
}

pub fn change_at<'a>(place: &Place, index: &ReportIndex<'a>) -> Option<&'a Change> {
    index.change(index.root(&place.root)?, &place.address, place.deposed.as_deref())
}

fn instance_name(address: &str, deposed: Option<&str>) -> String {
    deposed.map_or_else(|| address.into(), |key| format!("{address} (deposed {key})"))
}

fn place_name(place: &Place) -> String {
    instance_name(&place.address, place.deposed.as_deref())
}

/// The address, if an edit's places have one in common; otherwise how many they are, and what they have in common.
fn name(edit: &Edit, run: &Run) -> String {
    let places = each_once(edit.places.iter().map(|place| (&place.address, &place.deposed)));
    let addresses = Vec::from_iter(places.iter().map(|(address, deposed)| instance_name(address, deposed.as_deref())));
    let kinds = |kind: &dyn Fn(&str) -> String| each_once(places.iter().map(|(address, _)| kind(address)));
    if let [only] = &addresses[..] {
        return only.clone();
    }
    let count = |noun| counted(edit.places.len(), noun);
    if edit.subject == Subject::Output {
        return listed(addresses.iter(), 4);
    }
    if !run.format().has_plans() {
        let without_names = |place: &Place| Names::of(&place.root, run.format()).taken_out_of(&place.address);
        let addresses = each_once(edit.places.iter().map(without_names));
        return if let [only] = &addresses[..] {
            only.clone()
        } else {
            format!("{}: {}", count("resource"), listed(addresses.iter(), 3))
        };
    }
    let blocks = kinds(&|address| without_keys(address).into());
    if let [only] = &blocks[..] {
        let keys = addresses
            .iter()
            .map(|address| address.rsplit_once('[').map_or(address.clone(), |(_, key)| format!("[{key}")));
        let differs_in_own_key =
            addresses.iter().all(|address| split_module(address).0 == split_module(&addresses[0]).0);
        let keys = if differs_in_own_key { format!(": {}", listed(keys, 4)) } else { String::new() };
        return format!("{only} ({}{keys})", count("instance"));
    }
    let locals = kinds(&|address| without_keys(split_module(address).1).into());
    match (&locals[..], &edit.r#type) {
        ([only], _) => format!("{only} in {}", count("place")),
        _ if locals.len() <= 4 && locals.iter().map(String::len).sum::<usize>() < PACKED_WIDTH => {
            format!("{}: {}", count("resource"), locals.join(", "))
        }
        (_, Some(r#type)) => format!("{} of type {type}", count("resource")),
        (_, None) => {
            let types = kinds(&|address| terragucci_model::address::parts(address).r#type.into());
            format!("{}: {}", count("resource"), listed(types.iter(), 3).replace(" more", " more types"))
        }
    }
}

/// `was` is the block that an older report had in the same places.
pub(super) fn block_lines(block: &Block<'_>, was: Option<&Block<'_>>, setting: Setting<'_>) -> Vec<Line> {
    let head = head(block, setting.run, setting.index);
    let older = ColumnsByPath::of(was.map_or(&[], |was| &was.edits));
    let mut lines =
        vec![Line::new(head.sign, remarked(head.name.clone(), &Vec::from_iter(head.remarks.iter().map(remark_words))))];
    let (newly_computed, others): (Vec<&Edit>, Vec<_>) = block.edits.iter().partition(|edit| is_newly_computed(edit));
    for edit in others {
        let (start, all) = (lines.len(), columns(edit));
        if edit.address.is_some() {
            lines[0].count = edit.places.len();
            lines.extend(differing_remarks(edit, setting.run));
            if was.is_none() {
                lines.extend(object_lines(edit, &all));
                continue;
            }
        }
        for column in &all {
            lines.extend(column_lines(column, edit, &older));
        }
        if let Some(first) = lines.get_mut(start).filter(|_| edit.address.is_none()) {
            first.count = edit.places.len();
        }
    }
    for edits in newly_computed.chunks(PATHS_PER_LINE) {
        let paths: Vec<_> =
            edits.iter().filter_map(|edit| edit.path.as_deref()).map(|path| clipped(path, 300)).collect();
        let line = indented("~", format!("{}: (empty) → (known after apply)", paths.join(", ")));
        lines.push(Line { count: edits.iter().map(|edit| edit.places.len()).sum(), ..line });
    }
    // An output's one value is the output itself, so its name need not be said twice.
    if let ([_, value], Some(name)) =
        (&lines[..], head.name.strip_prefix("output.").filter(|_| block.edits[0].subject == Subject::Output))
        && let Some(values) = value.text.trim_start().strip_prefix(name).and_then(|rest| rest.strip_prefix(": "))
    {
        // Alone on a line that starts with `~`, one side would read as the new value.
        let values = match (head.sign, value.sign) {
            ("~", "+") => format!("null → {values}"),
            ("~", "-") => format!("{values} → null"),
            _ => values.into(),
        };
        return vec![Line {
            count: block.widest().places.len(),
            ..Line::new(head.sign, format!("{}: {values}", head.name))
        }];
    }
    lines
}

/// A replacement has dozens of values that were empty and are left to the provider. They share lines.
fn is_newly_computed(edit: &Edit) -> bool {
    let leaves = || edit.leaves.iter().chain(edit.places.iter().flat_map(|place| &place.leaves));
    edit.quiet == Some(QuietReason::Computed)
        && leaves().all(|leaf| {
            leaf.unknown && !leaf.sensitive && !leaf.forces_replacement && leaf.before.as_ref().is_none_or(is_blank)
        })
}

/// Where the places of an edit say different things, such as where each moves from, a line for each.
fn differing_remarks(edit: &Edit, run: &Run) -> Vec<Line> {
    const SHOWN: usize = 5;
    let said = |place: &Place| {
        let remarks = remarks_at(edit, place, run.format());
        remarks.iter().filter(|remark| !remark.parts().1.is_empty()).map(remark_words).collect::<Vec<_>>()
    };
    if edit.places.iter().all(|place| place.remarks.is_none()) {
        return Vec::new();
    }
    let all = edit.places.iter().map(|place| ((place_name(place), said(place)), place.root.as_str()));
    let all = bucketed(all.filter(|((_, remarks), _)| !remarks.is_empty()));
    let spans_roots = edit.places.iter().any(|place| place.root != edit.places[0].root);
    let line = |((name, remarks), roots): &((String, Vec<String>), Vec<&str>)| match roots[..] {
        [only] if spans_roots => indented(" ", remarked(format!("{only}  {name}"), remarks)),
        _ => indented(" ", remarked(name.clone(), remarks)),
    };
    let mut lines: Vec<_> = all.iter().take(SHOWN).map(line).collect();
    if let Some(more @ 1..) = all.len().checked_sub(SHOWN) {
        lines.push(indented(" ", format!("… and {} more", grouped_digits(more as u64))));
    }
    lines
}

fn column_lines<'a>(column: &Column<'a>, edit: &Edit, older: &ColumnsByPath<'a>) -> Vec<Line> {
    let usual = column.usual();
    let mut remarks = Vec::new();
    if is_uncompared(column) {
        remarks.push(UNCOMPARED.to_owned());
    }
    if let Some(older) = older.column_of(usual) {
        let only_new = match older.variants[..] {
            [(only, _)] if only.before == usual.before => {
                new_value(only).map(|value| clipped(&value, VALUE_WIDTH).into_owned())
            }
            _ => None,
        };
        remarks.push(format!("was {}", only_new.unwrap_or_else(|| older.words())));
    }
    // A place that spells the path with its own names has a leaf of its own.
    let named = Leaf::from(LeafFields {
        label: edit.path.clone().filter(|_| edit.quiet.is_none()).or(usual.label.clone()),
        ..LeafFields::clone(usual)
    });
    if column.variants.len() == 1 {
        return leaf_lines(&named, &remarks);
    }
    let is_one_op = column.variants.iter().all(|(leaf, _)| leaf.op == usual.op);
    let text = format!("{}: {}", clipped(&leaf_label(&named), 300), column.words());
    vec![indented(
        if is_one_op { leaf_sign(usual) } else { "~" },
        remarked(text, &[leaf_remarks(usual), remarks].concat()),
    )]
}

fn is_uncompared(column: &Column<'_>) -> bool {
    column.usual().sensitive && !column.usual().unknown && column.places() > 1
}

/// What a new object is given, without what is empty or left to the provider. Short values share lines.
fn object_lines(edit: &Edit, all: &[Column<'_>]) -> Vec<Line> {
    let is_new = matches!(edit.action, Action::Create | Action::Read) && edit.subject == Subject::Resource;
    if !is_new && edit.subject != Subject::Invocation {
        return all.iter().flat_map(|column| column_lines(column, edit, &ColumnsByPath::default())).collect();
    }

    let shown = all.iter().filter(|column| column.variants.iter().any(|(leaf, _)| !is_unset(leaf)));
    let (mut lines, mut open) = (Vec::<Line>::new(), None);
    for (holder, members) in bucketed(shown.map(|column| (split_last_key(column.usual().name()).0, column))) {
        for column in members {
            let leaf = column.usual();
            if column.variants.len() == 1
                && (long_value(leaf).is_some() || !leaf_remarks(leaf).is_empty() || is_uncompared(column))
            {
                lines.extend(column_lines(column, edit, &ColumnsByPath::default()));
                open = None;
                continue;
            }
            let share = if column.places() < edit.places.len() {
                format!(" (in {} of {})", column.places(), edit.places.len())
            } else {
                String::new()
            };
            let text = format!("{}: {}{share}", split_last_key(leaf.name()).1, column.words());
            match lines.last_mut().filter(|last| open == Some(holder) && last.text.len() + text.len() <= PACKED_WIDTH) {
                Some(last) => last.text.extend([", ", &text]),
                None => lines.push(indented("+", if holder.is_empty() { text } else { format!("{holder} › {text}") })),
            }
            open = Some(holder);
        }
    }
    lines
}

/// `statement[a.b].actions[0]` as `statement[a.b]` and `actions[0]`.
fn split_last_key(path: &str) -> (&str, &str) {
    let (mut depth, mut last_dot) = (0, None);
    for (at, byte) in path.bytes().enumerate() {
        match byte {
            b'[' => depth += 1,
            b']' => depth -= 1,
            b'.' if depth == 0 => last_dot = Some(at),
            _ => {}
        }
    }
    last_dot.map_or(("", path), |at| (&path[..at], &path[at + 1..]))
}

/// What each place has that most do not, for an edit whose diff does not say whose each value is.
pub(super) fn own_value_lines(edit: &Edit, run: &Run) -> Vec<Line> {
    let line = |(place, own): (&Place, Vec<String>)| {
        let text = format!("{}  {}  {}", place.root, place_name(place), own.join(", "));
        Line::new(" ", text.trim_end())
    };
    edit.places.iter().zip(own_words(edit, run)).filter(|(_, own)| !own.is_empty()).map(line).collect()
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

/// What the placeholders in some texts stand for, if they have any.
pub fn legend<'a>(texts: impl Iterator<Item = &'a str>, run: &Run) -> Option<String> {
    const OF_ADDRESS: [(&str, &str); 3] = [
        ("‹module", "‹module› is each place's own module call"),
        ("‹resource", "‹resource› is each resource's own name"),
        ("‹key", "‹key› is each instance's own key"),
    ];
    let texts: String = texts.filter(|text| has_placeholder(text)).collect();
    let all = vocabulary(run).placeholders.iter().chain(&OF_ADDRESS);
    let used: Vec<_> = all.filter(|(start, _)| texts.contains(start)).map(|(_, meaning)| *meaning).collect();
    (!used.is_empty()).then(|| used.join("; ") + ".")
}
