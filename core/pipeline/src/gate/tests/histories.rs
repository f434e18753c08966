//! The gate and the record on random histories of one repository with two configs.
//!
//! A job here calls them in the order that `stage tf-apply` does. What it may do is judged from the commits and from
//! what has happened to the states, never from the ledger.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::graph::{Graph, Node, Selected};
use crate::ledger::Commit;

/// The wave of each root of a config.
const WAVES: [u32; 3] = [1, 2, 2];
const HOT_FIX: u8 = 9;

#[derive(Debug, Clone)]
enum Event {
    Edit {
        config: usize,
        root: usize,
        value: u8,
    },
    SetGate {
        config: usize,
        is_gated: bool,
    },
    Revert,
    /// Takes the last commit off the branch.
    ForcePush,
    HotFix {
        config: usize,
        root: usize,
    },
    /// Plans and gates a wave of the commit that is this many older than the newest.
    Start {
        config: usize,
        wave: u32,
        age: usize,
        is_all: bool,
    },
    /// One of the jobs that have passed their gate applies, and may be killed after this many roots.
    Apply {
        job: usize,
        killed_after: Option<usize>,
    },
    Approve {
        config: usize,
    },
}

fn event() -> impl Strategy<Value = Event> {
    let config = || prop_oneof![3 => Just(0), 1 => Just(1)];
    let age = prop_oneof![4 => Just(0), 1 => 1..4_usize];
    prop_oneof![
        4 => (config(), 0..3_usize, 0..3_u8).prop_map(|(config, root, value)| Event::Edit { config, root, value }),
        1 => (config(), any::<bool>()).prop_map(|(config, is_gated)| Event::SetGate { config, is_gated }),
        1 => Just(Event::Revert),
        1 => Just(Event::ForcePush),
        1 => (config(), 0..3_usize).prop_map(|(config, root)| Event::HotFix { config, root }),
        14 => (config(), 1..3_u32, age, prop::bool::weighted(0.1))
            .prop_map(|(config, wave, age, is_all)| Event::Start { config, wave, age, is_all }),
        12 => (0..3_usize, prop::option::weighted(0.2, 0..3_usize))
            .prop_map(|(job, killed_after)| Event::Apply { job, killed_after }),
        5 => config().prop_map(|config| Event::Approve { config }),
    ]
}

#[derive(Clone, Default)]
struct Revision {
    parent: Option<usize>,
    values: [[u8; 3]; 2],
    is_gated: [bool; 2],
}

/// A checkout of one commit, in the folder of one config.
struct Checkout<'a> {
    revisions: &'a [Revision],
    config: usize,
    head: Commit,
}

fn commit(number: usize) -> Commit {
    Commit { id: number.to_string(), tree: format!("tree-{number}") }
}

fn descends(revisions: &[Revision], later: usize, earlier: usize) -> bool {
    std::iter::successors(Some(later), |number| revisions[*number].parent).any(|number| number == earlier)
}

fn number(text: &str) -> usize {
    text.parse().unwrap()
}

impl Commits for Checkout<'_> {
    fn head(&self) -> &Commit {
        &self.head
    }

    fn ancestry(&self, other: &Commit) -> Ancestry {
        let (head, other) = (number(&self.head.id), number(&other.id));
        match (descends(self.revisions, head, other), descends(self.revisions, other, head)) {
            (true, _) => Ancestry::Earlier,
            (_, true) => Ancestry::Later,
            _ => Ancestry::Apart,
        }
    }

    fn is_own_config(&self, _: &str, _: &Commit) -> bool {
        false
    }

    fn reached_since(&self, commit: &str, _: &Graph) -> Option<BTreeMap<String, Selected>> {
        let [was, now] = [commit, &self.head.id].map(|id| self.revisions[number(id)].values[self.config]);
        Some(
            (0..3)
                .filter(|root| was[*root] != now[*root])
                .map(|root| (root.to_string(), Selected::default()))
                .collect(),
        )
    }
}

fn graph() -> Graph {
    let node = |(root, wave): (usize, &u32)| (root.to_string(), Node { wave: *wave, ..Node::default() });
    Graph { roots: WAVES.iter().enumerate().map(node).collect(), ..Graph::default() }
}

