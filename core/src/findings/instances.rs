//! Finding the instances that a reference in the code names.

use foldhash::HashMap;
use terragucci_model::address::{segments, split_module};

/// The positions of instances, by their addresses, by those of their blocks, and by those of their modules.
pub(super) struct Instances(HashMap<String, Vec<usize>>);

/// An address without the key at its end, and that key.
fn split_key(address: &str) -> (&str, &str) {
    let last = segments(address).pop().unwrap_or_default();
    address.split_at(address.len() - last.len() + last.find('[').unwrap_or(last.len()))
}

impl Instances {
    pub fn new<'a>(addresses: impl Iterator<Item = (usize, &'a str)>) -> Self {
        let mut all = HashMap::<_, Vec<_>>::default();
        for (position, address) in addresses {
            let (block, key) = split_key(address);
            all.entry(address.to_owned()).or_default().push(position);
            all.entry(split_module(address).0.to_owned()).or_default().push(position);
            if !key.is_empty() {
                all.entry(block.to_owned()).or_default().push(position);
            }
        }
        Self(all)
    }

    /// `module` is empty, or ends in a dot.
    pub fn in_module(&self, module: &str) -> &[usize] {
        self.0.get(module).map_or(&[], Vec::as_slice)
    }

    /// Their positions. Of a block's instances, only that with the key of `referrer` counts, if there is one.
    pub fn named(&self, reference: &str, referrer: &str) -> &[usize] {
        let own = self.0.get(&format!("{reference}{}", split_key(referrer).1));
        own.or(self.0.get(reference)).map_or(&[], Vec::as_slice)
    }
}
