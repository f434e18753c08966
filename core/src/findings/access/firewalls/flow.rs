//! Traffic that a rule allows or denies, and what it means to gain or lose it.

use terragucci_catalog::{Meaning, Words};
use terragucci_model::Rule;
use terragucci_model::schema::{Circumstance, Grant, GrantKind};

use crate::findings::access::ranges::{self, ANY_ADDRESS, ANY_IPV4, ANY_PORT, Range, is_vast, left_over};
use crate::findings::access::{Gain, Loss};
use crate::findings::object::UNKNOWN;
use crate::findings::outages::LAST_RANKS;

/// One object's flows are compared up to this many. AWS allows a group 1,000 rules.
pub(super) const MAX_FLOWS: usize = 2_000;

/// Traffic that a rule allows or denies. A part that is not known is [`UNKNOWN`].
#[derive(Clone, PartialEq)]
pub(in crate::findings::access) struct Flow {
    pub allows: bool,
    pub is_inbound: bool,
    pub protocol: String,
    pub ports: String,
    /// The other end: a network, a group or a tag.
    pub peer: String,
    /// The machines at this end. It is empty for all.
    pub target: String,
    /// It matters only beside a rule that denies.
    pub priority: String,
}

impl Flow {
    pub(super) fn new(is_inbound: bool, protocol: Option<&str>) -> Self {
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

    pub(super) fn each(&self, ports: &[&str], peers: &[&str], targets: &[&str]) -> Vec<Self> {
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

    pub(super) fn is_known(&self) -> bool {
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
    pub(super) fn beyond(&self, others: &[Self]) -> Vec<[Range; 2]> {
        let whole = [ranges::ports(&self.ports).unwrap_or(ANY_PORT), self.addresses().unwrap_or(ANY_ADDRESS)];
        left_over(whole.clone(), others.iter().filter_map(|other| other.overlap(self))).unwrap_or(vec![whole])
    }

    /// `was_limited` says that its object had outbound rules. A new one commonly allows all.
    pub(super) fn gain(&self, parts: &[[Range; 2]], was_limited: bool) -> Gain {
        let is_open = self.is_inbound && !self.protocol.starts_with("icmp") && self.addresses().is_some();
        let mut open = parts.iter().filter(|[_, addresses]| is_open && is_vast(addresses)).peekable();
        let is_web = |[ports, _]: &[Range; 2]| [80..=80, 443..=443].contains(ports) && self.protocol != "all";
        let rule = if !self.is_inbound
            && was_limited
            && parts.iter().any(|[_, addresses]| self.addresses().is_some() && is_vast(addresses))
        {
            Rule::OpenEgress
        } else if open.peek().is_none() {
            Rule::AccessWider
        } else if open.all(is_web) {
            Rule::OpenWeb
        } else {
            Rule::OpenIngress
        };
        let is_doubtful = self.ports.contains(UNKNOWN) && rule != Rule::AccessWider;
        Gain { rule, grant: self.grant(), doubt: is_doubtful.then_some(Circumstance::PortsUnknown) }
    }

    pub(super) fn is_from_anywhere(&self) -> bool {
        self.addresses().is_some_and(|addresses| is_vast(&addresses))
    }

    fn is_for_administrators(&self) -> bool {
        self.protocol.starts_with("icmp") || Meaning::AdminPort.is_in(&Words::of(&self.ports))
    }

    /// `left` are the flows that the same object still has. `is_spare` is what the rule's own words say.
    pub(super) fn loss(&self, left: &[Self], is_spare: bool) -> Loss {
        let is_spare = is_spare || (self.is_inbound && self.is_for_administrators());
        let same_way = || left.iter().filter(|it| it.allows && it.is_inbound == self.is_inbound);
        let is_tightened = match self.ports.as_str() {
            "443" => false,
            "80" if same_way().any(|it| it.ports == "443") => true,
            // A part of what was open to all, or on all ports, stays.
            _ if self.is_from_anywhere() && self.is_inbound => true,
            ports => {
                (ports == "*" || ports.contains('-')) && self.is_inbound && same_way().any(|it| it.peer == self.peer)
            }
        };
        let rule = if is_spare || is_tightened { Rule::AccessNarrower } else { Rule::AccessLost };
        Loss { rule, grant: self.grant(), is_spare }
    }

    /// For a deny that is new, or that moves ahead.
    pub(super) fn refusal(&self) -> Loss {
        let is_early = self.priority.parse().is_ok_and(|rank: f64| rank < LAST_RANKS);
        let is_blanket = (self.is_from_anywhere() || self.ports == "*" && self.addresses().is_none())
            && !self.is_for_administrators();
        let rule =
            if is_blanket && (is_early || !self.is_inbound) { Rule::RequestsRefused } else { Rule::AccessNarrower };
        Loss { rule, grant: self.grant(), is_spare: false }
    }

    fn grant(&self) -> Grant {
        Grant {
            kind: if self.is_inbound { GrantKind::Inbound } else { GrantKind::Outbound },
            allows: vec![self.protocol.clone()],
            ports: (self.ports != "*").then(|| self.ports.clone()),
            principal: Some(self.peer.clone()),
            resource: (!self.target.is_empty()).then(|| self.target.clone()),
            ..Grant::default()
        }
    }
}
