//! The roots whose code a change deletes. They stay in the graph until their resources are destroyed.

use std::collections::BTreeMap;

use terragucci_core::GateRule;
use terragucci_model::text::listed;
use terragucci_pipeline::graph::{Node, Removed, Selected};
use terragucci_pipeline::layout::PlainRoot;

use super::RunContext;
use crate::stage::{Base, Checkout};

pub struct Deleted {
    /// A commit that has its code.
    pub commit: Base,
    /// `None` for a Terragrunt unit.
    pub root: Option<PlainRoot>,
}

/// By name, the roots that are gone with no heir to their states.
pub(super) fn without_heirs(removed: &[Removed], commit: &Base) -> BTreeMap<String, Deleted> {
    let gone = removed.iter().filter(|root| root.heir.is_none());
    gone.map(|root| (root.path.clone(), Deleted { commit: commit.clone(), root: root.root.clone() })).collect()
}

impl RunContext {
    /// Puts each deleted root into the last wave, under the gate `always`, unless the config says to forget it.
    pub fn plan_destroys(&mut self, checkout: &Checkout) {
        let (wave, repository) = (self.last_wave().max(1), &mut self.repository);
        let forgotten =
            Vec::from_iter(self.deleted.keys().filter(|name| repository.settings.forget.matches(name)).cloned());
        self.deleted.retain(|name, _| !forgotten.contains(name));
        // A root whose files are all there has only lost its backend or its layout, which is no wish to destroy it.
        let is_intact = |root: &PlainRoot| {
            repository.modules.contains_key(&root.folder) && root.files.iter().all(|file| checkout.path(file).exists())
        };
        let unplaced = Vec::from_iter(
            self.deleted.iter().filter(|(_, it)| it.root.as_ref().is_some_and(is_intact)).map(|(name, _)| name.clone()),
        );
        self.deleted.retain(|name, _| !unplaced.contains(name));
        let left = Vec::from_iter(forgotten.iter().chain(unplaced.iter().filter(|_| repository.mode.applies())));
        if !left.is_empty() {
            self.notices.push(format!(
                "the change forgets {}; whatever their states hold is left running",
                listed(left.iter(), 20)
            ));
        }
        for (name, deleted) in &self.deleted {
            let mut node = Node::default();
            node.folder = deleted.root.as_ref().map_or(name, |root| &root.folder).clone();
            (node.wave, node.rank, node.is_deleted) = (wave, (true, 0), true);
            repository.graph.roots.insert(name.clone(), node);
            repository.settings.config.gate.tighten_root(name, GateRule::Always);
        }
        let removed = &mut self.selection.removed;
        for root in removed.extract_if(.., |root| self.deleted.contains_key(&root.path)) {
            self.selection
                .roots
                .insert(root.path, Selected { reasons: vec!["its code is deleted".into()], ..Selected::default() });
        }
        removed.retain(|root| !forgotten.contains(&root.path));
    }
}
