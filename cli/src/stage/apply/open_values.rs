//! The digest of a wave's plans without the values that are left open.

use std::collections::BTreeSet;

use terragucci_core::detect::only_plan;
use terragucci_core::digest::COST_MEMBER;
use terragucci_model::schema::Wave;
use terragucci_pipeline::ledger::OpenValues;

use crate::stage::Plans;

impl Plans<'_> {
    /// Leaves open what the config's `volatile` matches, and `others`. `None` if that is nothing.
    pub(super) fn open_values(
        &self,
        wave: &Wave,
        acting: &[&String],
        others: &BTreeSet<(String, String)>,
    ) -> Option<OpenValues> {
        let (volatile, digests) = (&self.context.repository.settings.volatile, &self.options.digests);
        if volatile.is_empty() && others.is_empty() {
            return None;
        }
        let mut values = BTreeSet::new();
        let mut members = Vec::from_iter(wave.cost.iter().filter_map(|cost| Some((COST_MEMBER, digests.cost(cost)?))));
        for root in acting {
            let is_open = |name: &str, is_text: bool| {
                // A value inside a document can be left open only with the whole text.
                let is_named = |other: &str| {
                    other
                        .strip_prefix(name)
                        .is_some_and(|rest| rest.is_empty() || (is_text && rest.starts_with(['.', '['])))
                };
                volatile.matches(name) || others.iter().any(|(own, other)| own == *root && is_named(other))
            };
            let plan = only_plan(self.plan_json(root)?).ok()?;
            let (digest, names) = digests.exact_but_open(plan.root(), &is_open).ok()?;
            values.extend(names.iter().map(|name| ((*root).clone(), self.scrub(name))));
            members.push((root, digest));
        }
        let real = digests.set(members.iter().map(|(root, digest)| (*root, Some(digest.as_str()))));
        let salt = format!("{values:?}");
        (!values.is_empty()).then(|| OpenValues { digest: digests.publishable(real, &salt), values })
    }
}
