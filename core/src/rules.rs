//! Every built-in rule, with what it means. Within a severity, findings come in this order.

use terragucci_model::schema::Severity::{self, High, Low, Medium};
use terragucci_model::text::clipped;
use terragucci_model::{Error, Result};

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    /// The `message` of its findings.
    pub title: &'static str,
    pub meaning: &'static str,
}

macro_rules! rules {
    ($($name:ident $id:literal $severity:ident $title:literal $meaning:literal;)*) => {
        $(pub(crate) static $name: Rule = Rule { id: $id, severity: $severity, title: $title, meaning: $meaning };)*
        pub(crate) static ALL: &[&Rule] = &[$(&$name),*];
    };
}

rules! {
    DATA_LOSS "data-loss" High "Data is lost"
        "An object that holds data or keys is destroyed or replaced. The finding says whether it goes before its successor \
        exists, and whether it leaves a final snapshot.";
    STILL_PROTECTED "still-protected" High "Still protected, so the apply will fail"
        "An object is destroyed or replaced while its deletion protection is on. The apply stops there, after it has \
        changed other objects. If the destroy is meant, turn the protection off in an earlier change.";
    MISSING_MOVED "missing-moved" High "A moved block is missing"
        "An object is destroyed, and one with the same values is created at another address. The finding has the block \
        that keeps it. Between two roots that takes `removed` and `import` blocks. It is medium for an object outside the \
        four providers, or one of which too little is known.";
    STILL_NAMED "still-named" High "Destroyed, while another root still names it"
        "The id of a destroyed object stays among the values of another root of the run. A replaced object counts if it \
        gets a new id.";
    TWO_OWNERS "two-owners" High "Another root owns the same object"
        "A changed or imported object is also in the state of another root of the run, or both create the same bucket. \
        Each apply would undo the other's.";
    OPEN_INGRESS "open-ingress" High "Open to the internet"
        "A firewall newly admits any address, or a public range of a sixteenth of all or more, to ports other than 80 \
        and 443.";
    PUBLIC_ACCESS "public-access" High "Access for anyone"
        "A policy or a binding newly admits everyone, with no condition on who asks. Trusting GitHub's or GitLab's tokens \
        without a condition on their owner counts too, and so does a role of a given name in any account.";
    PUBLIC_BUCKET "public-bucket" High "A bucket becomes public" "Its access list lets anyone read or write.";
    PUBLIC_DATABASE "public-database" High "A database becomes public"
        "It gets a public address, admits any network, or shares a snapshot with everyone.";
    ADMIN_ACCESS "admin-access" High "Administrator access"
        "A policy newly allows every action on everything, or a binding grants an administrator's role.";
    PRIVILEGE_ESCALATION "privilege-escalation" High "Can raise its own access"
        "A policy or a binding newly allows granting access, or taking on any other identity.";
    WILDCARD_ACCESS "wildcard-access" High "Wildcard access"
        "A policy newly allows every action of a service on everything, with no condition.";
    OUTSIDE_ACCOUNT "outside-account" High "Access for another account"
        "A policy newly admits an AWS account that is not the root's own, and that it did not admit before. It is medium \
        if the plan does not say which account is the root's.";
    BOUNDARY_REMOVED "boundary-removed" High "A limit on access is removed"
        "What capped an identity's access, or said whose tokens are accepted, is gone.";
    DELETION_PROTECTION_OFF "deletion-protection-off" High "Deletion protection off"
        "Nothing stops a later change from destroying the object.";
    BACKUPS_OFF "backups-off" High "Backups off" "Backups stop, and some services delete the existing ones at once.";
    VERSIONING_OFF "versioning-off" High "Versioning off" "An overwritten or deleted object can no longer be brought back.";
    ENCRYPTION_OFF "encryption-off" High "Encryption off" "Data is stored unencrypted, or its key is disabled.";
    AUDIT_LOG_OFF "audit-log-off" High "Audit log off" "The account's record of who did what, or its threat detection, stops.";
    PUBLIC_ACCESS_BLOCK_OFF "public-access-block-off" High "Public access block off"
        "A policy or an access list can now make the data public.";
    TLS_OFF "tls-off" High "TLS off or weaker" "Clients may connect in clear text, or with TLS 1.0 or 1.1.";
    AUTHENTICATION_OFF "authentication-off" High "Authentication off"
        "Callers need no credentials, or fewer factors, or a weaker way of signing in is turned on.";
    CONTENTS_LOST "contents-lost" Medium "Contents are lost"
        "A queue, a cache, a stream, a log or a registry is destroyed or replaced, with what it holds.";
    FORCE_DESTROY_ON "force-destroy-on" Medium "Can now be destroyed with its data"
        "A later destroy will not stop at the object's contents, or will leave no final snapshot.";
    LOGGING_OFF "logging-off" Medium "Logging off" "Access logs, flow logs or diagnostics stop.";
    RETENTION_SHORTENED "retention-shortened" Medium "Kept for less time" "Logs or backups past the new limit are deleted.";
    REDUNDANCY_OFF "redundancy-off" Medium "Redundancy off" "The object no longer survives the loss of a zone.";
    KEY_ROTATION_OFF "key-rotation-off" Medium "Key rotation off" "The key keeps its material for good.";
    PUBLIC_ENDPOINT "public-endpoint" Medium "Reachable from the internet"
        "A private service or a cluster's API becomes reachable from any network. It still asks for credentials.";
    PRIVILEGED_POD "privileged-pod" Medium "A pod can take over its node"
        "A container becomes privileged, or shares its node's network or processes.";
    OPEN_WEB "open-web" Medium "Web ports open to the internet" "A firewall newly admits any address to port 80 or 443.";
    BROAD_ACCESS "broad-access" Medium "Broad access"
        "A policy newly allows every action of a service on named resources or under a condition, or a binding grants a \
        service's full role.";
    DENY_REMOVED "deny-removed" Medium "No longer denied"
        "A `Deny` stops covering requests that other policies may allow.";
    ACCESS_UNKNOWN "access-unknown" Medium "Access may be wider"
        "An existing policy, binding or firewall changes, and its direction cannot be told: a part is unknown or hidden, \
        or it is past a limit. It is low if the document that the policy is probably made from allows nothing new.";
    ACCESS_WIDER "access-wider" Low "Newly allowed" "Any other access that a policy, a binding or a firewall newly allows.";
}

pub(crate) fn rule(id: &str) -> Result<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.id == id).ok_or_else(|| {
        let closest = ALL.iter().min_by_key(|rule| strsim::damerau_levenshtein(rule.id, id)).map_or("", |rule| rule.id);
        Error::config(format!("there is no built-in rule `{}`", clipped(id, 100)))
            .with_hint(format!("did you mean `{closest}`? `terragucci explain` lists them all"))
    })
}

/// The config's own rules come last.
pub(crate) fn rank(id: &str) -> usize {
    ALL.iter().position(|rule| rule.id == id).unwrap_or(ALL.len())
}
