//! Roots that differ in the same way, said once.

use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Difference, Entry, InputFormat, RootStatus, Shared};

use super::{AlikeRoots, ComparedRoot, RootNote};
use crate::names::{Address, Names, take_names_out};

/// A root's status, notes and differences, without its names.
type Shape<'a> = (&'a RootStatus, &'a Vec<RootNote>, Vec<[Option<Shared<Entry>>; 2]>);

/// The smallest groups first: they are the ones that a reader would miss.
pub(super) fn alike(roots: &[ComparedRoot], format: InputFormat) -> Vec<AlikeRoots> {
    let moved: Vec<_> = roots.iter().filter(|root| root.status != RootStatus::Same).collect();
    let names = Vec::from_iter(moved.iter().map(|root| Names::of(&root.path, format)));
    let mut sides = Vec::new();
    for (root, names) in moved.iter().zip(&names) {
        sides.extend(root.differences.iter().flat_map(|it| it.old.iter().chain(&it.new)).map(|entry| (names, entry)));
    }
    let mut entries = without_names(&sides).into_iter();
    let keyed = moved.into_iter().zip(&names).map(|(root, names)| {
        let rebuilt = |it: &Difference| [&it.old, &it.new].map(|side| side.as_ref().and_then(|_| entries.next()));
        ((&root.status, &root.notes, root.differences.iter().map(rebuilt).collect::<Vec<_>>()), (&root.path, names))
    });
    let group = |((status, notes, sides), members): (Shape<'_>, Vec<(&String, &Names)>)| {
        let common = Names::common(members.iter().map(|(_, names)| *names));
        let sides = sides.into_iter().map(|sides| sides.map(|side| side.map(|entry| common.filled_entry(&entry))));
        let differences = sides.map(|[old, new]| Difference { old, new, ..Difference::default() }).collect();
        let roots = members.into_iter().map(|(path, _)| path.clone()).collect();
        AlikeRoots { status: status.clone(), roots, notes: notes.clone(), differences }
    };
    let mut groups: Vec<_> = bucketed(keyed).into_iter().map(group).collect();
    groups.sort_by_key(|group| group.roots.len());
    groups
}

/// Addresses come first, because they say which other texts are in the same place.
fn without_names(entries: &[(&Names, &Entry)]) -> Vec<Shared<Entry>> {
    let names = || entries.iter().map(|(names, _)| *names);
    let addresses = entries.iter().map(|(_, entry)| Address::new(&entry.address.clone().into(), &entry.r#type));
    let addresses = take_names_out(names().zip(addresses));
    let readdressed = |((_, entry), address): (&(_, &Entry), Address)| {
        Shared::from(Entry { address: address.text.into_inner(), ..(*entry).clone() })
    };
    take_names_out(names().zip(entries.iter().zip(addresses).map(readdressed)))
}
