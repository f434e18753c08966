//! Roots that differ in the same way, said once.

use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Difference, InputFormat, RootStatus};

use super::{AlikeRoots, ComparedRoot, RootNote};
use crate::names::{NamedChange, Names, take_names_out};

/// A root's status, notes and differences, without its names.
type Shape<'a> = (&'a RootStatus, &'a Vec<RootNote>, Vec<Difference>);

/// The smallest groups first: they are the ones that a reader would miss.
pub(super) fn alike(roots: &[ComparedRoot], format: InputFormat) -> Vec<AlikeRoots> {
    let moved: Vec<_> = roots.iter().filter(|root| root.status != RootStatus::Same).collect();
    let flattened = |root: &&ComparedRoot| {
        let sides = root.differences.iter().flat_map(|difference| difference.old.iter().chain(&difference.new));
        NamedChange { names: Names::of(&root.path, format), entries: sides.cloned().collect() }
    };
    let mut changes: Vec<_> = moved.iter().map(flattened).collect();
    take_names_out(&mut changes);
    let keyed = moved.into_iter().zip(changes).map(|(root, NamedChange { names, entries })| {
        let mut entries = entries.into_iter();
        let rebuilt = |difference: &Difference| {
            let [old, new] = [&difference.old, &difference.new].map(|side| side.as_ref().and_then(|_| entries.next()));
            Difference { old, new, ..Difference::default() }
        };
        ((&root.status, &root.notes, root.differences.iter().map(rebuilt).collect::<Vec<_>>()), (&root.path, names))
    });
    let group = |((status, notes, mut differences), members): (Shape<'_>, Vec<(&String, _)>)| {
        let common = Names::common(members.iter().map(|(_, names)| names));
        let sides = differences.iter_mut().flat_map(|difference| difference.old.iter_mut().chain(&mut difference.new));
        for entry in sides {
            common.fill_entry(entry);
        }
        let roots = members.into_iter().map(|(path, _)| path.clone()).collect();
        AlikeRoots { status: status.clone(), roots, notes: notes.clone(), differences }
    };
    let mut groups: Vec<_> = bucketed(keyed).into_iter().map(group).collect();
    groups.sort_by_key(|group| group.roots.len());
    groups
}
