//! Whether a change to a policy, a binding or a firewall allows more or less, and how much that matters.

mod bindings;
mod comparison;
mod documents;
mod firewalls;
mod grants;
mod patterns;
mod policy;
mod ranges;

use std::cell::OnceCell;

use foldhash::HashSet;
use terragucci_catalog::Role;
use terragucci_model::Rule;
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::schema::{Access, Action, Circumstance, Finding, Grant, Severity};

use super::PlanContext;
use super::object::{Object, doubted};

pub(super) use self::documents::own_accounts;

/// A finding names this many things that are newly allowed, and counts the rest.
const MAX_GRANTS: usize = 8;

/// Something that is newly allowed.
struct Gain {
    rule: Rule,
    grant: Grant,
    doubt: Option<Circumstance>,
}

/// How one attribute's access changes.
#[derive(Default)]
struct Shift {
    path: Option<&'static str>,
    direction: Access,
    gains: Vec<Gain>,
    /// The direction is unknown, but what the policy is probably made from allows nothing new.
    seems_no_wider: bool,
}

/// What the rest of a root says. Each part is worked out when it is first needed.
pub(super) struct Peers<'p, 'a, 'c> {
    objects: &'p [Object<'a, 'c>],
    context: &'p PlanContext<'a>,
    /// What its changed objects allowed before. When a list shifts, a rule or a binding only changes its address.
    flows: OnceCell<firewalls::ByFirewall>,
    bindings: OnceCell<HashSet<bindings::Binding>>,
    accounts: OnceCell<HashSet<String>>,
    deferred: OnceCell<super::instances::Instances>,
}

impl<'p, 'a, 'c> Peers<'p, 'a, 'c> {
    pub fn new(objects: &'p [Object<'a, 'c>], context: &'p PlanContext<'a>) -> Self {
        Self {
            objects,
            context,
            flows: OnceCell::new(),
            bindings: OnceCell::new(),
            accounts: OnceCell::new(),
            deferred: OnceCell::new(),
        }
    }
}

/// The direction of an object's access, if it has any and that changes, and the findings on it.
pub(super) fn judge(object: &Object<'_, '_>, peers: &Peers<'_, '_, '_>) -> (Option<Access>, Vec<Finding>) {
    let moved = changes_target(object).then(|| Object { before: object.before.absent(), ..*object });
    let object = moved.as_ref().unwrap_or(object);
    let mut shifts = documents::judge(object, peers);
    shifts.extend(bindings::judge(object, peers));
    shifts.extend(firewalls::judge(object, peers));
    let order = [Access::Wider, Access::Unknown, Access::Narrower, Access::Same];
    let direction = order.into_iter().find(|wanted| shifts.iter().any(|shift| shift.direction == *wanted));
    (direction, shifts.into_iter().flat_map(|shift| findings(object, shift)).collect())
}

/// Whether a grant goes to another role, bucket, network or the like, where all of it is new.
fn changes_target(object: &Object<'_, '_>) -> bool {
    let is_target = |name: &str| object.entry.catalog.paths(Role::GrantTarget).any(|path| path == name);
    let mut attributes = object.change.attributes.iter();
    attributes.any(|attribute| attribute.before.is_some() && attribute.after.is_some() && is_target(&attribute.path))
}

fn findings(object: &Object<'_, '_>, shift: Shift) -> Vec<Finding> {
    let finding = |rule| Finding {
        path: shift.path.map(String::from),
        access: Some(shift.direction.clone()),
        ..object.finding(rule)
    };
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
            .any(|it| Some(it.path.as_str()) == shift.path && it.sensitive && !it.unknown);
        return Vec::from_iter((object.change.action != Action::Create || is_hidden).then_some(finding));
    }
    let of_kind = |((rule, doubt), grants): ((Rule, Option<Circumstance>), Vec<Grant>)| {
        let mut grants = each_once(grants);
        let unlisted = grants.len().saturating_sub(MAX_GRANTS) as u64;
        grants.truncate(MAX_GRANTS);
        grants.shrink_to_fit();
        doubt.into_iter().fold(Finding { grants, unlisted, ..finding(rule) }, doubted)
    };
    bucketed(shift.gains.into_iter().map(|gain| ((gain.rule, gain.doubt), gain.grant)))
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
