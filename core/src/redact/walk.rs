//! The walk over every place in a plan's JSON that can hold a value. Both passes use it, so they cannot disagree about
//! where secrets may be.

use terragucci_catalog::{Role, deciding_siblings};
use terragucci_model::json::{Kind, Node};

use super::cursor::{Cause, Cursor, holds_nothing};
use super::hidden::{Cover, Hidden};
use super::prefilter::Suspects;
use super::{Marks, Mask, Rules};
use crate::plan::{is_remote_state, modules};

pub(super) trait Visitor {
    /// Whether it gathers secrets, and so wants to see inside the values that are withheld.
    const COLLECTS: bool;

    /// A secret, which the walk hides and does not enter.
    fn secret(&mut self, _cursor: Cursor<'_>, _cause: Cause) {}
    /// A string or number that nothing hides whole.
    fn scalar(&mut self, value: Node<'_>, hidden: &mut Hidden);
    /// An object that has a hash, perhaps of one of its other members.
    fn with_hash(&mut self, _object: Node<'_>) {}
    /// A member name that a user chose.
    fn name(&mut self, _name: Node<'_>, _hidden: &mut Hidden) {}
    /// A value and the mask that the plan gives for just that value.
    fn marked_by(&mut self, _value: Node<'_>, _mask: Node<'_>) {}
}

/// Members whose values are words of the format, never a user's text.
const KEYWORDS: [&str; 7] =
    ["format_version", "terraform_version", "actions", "mode", "action_reason", "kind", "status"];

pub(super) struct Walk<'a, V> {
    pub rules: &'a Rules,
    pub marks: &'a Marks,
    /// The prefilter's result for the plan's text. The walk skips whatever is both clear and unmarked.
    pub suspects: Suspects,
    /// What is marked has been hidden by an earlier walk, so this one skips all that is clear.
    pub skips_clear: bool,
    pub hidden: Hidden,
    pub visitor: V,
}

impl<V: Visitor> Walk<'_, V> {
    pub fn finish(mut self) -> (Hidden, V) {
        self.hidden.settle();
        (self.hidden, self.visitor)
    }

    pub fn plan(&mut self, plan: Node<'_>) {
        let marks = self.marks;
        self.object(plan, |walk, name, value| match name {
            "variables" => walk.variables(value, plan.at(&["configuration", "root_module", "variables"])),
            "resource_changes" | "resource_drift" => walk.list(value, Self::entry),
            "deferred_changes" => walk.list(value, |walk, item| walk.only(item, "resource_change", Self::entry)),
            "output_changes" => walk.outputs(value, |walk, name, change, mask| walk.change(change, Some(name), mask)),
            "planned_values" => walk.state(value),
            "prior_state" => walk.only(value, "values", Self::state),
            "action_invocations" => walk.list(value, Self::invocation),
            "deferred_action_invocations" => {
                walk.list(value, |walk, item| walk.only(item, "action_invocation", Self::invocation));
            }
            "relevant_attributes" => walk.list(value, |walk, item| {
                let mask = item.str_of("resource").and_then(|address| marks.resource(&address));
                walk.only(item, "attribute", |walk, path| walk.path(path, mask));
            }),
            "configuration" => walk.beside_module(value, "root_module", |walk, _, value| walk.code(value)),
            _ => walk.other(value),
        });
        for (prefix, module) in modules(plan) {
            self.module(module, &prefix);
        }
    }

    #[inline]
    fn skips(&self, node: Node<'_>) -> bool {
        self.skips_clear && self.is_clear(node)
    }

    #[inline]
    fn is_clear(&self, node: Node<'_>) -> bool {
        self.suspects.is_clear(node.span())
    }

    #[inline]
    fn name(&mut self, name: Node<'_>) {
        if !V::COLLECTS && !self.is_clear(name) {
            self.visitor.name(name, &mut self.hidden);
        }
    }

    /// Visits an object whose member names are fixed by the plan format, and so cannot be secret.
    fn object<'n>(&mut self, node: Node<'n>, mut each: impl FnMut(&mut Self, &str, Node<'n>)) {
        if node.kind() != Kind::Object {
            return self.other(node);
        }
        for (key, value) in node.members() {
            if self.skips(value) {
                continue;
            }
            let name = key.text();
            if value.span().len() > 48 || value.kind() == Kind::Object || !KEYWORDS.contains(&&*name) {
                each(self, &name, value);
            }
        }
    }

    /// Calls `each` for the member `wanted`, and treats the other members as [`Self::other`].
    fn only<'n>(&mut self, node: Node<'n>, wanted: &str, mut each: impl FnMut(&mut Self, Node<'n>)) {
        self.object(node, |walk, name, value| if name == wanted { each(walk, value) } else { walk.other(value) });
    }

    /// An object whose member names a user chose.
    fn map<'n>(&mut self, node: Node<'n>, mut each: impl FnMut(&mut Self, &str, Node<'n>)) {
        if node.kind() != Kind::Object {
            return self.other(node);
        }
        for (key, value) in node.members() {
            self.name(key);
            if !self.skips(value) {
                each(self, &key.text(), value);
            }
        }
    }

    fn outputs<'n>(&mut self, node: Node<'n>, mut each: impl FnMut(&mut Self, Node<'n>, Node<'n>, Option<&Mask>)) {
        if node.kind() != Kind::Object {
            return self.other(node);
        }
        for (name, output) in node.members() {
            self.name(name);
            each(self, name, output, self.marks.output(&name.text()));
        }
    }

    fn list<'n>(&mut self, node: Node<'n>, mut each: impl FnMut(&mut Self, Node<'n>)) {
        if node.kind() != Kind::Array {
            return self.other(node);
        }
        for item in node.items() {
            if !self.skips(item) {
                each(self, item);
            }
        }
    }

    /// Anything that holds no values of resources, but may quote one.
    fn other(&mut self, node: Node<'_>) {
        match node.kind() {
            _ if self.is_clear(node) => {}
            Kind::String | Kind::Number => self.visitor.scalar(node, &mut self.hidden),
            Kind::Array => self.list(node, Self::other),
            Kind::Object => self.map(node, |walk, _, value| walk.other(value)),
            Kind::Null | Kind::Bool => {}
        }
    }

    pub fn value(&mut self, cursor: Cursor<'_>) {
        if let Some(cause) = cursor.hidden() {
            self.hidden.hide_whole(cursor, cause);
            return self.visitor.secret(cursor, cause);
        }
        match cursor.node.kind() {
            Kind::Null | Kind::Bool => {}
            _ if cursor.is_unmarked() && self.is_clear(cursor.node) => {}
            Kind::String | Kind::Number => self.visitor.scalar(cursor.node, &mut self.hidden),
            Kind::Array => {
                for item in cursor.items(self.rules) {
                    self.value(item);
                }
            }
            Kind::Object => self.members(cursor),
        }
    }

    fn members(&mut self, object: Cursor<'_>) {
        let mut has_hash = false;
        for (key, node) in object.node.members() {
            let is_clear = object.is_unmarked() && self.suspects.is_clear(key.span().start..node.span().end);
            if is_clear && (self.skips_clear || holds_nothing(node) || deciding_siblings(&key.text()).is_none()) {
                continue;
            }
            let name = key.text();
            if V::COLLECTS
                && !has_hash
                && !holds_nothing(node)
                && Role::HashWord.paths().iter().any(|word| name.contains(word))
            {
                has_hash = true;
                self.visitor.with_hash(object.node);
            }
            self.name(key);
            let mut member = object.member(&name, node, self.rules);
            member.name = Some(key);
            self.value(member);
        }
    }

    fn masked(&mut self, value: Node<'_>, name: Option<Node<'_>>, mask: Option<&Mask>, own_mask: Option<Node<'_>>) {
        if let Some(own_mask) = own_mask {
            self.visitor.marked_by(value, own_mask);
        }
        let mut cursor = Cursor::named(value, &name.map(Node::text).unwrap_or_default(), mask, self.rules);
        cursor.name = name;
        self.value(cursor);
    }

    /// Visits a mask such as `after_sensitive`. A mask repeats the keys of its value, so the part that describes a
    /// secret is replaced by the flag that `covered` gives.
    fn mask(&mut self, node: Node<'_>, mask: Option<&Mask>, covered: fn(Node<'_>) -> bool) {
        if node.span().len() <= 5 || (mask.is_none() && (V::COLLECTS || self.is_clear(node))) {
            return;
        }
        if mask.is_some_and(Mask::is_all) {
            return self.hidden.cover(node, Cover::Mask(covered(node)));
        }
        for (position, item) in node.items().enumerate() {
            self.mask(item, mask.and_then(|mask| mask.item(position)), covered);
        }
        for (name, member) in node.members() {
            self.name(name);
            self.mask(member, mask.and_then(|mask| mask.key(&name.text())), covered);
        }
    }

