//! What an approval is asked for.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::digest::{COST_MEMBER, Digests};
use terragucci_model::compare::bare_digest;
use terragucci_model::schema::{Root, Wave};
use terragucci_model::text::listed;

use super::{ApprovalContext, Line, Member};

#[derive(Debug, Clone, Default)]
pub struct Subject {
    pub digest: String,
    pub exact: String,
    /// Those of `digest`, and those of `exact`.
    pub members: Vec<Member>,
    pub exact_members: BTreeMap<String, String>,
    pub context: Option<String>,
    pub holds: BTreeSet<(String, String)>,
    pub description: String,
    /// For a denial, the rules that denied.
    pub rules: Option<Vec<String>>,
    /// Only `exact` sees what it does: it moves, imports or triggers, and no more.
    pub is_unseen_upstream: bool,
}

impl Subject {
    /// `None` when a root has no digest. `title` is such as "wave 2 of 3".
    pub fn of_wave(
        wave: &Wave,
        roots: &[&Root],
        circumstances: &ApprovalContext,
        title: &str,
        digests: &Digests,
    ) -> Option<Self> {
        let taken = digests.of_wave(wave, roots, |root| root.changing);
        let is_unseen_upstream = taken.changing.is_none();
        let member = |name: &str, digest: String| Member { member: name.into(), plan_digest: digest };
        let members = roots.iter().filter(|root| root.changing || is_unseen_upstream);
        let members = members.filter_map(|root| Some(member(&root.path, root.plan_digest.clone()?)));
        let cost = wave.cost.as_ref().and_then(|cost| digests.cost(cost)).map(|digest| member(COST_MEMBER, digest));
        let acting = roots.iter().filter(|root| root.would_act());
        let exact_members: BTreeMap<_, _> =
            acting.filter_map(|root| Some((root.path.clone(), root.exact_digest.clone()?))).collect();
        Some(Self {
            digest: taken.changing.or(taken.all)?,
            exact: taken.exact?,
            members: members.chain(cost).collect(),
            description: format!("{title}: {}", listed(exact_members.keys(), 20)),
            context: Some(digests.set(
                exact_members.keys().map(|root| (root.as_str(), circumstances.contexts.get(root).map(String::as_str))),
            )),
            holds: circumstances.holds.clone(),
            exact_members,
            rules: None,
            is_unseen_upstream,
        })
    }

    /// How it departs from what a line of ours records beside the set digest. A line of upstream's records nothing more.
    pub(super) fn departure_from(&self, line: &Line) -> Option<&'static str> {
        let exact = line.exact_digest.as_ref()?;
        match () {
            () if *exact != self.exact => Some("a plan is not exactly the one that was approved"),
            () if line.context_digest != self.context => {
                Some("a provisioner, or the place of a state, has changed since the approval")
            }
            () if !self.holds.iter().all(|hold| line.holds.as_ref().is_some_and(|all| all.contains(hold))) => {
                Some("a step has failed that had not when the approval was asked for")
            }
            () => None,
        }
    }

    /// A line that names it.
    pub(super) fn in_line(&self, line: Line) -> Line {
        Line {
            plan_digest: Some(self.digest.clone()),
            exact_digest: Some(self.exact.clone()),
            context_digest: self.context.clone(),
            holds: Some(self.holds.clone()).filter(|holds| !holds.is_empty()),
            ..line
        }
    }

    /// The roots whose plans are not those of a request; all, where that cannot be told.
    pub(super) fn moved_since(&self, request: Option<&Line>) -> Vec<String> {
        fn pairs(members: &[Member]) -> BTreeSet<(&str, &str)> {
            members.iter().map(|member| (member.member.as_str(), bare_digest(&member.plan_digest))).collect()
        }
        let mut moved = BTreeSet::new();
        if let Some(exact) = request.and_then(|request| request.exact_members.as_ref()) {
            let paths = exact.keys().chain(self.exact_members.keys());
            moved.extend(paths.filter(|path| exact.get(*path) != self.exact_members.get(*path)).map(String::as_str));
        }
        if let Some(members) = request.and_then(|request| request.members.as_ref()).filter(|_| moved.is_empty()) {
            moved.extend(pairs(members).symmetric_difference(&pairs(&self.members)).map(|(path, _)| *path));
        }
        moved.remove(COST_MEMBER);
        if moved.is_empty() {
            moved.extend(self.exact_members.keys().map(String::as_str));
        }
        moved.into_iter().map(String::from).collect()
    }
}
