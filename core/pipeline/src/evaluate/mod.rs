//! What a root's code says before it is planned: variables, locals, module arguments and pure functions.
//!
//! `hcl-rs` evaluates one expression whose references are all known. This module finds those references, keeps the
//! work within bounds, and for a text that is only partly known gives [the known parts](texts).

mod bounds;
mod functions;
mod texts;
mod types;
mod walk;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use hcl::eval::{Context, Evaluate};
use hcl::{Map, Value};
use hcl_edit::expr::Expression;

use self::bounds::{Branches, Prepared, weight};
use self::texts::Texts;
use crate::code::syntax::names_in;
use crate::code::{Arguments, Module, Source};
use crate::paths::{relative, resolved};

pub(crate) use self::texts::UNKNOWN;
pub(crate) use self::walk::{StateRead, reach};

/// How many bytes of values and code the evaluation of one root may handle. What is left over is unknown.
const FUEL: usize = 32 << 20;
/// How many references and subexpressions deep an evaluation may go.
const MAX_DEPTH: usize = 48;

/// The values that a root's variables are given from outside its code.
#[derive(Debug, Clone, Default)]
pub(crate) struct Inputs {
    pub given: BTreeMap<String, Input>,
    /// Something may give values that cannot be seen here, so a default cannot be trusted.
    pub is_open: bool,
    /// The binary is started in the root's folder, and not at the top.
    pub starts_in_folder: bool,
}

#[derive(Clone)]
pub(crate) enum Input {
    Code(Source),
    /// From `-var` or the environment. It is code only if the variable's type is no primitive.
    Text(String),
}

/// It may hold a secret.
impl std::fmt::Debug for Input {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Input")
    }
}

/// What the modules of one root have in common.
pub(crate) struct Evaluation<'a> {
    /// The absolute path of the top.
    top: &'a str,
    /// The folder that the binary runs in.
    folder: &'a str,
    workspace: &'a str,
    inputs: &'a Inputs,
    fuel: Cell<usize>,
    depth: Cell<usize>,
}

/// One instance of a module.
pub(crate) struct Scope<'a> {
    evaluation: &'a Evaluation<'a>,
    module: &'a Module,
    pub folder: &'a str,
    caller: Option<Caller<'a>>,
    /// By name, such as `local.x`.
    values: RefCell<BTreeMap<String, Option<Value>>>,
}

struct Caller<'a> {
    scope: &'a Scope<'a>,
    arguments: &'a Arguments,
    loops: &'a Loops,
}

/// The names that the loops around an expression declare, such as `each`. The innermost is last.
type Loops = Vec<(String, Element)>;

#[derive(Clone)]
enum Element {
    Known(Value),
    /// Any element of a collection that is not wholly known.
    OneOf(Texts),
}

