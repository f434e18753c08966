//! One entry of a redacted plan's `resource_changes` or `resource_drift`.

use std::borrow::Cow;
use std::sync::Arc;

use terragucci_catalog::{ResourceType, Role};
use terragucci_model::address::parts;
use terragucci_model::json::Node;
use terragucci_model::schema::{Action, Step};

use super::{Mask, Redacted, Sides, View};
use crate::plan::{ResourceChange, Verb, changed_pairs, pairs};

pub(crate) struct RedactedChange<'a> {
    entry: &'a ResourceChange<'a>,
    pub address: Cow<'a, str>,
    pub r#type: Cow<'a, str>,
    pub catalog: Arc<ResourceType>,
    /// `None` when its actions cannot be read.
    pub verb: Option<Verb>,
    /// The whole object.
    pub object: Sides<'a>,
}

impl<'a> RedactedChange<'a> {
    pub fn new(entry: &'a ResourceChange<'a>, view: &'a View<'a>) -> Self {
        let address_of = |node: Option<Node<'a>>| Redacted { node: node?, view }.address();
        let address = address_of(entry.header.address).unwrap_or_default();
        // Old plans do not spell the type out.
        let r#type = address_of(entry.header.r#type).unwrap_or_else(|| parts(&address).r#type.to_owned().into());
        let sides = [entry.body.before, entry.body.after, entry.body.after_unknown];
        let object = Sides::new("".into(), sides, view.marks.resource(&entry.address), view);
        Self { entry, address, catalog: ResourceType::of(&r#type), r#type, verb: entry.verb, object }
    }

    fn part(&self, node: Option<Node<'a>>) -> Option<Redacted<'a>> {
        node.map(|node| Redacted { node, view: self.object.after.view })
    }

    pub fn is_touched(&self) -> bool {
        self.entry.is_touched()
    }

    pub fn fault(&self) -> Option<String> {
        self.entry.fault()
    }

    pub fn deposed(&self) -> Option<String> {
        self.part(self.entry.deposed.as_ref().and(self.entry.header.deposed))?.shown().map(String::from)
    }

    pub fn previous_address(&self) -> Option<String> {
        self.part(self.entry.previous_address.as_ref().and(self.entry.header.previous_address))?
            .address()
            .map(String::from)
    }

    /// Its module's address, and its instance key.
    pub fn place(&self) -> (Option<String>, Option<Step>) {
        let header = &self.entry.header;
        let module = self.part(header.module_address).and_then(Redacted::address).map(String::from);
        let index = self.part(header.index).and_then(Redacted::step);
        if header.r#type.is_some() && header.name.is_some() {
            return (module, index);
        }
        let parts = parts(&self.address);
        (module.or(parts.module.map(String::from)), index.or(parts.index))
    }

    /// What one side of the object is called in its cloud, which its address does not say. A hidden name is passed over.
    pub fn name_in<'v>(&self, object: Redacted<'v>) -> Option<Cow<'v, str>> {
        let text = |path: &str| object.at(path)?.known_text().filter(|name| !name.is_empty());
        let (path, name) = self.catalog.name_paths.iter().find_map(|path| Some((path, text(path)?)))?;
        // A part that has only its owner's name must not read as that owner.
        let noun = path.trim_end_matches("_name");
        if !Role::GrantTarget.has(path) || self.r#type.ends_with(noun) {
            return Some(name);
        }
        let own = Role::PartName.paths().iter().find_map(|path| text(path));
        Some(own.map(|own| format!("{name}/{own}").into()).or_else(|| text("id")).unwrap_or(name))
    }

    pub fn action_reason(&self) -> Option<Cow<'a, str>> {
        self.part(self.entry.header.action_reason)?.shown()
    }

    /// The id that it imports, or else the identity, as a new value.
    pub fn importing(&self) -> Option<Sides<'a>> {
        let [id, identity] = self.entry.importing()?.pick(["id", "identity"]);
        let (name, value) =
            if id.is_some_and(|id| !id.text().is_empty()) { ("id", id) } else { ("identity", identity) };
        Some(Sides::new(name.into(), [None, value, None], None, self.object.after.view))
    }

    /// Each is cut off where it enters a sensitive value, because the keys inside a secret are secret too.
    pub fn replace_paths(&self) -> Vec<Vec<Step>> {
        let steps = |path: Node<'a>| {
            let (mut steps, mut mask) = (Vec::new(), self.object.after.sensitive);
            for step in path.items() {
                if !steps.is_empty() && mask.is_some_and(Mask::is_all) {
                    break;
                }
                mask = mask.and_then(|mask| mask.step(step));
                match step.as_str() {
                    Some(key) => steps.push(Step::Key(self.object.after.view.scrubber.scrub_name(&key).into())),
                    None => steps.extend(step.raw().parse().ok().map(Step::Index)),
                }
            }
            steps
        };
        self.entry
            .body
            .replace_paths
            .into_iter()
            .flat_map(Node::items)
            .map(steps)
            .filter(|path| !path.is_empty())
            .collect()
    }

    /// The top-level attributes that change, by name.
    pub fn attributes(&self) -> Vec<Sides<'a>> {
        match (self.verb.map(Verb::action), &self.entry.changed) {
            (Some(Action::Create | Action::Read), _) => self.object.new_members(),
            (Some(Action::Update), Some(changed)) if changed.is_empty() => self.remarked_attributes(),
            (_, changed) => changed.iter().flatten().map(|pair| self.object.of_member(pair)).collect(),
        }
    }

    /// The attributes of an update that changes only which values are sensitive.
    fn remarked_attributes(&self) -> Vec<Sides<'a>> {
        let mask = |side| Mask::of(self.entry.change.and_then(|change| change.get(side))).unwrap_or_default();
        let [old, new] = ["before_sensitive", "after_sensitive"].map(mask);
        pairs(self.entry.body.before, self.entry.body.after)
            .filter(|pair| {
                pair.after.is_some_and(|value| !value.is_null()) && old.key(&pair.name()) != new.key(&pair.name())
            })
            .map(|pair| Sides { is_remarked: true, ..self.object.of_member(&pair) })
            .collect()
    }

    /// The changed attributes in which the change under review hides something with rules of its own.
    pub fn hidden_by_change(&self) -> Vec<String> {
        let scrubber = self.object.after.view.scrubber;
        let proposed = &scrubber.rules.proposed;
        if proposed.is_empty() || !self.is_touched() {
            return Vec::new();
        }
        changed_pairs(self.entry.body.before, self.entry.body.after, None)
            .into_iter()
            .filter(|pair| pair.before.into_iter().chain(pair.after).any(|side| proposed.hides_in(&pair.name(), side)))
            .map(|pair| format!("{}.{}", self.address, scrubber.scrub_name(&pair.name())))
            .collect()
    }
}
