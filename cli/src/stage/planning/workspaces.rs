//! Holding what was inferred of a root's workspace against the workspaces that its backend has.

use terragucci_model::Error;
use terragucci_model::text::{counted, listed};
use terragucci_pipeline::layout::{Origin, PlainRoot, Suggestion};
use terragucci_pipeline::paths::relative;

use super::Planner;
use super::states::pull;
use crate::Result;
use crate::environment::variable;
use crate::stage::tools::Binary;

impl Planner<'_> {
    fn is_inferred(&self, root: &PlainRoot) -> bool {
        root.setup.origin == Origin::Inferred && self.context.repository.mode.ephemeral().is_none()
    }

    /// After `init`: fails unless the workspace that a var file is named after exists, and is no addition to a
    /// default one that is in use.
    pub(super) fn check_named_workspace(&self, binary: &Binary<'_>, root: &PlainRoot) -> Result<()> {
        let Some(name) = root.setup.workspace.as_ref().filter(|_| self.is_inferred(root)) else { return Ok(()) };
        let file = relative(&root.folder, root.setup.var_files.last().unwrap_or(name));
        let layout = root.as_layout();
        let mut existing = binary.named_workspaces(root)?;
        if name != "default" && !existing.contains(name) {
            let error = Error::config(format!("it has the var file {file}, but no workspace {name}"));
            return Err(error.with_hint(format!("make it with `workspace new`, or {}", layout.hint(&root.path))));
        }
        let siblings = self.context.repository.plain.values().filter(|other| other.folder == root.folder);
        let planned = Vec::from_iter(siblings.map(|other| other.workspace.as_str()));
        if !planned.contains(&"default") && !root.is_hosted() {
            let count = pull(binary, &root.in_default_workspace())?.resources.len();
            if count > 0 {
                let cause =
                    format!("its default workspace holds {} too, and has no var file", counted(count, "resource"));
                let hint = Suggestion::hint_for_all(&[layout.shared_part(), layout], &root.path);
                return Err(Error::config(cause).with_hint(hint));
            }
        }
        existing.retain(|name| !planned.contains(&name.as_str()));
        if !existing.is_empty() && self.context.repository.has_every_root {
            let names = listed(existing.iter(), 10);
            self.notice(
                &root.name,
                format!("these workspaces of {} have no var file, and are not planned: {names}", root.path),
            );
        }
        Ok(())
    }

    /// After a plan in the default workspace: fails if the root's resources are, or may be, in others.
    pub(super) fn check_default_workspace(&self, binary: &Binary<'_>, root: &PlainRoot, had_state: bool) -> Result<()> {
        let is_named = root.setup.workspace.is_some() || variable("TF_WORKSPACE").is_some();
        let selected = self.selected_workspace(root).filter(|name| !is_named && name != "default");
        if let Some(name) = &selected {
            let notice = format!(
                "{} is planned in the workspace {name}, which `workspace select` chose in its folder",
                root.name
            );
            self.notice(&root.name, notice);
        }
        let is_chosen = is_named || selected.is_some();
        if is_chosen || !self.is_inferred(root) || (had_state && !root.uses_workspace) || !root.may_have_workspaces() {
            return Ok(());
        }
        // Not every backend has workspaces, and not every role may list them.
        let others = binary.named_workspaces(root).unwrap_or_default();
        if others.is_empty() || (!root.uses_workspace && !pull(binary, root)?.is_empty()) {
            return Ok(());
        }
        let names = listed(others.iter(), 20);
        let mut layout = Suggestion { each: others, workspace: Some("{name}".into()), ..root.as_layout() };
        layout.var_files.push("PATH/{name}.tfvars".into());
        let error = Error::config(format!("only its default workspace would be planned, and it also has {names}"));
        Err(error.with_hint(layout.hint(&root.path)))
    }
}
