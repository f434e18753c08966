//! The record of what last applied, and what follows from it: whose rules judge an apply, which roots it takes, and
//! whether it is its turn.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use terragucci_model::{Error, Result};

use crate::Globs;
use crate::graph::{Graph, Selected};
use crate::ledger::{Commit, CommitEntry, CommitStep, Ledger};

/// How a recorded commit stands to the one that is to apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ancestry {
    /// It is that commit, or in its history.
    Earlier,
    Later,
    /// Neither, as after a force push, or it cannot be had any more.
    Apart,
}

/// What git knows.
pub trait Commits {
    /// The commit that is to apply.
    fn head(&self) -> &Commit;

    fn ancestry(&self, other: &Commit) -> Ancestry;

    /// Whether the config with this key, which last applied at this commit, is ours from before or after a move.
    fn is_own_config(&self, key: &str, last: &Commit) -> bool;

    /// The roots that the differences from a commit reach. `None` if that commit cannot be had.
    fn reached_since(&self, commit: &str, graph: &Graph) -> Option<BTreeMap<String, Selected>>;
}

#[derive(Clone, PartialEq)]
struct RootRecord {
    commit: Commit,
    is_done: bool,
    has_edits: bool,
}

/// What the ledger says of one config.
#[derive(Default, PartialEq)]
pub struct Record {
    config: String,
    /// The commit whose rules judge the next.
    pub base: Option<String>,
    /// The commits that applied anything, in order.
    commits: Vec<Commit>,
    /// Where every root is that `roots` does not list.
    whole: Option<RootRecord>,
    roots: BTreeMap<String, RootRecord>,
    /// Where a root's last apply that did finish was, if its latest did not.
    finished: BTreeMap<String, Commit>,
    /// The roots that have not applied since an output that they read has changed.
    stale: BTreeSet<String>,
    /// The roots that were found with a state of unknown origin, and have not applied to their end since.
    unrecorded: BTreeSet<String>,
    /// Each root that an entry names, with that entry's commit, in order.
    mentions: Vec<(String, Commit)>,
    /// By root, the time of the newest entry that names it.
    touched: BTreeMap<String, Timestamp>,
}

/// Which of a wave's roots a job is asked to apply.
pub enum Wanted {
    /// Those that the commits since their last apply reach.
    Due,
    All,
    Matching(Globs),
}

/// How far the record had got at some time.
#[derive(Clone, Copy, Default)]
pub struct Moment(usize);

/// What is left to apply at one commit.
#[derive(Default)]
pub struct Outlook {
    pub moment: Moment,
    due: BTreeMap<String, Selected>,
    /// The roots that have applied at this commit. They can be due again, for edits that are in no commit.
    done: BTreeSet<String>,
    /// The roots that last applied with such edits.
    edited: BTreeSet<String>,
    /// The roots whose last commit is not in this one's history.
    apart: BTreeSet<String>,
}

fn short(id: &str) -> &str {
    id.get(..12).unwrap_or(id)
}

fn selected(reason: String) -> Selected {
    Selected { reasons: vec![reason], ..Selected::default() }
}

impl Record {
    pub fn of(ledger: &Ledger, config: &str, git: &dyn Commits) -> Result<Self> {
        let mut record = Self { config: config.into(), ..Self::default() };
        let entries = ledger.commit_entries()?;
        let mut own = BTreeMap::from_iter(entries.iter().map(|entry| (entry.config.as_str(), &entry.commit)));
        own.retain(|key, last| *key == config || git.is_own_config(key, last));
        for entry in entries.iter().filter(|entry| own.contains_key(entry.config.as_str())) {
            record.add(entry);
        }
        Ok(record)
    }

    fn add(&mut self, entry: &CommitEntry) {
        if entry.judges {
            self.base = Some(entry.commit.id.clone());
        }
        if entry.kind == CommitStep::Base {
            return;
        }
        if self.commits.last() != Some(&entry.commit) {
            self.commits.push(entry.commit.clone());
        }
        let own =
            RootRecord { commit: entry.commit.clone(), is_done: entry.kind == CommitStep::Done, has_edits: false };
        self.stale.extend(entry.readers.iter().cloned());
        self.unrecorded.extend(entry.unrecorded.iter().cloned());
        for root in &entry.roots {
            if own.is_done {
                self.stale.remove(root);
                self.unrecorded.remove(root);
            } else if let Some(last) = self.last_applied(root) {
                self.finished.insert(root.clone(), last.clone());
            }
            self.roots.insert(root.clone(), RootRecord { has_edits: entry.edited.contains(root), ..own.clone() });
            self.mentions.push((root.clone(), entry.commit.clone()));
            self.touched.insert(root.clone(), entry.timestamp.instant());
        }
        if entry.whole {
            self.roots.retain(|_, root| root.has_edits);
            self.whole = Some(own);
        }
    }

