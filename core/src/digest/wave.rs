//! Set digests: one digest over several roots. They use only fields of the report, so `verify` can recompute them.

use terragucci_model::schema::{Root, Wave};

use super::{Binding, Digests, SecretDigests};

/// The name under which a wave's cost is listed among the roots of a set digest.
pub const COST_MEMBER: &str = "(monthly cost)";

pub struct WaveDigests {
    /// Covers the plan digest of every root of the wave.
    pub all: Option<String>,
    /// Covers the plan digests of the roots that change something by upstream's definition, which ignores moves and
    /// imports.
    pub changing: Option<String>,
    /// Covers what an apply would do.
    pub binding: Option<Binding>,
}

impl Digests {
    pub fn change_set(&self, roots: &[Root]) -> String {
        self.set(
            roots.iter().filter(|root| !root.is_provisional()).map(|root| (&*root.path, root.plan_digest.as_deref())),
        )
    }

    pub fn of_wave(
        &self,
        wave: &Wave,
        roots: &[&Root],
        secrets: &SecretDigests,
        is_changing: impl Fn(&Root) -> bool,
    ) -> WaveDigests {
        let roots: Vec<_> = roots.iter().copied().filter(|root| !root.is_provisional()).collect();
        if roots.is_empty() || roots.iter().any(|root| root.plan_digest.is_none()) {
            return WaveDigests { all: None, changing: None, binding: None };
        }
        let cost = wave.cost.as_ref().and_then(|cost| self.cost(cost));
        let over = |keep: &dyn Fn(&Root) -> bool| {
            let members = roots.iter().filter(|root| keep(root)).map(|root| (&*root.path, root.plan_digest.as_deref()));
            self.set(members.chain(cost.as_deref().map(|cost| (COST_MEMBER, Some(cost)))))
        };
        WaveDigests {
            all: Some(over(&|_| true)),
            changing: roots.iter().any(|root| is_changing(root)).then(|| over(&is_changing)),
            binding: Some(self.binding(&roots, wave.cost.as_ref(), secrets)),
        }
    }
}
