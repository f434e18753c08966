//! Results for texts that come again. A plan holds most values several times, and one edit lands in many plans.

use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

use foldhash::fast::FixedState;

const SLOTS: usize = 1 << 10;
/// A longer key takes too much memory.
const MAX_KEY_BYTES: usize = 1 << 14;

/// A cache of fixed size, in which a new key takes the place of an older one with the same hash. Keys are compared
/// whole, so a result never depends on what else was looked up. A key under `MIN_KEY_BYTES` is quicker to work on again.
pub(crate) struct Recent<V, const MIN_KEY_BYTES: usize = 20>(Box<[Mutex<Slot<V>>]>);

type Slot<V> = (String, Option<V>);

impl<V, const MIN_KEY_BYTES: usize> Default for Recent<V, MIN_KEY_BYTES> {
    fn default() -> Self {
        Self((0..SLOTS).map(|_| Mutex::new((String::new(), None))).collect())
    }
}

impl<V: Clone, const MIN_KEY_BYTES: usize> Recent<V, MIN_KEY_BYTES> {
    pub fn get_or(&self, key: &str, compute: impl FnOnce() -> V) -> V {
        if !(MIN_KEY_BYTES..MAX_KEY_BYTES).contains(&key.len()) {
            return compute();
        }
        let slot = &self.0[FixedState::default().hash_one(key) as usize % SLOTS];
        let lock = || slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let (known, Some(value)) = &*lock()
            && known == key
        {
            return value.clone();
        }
        let value = compute();
        let mut slot = lock();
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
        let recent: Recent<usize> = Recent::default();
        for number in (0..3 * SLOTS).chain(0..3 * SLOTS) {
            let key = format!("{number:050}");
            assert_eq!(recent.get_or(&key, || number), number);
            assert_eq!(recent.get_or(&key, || unreachable!("it was just computed")), number);
        }
    }
}
