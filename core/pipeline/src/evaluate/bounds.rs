//! Keeping one evaluation small. The evaluator has no limits of its own, and its arithmetic can panic.

use std::collections::BTreeSet;

use hcl::Value;
use hcl_edit::Ident;
use hcl_edit::expr::{BinaryOp, BinaryOperator, Expression, ForExpr, FuncArgs, FuncCall};
use hcl_edit::template::ForDirective;
use hcl_edit::visit_mut::{self, VisitMut};

/// A larger or deeper value is unknown.
const MAX_WEIGHT: usize = 256 << 10;
const MAX_NESTING: usize = 16;
/// How many elements a `for` may go over.
pub(super) const MAX_ELEMENTS: usize = 128;
/// The longest text that a function may build.
pub(super) const MAX_TEXT: usize = 4 << 10;
/// The function that each `for` takes its collection through.
pub(super) const ELEMENTS: &str = "elements";
/// The functions that stand for `==`, `!=` and the two forms of `?:`, since the evaluator's own know no types.
pub(super) const EQUAL: &str = "equal";
pub(super) const DIFFERENT: &str = "different";
pub(super) const CHOSEN: &str = "chosen";
pub(super) const SETTLED: &str = "settled";
const MAX_COST: usize = 64 << 20;

/// About how many bytes a value takes. `None` beyond the limits.
pub(super) fn weight(value: &Value) -> Option<usize> {
    fn at(value: &Value, depth: usize) -> Option<usize> {
        let inner = |member| at(member, depth.checked_sub(1)?);
        let own = match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(inner).sum::<Option<_>>()?,
            Value::Object(all) => {
                all.iter().map(|(key, member)| Some(key.len() + inner(member)?)).sum::<Option<_>>()?
            }
            _ => 0,
        };
        Some(own + 32).filter(|weight| *weight <= MAX_WEIGHT)
    }
    at(value, MAX_NESTING)
}

/// A condition's result has the type that both its branches can have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Branches {
    /// Both must be known.
    Both,
    /// Only the one that is taken must be, and it must be one that no conversion changes.
    Taken,
}

/// An expression that is ready for the evaluator, and what its cost depends on.
pub(super) struct Prepared {
    pub expression: Expression,
    pub functions: BTreeSet<String>,
    /// Of its code and of the values that it is given.
    pub bytes: usize,
    pub has_branches: bool,
    calls: usize,
    references: usize,
    /// How deep its loops nest.
    loops: u32,
}

struct Preparer<'a> {
    prepared: Prepared,
    folder: &'a str,
    branches: Branches,
    open_loops: u32,
    is_refused: bool,
}

impl Prepared {
    /// `folder` is the absolute path that `abspath` starts from. `None` for an expression with arithmetic.
    pub fn new(expression: &Expression, folder: &str, branches: Branches) -> Option<Self> {
        let prepared = Self {
            expression: Expression::null(),
            functions: BTreeSet::new(),
            bytes: 0,
            has_branches: false,
            calls: 0,
            references: 0,
            loops: 0,
        };
        let mut preparer = Preparer { prepared, folder, branches, open_loops: 0, is_refused: false };
        let mut expression = expression.clone();
        preparer.visit_expr_mut(&mut expression);
        (!preparer.is_refused).then_some(Self { expression, ..preparer.prepared })
    }

    /// An upper bound for the bytes that evaluating it builds. `None` beyond the limit.
    pub fn cost(&self) -> Option<usize> {
        let once = (self.bytes + self.calls * MAX_TEXT).checked_mul(self.references.max(1))?;
        once.checked_mul(MAX_ELEMENTS.checked_pow(self.loops)?).filter(|cost| *cost <= MAX_COST).map(|_| once)
    }
}

impl Preparer<'_> {
    fn enter_loop(&mut self, collection: &mut Expression) {
        let inner = std::mem::replace(collection, Expression::null());
        *collection = FuncCall::new(Ident::new(ELEMENTS), FuncArgs::from(vec![inner])).into();
        self.open_loops += 1;
        self.prepared.loops = self.prepared.loops.max(self.open_loops);
    }
}

impl VisitMut for Preparer<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expression) {
        self.prepared.bytes += 32 + expression.as_str().map_or(0, str::len);
        self.prepared.references += usize::from(expression.is_variable());
        visit_mut::visit_expr_mut(self, expression);
        self.prepared.has_branches |= expression.is_conditional();
        let (name, arguments) = match std::mem::replace(expression, Expression::null()) {
            Expression::Conditional(it) if self.branches == Branches::Both => {
                (CHOSEN, vec![it.cond_expr, it.true_expr, it.false_expr])
            }
            choice @ Expression::Conditional(_) => (SETTLED, vec![choice]),
            Expression::BinaryOp(it) if *it.operator.value() == BinaryOperator::Eq => {
                (EQUAL, vec![it.lhs_expr, it.rhs_expr])
            }
            Expression::BinaryOp(it) if *it.operator.value() == BinaryOperator::NotEq => {
                (DIFFERENT, vec![it.lhs_expr, it.rhs_expr])
            }
            other => return *expression = other,
        };
        self.prepared.functions.insert(name.into());
        *expression = FuncCall::new(Ident::new(name), FuncArgs::from(arguments)).into();
    }

    fn visit_literal_mut(&mut self, literal: &mut hcl_edit::Spanned<String>) {
        self.prepared.bytes += literal.len();
    }

    fn visit_binary_op_mut(&mut self, operation: &mut BinaryOp) {
        use BinaryOperator::{Div, Minus, Mod, Mul, Plus};
        self.is_refused |= matches!(*operation.operator.value(), Plus | Minus | Mul | Div | Mod);
        visit_mut::visit_binary_op_mut(self, operation);
    }

    fn visit_func_call_mut(&mut self, call: &mut FuncCall) {
        let name = call.name.name.to_string();
        // The evaluator's functions see nothing but their arguments.
        if name == "abspath" {
            call.args.push(self.folder);
        }
        self.is_refused |= call.name.is_namespaced();
        self.prepared.calls += 1;
        self.prepared.functions.insert(name);
        visit_mut::visit_func_call_mut(self, call);
    }

    fn visit_for_expr_mut(&mut self, for_expr: &mut ForExpr) {
        self.enter_loop(&mut for_expr.intro.collection_expr);
        visit_mut::visit_for_expr_mut(self, for_expr);
        self.open_loops -= 1;
    }

    fn visit_for_directive_mut(&mut self, directive: &mut ForDirective) {
        self.enter_loop(&mut directive.for_expr.collection_expr);
        visit_mut::visit_for_directive_mut(self, directive);
        self.open_loops -= 1;
    }
}
