//! Which changes deserve a second look, and which can be folded.

use crate::schema::{Action, Change, ChangeKind, Fold};

/// Why a resource type is highlighted. A `*` stands for any text.
const TYPES: &[(&str, &[&str])] = &[
    (
        "IAM: changes who may do what",
        &[
            "aws_iam_*",
            "google_*_iam_*",
            "azurerm_role_assignment",
            "azurerm_role_definition",
            "kubernetes_role",
            "kubernetes_role_binding",
            "kubernetes_cluster_role",
            "kubernetes_cluster_role_binding",
        ],
    ),
    (
        "security group: changes what traffic gets in or out",
        &[
            "aws_security_group",
            "aws_security_group_rule",
            "aws_default_security_group",
            "aws_default_security_group_rule",
            "aws_vpc_security_group_ingress_rule",
            "aws_vpc_security_group_egress_rule",
            "google_compute_firewall",
            "azurerm_network_security_group",
            "azurerm_network_security_rule",
        ],
    ),
    ("network ACL: changes what traffic a subnet allows", &["aws_network_acl*", "aws_default_network_acl*"]),
    ("KMS key: data encrypted under it depends on it", &["aws_kms_*", "google_kms_*", "azurerm_key_vault_key"]),
    (
        "DNS: changes where names resolve",
        &[
            "aws_route53_record",
            "aws_route53_zone",
            "google_dns_record_set",
            "google_dns_managed_zone",
            "azurerm_dns_*",
            "cloudflare_record",
            "cloudflare_dns_record",
        ],
    ),
];

const TAGS: [&str; 5] = ["tags", "tags_all", "labels", "effective_labels", "terraform_labels"];

/// Sets a change's `kind`, `fold` and `why`.
pub(super) fn classify(change: &mut Change) {
    change.kind = kind(change);
    change.fold = if change.kind.is_some() { Fold::Folded } else { Fold::Open };
    let forced_by = || {
        let path = |steps: &Vec<_>| steps.iter().map(ToString::to_string).collect::<Vec<_>>().join(".");
        change.replace_paths.iter().map(path).collect::<Vec<_>>().join(", ")
    };
    change.why = match change.action {
        Action::Delete => Some("destroys".into()),
        Action::Replace if change.replace_paths.is_empty() => Some("replaces".into()),
        Action::Replace => Some(format!("replaces, forced by {}", forced_by())),
        _ if change.action == Action::Forget || change.forgets => {
            Some("forgets: leaves the resource running, out of state".into())
        }
        Action::Create | Action::Update if change.kind.is_none() => {
            let matches = |pattern: &&str| is_match(pattern, &change.r#type);
            TYPES.iter().find(|(_, patterns)| patterns.iter().any(matches)).map(|(why, _)| (*why).to_owned())
        }
        _ => None,
    };
}

fn is_match(pattern: &str, name: &str) -> bool {
    let Some(open) = pattern.strip_suffix('*') else { return pattern == name };
    let (start, middle) = open.split_once('*').unwrap_or((open, ""));
    name.strip_prefix(start).is_some_and(|rest| rest.contains(middle))
}

fn kind(change: &Change) -> Option<ChangeKind> {
    let attributes = || change.attributes.iter();
    // An update that also moves or imports is more than its attributes.
    let is_plain = change.previous_address.is_none() && change.importing.is_none();
    match () {
        () if change.action != Action::Update || change.attributes.is_empty() || !is_plain => None,
        () if attributes().all(|attribute| TAGS.contains(&&*attribute.path)) => Some(ChangeKind::Tags),
        () if attributes().all(|attribute| attribute.path == "description") => Some(ChangeKind::Description),
        () if attributes().all(|attribute| attribute.unknown && attribute.leaves.iter().all(|leaf| leaf.unknown)) => {
            Some(ChangeKind::Unknown)
        }
        () => None,
    }
}

/// A plan's `action_reason`, or a stream's `reason`, in words.
pub(super) fn reason(reason: &str, action: &Action) -> Option<String> {
    let prefixes = ["replace_because_", "delete_because_", "read_because_", "forgot_because_", "replace_"];
    let word = prefixes.iter().find_map(|prefix| reason.strip_prefix(prefix)).unwrap_or(reason);
    let words = match word {
        "tainted" => "tainted",
        "by_request" | "requested" => "requested with -replace",
        "by_triggers" | "triggered_by" => "triggered by replace_triggered_by",
        // A forget gives this reason too, where it would read as a destroy.
        "no_resource_config" if *action == Action::Forget => return None,
        "no_resource_config" => "no longer in the configuration",
        "no_module" => "its module is no longer in the configuration",
        "no_move_target" => "the target of its move is not in the configuration",
        "wrong_repetition" => "count or for_each was added or removed",
        "count_index" => "its index is past count",
        "each_key" => "its key is no longer in for_each",
        "enabled_false" => "enabled is false",
        "config_unknown" => "its configuration is known only after apply",
        "dependency_pending" => "it depends on a pending change",
        "check_nested" => "it belongs to a check",
        "lifecycle_destroy_in_config" | "lifecycle_destroy_in_state" => "lifecycle.destroy is false",
        _ => return None,
    };
    Some(words.to_owned())
}
