//! Finding and reading the code of a checkout.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use rayon::prelude::*;
use terragucci_pipeline::Tree;
use terragucci_pipeline::code::{Module, Modules, is_code, is_module_file, is_var_file};
use terragucci_pipeline::paths::{file_name, is_hidden, is_hidden_name, is_within, parent, relative, resolved};
use terragucci_pipeline::terragrunt::{STACK_FILE, UNIT_FILE};
use walkdir::WalkDir;

use crate::console::io_error;
use crate::stage::Checkout;
use crate::{Result, child, host};

/// The files of a checkout.
pub struct Found {
    top: String,
    pub files: BTreeSet<String>,
    /// What each link points at.
    pub links: BTreeMap<String, String>,
    /// For each folder that only a link leads to, the path through that link.
    linked_as: BTreeMap<String, String>,
    variables: BTreeMap<String, String>,
}

impl Found {
    pub fn in_checkout(checkout: &Checkout) -> Result<Self> {
        let top = checkout.top.to_string_lossy().into_owned();
        let mut files = BTreeSet::from_iter(files_under(&checkout.top, is_hidden_name)?);
        let target = |path: &String| {
            let link = Some(checkout.path(path)).filter(|path| path.is_symlink())?;
            Some((path.clone(), relative(&top, link.canonicalize().ok()?.to_str()?)))
        };
        let links: BTreeMap<_, _> = files.iter().filter_map(target).collect();
        let mut linked_as = BTreeMap::new();
        let is_passed_over = |target: &str| file_name(target) != ".." && is_hidden(target);
        for (link, target) in
            links.iter().filter(|(_, target)| is_passed_over(target) && checkout.path(target).is_dir())
        {
            for file in files_under(&checkout.path(target), is_hidden_name)? {
                linked_as.entry(resolved(target, parent(&file))).or_insert(resolved(link, parent(&file)));
                files.insert(resolved(target, &file));
            }
        }
        // A root's var files and backend files may be in a folder that it only links to.
        for (link, target) in links.iter().filter(|(link, target)| {
            !is_within(link, target) && !target.starts_with("..") && checkout.path(target).is_dir()
        }) {
            let inside = files_under(&checkout.path(target), is_hidden_name).unwrap_or_default();
            if !inside.iter().any(|file| is_code(file_name(file)) || file_name(file) == UNIT_FILE) {
                let values = inside.iter().filter(|file| is_var_file(file) || file.ends_with(".tfbackend"));
                files.extend(values.map(|file| resolved(link, file)));
            }
        }
        Ok(Self { top, files, links, linked_as, variables: child::variables().collect() })
    }

    /// The checkout as `read` gives its files.
    pub fn tree<'a>(&'a self, read: &'a dyn Fn(&str) -> Result<Vec<u8>>) -> Tree<'a> {
        Tree { top: &self.top, files: &self.files, variables: &self.variables, read }
    }

    pub fn has_terragrunt(&self) -> bool {
        self.files.iter().any(|path| [UNIT_FILE, STACK_FILE, "root.hcl"].contains(&file_name(path)))
    }

    pub fn stack_files(&self) -> Vec<String> {
        self.files.iter().filter(|path| file_name(path) == STACK_FILE).cloned().collect()
    }

    pub fn modules(&self, checkout: &Checkout) -> Modules {
        let mut modules = Modules::new();
        let code = self.files.iter().filter(|path| is_code(file_name(path)));
        add_folders(&mut modules, code.map(|path| parent(path).into()).collect(), checkout);
        let targets = BTreeSet::from_iter(
            self.links.iter().filter(|(link, target)| parent(link) != parent(target)).map(|(_, it)| it),
        );
        let linked_to = BTreeSet::from_iter(targets.iter().map(|target| parent(target)));
        for (folder, module) in &mut modules {
            let own = self.files.range(format!("{folder}/")..).take_while(|file| is_within(file, folder));
            let mut own = own.filter(|file| !file.ends_with(".md"));
            module.is_only_linked_to =
                folder != "." && linked_to.contains(folder.as_str()) && own.all(|file| targets.contains(file));
            module.linked_as = self.linked_as.get(folder).cloned();
        }
        modules
    }
}

/// A folder that cannot be listed is an error, since it may hold a root.
pub fn files_under(top: &Path, is_skipped: fn(&str) -> bool) -> Result<Vec<String>> {
    let is_entered =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_skipped(&entry.file_name().to_string_lossy());
    let mut files = Vec::new();
    for entry in WalkDir::new(top).into_iter().filter_entry(is_entered) {
        let entry = entry.map_err(|error| io_error(error.path().unwrap_or(top).to_owned().display(), &error.into()))?;
        let path = entry.path().strip_prefix(top).ok().filter(|_| !entry.file_type().is_dir());
        files.extend(path.map(|path| path.to_string_lossy().into_owned()));
    }
    Ok(files)
}

/// Reads these folders, and the local modules that they call, wherever those lie.
pub fn add_folders(modules: &mut Modules, mut folders: Vec<String>, checkout: &Checkout) {
    // Links can make a chain of calls that never ends.
    for _ in 0..32 {
        let new: BTreeSet<_> = folders.into_iter().filter(|folder| !modules.contains_key(folder)).collect();
        let read: Vec<_> =
            new.into_par_iter().filter_map(|folder| Some((read_module(&folder, checkout)?, folder))).collect();
        folders = read.iter().flat_map(|(module, folder)| module.local_calls(folder)).collect();
        modules.extend(read.into_iter().map(|(module, folder)| (folder, module)));
    }
}

fn read_module(folder: &str, checkout: &Checkout) -> Option<Module> {
    let entries = fs::read_dir(checkout.path(folder)).ok()?.flatten();
    let names = entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()));
    let files: Vec<_> = names
        .filter(|(name, path)| is_module_file(name) && path.is_file())
        .map(|(name, path)| (name, host::read_file(&path)))
        .collect();
    files.iter().any(|(name, _)| is_code(name)).then(|| Module::read(folder, files))
}
