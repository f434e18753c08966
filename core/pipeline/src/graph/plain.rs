//! The graph of Terraform or OpenTofu roots, from their code.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::schema::UnknownRead;
use terragucci_model::schema::store::{ExternalRead, StateName};
use terragucci_model::{Error, Result};

use super::{Graph, Link, Node, Order, Untraced};
use crate::choudoufu::records_key;
use crate::code::{Literals, Module, Modules};
use crate::evaluate::StateRead;
use crate::layout::{PlainRoot, PlainRoots};
use crate::paths::file_name;
use crate::state_address::{StateAddress, UnknownAddress};
use crate::{Globs, Tree};

/// Adds the roots to `graph`, which has the repository's Terragrunt units, if any.
pub fn plain_graph(
    mut graph: Graph,
    roots: &PlainRoots,
    modules: &Modules,
    tree: Tree<'_>,
    order: &Order<'_>,
) -> Result<Graph> {
    let units = BTreeSet::from_iter(graph.roots.keys().cloned());
    let writers = Writers::new(roots);
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    for root in roots.values() {
        by_folder.entry(&root.folder).or_default().push(root);
    }
    let mut any_read = false;
    for (root, module) in roots.values().filter_map(|root| Some((root, modules.get(&root.folder)?))) {
        let mut node = own_node(root, module);
        let of_folder = &by_folder[&root.folder];
        node.shares_folder = of_folder.len() > 1;
        let given = of_folder.iter().flat_map(|other| &other.files);
        node.not_its_own = given.filter(|file| !root.files.contains(file)).cloned().collect();
        for read in node.add_code(&root.evaluation(tree).scope(module, &root.folder), modules, tree) {
            any_read = true;
            node.add_read(read, root, &writers, tree);
        }
        if node.fault.is_some() {
            node.untraced.push(Untraced {
                label: "code that was not read".into(),
                address: StateAddress::any(),
                outputs: None,
            });
        }
        add_estate_reads(&mut node, root, roots, modules);
        node.reads.sort();
        node.reads.dedup();
        node.unknown_reads.dedup();
        node.external.dedup();
        graph.roots.insert(root.name.clone(), node);
    }
    for (name, node) in graph.roots.iter_mut().filter(|_| any_read) {
        let why = roots.get(name).and_then(|root| root.unaddressed.as_ref());
        node.unaddressed = why.filter(|_| node.address.is_some()).map(|why| why.to_string());
    }
    add_reads_with_units(&mut graph, &units);
    add_configured_order(&mut graph, order.after)?;
    add_atlantis_order(&mut graph, roots);
    graph.number_waves(order)?;
    Ok(graph)
}

fn own_node(root: &PlainRoot, module: &Module) -> Node {
    let address = &root.address;
    let given = root.files.iter().map(|file| (file.clone(), "its file"));
    let watched = root.setup.watched.iter().chain(&module.linked_as).map(|path| (path.clone(), "the watched path"));
    Node {
        folder: root.folder.clone(),
        refusal: root.setup.refusal.clone(),
        sources: given.chain(watched).collect(),
        state: match &module.estate {
            Some(estate) => Some(StateName { key: records_key(estate), ..StateName::default() }),
            None => root.unaddressed.is_none().then(|| address.name()),
        },
        address: Some(address.clone()).filter(|_| !module.is_live),
        ..Node::default()
    }
}

impl Node {
    /// A unit's module may read another's state itself, without a `dependency` block.
    pub(crate) fn add_read_of_unit(&mut self, read: StateRead, tree: Tree<'_>) {
        let address = address_of(&read, &self.folder, tree).0;
        self.untraced.push(Untraced { label: read.label, address, outputs: read.outputs });
    }

    fn add_read(&mut self, read: StateRead, reader: &PlainRoot, writers: &Writers<'_>, tree: Tree<'_>) {
        let (address, unknown) = address_of(&read, &reader.folder, tree);
        let StateRead { label, outputs, fixed, .. } = read;
        let found = Vec::from_iter(writers.at(&address).filter(|writer| *writer != reader.name));
        let why = match (unknown, &found[..]) {
            (None, [upstream]) => {
                return self.reads.push(Link { upstream: (*upstream).into(), label, fixed, outputs });
            }
            (None, []) => None,
            (None, several) => Some(UnknownAddress::Ambiguous(several.iter().map(|&root| root.into()).collect())),
            (unknown, _) => unknown,
        };
        let data = label.clone();
        match why {
            Some(why) => self.unknown_reads.push(UnknownRead { data, why: why.to_string(), ..UnknownRead::default() }),
            None => {
                let StateName { bucket, key, .. } = address.name();
                self.external.push(ExternalRead { data, bucket, key, ..ExternalRead::default() });
            }
        }
        // Even a state that no root is known to write may be that of a root whose backend is not known.
        self.untraced.push(Untraced { label, address, outputs });
    }
}

