//! A list under `count` that loses or gains an element in its middle, so that each later object becomes its neighbour.

use foldhash::HashMap;
use terragucci_model::Rule;
use terragucci_model::buckets::bucketed;
use terragucci_model::json::quoted;
use terragucci_model::path::key_spans;
use terragucci_model::schema::{Action, Finding, MovedBlock, Severity};

use super::object::Object;
use crate::redact::Side;

/// The finding of one block, and the positions of the objects that follow from the one that it is on.
pub(super) struct Shift {
    pub finding: Finding,
    pub followers: Vec<usize>,
}

/// An address around its last number: what stands before the brackets, and what after.
fn around_index(address: &str) -> Option<(&str, &str, &str)> {
    let span = key_spans(address).filter(|span| !address[span.clone()].contains('"')).last()?;
    Some((&address[..span.start], &address[span.clone()], &address[span.end..]))
}

pub(super) fn shifts(objects: &[Object<'_, '_>]) -> Vec<Shift> {
    if !objects.iter().any(|object| object.change.action == Action::Replace && object.change.address.contains('[')) {
        return Vec::new();
    }
    let counted =
        objects.iter().enumerate().filter(|(_, it)| it.change.deposed.is_none()).filter_map(|(at, object)| {
            let (start, _, end) = around_index(&object.change.address)?;
            Some(((start, end), at))
        });
    let mut shifts = Vec::<(&str, Shift)>::new();
    for ((start, _), block) in bucketed(counted).into_iter().filter(|(_, block)| block.len() > 1) {
        let Some(shift) = shift(objects, &block) else { continue };
        // The resources of a counted module shift together, and one set of blocks keeps them all.
        match shifts.iter_mut().find(|(earlier, _)| *earlier == start) {
            Some((_, earlier)) => earlier.followers.extend(block),
            None => shifts.push((start, shift)),
        }
    }
    shifts.into_iter().map(|(_, shift)| shift).collect()
}

fn shift(objects: &[Object<'_, '_>], block: &[usize]) -> Option<Shift> {
    let lead = *block.iter().find(|at| objects[**at].change.action == Action::Replace)?;
    let is_known = |it: &&terragucci_model::schema::Attribute| it.forces_replacement && !it.unknown && !it.sensitive;
    let attribute = &objects[lead].change.attributes.iter().find(is_known)?.path;
    let name = |side: Side<'_>| side.text(attribute);
    let holders: HashMap<_, _> = block.iter().filter_map(|at| Some((name(objects[*at].before)?, *at))).collect();
    let moved = |at: &usize| {
        let name = name(objects[*at].after)?;
        let holder = holders.get(&name).filter(|holder| *holder != at)?;
        let (start, index, _) = around_index(&objects[*holder].change.address)?;
        Some(MovedBlock {
            from: [start, index].concat(),
            to: format!("{start}[{}]", quoted(&name)),
            ..MovedBlock::default()
        })
    };
    // With two objects of one name, the attribute does not tell them apart.
    let is_telling = holders.len() == block.iter().filter(|at| !objects[**at].is_new()).count();
    let moves = Vec::from_iter(block.iter().filter(|_| is_telling).filter_map(moved));
    let mut finding = Finding { moves, ..objects[lead].finding(Rule::IndexShifted) };
    // A rule or a binding is back a moment later, and has nothing in it to lose.
    if objects[lead].entry.catalog.is_only_grant() {
        finding.severity = Severity::Medium;
    }
    let followers = block.iter().copied().filter(|at| *at != lead).collect();
    (!finding.moves.is_empty()).then_some(Shift { finding, followers })
}
