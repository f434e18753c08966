//! Reading and writing the ledger's record of what last applied, with git to say how commits relate.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use terragucci_model::Error;
use terragucci_model::text::listed;
use terragucci_pipeline::Repository;
use terragucci_pipeline::changes::reached;
use terragucci_pipeline::gate::{Ancestry, Commits, Done, Moment, Record, Start};
use terragucci_pipeline::graph::{Graph, Selected};
use terragucci_pipeline::ledger::{Commit, CommitEntry, LedgerEntry, Scope};

use super::lineage::is_same_config;
use super::run_context::{Changes, config_in};
use super::{Base, Checkout};
use crate::Result;
use crate::ledger::{Addition, Branch};

pub struct Recorder {
    /// `None` in a repository without an `origin`, which has no ledger.
    branch: Option<Branch>,
    key: String,
    head: Commit,
    top: PathBuf,
    config: Option<String>,
    /// What git has said of the ledger's other keys.
    own_configs: Mutex<BTreeMap<String, bool>>,
    /// False in the job of an open pull request.
    pub is_merged: bool,
    /// When the roots of the current wave were selected.
    pub planned_at: Moment,
}

impl Commits for Recorder {
    fn head(&self) -> &Commit {
        &self.head
    }

    fn ancestry(&self, other: &Commit) -> Ancestry {
        let other_base = Base::fetched(other.id.clone(), &self.top);
        let fork = other_base.at_fork().ok();
        match fork.as_ref().and_then(|fork| fork.commit().ok()) {
            Some(fork) if fork == other.id => Ancestry::Earlier,
            Some(fork) if fork == self.head.id => Ancestry::Later,
            // A pull request that applied before its merge may have been squashed or rebased since.
            _ if other_base.head_had_tree(&other.tree, fork.as_ref()) => Ancestry::Earlier,
            _ => Ancestry::Apart,
        }
    }

    fn is_own_config(&self, key: &str, last: &Commit) -> bool {
        let mut known = self.own_configs.lock().unwrap_or_else(PoisonError::into_inner);
        *known
            .entry(key.into())
            .or_insert_with(|| is_same_config(&self.key, key, &Base::fetched(last.id.clone(), &self.top)))
    }

    fn reached_since(&self, commit: &str, graph: &Graph) -> Option<BTreeMap<String, Selected>> {
        let changes = Changes::against(Base::fetched(commit.into(), &self.top)).ok()?;
        Some(reached(&changes.files, graph, self.config.as_deref()).roots)
    }
}

impl Recorder {
    pub fn open(checkout: &Checkout, scope: &Scope) -> Result<Self> {
        let head = Base::new("HEAD".into(), &checkout.top).identity().map_err(|_| {
            Error::refused("nothing applies, because this is no git checkout with a commit")
                .with_hint("commit the code, and run this in its repository")
        })?;
        let branch = Some(Branch::of_checkout(&checkout.top)).filter(Branch::has_remote);
        let (key, top) = (scope.key.clone(), checkout.top.clone());
        Ok(Self {
            branch,
            key,
            head,
            top,
            config: config_in(checkout),
            own_configs: Mutex::default(),
            is_merged: true,
            planned_at: Moment::default(),
        })
    }

    pub fn has_ledger(&self) -> bool {
        self.branch.is_some()
    }

    /// Every commit that has touched `paths`, as [`Base::log`] gives them.
    pub fn log(&self, paths: &[&String]) -> Vec<[String; 3]> {
        Base::new("HEAD".into(), &self.top).log("HEAD", paths)
    }

    pub fn read(&self) -> Result<Record> {
        let ledger = self.branch.as_ref().map(Branch::read).transpose()?.map(|snapshot| snapshot.ledger);
        Record::of(&ledger.unwrap_or_default(), &self.key, self)
    }

    /// The roots that an apply of `base` would take. None are if no apply has ever been recorded.
    pub fn due_at(&self, base: &Base, graph: &Graph) -> Result<BTreeMap<String, Selected>> {
        let reached_since = |commit: &str| {
            let files = Base::fetched(commit.into(), &self.top).differences(base).ok()?;
            Some(reached(&files, graph, self.config.as_deref()).roots)
        };
        let record = self.read()?;
        Ok(if record.is_in_use() { record.due(graph, &reached_since) } else { BTreeMap::new() })
    }

    /// Appends what `entry` makes of the newest record, and returns that.
    fn append(
        &self,
        message: &str,
        entry: impl Fn(Record) -> Result<Option<CommitEntry>>,
    ) -> Result<Option<CommitEntry>> {
        let Some(branch) = &self.branch else { return Ok(None) };
        branch.append(message, |now| {
            let entry = entry(Record::of(&now.ledger, &self.key, self)?)?;
            Ok((Addition::of(entry.clone().map(LedgerEntry::Commit)), entry))
        })
    }

    /// Makes `base` the judge of later commits, unless the record has one.
    pub fn keep_base(&self, base: &Base) -> Result<()> {
        let commit = base.identity()?;
        self.append("Keep the base", |record| Ok(record.base_entry(&commit, Timestamp::now()))).map(drop)
    }

    /// Records that some roots are about to change, which makes their readers due. It fails if a newer commit has come first.
    pub fn start(&self, start: Start<'_>) -> Result<()> {
        let entry = |record: Record| record.start_entry(start, self, Timestamp::now()).map(Some);
        if start.roots.is_empty() { Ok(()) } else { self.append("Start an apply", entry).map(drop) }
    }

    /// Records that `roots` are as the checkout has them. It fails if another job has made that uncertain.
    pub fn finish(&self, roots: &[String], changed: &BTreeSet<String>, repository: &Repository) -> Result<()> {
        let edits = Changes::uncommitted(repository, &self.top)?;
        let edited = reached(&edits.files, &repository.graph, self.config.as_deref()).roots.into_keys().collect();
        let (planned_at, is_merged) = (self.planned_at, self.is_merged);
        let done = Done {
            roots,
            changed,
            planned_at,
            edited: &edited,
            knows_every_root: repository.has_every_root,
            is_merged,
        };
        let entry = |record: Record| Ok(record.done_entry(done, &repository.graph, self, Timestamp::now()));
        let recorded = self.append("Record an apply", entry)?.filter(|entry| entry.commit == self.head);
        let recorded = BTreeSet::from_iter(recorded.into_iter().flat_map(|entry| entry.roots));
        let uncertain = Vec::from_iter(roots.iter().filter(|root| !recorded.contains(*root)));
        if uncertain.is_empty() || !self.has_ledger() {
            return Ok(());
        }
        Err(Error::refused(format!(
            "another commit's job ran meanwhile, so these are due again: {}",
            listed(uncertain.iter(), 10)
        ))
        .with_hint("run the job of the newest commit again"))
    }
}
