//! Questions about a parsed file, whichever syntax it was written in.

use std::borrow::Cow;
use std::collections::BTreeSet;

use hcl_edit::Ident;
use hcl_edit::expr::{Expression, ObjectKey, Traversal, TraversalOperator};
use hcl_edit::structure::{Block, Body};
use hcl_edit::template::Element;
use hcl_edit::visit::{self, Visit};
use terragucci_core::input::decode_text;
use terragucci_model::{Error, ErrorKind, Result};

use super::Literals;

/// The parser's tree takes sixty times the size of ordinary code, and more for dense lists.
pub const MAX_CODE_BYTES: u64 = 4 << 20;

/// For all tries at one file.
const MAX_PARSED_BYTES: usize = 16 << 20;

pub fn parse(name: &str, bytes: Vec<u8>) -> Result<Body> {
    if bytes.len() as u64 > MAX_CODE_BYTES {
        return Err(Error::new(
            ErrorKind::Limit,
            format!("it is larger than the limit of {} MB", MAX_CODE_BYTES >> 20),
        ));
    }
    let text = decode_text(bytes)?;
    if name.ends_with(".json") {
        super::json_syntax::body(&text, name.contains(".tfvars"))
    } else {
        parse_native(&text)
    }
}

pub fn parse_native(text: &str) -> Result<Body> {
    parse_mending(&mut Cow::Borrowed(text))
}

/// The binaries let a map repeat a key, and the parser does not. So each repetition is put in parentheses, which means the
/// same. The body's spans are those of `text` as it is afterwards.
pub fn parse_mending(text: &mut Cow<'_, str>) -> Result<Body> {
    let mut tries = MAX_PARSED_BYTES / text.len().max(1024);
    loop {
        let error = match hcl_edit::parser::parse_body(text) {
            Ok(body) => return Ok(body),
            Err(error) => error,
        };
        let start = error.location().offset();
        let rest = text.get(start..).filter(|_| tries > 0 && error.message().contains("redefined object key"));
        let keys =
            rest.into_iter().flat_map(|rest| rest.match_indices(['=', ':']).map(|(end, _)| rest[..end].trim_end()));
        let Some(key) = keys.take(16).find(|key| key.parse::<Expression>().is_ok()) else {
            // The error's own text quotes the line.
            return Err(Error::input(format!(
                "line {} is not valid HCL: {}",
                error.location().line(),
                error.message()
            )));
        };
        let mended = if Ident::try_new(key).is_ok() { format!("(\"{key}\")") } else { format!("({key})") };
        let span = start..start + key.len();
        text.to_mut().replace_range(span, &mended);
        tries -= 1;
    }
}

pub fn label(block: &Block, position: usize) -> &str {
    block.labels.get(position).map_or("", |label| label.as_str())
}

pub fn value<'a>(body: &'a Body, name: &str) -> Option<&'a Expression> {
    body.get_attribute(name).map(|attribute| &attribute.value)
}

pub fn text_of(body: &Body, name: &str) -> Option<String> {
    literal(value(body, name)?)
}

/// The text of a constant. In a root, `path.module` and `path.root` are one.
pub fn literal(expression: &Expression) -> Option<String> {
    let part = |element: &Element| match element {
        Element::Literal(text) => Some(text.to_string()),
        Element::Interpolation(inner) => literal(&inner.expr),
        Element::Directive(_) => None,
    };
    match expression {
        Expression::String(text) => Some(text.to_string()),
        Expression::Number(number) => Some(number.value().to_string()),
        Expression::Bool(truth) => Some(truth.value().to_string()),
        Expression::Parenthesis(inner) => literal(inner.inner()),
        Expression::StringTemplate(template) => template.iter().map(part).collect(),
        Expression::HeredocTemplate(heredoc) => heredoc.template.iter().map(part).collect(),
        Expression::Traversal(traversal) => {
            matches!(dotted(traversal)?.as_str(), "path.module" | "path.root").then(|| ".".into())
        }
        _ => None,
    }
}

pub fn members(expression: &Expression) -> impl Iterator<Item = (String, &Expression)> {
    expression.as_object().into_iter().flatten().filter_map(|(key, value)| {
        let name = match key {
            ObjectKey::Ident(name) => name.to_string(),
            ObjectKey::Expression(name) => literal(name)?,
        };
        Some((name, value.expr()))
    })
}

/// Every constant setting of a body, those of its blocks and objects under dotted names.
pub fn literals(body: &Body) -> Literals {
    fn add(name: String, expression: &Expression, all: &mut Literals) {
        for (key, member) in members(expression) {
            add(format!("{name}.{key}"), member, all);
        }
        all.extend(literal(expression).map(|text| (name, text)));
    }
    let mut all = Literals::new();
    for attribute in body.attributes() {
        add(attribute.key.to_string(), &attribute.value, &mut all);
    }
    for block in body.blocks() {
        all.extend(literals(&block.body).into_iter().map(|(key, text)| (format!("{}.{key}", *block.ident), text)));
    }
    all
}

/// Every constant text inside a value.
pub fn texts(expression: &Expression) -> Vec<String> {
    let items = expression.as_array().into_iter().flatten();
    let inner = items.chain(members(expression).map(|(_, member)| member)).flat_map(texts);
    inner.chain(literal(expression)).collect()
}

/// A reference without its instance keys: `module.net["a"].id` is `module.net.id`.
pub fn dotted(traversal: &Traversal) -> Option<String> {
    let mut name = traversal.expr.as_variable()?.to_string();
    for operator in &traversal.operators {
        let step = match operator.value() {
            TraversalOperator::GetAttr(step) => step.as_str(),
            TraversalOperator::Index(Expression::String(key)) if name.ends_with(".outputs") => key.as_str(),
            _ if name.ends_with(".outputs") => break,
            _ => continue,
        };
        name.extend([".", step]);
    }
    Some(name)
}

/// Gathers the references of whatever it visits.
#[derive(Default)]
pub struct Names(pub BTreeSet<String>);

impl Visit for Names {
    fn visit_traversal(&mut self, traversal: &Traversal) {
        self.0.extend(dotted(traversal));
        visit::visit_traversal(self, traversal);
    }
}

pub fn names_in(expression: &Expression) -> BTreeSet<String> {
    let mut names = Names::default();
    names.visit_expr(expression);
    names.0
}

pub fn names_in_body(body: &Body) -> BTreeSet<String> {
    let mut names = Names::default();
    names.visit_body(body);
    names.0
}

/// Which outputs of `object` (such as `dependency.db`) some references use. `None` when they use them as a whole.
pub fn outputs_used<'a>(object: &str, names: impl Iterator<Item = &'a String>) -> Option<BTreeSet<String>> {
    let mut outputs = BTreeSet::new();
    for rest in names.filter_map(|name| name.strip_prefix(object)) {
        match rest.strip_prefix(".outputs.") {
            Some(output) => outputs.extend(output.split('.').next().map(String::from)),
            None if rest.is_empty() || rest == ".outputs" => return None,
            None => {}
        }
    }
    Some(outputs)
}
