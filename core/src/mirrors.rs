//! Lists that read back other resources, such as a security group's rules: which resource an element is.

use terragucci_catalog::{Class, Mirrored, Role, aliases};
use terragucci_model::json::Kind;

use crate::plan::Opaque;
use crate::redact::Redacted;

/// Whether a resource of a mirrored type belongs to the object with these handles.
pub(crate) fn belongs_to<'a>(values: Redacted<'a>, mirrored: &Mirrored, handles: &[Opaque<'a>]) -> bool {
    values.get(mirrored.link).into_iter().flat_map(scalars).any(|link| handles.contains(&link))
        && mirrored.condition.is_none_or(|(name, value)| {
            values.at(name).is_some_and(|it| it.is_one_of(&[value]) || values.has(name, value))
        })
}

/// The texts and numbers in a value, except those that stand for none or for all.
fn scalars(value: Redacted<'_>) -> Vec<Opaque<'_>> {
    match value.kind() {
        Kind::Array => value.items().flat_map(scalars).collect(),
        Kind::Object => vec![value.opaque_canonical()],
        _ if value.is_one_of(&["null", "false", "0", "-1", "\"\"", "\"-1\"", "\"all\""]) => Vec::new(),
        _ => {
            let mut protocols = Class::ProtocolNumber.values().iter().filter_map(|pair| pair.split_once('='));
            let number = protocols.find(|(name, _)| value.opaque().satisfies(|text| text.eq_ignore_ascii_case(name)));
            vec![number.map_or_else(|| value.opaque_document(), |(_, number)| Opaque::word(number))]
        }
    }
}

/// Compares member by member. A security group lists as one element the rules that differ only in their sources, so
/// each item of a list may be another maker's. With `in_part`, one item is enough.
pub(crate) fn is_made_by<'a>(element: Redacted<'a>, makers: &[Redacted<'a>], in_part: bool) -> bool {
    if element.kind() != Kind::Object {
        let has_it = |maker: &Redacted<'a>| {
            let mut values = maker.members().map(|(_, value)| value).chain([*maker]);
            values.any(|value| value.same_as(element))
        };
        return makers.iter().any(has_it);
    }
    let of_maker = |maker: Redacted<'a>, name: &str| Vec::from_iter(maker.pick(&aliases(name)).flat_map(scalars));
    let members = Role::MirroredMember.paths().iter().filter_map(|name| Some((*name, element.get(name)?)));
    let (lists, single): (Vec<_>, Vec<_>) =
        members.partition(|(name, value)| value.kind() == Kind::Array || *name == "self");
    // A maker that lacks such an attribute leaves it to a default, which only the parent reads back.
    let agrees = |maker: &&Redacted<'a>| {
        single
            .iter()
            .all(|(name, value)| maker.pick(&aliases(name)).count() == 0 || of_maker(**maker, name) == scalars(*value))
    };
    let agreeing = Vec::from_iter(makers.iter().filter(agrees));
    let is_made = |name: &str, item: Opaque<'a>| {
        agreeing
            .iter()
            .any(|maker| of_maker(**maker, name).contains(&item) || (name == "self" && refers_to_own_group(**maker)))
    };
    let made = Vec::from_iter(
        lists.iter().flat_map(|(name, items)| scalars(*items).into_iter().map(|item| is_made(name, item))),
    );
    !agreeing.is_empty() && (!made.contains(&false) || (in_part && made.contains(&true)))
}

/// Whether a rule admits the very group that it belongs to.
fn refers_to_own_group(rule: Redacted<'_>) -> bool {
    let group = rule.get("security_group_id");
    rule.pick(&aliases("security_groups")).any(|source| group.is_some_and(|group| group.same_as(source)))
}
