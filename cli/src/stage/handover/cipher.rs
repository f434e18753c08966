//! The encryption of a handover: ChaCha20-Poly1305, under a key that HKDF-SHA-256 makes for each file.

use std::fs;
use std::io::Write;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use ring::hkdf::{HKDF_SHA256, Salt};
use terragucci_model::Error;

use crate::Result;
use crate::console::io_error;
use crate::environment::{PLAN_KEY, variable};
use crate::settings::MIN_KEY_BYTES;
use crate::stage::checkout::cache_folder;

/// Another release may plan otherwise, or lay the contents out otherwise.
const HEADER: &str = concat!("terragucci ", env!("CARGO_PKG_VERSION"), " encrypted plans\n");
const SALT_BYTES: usize = 32;

pub struct PlanKey(Vec<u8>);

fn random() -> Result<[u8; SALT_BYTES]> {
    let mut bytes = [0; SALT_BYTES];
    getrandom::fill(&mut bytes).map_err(|_| Error::io("the system gave no random numbers"))?;
    Ok(bytes)
}

impl PlanKey {
    /// The key that jobs share through a variable, or else this machine's own, which is made on first use.
    pub fn get() -> Result<Self> {
        let hint = format!("set {PLAN_KEY} to the output of `openssl rand -hex 32`");
        if let Some(key) = variable(PLAN_KEY) {
            let short = || Error::usage(format!("{PLAN_KEY} is short enough to be guessed")).with_hint(hint);
            return if key.len() < MIN_KEY_BYTES { Err(short()) } else { Ok(Self(key.into())) };
        }
        let folder = cache_folder("keys").ok_or_else(|| Error::io("there is no folder for a key").with_hint(&hint))?;
        let (path, new) = (folder.join("plans"), random()?);
        if !path.exists() {
            // Only its owner can read a temporary file. Of jobs that start together, one wins and all read its key.
            _ = tempfile::NamedTempFile::new_in(&folder)
                .and_then(|mut file| file.write_all(&new).map(|()| _ = file.persist_noclobber(&path)));
        }
        fs::read(&path).map(Self).map_err(|error| io_error(path.display(), &error).with_hint(hint))
    }

    /// Each salt gives another key, so the nonce can be constant.
    fn for_file(&self, salt: &[u8]) -> Option<(LessSafeKey, Nonce)> {
        let extracted = Salt::new(HKDF_SHA256, salt).extract(&self.0);
        let key = UnboundKey::from(extracted.expand(&[HEADER.as_bytes()], &CHACHA20_POLY1305).ok()?);
        Some((LessSafeKey::new(key), Nonce::assume_unique_for_key([0; NONCE_LEN])))
    }

    pub fn encrypt(&self, mut contents: Vec<u8>) -> Result<Vec<u8>> {
        let salt = random()?;
        self.for_file(&salt)
            .and_then(|(key, nonce)| key.seal_in_place_append_tag(nonce, Aad::empty(), &mut contents).ok())
            .ok_or_else(|| Error::io("the plans are too large to be encrypted"))?;
        Ok([HEADER.as_bytes(), &salt, &contents].concat())
    }

    pub fn decrypt<'a>(&self, file: &'a mut [u8]) -> Result<&'a [u8]> {
        if !file.starts_with(HEADER.as_bytes()) {
            return Err(Error::input("this release of terragucci did not write it"));
        }
        let opened = file[HEADER.len()..].split_at_mut_checked(SALT_BYTES).and_then(|(salt, contents)| {
            let (key, nonce) = self.for_file(salt)?;
            key.open_in_place(nonce, Aad::empty(), contents).ok()
        });
        opened.map(|contents| &*contents).ok_or_else(|| {
            Error::input("it is damaged, or was written with another key")
                .with_hint(format!("give every job the same secret in {PLAN_KEY}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_key_opens_a_file_and_only_if_it_is_whole() {
        let key = PlanKey(b"0123456789abcdef".into());
        let file = key.encrypt(b"hunter2".into()).unwrap();
        assert_eq!(key.decrypt(&mut file.clone()).unwrap(), b"hunter2");
        assert_ne!(file, key.encrypt(b"hunter2".into()).unwrap());
        assert!(PlanKey(b"0123456789abcdeg".into()).decrypt(&mut file.clone()).is_err());
        for at in 0..file.len() {
            let mut damaged = file.clone();
            damaged[at] ^= 1;
            assert!(key.decrypt(&mut damaged).is_err() && key.decrypt(&mut file.clone()[..at]).is_err());
        }
    }
}