    /// Visits a path into a value. Steps inside a secret are keys of that secret, so they are withheld.
    fn path(&mut self, path: Node<'_>, mut mask: Option<&Mask>) {
        if path.kind() != Kind::Array {
            return self.other(path);
        }
        for step in path.items() {
            if mask.is_some_and(Mask::is_all) && step.kind() == Kind::String {
                self.hidden.cover(step, Cover::Withheld);
            } else {
                self.other(step);
                mask = mask.and_then(|mask| mask.step(step));
            }
        }
    }

    fn entry(&mut self, entry: Node<'_>) {
        let mask = self.marks.resource(&entry.str_of("address").unwrap_or_default());
        if mask.is_some() || !self.is_clear(entry) {
            self.only(entry, "change", |walk, change| walk.change(change, None, mask));
        }
    }

    fn change(&mut self, change: Node<'_>, subject: Option<Node<'_>>, mask: Option<&Mask>) {
        let [before_sensitive, after_sensitive] = change.pick(["before_sensitive", "after_sensitive"]);
        self.object(change, |walk, name, value| match name {
            "before" => walk.masked(value, subject, mask, before_sensitive),
            "after" => walk.masked(value, subject, mask, after_sensitive),
            "before_identity" | "after_identity" => walk.value(Cursor::new(value, mask)),
            "importing" => walk.object(value, |walk, name, value| {
                walk.value(Cursor::new(value, if name == "id" { mask.and_then(|mask| mask.key(name)) } else { mask }));
            }),
            "before_sensitive" | "after_sensitive" => walk.mask(value, mask, |_| true),
            "after_unknown" => walk.mask(value, mask, |mask| mask.holds_true()),
            "replace_paths" => walk.list(value, |walk, path| walk.path(path, mask)),
            _ => walk.other(value),
        });
    }

