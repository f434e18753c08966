//! Work that can run side by side, on threads that belong to the host.

use std::sync::{Mutex, PoisonError};

use super::Host;

#[derive(Clone, Copy)]
pub struct Workers<'a>(Option<&'a dyn Host>);

impl<'a> Workers<'a> {
    pub const NONE: Self = Self(None);

    pub fn of(host: &'a dyn Host) -> Self {
        Self(Some(host))
    }

    /// Runs everything on the calling thread unless `worthwhile`, since handing over small work costs more than it
    /// saves.
    pub fn only_if(self, worthwhile: bool) -> Self {
        Self(self.0.filter(|_| worthwhile))
    }

    /// The results of `work` for each item, in the order of the items.
    pub fn map<T: Send, R: Send>(self, items: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
        let Some(host) = self.0 else { return items.into_iter().map(work).collect() };
        let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
        host.each(slots.len(), &|at| {
            let mut slot = slots[at].lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(item) = slot.0.take() {
                slot.1 = Some(work(item));
            }
        });
        let result =
            |slot: Mutex<(Option<T>, Option<R>)>| match slot.into_inner().unwrap_or_else(PoisonError::into_inner) {
                (_, Some(result)) => Some(result),
                (skipped, None) => skipped.map(&work),
            };
        slots.into_iter().filter_map(result).collect()
    }

    /// As [`Self::map`], for items that are each too little work to hand over alone.
    pub fn map_many<'t, T: Sync, R: Send>(self, items: &'t [T], work: impl Fn(&'t T) -> R + Sync) -> Vec<R> {
        if self.0.is_none() {
            return items.iter().map(work).collect();
        }
        let mut all = Vec::with_capacity(items.len());
        self.map(items.chunks(256), |chunk| Vec::from_iter(chunk.iter().map(&work)))
            .into_iter()
            .for_each(|part| all.extend(part));
        all
    }

    pub fn both<A: Send, B: Send>(self, first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
        if self.0.is_none() {
            return (first(), second());
        }
        let (mut a, mut b) = (None, None);
        let jobs: [Box<dyn FnOnce() + Send>; 2] = [Box::new(|| a = Some(first())), Box::new(|| b = Some(second()))];
        self.map(jobs, |job| job());
        a.zip(b).expect("`map` runs every job")
    }
}
