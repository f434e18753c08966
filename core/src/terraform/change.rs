//! Turning an entry of a plan's `resource_changes` into a redacted change.

use foldhash::HashMap;
use terragucci_model::address;
use terragucci_model::json::{Kind, Node};
use terragucci_model::schema::{Action, Attribute, AttributeFields, Change, Invocation, Output, Step};

use super::highlight;
use super::object_name::object_name;
use crate::attributes::{Sides, attribute_pairs, changed_attributes, changed_value, marking_leaf, remarked_attributes};
use crate::diff;
use crate::plan::{ResourceChange, Verb};
use crate::redact::{Mask, Reader};

impl Reader<'_> {
    /// The changed attributes in which the change under review hides something with rules of its own.
    pub fn hidden_by_change(self, entries: &[ResourceChange<'_>]) -> Vec<String> {
        let mut places = Vec::new();
        for entry in entries.iter().filter(|entry| self.scrubber.has_rules_of_change() && entry.is_touched()) {
            let [before, after] = entry.change.map_or([None; 2], |change| change.pick(["before", "after"]));
            for pair in attribute_pairs(before, after, |_| false) {
                if pair
                    .before
                    .into_iter()
                    .chain(pair.after)
                    .any(|side| self.scrubber.is_hidden_by_change(&pair.name, side))
                {
                    places.push(format!("{}.{}", self.address(&entry.address), self.scrubber.scrub_name(&pair.name)));
                }
            }
        }
        places
    }

    pub fn member(self, object: Node<'_>, name: &str) -> Option<String> {
        object.str_of(name).map(|text| self.text(&text))
    }

    fn mask_or_all(self, mask: Option<&Mask>) -> Option<&Mask> {
        if self.names_only { Some(Mask::all()) } else { mask }
    }

    pub fn resource_type(self, entry: Node<'_>, address: &str) -> String {
        let written = entry.str_of("type");
        self.address(written.as_deref().unwrap_or_else(|| address::parts(address).r#type))
    }

    /// The entries that an apply would act on, each with its change.
    pub fn changes<'e, 'p>(self, entries: &'e [ResourceChange<'p>]) -> Vec<(&'e ResourceChange<'p>, Change)> {
        let touched = entries.iter().filter(|entry| entry.is_touched());
        touched.filter_map(|entry| Some((entry, self.change(entry, entry.verb?)))).collect()
    }

    pub fn change(self, entry: &ResourceChange<'_>, verb: Verb) -> Change {
        let (node, action) = (entry.node, verb.action());
        let [r#type, name, index, module, reason] =
            node.pick(["type", "name", "index", "module_address", "action_reason"]);
        let mask = self.marks.resource(&entry.address);
        let is_spelled_out = r#type.is_some() && name.is_some();
        let parts = (!is_spelled_out).then(|| address::parts(&entry.address));
        let index = index.and_then(step).or_else(|| parts.as_ref()?.index.clone());
        let paths = entry.change.into_iter().flat_map(|change| change.items_of("replace_paths"));
        let mut change = Change {
            address: self.address(&entry.address),
            r#type: self.resource_type(node, &entry.address),
            disruption: verb.disruption().map(String::from),
            deposed: entry.deposed.as_deref().map(|key| self.text(key)),
            module: module
                .and_then(Node::as_str)
                .map(|module| self.address(&module))
                .or_else(|| Some(self.address(parts?.module?))),
            index: index.map(|index| if let Step::Key(key) = index { Step::Key(self.text(&key)) } else { index }),
            previous_address: entry.previous_address.as_deref().map(|previous| self.address(previous)),
            forgets: verb == Verb::CreateAndForget,
            reason: reason.and_then(Node::as_str).and_then(|reason| highlight::reason(&reason, &action)),
            attributes: entry.change.map(|change| self.attributes(change, verb, mask)).unwrap_or_default(),
            replace_paths: paths.map(|path| self.path(path, mask)).filter(|path| !path.is_empty()).collect(),
            importing: entry.importing().map(|importing| self.import_id(importing, mask)),
            action,
            ..Change::default()
        };
        if change.action == Action::Read {
            change.arguments = std::mem::take(&mut change.attributes);
        }
        if change.action.destroys() || change.action == Action::Forget || change.forgets {
            let object = entry.change.and_then(|change| change.get("before"));
            change.object_name =
                object.and_then(|object| object_name(object, &change.r#type, self.mask_or_all(mask), self.scrubber));
        }
        mark_forcing(&mut change.attributes, &change.replace_paths);
        let names = change.attributes.iter().map(|attribute| &attribute.path);
        change.write_only = names.filter(|name| name.ends_with("_wo_version")).cloned().collect();
        highlight::classify(&mut change);
        change
    }

    fn attributes(self, change: Node<'_>, verb: Verb, mask: Option<&Mask>) -> Vec<Attribute> {
        if !matches!(verb.action(), Action::Create | Action::Read | Action::Update | Action::Replace) {
            return Vec::new();
        }
        let [before, after, unknown] = change.pick(["before", "after", "after_unknown"]);
        let before = before.filter(|_| !matches!(verb.action(), Action::Create | Action::Read));
        let unknown = Mask::of(unknown);
        let sides = Sides { before, after, unknown: unknown.as_ref(), sensitive: self.mask_or_all(mask) };
        match changed_attributes(sides, self.scrubber) {
            none if none.is_empty() && verb == Verb::Update => remarked_attributes(change, self.scrubber),
            attributes => attributes,
        }
    }

    /// One of `replace_paths`, cut off where it enters a sensitive value, because the keys inside a secret are secret
    /// too.
    fn path(self, path: Node<'_>, mut mask: Option<&Mask>) -> Vec<Step> {
        let mut steps = Vec::new();
        for step in path.items().map_while(step) {
            if !steps.is_empty() && self.mask_or_all(mask).is_some_and(Mask::is_all) {
                break;
            }
            mask = mask.and_then(|mask| match &step {
                Step::Key(key) => mask.key(key),
                Step::Index(position) => mask.item(usize::try_from(*position).ok()?),
            });
            steps.push(if let Step::Key(key) = step { Step::Key(self.scrubber.scrub_name(&key).into()) } else { step });
        }
        steps
    }

    /// The import's id, or else its identity as JSON.
    fn import_id(self, importing: Node<'_>, mask: Option<&Mask>) -> String {
        let (name, value) = match importing.get("id") {
            Some(id) if !id.text().is_empty() => ("id", Some(id)),
            _ => ("identity", importing.get("identity")),
        };
        let sensitive = if name == "id" { mask.and_then(|mask| mask.key(name)) } else { mask };
        let shown = changed_value(name, Sides { before: None, after: value, unknown: None, sensitive }, self.scrubber)
            .into_inner();
        match shown.after {
            Some(id) => id.as_string().map_or_else(|| id.as_json().to_owned(), String::from),
            None if shown.sensitive => terragucci_model::schema::MARKER.to_owned(),
            None => String::new(),
        }
    }

    pub fn output(self, name: &str, action: Action, change: Node<'_>, before: Option<Node<'_>>) -> Output {
        let unknown = Mask::of(change.get("after_unknown"));
        let mask = self.marks.output(name);
        let sides =
            Sides { before, after: change.get("after"), unknown: unknown.as_ref(), sensitive: self.mask_or_all(mask) };
        let AttributeFields { path, before, after, unknown, sensitive, mut leaves, .. } =
            changed_value(name, sides, self.scrubber).into_inner();
        if leaves.is_empty() && action == Action::Update {
            leaves.push(marking_leaf(&path));
        }
        let sensitive = sensitive || mask.is_some();
        Output { name: path, action, before, after, unknown, sensitive, leaves, ..Output::default() }
    }

    /// An output as the state has it after an apply.
    pub fn applied_output(self, name: &str, output: Node<'_>) -> Output {
        let sensitive = self.marks.output(name);
        let shown = changed_value(
            name,
            Sides { before: None, after: output.get("value"), unknown: None, sensitive },
            self.scrubber,
        )
        .into_inner();
        Output {
            name: shown.path,
            after: shown.after,
            sensitive: shown.sensitive || sensitive.is_some(),
            ..Output::default()
        }
    }

    pub fn invocation(self, invocation: Node<'_>) -> Invocation {
        let [unknown, mask] = ["config_unknown", "config_sensitive"].map(|name| Mask::of(invocation.get(name)));
        let after = invocation.get("config_values");
        let sides = Sides { before: None, after, unknown: unknown.as_ref(), sensitive: mask.as_ref() };
        let trigger = |name| self.member(invocation.get("lifecycle_action_trigger")?, name);
        let r#type = self.member(invocation, "type").unwrap_or_else(|| "unknown".into());
        Invocation {
            address: self.member(invocation, "address").unwrap_or_else(|| r#type.clone()),
            r#type,
            trigger: trigger("triggering_resource_address"),
            event: trigger("action_trigger_event"),
            attributes: changed_attributes(sides, self.scrubber),
            ..Invocation::default()
        }
    }
}

pub(super) fn step(node: Node<'_>) -> Option<Step> {
    match node.kind() {
        Kind::String => Some(Step::Key(node.text().into_owned())),
        _ => node.raw().parse().ok().map(Step::Index),
    }
}

/// Whether two attribute paths are equal, or one is an ancestor of the other.
pub(super) fn on_one_branch(a: &str, b: &str) -> bool {
    let leads = |short: &str, long: &str| {
        long.strip_prefix(short).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    leads(a, b) || leads(b, a)
}

/// Sets `forces_replacement` on the attributes and leaves that `replace_paths` points at.
fn mark_forcing(attributes: &mut [Attribute], replace_paths: &[Vec<Step>]) {
    if replace_paths.is_empty() {
        return;
    }
    let mut by_name = HashMap::<&str, Vec<_>>::default();
    for path in replace_paths {
        if let Some(Step::Key(name)) = path.first() {
            by_name.entry(name).or_default().push(path);
        }
    }
    for attribute in attributes {
        let own = by_name.get(attribute.path.as_str()).into_iter().flatten();
        let paths: Vec<_> = own.take(64).map(|path| diff::path_text(path)).collect();
        if paths.is_empty() {
            continue;
        }
        attribute.forces_replacement = true;
        let forces = |leaf: &str| paths.iter().any(|path| on_one_branch(path, leaf));
        // A list index in `replace_paths` may differ from the index that the diff gave the same entry. If no leaf
        // matches, all of the attribute's leaves are marked.
        let placed = attribute.leaves.iter().any(|leaf| forces(&leaf.path));
        for leaf in &mut attribute.leaves {
            leaf.forces_replacement = !placed || forces(&leaf.path);
        }
    }
}