    fn invocation(&mut self, invocation: Node<'_>) {
        let own_mask = invocation.get("config_sensitive");
        let mask = Mask::of(own_mask);
        self.object(invocation, |walk, name, value| match name {
            "config_values" => walk.masked(value, None, mask.as_ref(), own_mask),
            "config_unknown" => walk.mask(value, mask.as_ref(), |mask| mask.holds_true()),
            _ => walk.other(value),
        });
    }

    fn state(&mut self, state: Node<'_>) {
        self.object(state, |walk, name, value| match name {
            "root_module" => walk.state_module(value),
            "outputs" => walk.outputs(value, |walk, output_name, output, mask| {
                walk.object(output, |walk, name, value| match name {
                    "value" => walk.masked(value, Some(output_name), mask, output.get("sensitive")),
                    "type" if mask.is_some() && value.kind() == Kind::Array => {
                        walk.hidden.cover(value, Cover::Type);
                    }
                    _ => walk.other(value),
                });
            }),
            _ => walk.other(value),
        });
    }

    fn state_module(&mut self, module: Node<'_>) {
        let marks = self.marks;
        self.object(module, |walk, name, value| match name {
            "child_modules" => walk.list(value, Self::state_module),
            "resources" => walk.list(value, |walk, resource| {
                let mask = marks.resource(&resource.str_of("address").unwrap_or_default());
                // Any output of another state may be sensitive there, and the plan has even those that no code uses.
                let outputs = is_remote_state(resource).then(|| resource.at(&["values", "outputs"])).flatten();
                for (_, output) in outputs.into_iter().flat_map(Node::members).filter(|_| !walk.skips_clear) {
                    walk.hidden.cover(output, Cover::Withheld);
                }
                if mask.is_none() && walk.is_clear(resource) {
                    return;
                }
                walk.object(resource, |walk, name, value| match name {
                    "values" => walk.masked(value, None, mask, resource.get("sensitive_values")),
                    "identity" => walk.value(Cursor::new(value, mask)),
                    "sensitive_values" => walk.mask(value, mask, |_| true),
                    _ => walk.other(value),
                });
            }),
            _ => walk.other(value),
        });
    }

    fn variables(&mut self, variables: Node<'_>, declared: Option<Node<'_>>) {
        let sensitive = sensitive_variables(declared);
        self.map(variables, |walk, name, variable| {
            walk.only(variable, "value", |walk, value| walk.variable(value, name, sensitive.contains(name)));
        });
    }

