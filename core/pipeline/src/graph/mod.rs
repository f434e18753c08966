//! The roots of a repository, what each is made of, and the order among them.

mod plain;
mod selection;
mod state_address;
mod waves;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use terragucci_model::schema::UnknownRead;
use terragucci_model::schema::store::{ExternalRead, StateName};

pub use plain::{discover_roots, plain_graph, removed_roots};
pub use selection::{Removed, Selected, Selection, select};
pub(super) use state_address::StateAddress;
pub use waves::Order;

#[derive(Debug, Clone, Default)]
pub struct Graph {
    pub roots: BTreeMap<String, Node>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Node {
    /// The wave that it applies in, counted from 1.
    pub wave: u32,
    /// Its reads of other roots, sorted by upstream and then by label.
    pub reads: Vec<Link>,
    /// The roots that Terragrunt or `waves.after` puts before it.
    pub dependencies: BTreeSet<String>,
    pub unknown_reads: Vec<UnknownRead>,
    pub unaddressed: Option<String>,
    /// Its own state. With `external`, this lets the store link roots across repositories.
    pub state: Option<StateName>,
    pub external: Vec<ExternalRead>,
    /// The files and folders outside its own folder whose change selects it, each with words for what it is to the
    /// root.
    pub sources: BTreeMap<String, &'static str>,
    /// The local modules that it reaches.
    pub modules: BTreeSet<String>,
    /// Set if some of its code could not be read or followed. Any change then selects it.
    pub fault: Option<String>,
    pub may_need_providers: bool,
    /// Its `exclude` block keeps it from every apply.
    pub is_never_applied: bool,
}

/// A read of another root's state.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub upstream: String,
    /// The block's label, behind `module.<name>.` for one inside a module.
    pub label: String,
    /// Set if the reader cannot be planned on the upstream's planned outputs, to the reason.
    pub fixed: Option<&'static str>,
    /// The outputs that it uses; `None` for all.
    pub outputs: Option<BTreeSet<String>>,
}

impl Node {
    pub fn upstreams(&self) -> BTreeSet<&str> {
        self.reads.iter().map(|link| &link.upstream).chain(&self.dependencies).map(String::as_str).collect()
    }
}

impl Graph {
    /// Every file and folder that some root is made of.
    pub fn parts(&self) -> BTreeSet<&str> {
        self.roots.iter().flat_map(|(path, node)| node.sources.keys().chain([path])).map(String::as_str).collect()
    }

    /// For each root, the roots that directly follow it.
    pub fn followers(&self) -> BTreeMap<&str, Vec<&str>> {
        let mut followers = BTreeMap::<_, Vec<_>>::new();
        for (path, node) in &self.roots {
            for upstream in node.upstreams() {
                followers.entry(upstream).or_default().push(path.as_str());
            }
        }
        followers
    }

    /// `starts` at distance 0, and every root that follows them at its shortest distance.
    pub fn distances<'a>(&'a self, starts: impl IntoIterator<Item = &'a str>) -> BTreeMap<&'a str, u32> {
        let followers = self.followers();
        let mut distances: BTreeMap<_, _> = starts.into_iter().map(|start| (start, 0)).collect();
        let mut queue: VecDeque<_> = distances.iter().map(|(path, distance)| (*path, *distance)).collect();
        while let Some((path, distance)) = queue.pop_front() {
            for follower in followers.get(path).into_iter().flatten() {
                distances.entry(follower).or_insert_with(|| {
                    queue.push_back((follower, distance + 1));
                    distance + 1
                });
            }
        }
        distances
    }
}

impl Node {
    /// Adds the module in `folder`, the local ones that it calls, and the files that they read.
    pub(super) fn add_code(&mut self, root: &str, folder: &str, modules: &super::code::Modules) {
        let mut pending = vec![folder.to_owned()];
        while let Some(folder) = pending.pop() {
            if folder != root {
                self.sources.insert(folder.clone(), "its module");
            }
            let Some(module) = modules.get(&folder).filter(|_| self.modules.insert(folder.clone())) else { continue };
            let unplaced = module.calls.iter().find(|(_, call)| call.source.is_none());
            let unplaced =
                unplaced.map(|(name, _)| format!("{folder}: the source of the module {name} is an expression"));
            self.fault = self.fault.take().or(module.faults.first().cloned()).or(unplaced);
            self.may_need_providers |= module.may_need_providers();
            for file in &module.files_read {
                let path = file.strip_prefix('@').map_or(file.clone(), |file| super::paths::resolved(root, file));
                self.sources.entry(path).or_insert("what it reads from");
            }
            pending.extend(module.local_calls(&folder));
        }
        self.modules.remove(root);
    }
}
