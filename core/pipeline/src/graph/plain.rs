//! The graph of Terraform or OpenTofu roots, from their code.

use std::collections::BTreeMap;

use terragucci_model::schema::UnknownRead;
use terragucci_model::schema::store::{ExternalRead, StateName};
use terragucci_model::{Error, Result};

use super::state_address::{StateAddress, UnknownAddress};
use super::{Graph, Link, Node, Order, Removed};
use crate::Globs;
use crate::choudoufu::records_key;
use crate::code::syntax::outputs_used;
use crate::code::{Module, Modules, RemoteState};
use crate::paths::file_name;

/// How many module calls of one root are searched for reads. Calls can fan out, or go in a circle.
const MAX_CALLS: usize = 2000;

/// The folders that are roots. With `wanted`, those that it matches. Otherwise those with a backend, and those with a
/// provider block that no other module calls.
pub fn discover_roots(modules: &Modules, wanted: Option<&Globs>) -> Vec<String> {
    let called: foldhash::HashSet<_> = modules.iter().flat_map(|(folder, module)| module.local_calls(folder)).collect();
    let is_hidden =
        |folder: &str| folder != "." && folder.split('/').any(|name| name.starts_with('.') || name == "node_modules");
    let is_root = |folder: &String, module: &Module| match wanted {
        Some(globs) => globs.matches(folder),
        None => module.is_root && (module.backend.is_some() || module.is_live || !called.contains(folder)),
    };
    let roots = modules.iter().filter(|(folder, module)| !is_hidden(folder) && is_root(folder, module));
    roots.map(|(folder, _)| folder.clone()).collect()
}

/// The graph of `roots`. `workspace` is the Terraform workspace that the run plans.
pub fn plain_graph(roots: &[String], modules: &Modules, workspace: &str, order: &Order<'_>) -> Result<Graph> {
    let mut graph = Graph::default();
    let writers = Writers::new(roots, modules);
    let mut any_read = false;
    for root in roots {
        let mut node = Node::default();
        node.add_code(root, root, modules);
        for (prefix, module, label, block) in remote_states(root, modules) {
            any_read = true;
            let own_label = label;
            let label = format!("{prefix}{label}");
            match writers.of_read(root, block, workspace) {
                Err(why) => {
                    node.unknown_reads.push(UnknownRead { data: label, why: why.to_string(), ..UnknownRead::default() })
                }
                Ok(Writer::External(address)) => {
                    let StateName { bucket, key, .. } = address.name();
                    node.external.push(ExternalRead { data: label, bucket, key, ..ExternalRead::default() });
                }
                Ok(Writer::Root(upstream)) => {
                    let is_repeated = ["count", "for_each"]
                        .iter()
                        .any(|meta| block.settings.keys().any(|key| key.split('.').next() == Some(meta)));
                    let fixed = if !prefix.is_empty() {
                        Some("the block is inside a module")
                    } else if is_repeated {
                        Some("the block has count or for_each")
                    } else {
                        None
                    };
                    let object = format!("data.terraform_remote_state.{own_label}");
                    let outputs = outputs_used(&object, module.references.values().flatten());
                    node.reads.push(Link { upstream: upstream.into(), label, fixed, outputs });
                }
            }
        }
        add_estate_reads(&mut node, root, roots, modules);
        node.reads.sort();
        node.state = modules.get(root).and_then(|module| match &module.estate {
            Some(estate) => Some(StateName { key: records_key(estate), ..StateName::default() }),
            None => Some(own_address(root, module).ok()?.name()),
        });
        graph.roots.insert(root.clone(), node);
    }
    for (root, node) in graph.roots.iter_mut().filter(|_| any_read) {
        node.unaddressed =
            modules.get(root).and_then(|module| own_address(root, module).err()).map(|why| why.to_string());
    }
    add_configured_order(&mut graph, order.after)?;
    graph.number_waves(order)?;
    Ok(graph)
}

fn add_estate_reads(node: &mut Node, root: &str, roots: &[String], modules: &Modules) {
    for (label, estate) in modules.get(root).into_iter().flat_map(|module| &module.estate_reads) {
        let owner =
            roots.iter().find(|other| *other != root && modules.get(*other).is_some_and(|it| it.estate == *estate));
        match (estate, owner) {
            (None, _) => {
                let why = "`estate` is an expression".into();
                node.unknown_reads.push(UnknownRead { data: label.clone(), why, ..UnknownRead::default() });
            }
            (Some(estate), None) => node.external.push(ExternalRead {
                data: label.clone(),
                key: records_key(estate),
                ..ExternalRead::default()
            }),
            (Some(_), Some(owner)) => {
                let fixed = Some("it reads an estate's outputs");
                node.reads.push(Link { upstream: owner.clone(), label: label.clone(), fixed, outputs: None });
            }
        }
    }
}

/// The roots of the base commit that the change deletes. `base` has the base's version of each changed folder that is
/// not a root now.
pub fn removed_roots(mut base: Modules, graph: &Graph, modules: &Modules, wanted: Option<&Globs>) -> Vec<Removed> {
    let roots: Vec<_> = graph.roots.keys().cloned().collect();
    let writers = Writers::new(&roots, modules);
    let gone = discover_roots(&base, wanted);
    let removed = |path: String| {
        let module = base.remove(&path)?;
        // One with only a provider block may have become another's module.
        let is_gone = module.backend.is_some() || !modules.contains_key(&path);
        let heir = own_address(&path, &module).ok().and_then(|address| writers.at(&address).next()).map(String::from);
        is_gone.then_some(Removed { path, heir, module })
    };
    gone.into_iter().filter_map(removed).collect()
}