    fn variable(&mut self, value: Node<'_>, name: &str, sensitive: bool) {
        if sensitive {
            return self.secret(value);
        }
        if V::COLLECTS {
            self.value(Cursor::named(value, name, None, self.rules));
        }
        if !value.is_null() {
            self.hidden.cover(value, Cover::Withheld);
        }
    }

    fn secret(&mut self, value: Node<'_>) {
        self.value(Cursor::new(value, Some(Mask::all())));
    }

    /// Visits all members but the module at `name`, which [`modules`] gives a visit of its own.
    fn beside_module<'n>(&mut self, node: Node<'n>, name: &str, mut each: impl FnMut(&mut Self, &str, Node<'n>)) {
        let module = node.get(name).map(Node::span);
        self.object(node, |walk, name, value| {
            if Some(value.span()) != module {
                each(walk, name, value);
            }
        });
    }

    /// A module of `configuration`. `prefix` is its address and a dot.
    fn module(&mut self, module: Node<'_>, prefix: &str) {
        let marks = self.marks;
        self.object(module, |walk, name, value| match name {
            "variables" => walk.map(value, |walk, name, variable| {
                walk.only(variable, "default", |walk, value| walk.variable(value, name, is_sensitive(variable)));
            }),
            "outputs" => walk.map(value, |walk, name, output| {
                let constant = if output.flag("sensitive") { Constant::Secret } else { Constant::Plain };
                walk.only(output, "expression", |walk, value| walk.expression(value, name, constant));
            }),
            "resources" => walk.list(value, |walk, resource| {
                let marked = marks.arguments(&[prefix, &resource.str_of("address").unwrap_or_default()].concat());
                if marked.is_none() && walk.is_clear(resource) {
                    return;
                }
                walk.object(resource, |walk, name, value| match name {
                    "expressions" => walk.map(value, |walk, name, value| {
                        let is_marked = marked.is_some_and(|marked| marked.contains(name));
                        let constant = if is_marked { Constant::Withheld } else { Constant::Plain };
                        walk.expression(value, name, constant);
                    }),
                    _ => walk.code(value),
                });
            }),
            "module_calls" => walk.map(value, |walk, _, call| {
                let sensitive = sensitive_variables(call.at(&["module", "variables"]));
                walk.beside_module(call, "module", |walk, name, value| match name {
                    "expressions" => walk.map(value, |walk, name, value| {
                        let constant = if sensitive.contains(name) { Constant::Secret } else { Constant::Plain };
                        walk.expression(value, name, constant);
                    }),
                    _ => walk.code(value),
                });
            }),
            _ => walk.code(value),
        });
    }

    fn code(&mut self, node: Node<'_>) {
        self.expression(node, "", Constant::Plain);
    }

    /// An expression, or blocks of them, for the argument `argument`.
    fn expression(&mut self, node: Node<'_>, argument: &str, constant: Constant) {
        let is_unmarked =
            || matches!(constant, Constant::Plain) && Cursor::named(node, argument, None, self.rules).is_unmarked();
        match node.kind() {
            _ if self.is_clear(node) && is_unmarked() => {}
            Kind::Array => self.list(node, |walk, block| walk.expression(block, argument, constant)),
            Kind::Object => self.map(node, |walk, name, value| match (name, constant) {
                ("constant_value", Constant::Secret) => walk.secret(value),
                ("constant_value", Constant::Withheld) => walk.variable(value, argument, false),
                ("constant_value", Constant::Plain) => walk.value(Cursor::named(value, argument, None, walk.rules)),
                ("references", _) => walk.other(value),
                ("value", _) => {
                    let label = node.at(&["name", "constant_value"]).and_then(Node::as_str);
                    walk.expression(value, label.as_deref().unwrap_or(name), constant);
                }
                _ => walk.expression(value, name, constant),
            }),
            _ => self.other(node),
        }
    }
}

/// What to do with the constants of an expression.
#[derive(Clone, Copy)]
enum Constant {
    Plain,
    /// The resource marks some part of this argument. The constant is withheld, but only the marked part counts as a
    /// secret.
    Withheld,
    Secret,
}

fn is_sensitive(variable: Node<'_>) -> bool {
    variable.pick(["sensitive", "ephemeral"]).into_iter().flatten().any(Node::is_true)
}

fn sensitive_variables(declared: Option<Node<'_>>) -> foldhash::HashSet<std::borrow::Cow<'_, str>> {
    let variables = declared.into_iter().flat_map(Node::members);
    variables.filter(|(_, variable)| is_sensitive(*variable)).map(|(name, _)| name.text()).collect()
}
