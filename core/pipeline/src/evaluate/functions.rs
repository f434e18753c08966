//! The pure functions that paths and the names of states are built with. A call of any other is unknown.
//!
//! A set is held as an object whose keys are its values, which `for` and `for_each` go over as they do over a set.

use hcl::eval::{Func, FuncArgs, FuncDef, ParamType};
use hcl::{Map, Value};

use super::bounds::{CHOSEN, DIFFERENT, ELEMENTS, EQUAL, MAX_ELEMENTS, MAX_TEXT, SETTLED};
use super::types::{are_alike, are_equal, is_only_text, map_of, set_of, unified};
use crate::paths::{file_name, resolved};

/// The evaluator takes only plain function pointers, so each entry becomes a function of its own.
macro_rules! table {
    ($name:expr, $($wanted:pat => |$arguments:ident| $body:expr,)*) => {
        match $name {
            $($wanted => Some((|all: FuncArgs| {
                let call = |$arguments: &[Value]| -> Option<Value> { $body };
                call(&all.into_values()).ok_or_else(String::new)
            }) as Func),)*
            _ => None,
        }
    };
}

pub(super) fn named(name: &str) -> Option<FuncDef> {
    let function = table! { name,
        ELEMENTS => |all| in_order(all.first()?),
        EQUAL => |all| are_equal(all.first()?, all.get(1)?).map(Value::from),
        DIFFERENT => |all| are_equal(all.first()?, all.get(1)?).map(|is_equal| (!is_equal).into()),
        CHOSEN => |all| unified(all.get(1..)?.to_vec())?.into_iter().nth(usize::from(!all.first()?.as_bool()?)),
        SETTLED => |all| all.first().filter(|value| is_only_text(value)).cloned(),
        "abspath" => |all| texts(all).map(|[path, folder]| resolved(&folder, &path).into()),
        "basename" => |all| texts(all).map(|[path]| file_name(path.trim_end_matches('/')).into()),
        "coalesce" => |all| unified(all.to_vec())?.into_iter().find(|it| !it.is_null() && it.as_str() != Some("")),
        "concat" => |all| concat(all),
        "contains" => |all| contains(&items(all.first()?)?, all.get(1)?),
        "dirname" => |all| texts(all).map(|[path]| dirname(&path).into()),
        "element" => |all| element(&items(all.first()?)?, all.get(1)?.as_u64()?),
        "endswith" => |all| texts(all).map(|[text, end]| text.ends_with(&end).into()),
        "format" => |all| format(&all.iter().map(text).collect::<Option<Vec<_>>>()?).map(Value::from),
        "join" => |all| join(&text(all.first()?)?, all.get(1..)?),
        "keys" => |all| Some(in_order(all.first()?)?.as_object()?.keys().cloned().collect()),
        "length" => |all| Some(items(all.first()?)?.len().into()),
        "lookup" => |all| lookup(all.first()?.as_object()?, &text(all.get(1)?)?, all.get(2)),
        "lower" => |all| texts(all).map(|[text]| text.to_lowercase().into()),
        "merge" => |all| merge(all),
        "pathexpand" => |all| texts(all).filter(|[path]| !path.starts_with('~')).map(|[path]| path.into()),
        "replace" => |all| texts(all).and_then(replace),
        "split" => |all| texts(all).and_then(split),
        "startswith" => |all| texts(all).map(|[text, start]| text.starts_with(&start).into()),
        "tolist" => |all| unified(items(all.first()?)?).map(Value::from),
        "tomap" => |all| map_of(all.first()?.as_object()?.clone(), unified),
        "toset" => |all| set_of(unified(items(all.first()?)?)?),
        "tostring" => |all| texts(all).map(|[text]| text.into()),
        "trimprefix" => |all| texts(all).map(|[text, start]| text.strip_prefix(&start).unwrap_or(&text).into()),
        "trimspace" => |all| texts(all).map(|[text]| text.trim().into()),
        "trimsuffix" => |all| texts(all).map(|[text, end]| text.strip_suffix(&end).unwrap_or(&text).into()),
        "try" => |all| all.first().cloned(),
        "upper" => |all| texts(all).map(|[text]| text.to_uppercase().into()),
        "values" => |all| items(all.first()?).map(Value::from),
    };
    Some(FuncDef::builder().variadic_param(ParamType::Any).build(function?))
}

