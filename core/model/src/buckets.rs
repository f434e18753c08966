//! Grouping values by a key without losing their order.

use std::hash::Hash;

use foldhash::fast::RandomState;

/// A map that keeps its keys in the order in which they first come.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, RandomState>;

/// Gives equal values one id, which is their position: `insert_full` returns it, and indexing gives the value back.
pub type Ids<T> = indexmap::IndexSet<T, RandomState>;

/// The values for each key, in the order in which the keys first come.
pub fn bucketed<K: Hash + Eq, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut buckets = OrderedMap::<K, Vec<V>>::default();
    for (key, value) in pairs {
        buckets.entry(key).or_default().push(value);
    }
    buckets.into_iter().collect()
}

/// Each item with how often it comes, in the order in which they first come.
pub fn tallied<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    bucketed(items.into_iter().map(|item| (item, ()))).into_iter().map(|(item, all)| (item, all.len())).collect()
}

/// Each item once, in the order in which they first come.
pub fn each_once<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    Ids::from_iter(items).into_iter().collect()
}
