//! A plan's `configuration`: its modules, and what its attributes are made from. It has no locals, so a reference ends
//! there.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use terragucci_model::address::{segments, split_module, without_keys};
use terragucci_model::buckets::each_once;
use terragucci_model::json::{Kind, Node, code_unit_order};
use terragucci_model::path::{Step, steps};

pub(crate) const LOCAL: &str = "local";
/// The most variables and outputs that are followed for one attribute.
const MAX_FOLLOWED: usize = 64;

/// What the code has at a path into a resource.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Written {
    Nothing,
    Constant,
    Expression,
    /// The plan has no code for it, or it may be a part of a larger expression or of a `dynamic` block.
    Unclear,
}

pub(crate) struct Configuration<'a> {
    plan: Node<'a>,
    /// By its address without keys: the expressions of each resource, and that of each module's `var.` and `output.`.
    expressions: OnceLock<HashMap<String, Option<Node<'a>>>>,
}

impl<'a> Configuration<'a> {
    pub fn new(plan: Node<'a>) -> Self {
        Self { plan, expressions: OnceLock::new() }
    }

    fn get(&self, address: &str) -> Option<Option<Node<'a>>> {
        self.expressions.get_or_init(|| expressions(self.plan)).get(&*without_keys(address)).copied()
    }

    /// Whether the code sets an attribute. `None` if the plan has no code for the resource. A `dynamic` block is not
    /// seen.
    pub fn sets(&self, address: &str, attribute: &str) -> Option<bool> {
        Some(self.get(address)?.and_then(|expressions| expressions.get(attribute)).is_some())
    }

    /// `values` are the resource's own, which show how many blocks it has.
    pub fn written(&self, address: &str, path: &str, values: Option<Node<'_>>) -> Written {
        self.get(address).map_or(Written::Unclear, |body| written_in_block(body, &steps(path), values))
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

fn written_in_block(body: Option<Node<'_>>, steps: &[Step], values: Option<Node<'_>>) -> Written {
    let Some((Step::Key(name), rest)) = steps.split_first() else { return Written::Unclear };
    let value = values.and_then(|values| values.get(name));
    let is_inside = rest.iter().any(|step| matches!(step, Step::Key(_)));
    let Some(code) = body.and_then(|body| body.get(name)) else {
        return if matches!(rest, [Step::Index(_), ..]) { Written::Unclear } else { Written::Nothing };
    };
    if code.kind() == Kind::Array {
        // The blocks of a set come in another order than in the code, so all of them must agree.
        let [Step::Index(position), inner @ ..] = rest else { return Written::Expression };
        let element = value.and_then(|value| value.items().nth(*position as usize));
        let answers = each_once(code.items().map(|block| written_in_block(Some(block), inner, element)));
        let is_all_static = value.is_some_and(|value| value.items().count() <= code.items().count());
        return match answers[..] {
            [Written::Expression] => Written::Expression,
            [only] if is_all_static => only,
            [Written::Nothing, Written::Constant] | [Written::Constant, Written::Nothing] if is_all_static => {
                Written::Constant
            }
            _ => Written::Unclear,
        };
    }
    match code.pick(["constant_value", "references"]) {
        [Some(constant), _] => {
            let part = rest.iter().try_fold(constant, |part, step| match step {
                Step::Key(name) => part.get(name),
                Step::Index(position) => part.items().nth(*position as usize),
            });
            if part.is_some_and(|part| !part.is_null()) { Written::Constant } else { Written::Nothing }
        }
        [None, None] if is_inside && code.members().next().is_some() => written_in_block(Some(code), rest, value),
        _ if is_inside => Written::Unclear,
        _ => Written::Expression,
    }
}

/// Each module with its address and a dot, or nothing for the root module. A module comes before those that it calls.
pub fn modules(plan: Node<'_>) -> impl Iterator<Item = (String, Node<'_>)> {
    let mut pending = Vec::from_iter(plan.at(&["configuration", "root_module"]).map(|module| (String::new(), module)));
    std::iter::from_fn(move || {
        let (prefix, module) = pending.pop()?;
        for (label, call) in module.members_of("module_calls") {
            pending.extend(call.get("module").map(|module| (format!("{prefix}module.{}.", label.text()), module)));
        }
        Some((prefix, module))
    })
}

/// The provisioners of each resource block that has any, sorted by the block's address.
pub fn provisioners(plan: Node<'_>) -> Vec<(String, Node<'_>)> {
    let mut found = Vec::new();
    for (prefix, module) in modules(plan) {
        for resource in module.items_of("resources") {
            let address = || format!("{prefix}{}", resource.str_of("address").unwrap_or_default());
            found.extend(resource.get("provisioners").map(|provisioners| (address(), provisioners)));
        }
    }
    found.sort_by(|a, b| code_unit_order(&a.0, &b.0));
    found
}

fn expressions(plan: Node<'_>) -> HashMap<String, Option<Node<'_>>> {
    let mut all = HashMap::default();
    for (prefix, module) in modules(plan) {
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
        }
    }
    all
}

/// A plan lists `a.b[0].id`, and then `a.b[0]` and `a.b`. Only the first is kept.
fn references_in(expression: Node<'_>) -> Vec<String> {
    let mut references = Vec::<String>::new();
    each_reference_list(expression, &mut |listed| {
        let start = references.len();
        for reference in listed.items().filter_map(Node::as_str) {
            let is_longer =
                |last: &String| last.strip_prefix(&*reference).is_some_and(|rest| rest.starts_with(['.', '[']));
            if !references[start..].last().is_some_and(is_longer) {
                references.push(reference.into());
            }
        }
    });
    references
}

/// Calls `found` with each `references` and each `depends_on` under a part of the configuration.
pub fn each_reference_list<'a>(node: Node<'a>, found: &mut dyn FnMut(Node<'a>)) {
    for item in node.items() {
        each_reference_list(item, found);
    }
    for (key, member) in node.members().filter(|(key, _)| !key.is_text("constant_value")) {
        if (key.is_text("references") || key.is_text("depends_on")) && member.kind() == Kind::Array {
            found(member);
        } else {
            each_reference_list(member, found);
        }
    }
}
