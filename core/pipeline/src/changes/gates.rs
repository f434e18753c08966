//! A root cannot leave its gate behind by taking another name.

use terragucci_core::GateRule;
use terragucci_model::buckets::each_once;
use terragucci_model::text::listed;

use crate::Repository;
use crate::graph::Removed;
use crate::layout::PlainRoot;

/// A root that takes over a state keeps the gate of the root that had it, for this change. Returns a notice where later
/// changes will be held to less.
pub fn carry_gates(repository: &mut Repository, earlier: &[PlainRoot]) -> Vec<String> {
    let gates = &mut repository.settings.config.gate;
    let mut loosened = Vec::new();
    for was in earlier.iter().filter(|was| was.setup.refusal.is_none()) {
        let rule = gates.of_root(&was.name);
        let heirs = repository.plain.values().filter(|root| root.name != was.name && root.has_state_of(was));
        loosened
            .extend(heirs.filter(|heir| gates.of_root(&heir.name) < rule).map(|heir| (&was.name, &heir.name, rule)));
    }
    let carry = |(was, heir, rule): (&String, &String, GateRule)| {
        gates.tighten_root(heir, rule);
        format!(
            "{heir} takes over the state of {was}, whose gate is `{}`; after this change it has a looser one, unless `gate` is changed to match it",
            rule.name()
        )
    };
    loosened.into_iter().map(carry).collect()
}

/// Holds each root that `atlantis.yaml` lets no one apply unasked, now or before the change. Returns a notice on them.
pub fn hold_as_atlantis_does(repository: &mut Repository, earlier: &[PlainRoot]) -> Option<String> {
    let held = || repository.plain.values().chain(earlier).filter_map(|root| Some((&root.name, root.setup.held_by?)));
    let gates = &mut repository.settings.config.gate;
    let tightened =
        Vec::from_iter(each_once(held()).into_iter().filter(|(name, _)| gates.of_root(name) < GateRule::Always));
    for (name, _) in &tightened {
        gates.tighten_root(name, GateRule::Always);
    }
    let keys = each_once(tightened.iter().map(|(_, key)| *key)).join(" and ");
    let names = listed(tightened.iter().map(|(name, _)| name), 5);
    (!tightened.is_empty()).then(|| format!("{names}: each change is planned, and waits for an approval, because of {keys} in atlantis.yaml; `gate: always` for them says so too"))
}

/// A renamed root keeps the gate of its old path. If a root is deleted with its state, each new one may be that root
/// about to create everything again, and so waits.
pub fn hold_successors(repository: &mut Repository, removed: &[Removed], is_new_folder: &dyn Fn(&str) -> bool) {
    let gates = &mut repository.settings.config.gate;
    for (root, heir) in removed.iter().filter_map(|root| Some((&root.path, root.heir.as_ref()?))) {
        gates.tighten_root(heir, gates.of_root(root));
    }
    if removed.iter().any(|root| root.heir.is_none()) {
        let lost = || removed.iter().filter(|root| root.heir.is_none()).filter_map(|root| root.root.as_ref());
        let is_new = |folder: &str| lost().any(|root| root.folder == folder) || is_new_folder(folder);
        for (path, _) in repository.graph.roots.iter().filter(|(_, node)| is_new(&node.folder)) {
            gates.tighten_root(path, GateRule::Always);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gates_after(heir: Option<&str>) -> [GateRule; 3] {
        let mut repository = Repository::default();
        repository.settings.config.gate = serde_json::from_str(r#"{"prod/**": "on-destroy", "**": "never"}"#).unwrap();
        for name in ["live", "old", "other"] {
            repository.graph.roots.entry(name.into()).or_default().folder = name.into();
        }
        let removed = [Removed { path: "prod".into(), heir: heir.map(String::from), root: None }];
        hold_successors(&mut repository, &removed, &|folder| folder != "old");
        ["live", "old", "other"].map(|name| repository.settings.config.gate.of_root(name))
    }

    #[test]
    fn only_the_heir_of_a_state_takes_over_its_gate() {
        assert_eq!(gates_after(Some("live")), [GateRule::OnDestroy, GateRule::Never, GateRule::Never]);
    }

    #[test]
    fn every_new_root_waits_if_a_state_has_no_heir() {
        assert_eq!(gates_after(None), [GateRule::Always, GateRule::Never, GateRule::Always]);
    }
}
