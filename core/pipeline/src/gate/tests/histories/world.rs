//! The states, the ledger and the jobs of the model, and what must hold whenever a job changes a state.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use terragucci_core::GateRule;
use terragucci_core::waves::waiting_roots;
use terragucci_model::schema::{Report, Wave};

use super::super::*;
use super::repository::{self, *};
use super::{Event, HOT_FIX};

fn scope(config: usize) -> Scope {
    Scope { key: format!("team{config}"), label: Some(format!("team{config}")) }
}

#[derive(Clone, Copy, Default)]
pub struct State {
    pub value: u8,
    /// The commit whose value the root last took or was found to have.
    commit: Option<usize>,
    /// A saved plan is stale once this has changed.
    serial: u32,
    /// A job set out to change it, and did not get to its end.
    is_unfinished: bool,
    pub is_broken: bool,
    /// The ledger was lost, and has not recorded it since.
    is_unrecorded: bool,
    /// The ledger saw an apply begin while it held nothing.
    began_empty: bool,
}

/// A job that has passed its gate.
pub struct Admitted {
    config: usize,
    pub commit: usize,
    wave: u32,
    is_all: bool,
    /// Each root that it took, as it was when planned.
    planned: BTreeMap<usize, State>,
    planned_at: Moment,
    approval: Option<crate::ledger::ApprovalEntry>,
    /// No root of the wave was left out.
    is_whole: bool,
}

#[derive(Default)]
pub struct World {
    pub revisions: Vec<Revision>,
    pub tip: usize,
    pub states: [[State; 3]; 2],
    ledger: Ledger,
    minutes: i64,
    pub jobs: Vec<Admitted>,
    /// The updates that a person has seen and approved, by config.
    approved: BTreeSet<(usize, String)>,
    /// The commits that have changed a state, by config.
    acted: BTreeSet<(usize, usize)>,
    /// The commits that some job has applied or found applied in every root, by config.
    completed: BTreeSet<(usize, usize)>,
}

impl World {
    pub fn new() -> Self {
        let first = Revision { is_gated: [true, false], ..Revision::default() };
        let second = Revision { parent: Some(0), values: [[1; 3]; 2], ..first.clone() };
        Self { revisions: vec![first, second], tip: 1, ..Self::default() }
    }

    fn push(&mut self, edit: impl FnOnce(&mut Revision)) {
        let mut revision = Revision { parent: Some(self.tip), notes: None, ..self.revisions[self.tip].clone() };
        edit(&mut revision);
        self.tip = self.revisions.len();
        self.revisions.push(revision);
    }

    pub fn now(&mut self) -> Timestamp {
        self.minutes += 1;
        job().now + SignedDuration::from_mins(self.minutes)
    }

    pub fn write(&mut self, entries: impl IntoIterator<Item = LedgerEntry>) {
        for entry in entries {
            self.ledger.0.entry(entry.path()).or_default().push_str(&(entry.to_json() + "\n"));
        }
    }

    pub fn record(&self, config: usize) -> Record {
        Record::of(&self.ledger, &scope(config).key, &self.checkout(config, self.tip)).unwrap()
    }

