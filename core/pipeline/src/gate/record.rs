//! The record of what last applied, and what follows from it: whose rules judge an apply, which roots it takes, and
//! whether it is its turn.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use terragucci_model::text::listed;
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
    /// Each root that an entry names, with that entry's commit, in order.
    mentions: Vec<(String, Commit)>,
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
        for root in &entry.roots {
            self.roots.insert(root.clone(), RootRecord { has_edits: entry.edited.contains(root), ..own.clone() });
            self.mentions.push((root.clone(), entry.commit.clone()));
        }
        if entry.whole {
            self.roots.retain(|_, root| root.has_edits);
            self.whole = Some(own);
        }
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
        let mut outlook = Outlook { moment: Moment(self.mentions.len()), ..Outlook::default() };
        let mut since = BTreeMap::new();
        for path in graph.roots.iter().filter(|(_, node)| !node.is_never_applied).map(|(path, _)| path) {
            let Some(own) = self.roots.get(path).or(self.whole.as_ref()) else {
                outlook.due.insert(path.clone(), selected("the ledger has no record of its last apply".into()));
                continue;
            };
            let (ancestry, reached) = since
                .entry(&own.commit.id)
                .or_insert_with(|| (git.ancestry(&own.commit), git.reached_since(&own.commit.id, graph)));
            let commit = short(&own.commit.id);
            let due = match reached {
                _ if !own.is_done => Some(selected(format!("its apply at {commit} did not finish"))),
                _ if own.has_edits => Some(selected("it last applied with edits that are in no commit".into())),
                None => Some(selected(format!("{commit}, which last applied it, cannot be compared"))),
                Some(reached) => reached.get(path).cloned(),
            };
            outlook.due.extend(due.map(|due| (path.clone(), due)));
            if *ancestry != Ancestry::Earlier {
                outlook.apart.insert(path.clone());
            }
            if own.is_done && own.commit == *git.head() {
                outlook.done.insert(path.clone());
            }
        }
        Ok(outlook)
    }

    /// Keeps `base` as the judge until a commit has applied whole, so that a change cannot become it by being held.
    pub fn base_entry(&self, base: &Commit, at: Timestamp) -> Option<CommitEntry> {
        self.base.is_none().then(|| CommitEntry::new(CommitStep::Base, &self.config, base.clone(), at))
    }

    pub fn start_entry(&self, roots: Vec<String>, git: &dyn Commits, at: Timestamp) -> Result<CommitEntry> {
        self.check_turn(git)?;
        let mut entry = CommitEntry::new(CommitStep::Start, &self.config, git.head().clone(), at);
        entry.roots = roots;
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
    fn left(&self) -> impl Iterator<Item = &String> {
        self.due.keys().filter(|root| !self.done.contains(*root))
    }

    /// Fails while an earlier wave has a root left.
    pub fn check_order(&self, wave: u32, graph: &Graph) -> Result<()> {
        let wave_of = |root: &String| graph.roots[root].wave;
        if let Some(first) = self.left().map(wave_of).min().filter(|first| *first < wave) {
            let roots = listed(Vec::from_iter(self.left().filter(|root| wave_of(root) == first)).iter(), 10);
            return Err(Error::refused(format!(
                "nothing applies, because wave {wave} follows wave {first}, which has yet to apply {roots}"
            ))
            .with_hint(format!("run `terragucci stage tf-apply --wave {first}` first")));
        }
        Ok(())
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
