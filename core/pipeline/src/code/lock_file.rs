//! The providers that a `.terraform.lock.hcl` pins.

use super::syntax::{label, parse, text_of, texts, value};

pub struct LockedProvider {
    /// `host/namespace/name/version`, which is also its folder in a plugin cache.
    pub folder: String,
    pub hashes: Vec<String>,
}

/// The entries of a `.terraform.lock.hcl`. `None` when it cannot be read.
pub fn locked_providers(bytes: Vec<u8>) -> Option<Vec<LockedProvider>> {
    let body = parse(super::LOCK_FILE, bytes).ok()?;
    let provider = |block: &hcl_edit::structure::Block| {
        Some(LockedProvider {
            folder: format!("{}/{}", label(block, 0), text_of(&block.body, "version")?),
            hashes: value(&block.body, "hashes").map(texts).unwrap_or_default(),
        })
    };
    body.get_blocks("provider").map(provider).collect()
}
