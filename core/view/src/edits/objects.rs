//! The values of a new object, packed into few lines.

use foldhash::HashMap;
use terragucci_analysis::edits::is_unset;
use terragucci_model::address::segments;
use terragucci_model::schema::Edit;

use super::columns::Column;
use super::diff::{column_line, is_uncompared};
use crate::lines::{ValueLine, long_value};
use crate::outline::Line;
use crate::setting::Setting;
use crate::words::leaf_remarks;

/// Values share a line up to about this many characters.
pub(super) const PACKED_WIDTH: usize = 150;

/// What a new object is given, without what is empty or left to the provider. The members of a block stand in braces.
/// With the lines are those that say whose each value is.
pub(super) fn object_lines(edit: &Edit, all: &[Column<'_>], setting: Setting<'_>) -> (Vec<ValueLine>, Vec<Line>) {
    let (mut apart, mut own, mut members) = (Vec::new(), Vec::new(), Vec::new());
    for column in all.iter().filter(|column| column.variants.iter().any(|variant| !is_unset(variant.leaf))) {
        let (line, of_places) = column_line(column, edit, None, setting);
        own.extend(of_places);
        let leaf = column.usual();
        let is_plain = line.below.is_empty()
            && long_value(leaf).is_none()
            && leaf_remarks(leaf).is_empty()
            && !is_uncompared(column);
        match line.text.strip_prefix(leaf.name()).filter(|_| is_plain) {
            Some(value) => members.push((
                segments(leaf.name()),
                [value, if line.remarks.is_empty() { "" } else { " (but see above)" }].concat(),
            )),
            None => apart.push(line),
        }
    }
    // A block's own values come before the blocks in it.
    let first_of = |names: &[&str]| members.iter().position(|(other, _)| other.starts_with(names));
    let ranks = Vec::from_iter(
        members
            .iter()
            .map(|(names, _)| Vec::from_iter((1..names.len()).map(|depth| first_of(&names[..depth]))))
            .take(MAX_SORTED),
    );
    let mut order = Vec::from_iter(0..members.len());
    order[..ranks.len()].sort_by_key(|&at| &ranks[at]);

    let (mut pieces, mut open) = (Vec::<String>::new(), &[][..]);
    for (names, value) in order.into_iter().map(|at| &members[at]) {
        let Some((name, holders)) = names.split_last() else { continue };
        // An element's label has said its name.
        let text = value.trim_start_matches(": \"").trim_end_matches('"');
        if holders.last().is_some_and(|holder| holder.ends_with(&format!("[{text}]")))
            && ["name", "sid"].contains(&&*name.to_lowercase())
        {
            continue;
        }
        let shared = open.iter().zip(holders).take_while(|(a, b)| a == b).count();
        pieces.last_mut().into_iter().for_each(|last| last.push_str(&"}".repeat(open.len() - shared)));
        let opening: String =
            holders[shared..].iter().map(|holder| format!("{} {{", holder.trim_end_matches("[0]"))).collect();
        pieces.push(format!("{opening}{name}{value}"));
        open = holders;
    }
    pieces.last_mut().into_iter().for_each(|last| last.push_str(&"}".repeat(open.len())));

    let mut lines = Vec::<ValueLine>::new();
    for piece in pieces {
        match lines.last_mut() {
            Some(last) if last.text.chars().count() + piece.chars().count() + 2 <= PACKED_WIDTH => {
                last.text.extend([", ", &piece])
            }
            last => {
                last.into_iter().for_each(|last| last.text.push(','));
                lines.push(ValueLine { sign: "+", text: piece, ..ValueLine::default() });
            }
        }
    }
    // A placeholder is explained again only if it comes to mean something else.
    let mut meanings = HashMap::default();
    for line in &mut apart {
        line.below.retain(|below| match below.text.trim_start().split_once("› = ").filter(|_| below.sign == " ") {
            Some((name, meaning)) => {
                meanings.insert(name.to_owned(), meaning.to_owned()).is_none_or(|last| last != meaning)
            }
            None => true,
        });
    }
    lines.extend(apart);
    (lines, own)
}

/// Only so many values are put in order, which bounds the work. The rest follow as they come.
const MAX_SORTED: usize = 300;
