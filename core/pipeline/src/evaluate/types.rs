//! The conversions that the binaries make between types. Where the result would depend on a type that a value does not
//! show here, such as list or tuple, it is unknown.

use std::mem::discriminant;

use hcl::{Map, Value};
use hcl_edit::expr::Expression;

use super::functions::{items, text};
use crate::code::syntax::members;

/// A value as a variable of the type `kind` holds it. `constant` evaluates the default of an optional attribute.
pub(super) fn converted(
    value: Value,
    kind: &Expression,
    constant: &dyn Fn(&Expression) -> Option<Value>,
) -> Option<Value> {
    let (name, inner) = match kind {
        _ if value.is_null() => return Some(value),
        Expression::Variable(name) => (name.as_str(), None),
        Expression::FuncCall(call) => (call.name.name.as_str(), call.args.get(0)),
        _ => return None,
    };
    let elements = |all: Vec<Value>| match inner {
        Some(inner) => unified(all.into_iter().map(|item| converted(item, inner, constant)).collect::<Option<_>>()?),
        None => unified(all),
    };
    match (name, value) {
        ("any", value) | ("bool", value @ Value::Bool(_)) | ("number", value @ Value::Number(_)) => Some(value),
        ("string", value) => text(&value).map(Value::from),
        ("bool", Value::String(text)) => text.parse::<bool>().ok().map(Value::from),
        ("number", Value::String(text)) => text.parse::<i64>().ok().map(Value::from),
        ("list", value) => elements(items(&value)?).map(Value::from),
        ("set", value) => set_of(elements(items(&value)?)?),
        ("map", Value::Object(all)) => map_of(all, elements),
        ("tuple", Value::Array(all)) => {
            let pairs = all.into_iter().zip(inner?.as_array()?);
            pairs.map(|(item, kind)| converted(item, kind, constant)).collect::<Option<_>>().map(Value::Array)
        }
        ("object", Value::Object(mut all)) => {
            let attribute = |(name, kind): (String, &Expression)| {
                let given = all.swap_remove(&name);
                let value = match kind.as_func_call().filter(|call| call.name.name.as_str() == "optional") {
                    Some(optional) => {
                        let default = || optional.args.get(1).map_or(Some(Value::Null), constant);
                        converted(given.filter(|it| !it.is_null()).or_else(default)?, optional.args.get(0)?, constant)
                    }
                    None => converted(given?, kind, constant),
                };
                Some((name, value?))
            };
            members(inner?).map(attribute).collect::<Option<_>>().map(Value::Object)
        }
        _ => None,
    }
}

pub(super) fn map_of(all: Map<String, Value>, convert: impl Fn(Vec<Value>) -> Option<Vec<Value>>) -> Option<Value> {
    let (keys, values): (Vec<_>, Vec<_>) = all.into_iter().unzip();
    Some(Value::Object(keys.into_iter().zip(convert(values)?).collect()))
}

/// A set is held as an object, whose order is that of a set only for texts.
pub(super) fn set_of(all: Vec<Value>) -> Option<Value> {
    let members = all.into_iter().map(|item| Some((item.as_str()?.to_owned(), item)));
    members.collect::<Option<_>>().map(Value::Object)
}

/// The values, converted to the one type that they must share.
pub(super) fn unified(all: Vec<Value>) -> Option<Vec<Value>> {
    if are_alike(all.iter()) {
        return Some(all);
    }
    let as_text = |value: &Value| if value.is_null() { Some(Value::Null) } else { text(value).map(Value::from) };
    all.iter().any(Value::is_string).then(|| all.iter().map(as_text).collect())?
}

/// Whether they could share a type with nothing converted.
pub(super) fn are_alike<'v>(all: impl Iterator<Item = &'v Value>) -> bool {
    let all = Vec::from_iter(all.filter(|value| !value.is_null()));
    let inner = |values: Vec<&Value>| are_alike(values.into_iter());
    let objects = Vec::from_iter(all.iter().filter_map(|value| value.as_object()));
    match (&all[..], objects.first()) {
        ([] | [_], _) => true,
        ([first, ..], _) if all.iter().any(|value| discriminant(*value) != discriminant(*first)) => false,
        (_, Some(first))
            if objects.iter().all(|it| it.len() == first.len() && it.keys().all(|key| first.contains_key(key))) =>
        {
            first.keys().all(|key| inner(objects.iter().map(|it| &it[key]).collect()))
        }
        (_, Some(_)) => inner(objects.iter().flat_map(|it| it.values()).collect()),
        (_, None) => inner(all.iter().filter_map(|value| value.as_array()).flatten().collect()),
    }
}

/// Whether no conversion to another branch's type could change it.
pub(super) fn is_only_text(value: &Value) -> bool {
    match value {
        Value::Number(_) | Value::Bool(_) => false,
        Value::Array(all) => all.iter().all(is_only_text),
        Value::Object(all) => all.values().all(is_only_text),
        Value::Null | Value::String(_) => true,
    }
}

/// A list is never equal to a tuple, nor a map to an object, and those look the same here.
pub(super) fn are_equal(a: &Value, b: &Value) -> Option<bool> {
    Some(a == b).filter(|is_same| !is_same || !(a.is_array() || a.is_object()))
}
