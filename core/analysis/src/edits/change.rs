//! A run's entries with their own names taken out. Edits, outliers and groups are all folded from these.

use foldhash::HashMap;
use terragucci_model::address::{local_address, split_module};
use terragucci_model::buckets::Ids;
use terragucci_model::schema::{Entry, Run, Shared, Subject};

use crate::index::{Operation, ReportIndex};
use crate::names::{Address, Names, take_names_out};

/// One entry of one root.
pub(crate) struct Change<'a> {
    pub root: &'a str,
    /// Counts the roots that have entries, from 0.
    pub root_number: usize,
    pub address: Shared<String>,
    /// How much of the address is its module's part.
    module_length: usize,
    /// Its address within its module, without instance keys and without its root's names.
    pub local_address: Shared<String>,
    pub root_names: Names,
    pub names: Names,
    /// With placeholders, and with no address.
    pub entry: Shared<Entry>,
}

impl Change<'_> {
    /// Its module's part of its address, with the final dot.
    pub fn module(&self) -> &str {
        &self.address[..self.module_length]
    }
}

/// The changes of one root stand together.
pub struct Changes<'a>(pub(crate) Vec<Change<'a>>);

impl<'a> Changes<'a> {
    pub fn of_report(index: &ReportIndex<'a>) -> Self {
        let roots = index.report.roots.iter();
        let entries = roots
            .flat_map(|root| index.operations(root).map(Operation::entry).map(|entry| (root.path.as_str(), entry)));
        Self::of(entries, &index.report.run)
    }

    /// Each entry comes with its root's path.
    pub fn of(entries: impl Iterator<Item = (&'a str, Entry)>, run: &Run) -> Self {
        let (mut changes, mut values) = (Vec::<Change<'a>>::new(), Ids::<Shared<Entry>>::default());
        // What an address says is worked out once, however many roots have it.
        let mut addresses = HashMap::<Shared<String>, (usize, Shared<String>, Names)>::default();
        for (root, mut entry) in entries {
            let (root_number, root_names) = match changes.last() {
                Some(last) if last.root == root => (last.root_number, last.root_names.clone()),
                last => (last.map_or(0, |last| last.root_number + 1), Names::of(root, run.format())),
            };
            let known = addresses.entry(std::mem::take(&mut entry.address).into());
            let address = known.key().clone();
            let (module_length, local_address, address_names) = known.or_insert_with(|| {
                let local = local_address(&address, &entry.subject).into_owned();
                // An output's name is its path too, and outputs of different names have nothing in common.
                let is_output = entry.subject == Subject::Output;
                let names = if is_output { Names::default() } else { Names::of_address(&address, run.format()) };
                (split_module(&address).0.len(), Shared::interned(local), names)
            });
            let (module_length, local_address) = (*module_length, local_address.clone());
            let (names, value) = (root_names.with(address_names), values.insert_full(entry.into()).0);
            let entry = values[value].clone();
            changes.push(Change { root, root_number, address, module_length, local_address, root_names, names, entry });
        }

        // A resource's own name stays in its address, so addresses are read by the root's names alone.
        let addresses = take_names_out(
            changes.iter().map(|it| (&it.root_names, Address::new(&it.local_address, &it.entry.r#type))),
        );
        let entries = take_names_out(changes.iter().map(|it| (&it.names, it.entry.clone())));
        for ((change, address), entry) in changes.iter_mut().zip(addresses).zip(entries) {
            (change.local_address, change.entry) = (address.text, entry);
        }
        Self(changes)
    }
}
