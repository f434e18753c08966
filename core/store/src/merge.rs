//! What all merges share.

use std::collections::BTreeMap;

use terragucci_model::schema::Record;
use terragucci_pipeline::time::instant;

use super::keys::run_of;
use super::{Document, LeftOut, RunFacts};

/// Says whether the store has the run with this path and time; with an empty path, any run of this time.
pub type IsStored<'a> = &'a (dyn Fn(&str, &str) -> bool + Sync);

/// A document of a project that its runs are merged into.
pub trait Derived: Document {
    fn is_changed_by(run: &RunFacts) -> bool;

    fn add(&mut self, runs: &[&RunFacts]);

    /// Before a rebuild: forgets the runs that are gone, and all that a merge works out. Unknown fields stay.
    fn keep_only(&mut self, is_stored: IsStored<'_>);
}

/// Which run an entry is of, in the order of time. A rerun moves an attempt's folder, and this stays the same.
pub(super) fn run_id(path: &str, finished: &str) -> (i64, String) {
    (instant(finished), run_of(path).into())
}

/// Puts each new entry in the list, by its key. `join` makes one of a stored entry and a new one.
pub(super) fn merge_by<T: Record, K: Ord>(
    list: &mut Vec<T>,
    new: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
    join: impl Fn(T, T) -> T,
) {
    let mut all: BTreeMap<_, _> = list.drain(..).map(|entry| (key(&entry), entry)).collect();
    for mut entry in new {
        let key = key(&entry);
        if let Some(mut stored) = all.remove(&key) {
            let unknown = std::mem::take(stored.unknown_members());
            entry = join(stored, entry);
            entry.unknown_members().add(unknown);
        }
        all.insert(key, entry);
    }
    list.extend(all.into_values());
}

/// Of two, the later; the new one when they are of one run.
pub(super) fn later<T, K: Ord>(stored: T, new: T, time: impl Fn(&T) -> K) -> T {
    if time(&stored) > time(&new) { stored } else { new }
}

/// Notes that an entry of this time was left out.
pub(super) fn leave_out<'a>(left_out: &'a mut Option<LeftOut>, time: &str) -> &'a mut LeftOut {
    let left_out = left_out.get_or_insert_default();
    if instant(time) > instant(&left_out.newest) {
        left_out.newest = time.into();
    }
    left_out
}
