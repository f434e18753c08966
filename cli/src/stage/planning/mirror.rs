//! A root with other files in it, without touching the checkout.

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Result;
use crate::console::io_error;
use crate::stage::failure::without_hint;

/// Makes a folder under `into` that is `root` with `files` added or replaced. Everything else, in it and above it up
/// to the top of the repository, is a link to the real thing, so relative paths lead where they did.
pub fn build(root: &Path, into: &Path, files: &[(String, String)]) -> Result<PathBuf> {
    let depth = root.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(usize::MAX);
    let twin = |folder: &Path| into.join(folder.strip_prefix("/").unwrap_or(folder));
    let build = || -> io::Result<()> {
        fs::create_dir_all(twin(root))?;
        for (name, text) in files {
            fs::write(twin(root).join(name), text)?;
        }
        for folder in root.ancestors().take(depth.saturating_add(1)) {
            let names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
            let is_free = |name: &OsStr| twin(folder).join(name).symlink_metadata().is_err();
            for name in names.filter(|name| is_free(name)) {
                symlink(folder.join(&name), twin(folder).join(&name))?;
            }
        }
        Ok(())
    };
    build().map(|()| twin(root)).map_err(|error| without_hint(io_error("the temporary folder", &error)))
}
