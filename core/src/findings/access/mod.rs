//! Whether a change to a policy, a binding or a firewall allows more or less, and how much that matters.

mod audience;
mod bindings;
mod comparison;
mod documents;
mod firewalls;
mod grants;
mod losses;
mod patterns;
mod policy;
pub(super) mod ranges;

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use terragucci_catalog::Role;
use terragucci_model::Rule;
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::schema::{Access, Action, Circumstance, Finding, Grant, Severity};

use super::PlanContext;
use super::object::{Object, doubted};
use super::routine::AccessChange;
use super::spare::is_for_trials;

pub(super) use self::documents::{own_accounts, unlisted_policies};

/// A finding names this many things that are newly allowed, and counts the rest.
const MAX_GRANTS: usize = 8;

/// Something that is newly allowed.
struct Gain {
    rule: Rule,
    grant: Grant,
    doubt: Option<Circumstance>,
}

/// Something that is no longer allowed, or is newly denied.
struct Loss {
    rule: Rule,
    grant: Grant,
    /// It was for a person, or not for real use.
    is_spare: bool,
}

/// How one attribute's access changes.
#[derive(Default)]
struct Shift {
    path: Option<String>,
    direction: Access,
    gains: Vec<Gain>,
    losses: Vec<Loss>,
    /// The direction is unknown, but what the policy is probably made from allows nothing new.
    seems_no_wider: bool,
}

/// What the rest of a root says. Each part is worked out when it is first needed.
pub(super) struct Peers<'p, 'a, 'c> {
    objects: &'p [Object<'a, 'c>],
    context: &'p PlanContext<'a>,
    /// What its changed objects allow, before and after. A rule or a binding may only go from one to another.
    flows: [OnceCell<firewalls::ByFirewall>; 2],
    bindings: [OnceCell<HashSet<bindings::Binding>>; 2],
    actions: OnceCell<HashMap<String, Vec<String>>>,
    accounts: OnceCell<HashSet<String>>,
    deferred: OnceCell<super::instances::Instances>,
}

impl<'p, 'a, 'c> Peers<'p, 'a, 'c> {
    pub fn new(objects: &'p [Object<'a, 'c>], context: &'p PlanContext<'a>) -> Self {
        Self {
            objects,
            context,
            flows: Default::default(),
            bindings: Default::default(),
            actions: OnceCell::new(),
            accounts: OnceCell::new(),
            deferred: OnceCell::new(),
        }
    }
}

/// Which side of the root's changes.
#[derive(Clone, Copy)]
enum When {
    Before,
    After,
}

impl When {
    fn of<'a>(self, object: &Object<'a, '_>) -> crate::redact::Side<'a> {
        [object.before, object.after][self as usize]
    }
}

/// How an object's access changes, and the findings on that. `acts_on_existing` tells whether a new object applies to
/// one that is already there.
pub(super) fn judge(
    object: &Object<'_, '_>,
    peers: &Peers<'_, '_, '_>,
    acts_on_existing: &dyn Fn() -> bool,
) -> (AccessChange, Vec<Finding>) {
    let shifts_of = |object: &Object<'_, '_>| {
        let mut shifts = documents::judge(object, peers);
        shifts.extend(bindings::judge(object, peers).into_iter().chain(firewalls::judge(object, peers)));
        shifts
    };
    let mut shifts = if changes_target(object) {
        let halves =
            [Object { before: object.before.absent(), ..*object }, Object { after: object.after.absent(), ..*object }];
        halves.iter().flat_map(shifts_of).collect()
    } else {
        shifts_of(object)
    };
    let order = [Access::Wider, Access::Unknown, Access::Narrower, Access::Same];
    let direction = order.into_iter().find(|wanted| shifts.iter().any(|shift| shift.direction == *wanted));
    let mut losses = shifts.iter().flat_map(|shift| &shift.losses).peekable();
    let loses_only_spare = losses.peek().is_some() && losses.all(|loss| loss.is_spare);
    let mut findings = Vec::new();
    for shift in &mut shifts {
        findings.extend(of_losses(object, shift, acts_on_existing));
    }
    findings.extend(shifts.into_iter().flat_map(|shift| of_gains(object, shift)));
    (AccessChange { direction, loses_only_spare }, findings)
}

