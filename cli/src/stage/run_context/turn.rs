//! Which roots of a wave an apply takes now, and which wait for others.

use std::collections::BTreeSet;

use terragucci_model::schema::store::RootList;
use terragucci_model::text::listed;
use terragucci_pipeline::gate::{Record, Wanted};
use terragucci_pipeline::graph::Selection;

use super::RunContext;
use crate::{Result, clock};

#[derive(Default)]
pub struct Turn {
    /// The ledger's record when the wave was selected.
    pub record: Record,
    /// The roots that this job has not got through. Without a ledger, they are all that is known to be left.
    pub stopped: BTreeSet<String>,
    /// The wanted roots whose turn it is not. They are selected only if `--root` names them.
    pub early: Vec<String>,
    /// The roots that those wait for.
    pub awaited: BTreeSet<String>,
}

impl RunContext {
    /// Selects the roots of a wave that an apply is to take. It fails if it is not this commit's turn.
    pub fn select_wave(&mut self, wave: u32, wanted: &Wanted) -> Result<()> {
        let Some(recorder) = &mut self.recorder else { return Ok(()) };
        let (graph, turn) = (&self.repository.graph, &mut self.turn);
        turn.record = recorder.read()?;
        let outlook = turn.record.outlook(graph, recorder)?;
        recorder.planned_at = outlook.moment;
        let left = outlook.left().filter(|_| recorder.has_ledger()).chain(&turn.stopped);
        let left = BTreeSet::from_iter(left.filter(|root| graph.roots[*root].wave < wave).cloned());
        self.selection = Selection { roots: outlook.select(wave, wanted, graph), removed: Vec::new() };
        (turn.early, turn.awaited) = Default::default();
        for root in self.selection.roots.keys().filter(|_| !left.is_empty()) {
            let awaited = graph.awaited_by(root, &left);
            turn.early.extend((!awaited.is_empty()).then(|| root.clone()));
            turn.awaited.extend(awaited.into_iter().map(String::from));
        }
        // An approver can send a named root past those of an earlier job. This job's own failure is no reason to.
        if !matches!(wanted, Wanted::Matching(_)) || !turn.awaited.is_disjoint(&turn.stopped) {
            self.selection.roots.retain(|root, _| !turn.early.contains(root));
        }
        if let Wanted::Matching(globs) = wanted {
            let followers = graph.distances(self.selection.roots.keys().map(String::as_str)).into_keys();
            let left = Vec::from_iter(followers.filter(|root| !globs.matches(root)));
            let notice = || {
                format!(
                    "--root leaves out these roots, which follow the ones that it takes: {}",
                    listed(left.iter(), 20)
                )
            };
            self.notices.extend((!left.is_empty()).then(notice));
        }
        self.apart = self.selection.roots.keys().filter(|root| outlook.is_apart(root)).cloned().collect();
        Ok(())
    }

    /// The roots that the ledger now has as due at this commit. `None` if that cannot be known.
    pub fn due_now(&self) -> Option<RootList> {
        let recorder = self.recorder.as_ref().filter(|it| it.has_ledger() && self.repository.has_every_root)?;
        let finished = clock::now().ok()?;
        let outlook = recorder.read().and_then(|record| record.outlook(&self.repository.graph, recorder)).ok()?;
        Some(RootList { finished, roots: outlook.unlike_commit().cloned().collect(), ..RootList::default() })
    }

    /// The roots that were wanted, and are left out because it is not their turn.
    pub fn left_waiting(&self) -> Vec<String> {
        self.turn.early.iter().filter(|root| !self.selection.roots.contains_key(*root)).cloned().collect()
    }
}