/// What a variable or a local stands for.
enum Definition<'a> {
    Code(Expression, &'a Scope<'a>, &'a Loops),
    Text(&'a str),
}

static NO_LOOPS: Loops = Vec::new();

impl<'a> Evaluation<'a> {
    pub fn new(top: &'a str, folder: &'a str, workspace: &'a str, inputs: &'a Inputs) -> Self {
        Self { top, folder, workspace, inputs, fuel: FUEL.into(), depth: 0.into() }
    }

    /// The scope of the root's own module, which is in `folder`.
    pub fn scope(&'a self, module: &'a Module, folder: &'a str) -> Scope<'a> {
        Scope { evaluation: self, module, folder, caller: None, values: RefCell::default() }
    }

    fn spend(&self, bytes: usize) -> Option<()> {
        let left = self.fuel.get().checked_sub(bytes);
        self.fuel.set(left.unwrap_or(0));
        left.map(drop)
    }

    /// Does `work` one level deeper. The limit on depth also ends a circle of references.
    fn deeper<T>(&self, work: impl FnOnce() -> Option<T>) -> Option<T> {
        let depth = Some(self.depth.get()).filter(|depth| *depth < MAX_DEPTH)?;
        self.spend(64)?;
        self.depth.set(depth + 1);
        let result = work();
        self.depth.set(depth);
        result
    }
}

impl Scope<'_> {
    /// `None` if it depends on anything that is unknown before a plan.
    fn value(&self, expression: &Expression, loops: &Loops) -> Option<Value> {
        let prepare =
            |branches| Prepared::new(expression, &resolved(self.evaluation.top, self.evaluation.folder), branches);
        let prepared = prepare(Branches::Both)?;
        let has_branches = prepared.has_branches;
        self.value_of(prepared, expression, loops)
            .or_else(|| self.value_of(has_branches.then(|| prepare(Branches::Taken))??, expression, loops))
    }

    fn value_of(&self, mut prepared: Prepared, expression: &Expression, loops: &Loops) -> Option<Value> {
        let evaluation = self.evaluation;
        evaluation.spend(prepared.bytes)?;
        let mut objects = BTreeMap::<String, Map<String, Value>>::new();
        for name in names_in(expression) {
            let mut steps = name.split('.');
            let Some((object, member)) = steps.next().zip(steps.next()) else { continue };
            if let Some(value) = evaluation.deeper(|| self.member(object, member)) {
                objects.entry(object.into()).or_default().insert(member.into(), value);
            }
        }
        let mut variables: BTreeMap<_, _> = objects.into_iter().map(|(name, all)| (name, Value::Object(all))).collect();
        for (name, element) in loops {
            match element {
                Element::Known(value) => variables.insert(name.clone(), value.clone()),
                Element::OneOf(_) => variables.remove(name),
            };
        }
        let mut context = Context::new();
        for (name, value) in variables {
            let weight = weight(&value)?;
            evaluation.spend(weight)?;
            prepared.bytes += weight;
            context.declare_var(hcl::Identifier::unchecked(name), value);
        }
        for name in &prepared.functions {
            context.declare_func(hcl::Identifier::unchecked(name.as_str()), functions::named(name)?);
        }
        evaluation.spend(prepared.cost()?)?;
        let value = hcl::Expression::from(prepared.expression).evaluate(&context).ok()?;
        weight(&value).map(|_| value)
    }

    fn member(&self, object: &str, member: &str) -> Option<Value> {
        let evaluation = self.evaluation;
        match (object, member) {
            ("path", "module") => return Some(relative(evaluation.folder, self.folder).into()),
            ("path", "root") => return Some(".".into()),
            ("path", "cwd") if evaluation.inputs.starts_in_folder => {
                return Some(resolved(evaluation.top, evaluation.folder).into());
            }
            ("path", "cwd") => return Some(evaluation.top.into()),
            ("terraform" | "tofu", "workspace") => return Some(evaluation.workspace.into()),
            ("var" | "local", _) => {}
            _ => return None,
        }
        let name = format!("{object}.{member}");
        if let Some(known) = self.values.borrow().get(&name) {
            return known.clone();
        }
        let value = self.definition(object, member).and_then(|definition| match definition {
            Definition::Code(expression, scope, loops) => scope.value(&expression, loops),
            Definition::Text(text) => Some(text.into()),
        });
        let value = match self.module.variables.get(member).filter(|_| object == "var").and_then(|it| it.kind.as_ref())
        {
            Some(kind) => {
                value.and_then(|value| types::converted(value, &kind.parse()?, &|it| self.value(it, &NO_LOOPS)))
            }
            None => value,
        };
        self.values.borrow_mut().insert(name, value.clone());
        value
    }

    /// `object` is `var` or `local`.
    fn definition(&self, object: &str, name: &str) -> Option<Definition<'_>> {
        let own = |source: &Source| Some(Definition::Code(source.parse()?, self, &NO_LOOPS));
        if object == "local" {
            return own(self.module.locals.get(name)?);
        }
        // A secret must not end up in the name of a state, which is published.
        let variable = self.module.variables.get(name).filter(|_| !self.module.secret_variables.contains(name))?;
        let inputs = self.evaluation.inputs;
        let given = match (&self.caller, inputs.given.get(name)) {
            (Some(caller), _) => match caller.arguments.get(name) {
                Some(argument) => Some(Definition::Code(argument.parse()?, caller.scope, caller.loops)),
                None => own(variable.default.as_ref()?),
            },
            (None, Some(Input::Code(source))) => own(source),
            (None, Some(Input::Text(text)))
                if variable.kind.as_ref().is_some_and(|it| it.contains("(") || it.contains("any")) =>
            {
                Some(Definition::Code(text.parse().ok()?, self, &NO_LOOPS))
            }
            (None, Some(Input::Text(text))) => Some(Definition::Text(text)),
            (None, None) => own(variable.default.as_ref().filter(|_| !inputs.is_open)?),
        }?;
        match &given {
            Definition::Code(code, scope, loops)
                if variable.refuses_null && scope.value(code, loops) == Some(Value::Null) =>
            {
                own(variable.default.as_ref()?)
            }
            _ => Some(given),
        }
    }
}
