//! The digests over several roots, from nothing but what a report holds.

use terragucci_model::schema::{Root, Wave};

use super::Digests;

pub const COST_MEMBER: &str = "(monthly cost)";

pub struct WaveDigests {
    /// Over every root of the wave.
    pub all: Option<String>,
    /// Over the roots that upstream calls changing.
    pub changing: Option<String>,
    /// Over the exact digests of the roots that we call changed.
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