/// A primitive as text.
pub(super) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn texts<const N: usize>(arguments: &[Value]) -> Option<[String; N]> {
    arguments.iter().map(text).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// A collection as Terraform goes over it, which for an object is by key.
fn in_order(collection: &Value) -> Option<Value> {
    let mut collection = collection.clone();
    let count = match &mut collection {
        Value::Array(items) => items.len(),
        Value::Object(members) => {
            members.sort_keys();
            members.len()
        }
        _ => return None,
    };
    (count <= MAX_ELEMENTS).then_some(collection)
}

pub(super) fn items(collection: &Value) -> Option<Vec<Value>> {
    match in_order(collection)? {
        Value::Object(members) => Some(members.into_values().collect()),
        list => list.as_array().cloned(),
    }
}

/// Lists are converted to one type, and tuples are not.
fn concat(lists: &[Value]) -> Option<Value> {
    let all = lists.iter().map(items).collect::<Option<Vec<_>>>()?.concat();
    (are_alike(all.iter()) || all.iter().all(is_only_text)).then(|| all.into())
}

fn contains(items: &[Value], wanted: &Value) -> Option<Value> {
    let each = items.iter().map(|item| are_equal(item, wanted)).collect::<Option<Vec<_>>>()?;
    Some(each.contains(&true).into())
}

/// A map converts the default to the type of its values, and an object does not.
fn lookup(members: &Map<String, Value>, key: &str, default: Option<&Value>) -> Option<Value> {
    let is_kept = |default: &&Value| !are_alike(members.values()) || are_alike(members.values().chain([*default]));
    members.get(key).or_else(|| default.filter(is_kept)).cloned()
}

fn dirname(path: &str) -> String {
    match path.rsplit_once('/') {
        Some((folder, _)) => resolved(".", &format!("{folder}/")),
        None => ".".into(),
    }
}

fn element(items: &[Value], index: u64) -> Option<Value> {
    items.get(index.checked_rem(items.len() as u64)? as usize).cloned()
}

/// The first of `arguments` is the template. Only its verbs without flags are known.
pub(super) fn format(arguments: &[String]) -> Option<String> {
    let (template, values) = arguments.split_first()?;
    let (mut values, mut characters) = (values.iter(), template.chars());
    let mut out = String::new();
    while let Some(character) = characters.next() {
        match (character == '%').then(|| characters.next()) {
            None | Some(Some('%')) => out.push(character),
            Some(Some('s' | 'd' | 'v')) => out.push_str(values.next()?),
            Some(_) => return None,
        }
    }
    Some(out)
}

fn join(separator: &str, lists: &[Value]) -> Option<Value> {
    let items = lists.iter().map(items).collect::<Option<Vec<_>>>()?.concat();
    let parts: Vec<_> = items.iter().map(text).collect::<Option<_>>()?;
    (separator.len() * parts.len() <= MAX_TEXT).then(|| parts.join(separator).into())
}

fn merge(objects: &[Value]) -> Option<Value> {
    let mut merged = Map::new();
    for object in objects.iter().filter(|object| !object.is_null()) {
        merged.extend(object.as_object()?.clone());
    }
    Some(Value::Object(merged))
}

fn replace([text, old, new]: [String; 3]) -> Option<Value> {
    let is_regex = old.len() > 1 && old.starts_with('/') && old.ends_with('/');
    (!is_regex && text.matches(&old).count() * new.len() <= MAX_TEXT).then(|| text.replace(&old, &new).into())
}

fn split([separator, text]: [String; 2]) -> Option<Value> {
    (!separator.is_empty() && text.matches(&separator).count() < MAX_ELEMENTS).then(|| text.split(&separator).collect())
}
