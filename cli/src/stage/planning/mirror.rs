//! A root with other files in it, without touching the checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use terragucci_pipeline::code::is_code;
use terragucci_pipeline::linking::with_real_paths;
use terragucci_pipeline::paths::resolved;

use crate::console::io_error;
use crate::stage::failure::without_hint;
use crate::stage::tools::MODULE_MANIFEST;
use crate::{Result, host};

/// The files of code in a folder, by name.
pub fn code_in(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).filter(|name| is_code(name));
    names.filter_map(|name| Some((name.clone(), host::read_file(&folder.join(name)).ok()?))).collect()
}

/// The root's own folder and those of its modules, as `init` has recorded them in `data`.
pub fn module_folders(root: &Path, data: &Path) -> BTreeSet<PathBuf> {
    let manifest: serde_json::Value = fs::read(data.join(MODULE_MANIFEST))
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();
    let listed = manifest["Modules"].as_array().into_iter().flatten().filter_map(|module| module["Dir"].as_str());
    let relative = listed.filter(|folder| !folder.starts_with('/')).chain(["."]);
    relative.map(|folder| resolved(&root.to_string_lossy(), folder).into()).collect()
}

/// Makes a folder under `into` that is `root` with `own` files added or replaced. Everything else, in it and above it
/// up to the top of the repository, is a link to the real thing, so relative paths lead where they did.
pub fn build(root: &Path, data: &Path, into: &Path, own: Vec<(String, String)>) -> Result<PathBuf> {
    let mut files: BTreeMap<_, _> = own.into_iter().map(|(name, text)| (root.join(name), text)).collect();
    for folder in module_folders(root, data) {
        for (name, bytes) in code_in(&folder) {
            let path = folder.join(name);
            let bytes = files.get(&path).map_or(bytes, |text| text.clone().into());
            files.extend(with_real_paths(bytes, &into.to_string_lossy()).map(|text| (path, text)));
        }
    }
    let top = root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(Path::new("/"));
    let twin = |path: &Path| into.join(path.strip_prefix("/").unwrap_or(path));
    let above = files.keys().flat_map(|file| file.ancestors().skip(1).enumerate());
    let folders: BTreeSet<_> =
        above.filter(|(depth, folder)| *depth == 0 || folder.starts_with(top)).map(|(_, it)| it).collect();
    let build = || -> io::Result<()> {
        folders.iter().try_for_each(|folder| fs::create_dir_all(twin(folder)))?;
        files.iter().try_for_each(|(path, text)| fs::write(twin(path), text))?;
        let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        entries.filter(|path| twin(path).symlink_metadata().is_err()).try_for_each(|path| symlink(&path, twin(&path)))
    };
    build().map(|()| twin(root)).map_err(|error| without_hint(io_error("the temporary folder", &error)))
}
