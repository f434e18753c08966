//! The texts that an expression may give, when it cannot be evaluated as a whole.

use std::collections::BTreeSet;

use hcl::Value;
use hcl_edit::expr::{Expression, ForExpr, FuncCall, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::template;

use super::bounds::MAX_TEXT;
use super::{Definition, Element, Loops, Scope, functions};

/// Stands in a text for a part that could be anything.
pub(crate) const UNKNOWN: char = '\0';
/// Stands for the name of a file that a folder lists, which cannot lead out of that folder.
pub(super) const LISTED: char = '\u{1}';
const MAX_ALTERNATIVES: usize = 256;
/// The functions whose result is made of elements of their arguments.
const PASSING: [&str; 19] = [
    "abspath",
    "coalesce",
    "coalescelist",
    "compact",
    "concat",
    "distinct",
    "element",
    "flatten",
    "keys",
    "lookup",
    "merge",
    "one",
    "setsubtract",
    "setunion",
    "sort",
    "tolist",
    "tomap",
    "toset",
    "try",
];

/// Every text that a value may be. For a collection, every text that may be in it.
pub(super) type Texts = BTreeSet<String>;

fn unknown() -> Texts {
    [UNKNOWN.into()].into()
}

/// Each of `starts` followed by each of `ends`.
fn product(starts: &Texts, ends: &Texts) -> Option<Texts> {
    let longest = |texts: &Texts| texts.iter().map(String::len).max().unwrap_or(0);
    let is_small = starts.len() * ends.len() <= MAX_ALTERNATIVES && longest(starts) + longest(ends) <= MAX_TEXT;
    is_small.then(|| starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}"))).collect())
}

fn texts_in(value: &Value) -> Texts {
    match value {
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(members) => members.keys().cloned().chain(members.values().flat_map(texts_in)).collect(),
        _ => functions::text(value).into_iter().collect(),
    }
}

impl Scope<'_> {
    pub(super) fn texts(&self, expression: &Expression, loops: &Loops) -> Texts {
        let texts = self.evaluation.deeper(|| {
            let whole = self.value(expression, loops).map(|value| texts_in(&value));
            let texts = whole.or_else(|| self.texts_of_parts(expression, loops))?;
            self.evaluation.spend(texts.iter().map(String::len).sum())?;
            Some(texts)
        });
        texts.unwrap_or_else(unknown)
    }

    /// One text that stands for all that an expression may give.
    pub(super) fn pattern(&self, expression: &Expression, loops: &Loops) -> String {
        let mut texts = self.texts(expression, loops);
        texts.pop_first().filter(|_| texts.is_empty()).map_or(UNKNOWN.into(), |text| text.replace(LISTED, "\0"))
    }

    fn texts_of_parts(&self, expression: &Expression, loops: &Loops) -> Option<Texts> {
        let of = |inner: &Expression| self.texts(inner, loops);
        match expression {
            Expression::Parenthesis(inner) => Some(of(inner.inner())),
            Expression::StringTemplate(template) => self.texts_of_template(template.iter(), loops),
            Expression::HeredocTemplate(heredoc) => self.texts_of_template(heredoc.template.iter(), loops),
            Expression::Conditional(choice) => Some(match self.value(&choice.cond_expr, loops) {
                Some(Value::Bool(true)) => of(&choice.true_expr),
                Some(Value::Bool(false)) => of(&choice.false_expr),
                _ => &of(&choice.true_expr) | &of(&choice.false_expr),
            }),
            Expression::Array(items) => Some(items.iter().flat_map(of).collect()),
            Expression::Object(members) => {
                let of_key = |key: &ObjectKey| match key {
                    ObjectKey::Ident(name) => [name.to_string()].into(),
                    ObjectKey::Expression(key) => of(key),
                };
                Some(members.iter().flat_map(|(key, value)| &of_key(key) | &of(value.expr())).collect())
            }
            Expression::Variable(name) => texts_of_element(name, loops),
            Expression::Traversal(traversal) => self.texts_of_traversal(traversal, loops),
            Expression::FuncCall(call) => self.texts_of_call(call, loops),
            Expression::ForExpr(for_expr) => {
                let parts = || for_expr.key_expr.iter().chain([&for_expr.value_expr]);
                let rounds = self.rounds_of(for_expr, loops);
                Some(rounds.iter().flat_map(|loops| parts().flat_map(|part| self.texts(part, loops))).collect())
            }
            _ => None,
        }
    }

    fn texts_of_template<'t>(
        &self,
        mut parts: impl Iterator<Item = &'t template::Element>,
        loops: &Loops,
    ) -> Option<Texts> {
        parts.try_fold([String::new()].into(), |starts, part| {
            let ends = match part {
                template::Element::Literal(text) => [text.to_string()].into(),
                template::Element::Interpolation(inner) => self.texts(&inner.expr, loops),
                template::Element::Directive(_) => unknown(),
            };
            product(&starts, &ends).or_else(|| product(&starts, &unknown()))
        })
    }

    /// A member of something is among the texts of the whole.
    fn texts_of_traversal(&self, traversal: &Traversal, loops: &Loops) -> Option<Texts> {
        let object = traversal.expr.as_variable().map(|name| name.as_str());
        let (Some(object @ ("var" | "local")), Some(TraversalOperator::GetAttr(name))) =
            (object, traversal.operators.first().map(|operator| operator.value()))
        else {
            return Some(self.texts(&traversal.expr, loops));
        };
        // The defaults of a type's optional attributes are among no texts of its value.
        if object == "var"
            && self.module.variables.get(name.as_str())?.kind.as_ref().is_some_and(|it| it.contains("optional("))
        {
            return None;
        }
        match self.definition(object, name)? {
            Definition::Code(expression, scope, loops) => Some(scope.texts(&expression, loops)),
            Definition::Text(text) => Some([text.into()].into()),
        }
    }

    fn texts_of_call(&self, call: &FuncCall, loops: &Loops) -> Option<Texts> {
        let argument = |position| call.args.get(position).filter(|_| !call.args.expand_final());
        let pattern = |argument| self.pattern(argument, loops);
        let only = |text: String| Some([text].into());
        match call.name.name.as_str() {
            "format" => {
                let arguments = Vec::from_iter(call.args.iter().map(pattern));
                let is_whole = !argument(0).map(pattern)?.contains(UNKNOWN);
                only(functions::format(&arguments).filter(|_| is_whole)?)
            }
            "join" => only(Vec::from_iter(argument(1)?.as_array()?.iter().map(pattern)).join(&pattern(argument(0)?))),
            "pathexpand" => {
                let expanded =
                    |path: String| path.strip_prefix('~').map(|rest| format!("{UNKNOWN}{rest}")).unwrap_or(path);
                Some(self.texts(argument(0)?, loops).into_iter().map(expanded).collect())
            }
            "basename" => only(LISTED.into()),
            "fileset" => Some(self.texts(argument(1)?, loops).iter().map(|glob| listed_by(glob)).collect()),
            name if PASSING.contains(&name) => Some(call.args.iter().flat_map(|it| self.texts(it, loops)).collect()),
            _ => None,
        }
    }

    /// The key and the value of each element of a collection, or one pair for all of them.
    fn elements(&self, collection: &Expression, loops: &Loops) -> Vec<[Element; 2]> {
        let pair = |key: Value, value| [Element::Known(key), Element::Known(value)];
        match self.value(collection, loops) {
            Some(Value::Array(items)) if items.len() <= MAX_ROUNDS => {
                items.into_iter().enumerate().map(|(index, item)| pair(index.into(), item)).collect()
            }
            Some(Value::Object(members)) if members.len() <= MAX_ROUNDS => {
                members.into_iter().map(|(key, member)| pair(key.into(), member)).collect()
            }
            _ => {
                let any = Element::OneOf(self.texts(collection, loops));
                vec![[any.clone(), any]]
            }
        }
    }

    /// `loops` with the names of a `for` expression, once for each of its rounds.
    pub(super) fn rounds_of(&self, for_expr: &ForExpr, loops: &Loops) -> Vec<Loops> {
        let intro = &for_expr.intro;
        let round = |[key, value]: [Element; 2]| {
            let key = intro.key_var.as_ref().map(|name| (name.to_string(), key));
            loops.iter().cloned().chain(key).chain([(intro.value_var.to_string(), value)]).collect()
        };
        self.elements(&intro.collection_expr, loops).into_iter().map(round).collect()
    }

    /// `loops` with `name`, such as `each`, once for each instance of a block that has this `for_each`.
    pub(super) fn instances(&self, name: &str, for_each: Option<Expression>, loops: &Loops) -> Vec<Loops> {
        let element = |pair: [Element; 2]| match pair {
            [Element::Known(key), Element::Known(value)] => {
                Element::Known(Value::from_iter([("key", key), ("value", value)]))
            }
            [_, any] => any,
        };
        let elements: Vec<_> = match for_each {
            Some(collection) => self.elements(&collection, loops).into_iter().map(element).collect(),
            None => vec![Element::OneOf(unknown())],
        };
        elements.into_iter().map(|element| loops.iter().cloned().chain([(name.into(), element)]).collect()).collect()
    }
}

/// A longer collection is not gone over element by element.
const MAX_ROUNDS: usize = 32;

fn texts_of_element(name: &str, loops: &Loops) -> Option<Texts> {
    match &loops.iter().rfind(|(own, _)| own == name)?.1 {
        Element::Known(value) => Some(texts_in(value)),
        Element::OneOf(texts) => Some(texts.clone()),
    }
}

/// What stands for each name that a pattern of `fileset` gives.
pub(super) fn listed_by(glob: &str) -> String {
    glob.split_once(['*', '?', '{', '[']).map_or(glob.into(), |(start, _)| format!("{start}{LISTED}"))
}
