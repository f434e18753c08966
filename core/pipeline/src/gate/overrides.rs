//! Overrides, each of which lets one plan through that policy denied.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::digest::{Binding, lines_hash};
use terragucci_model::schema::{Override, PolicyResult, Refusal, RefusalReason, Root, RootPolicy};

use super::history::{Asked, History, Standing};
use super::{ApprovalRules, ApprovalTarget, Job, Mode};
use crate::ledger::{ApprovalEntry, GateName, Ledger, LedgerEntry, Member, RequestEntry};

#[derive(Default)]
pub struct Overrides {
    /// The overrides that let a root through.
    pub granted: Vec<ApprovalEntry>,
    /// The denials to record in the ledger, so that they can be overridden.
    pub requests: Vec<RequestEntry>,
    /// By root, the id of the denial that waits for an override.
    pub request_ids: BTreeMap<String, String>,
    /// Set if any root is not let through.
    pub refusal: Option<Refusal>,
    /// For the job's log: why an override did not count.
    pub remarks: Vec<String>,
}

impl Overrides {
    /// The records that `job` uses the granted overrides.
    pub fn used_entries(&self, job: &Job) -> Vec<LedgerEntry> {
        self.granted.iter().map(|granted| LedgerEntry::Used(job.use_of(granted))).collect()
    }
}

/// What an override of this verdict must name: the root, its plan, and the rules that denied it.
fn denial(root: &Root, verdict: &RootPolicy, binding: &dyn Fn(&Root) -> Binding) -> Option<ApprovalTarget> {
    if verdict.result != PolicyResult::Denied {
        return None;
    }
    let (plan_digest, exact) = root.plan_digest.clone().zip(root.exact_digest.clone())?;
    let rules = Vec::from_iter(verdict.rules.iter().flatten().cloned().collect::<BTreeSet<_>>());
    let parts = [GateName::OVERRIDE, &root.path, &plan_digest].into_iter().chain(rules.iter().map(String::as_str));
    Some(ApprovalTarget {
        digest: format!("sha256:{}", lines_hash(parts)),
        members: vec![Member { member: root.path.clone(), plan_digest }],
        exact_members: [(root.path.clone(), exact)].into(),
        description: format!("{} was denied by {}", root.path, rules.join(", ")),
        context: Some(format!("sha256:{}", lines_hash(rules.iter().map(String::as_str)))),
        rules: Some(rules),
        binding: binding(root),
        is_redacted: root.redacted_digests,
        ..ApprovalTarget::default()
    })
}

/// Why an override does not count. `None` if it counts.
fn objection_to(entry: &ApprovalEntry, rules: &ApprovalRules, job: &Job) -> Option<&'static str> {
    if entry.via.is_some() {
        Some("it came from a review")
    } else if !rules.may_override(&entry.by) {
        Some("`policy.override` at the base does not list that name")
    } else if entry.note.as_deref().is_none_or(|reason| reason.trim().is_empty()) {
        Some("it gives no reason")
    } else {
        rules.objection_to(entry, &job.repository)
    }
}

/// Adds to each denied verdict the override that covers it. A policy that could not be checked cannot be overridden.
pub fn decide_overrides(
    roots: &[&Root],
    binding: &dyn Fn(&Root) -> Binding,
    verdicts: &mut BTreeMap<String, RootPolicy>,
    ledger: &Ledger,
    rules: &ApprovalRules,
    job: &Job,
) -> Overrides {
    let counts = |entry: &ApprovalEntry| objection_to(entry, rules, job).is_none();
    let entries = ledger.gate_entries(GateName::OVERRIDE);
    let mut overrides = Overrides::default();
    let mut refusal = Refusal { reason: RefusalReason::Policy, ..Refusal::default() };
    for root in roots {
        let Some(verdict) = verdicts.get_mut(&root.path).filter(|it| it.result != PolicyResult::Passed) else {
            continue;
        };
        if let Some(target) = denial(root, verdict, binding).filter(|_| !rules.overriders.is_empty()) {
            let name = job.scope.gate(GateName::denial(&root.path));
            let history = History::new(&name, &entries);
            match history.standing(&target, job, &counts) {
                Standing::Approved(entry) => {
                    verdict.r#override = Some(Override {
                        by: entry.by.clone(),
                        at: entry.header.timestamp.as_str().into(),
                        rules: target.rules.unwrap_or_default(),
                        reason: entry.note.clone().unwrap_or_default(),
                        plan_digest: root.plan_digest.clone().unwrap_or_default(),
                        digest: target.digest,
                        sealed: rules.mode == Mode::Sealed,
                        ..Override::default()
                    });
                    overrides.granted.push(entry.clone());
                    continue;
                }
                Standing::Moved(entry, _) => {
                    refusal.reason = RefusalReason::Override;
                    refusal.approved = entry.terms.plan_digest.clone();
                    refusal.by = Some(entry.by.clone());
                }
                Standing::Waiting => {}
            }
            for entry in history.answers() {
                if let Some(cause) = objection_to(entry, rules, job) {
                    overrides.remarks.push(format!("the override by {} does not count: {cause}", entry.by));
                }
            }
            let Asked { request, is_new } = history.ask(&target, rules, job, &counts);
            overrides.request_ids.insert(root.path.clone(), request.terms.id());
            if is_new {
                overrides.requests.push(request);
            }
        }
        refusal.roots.push(root.path.clone());
    }
    if !refusal.roots.is_empty() {
        overrides.refusal = Some(refusal);
    }
    overrides
}
