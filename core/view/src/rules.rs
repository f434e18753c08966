//! The words of rules and findings.

use terragucci_model::Rule;
use terragucci_model::schema::{Circumstance, Finding, Grant, GrantKind};
use terragucci_model::text::listed;

/// A rule's title, which is the `message` of its findings, and its meaning.
#[rustfmt::skip]
pub fn rule_words(rule: Rule) -> (&'static str, &'static str) {
    match rule {
        Rule::IndexShifted => ("A count shifts, so objects that should stay are destroyed",
            "An element leaves or joins the middle of a list under `count`, so each later object is replaced by its neighbour."),
        Rule::DataLoss => ("Data is lost",
            "An object that holds data or keys is destroyed or replaced. The finding says whether it goes before its successor \
             exists, and whether it leaves a final snapshot."),
        Rule::StillProtected => ("Still protected, so the apply will fail",
            "An object is destroyed or replaced while its deletion protection is on. The apply stops there, after it has \
             changed other objects. If the destroy is meant, turn the protection off in an earlier change."),
        Rule::MissingMoved => ("A moved block is missing",
            "An object is destroyed, and one with the same values is created at another address. The finding has the block \
             that keeps it. Between two roots that takes `removed` and `import` blocks. It is medium for an object outside the \
             four providers, or one of which too little is known."),
        Rule::StillNamed => ("Destroyed, while another root still names it",
            "The id of a destroyed object stays among the values of another root of the run. A replaced object counts if it \
             gets a new id."),
        Rule::TwoOwners => ("Another root owns the same object",
            "A changed or imported object is also in the state of another root of the run, or both create the same bucket. \
             Each apply would undo the other's."),
        Rule::OwnedElsewhere => ("Removes what another resource manages",
            "An inline list loses a rule, a route or a subnet that a resource of its own manages in the same root. That \
             resource plans no change, and its object is deleted all the same."),
        Rule::UnlistedRemoved => ("Removes all that it does not list",
            "A new authoritative policy, binding or attachment takes over an existing object. The plan does not show what \
             is there now, and the apply removes it. It is medium where only one role or setting of one object is at stake."),
        Rule::UndoesItself => ("The replacement can undo itself",
            "An attachment is replaced with the new one first, and may turn out to join the same two objects. The destroy of \
             the old one then detaches them, and the state still says that they are attached."),
        Rule::OtherEnvironment => ("Points at another environment",
            "A value that named production now names a test, staging or development environment."),
        Rule::OpenIngress => ("Open to the internet",
            "A firewall newly admits any address, or a public range of a sixteenth of all or more, to ports other than 80 \
             and 443."),
        Rule::PublicAccess => ("Access for anyone",
            "A policy or a binding newly admits everyone, with no fixed value that says who asks. Trusting GitHub's or GitLab's \
             tokens with a wildcard for their owner counts too, and so does a role of a given name in any account."),
        Rule::PublicBucket => ("A bucket becomes public", "Its access list lets anyone read or write."),
        Rule::PublicDatabase => ("A database becomes public",
            "It gets a public address, admits any network, or shares a snapshot with everyone."),
        Rule::AdminAccess => ("Administrator access",
            "A policy newly allows every action on everything, or a binding grants an administrator's role."),
        Rule::PrivilegeEscalation => ("Can raise its own access",
            "A policy or a binding newly allows granting access, or taking on any other identity."),
        Rule::WildcardAccess => ("Wildcard access",
            "A policy newly allows every action of a service on everything, with no condition."),
        Rule::OutsideAccount => ("Access for another account",
            "A policy newly admits an AWS account that is not the root's own, and that it did not admit before. It is medium \
             if the plan does not say which account is the root's."),
        Rule::AnyRepository => ("Any repository can take this role",
            "A role comes to trust the jobs of every repository of an organisation. It is medium for a new role."),
        Rule::BoundaryRemoved => ("A limit on access is removed",
            "What capped an identity's access, or said whose tokens are accepted, is gone."),
        Rule::DeletionProtectionOff => ("Deletion protection off",
            "Nothing stops a later change from destroying the object."),
        Rule::BackupsOff => ("Backups off", "Backups stop, and some services delete the existing ones at once."),
        Rule::VersioningOff => ("Versioning off", "An overwritten or deleted object can no longer be brought back."),
        Rule::EncryptionOff => ("Encryption off", "Data is stored unencrypted, or its key is disabled."),
        Rule::AuditLogOff => ("Audit log off", "The account's record of who did what, or its threat detection, stops."),
        Rule::PublicAccessBlockOff => ("Public access block off",
            "A policy or an access list can now make the data public."),
        Rule::TlsOff => ("TLS off or weaker", "Clients may connect in clear text, or with TLS 1.0 or 1.1."),
        Rule::AuthenticationOff => ("Authentication off",
            "Callers need no credentials, or fewer factors, or a weaker way of signing in is turned on."),
        Rule::Irreversible => ("Cannot be undone", "A retention or an object is locked for good, or a commitment is bought."),
        Rule::DataDropped => ("Stored data is dropped",
            "An update removes a column, an index, a replica or a disk, or makes the storage smaller."),
        Rule::DataExpires => ("Existing data will be deleted",
            "An expiry is turned on or reaches further, or a retention falls to a fifth. It is medium where the rule's own \
             names say that its data is meant to pass."),
        Rule::StopsRunning => ("Stops running", "A job, a trigger, a key, an endpoint or a service is disabled or paused."),
        Rule::NoCapacity => ("Nothing is left to do the work", "A count of instances, or a throughput, goes to 0."),
        Rule::RequestsRefused => ("Requests will be refused",
            "A default action, a deny or a requirement comes to turn away clients that get through today."),
        Rule::AccessLost => ("A workload loses access",
            "A policy, a binding, a firewall or a list of those who are allowed loses something that running work may need."),
        Rule::TrafficCut => ("Traffic loses its way",
            "A route, a record, a name, a port or half of the backends is removed, or a weight or a proxy is turned off."),
        Rule::TrafficMoved => ("Traffic goes elsewhere",
            "A record, a next hop, a backend or a selector gets another value. If that is wrong, nothing answers."),
        Rule::HealthCheckChanged => ("Healthy targets may fail their check",
            "A health check asks for another port, path or answer. If the targets do not give it, all are taken out at once."),
        Rule::CapacityCut => ("Capacity falls sharply",
            "A count or a size falls to a third or less, or to the lowest tier, or machines become interruptible. It is \
             medium for a minimum, which scaling can make up for."),
        Rule::LimitCut => ("Work will be throttled or cut off",
            "A limit, a quota or a timeout falls to a fifth or less. It is medium for a third, or for a first limit."),
        Rule::SharpCut => ("Falls to a tenth, as with a wrong unit",
            "An amount of unknown role falls to a tenth or less, in an object that users depend on."),
        Rule::MajorVersion => ("Another major version, with no way back",
            "An engine or a chart goes to a new major version, skips a release or goes back."),
        Rule::ScheduleChanged => ("Runs far less or more often",
            "A schedule is removed, or its period changes by an order of magnitude."),
        Rule::AlertsOff => ("No one will be alerted",
            "An alarm is disabled or silenced without an end, loses its pager or all its recipients, or can no longer fire."),
        Rule::ReviewsOff => ("Changes can skip review", "A required review, approval or check is removed."),
        Rule::MatchChanged => ("May miss what it matched, or match more",
            "A filter, a pattern or a condition that says what a rule or a trust is for is removed or rewritten."),
        Rule::GuardOff => ("A protection stops working",
            "A firewall, a filter or a check is detached, turned off or left only to watch. It is medium for hygiene."),
        Rule::Restarts => ("Restarts or rebuilds",
            "The plan says \"update in place\", but a new size or start-up script stops the machines or makes them anew. It is \
             high where the object also says not to wait for its maintenance window."),
        Rule::AccessNarrower => ("Access is taken away",
            "Any other loss of access: a person's, a wildcard's, or that of a policy, a binding or a rule that is destroyed."),
        Rule::ContentsLost => ("Contents are lost",
            "A queue, a cache, a stream, a log or a registry is destroyed or replaced, with what it holds."),
        Rule::ForceDestroyOn => ("Can now be destroyed with its data",
            "A later destroy will not stop at the object's contents, or will leave no final snapshot."),
        Rule::LoggingOff => ("Logging off", "Access logs, flow logs or diagnostics stop."),
        Rule::RetentionShortened => ("Kept for less time, so what is older is deleted", "Logs or backups past the new limit are deleted. It is high for a fifth or less."),
        Rule::RedundancyOff => ("Redundancy off", "The object no longer survives the loss of a zone."),
        Rule::KeyRotationOff => ("Key rotation off", "The key keeps its material for good."),
        Rule::PublicEndpoint => ("Reachable from the internet",
            "A private service or a cluster's API becomes reachable from any network. It still asks for credentials."),
        Rule::PrivilegedPod => ("A pod can take over its node",
            "A container becomes privileged, or shares its node's network or processes."),
        Rule::OpenWeb => ("Web ports open to the internet", "A firewall newly admits any address to port 80 or 443."),
        Rule::BroadAccess => ("Broad access",
            "A policy newly allows every action of a service on named resources or under a condition, or a binding grants a \
             service's full role."),
        Rule::DenyRemoved => ("No longer denied", "A `Deny` stops covering requests that other policies may allow."),
        Rule::PointsElsewhere => ("Stops working unless its new target is ready",
            "A host, a queue, a bucket, a key or an identity that an object uses is replaced by another, or removed. It is \
             medium where only the words of the setting say so."),
        Rule::ModeChanged => ("Clients of the old mode may break",
            "A protocol, a format or a mode changes that existing clients or data depend on."),
        Rule::TooTolerant => ("Much more can fail before anything reacts",
            "A threshold, a delay or the share that may be down at once grows eightfold."),
        Rule::OpenEgress => ("Can now send to any address", "An existing firewall's outbound rule comes to allow the whole internet."),
        Rule::SettingLost => ("A setting is turned off or loses a part",
            "A setting of unknown role is turned off, goes to 0 or loses an element."),
        Rule::AccessUnknown => ("Access may be wider",
            "An existing policy, binding or firewall changes, and its direction cannot be told: a part is unknown or hidden, \
             or it is past a limit. It is low if the document that the policy is probably made from allows nothing new."),
        Rule::AccessWider => ("Newly allowed", "Any other access that a policy, a binding or a firewall newly allows."),
    }
}

