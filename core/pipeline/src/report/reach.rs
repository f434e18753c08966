//! What depends on what inside one root.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use crate::code::Modules;
use crate::plan_facts::Configuration;

#[derive(Default)]
pub(super) struct Reached {
    pub resources: BTreeSet<String>,
    /// The root's own outputs, and not those of its modules.
    pub outputs: BTreeSet<String>,
}

/// For each thing in a root, by its address without instance keys, the things that use it.
#[derive(Default)]
pub(super) struct Dependents {
    users: HashMap<String, Vec<String>>,
    resources: HashSet<String>,
}

impl Dependents {
    pub fn new(root: &str, configuration: &Configuration, modules: &Modules) -> Self {
        let mut dependents = Self::default();
        dependents.add_module("", Some(root), configuration, modules);
        dependents
    }

    /// The names that stand for one output of a read: itself, and the read as a whole.
    pub fn names_of_read(label: &str, output: &str) -> [String; 2] {
        let (prefix, label) = label.split_at(label.rfind('.').map_or(0, |at| at + 1));
        let whole = format!("{prefix}data.terraform_remote_state.{label}");
        [format!("{whole}.outputs.{output}"), whole]
    }

    /// Adds a module's references. A local module's come from its code, and any other's from the plan.
    fn add_module(&mut self, prefix: &str, folder: Option<&str>, planned: &Configuration, modules: &Modules) {
        let code = folder.and_then(|folder| modules.get(folder)).filter(|module| module.faults.is_empty());
        let mut add = |used: String, user: &str| self.users.entry(used).or_default().push(user.into());
        for (from, names) in code.map_or(&planned.references, |module| &module.references) {
            let user = match from.split('.').collect::<Vec<_>>()[..] {
                ["module", call] => format!("{prefix}module.{call}.(call)"),
                ["module", call, argument] => format!("{prefix}module.{call}.var.{argument}"),
                _ => format!("{prefix}{from}"),
            };
            for used in names.iter().map(|name| used_thing(name)) {
                // Without the code, a local may stand for any of the module's variables.
                let is_opaque = code.is_none() && used.starts_with("local.");
                add(format!("{prefix}{}", if is_opaque { "(variables)" } else { &used }), &user);
            }
            if from.starts_with("module.")
                && code.is_some()
                && let Some((call, _)) = user.split_once(".var.")
            {
                add(user.clone(), &format!("{call}.(variables)"));
            }
            let is_resource = !["module.", "local.", "output.", "data.", "ephemeral.", "provider."]
                .iter()
                .any(|start| from.starts_with(start));
            if !prefix.is_empty() && (is_resource || from.starts_with("output.")) {
                add(format!("{prefix}(call)"), &user);
                add(user.clone(), prefix.trim_end_matches('.'));
            }
            if is_resource {
                self.resources.insert(user);
            }
        }
        for (name, child) in &planned.calls {
            let inner = format!("{prefix}module.{name}.");
            let folder = code.zip(folder).and_then(|(module, folder)| module.calls.get(name)?.local_folder(folder));
            self.users.entry(format!("{prefix}(call)")).or_default().push(format!("{inner}(call)"));
            self.add_module(&inner, folder.as_deref(), child, modules);
        }
    }

    pub fn reached(&self, starts: Vec<String>) -> Reached {
        let mut seen = HashSet::<&str>::default();
        let mut pending: Vec<_> = starts.iter().map(String::as_str).collect();
        while let Some(name) = pending.pop() {
            pending.extend(
                self.users.get(name).into_iter().flatten().map(String::as_str).filter(|user| seen.insert(user)),
            );
        }
        Reached {
            resources: seen.iter().filter(|name| self.resources.contains(**name)).map(|name| (*name).into()).collect(),
            outputs: seen.iter().filter_map(|name| name.strip_prefix("output.")).map(String::from).collect(),
        }
    }
}

/// The thing that a reference names, without the attributes that it takes from it.
fn used_thing(name: &str) -> String {
    match name.split('.').collect::<Vec<_>>()[..] {
        ["module", call, output, ..] => format!("module.{call}.output.{output}"),
        ["data", "terraform_remote_state", label, "outputs", output, ..] => {
            format!("data.terraform_remote_state.{label}.outputs.{output}")
        }
        [mode @ ("data" | "ephemeral"), kind, label, ..] => format!("{mode}.{kind}.{label}"),
        [kind, label, ..] => format!("{kind}.{label}"),
        _ => name.into(),
    }
}