fn scope(config: usize) -> Scope {
    Scope { key: format!("team{config}"), label: Some(format!("team{config}")) }
}

#[derive(Clone, Copy, Default)]
struct State {
    value: u8,
    /// The commit whose value the root last took or was found to have.
    commit: Option<usize>,
    /// A saved plan is stale once this has changed.
    serial: u32,
    /// A job set out to change it, and did not get to its end.
    is_unfinished: bool,
}

/// A job that has passed its gate.
struct Admitted {
    config: usize,
    commit: usize,
    wave: u32,
    is_all: bool,
    /// Each root that it took, as it was when planned.
    planned: BTreeMap<usize, State>,
    planned_at: Moment,
    approval: Option<crate::ledger::ApprovalEntry>,
}

#[derive(Default)]
struct World {
    revisions: Vec<Revision>,
    tip: usize,
    states: [[State; 3]; 2],
    ledger: Ledger,
    minutes: i64,
    jobs: Vec<Admitted>,
    /// The plans that a person has seen and approved, by config.
    approved: BTreeSet<(usize, String)>,
    /// The commits that have changed a state, by config.
    acted: BTreeSet<(usize, usize)>,
    /// The commits that some job has applied or found applied in every root, by config.
    completed: BTreeSet<(usize, usize)>,
}

impl World {
    fn new() -> Self {
        let first = Revision { is_gated: [true, false], ..Revision::default() };
        let second = Revision { parent: Some(0), values: [[1; 3]; 2], ..first.clone() };
        Self { revisions: vec![first, second], tip: 1, ..Self::default() }
    }

    fn push(&mut self, edit: impl FnOnce(&mut Revision)) {
        let mut revision = Revision { parent: Some(self.tip), ..self.revisions[self.tip].clone() };
        edit(&mut revision);
        self.tip = self.revisions.len();
        self.revisions.push(revision);
    }

    fn now(&mut self) -> Timestamp {
        self.minutes += 1;
        job().now + SignedDuration::from_mins(self.minutes)
    }

    fn write(&mut self, entries: impl IntoIterator<Item = LedgerEntry>) {
        for entry in entries {
            self.ledger.0.entry(entry.path()).or_default().push_str(&(entry.to_json() + "\n"));
        }
    }

    fn record(&self, config: usize) -> Record {
        Record::of(&self.ledger, &scope(config).key, &self.checkout(config, self.tip)).unwrap()
    }

