//! The first pass of redaction: hiding and collecting the secrets of one plan.

use std::cell::LazyCell;

use foldhash::HashSet;
use terragucci_catalog::{Kind, ResourceType, Role};
use terragucci_model::json::Node;

use super::cursor::{Cause, Cursor};
use super::hidden::Hidden;
use super::prefilter::Suspects;
use super::walk::{Visitor, Walk};
use super::{Marks, Rules, Secrets};
use crate::host::Workers;
use crate::plan::{is_remote_state, resources_in};

/// What the first pass learned about one plan, so that the second need not work it out again.
pub(crate) struct PlanSecrets {
    pub(super) marks: Marks,
    /// The values that are hidden whole.
    pub(super) hidden: Hidden,
    /// Where the strings start in which a rule found something, or may once the run's secrets are known.
    pub(super) open: Vec<u32>,
}

/// Gathers what a plan marks or names as secret.
pub(crate) fn collect_secrets(plan: Node<'_>, rules: &Rules, workers: Workers<'_>) -> (Secrets, PlanSecrets) {
    let (suspects, marks) = workers.both(|| Suspects::of(plan.source(), rules.has_own()), || Marks::of(plan));
    let visitor = Collector { rules, secrets: Secrets::default(), open: Vec::new() };
    let mut walk = Walk { rules, marks: &marks, suspects, skips_clear: false, hidden: Hidden::default(), visitor };
    walk.plan(plan);
    let (hidden, Collector { mut secrets, open, .. }) = walk.finish();
    collect_outputs(plan, &marks, &mut secrets);
    (secrets, PlanSecrets { marks, hidden, open })
}

struct Collector<'a> {
    rules: &'a Rules,
    secrets: Secrets,
    open: Vec<u32>,
}

impl Visitor for Collector<'_> {
    const COLLECTS: bool = true;

    fn secret(&mut self, cursor: Cursor<'_>, cause: Cause) {
        match cause {
            // The marks of both sides are merged, so in a list whose elements shifted a mark may fall on an ordinary
            // value. `marked_by` collects the real secrets of a list, from each side's own marks.
            Cause::Marked if cursor.in_list => {}
            Cause::Marked => self.secrets.add_value(cursor.node),
            Cause::Proposed => {}
            Cause::Named => self.secrets.guess(&cursor.node.as_str().unwrap_or(cursor.node.raw().into())),
        }
    }

    fn marked_by(&mut self, value: Node<'_>, mask: Node<'_>) {
        if !mask.holds_true() {
            return;
        }
        if mask.kind() != value.kind() {
            return self.secrets.add_value(value);
        }
        for (item, mask) in value.items().zip(mask.items()) {
            self.marked_by(item, mask);
        }
        let masks: foldhash::HashMap<_, _> =
            mask.members().filter(|(_, mask)| mask.holds_true()).map(|(key, mask)| (key.text(), mask)).collect();
        for (key, member) in value.members() {
            if let Some(mask) = masks.get(&key.text()) {
                self.marked_by(member, *mask);
            }
        }
    }

    fn with_hash(&mut self, object: Node<'_>) {
        let texts = object.pick_all(Role::Hashed.paths());
        self.secrets.beside_hashes.extend(texts.into_iter().flatten().filter_map(Node::as_str).map(Box::from));
    }

    fn scalar(&mut self, value: Node<'_>, _: &mut Hidden) {
        if value.as_str().is_some_and(|text| self.secrets.guess_in(&text, self.rules)) {
            self.open.push(value.span().start as u32);
        }
    }
}

/// A plan marks nothing in what `terraform_remote_state` read, so only the upstream can say that an output is harmless.
fn collect_outputs(plan: Node<'_>, marks: &Marks, secrets: &mut Secrets) {
    for (_, change) in plan.members_of("output_changes").filter(|(name, _)| marks.output(&name.text()).is_none()) {
        for value in change.pick(["before", "after"]).into_iter().flatten() {
            secrets.mark_public(value);
        }
    }
    let resources = || resources_in(plan.at(&["prior_state", "values"]));
    // What a provider puts into an id, such as a subscription or a zone, is no secret.
    let parts_of_ids = LazyCell::new(|| {
        let unmarked = resources().filter(|it| marks.resource(&it.str_of("address").unwrap_or_default()).is_none());
        let of_clouds = unmarked.filter(|it| it.str_of("type").is_some_and(|it| ResourceType::of(&it).is(Kind::Cloud)));
        let ids = of_clouds.filter_map(|it| it.get("values")).flat_map(|it| it.pick_all(Role::Id.paths())).flatten();
        let parts = |id: Node<'_>| Vec::from_iter(id.text().split(['/', ':', '_']).map(String::from));
        HashSet::from_iter(ids.flat_map(parts))
    });
    for outputs in resources().filter(|it| is_remote_state(*it)).filter_map(|read| read.at(&["values", "outputs"])) {
        for (name, output) in outputs.members() {
            secrets.doubt(&name.text(), output, &|text| parts_of_ids.contains(text));
        }
    }
}
