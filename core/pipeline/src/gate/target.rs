//! What an approval is asked for.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::digest::{COST_MEMBER, Digests};
use terragucci_model::compare::bare_digest;
use terragucci_model::schema::{Root, Wave};
use terragucci_model::text::listed;

use super::ApprovalContext;
use crate::ledger::{Member, RequestEntry, Terms};

/// The plans of a wave, or one plan that policy denied, as the digests that an approval must name.
#[derive(Debug, Clone, Default)]
pub struct ApprovalTarget {
    /// The set digest, which upstream computes too.
    pub digest: String,
    /// The parts of `digest`: each root's plan digest, and the wave's cost.
    pub members: Vec<Member>,
    /// The exact digest, which also covers what the set digest leaves out.
    pub exact: String,
    /// The parts of `exact`, by root.
    pub exact_members: BTreeMap<String, String>,
    /// The digest of the [`ApprovalContext`] of the roots that would act.
    pub context: Option<String>,
    /// The root and name of each failed step that an approval would waive.
    pub holds: BTreeSet<(String, String)>,
    pub description: String,
    /// For a denial, the policy rules that denied.
    pub rules: Option<Vec<String>>,
    /// The wave only moves, imports or invokes actions. Upstream counts that as no change, so only `exact` covers it.
    pub is_unseen_upstream: bool,
}

impl ApprovalTarget {
    /// `None` when a root has no digest. `title` is such as "wave 2 of 3".
    pub fn of_wave(
        wave: &Wave,
        roots: &[&Root],
        context: &ApprovalContext,
        title: &str,
        digests: &Digests,
    ) -> Option<Self> {
        let of_wave = digests.of_wave(wave, roots, |root| root.changing);
        let is_unseen_upstream = of_wave.changing.is_none();
        let member = |name: &str, digest: String| Member { member: name.into(), plan_digest: digest };
        let members = roots.iter().filter(|root| root.changing || is_unseen_upstream);
        let members = members.filter_map(|root| Some(member(&root.path, root.plan_digest.clone()?)));
        let cost = wave.cost.as_ref().and_then(|cost| digests.cost(cost)).map(|digest| member(COST_MEMBER, digest));
        let acting = roots.iter().filter(|root| root.would_act());
        let exact_members: BTreeMap<_, _> =
            acting.filter_map(|root| Some((root.path.clone(), root.exact_digest.clone()?))).collect();
        let contexts = exact_members.keys().map(|root| (root.as_str(), context.contexts.get(root).map(String::as_str)));
        Some(Self {
            digest: of_wave.changing.or(of_wave.all)?,
            exact: of_wave.exact?,
            members: members.chain(cost).collect(),
            description: format!("{title}: {}", listed(exact_members.keys(), 20)),
            context: Some(digests.set(contexts)),
            holds: context.holds.clone(),
            exact_members,
            rules: None,
            is_unseen_upstream,
        })
    }

    /// The terms of a request for this target, or of its approval.
    pub(super) fn terms(&self, repository: &str) -> Terms {
        Terms {
            plan_digest: Some(self.digest.clone()),
            exact_digest: Some(self.exact.clone()),
            context_digest: self.context.clone(),
            holds: Some(self.holds.clone()).filter(|holds| !holds.is_empty()),
            repository: Some(repository.into()),
        }
    }

    /// How the target differs from terms that have its set digest. Terms that upstream wrote bind nothing more.
    pub(super) fn departure_from(&self, terms: &Terms) -> Option<&'static str> {
        let is_waived = |hold| terms.holds.as_ref().is_some_and(|waived| waived.contains(hold));
        if *terms.exact_digest.as_ref()? != self.exact {
            Some("a plan is not exactly the one that was approved")
        } else if terms.context_digest != self.context {
            Some("a provisioner, or the place of a state, has changed since the approval")
        } else if !self.holds.iter().all(is_waived) {
            Some("a step has failed that had not when the approval was asked for")
        } else {
            None
        }
    }

    /// Whether a pull request's note with these digests showed the target. Upstream's note has no exact digest, and no
    /// note has a set digest for a wave that is unseen upstream.
    pub(super) fn is_in_note(&self, digest: Option<&str>, exact: Option<&str>) -> bool {
        let has_digest = |digest| bare_digest(digest) == bare_digest(&self.digest);
        match (digest, exact) {
            (Some(digest), Some(exact)) => has_digest(digest) && exact == self.exact,
            (Some(digest), None) => has_digest(digest),
            (None, Some(exact)) => self.is_unseen_upstream && exact == self.exact,
            (None, None) => false,
        }
    }

    /// The roots whose plans differ from those of a request. Where that cannot be told, every root that would act.
    pub(super) fn moved_since(&self, request: Option<&RequestEntry>) -> Vec<String> {
        fn pairs(members: &[Member]) -> BTreeSet<(&str, &str)> {
            members.iter().map(|member| (member.member.as_str(), bare_digest(&member.plan_digest))).collect()
        }
        let mut moved = BTreeSet::new();
        if let Some(exact) = request.and_then(|request| request.exact_members.as_ref()) {
            let paths = exact.keys().chain(self.exact_members.keys());
            moved.extend(paths.filter(|path| exact.get(*path) != self.exact_members.get(*path)).map(String::as_str));
        }
        if moved.is_empty()
            && let Some(members) = request.and_then(|request| request.members.as_ref())
        {
            moved.extend(pairs(members).symmetric_difference(&pairs(&self.members)).map(|(path, _)| *path));
        }
        moved.remove(COST_MEMBER);
        if moved.is_empty() {
            moved.extend(self.exact_members.keys().map(String::as_str));
        }
        moved.into_iter().map(String::from).collect()
    }
}