    fn checkout(&self, config: usize, number: usize) -> Checkout<'_> {
        Checkout { revisions: &self.revisions, config, head: commit(number) }
    }

    fn job(&mut self, config: usize, commit: usize) -> Job {
        Job { scope: scope(config), commit: commit.to_string(), now: self.now(), ..job() }
    }

    /// The roots that a job would change, and words for that which stand for the digest of its plans.
    fn plans(&self, job: &Admitted) -> (Vec<usize>, String) {
        let wanted = self.revisions[job.commit].values[job.config];
        let acting = job.planned.iter().filter(|(root, state)| state.value != wanted[**root]);
        let words = acting.clone().map(|(root, state)| format!("{root}:{}>{};", state.value, wanted[*root]));
        (acting.map(|(root, _)| *root).collect(), format!("sha256:{}", words.collect::<String>()))
    }

    fn start(&mut self, config: usize, wave: u32, head: usize, is_all: bool) {
        let now = self.now();
        self.write(self.record(config).base_entry(&commit(0), now).map(LedgerEntry::Commit));
        let record = self.record(config);
        let Ok(outlook) = record.outlook(&graph(), &self.checkout(config, head)) else { return };
        if outlook.check_order(wave, &graph()).is_err() {
            return;
        }
        let taken = outlook.select(wave, if is_all { &Wanted::All } else { &Wanted::Due }, &graph());
        let planned = taken.keys().map(|root| (number(root), self.states[config][number(root)])).collect();
        let mut admitted =
            Admitted { config, commit: head, wave, is_all, planned, planned_at: outlook.moment, approval: None };
        let (acting, digest) = self.plans(&admitted);
        let is_gated = [number(&record.base.unwrap()), head].iter().any(|it| self.revisions[*it].is_gated[config]);
        if !acting.is_empty() && (is_gated || taken.keys().any(|root| outlook.is_apart(root))) {
            let target = ApprovalTarget { binding: Binding::published(&digest, None), digest, ..target() };
            let (name, job) = (scope(config).gate(GateName::wave(wave)), self.job(config, head));
            let decision = decide(&name, &target, &self.ledger, &rules(Mode::Ledger), &job, &no_review);
            self.write(decision.entries);
            let Outcome::Approved(approval) = decision.outcome else { return };
            admitted.approval = Some(*approval);
        }
        self.jobs.push(admitted);
    }

    fn apply(&mut self, job: &Admitted, killed_after: Option<usize>) {
        let (config, now) = (job.config, self.now());
        let (acting, _) = self.plans(job);
        if !acting.is_empty() {
            let roots = acting.iter().map(usize::to_string).collect();
            let Ok(entry) = self.record(config).start_entry(roots, &self.checkout(config, job.commit), now) else {
                return;
            };
            self.write([LedgerEntry::Commit(entry)]);
        }
        let before = self.states[config];
        for root in &acting {
            self.states[config][*root].is_unfinished = true;
        }
        let is_fresh = |root: &usize| before[*root].serial == job.planned[root].serial;
        for root in acting.iter().take(killed_after.unwrap_or(3)).filter(|root| is_fresh(root)) {
            self.check(job, *root, before[*root]);
            self.acted.insert((config, job.commit));
            let state = &mut self.states[config][*root];
            (state.value, state.commit) = (self.revisions[job.commit].values[config][*root], Some(job.commit));
            state.serial += 1;
        }
        if killed_after.is_none() {
            let done: Vec<_> = job.planned.keys().filter(|root| !acting.contains(root) || is_fresh(root)).collect();
            self.finish(job, &done);
        }
    }

    fn finish(&mut self, job: &Admitted, done: &[&usize]) {
        let (config, now) = (job.config, self.now());
        let roots = Vec::from_iter(done.iter().map(ToString::to_string));
        let changed = &self.plans(job).0.iter().map(usize::to_string).collect();
        let facts = Done {
            roots: &roots,
            changed,
            planned_at: job.planned_at,
            edited: &BTreeSet::new(),
            knows_every_root: true,
            is_merged: true,
        };
        let entry = self.record(config).done_entry(facts, &graph(), &self.checkout(config, job.commit), now);
        for root in entry.iter().flat_map(|entry| &entry.roots) {
            let state = &mut self.states[config][number(root)];
            (state.commit, state.is_unfinished) = (Some(job.commit), false);
        }
        for root in (0..3).filter(|_| entry.as_ref().is_some_and(|entry| entry.whole)) {
            assert!(self.is_current(config, root, job.commit), "root {root} is recorded as applied, and is not");
            self.states[config][root].commit = Some(job.commit);
        }
        self.write(entry.map(LedgerEntry::Commit));
        if (0..3).all(|root| self.is_current(config, root, job.commit)) {
            self.completed.insert((config, job.commit));
        }
        if done.len() == job.planned.len() {
            let (name, own) = (scope(config).gate(GateName::wave(job.wave)), self.job(config, job.commit));
            self.write(match &job.approval {
                Some(approval) => Some(finished_entry(approval, &own)),
                None => closing_entry(&name, &self.ledger, &own, !done.is_empty()),
            });
        }
    }

    /// Whether a root has last taken the value that it has at this commit. A hot fix since then does not count.
    fn is_current(&self, config: usize, root: usize, commit: usize) -> bool {
        let value = |commit: usize| self.revisions[commit].values[config][root];
        self.states[config][root].commit.map(value) == Some(value(commit))
    }

    /// What must hold whenever a job changes a root.
    fn check(&self, job: &Admitted, root: usize, state: State) {
        let Admitted { config, commit, .. } = *job;
        let is_reached = !self.is_current(config, root, commit) || state.is_unfinished;
        assert!(is_reached || job.is_all, "no commit reaches root {root}");
        let is_newer = |other: usize| other != commit && descends(&self.revisions, other, commit);
        assert!(!self.acted.iter().any(|it| it.0 == config && is_newer(it.1)), "a newer commit has applied");
        assert!(WAVES[root] == 1 || self.is_current(config, 0, commit), "wave 1 has not applied");

        let is_open = |commit: usize| !self.revisions[commit].is_gated[config];
        let was_opened = is_open(0) || self.completed.iter().any(|it| it.0 == config && is_open(it.1));
        let undoes_unmerged = state.commit.is_some_and(|last| !descends(&self.revisions, commit, last));
        if !is_open(commit) || !was_opened || undoes_unmerged {
            let is_approved = job.approval.is_some() && self.approved.contains(&(config, self.plans(job).1));
            assert!(is_approved, "no one has approved these plans");
        }
    }

    fn approve(&mut self, config: usize) {
        for request in waiting_requests(GateName::APPLY, &self.ledger, &rules(Mode::Ledger)) {
            if scope(config).own_part_of(&request.name.gate).is_some() {
                self.approved.insert((config, request.digest().into()));
                let answer = request.answer("ada", None, self.now());
                self.write([LedgerEntry::Approval(answer)]);
            }
        }
    }

    fn take(&mut self, event: &Event) {
        let parent = self.revisions[self.tip].parent.unwrap();
        match *event {
            Event::Edit { config, root, value } => self.push(|revision| revision.values[config][root] = value),
            Event::SetGate { config, is_gated } => self.push(|revision| revision.is_gated[config] = is_gated),
            Event::Revert => {
                let earlier = self.revisions[parent].clone();
                self.push(|revision| *revision = Revision { parent: revision.parent, ..earlier });
            }
            Event::ForcePush => self.tip = parent.max(1),
            Event::HotFix { config, root } => {
                let state = &mut self.states[config][root];
                (state.value, state.serial) = (HOT_FIX, state.serial + 1);
            }
            Event::Start { config, wave, age, is_all } => {
                let head = if age == 0 { self.tip } else { (self.revisions.len() - 1).saturating_sub(age).max(1) };
                self.start(config, wave, head, is_all);
            }
            Event::Apply { job, killed_after } if !self.jobs.is_empty() => {
                let job = self.jobs.remove(job % self.jobs.len());
                self.apply(&job, killed_after);
            }
            Event::Apply { .. } => {}
            Event::Approve { config } => self.approve(config),
        }
    }

    /// The way on from any history: push a commit, run each wave, and approve it if it waits.
    fn catch_up(&mut self) {
        self.jobs.clear();
        self.push(|_| {});
        for (config, wave) in [(0, 1), (1, 1), (0, 2), (1, 2)] {
            self.start(config, wave, self.tip, false);
            if self.jobs.is_empty() {
                self.approve(config);
                self.start(config, wave, self.tip, false);
            }
            let job = self.jobs.pop().expect("the wave cannot be applied");
            self.apply(&job, None);
        }
    }
}

