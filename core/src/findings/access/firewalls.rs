//! Firewalls: which ports are open to whom.

use foldhash::HashMap;
use terragucci_catalog::{Firewall, FirewallSyntax};
use terragucci_model::Rule;
use terragucci_model::schema::{Circumstance, Grant, GrantKind};

use super::ranges::{self, ANY_ADDRESS, ANY_IPV4, ANY_PORT, Range, is_vast, left_over};
use super::{Gain, Peers, Shift, direction};
use crate::findings::object::{Object, UNKNOWN, texts_at, values_at};
use crate::redact::{Side, Value};

/// One object's flows are compared up to this many. AWS allows a group 1,000 rules.
const MAX_FLOWS: usize = 2_000;

/// Traffic that a rule allows or denies. A part that is not known is [`UNKNOWN`].
#[derive(Clone, PartialEq)]
pub(super) struct Flow {
    allows: bool,
    is_inbound: bool,
    protocol: String,
    ports: String,
    /// The other end: a network, a group or a tag.
    peer: String,
    /// The machines at this end. It is empty for all.
    target: String,
    /// It matters only beside a rule that denies.
    priority: String,
}

pub(super) type ByFirewall = HashMap<String, Vec<Flow>>;

fn first<'v>(rule: &'v Value, paths: &[&str]) -> Option<&'v str> {
    all(rule, paths).into_iter().next()
}

fn all<'v>(rule: &'v Value, paths: &[&str]) -> Vec<&'v str> {
    paths.iter().flat_map(|path| texts_at(rule, path)).collect()
}

fn or_all<'v>(values: Vec<&'v str>, all: &'v str) -> Vec<&'v str> {
    if values.is_empty() { vec![all] } else { values }
}

impl Flow {
    fn new(is_inbound: bool, protocol: Option<&str>) -> Self {
        let protocol = match protocol.unwrap_or("all").to_lowercase().as_str() {
            "-1" | "*" => "all".into(),
            "6" => "tcp".into(),
            "17" => "udp".into(),
            "1" => "icmp".into(),
            "58" => "icmpv6".into(),
            other => other.into(),
        };
        Self {
            allows: true,
            is_inbound,
            protocol,
            ports: "*".into(),
            peer: String::new(),
            target: String::new(),
            priority: String::new(),
        }
    }

    fn each(&self, ports: &[&str], peers: &[&str], targets: &[&str]) -> Vec<Self> {
        let places = peers.iter().flat_map(|peer| targets.iter().map(move |target| (*peer, *target)));
        let all = places.flat_map(|place| ports.iter().map(move |ports| (*ports, place))).take(MAX_FLOWS + 1);
        all.map(|(ports, (peer, target))| Self {
            ports: ports.into(),
            peer: peer.into(),
            target: target.into(),
            ..self.clone()
        })
        .collect()
    }

    fn is_known(&self) -> bool {
        ![&self.protocol, &self.ports, &self.peer, &self.target].iter().any(|part| part.contains(UNKNOWN))
    }

    fn addresses(&self) -> Option<Range> {
        match self.peer.to_lowercase().as_str() {
            "*" | "any" | "internet" => Some(ANY_ADDRESS),
            "0.0.0.0" | "/0" => Some(ANY_IPV4),
            network => ranges::addresses(network),
        }
    }

    /// The ports and addresses of `other` that this has too, if the parts that are not known turn out alike.
    fn overlap(&self, other: &Self) -> Option<[Range; 2]> {
        let alike = |ours: &str, theirs: &str| ours == theirs || ours.contains(UNKNOWN) || theirs.contains(UNKNOWN);
        let addresses = match (self.addresses(), other.addresses()) {
            _ if alike(&self.peer, &other.peer) => ANY_ADDRESS,
            (Some(ours), Some(_)) => ours,
            (Some(ours), None) if ours.start() == &0 && is_vast(&ours) && ours.end() >= ANY_IPV4.end() => ANY_ADDRESS,
            _ => return None,
        };
        let ports = ranges::ports(&self.ports).filter(|_| !alike(&self.ports, &other.ports)).unwrap_or(ANY_PORT);
        let is_same_traffic = (self.allows, self.is_inbound) == (other.allows, other.is_inbound)
            && (self.protocol == "all" || alike(&self.protocol, &other.protocol))
            && (self.target.is_empty() || alike(&self.target, &other.target));
        is_same_traffic.then_some([ports, addresses])
    }