fn with_grants(finding: Finding, grants: Vec<Grant>) -> Finding {
    let mut grants = each_once(grants);
    let unlisted = grants.len().saturating_sub(MAX_GRANTS) as u64;
    grants.truncate(MAX_GRANTS);
    grants.shrink_to_fit();
    Finding { grants, unlisted, ..finding }
}

fn of_losses(object: &Object<'_, '_>, shift: &mut Shift, acts_on_existing: &dyn Fn() -> bool) -> Vec<Finding> {
    let mut losses = std::mem::take(&mut shift.losses);
    let is_destroyed = object.change.action == Action::Delete;
    if object.change.action == Action::Create {
        losses.retain(|loss| {
            loss.rule == Rule::RequestsRefused
                && object.entry.catalog.is_only_grant()
                && !object.is(terragucci_catalog::Kind::AppliesOnceAttached)
                && acts_on_existing()
        });
    } else if is_destroyed && !object.entry.catalog.is_only_grant() {
        losses.clear();
    }
    // A destroy is an item and holds its wave by itself, and most are of what is no longer used.
    let is_mild = !losses.is_empty() && (is_destroyed || is_for_trials(object));
    let by_rule =
        bucketed(losses.into_iter().map(|it| (if is_mild { Rule::AccessNarrower } else { it.rule }, it.grant)));
    let finding = |rule| Finding { path: shift.path.clone(), access: Some(Access::Narrower), ..object.finding(rule) };
    by_rule.into_iter().map(|(rule, grants)| with_grants(finding(rule), grants)).collect()
}

/// Whether a grant goes to another role, bucket, network or the like, where all of it is new.
fn changes_target(object: &Object<'_, '_>) -> bool {
    let is_target = |name: &str| object.entry.catalog.paths(Role::GrantTarget).any(|path| path == name);
    let mut attributes = object.change.attributes.iter();
    attributes.any(|attribute| attribute.before.is_some() && attribute.after.is_some() && is_target(&attribute.path))
}

fn of_gains(object: &Object<'_, '_>, shift: Shift) -> Vec<Finding> {
    let finding =
        |rule| Finding { path: shift.path.clone(), access: Some(shift.direction.clone()), ..object.finding(rule) };
    if shift.direction == Access::Unknown {
        let mut finding = finding(Rule::AccessUnknown);
        if shift.seems_no_wider {
            finding.severity = Severity::Low;
            finding.circumstances.push(Circumstance::ProbablyNoWider);
        }
        // Much of a new object is unknown, but what is only hidden has been written by someone.
        let is_hidden = object
            .change
            .attributes
            .iter()
            .any(|it| Some(&it.path) == shift.path.as_ref() && it.sensitive && !it.unknown);
        return Vec::from_iter((object.change.action != Action::Create || is_hidden).then_some(finding));
    }
    let of_kind = |((rule, doubt), grants): ((Rule, Option<Circumstance>), Vec<Grant>)| {
        let mut finding = with_grants(finding(rule), grants);
        // Many a role is meant for all of an organisation's repositories. It is alarming for one that was not.
        if rule == Rule::AnyRepository && object.is_new() {
            finding.severity = Severity::Medium;
        }
        doubt.into_iter().fold(finding, doubted)
    };
    bucketed(shift.gains.iter().map(|gain| ((gain.rule, gain.doubt.clone()), gain.grant.clone())))
        .into_iter()
        .map(of_kind)
        .collect()
}

/// The direction of a change to a set, from whether it gained or lost anything for certain, and whether all of it is
/// known.
fn direction(gains: bool, loses: bool, is_known: bool) -> Access {
    match (gains, is_known, loses) {
        (true, ..) => Access::Wider,
        (false, false, _) => Access::Unknown,
        (false, true, true) => Access::Narrower,
        (false, true, false) => Access::Same,
    }
}
