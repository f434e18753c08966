//! Reading the applied state of a plain root.

use std::path::Path;

use terragucci_model::Error;
use terragucci_pipeline::layout::{PlainRoot, Setup};
use terragucci_pipeline::paths::resolved;
use terragucci_pipeline::{StateFacts, StateRead};

use super::Planner;
use crate::stage::Base;
use crate::stage::checkout::write;
use crate::stage::failure::without_hint;
use crate::stage::process::{locked, run};
use crate::stage::tools::Binary;
use crate::{Result, host};

impl Planner<'_> {
    pub(super) fn binary_of(&self, root: &str) -> Result<Binary<'_>> {
        let repository = &self.context.repository;
        Binary::of(root, self.checkout, &self.context.binaries, &repository.settings, Some(repository))
    }

    /// The applied state of an upstream that has no plan in this run.
    pub(super) fn state_of(&self, name: &str) -> Option<&StateFacts> {
        let repository = &self.context.repository;
        let (root, upstream) = (repository.plain.get(name)?, self.upstreams.get(name)?);
        let in_own_folder = || {
            let binary = self.binary_of(name)?;
            binary.init(root, repository.graph.roots.get(name), &[])?;
            pull(&binary, root)
        };
        let read = || {
            let state = match self.local_state(root) {
                _ if root.setup.refusal.is_some() => None,
                Some(state) => Some(state),
                // The root's own folder may be initialized for the ephemeral state.
                None if repository.mode.ephemeral().is_some() => {
                    self.state_apart(root, &format!("originals/{}", upstream.number)).ok()
                }
                None => in_own_folder().ok(),
            };
            state.inspect(|state| locked(&self.upstream_outputs).push(state.outputs.clone()))
        };
        upstream.state.get_or_init(read).as_ref()
    }

    /// Reads a state that belongs to no root here, since only that says which of its outputs are sensitive. If it
    /// cannot be read, they are judged by their names and forms.
    pub(super) fn learn_marks(&self, reader: &PlainRoot, read: &StateRead) {
        let in_folder =
            |file: &String| if file.starts_with('/') { file.clone() } else { resolved(&reader.folder, file) };
        let read = StateRead { label: String::new(), file: read.file.as_ref().map(in_folder), ..read.clone() };
        let number = {
            let mut asked = locked(&self.foreign_states);
            if !asked.insert(read.clone()) {
                return;
            }
            asked.len()
        };
        let through_backend = || {
            let mut apart = PlainRoot::default();
            apart.name = format!("foreign/{number}");
            apart.folder = self.checkout.folder(&apart.name).to_string_lossy().into();
            apart.setup.workspace = Some(read.workspace.clone().unwrap_or_else(|| "default".into()));
            apart.setup.env.clone_from(&reader.setup.env);
            write(&Path::new(&apart.folder).join("backend.tf.json"), &read.backend)?;
            let binary = self.binary_of(&reader.name)?;
            binary.init(&apart, None, &[])?;
            pull(&binary, &apart)
        };
        if let Ok(state) = read.file.as_ref().map_or_else(through_backend, |file| self.state_file(file)) {
            locked(&self.upstream_outputs).push(state.outputs);
        }
    }

    /// A local state, read straight from its file. `None` when only the binary can find or read it.
    fn local_state(&self, root: &PlainRoot) -> Option<StateFacts> {
        self.state_file(root.local_state().filter(|_| self.selected_workspace(root).is_none())?).ok()
    }

    /// What `workspace select` chose in a root's folder, if that still counts.
    pub(super) fn selected_workspace(&self, root: &PlainRoot) -> Option<String> {
        let name = std::fs::read_to_string(self.checkout.data_folder(root).join("environment")).ok()?;
        Some(name.trim().to_owned()).filter(|_| root.setup.workspace.is_none())
    }

    /// A file that does not exist is an empty state.
    pub(super) fn state_file(&self, file: &str) -> Result<StateFacts> {
        let path = self.checkout.path(file);
        let state = if path.exists() {
            host::read_file(&path).and_then(StateFacts::of_state)
        } else {
            Ok(StateFacts::default())
        };
        state.map_err(|_| Error::input("its state file cannot be read"))
    }

    /// The state of a root as `commit` had it. The change may have deleted a local state along with the code.
    pub(super) fn state_at(&self, root: &PlainRoot, commit: &Base, scratch: &str) -> Result<StateFacts> {
        let state = self.state_apart(root, scratch)?;
        let is_gone = |file: &&str| !self.checkout.path(file).exists();
        let committed = || StateFacts::of_state(commit.file(root.local_state().filter(is_gone)?).ok()??).ok();
        Ok(committed().unwrap_or(state))
    }

    /// The state of a root whose own folder cannot be used. `scratch` names a folder for its backend alone.
    pub(super) fn state_apart(&self, root: &PlainRoot, scratch: &str) -> Result<StateFacts> {
        if let Some(file) = root.local_state() {
            return self.state_file(file);
        }
        let folder = self.checkout.folder(scratch);
        write(&folder.join("backend.tf"), root.backend_alone.as_deref().unwrap_or_default())?;
        let mut backend_files = Vec::new();
        for (number, text) in root.backend_texts.iter().enumerate() {
            let file = folder
                .join(format!("{number}.tfbackend{}", if text.trim_ascii().starts_with(b"{") { ".json" } else { "" }));
            write(&file, text)?;
            backend_files.push(file.to_string_lossy().into());
        }
        let mut apart = root.clone();
        apart.folder = folder.to_string_lossy().into();
        // The name keeps it out of the data folder of the root itself.
        apart.name = scratch.into();
        apart.setup = Setup { backend_files, var_files: Vec::new(), vars: Vec::new(), ..root.setup.clone() };
        let binary = self.binary_of(&root.name)?;
        binary.init(&apart, None, &[])?;
        pull(&binary, &apart)
    }
}

/// The state of a root that `init` has run in.
pub(super) fn pull(binary: &Binary<'_>, root: &PlainRoot) -> Result<StateFacts> {
    let pulled =
        run(&mut binary.subcommand(root, Path::new(&root.folder), &["state", "pull"])).or_failure("state pull")?;
    StateFacts::of_state(pulled.stdout).map_err(without_hint)
}