    fn of_root(&self, root: &str) -> Option<&RootRecord> {
        self.roots.get(root).or(self.whole.as_ref())
    }

    /// The last commit that has applied a root to its end.
    pub fn last_applied(&self, root: &str) -> Option<&Commit> {
        let own = self.of_root(root)?;
        if own.is_done { Some(&own.commit) } else { self.finished.get(root) }
    }

    /// An apply that has not finished may still be running, and writes no entry if it fails.
    pub fn may_have_applied_since(&self, root: &str, time: Timestamp) -> bool {
        self.of_root(root).is_some_and(|own| !own.is_done) || self.touched.get(root).is_some_and(|at| *at >= time)
    }

    /// The roots that have applied since the last commit that applied whole.
    pub fn recent_roots(&self) -> impl Iterator<Item = &String> {
        self.roots.keys()
    }

    /// Whether all that a root's state holds came by applies that are on record.
    pub fn knows(&self, root: &str) -> bool {
        self.of_root(root).is_some() && !self.unrecorded.contains(root)
    }

    /// Whether any apply is on record.
    pub fn is_in_use(&self) -> bool {
        !self.commits.is_empty()
    }

    /// The roots that have yet to apply, each with the reason. `reached_since` is as that of [`Commits`].
    pub fn due(
        &self,
        graph: &Graph,
        reached_since: &dyn Fn(&str) -> Option<BTreeMap<String, Selected>>,
    ) -> BTreeMap<String, Selected> {
        let mut since = BTreeMap::new();
        let mut due = |path: &String| {
            if graph.roots[path].is_deleted {
                return Some(selected("its code is deleted".into()));
            }
            let Some(own) = self.of_root(path) else {
                return Some(selected("the ledger has no record of its last apply".into()));
            };
            let commit = short(&own.commit.id);
            match since.entry(&own.commit.id).or_insert_with(|| reached_since(&own.commit.id)) {
                _ if !own.is_done => Some(selected(format!("its apply at {commit} did not finish"))),
                _ if own.has_edits => Some(selected("it last applied with edits that are in no commit".into())),
                None => Some(selected(format!("{commit}, which last applied it, cannot be compared"))),
                Some(reached) => reached.get(path).cloned().or_else(|| {
                    self.stale
                        .contains(path)
                        .then(|| selected("an output that it reads has changed since it last applied".into()))
                }),
            }
        };
        let roots = graph.roots.iter().filter(|(_, node)| !node.is_never_applied);
        roots.filter_map(|(path, _)| Some((path.clone(), due(path)?))).collect()
    }

    /// Fails if a newer commit has begun to apply.
    pub fn check_turn(&self, git: &dyn Commits) -> Result<()> {
        let Some(newest) = self.commits.last().filter(|newest| *newest != git.head()) else { return Ok(()) };
        if !self.commits.contains(git.head()) && git.ancestry(newest) != Ancestry::Later {
            return Ok(());
        }
        let (head, newest) = (short(&git.head().id), short(&newest.id));
        Err(Error::refused(format!("nothing applies, because {head} would undo {newest}, which applied after it"))
            .with_hint(
                "run the job of the newest commit. To go back, push a revert, or a new commit on top of this one",
            ))
    }

    pub fn outlook(&self, graph: &Graph, git: &dyn Commits) -> Result<Outlook> {
        self.check_turn(git)?;
        let due = self.due(graph, &|commit| git.reached_since(commit, graph));
        let mut outlook = Outlook { moment: Moment(self.mentions.len()), due, ..Outlook::default() };
        let mut ancestries = BTreeMap::new();
        for (path, own) in graph.roots.keys().filter_map(|path| Some((path, self.of_root(path)?))) {
            if *ancestries.entry(&own.commit.id).or_insert_with(|| git.ancestry(&own.commit)) != Ancestry::Earlier {
                outlook.apart.insert(path.clone());
            }
            if own.is_done && own.commit == *git.head() && !self.stale.contains(path) {
                outlook.done.insert(path.clone());
            }
            outlook.edited.extend(own.has_edits.then(|| path.clone()));
        }
        Ok(outlook)
    }

    /// Keeps `base` as the judge until a commit has applied whole, so that a change cannot become it by being held.
    pub fn base_entry(&self, base: &Commit, at: Timestamp) -> Option<CommitEntry> {
        self.base.is_none().then(|| CommitEntry::new(CommitStep::Base, &self.config, base.clone(), at))
    }

