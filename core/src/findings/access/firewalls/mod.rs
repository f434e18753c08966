//! Firewalls: which ports are open to whom.

mod flow;
mod syntax;

use foldhash::HashMap;
use terragucci_catalog::{Firewall, FirewallSyntax, Role};

use self::flow::{Flow, MAX_FLOWS};
use self::syntax::{aws_rule, azure_rule, flows};
use super::{Peers, Shift, When, direction};
use crate::findings::object::{Object, texts_at};
use crate::findings::spare::is_spare_entry;
use crate::redact::Value;

pub(super) type ByFirewall = HashMap<String, Vec<Flow>>;

pub(super) fn judge(object: &Object<'_, '_>, peers: &Peers<'_, '_, '_>) -> Option<Shift> {
    let row = object.entry.catalog.firewall?;
    // A new group reads back the rules that other resources add to it.
    let is_read_back = |name: &&str| {
        object.after.member(name).has_unknown()
            && object.after.attribute(name) == Some(Value::Unknown)
            && peers.context.code.sets(&object.entry.address, name) != Some(true)
    };
    let is_group = matches!(row.syntax, FirewallSyntax::AwsGroup | FirewallSyntax::AzureGroup);
    let skipped = Vec::from_iter(row.attributes.iter().copied().filter(|name| is_group && is_read_back(name)));
    let changed = row.attributes.iter().find(|name| !skipped.contains(name) && object.changes(name))?;
    let [old, new] = [&object.before, &object.after].map(|side| flows(row, side, &skipped));
    let path = is_group.then(|| (*changed).to_owned());
    if old.is_empty() && new.is_empty() {
        return None;
    }
    if old.len().max(new.len()) > MAX_FLOWS {
        return Some(Shift { path, ..Shift::default() });
    }
    let differ = |these: &[Flow], from: &[Flow], allows: bool| {
        Vec::from_iter(
            these
                .iter()
                .filter(|flow| flow.allows == allows && !from.contains(flow) && !flow.beyond(from).is_empty())
                .cloned(),
        )
    };
    let added = differ(&new, &old, true);
    let (lost, denied) = (differ(&old, &new, true), differ(&new, &old, false));
    let loses = !lost.is_empty() || !denied.is_empty();
    // What a rule stops denying, or comes to outrank, may be allowed by any other rule.
    let may_deny_less = !differ(&old, &new, false).is_empty()
        || old.iter().any(|flow| {
            new.iter()
                .any(|it| it.priority != flow.priority && *it == Flow { priority: it.priority.clone(), ..flow.clone() })
        });
    let is_known =
        !may_deny_less && new.iter().all(Flow::is_known) && (new.is_empty() || old.iter().all(Flow::is_known));

    let with_peers = |own: &[Flow], when: When, is_needed: bool| {
        let firewall = [object.after, object.before][when as usize].text(row.firewall).filter(|_| is_needed);
        let held = firewall.and_then(|name| peers.flows(when).get(&name)).filter(|held| held.len() <= MAX_FLOWS);
        [own, held.map_or(&[], Vec::as_slice)].concat()
    };
    let (before, after) =
        (with_peers(&old, When::Before, !added.is_empty()), with_peers(&new, When::After, !lost.is_empty()));
    let was_limited =
        old.iter().any(|flow| !flow.is_inbound) && !old.iter().any(|flow| !flow.is_inbound && flow.is_from_anywhere());
    let gain = |flow: &Flow| {
        Some(flow.beyond(&before)).filter(|parts| !parts.is_empty()).map(|parts| flow.gain(&parts, was_limited))
    };
    let lost = lost.iter().filter(|flow| flow.is_known() && !flow.beyond(&after).is_empty());
    let rank = |flow: &Flow| flow.priority.parse::<u64>().ok();
    let moves_ahead = |flow: &&Flow| {
        !flow.allows
            && old
                .iter()
                .any(|it| rank(it) > rank(flow) && **flow == Flow { priority: flow.priority.clone(), ..it.clone() })
    };
    let refusals = denied.iter().chain(new.iter().filter(moves_ahead)).map(Flow::refusal);
    Some(Shift {
        path,
        direction: direction(!added.is_empty(), loses, is_known),
        gains: added.iter().filter_map(gain).collect(),
        losses: lost
            .map(|flow| flow.loss(&new, is_spare_entry(&words_of(flow, object, row, is_group))))
            .chain(refusals)
            .collect(),
        ..Shift::default()
    })
}

/// What the rule that had a flow is called, and how it is described.
fn words_of(flow: &Flow, object: &Object<'_, '_>, row: &Firewall, is_group: bool) -> Vec<String> {
    let paths = || Role::ElementPurpose.paths().iter().filter(|path| !path.contains('*'));
    if !is_group {
        let local = terragucci_model::address::split_module(&object.change.address).1;
        return paths().filter_map(|path| object.before.text(path)).chain([local.into(), flow.peer.clone()]).collect();
    }
    let rules = Vec::from_iter(row.attributes.iter().flat_map(|name| object.before.at(name)));
    let has_flow = |rule: &&Value| {
        let own =
            if row.syntax == FirewallSyntax::AwsGroup { aws_rule(rule, flow.is_inbound) } else { azure_rule(rule) };
        own.contains(flow)
    };
    rules
        .iter()
        .filter(has_flow)
        .flat_map(|rule| paths().flat_map(|path| texts_at(rule, path)))
        .map(String::from)
        .collect()
}

impl Peers<'_, '_, '_> {
    fn flows(&self, when: When) -> &ByFirewall {
        self.flows[when as usize].get_or_init(|| {
            let mut all = ByFirewall::default();
            for (peer, row) in self.objects.iter().filter_map(|peer| Some((peer, peer.entry.catalog.firewall?))) {
                if let Some(name) = when.of(peer).text(row.firewall) {
                    all.entry(name)
                        .or_default()
                        .extend(flows(row, &when.of(peer), &[]).into_iter().filter(Flow::is_known));
                }
            }
            all
        })
    }
}
