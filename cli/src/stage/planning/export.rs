//! The code of an earlier commit, in a folder of its own, with the local states of the checkout.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use terragucci_pipeline::StateFacts;
use walkdir::WalkDir;

use super::Planner;
use crate::Result;
use crate::stage::failure::without_hint;
use crate::stage::process::locked;
use crate::stage::tools::Terragrunt;
use crate::stage::tools::wrapper::Orders;
use crate::stage::{Base, git};

/// Each commit is exported into a folder of its own under this one, at the path that the checkout has.
const EXPORTS: &str = "exports";

impl Planner<'_> {
    /// The top of a commit's export, which is made when it is first needed.
    pub(super) fn export(&self, commit: &Base) -> Result<PathBuf> {
        let id = commit.commit()?;
        let make = || {
            let top = self.checkout.folder(format!("{EXPORTS}/{id}{}", self.checkout.top.display()));
            commit.export(".", &top)?;
            git::init(&top)?;
            if self.context.repository.uses_terragrunt {
                _ = self.terragrunt()?.generate_stacks(&top, &[]);
            }
            link_surroundings(&self.checkout.top, &top);
            Ok(top)
        };
        locked(&self.exports).entry(id.into()).or_insert_with(make).clone()
    }

    pub(super) fn terragrunt(&self) -> Result<Terragrunt<'_>> {
        Terragrunt::for_discovery(self.checkout, &self.context.binaries, &self.context.repository.settings)
    }

    /// The place in or beside the checkout that a path in or beside an export stands for.
    pub(super) fn real_path<'p>(&self, path: &'p str) -> &'p str {
        let inside = path.strip_prefix(&format!("{}/", self.checkout.folder(EXPORTS).display()));
        inside.and_then(|inside| Some(&inside[inside.find('/')?..])).unwrap_or(path)
    }

    /// A unit's state is known only from its config, which may include any file of its commit.
    pub(super) fn state_of_unit(&self, top: &Path, unit: &str) -> Result<StateFacts> {
        let terragrunt = self.terragrunt()?;
        if let Some(file) = terragrunt.render_offline(top, unit)?.state_file {
            return self.state_file(&file);
        }
        let pulled = terragrunt.run(top, unit, Orders::default(), &["state", "pull"])?;
        StateFacts::of_state(pulled.stdout).map_err(without_hint)
    }
}

/// Links the checkout's state files, and all that lies beside it, into the export, so that a relative path to a state
/// leads where it did.
fn link_surroundings(checkout: &Path, export: &Path) {
    let is_hidden = |entry: &walkdir::DirEntry| {
        entry.depth() > 0
            && entry.file_type().is_dir()
            && [".git", ".terraform", ".terragrunt-cache"].iter().any(|name| entry.file_name() == *name)
    };
    let files = WalkDir::new(checkout).into_iter().filter_entry(|entry| !is_hidden(entry)).flatten();
    for state in files.filter(|file| file.path().extension().is_some_and(|it| it == "tfstate")) {
        let twin = export.join(state.path().strip_prefix(checkout).unwrap_or(state.path()));
        _ = twin.parent().map(fs::create_dir_all);
        _ = fs::remove_file(&twin);
        _ = symlink(state.path(), twin);
    }
    for (real, twin) in checkout.ancestors().zip(export.ancestors()).skip(1) {
        for entry in fs::read_dir(real).into_iter().flatten().flatten() {
            _ = symlink(entry.path(), twin.join(entry.file_name()));
        }
    }
}
