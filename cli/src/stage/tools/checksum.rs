//! Hashing a file while it is copied.

use std::io::{self, Read, Write};

use sha2::{Digest, Sha256};

use crate::stage::process;

/// Copies a stream, and gives its SHA-256 in hexadecimal. An interrupt ends it.
pub fn copy_hashed(mut from: impl Read, mut to: impl Write) -> io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    while let count @ 1.. = from.read(&mut buffer)? {
        process::stop_if_interrupted().map_err(io::Error::other)?;
        hasher.update(&buffer[..count]);
        to.write_all(&buffer[..count])?;
    }
    Ok(base16ct::lower::encode_string(&hasher.finalize()))
}
