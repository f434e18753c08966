//! Making one item of the same change in many places.

use std::borrow::Cow;
use std::ptr;

use foldhash::HashMap;
use terragucci_model::address::{parts, split_module, without_keys};
use terragucci_model::buckets::{Ids, bucketed, each_once, tallied};
use terragucci_model::schema::{Finding, InputFormat, Severity};

use super::cases::{Case, Family};
use super::{Gravity, Item, Material, alike_findings, is_low};
use crate::edits::is_clear_minority;
use crate::names::Names;

/// From this many addresses on, the objects of one type to which the same happens are one item.
const MANY_ADDRESSES: usize = 12;
/// Among more objects than this, one whose key or name is unlike those of the rest is an item of its own.
const MANY_OBJECTS: usize = 8;

pub(super) fn items<'a>(families: Vec<Family<'a>>, material: &Material<'a, '_>) -> Vec<Item<'a>> {
    let lists = alike_findings(material.findings.iter().copied().filter(|finding| !is_low(finding)));
    let variant = |list: &[&'a Finding], position: usize| {
        // Blocks are told apart by their addresses, so a finding counts by its place among its own block's.
        let same_block = |other: &&Vec<&Finding>| is_same_block(other[0], list[0]);
        (&list[0].rule, &list[0].path, lists[..position].iter().rev().take_while(same_block).count())
    };
    let variants = lists.iter().enumerate().flat_map(|(position, list)| {
        let variant = variant(list, position);
        list.iter().map(move |finding| (ptr::from_ref(*finding), variant))
    });
    let variants: HashMap<_, _> = variants.collect();
    let mut fates = Ids::default();
    let mut fate = |case: &Case<'a>| {
        let remarks = case.object.map(|(edit, place)| place.remarks.as_ref().unwrap_or(&edit.remarks));
        let root = material.index.and_then(|index| index.root(case.member.spot.root));
        let fate = (
            parts(case.member.spot.address).r#type,
            case.member.named.map(|named| (&named.action, named.deposed.is_some(), &named.replace_paths)),
            Vec::from_iter(remarks.into_iter().flatten().map(|remark| remark.parts().0)),
            case.object.map(|(edit, _)| &edit.action),
            root.map(|root| (root.is_cut_short(), root.is_only_planned())),
            Vec::from_iter(case.findings.iter().map(|finding| variants.get(&ptr::from_ref(*finding)))),
            case.member.outside,
        );
        fates.insert_full(fate).0
    };
    let by_fate = bucketed(families.into_iter().map(|family| {
        let mut followers = each_once(family.followers.iter().map(&mut fate));
        followers.sort_unstable();
        ((fate(&family.cause), followers), family)
    }));

    let mut merged = Vec::new();
    for (_, alike) in by_fate {
        let by_address = bucketed(alike.into_iter().map(|family| (block(&family.cause), family)));
        let lists = by_address.into_iter().map(|(_, families)| families);
        if lists.len() >= MANY_ADDRESSES && material.format.has_plans() {
            merged.push(lists.flatten().collect());
        } else {
            merged.extend(lists.flat_map(|families| set_apart(families, material.format)));
        }
    }
    merged.into_iter().map(item).collect()
}

fn is_same_block(a: &Finding, b: &Finding) -> bool {
    let block = |finding: &Finding| without_keys(split_module(&finding.address).1).into_owned();
    (&a.severity, &a.rule, &a.path) == (&b.severity, &b.rule, &b.path) && block(a) == block(b)
}

fn block<'a>(case: &Case<'a>) -> Cow<'a, str> {
    match case.object.and_then(|(edit, _)| edit.address.as_deref()) {
        Some(address) => address.into(),
        None => without_keys(split_module(case.member.spot.address).1),
    }
}

/// Each of the few destroys whose address or name is unlike that of the rest, once their roots' names are taken out,
/// and then the rest.
fn set_apart(families: Vec<Family<'_>>, format: InputFormat) -> Vec<Vec<Family<'_>>> {
    if families.len() <= MANY_OBJECTS || families[0].cause.member.named.is_none() {
        return vec![families];
    }
    let mut is_odd = vec![false; families.len()];
    for by_name in [false, true] {
        let spellings = Vec::from_iter(families.iter().map(|family| {
            let (spot, named) = (family.cause.member.spot, family.cause.member.named);
            let (text, names) = match by_name {
                true => (
                    named.and_then(|it| it.object_name.as_deref()).unwrap_or_default(),
                    Names::of_place(spot.root, spot.address, format),
                ),
                false => (spot.address, Names::of(spot.root, format)),
            };
            [text.to_owned(), names.taken_out_of(text)]
        }));
        let counts: HashMap<_, _> =
            tallied(spellings.iter().flat_map(|both| both.iter().enumerate())).into_iter().collect();
        let most = counts.values().copied().max().unwrap_or(0);
        let alike = |both: &[String; 2]| counts[&(0, &both[0])].max(counts[&(1, &both[1])]);
        let odd = Vec::from_iter((0..families.len()).filter(|&at| is_clear_minority(alike(&spellings[at]), most)));
        if odd.len() <= MANY_OBJECTS && odd.len() * 4 <= families.len() {
            odd.into_iter().for_each(|at| is_odd[at] = true);
        }
    }
    let keyed =
        families.into_iter().zip(is_odd).map(|(it, is_odd)| (is_odd.then_some(it.cause.member.spot.address), it));
    bucketed(keyed).into_iter().map(|(_, families)| families).collect()
}

fn item(families: Vec<Family<'_>>) -> Item<'_> {
    let mut item = Item::default();
    let mut of_followers = Vec::new();
    for Family { cause, followers } in families {
        item.findings.extend(cause.findings);
        item.causes.push(cause.member);
        for follower in followers {
            of_followers.extend(follower.findings);
            item.followers.push(follower.member);
        }
    }
    item.findings.extend(of_followers);
    item.causes.sort_by_key(|member| member.spot.root);
    item.gravity = if item.findings.iter().any(|finding| finding.severity == Severity::High) {
        Gravity::HighFinding
    } else if item.causes.iter().chain(&item.followers).any(|member| member.named.is_some()) {
        Gravity::Destroy
    } else if item.findings.is_empty() {
        Gravity::Outside
    } else {
        Gravity::MediumFinding
    };
    item
}
