//! What an approval is asked for.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_analysis::compare::bare_digest;
use terragucci_core::digest::{Binding, COST_MEMBER, Digests, KEYED_PREFIX, SecretDigests};
use terragucci_model::schema::{ApprovalNeed, Root, Wave};
use terragucci_model::text::listed;

use super::ApprovalContext;
use crate::ledger::{ApprovalEntry, DIGEST_VERSION, Member, OpenValues, RequestEntry, ShownContext, Terms};

/// The plans of a wave, or one plan that policy denied, as the digests that an approval must name.
#[derive(Clone, Default)]
pub struct ApprovalTarget {
    /// The set digest, which upstream computes too.
    pub digest: String,
    /// The parts of `digest`: each root's plan digest, and the wave's cost.
    pub members: Vec<Member>,
    /// What the plans would do. It decides whether an approval holds, unless that is upstream's.
    pub binding: Binding,
    /// The parts of the exact digest, by root.
    pub exact_members: BTreeMap<String, String>,
    /// The roots that would write or change a hidden value.
    pub hiding_roots: Vec<String>,
    /// The digest of the [`ApprovalContext`] of the roots that would act.
    pub context: Option<String>,
    pub shown_contexts: BTreeMap<String, ShownContext>,
    /// The root and name of each failed step that an approval would waive.
    pub holds: BTreeSet<(String, String)>,
    /// The roots that an approval would send it past.
    pub past: BTreeSet<String>,
    /// The plans without the values that the config leaves open.
    pub open: Option<OpenValues>,
    /// The same without those that the last approver left open, too.
    pub open_by_approver: Option<OpenValues>,
    /// The same without those that have differed since the last request, too.
    pub varying: Option<OpenValues>,
    /// Who must approve. Without any, one approval of any kind will do.
    pub needs: Vec<ApprovalNeed>,
    /// The lines of the ledger whose comments the forge has confirmed.
    pub proven: Vec<ApprovalEntry>,
    /// The globs by which the job was asked for its roots.
    pub only: Vec<String>,
    pub description: String,
    /// For a denial, the policy rules that denied.
    pub rules: Option<Vec<String>>,
    /// `digest` leaves out hidden values, so it is not the one that upstream computes.
    pub is_redacted: bool,
}

