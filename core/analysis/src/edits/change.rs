//! One entry of one root, with its own names taken out.

use terragucci_model::address::{local_address, split_module};
use terragucci_model::schema::{Entry, Run};

use crate::names::{NamedChange, Names, take_names_out};

pub(super) struct Change<'a> {
    pub root: &'a str,
    /// Counts the roots from 0.
    pub root_number: usize,
    pub address: String,
    /// How much of the address is its module's part.
    module_length: usize,
    /// Its address within its module, without instance keys and without its root's names.
    pub local_address: String,
    pub names: Names,
    /// With placeholders, and with no address.
    pub entry: Entry,
}

impl Change<'_> {
    /// Its module's part of its address, with the final dot.
    pub fn module(&self) -> &str {
        &self.address[..self.module_length]
    }
}

pub(super) fn prepare<'a>(entries: impl Iterator<Item = (&'a str, Entry)>, run: &Run) -> Vec<Change<'a>> {
    let (mut places, mut values) = (Vec::new(), Vec::new());
    // A resource's own name stays in its address, so addresses are read by the root's names alone.
    let mut addresses = Vec::<NamedChange>::new();
    for (root, mut entry) in entries {
        if places.last().is_none_or(|(last, _, _)| *last != root) {
            addresses.push(NamedChange { names: Names::of(root, run.format()), entries: Vec::new() });
        }
        let root_number = addresses.len() - 1;
        let stub = Entry { address: local_address(&entry).into(), r#type: entry.r#type.clone(), ..Entry::default() };
        addresses[root_number].entries.push(stub);
        let address = std::mem::take(&mut entry.address);
        values.push(NamedChange {
            names: addresses[root_number].names.clone().with_address(&address, run.format()),
            entries: vec![entry],
        });
        places.push((root, root_number, address));
    }
    take_names_out(&mut addresses);
    take_names_out(&mut values);

    let local_addresses = addresses.into_iter().flat_map(|root| root.entries).map(|stub| stub.address);
    let all = places.into_iter().zip(local_addresses).zip(values);
    all.filter_map(|(((root, root_number, address), local_address), NamedChange { names, mut entries })| {
        Some(Change {
            root,
            root_number,
            module_length: split_module(&address).0.len(),
            address,
            local_address,
            names,
            entry: entries.pop()?,
        })
    })
    .collect()
}
