//! What depends on what inside one root.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use terragucci_model::json::Node;

use crate::code::syntax::names_in;
use crate::code::{Modules, References};

/// A module as a plan's `configuration` has it, which lacks locals and `dynamic` blocks.
#[derive(Default)]
pub(crate) struct Configuration {
    references: References,
    calls: BTreeMap<String, Configuration>,
}

impl Configuration {
    pub fn of(module: Node<'_>) -> Self {
        let mut own = Self::default();
        let mut add = |from: String, node: Node<'_>| add_references(node, own.references.entry(from).or_default());
        module
            .items_of("resources")
            .for_each(|resource| add(resource.str_of("address").unwrap_or_default().into(), resource));
        module.members_of("outputs").for_each(|(name, output)| add(format!("output.{}", name.text()), output));
        for (name, call) in module.members_of("module_calls") {
            let name = name.text();
            call.members_of("expressions").for_each(|(key, value)| add(format!("module.{name}.{}", key.text()), value));
            let meta = call.pick(["count_expression", "for_each_expression"]);
            meta.into_iter().flatten().for_each(|value| add(format!("module.{name}"), value));
            own.calls.insert(name.into(), call.get("module").map(Self::of).unwrap_or_default());
        }
        own
    }
}

/// A plan lists `a.b.c` with `a.b`, and only the longest is meant.
fn add_references(node: Node<'_>, names: &mut BTreeSet<String>) {
    node.items().for_each(|item| add_references(item, names));
    for (key, member) in node.members().filter(|(key, _)| !key.is_text("constant_value")) {
        if !key.is_text("references") && !key.is_text("depends_on") {
            add_references(member, names);
            continue;
        }
        let listed: Vec<_> =
            member.items().filter_map(|item| item.text().parse().ok()).flat_map(|name| names_in(&name)).collect();
        let is_extended = |name: &String| {
            listed.iter().any(|other| other.strip_prefix(name.as_str()).is_some_and(|rest| rest.starts_with('.')))
        };
        names.extend(listed.iter().filter(|name| !is_extended(name)).cloned());
    }
}

#[derive(Default)]
pub(super) struct Reached {
    pub resources: BTreeSet<String>,
    /// Those of the root.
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

    /// A local module is read from its code. Of any other, the plan is all that there is.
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
            if from.starts_with("module.") && code.is_some() {
                user.split_once(".var.")
                    .into_iter()
                    .for_each(|(call, _)| add(user.clone(), &format!("{call}.(variables)")));
            }
            let is_resource = !["module.", "local.", "output.", "data.", "ephemeral.", "provider."]
                .iter()
                .any(|start| from.starts_with(start));
            if !prefix.is_empty() && (is_resource || from.starts_with("output.")) {
                add(format!("{prefix}(call)"), &user);
                add(user.clone(), prefix.trim_end_matches('.'));
            }
            self.resources.extend(is_resource.then_some(user));
        }
        for (name, child) in &planned.calls {
            let (inner, folder) = (
                format!("{prefix}module.{name}."),
                code.zip(folder).and_then(|(module, folder)| module.calls.get(name)?.local_folder(folder)),
            );
            self.users.entry(format!("{prefix}(call)")).or_default().push(format!("{inner}(call)"));
            self.add_module(&inner, folder.as_deref(), child, modules);
        }
    }

    pub fn reached(&self, starts: Vec<String>) -> Reached {
        let (mut seen, mut pending): (HashSet<&str>, Vec<&str>) =
            (HashSet::default(), starts.iter().map(String::as_str).collect());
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