/// How the terms of an approval bear on a target.
#[derive(Debug, PartialEq)]
pub(super) enum Fit {
    Covers,
    /// They are for other plans. With the cause, where comparing the two reports would not show it.
    Moved(Option<&'static str>),
    /// Their digests are of another kind, so they say nothing of these plans. With the cause.
    OtherKind(&'static str),
}

impl ApprovalTarget {
    /// `None` when a root has no digest. `title` is such as "wave 2 of 3".
    pub fn of_wave(
        wave: &Wave,
        roots: &[&Root],
        context: &ApprovalContext,
        title: &str,
        digests: &Digests,
        secrets: &SecretDigests,
    ) -> Option<Self> {
        let of_wave = digests.of_wave(wave, roots, secrets, |root| root.changing);
        // Upstream counts a wave that only moves, imports or invokes actions as no change.
        let is_unseen_upstream = of_wave.changing.is_none();
        let member = |name: &str, digest: String| Member { member: name.into(), plan_digest: digest };
        let members = roots.iter().filter(|root| root.changing || is_unseen_upstream);
        let is_redacted = members.clone().any(|root| root.redacted_digests);
        let members = members.filter_map(|root| Some(member(&root.path, root.plan_digest.clone()?)));
        let cost = wave.cost.as_ref().and_then(|cost| digests.cost(cost)).map(|digest| member(COST_MEMBER, digest));
        let acting = roots.iter().filter(|root| root.would_act());
        let exact_members: BTreeMap<_, _> =
            acting.filter_map(|root| Some((root.path.clone(), root.exact_digest.clone()?))).collect();
        let contexts = exact_members.keys().map(|root| (root.as_str(), context.contexts.get(root).map(String::as_str)));
        Some(Self {
            digest: of_wave.changing.or(of_wave.all)?,
            binding: of_wave.binding?,
            members: members.chain(cost).collect(),
            description: format!("{title}: {}", listed(exact_members.keys(), 20)),
            context: Some(digests.set(contexts)),
            holds: context.holds.iter().filter(|(root, _)| wave.roots.contains(root)).cloned().collect(),
            past: wave.sent_past.iter().cloned().collect(),
            shown_contexts: exact_members
                .keys()
                .filter_map(|root| Some((root.clone(), context.shown.get(root)?.clone())))
                .collect(),
            hiding_roots: exact_members.keys().filter(|root| secrets.has(root)).cloned().collect(),
            exact_members,
            is_redacted,
            ..Self::default()
        })
    }

    /// The terms of a request for this target, or of its approval.
    pub(super) fn terms(&self, repository: &str) -> Terms {
        Terms {
            plan_digest: Some(self.digest.clone()),
            exact_digest: Some(self.binding.exact.clone()),
            hidden_digest: self.binding.hidden(),
            digest_version: Some(DIGEST_VERSION),
            context_digest: self.context.clone(),
            holds: Some(self.holds.clone()).filter(|holds| !holds.is_empty()),
            past: Some(self.past.clone()).filter(|past| !past.is_empty()),
            open: self.open.clone(),
            varying: self.varying.clone(),
            repository: Some(repository.into()),
        }
    }

    /// Whether these terms allow the target.
    pub(super) fn fit(&self, terms: &Terms) -> Fit {
        let has_set_digest = terms.has_plan_digest(&self.digest);
        if !self.past.is_subset(terms.past.as_ref().unwrap_or(&BTreeSet::new())) {
            return Fit::OtherKind("it does not send these roots past those that they follow");
        }
        let Some(exact) = &terms.exact_digest else {
            return match (self.is_redacted, has_set_digest) {
                (true, _) => Fit::OtherKind("upstream's digests cover hidden values; set `digests: upstream`"),
                (false, true) => Fit::Covers,
                (false, false) => Fit::Moved(None),
            };
        };
        let is_waived = |hold| terms.holds.as_ref().is_some_and(|waived| waived.contains(hold));
        let differs_only_where_open =
            terms.open.is_some() && [&self.open, &self.open_by_approver].contains(&&terms.open);
        if terms.digest_version != Some(DIGEST_VERSION) {
            Fit::OtherKind("another release of terragucci took its digests")
        } else if exact.starts_with(KEYED_PREFIX) != self.binding.exact.starts_with(KEYED_PREFIX) {
            Fit::OtherKind("only one of the two jobs had TERRAGUCCI_DIGEST_KEY")
        } else if !differs_only_where_open && !self.binding.is_named_by(exact, terms.hidden_digest.as_deref()) {
            Fit::Moved(if *exact == self.binding.exact {
                Some(
                    "a hidden value has changed since the approval; if it does in every plan, name it under `volatile` in the config",
                )
            } else {
                has_set_digest.then_some("a plan is not exactly the one that was approved")
            })
        } else if terms.context_digest != self.context {
            Fit::Moved(Some(if self.rules.is_some() {
                "other rules deny the plan now"
            } else {
                "a provisioner, or the place of a state, has changed since the approval"
            }))
        } else if !self.holds.iter().all(is_waived) {
            Fit::Moved(Some("a step has failed that had not when the approval was asked for"))
        } else {
            Fit::Covers
        }
    }

    /// Whether a pull request's note showed the target. A note knows neither the states nor the steps of the apply.
    /// `None` is for notes that have shown each of its changes.
    pub(super) fn fit_of_note(&self, noted: Option<&Terms>) -> Fit {
        let noted = noted.cloned().unwrap_or_else(|| Terms { past: None, ..self.terms("") });
        if noted.plan_digest.is_none() && noted.exact_digest.is_none() {
            return Fit::OtherKind("its note does not show all of these changes");
        }
        self.fit(&Terms { context_digest: self.context.clone(), holds: Some(self.holds.clone()), ..noted })
    }

    /// Whether a note has the digests of exactly these plans.
    pub fn is_noted_as(&self, noted: &Terms) -> bool {
        self.fit_of_note(Some(noted)) == Fit::Covers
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
        } else if let Some(members) = request.and_then(|request| request.members.as_ref()) {
            moved.extend(pairs(members).symmetric_difference(&pairs(&self.members)).map(|(path, _)| *path));
        }
        moved.remove(COST_MEMBER);
        let has_same_context = request.is_some_and(|request| request.terms.context_digest == self.context);
        if moved.is_empty() && has_same_context {
            moved.extend(self.hiding_roots.iter().map(String::as_str));
        }
        if moved.is_empty() {
            moved.extend(self.exact_members.keys().map(String::as_str));
        }
        moved.into_iter().map(String::from).collect()
    }
}