#[test]
fn a_job_that_a_newer_one_overtakes_in_mid_apply_makes_its_roots_due_again() {
    let mut world = World::new();
    world.catch_up();
    world.take(&Event::Edit { config: 1, root: 0, value: 2 });
    world.start(1, 1, world.tip, false);
    let (older, now) = (world.jobs.remove(0), world.now());
    let started = world.record(1).start_entry(vec!["0".into()], &world.checkout(1, older.commit), now).unwrap();
    world.write([LedgerEntry::Commit(started)]);

    // The revert plans before the older job has changed the state, and finds nothing to do.
    world.take(&Event::Revert);
    world.start(1, 1, world.tip, false);
    world.take(&Event::Apply { job: 0, killed_after: None });
    world.finish(&older, &[&0]);
    let outlook = world.record(1).outlook(&graph(), &world.checkout(1, world.tip)).unwrap();
    assert_eq!(Vec::from_iter(outlook.select(1, &Wanted::Due, &graph()).into_keys()), ["0"]);
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_applies_unshown_or_out_of_turn_and_there_is_always_a_way_on(events in prop::collection::vec(event(), 0..80)) {
        let mut world = World::new();
        for event in &events {
            world.take(event);
        }
        world.catch_up();
        for (config, root) in (0..2).flat_map(|config| (0..3).map(move |root| (config, root))) {
            let value = world.states[config][root].value;
            prop_assert!(world.is_current(config, root, world.tip));
            prop_assert!([world.revisions[world.tip].values[config][root], HOT_FIX].contains(&value));
        }
    }
}
