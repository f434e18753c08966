//! Why a change deserves a person. Rules judge the change and not the state, and read only redacted values.
//!
//! [`review`] judges one root while its plan is at hand. [`conclude`] then adds what takes several roots, and what the
//! config says. `docs/findings.md` has the limits.

mod access;
mod across;
mod causes;
mod configured;
mod data_loss;
mod instances;
mod moved;
mod object;
mod outages;
mod ownership;
mod routine;
mod safeguards;
mod shifted;
mod spare;

use foldhash::{HashMap, HashSet};
use terragucci_analysis::roots::is_production;
use terragucci_catalog::{Purpose, ResourceType};
use terragucci_model::Rule;
use terragucci_model::buckets::tallied;
use terragucci_model::json::code_unit_order;
use terragucci_model::schema::{Action, Change, ChangeKind, Finding, Report};

use self::across::RootFacts;
use self::object::{Object, RootContext};
use crate::config::FindingsConfig;
use crate::plan::CrossRootIds;
use crate::redact::{Code, Redacted, RedactedChange};

/// The redacted plan of one root.
struct PlanContext<'a> {
    plan: Redacted<'a>,
    entries: &'a [RedactedChange<'a>],
    code: &'a Code<'a>,
    /// The changes are what happened outside the code, so nothing is about to be applied.
    is_drift: bool,
}

/// What one root's plan gave.
#[derive(Default)]
pub(crate) struct Reviewed {
    /// They do not name their root yet.
    findings: Vec<Finding>,
    facts: RootFacts,
}

fn is_judged(change: &Change) -> bool {
    matches!(change.action, Action::Create | Action::Update | Action::Replace | Action::Delete)
        && !matches!(change.kind, Some(ChangeKind::Tags | ChangeKind::Description))
}

/// Judges a root's changes, and gives them their `access`, `caused_by` and `routine`. Each comes with its entry in the plan.
pub(crate) fn review<'a>(
    path: &str,
    plan: Redacted<'a>,
    code: &'a Code<'a>,
    entries: &'a [RedactedChange<'a>],
    changes: &mut [(&'a RedactedChange<'a>, Change)],
    is_drift: bool,
    cross_root_ids: &CrossRootIds,
) -> Reviewed {
    let context = PlanContext { plan, entries, code, is_drift };
    let today = plan.shown_of("timestamp").as_deref().and_then(outages::date);
    let root = RootContext { today, is_production: is_production(path) };
    let judged = changes.iter().enumerate().filter(|(_, (_, change))| is_judged(change));
    let (positions, objects): (Vec<_>, Vec<_>) =
        judged.map(|(position, (entry, change))| (position, Object::new(entry, change, root))).unzip();

    let moves = moved::Moves::among(&objects, &context, cross_root_ids);
    let mut findings = moves.findings(&objects, &context);
    let destroyed = data_loss::DestroyedIds::of(&objects);
    let peers = access::Peers::new(&objects, &context);
    let ownership = ownership::Ownership::new(&objects, &context);
    let mut access = Vec::with_capacity(objects.len());
    for (position, object) in objects.iter().enumerate() {
        findings.extend(data_loss::judge(object, is_drift, moves.has_successor(position)));
        // An object that only changes its address is judged as if it were updated.
        let successor = moves.predecessor(position).map(|earlier| object.succeeding(&objects[earlier]));
        let is_suppressed = moves.has_successor(position) || destroyed.owner_of(object).is_some();
        let object = successor.as_ref().unwrap_or(object);
        let acts_on_existing = || ownership.acts_on_existing(object);
        let (change, of_access) = access::judge(object, &peers, &acts_on_existing);
        access.push(change);
        if !is_suppressed {
            findings.extend(ownership.judge(object).into_iter().chain(of_access));
            let mut of_settings = safeguards::judge(object, outages::judge(object, &acts_on_existing));
            spare::weigh(object, &mut of_settings);
            of_settings.retain(|finding| !finding.path.as_ref().is_some_and(|path| ownership.hands_over(object, path)));
            findings.extend(of_settings);
        }
    }
    let (mut causes, mut routine) = (HashMap::default(), HashSet::default());
    if !is_drift {
        causes = causes::causes(&objects, &destroyed, &context);
        for shifted::Shift { finding, followers } in shifted::shifts(&objects) {
            causes.extend(followers.into_iter().map(|follower| (follower, finding.address.clone())));
            findings.push(finding);
        }
        routine = routine::routine(&objects, &access, &findings, &causes, entries);
    }
    let facts = RootFacts::of(&objects, &context, moves.into_unpaired(), cross_root_ids);
    drop((peers, ownership));
    drop(objects);
    for (at, (position, access)) in positions.into_iter().zip(access).enumerate() {
        let change = &mut changes[position].1;
        (change.access, change.caused_by, change.routine) =
            (access.direction, causes.remove(&at), routine.contains(&at));
    }
    Reviewed { findings, facts }
}

/// Sets the report's findings, from those of each of its roots.
pub(crate) fn conclude(report: &mut Report, reviews: Vec<Reviewed>, config: &FindingsConfig) {
    if !report.format().has_plans() {
        return;
    }
    let mut findings = across::judge(&report.roots, &Vec::from_iter(reviews.iter().map(|review| &review.facts)));
    for (root, review) in report.roots.iter().zip(reviews) {
        for mut finding in review.findings {
            finding.root.clone_from(&root.path);
            finding.related.iter_mut().for_each(|place| place.root.clone_from(&root.path));
            findings.push(finding);
        }
    }
    let changes = report.roots.iter().flat_map(|root| &root.changes).filter(|change| is_judged(change));
    let types = tallied(changes.map(|change| &change.r#type)).into_iter();
    let unknown = types.filter(|(r#type, _)| ResourceType::of(r#type).purpose() == Purpose::Unknown);
    report.unknown_types = unknown.map(|(r#type, count)| (r#type.clone(), count as u64)).collect();
    configured::set_severities(&mut findings, config);
    // The config's queries may ask for the built-in findings.
    report.findings = Some(findings);
    let mut own = configured::run_queries(report, config);
    configured::set_severities(&mut own, config);
    report.findings.get_or_insert_default().extend(own);
    routine::withdraw_from_grave(report);
    let findings = report.findings.get_or_insert_default();
    findings.sort_by(|a, b| code_unit_order(&a.root, &b.root).then_with(|| code_unit_order(&a.address, &b.address)));
    // The config's own rules come last.
    findings.sort_by_cached_key(|finding| {
        (finding.severity.clone(), finding.rule.parse::<Rule>().map_err(|_| finding.rule.clone()))
    });
}
