//! A local folder as a bucket. A write is a rename, and a conditional one holds a lock on the folder.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Condition, Object, Objects, Result, Version};
use crate::console::io_cause;

/// The start of the name of a file that is still being written.
const PARTIAL: &str = ".terragucci-partial-";

/// An absolute path.
pub struct Folder(pub PathBuf);

fn read(path: &Path) -> io::Result<Option<Object>> {
    let object = |bytes: Vec<u8>| {
        let tag = format!("{:x?}", &Sha256::digest(&bytes)[..]);
        Some(Object { version: Version { tag: Some(tag), id: None }, bytes })
    };
    fs::read(path).map(object).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

impl Objects for Folder {
    fn get(&self, key: &str) -> Result<Option<Object>> {
        read(&self.0.join(key)).map_err(|error| io_cause(&error))
    }

    fn put(&self, key: &str, bytes: &[u8], condition: Condition<'_>) -> Result<bool> {
        let path = self.0.join(key);
        let put = || {
            let folder = path.parent().unwrap_or(&self.0);
            fs::create_dir_all(folder)?;
            // As any other new file's, its permissions are left to the umask.
            let mut builder = tempfile::Builder::new();
            let mut file =
                builder.prefix(PARTIAL).permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
            file.write_all(bytes)?;
            file.as_file().sync_data()?;
            let lock = File::open(folder)?;
            lock.lock()?;
            let holds = match condition {
                Condition::None => true,
                Condition::Absent => !path.exists(),
                Condition::Still(version) => read(&path)?.is_some_and(|now| now.version == *version),
            };
            if holds {
                file.persist(&path)?;
            }
            Ok(holds)
        };
        put().map_err(|error| io_cause(&error))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut keys = Vec::new();
        for entry in walkdir::WalkDir::new(self.0.join(folder)) {
            match entry.map_err(io::Error::from) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(io_cause(&error)),
                Ok(entry) if entry.file_type().is_dir() || entry.file_name().to_string_lossy().starts_with(PARTIAL) => {
                }
                Ok(entry) => {
                    keys.extend(entry.path().strip_prefix(&self.0).map(|key| key.to_string_lossy().into_owned()))
                }
            }
        }
        Ok(keys)
    }

    fn link(&self, key: &str, _hours: u64) -> Result<String> {
        Ok(self.0.join(key).to_string_lossy().into())
    }
}
