//! The roots of a repository, what each is made of, and the order among them.

mod cycles;
mod order;
mod plain;
mod removed;
mod selection;

mod waves;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use terragucci_model::Error;
use terragucci_model::schema::UnknownRead;
use terragucci_model::schema::store::{ExternalRead, StateName};

use crate::Tree;
use crate::code::{Modules, Writes};
use crate::evaluate::{Scope, StateRead, reach};
use crate::paths::{ancestors, is_within, resolved};
use crate::state_address::StateAddress;

pub use plain::plain_graph;
pub use removed::{Removed, StrandedReader, removed_roots, stranded_readers};
pub use selection::{Selected, Selection, select};

pub use waves::Order;

const MAX_LINKS: usize = 10_000;

#[derive(Debug, Clone, Default)]
pub struct Graph {
    pub roots: BTreeMap<String, Node>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Node {
    /// The folder that the binary or Terragrunt runs in.
    pub folder: String,
    /// The wave that it applies in, counted from 1.
    pub wave: u32,
    /// Every root of a lower rank goes before it: the canaries, and the earlier layers of `--layers`.
    pub rank: (bool, usize),
    /// Its reads of other roots, sorted by upstream and then by label.
    pub reads: Vec<Link>,
    /// The roots that Terragrunt or `waves.after` puts before it.
    pub dependencies: BTreeSet<String>,
    pub unknown_reads: Vec<UnknownRead>,
    /// Its reads that are linked to no root, and may still be of one.
    pub(crate) untraced: Vec<Untraced>,
    /// Where its state is, as far as that is known. `None` for a unit or a live root.
    pub(crate) address: Option<StateAddress>,
    pub unaddressed: Option<String>,
    /// Its own state. With `external`, this lets the store link roots across repositories.
    pub state: Option<StateName>,
    pub external: Vec<ExternalRead>,
    /// The files and folders outside its own folder whose change selects it, each with words for what it is to the
    /// root.
    pub sources: BTreeMap<String, &'static str>,
    /// For each file that it reads and that could be anywhere, what its path ends in.
    pub(crate) path_ends: BTreeSet<String>,
    /// The files in its folder that only other roots of that folder are given.
    pub not_its_own: BTreeSet<String>,
    pub writes: Writes,
    /// Another root has the same folder.
    pub shares_folder: bool,
    /// The local modules that it reaches.
    pub modules: BTreeSet<String>,
    /// Set if some of its code could not be read or followed. Any change then selects it.
    pub fault: Option<String>,
    /// Set if a plan of it would be wrong. It then fails before anything runs.
    pub refusal: Option<Error>,
    pub may_need_providers: bool,
    /// It calls a module that `init` has to fetch.
    pub calls_remote_modules: bool,
    /// Its `exclude` block keeps it from every apply.
    pub is_never_applied: bool,
    /// The change deletes it, so all that it has is to be destroyed.
    pub is_deleted: bool,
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

#[derive(Debug, Clone)]
pub(crate) struct Untraced {
    pub label: String,
    pub address: StateAddress,
    pub outputs: Option<BTreeSet<String>>,
}

impl Node {
    /// Its reads that may be of the state of another root, `upstream`.
    pub fn possible_reads(&self, name: &str, upstream: &Self) -> impl Iterator<Item = Link> {
        let is_possible = |read: &&Untraced| upstream.address.as_ref().is_some_and(|own| own.may_be(&read.address));
        self.untraced.iter().filter(is_possible).map(move |read| Link {
            upstream: name.into(),
            label: read.label.clone(),
            fixed: Some("which state it reads is not known before the plan"),
            outputs: read.outputs.clone(),
        })
    }

    pub fn upstreams(&self) -> BTreeSet<&str> {
        self.reads.iter().map(|link| &link.upstream).chain(&self.dependencies).map(String::as_str).collect()
    }
}

impl Graph {
    /// Every file and folder that some root is made of.
    pub fn parts(&self) -> BTreeSet<&str> {
        self.roots.values().flat_map(|node| node.sources.keys().chain([&node.folder])).map(String::as_str).collect()
    }

    /// Adds to each root's sources what the links in and on the way to them point at. `links` has the targets by path.
    pub fn follow_links(&mut self, links: &BTreeMap<String, String>) {
        for node in self.roots.values_mut().filter(|_| !links.is_empty()) {
            let mut pending = Vec::from_iter(node.sources.keys().chain([&node.folder]).cloned());
            // Links can go in a circle that makes ever longer paths.
            for _ in 0..MAX_LINKS {
                let Some(path) = pending.pop() else { break };
                let start = if path == "." { String::new() } else { format!("{path}/") };
                let inside = links.range(start.clone()..).take_while(|(link, _)| link.starts_with(&start));
                let on_the_way = ancestors(&path)
                    .filter_map(|link| Some(resolved(links.get(link)?, &format!(".{}", &path[link.len()..]))));
                for target in inside.map(|(_, target)| target.clone()).chain(on_the_way) {
                    if !node.sources.contains_key(&target) {
                        node.sources.insert(target.clone(), "what it links to");
                        pending.push(target);
                    }
                }
            }
        }
    }

    /// Refuses each root that is made of one of these submodules. An empty one passes for a module with nothing in it.
    pub fn refuse_missing(&mut self, submodules: &[String]) {
        for node in self.roots.values_mut() {
            let is_used = |path: &&String| {
                node.sources.keys().any(|source| is_within(source, path) || (source != "." && is_within(path, source)))
            };
            let refusal = submodules.iter().find(is_used).map(|path| {
                Error::refused(format!("it uses the submodule {path}, which is not checked out"))
                    .with_hint("run `git submodule update --init --recursive`, or check out with submodules")
            });
            node.refusal = node.refusal.take().or(refusal);
        }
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
    /// Adds the module of `scope`, the local ones that it calls, and the files that they read. Returns the states that
    /// they read.
    pub(super) fn add_code(&mut self, scope: &Scope<'_>, modules: &Modules, tree: Tree<'_>) -> Vec<StateRead> {
        let mut pending = vec![scope.folder.to_owned()];
        while let Some(folder) = pending.pop() {
            if folder != self.folder {
                self.sources.insert(folder.clone(), "its module");
            }
            let Some(module) = modules.get(&folder).filter(|_| self.modules.insert(folder.clone())) else { continue };
            let unplaced = module.calls.iter().find(|(_, call)| call.source.is_none());
            let unplaced =
                unplaced.map(|(name, _)| format!("{folder}: the source of the module {name} is an expression"));
            self.fault = self.fault.take().or(module.faults.first().cloned()).or(unplaced);
            self.may_need_providers |= module.may_need_providers();
            self.calls_remote_modules |= module.calls_remote_modules();
            pending.extend(module.local_calls(&folder));
        }
        self.modules.remove(&self.folder);
        let reach = reach(scope, modules, tree);
        for path in reach.paths.into_iter().filter(|path| *path != self.folder) {
            self.sources.entry(path).or_insert("what it reads from");
        }
        self.path_ends.extend(reach.path_ends);
        self.writes = reach.writes;
        let cut_short = || format!("{}: it has too many instances of modules to follow", self.folder);
        self.fault = self.fault.take().or(reach.is_cut_short.then(cut_short));
        reach.reads
    }
}
