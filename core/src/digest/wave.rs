//! Set digests: one digest over several roots. They use only fields of the report, so `verify` can recompute them.

use terragucci_model::schema::{Root, Wave};

use super::Digests;

/// The name under which a wave's cost is listed among the roots of a set digest.
pub const COST_MEMBER: &str = "(monthly cost)";

pub struct WaveDigests {
    /// Covers the plan digest of every root of the wave.
    pub all: Option<String>,
    /// Covers the plan digests of the roots that change something by upstream's definition, which ignores moves and
    /// imports.
    pub changing: Option<String>,
    /// Covers the exact digests of the roots in which an apply would do anything.
    pub exact: Option<String>,
}

impl Digests {
    pub(crate) fn change_set(&self, roots: &[Root]) -> String {
        self.set(
            roots.iter().filter(|root| !root.is_provisional()).map(|root| (&*root.path, root.plan_digest.as_deref())),
        )
    }

    pub fn of_wave(&self, wave: &Wave, roots: &[&Root], is_changing: impl Fn(&Root) -> bool) -> WaveDigests {
        let roots: Vec<_> = roots.iter().copied().filter(|root| !root.is_provisional()).collect();
        if roots.is_empty() || roots.iter().any(|root| root.plan_digest.is_none()) {
            return WaveDigests { all: None, changing: None, exact: None };
        }
        let cost = wave.cost.as_ref().and_then(|cost| self.cost(cost));
        let over = |kind, keep: &dyn Fn(&Root) -> bool, digest: fn(&Root) -> Option<&str>| {
            let members = roots.iter().filter(|root| keep(root)).map(|root| (root.path.as_str(), digest(root)));
            self.set_of_kind(kind, members.chain(cost.as_deref().map(|cost| (COST_MEMBER, Some(cost)))).collect())
        };
        let plan: fn(&Root) -> Option<&str> = |root| root.plan_digest.as_deref();
        WaveDigests {
            all: Some(over("change-set", &|_| true, plan)),
            changing: roots.iter().any(|root| is_changing(root)).then(|| over("change-set", &is_changing, plan)),
            exact: Some(over("terragucci-exact-set", &Root::would_act, |root| root.exact_digest.as_deref())),
        }
    }
}