/// Sets the fields of a built-in rule's finding that hold words: `message`, `notes`, and the `items` of its grants.
pub fn describe_finding(finding: &mut Finding) {
    let Ok(rule) = finding.rule.parse() else { return };
    let title = rule_words(rule).0;
    finding.message = match finding.circumstances.contains(&Circumstance::ValueUnknown) {
        true => format!("Not ruled out: {title}"),
        false => title.into(),
    };
    finding.items.extend(finding.grants.iter().map(grant_words));
    let more = (finding.unlisted > 0).then(|| format!("and {} more", finding.unlisted));
    finding.notes =
        more.into_iter().chain(finding.circumstances.iter().map(|it| circumstance_words(it).into())).collect();
}

fn circumstance_words(circumstance: &Circumstance) -> &str {
    match circumstance {
        Circumstance::GuardDestroyed => "it is destroyed",
        Circumstance::DeletedOutside => "deleted outside the code",
        Circumstance::DestroyedFirst => "destroyed before its successor exists",
        Circumstance::SuccessorEmpty => "its successor starts empty",
        Circumstance::FinalSnapshot => "with a final snapshot",
        Circumstance::NoFinalSnapshot => "no final snapshot",
        Circumstance::WithContents => "with all its contents",
        Circumstance::MustBeEmpty => "the apply fails unless it is empty",
        Circumstance::MaybeSameObject => "if it is the same object",
        Circumstance::MovedToOtherRoot => "a removed block here and an import block there would keep it",
        Circumstance::ValueUnknown => "cannot tell, since the new value is unknown or hidden",
        Circumstance::PortsUnknown => "cannot tell, since the ports are not known",
        Circumstance::AccountUnknown => "cannot tell, since the plan does not say which account is the root's",
        Circumstance::ProbablyNoWider => "the document that it is probably made from allows nothing new",
        Circumstance::NotInProduction => "not held, since its name or its tags say that it serves no users",
        Circumstance::Other(word) => word,
    }
}

fn grant_words(grant: &Grant) -> String {
    let part =
        |word: &str, text: &Option<String>| text.as_ref().map(|text| format!(" {word} {text}")).unwrap_or_default();
    let (allowed, Grant { resource, principal, .. }) = (listed(grant.allows.iter(), 6), grant);
    let traffic = || match (allowed.as_str(), &grant.ports) {
        ("all", None) => "all traffic".into(),
        (protocol, None) if protocol.starts_with("icmp") || protocol == "database" => protocol.into(),
        (protocol, None) => format!("{protocol}, all ports,"),
        (protocol, Some(ports)) => format!("{protocol} {ports}"),
    };
    let parts = match grant.kind {
        GrantKind::Inbound => [traffic(), part("from", principal), part("for", resource)],
        GrantKind::Outbound => [traffic(), part("to", principal), part("for", resource)],
        GrantKind::Role => [allowed, part("for", principal), part("in", resource)],
        _ => [allowed, part("on", resource), part("for", principal)],
    };
    parts.concat() + if grant.conditional { ", under a condition" } else { "" }
}