    pub fn checkout(&self, config: usize, number: usize) -> Checkout<'_> {
        Checkout { revisions: &self.revisions, config, head: commit(number) }
    }

    fn job(&mut self, config: usize, commit: usize) -> Job {
        Job { scope: scope(config), commit: commit.to_string(), now: self.now(), ..job() }
    }

    fn updates(&self, job: &Admitted) -> Vec<Update> {
        let wanted = self.revisions[job.commit].values[job.config];
        job.planned
            .iter()
            .map(|(root, state)| (*root, state.value, wanted[*root]))
            .filter(|(_, was, now)| was != now)
            .collect()
    }

    fn acting(&self, job: &Admitted) -> Vec<usize> {
        self.updates(job).into_iter().map(|(root, ..)| root).collect()
    }

    /// The roots of `report` that must be approved.
    fn gated(&self, job: &Admitted, report: &Report, record: &Record, outlook: &Outlook) -> Vec<usize> {
        let (config, revisions) = (job.config, &self.revisions);
        let arrival = |commit: usize| Arrival {
            note: revisions[commit].notes.as_ref().map(|notes| Shown::of(&repository::report(&notes[config]))),
            reaches: (0..3)
                .filter(|root| edits(revisions, commit, config, *root))
                .map(|root| root.to_string())
                .collect(),
        };
        let contract = Contract {
            arrivals: commits_since(revisions, job.commit, None).into_iter().map(arrival).collect(),
            reviewed: None,
        };
        let mut wave = Wave { roots: report.roots.iter().map(|root| root.path.clone()).collect(), ..Wave::default() };
        for root in &report.roots {
            let last = record.last_applied(&root.path).map(|commit| number(&commit.id));
            let is_unrecorded = job.planned[&number(&root.path)].serial > 0 && !record.knows(&root.path);
            let standing = Standing { commits: commits_since(revisions, job.commit, last).len(), is_unrecorded };
            wave.unshown.extend(contract.unshown(root, standing, &|_, _| false));
            wave.held_by_history.extend(outlook.is_apart(&root.path).then(|| root.path.clone()));
        }
        let is_gated =
            [number(record.base.as_ref().unwrap()), job.commit].iter().any(|it| revisions[*it].is_gated[config]);
        let gates = if is_gated { GateRule::Always } else { GateRule::OnRisk }.into();
        waiting_roots(&wave, report, &gates).into_iter().map(number).collect()
    }

    pub fn start(&mut self, config: usize, wave: u32, head: usize, is_all: bool) {
        let now = self.now();
        self.write(self.record(config).base_entry(&commit(0), now).map(LedgerEntry::Commit));
        let record = self.record(config);
        let Ok(outlook) = record.outlook(&graph(), &self.checkout(config, head)) else { return };
        let wanted = outlook.select(wave, if is_all { &Wanted::All } else { &Wanted::Due }, &graph());
        let left = outlook.left().cloned().collect();
        let taken = wanted.keys().filter(|root| graph().awaited_by(root, &left).is_empty());
        let planned = BTreeMap::from_iter(taken.map(|root| (number(root), self.states[config][number(root)])));
        let is_whole = planned.len() == wanted.len();
        let mut admitted = Admitted {
            config,
            commit: head,
            wave,
            is_all,
            planned,
            planned_at: outlook.moment,
            approval: None,
            is_whole,
        };
        let mut updates = self.updates(&admitted);
        let gated = self.gated(&admitted, &report(&updates), &record, &outlook);
        if !gated.is_empty() {
            updates.retain(|(root, ..)| gated.contains(root));
            let digest = format!("sha256:{}", String::from_iter(updates.iter().map(|update| format!("{update:?};"))));
            let target = ApprovalTarget { binding: Binding::published(&digest, None), digest, ..target() };
            let (name, job) = (scope(config).gate(GateName::wave(wave)), self.job(config, head));
            let decision = decide(&name, &target, &self.ledger, &rules(Mode::Ledger), &job, &no_review);
            self.write(decision.entries);
            if let Outcome::Approved(approval) = decision.outcome {
                admitted.approval = Some(*approval);
            } else {
                admitted.planned.retain(|root, _| !gated.contains(root));
                admitted.is_whole = false;
            }
        }
        self.jobs.push(admitted);
    }

    fn apply(&mut self, job: &Admitted, killed_after: Option<usize>) {
        let (config, now) = (job.config, self.now());
        let acting = self.acting(job);
        if !acting.is_empty() {
            let roots = &acting.iter().map(usize::to_string).collect();
            let with_state = job.planned.iter().filter(|(_, state)| state.serial > 0).map(|(root, _)| root.to_string());
            let start = Start { roots, readers: &[], with_state: &Vec::from_iter(with_state) };
            let Ok(entry) = self.record(config).start_entry(start, &self.checkout(config, job.commit), now) else {
                return;
            };
            self.write([LedgerEntry::Commit(entry)]);
        }
        let before = self.states[config];
        for root in &acting {
            self.states[config][*root].is_unfinished = true;
            self.states[config][*root].began_empty |= job.planned[root].serial == 0;
        }
        let is_fresh = |root: &usize| before[*root].serial == job.planned[root].serial && !before[*root].is_broken;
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

    pub fn finish(&mut self, job: &Admitted, done: &[&usize]) {
        let (config, now) = (job.config, self.now());
        let roots = Vec::from_iter(done.iter().map(ToString::to_string));
        let changed = &self.acting(job).iter().map(usize::to_string).collect();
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
            (state.commit, state.is_unfinished, state.is_unrecorded) = (Some(job.commit), false, false);
        }
        for root in (0..3).filter(|_| entry.as_ref().is_some_and(|entry| entry.whole)) {
            assert!(self.is_current(config, root, job.commit), "root {root} is recorded as applied, and is not");
            self.states[config][root].commit = Some(job.commit);
        }
        self.write(entry.map(LedgerEntry::Commit));
        if (0..3).all(|root| self.is_current(config, root, job.commit)) {
            self.completed.insert((config, job.commit));
        }
        if done.len() == job.planned.len() && (job.is_whole || job.approval.is_some()) {
            let (name, own) = (scope(config).gate(GateName::wave(job.wave)), self.job(config, job.commit));
            self.write(match &job.approval {
                Some(approval) => Some(finished_entry(approval, &own)),
                None => closing_entry(&name, &self.ledger, &own, !done.is_empty()),
            });
        }
    }

    /// Whether a root has last taken the value that it has at this commit. A hot fix since then does not count.
    pub fn is_current(&self, config: usize, root: usize, commit: usize) -> bool {
        let value = |commit: usize| self.revisions[commit].values[config][root];
        self.states[config][root].commit.map(value) == Some(value(commit))
    }

    /// What must hold whenever a job changes a root.
    fn check(&self, job: &Admitted, root: usize, state: State) {
        let Admitted { config, commit, .. } = *job;
        let is_reached = !self.is_current(config, root, commit) || state.is_unfinished || state.is_unrecorded;
        assert!(is_reached || job.is_all, "no commit reaches root {root}");
        let is_newer = |other: usize| other != commit && descends(&self.revisions, other, commit);
        assert!(!self.acted.iter().any(|it| it.0 == config && is_newer(it.1)), "a newer commit has applied");
        assert!(root != 1 || self.is_current(config, 0, commit), "its upstream has not applied");

        let is_open = |commit: usize| !self.revisions[commit].is_gated[config];
        let was_opened = is_open(0) || self.completed.iter().any(|it| it.0 == config && is_open(it.1));
        let undoes_unmerged = state.commit.is_some_and(|last| !descends(&self.revisions, commit, last));
        let update = (root, state.value, self.revisions[commit].values[config][root]);
        let note_of = |commit: &usize| self.revisions[*commit].notes.as_ref().map(|notes| &notes[config]);
        let unapplied = commits_since(&self.revisions, commit, state.commit);
        let is_of_request =
            unapplied.iter().any(|it| note_of(it).is_some() && edits(&self.revisions, *it, config, root));
        let is_shown =
            commits_since(&self.revisions, commit, None).iter().filter_map(note_of).any(|note| note.contains(&update));
        let is_unreviewed =
            (is_of_request || (state.is_unrecorded && state.serial > 0 && !state.began_empty)) && !is_shown;
        if !is_open(commit) || !was_opened || (undoes_unmerged && !state.is_unrecorded) || is_unreviewed {
            let is_approved = job.approval.is_some() && self.approved.contains(&(config, format!("{update:?}")));
            assert!(is_approved, "no one has approved {update:?}");
        }
    }

    fn approve(&mut self, config: usize) {
        for request in waiting_requests(GateName::APPLY, &self.ledger, &rules(Mode::Ledger)) {
            if scope(config).own_part_of(&request.name.gate).is_some() {
                let updates = request.digest().trim_start_matches("sha256:").split(';');
                self.approved.extend(updates.map(|update| (config, update.into())));
                let answer = request.answer("ada", None, self.now());
                self.write([LedgerEntry::Approval(answer)]);
            }
        }
    }

    pub fn take(&mut self, event: &Event) {
        let parent = self.revisions[self.tip].parent.unwrap();
        match *event {
            Event::Edit { config, root, value, by_request } => {
                let mut notes = [Vec::new(), Vec::new()];
                notes[config].push((root, self.states[config][root].value, value));
                self.push(|revision| {
                    (revision.values[config][root], revision.notes) = (value, by_request.then_some(notes))
                });
            }
            Event::Break { config, root, is_broken } => self.states[config][root].is_broken = is_broken,
            Event::LoseLedger => {
                (self.ledger, self.jobs, self.acted) = Default::default();
                for state in self.states.as_flattened_mut() {
                    (state.is_unrecorded, state.is_unfinished, state.began_empty) = (true, true, false);
                }
            }
            Event::SetGate { config, is_gated } => self.push(|revision| revision.is_gated[config] = is_gated),
            Event::Revert => {
                let earlier = self.revisions[parent].clone();
                self.push(|revision| *revision = Revision { parent: revision.parent, notes: None, ..earlier });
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
    pub fn catch_up(&mut self) {
        self.jobs.clear();
        self.push(|_| {});
        for (config, wave) in [(0, 1), (1, 1), (0, 2), (1, 2)] {
            for _ in 0..2 {
                self.start(config, wave, self.tip, false);
                let job = self.jobs.pop().expect("the wave cannot be applied");
                self.apply(&job, None);
                self.approve(config);
            }
        }
    }
}
