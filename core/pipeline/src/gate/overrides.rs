//! Letting one denied plan through.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::digest::lines_hash;
use terragucci_model::schema::{Override, PolicyResult, Refusal, RefusalReason, Root, RootPolicy};

use super::history::{History, Standing, record_of};
use super::{Asker, GateName, Ledger, Line, Member, Mode, Rules, Subject};

#[derive(Default)]
pub struct Overrides {
    /// The lines that let a root through.
    pub granted: Vec<Line>,
    /// The denials to record, so that they can be overridden.
    pub requests: Vec<Line>,
    pub refusal: Option<Refusal>,
    pub remarks: Vec<String>,
}

impl Overrides {
    pub fn used_lines(&self, asker: &Asker) -> Vec<Line> {
        self.granted.iter().map(|line| record_of(Line::USED, line, asker)).collect()
    }
}

fn denial(root: &Root, verdict: &RootPolicy) -> Option<Subject> {
    let (plan_digest, exact) = root.plan_digest.clone().zip(root.exact_digest.clone())?;
    let rules = Vec::from_iter(verdict.rules.iter().flatten().cloned().collect::<BTreeSet<_>>());
    let parts = [GateName::OVERRIDE, &root.path, &plan_digest].into_iter().chain(rules.iter().map(String::as_str));
    (verdict.result == PolicyResult::Denied).then(|| Subject {
        digest: format!("sha256:{}", lines_hash(parts)),
        members: vec![Member { member: root.path.clone(), plan_digest: plan_digest.clone() }],
        exact_members: [(root.path.clone(), exact.clone())].into(),
        description: format!("{} was denied by {}", root.path, rules.join(", ")),
        rules: Some(rules.clone()),
        exact,
        ..Subject::default()
    })
}

/// Gives each verdict the override that stands for it. A policy that could not be checked cannot be overridden.
pub fn decide_overrides(
    roots: &[&Root],
    verdicts: &mut BTreeMap<String, RootPolicy>,
    ledger: &Ledger,
    rules: &Rules,
    asker: &Asker,
) -> Overrides {
    let fault_of = |line: &Line| match () {
        () if line.via.is_some() => Some("it came from a review"),
        () if !rules.lets_override(line) => Some("`policy.override` at the base does not list that name"),
        () if line.note.as_deref().unwrap_or_default().trim().is_empty() => Some("it gives no reason"),
        () => rules.fault_of(line, &asker.repository),
    };
    let counts = |line: &Line| fault_of(line).is_none();
    let (lines, mut all, mut refusal) = (ledger.lines(GateName::OVERRIDE), Overrides::default(), Refusal::default());
    refusal.reason = RefusalReason::Policy;
    for root in roots {
        let Some(verdict) = verdicts.get_mut(&root.path).filter(|it| it.result != PolicyResult::Passed) else {
            continue;
        };
        if let Some(subject) = denial(root, verdict).filter(|_| !rules.overriders.is_empty()) {
            let name = GateName::denial(&root.path);
            let history = History::new(&name, &lines);
            match history.standing(&subject, asker, &counts) {
                Standing::Approved(line) => {
                    verdict.r#override = Some(Override {
                        by: line.by().into(),
                        at: line.timestamp.clone(),
                        rules: subject.rules.unwrap_or_default(),
                        reason: line.note.clone().unwrap_or_default(),
                        plan_digest: root.plan_digest.clone().unwrap_or_default(),
                        digest: subject.digest,
                        sealed: rules.mode == Mode::Sealed,
                        ..Override::default()
                    });
                    all.granted.push(line.clone());
                    continue;
                }
                Standing::Moved(line, _) => {
                    refusal.reason = RefusalReason::Override;
                    (refusal.approved, refusal.by) = (line.plan_digest.clone(), line.resolved_by.clone());
                }
                Standing::Waiting => {}
            }
            let remark = |line| Some(format!("the override by {} does not count: {}", Line::by(line), fault_of(line)?));
            all.remarks.extend(history.answers().filter_map(remark));
            let (request, is_new) = history.ask(&subject, rules, asker, &counts);
            all.requests.extend(is_new.then_some(request));
        }
        refusal.roots.push(root.path.clone());
    }
    Overrides { refusal: (!refusal.roots.is_empty()).then_some(refusal), ..all }
}