impl Module {
    /// Whether two versions of a root's code say alike where its state is.
    pub fn has_backend_of(&self, other: &Self) -> bool {
        let place =
            |module: &Self| module.backend.as_ref().map(|backend| (backend.kind.clone(), backend.settings.clone()));
        place(self) == place(other)
    }
}

fn own_address(root: &str, module: &Module) -> std::result::Result<StateAddress, UnknownAddress> {
    let backend = module.backend.clone().unwrap_or_default();
    StateAddress::new(root, if backend.kind.is_empty() { "local" } else { &backend.kind }, &backend.settings, "")
}

/// Who writes a state that a root reads.
enum Writer<'a> {
    Root(&'a str),
    /// No other root of this repository does.
    External(StateAddress),
}

/// The roots by the key of their state.
struct Writers<'a>(BTreeMap<String, Vec<(&'a str, StateAddress)>>);

impl<'a> Writers<'a> {
    fn new(roots: &'a [String], modules: &Modules) -> Self {
        let mut writers = BTreeMap::<_, Vec<_>>::new();
        for root in roots {
            if let Some(address) = modules.get(root).and_then(|module| own_address(root, module).ok()) {
                writers.entry(address.key.clone()).or_default().push((root.as_str(), address));
            }
        }
        Self(writers)
    }

    fn at(&self, address: &StateAddress) -> impl Iterator<Item = &'a str> {
        let same_key = self.0.get(&address.key).into_iter().flatten();
        same_key.filter(|(_, own)| own.may_be(address)).map(|(root, _)| *root)
    }

    /// Who writes the state that a `terraform_remote_state` block of `reader` reads.
    fn of_read(
        &self,
        reader: &str,
        block: &RemoteState,
        workspace: &str,
    ) -> std::result::Result<Writer<'a>, UnknownAddress> {
        let expression = |name: &str| UnknownAddress::Expression(name.into());
        let settings = &block.settings;
        let kind = settings.get("backend").cloned().flatten().ok_or_else(|| expression("backend"))?;
        if settings.contains_key("config") {
            return Err(expression("config"));
        }
        let address = StateAddress::new(reader, &kind, settings, "config.")?;
        let read = settings
            .get("workspace")
            .map_or(Some("default"), Option::as_deref)
            .ok_or_else(|| expression("workspace"))?;
        let is_same_workspace = read.is_empty() || read == workspace || kind == "remote";
        match self.at(&address).filter(|writer| *writer != reader && is_same_workspace).collect::<Vec<_>>()[..] {
            [] => Ok(Writer::External(address.clone())),
            [only] => Ok(Writer::Root(only)),
            ref several => Err(UnknownAddress::Ambiguous(several.iter().map(|&root| root.into()).collect())),
        }
    }
}

/// Each `terraform_remote_state` block of a root and its local modules, with the path of module calls to it.
fn remote_states<'a>(root: &str, modules: &'a Modules) -> Vec<(String, &'a Module, &'a str, &'a RemoteState)> {
    let mut found = Vec::new();
    let mut pending = std::collections::VecDeque::from([(String::new(), root.to_owned())]);
    for _ in 0..MAX_CALLS {
        let Some((prefix, folder)) = pending.pop_front() else { break };
        let Some(module) = modules.get(&folder) else { continue };
        found.extend(module.remote_states.iter().map(|(label, block)| (prefix.clone(), module, label.as_str(), block)));
        let calls = module.calls.iter().filter_map(|(name, call)| Some((name, call.local_folder(&folder)?)));
        pending.extend(
            calls.filter(|(_, child)| *child != folder).map(|(name, child)| (format!("{prefix}module.{name}."), child)),
        );
    }
    found
}

fn add_configured_order(graph: &mut Graph, after: &[(Globs, Vec<Globs>)]) -> Result<()> {
    let paths: Vec<_> = graph.roots.keys().cloned().collect();
    let matching = |globs: &Globs| {
        let found: Vec<_> = paths.iter().filter(|path| globs.matches(path)).collect();
        let near = paths.iter().find(|path| file_name(path) == file_name(&globs.to_string()));
        let hint = near.map_or("`terragucci roots` lists them".into(), |near| format!("did you mean `{near}`?"));
        let unmatched = Error::config(format!("`waves.after` names `{globs}`, which matches no root"));
        if found.is_empty() { Err(unmatched.with_hint(hint)) } else { Ok(found) }
    };
    for (later, earlier) in after {
        let earlier: Vec<_> = earlier.iter().map(matching).collect::<Result<_>>()?;
        for root in matching(later)? {
            if earlier.iter().flatten().any(|path| *path == root) {
                return Err(Error::config(format!("`waves.after` puts {root} after itself"))
                    .with_hint("narrow the globs on one side"));
            }
            if let Some(node) = graph.roots.get_mut(root) {
                node.dependencies.extend(earlier.iter().flatten().map(|path| (*path).clone()));
            }
        }
    }
    Ok(())
}
