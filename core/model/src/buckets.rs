//! Grouping values by a key without losing their order.

use std::hash::Hash;

use foldhash::HashMap;

/// The values for each key, in the order in which the keys first come.
pub fn bucketed<K: Hash + Eq + Clone, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let (mut buckets, mut positions) = (Vec::<(K, Vec<V>)>::new(), HashMap::default());
    for (key, value) in pairs {
        match positions.get(&key).and_then(|&at: &usize| buckets.get_mut(at)) {
            Some((_, values)) => values.push(value),
            None => {
                positions.insert(key.clone(), buckets.len());
                buckets.push((key, vec![value]));
            }
        }
    }
    buckets
}