    pub fn start_entry(&self, start: Start<'_>, git: &dyn Commits, at: Timestamp) -> Result<CommitEntry> {
        self.check_turn(git)?;
        let mut entry = CommitEntry::new(CommitStep::Start, &self.config, git.head().clone(), at);
        entry.roots = start.roots.iter().cloned().collect();
        entry.readers = start.readers.to_vec();
        entry.unrecorded =
            start.with_state.iter().filter(|root| start.roots.contains(*root) && !self.knows(root)).cloned().collect();
        Ok(entry)
    }

    /// Records that the roots of `done` are as the commit has them. `None` if that is known already.
    ///
    /// Jobs can overlap. A root that had nothing to do is left out if another commit has been at it since its plan. If
    /// a newer commit has begun, its plans may have missed this job's changes, so those roots become due again.
    pub fn done_entry(
        mut self,
        done: Done<'_>,
        graph: &Graph,
        git: &dyn Commits,
        at: Timestamp,
    ) -> Option<CommitEntry> {
        if self.check_turn(git).is_err() {
            let mut entry = CommitEntry::new(CommitStep::Start, &self.config, self.commits.pop()?, at);
            entry.roots = Vec::from_iter(done.changed.iter().cloned());
            return Some(entry).filter(|entry| !entry.roots.is_empty());
        }
        let since = self.mentions.iter().skip(done.planned_at.0).filter(|(_, commit)| commit != git.head());
        let overtaken = BTreeSet::from_iter(since.map(|(root, _)| root).filter(|root| !done.changed.contains(*root)));
        let mut entry = CommitEntry::new(CommitStep::Done, &self.config, git.head().clone(), at);
        entry.roots = done.roots.iter().filter(|root| !overtaken.contains(root)).cloned().collect();
        entry.edited = entry.roots.iter().filter(|root| done.edited.contains(*root)).cloned().collect();
        let was_whole = self.whole.as_ref().is_some_and(|whole| whole.commit == entry.commit);
        self.add(&entry);
        let is_complete = self.outlook(graph, git).ok()?.left().next().is_none();
        entry.whole = is_complete && done.knows_every_root;
        entry.judges = is_complete && done.is_merged;
        let is_news = (entry.whole && !was_whole) || (entry.judges && self.base.as_ref() != Some(&entry.commit.id));
        (is_news || !entry.roots.is_empty()).then_some(entry)
    }
}

/// What a job is about to apply.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub roots: &'a BTreeSet<String>,
    /// The roots that read an output which is about to change.
    pub readers: &'a [String],
    /// The roots whose states hold something.
    pub with_state: &'a [String],
}

/// What a job has applied.
#[derive(Clone, Copy)]
pub struct Done<'a> {
    /// The roots that have applied, or had nothing to do.
    pub roots: &'a [String],
    /// The roots that it set out to change.
    pub changed: &'a BTreeSet<String>,
    pub planned_at: Moment,
    /// The roots that edits outside the commit reach.
    pub edited: &'a BTreeSet<String>,
    /// `--layers` has left no root out of the graph.
    pub knows_every_root: bool,
    /// False for the job of an open pull request, whose rules no one has accepted yet.
    pub is_merged: bool,
}

impl Outlook {
    /// The roots that have yet to apply at this commit.
    pub fn left(&self) -> impl Iterator<Item = &String> {
        self.due.keys().filter(|root| !self.done.contains(*root))
    }

    /// The roots that are not as this commit has them: those that are left, and those that applied with other edits.
    pub fn unlike_commit(&self) -> impl Iterator<Item = &String> {
        self.due.keys().filter(|root| !self.done.contains(*root) || self.edited.contains(*root))
    }

    /// The roots of a wave to apply.
    pub fn select(&self, wave: u32, wanted: &Wanted, graph: &Graph) -> BTreeMap<String, Selected> {
        let own = graph.roots.iter().filter(|(_, node)| node.wave == wave && !node.is_never_applied);
        let reason = |root: &String| match wanted {
            // What it follows has applied by now, so its plan is no preview.
            Wanted::Due => self.due.get(root).map(|due| Selected { after: BTreeSet::new(), ..due.clone() }),
            Wanted::All => Some(selected("--all asks for it".into())),
            Wanted::Matching(globs) => globs.matches(root).then(|| selected("--root asks for it".into())),
        };
        own.filter_map(|(root, _)| Some((root.clone(), reason(root)?))).collect()
    }

    /// Whether applying this root may undo a commit that no pull request showed being undone.
    pub fn is_apart(&self, root: &str) -> bool {
        self.apart.contains(root)
    }
}
