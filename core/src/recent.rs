//! Results for texts that come again. A plan holds most values several times, and one edit lands in many plans.

use std::hash::BuildHasher;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::fast::FixedState;

const SLOTS: usize = 1 << 12;
/// The sizes of the keys that are kept. A shorter text is quicker to work on again, and a longer one takes too much
/// memory.
const KEPT_BYTES: std::ops::Range<usize> = 40..1 << 14;

/// A cache of fixed size, in which a new key takes the place of an older one with the same hash. Keys are compared
/// whole, so a result never depends on what else was looked up.
pub(crate) struct Recent<V>(Box<[Mutex<Slot<V>>]>);

type Slot<V> = (String, Option<V>);

impl<V> Default for Recent<V> {
    fn default() -> Self {
        Self((0..SLOTS).map(|_| Mutex::new((String::new(), None))).collect())
    }
}

impl<V: Clone> Recent<V> {
    fn slot(&self, key: &str) -> MutexGuard<'_, Slot<V>> {
        self.0[FixedState::default().hash_one(key) as usize % SLOTS].lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn keeps(bytes: usize) -> bool {
        KEPT_BYTES.contains(&bytes)
    }

    pub fn get_or(&self, key: &str, compute: impl FnOnce() -> V) -> V {
        if !Self::keeps(key.len()) {
            return compute();
        }
        if let (known, Some(value)) = &*self.slot(key)
            && known == key
        {
            return value.clone();
        }
        let value = compute();
        let mut slot = self.slot(key);
        key.clone_into(&mut slot.0);
        slot.1 = Some(value.clone());
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_never_gets_the_result_of_another() {
        let recent = Recent::default();
        for number in (0..3 * SLOTS).chain(0..3 * SLOTS) {
            let key = format!("{number:050}");
            assert_eq!(recent.get_or(&key, || number), number);
            assert_eq!(recent.get_or(&key, || unreachable!("it was just computed")), number);
        }
    }
}
