//! Each cloud's way to write a firewall's rules.

use terragucci_catalog::{Firewall, FirewallSyntax};

use super::flow::{Flow, MAX_FLOWS};
use crate::findings::object::{UNKNOWN, texts_at, values_at};
use crate::redact::{Side, Value};

fn first<'v>(rule: &'v Value, paths: &[&str]) -> Option<&'v str> {
    all(rule, paths).into_iter().next()
}

fn all<'v>(rule: &'v Value, paths: &[&str]) -> Vec<&'v str> {
    paths.iter().flat_map(|path| texts_at(rule, path)).collect()
}

fn or_all<'v>(values: Vec<&'v str>, all: &'v str) -> Vec<&'v str> {
    if values.is_empty() { vec![all] } else { values }
}

fn aws_group(group: &Value) -> Vec<Flow> {
    let rules = |name| values_at(group, name).into_iter().flat_map(move |rule| aws_rule(rule, name == "ingress"));
    rules("ingress").chain(rules("egress")).collect()
}

pub(super) fn aws_rule(rule: &Value, is_inbound: bool) -> Vec<Flow> {
    let flow = Flow::new(is_inbound, first(rule, &["protocol", "ip_protocol"]));
    let ports = match ["from_port", "to_port"].map(|name| first(rule, &[name])) {
        _ if !matches!(flow.protocol.as_str(), "tcp" | "udp" | UNKNOWN) => "*".into(),
        [Some(from), Some(to)] if from == to => from.into(),
        [Some("0"), Some("65535")] | [None, _] | [_, None] => "*".into(),
        [Some(from), Some(to)] => format!("{from}-{to}"),
    };
    let mut peers =
        all(rule, &["cidr_blocks", "ipv6_cidr_blocks", "cidr_ipv4", "cidr_ipv6", "prefix_list_ids", "prefix_list_id"]);
    peers.extend(all(rule, &["security_groups", "referenced_security_group_id"]));
    peers.extend((texts_at(rule, "self") == ["true"]).then_some("its own group"));
    // The provider fills this one in, so it is unknown on every new rule, and counts only without another source.
    if peers.is_empty() {
        peers = texts_at(rule, "source_security_group_id");
    }
    flow.each(&[&ports], &peers, &[""])
}

pub(super) fn azure_rule(rule: &Value) -> Vec<Flow> {
    let is_inbound = first(rule, &["direction"]) != Some("Outbound");
    let end = |side: &str| {
        let paths = ["address_prefix", "address_prefixes", "application_security_group_ids"]
            .map(|name| format!("{side}_{name}"));
        or_all(all(rule, &paths.each_ref().map(String::as_str)), "*")
    };
    let [peers, targets] = if is_inbound { ["source", "destination"] } else { ["destination", "source"] }.map(end);
    let source_ports = all(rule, &["source_port_range", "source_port_ranges"]).join(",");
    let from =
        if matches!(source_ports.as_str(), "" | "*") { String::new() } else { format!(" source port {source_ports}") };
    let targets =
        Vec::from_iter(targets.into_iter().map(|target| format!("{}{from}", if target == "*" { "" } else { target })));
    let targets = Vec::from_iter(targets.iter().map(|target| target.trim()));
    let flow = Flow {
        allows: first(rule, &["access"]) != Some("Deny"),
        priority: first(rule, &["priority"]).unwrap_or_default().into(),
        ..Flow::new(is_inbound, first(rule, &["protocol"]))
    };
    flow.each(&or_all(all(rule, &["destination_port_range", "destination_port_ranges"]), "*"), &peers, &targets)
}

fn azure_database_rule(rule: &Value) -> Vec<Flow> {
    let [start, end] = [["start_ip_address", "start_ip"], ["end_ip_address", "end_ip"]]
        .map(|names| first(rule, &names).unwrap_or(UNKNOWN));
    let peer = if [start, end] == ["0.0.0.0"; 2] { "all of Azure".into() } else { format!("{start}-{end}") };
    Flow::new(true, Some("database")).each(&["*"], &[&peer], &[""])
}

fn google_firewall(firewall: &Value) -> Vec<Flow> {
    let is_inbound = first(firewall, &["direction"]) != Some("EGRESS");
    let peers = if is_inbound {
        &["source_ranges", "source_tags", "source_service_accounts"][..]
    } else {
        &["destination_ranges"]
    };
    let peers = or_all(all(firewall, peers), "0.0.0.0/0");
    let own_ranges = if is_inbound { "destination_ranges" } else { "source_ranges" };
    let (tags, ranges) = (
        or_all(all(firewall, &["target_tags", "target_service_accounts"]), ""),
        or_all(texts_at(firewall, own_ranges), ""),
    );
    let targets = Vec::from_iter(
        tags.iter().flat_map(|tag| ranges.iter().map(move |range| format!("{tag} {range}"))).take(MAX_FLOWS + 1),
    );
    let targets = Vec::from_iter(targets.iter().map(|target| target.trim()));
    let priority = first(firewall, &["priority"]).unwrap_or_default();
    let mut flows = Vec::new();
    for kind in ["allow", "deny"].into_iter().filter(|_| texts_at(firewall, "disabled") != ["true"]) {
        for rule in values_at(firewall, kind) {
            let flow = Flow {
                allows: kind == "allow",
                priority: priority.into(),
                ..Flow::new(is_inbound, first(rule, &["protocol"]))
            };
            flows.extend(flow.each(&or_all(texts_at(rule, "ports"), "*"), &peers, &targets));
        }
    }
    flows
}

/// The flows of an object, without its `skipped` attributes.
pub(super) fn flows(row: &Firewall, side: &Side<'_>, skipped: &[&str]) -> Vec<Flow> {
    let names = Vec::from_iter(row.attributes.iter().copied().filter(|name| !skipped.contains(name)));
    let Some(object) = &side.with_only(&names) else { return Vec::new() };
    match row.syntax {
        FirewallSyntax::AwsGroup => aws_group(object),
        FirewallSyntax::AwsRule => aws_rule(object, texts_at(object, "type") != ["egress"]),
        FirewallSyntax::AwsIngressRule => aws_rule(object, true),
        FirewallSyntax::AwsEgressRule => aws_rule(object, false),
        FirewallSyntax::AzureGroup => values_at(object, "security_rule").into_iter().flat_map(azure_rule).collect(),
        FirewallSyntax::AzureRule => azure_rule(object),
        FirewallSyntax::AzureDatabaseRule => azure_database_rule(object),
        FirewallSyntax::GoogleFirewall => google_firewall(object),
    }
}
