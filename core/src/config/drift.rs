//! The key `drift`: what a check for drift leaves uncounted.

use serde::Deserialize;
use terragucci_model::glob::Glob;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DriftConfig {
    /// Parts of `address.path`, with `*` and `?`.
    ignore: Vec<String>,
}

impl DriftConfig {
    /// `place` is an address, perhaps with a path behind it. A pattern must match whole steps of it.
    pub(crate) fn ignores(&self, place: &str) -> bool {
        let starts = || [0].into_iter().chain(place.match_indices('.').map(|(at, _)| at + 1));
        let ends = || place.match_indices(['.', '[']).map(|(at, _)| at).chain([place.len()]);
        let mut globs = self.ignore.iter().map(|pattern| Glob::new(pattern));
        globs.any(|glob| {
            starts().any(|start| ends().any(|end| place.get(start..end).is_some_and(|part| glob.matches(part))))
        })
    }
}