    /// The parts of it that none of `others` has.
    fn beyond(&self, others: &[Self]) -> Vec<[Range; 2]> {
        let whole = [ranges::ports(&self.ports).unwrap_or(ANY_PORT), self.addresses().unwrap_or(ANY_ADDRESS)];
        left_over(whole.clone(), others.iter().filter_map(|other| other.overlap(self))).unwrap_or(vec![whole])
    }

    fn gain(&self, parts: &[[Range; 2]]) -> Gain {
        let is_open = self.is_inbound && !self.protocol.starts_with("icmp") && self.addresses().is_some();
        let mut open = parts.iter().filter(|[_, addresses]| is_open && is_vast(addresses)).peekable();
        let is_web = |[ports, _]: &[Range; 2]| [80..=80, 443..=443].contains(ports) && self.protocol != "all";
        let rule = if open.peek().is_none() {
            Rule::AccessWider
        } else if open.all(is_web) {
            Rule::OpenWeb
        } else {
            Rule::OpenIngress
        };
        let grant = Grant {
            kind: if self.is_inbound { GrantKind::Inbound } else { GrantKind::Outbound },
            allows: vec![self.protocol.clone()],
            ports: (self.ports != "*").then(|| self.ports.clone()),
            principal: Some(self.peer.clone()),
            resource: (!self.target.is_empty()).then(|| self.target.clone()),
            ..Grant::default()
        };
        let is_doubtful = self.ports.contains(UNKNOWN) && rule != Rule::AccessWider;
        Gain { rule, grant, doubt: is_doubtful.then_some(Circumstance::PortsUnknown) }
    }
}

fn aws_group(group: &Value) -> Vec<Flow> {
    let rules = |name| values_at(group, name).into_iter().flat_map(move |rule| aws_rule(rule, name == "ingress"));
    rules("ingress").chain(rules("egress")).collect()
}

fn aws_rule(rule: &Value, is_inbound: bool) -> Vec<Flow> {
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

fn azure_rule(rule: &Value) -> Vec<Flow> {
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
    let [start, end] = ["start_ip_address", "end_ip_address"].map(|name| first(rule, &[name]).unwrap_or(UNKNOWN));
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
fn flows(row: &Firewall, side: &Side<'_>, skipped: &[&str]) -> Vec<Flow> {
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
    let path = is_group.then_some(*changed);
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
    let loses = !differ(&old, &new, true).is_empty() || !differ(&new, &old, false).is_empty();
    // What a rule stops denying, or comes to outrank, may be allowed by any other rule.
    let may_deny_less = !differ(&old, &new, false).is_empty()
        || old.iter().any(|flow| {
            new.iter()
                .any(|it| it.priority != flow.priority && *it == Flow { priority: it.priority.clone(), ..flow.clone() })
        });
    let is_known =
        !may_deny_less && new.iter().all(Flow::is_known) && (new.is_empty() || old.iter().all(Flow::is_known));

    let by_firewall = || {
        let mut all = ByFirewall::default();
        for (peer, row) in peers.objects.iter().filter_map(|peer| Some((peer, peer.entry.catalog.firewall?))) {
            let flows = flows(row, &peer.before, &[]).into_iter().filter(Flow::is_known);
            if let Some(name) = peer.before.text(row.firewall) {
                all.entry(name).or_default().extend(flows);
            }
        }
        all
    };
    let firewall = object.after.text(row.firewall).filter(|_| !added.is_empty());
    let held = firewall
        .and_then(|name| peers.flows.get_or_init(by_firewall).get(&name))
        .filter(|held| held.len() <= MAX_FLOWS);
    let before = [&old[..], held.map_or(&[], Vec::as_slice)].concat();
    let gain =
        |flow: &Flow| Some(flow.beyond(&before)).filter(|parts| !parts.is_empty()).map(|parts| flow.gain(&parts));
    Some(Shift {
        path,
        direction: direction(!added.is_empty(), loses, is_known),
        gains: added.iter().filter_map(gain).collect(),
        ..Shift::default()
    })
}
