//! What an attribute is made from, as far as a plan's `configuration` says. That has no locals, so a reference ends
//! there.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use terragucci_model::address::{segments, split_module, without_keys};
use terragucci_model::json::{Kind, Node};

pub(super) const LOCAL: &str = "local";
/// The most variables and outputs that are followed for one attribute.
const MAX_FOLLOWED: usize = 64;

pub(crate) struct Configuration<'a> {
    plan: Node<'a>,
    /// By its address without keys: the expressions of each resource, and that of each module's `var.` and `output.`.
    expressions: OnceCell<HashMap<String, Option<Node<'a>>>>,
}

impl<'a> Configuration<'a> {
    pub fn new(plan: Node<'a>) -> Self {
        Self { plan, expressions: OnceCell::new() }
    }

    fn get(&self, address: &str) -> Option<Option<Node<'a>>> {
        self.expressions.get_or_init(|| expressions(self.plan)).get(&*without_keys(address)).copied()
    }

    /// Whether the code sets an attribute. `None` if the plan has no code for the resource. A `dynamic` block is not
    /// seen.
    pub fn sets(&self, address: &str, attribute: &str) -> Option<bool> {
        Some(self.get(address)?.and_then(|expressions| expressions.get(attribute)).is_some())
    }

    /// The resources and data sources that an attribute of an instance refers to. An address has its last key only if
    /// the code spells that out. A local is given as its module's address and [`LOCAL`].
    pub fn referenced(&self, address: &str, attribute: &str) -> Vec<String> {
        let start = self.get(address).flatten().and_then(|expressions| expressions.get(attribute));
        let module = segments(split_module(address).0.trim_end_matches('.')).into_iter().filter(|it| !it.is_empty());
        let mut pending = Vec::from_iter(start.map(|node| (module.map(String::from).collect::<Vec<_>>(), node)));
        let (mut found, mut followed) = (Vec::new(), HashSet::default());
        while let Some((module, node)) = pending.pop() {
            for reference in references_in(node) {
                let at = |rest: &[&str]| {
                    Vec::from_iter(module.iter().map(String::as_str).chain(rest.iter().copied())).join(".")
                };
                let (source, scope) = match segments(&reference)[..] {
                    ["var", name, ..] if module.len() >= 2 => (at(&["var", name]), module[..module.len() - 2].to_vec()),
                    ["module", call, output, ..] => (
                        at(&["module", call, "output", output]),
                        [&module[..], &["module".into(), call.into()]].concat(),
                    ),
                    ["local", ..] => {
                        found.push(at(&[LOCAL]));
                        continue;
                    }
                    ["var" | "module" | "each" | "count" | "path" | "self" | "terraform", ..] | [] | [_] => {
                        continue;
                    }
                    ref resource => {
                        found.extend(resource.get(..if resource[0] == "data" { 3 } else { 2 }).map(at));
                        continue;
                    }
                };
                if followed.len() < MAX_FOLLOWED && followed.insert(source.clone()) {
                    pending.extend(self.get(&source).flatten().map(|node| (scope, node)));
                }
            }
        }
        found
    }
}

fn expressions(plan: Node<'_>) -> HashMap<String, Option<Node<'_>>> {
    let mut modules = Vec::from_iter(plan.at(&["configuration", "root_module"]).map(|module| (String::new(), module)));
    let mut all = HashMap::default();
    while let Some((prefix, module)) = modules.pop() {
        for resource in module.items_of("resources") {
            all.insert(
                format!("{prefix}{}", resource.str_of("address").unwrap_or_default()),
                resource.get("expressions"),
            );
        }
        for (name, output) in module.members_of("outputs") {
            all.insert(format!("{prefix}output.{}", name.text()), output.get("expression"));
        }
        for (label, call) in module.members_of("module_calls") {
            let prefix = format!("{prefix}module.{}.", label.text());
            all.extend(
                call.members_of("expressions").map(|(name, it)| (format!("{prefix}var.{}", name.text()), Some(it))),
            );
            modules.extend(call.get("module").map(|module| (prefix, module)));
        }
    }
    all
}

/// A plan lists `a.b[0].id`, and then `a.b[0]` and `a.b`. Only the first is kept.
fn references_in(expression: Node<'_>) -> Vec<String> {
    let Some(listed) = expression.get("references").filter(|list| list.kind() == Kind::Array) else {
        let members =
            expression.members().filter(|(name, _)| !name.is_text("constant_value")).map(|(_, member)| member);
        return expression.items().chain(members).flat_map(references_in).collect();
    };
    let mut references = Vec::<String>::new();
    for reference in listed.items().filter_map(Node::as_str) {
        let is_shorter =
            |last: &String| last.strip_prefix(&*reference).is_some_and(|rest| rest.starts_with(['.', '[']));
        if !references.last().is_some_and(is_shorter) {
            references.push(reference.into());
        }
    }
    references
}

/// Finds the instances that [`Configuration::referenced`] names.
pub(super) struct Instances(HashMap<String, Vec<usize>>);

/// An address without the key at its end, and that key.
fn split_key(address: &str) -> (&str, &str) {
    let last = segments(address).pop().unwrap_or_default();
    address.split_at(address.len() - last.len() + last.find('[').unwrap_or(last.len()))
}

impl Instances {
    pub fn new<'a>(addresses: impl Iterator<Item = (usize, &'a str)>) -> Self {
        let mut all = HashMap::<_, Vec<_>>::default();
        for (position, address) in addresses {
            let (block, key) = split_key(address);
            all.entry(address.to_owned()).or_default().push(position);
            all.entry(split_module(address).0.to_owned()).or_default().push(position);
            if !key.is_empty() {
                all.entry(block.to_owned()).or_default().push(position);
            }
        }
        Self(all)
    }

    /// `module` is empty, or ends in a dot.
    pub fn in_module(&self, module: &str) -> &[usize] {
        self.0.get(module).map_or(&[], Vec::as_slice)
    }

    /// Their positions. Of a block's instances, only that with the key of `referrer` counts, if there is one.
    pub fn named(&self, reference: &str, referrer: &str) -> &[usize] {
        let own = self.0.get(&format!("{reference}{}", split_key(referrer).1));
        own.or(self.0.get(reference)).map_or(&[], Vec::as_slice)
    }
}
