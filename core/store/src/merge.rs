//! What all merges share.

use std::collections::BTreeMap;

use jiff::Timestamp;
use terragucci_model::schema::Record;
use terragucci_model::schema::store::LeftOut;
use terragucci_model::store_keys::run_of;

use crate::time;

/// Whether the store has the run with this path and time. With an empty path: whether it has any run of this time.
pub type IsStored<'a> = &'a (dyn Fn(&str, &str) -> bool + Sync);

/// Identifies the run that an entry comes from, and sorts by time. It stays the same when a rerun moves the run's
/// files under `attempts/`.
pub fn run_id(path: &str, finished: &str) -> (Option<Timestamp>, String) {
    (time::parse(finished), run_of(path).into())
}

/// Adds entries to a list, which ends up sorted by `key`. Where a key is taken, `join` gets the stored entry and the
/// new one, and its result keeps the stored entry's unknown fields.
pub fn merge_by<T: Record, K: Ord>(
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

/// The one with the greater `time`, and the new one on a tie.
pub fn later<T, K: Ord>(stored: T, new: T, time: impl Fn(&T) -> K) -> T {
    if time(&stored) > time(&new) { stored } else { new }
}

/// Records that a cap cut an entry of this time from a list.
pub fn leave_out(left_out: &mut Option<LeftOut>, finished: &str) {
    let left_out = left_out.get_or_insert_default();
    if time::parse(finished) > time::parse(&left_out.newest) {
        left_out.newest = finished.into();
    }
}