fn address_of(read: &StateRead, folder: &str, tree: Tree<'_>) -> (StateAddress, Option<UnknownAddress>) {
    if read.settings.contains_key("config") {
        return (StateAddress::any(), Some(UnknownAddress::Expression("config".into())));
    }
    let setting = |name| read.settings.get(name).map_or("", String::as_str);
    let config =
        read.settings.iter().filter_map(|(name, text)| Some((name.strip_prefix("config.")?.into(), text.clone())));
    let config: Literals = config.collect();
    let (address, unknown) = StateAddress::as_far_as_known(folder, setting("backend"), &config, setting("workspace"));
    (address.seen_from_top(tree), unknown)
}

fn add_estate_reads(node: &mut Node, root: &PlainRoot, roots: &PlainRoots, modules: &Modules) {
    for (label, estate) in modules.get(&root.folder).into_iter().flat_map(|module| &module.estate_reads) {
        let is_owner = |other: &&PlainRoot| modules.get(&other.folder).is_some_and(|it| it.estate == *estate);
        match (estate, roots.values().filter(|other| other.name != root.name).find(is_owner)) {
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
                node.reads.push(Link { upstream: owner.name.clone(), label: label.clone(), fixed, outputs: None });
            }
        }
    }
}

/// The roots by the key of their state.
pub(super) struct Writers<'a>(BTreeMap<&'a str, Vec<&'a PlainRoot>>);

impl<'a> Writers<'a> {
    pub fn new(roots: &'a PlainRoots) -> Self {
        let mut writers = BTreeMap::<_, Vec<_>>::new();
        for root in roots.values().filter(|root| root.unaddressed.is_none()) {
            writers.entry(root.address.key.as_str()).or_default().push(root);
        }
        Self(writers)
    }

    pub fn at(&self, address: &StateAddress) -> impl Iterator<Item = &'a str> {
        let same_key = self.0.get(address.key.as_str()).into_iter().flatten();
        same_key.filter(|root| root.address.may_be(address)).map(|root| root.name.as_str())
    }
}

/// Where a unit reads a state, or its own is read, the reader goes after the writer. It is planned on applied outputs.
fn add_reads_with_units(graph: &mut Graph, units: &BTreeSet<String>) {
    let mut writers = BTreeMap::<_, Vec<_>>::new();
    for (name, node) in graph.roots.iter().filter(|_| !units.is_empty()) {
        if let Some(state) = &node.state {
            writers.entry((state.bucket.clone(), state.key.clone())).or_default().push(name.clone());
        }
    }
    for (name, node) in &mut graph.roots {
        let states = node.untraced.iter().map(|read| read.address.name());
        let upstreams = states.filter_map(|state| writers.get(&(state.bucket, state.key))).flatten();
        node.dependencies
            .extend(upstreams.filter(|it| *it != name && (units.contains(*it) || units.contains(name))).cloned());
    }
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
        let later = matching(later)?;
        for root in &later {
            // In `prod/**: prod`, the root `prod` is on both sides, and the others come after it.
            let others = Vec::from_iter(earlier.iter().flatten().filter(|path| *path != root));
            if later.len() == 1 && others.is_empty() && !earlier.is_empty() {
                return Err(Error::config(format!("`waves.after` puts {root} after itself"))
                    .with_hint("narrow the globs on one side"));
            }
            if let Some(node) = graph.roots.get_mut(*root) {
                node.dependencies.extend(others.into_iter().map(|path| (*path).clone()));
            }
        }
    }
    Ok(())
}

fn add_atlantis_order(graph: &mut Graph, roots: &PlainRoots) {
    for (name, node) in &mut graph.roots {
        for earlier in roots.get(name).iter().flat_map(|root| &root.setup.after) {
            // A project's `dir` may be a glob.
            let is_pattern = earlier.contains('*');
            let matching = roots.keys().filter(|other| is_pattern && Globs::new([earlier]).matches(other));
            node.dependencies.extend(matching.chain(roots.contains_key(earlier).then_some(earlier)).cloned());
        }
        node.dependencies.remove(name);
    }
}
