//! Which changes deserve a second look, and which can be folded.

use std::sync::LazyLock;

use terragucci_model::glob::Glob;
use terragucci_model::schema::{Action, Change, ChangeKind, Fold, HighlightReason, Remark};

/// Why a resource type is highlighted. A `*` stands for any text.
const TYPES: &[(HighlightReason, &[&str])] = &[
    (
        HighlightReason::Iam,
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
        HighlightReason::SecurityGroup,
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
    (HighlightReason::NetworkAcl, &["aws_network_acl*", "aws_default_network_acl*"]),
    (HighlightReason::KmsKey, &["aws_kms_*", "google_kms_*", "azurerm_key_vault_key"]),
    (
        HighlightReason::Dns,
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
        Action::Delete => Some(HighlightReason::Destroys),
        Action::Replace if change.replace_paths.is_empty() => Some(HighlightReason::Replaces),
        Action::Replace => Some(HighlightReason::ReplacesForcedBy(forced_by())),
        _ if change.action == Action::Forget || change.forgets => Some(HighlightReason::Forgets),
        Action::Create | Action::Update if change.kind.is_none() => reason_of_type(&change.r#type),
        _ => None,
    };
}

fn reason_of_type(r#type: &str) -> Option<HighlightReason> {
    static GLOBS: LazyLock<Vec<(Glob, &HighlightReason)>> = LazyLock::new(|| {
        TYPES.iter().flat_map(|(why, globs)| globs.iter().map(move |glob| (Glob::new(glob), why))).collect()
    });
    GLOBS.iter().find(|(glob, _)| glob.matches(r#type)).map(|(_, why)| (*why).clone())
}

fn kind(change: &Change) -> Option<ChangeKind> {
    let attributes = || change.attributes.iter();
    // An update that also moves or imports its resource is never folded, whichever attributes it changes.
    let is_plain = change.previous_address.is_none() && change.importing.is_none();
    if change.action != Action::Update || change.attributes.is_empty() || !is_plain {
        None
    } else if attributes().all(|attribute| TAGS.contains(&&*attribute.path)) {
        Some(ChangeKind::Tags)
    } else if attributes().all(|attribute| attribute.path == "description") {
        Some(ChangeKind::Description)
    } else if attributes().all(|attribute| attribute.unknown && attribute.leaves.iter().all(|leaf| leaf.unknown)) {
        Some(ChangeKind::Unknown)
    } else {
        None
    }
}

/// The remark for a plan's `action_reason` or a stream's `reason`. `None` for an unknown one.
pub(super) fn reason(reason: &str, action: &Action) -> Option<Remark> {
    let prefixes = ["replace_because_", "delete_because_", "read_because_", "forgot_because_", "replace_"];
    let word = prefixes.iter().find_map(|prefix| reason.strip_prefix(prefix)).unwrap_or(reason);
    let remark = match word {
        "tainted" => Remark::Tainted,
        "by_request" | "requested" => Remark::ReplaceRequested,
        "by_triggers" | "triggered_by" => Remark::ReplaceTriggered,
        // A forget gives this reason too, where it would read as a destroy.
        "no_resource_config" if *action == Action::Forget => return None,
        "no_resource_config" => Remark::NotInConfiguration,
        "no_module" => Remark::ModuleNotInConfiguration,
        "no_move_target" => Remark::NoMoveTarget,
        "wrong_repetition" => Remark::RepetitionChanged,
        "count_index" => Remark::IndexPastCount,
        "each_key" => Remark::KeyNotInForEach,
        "enabled_false" => Remark::Disabled,
        "config_unknown" => Remark::ConfigurationUnknown,
        "dependency_pending" => Remark::DependencyPending,
        "check_nested" => Remark::InsideCheck,
        "lifecycle_destroy_in_config" | "lifecycle_destroy_in_state" => Remark::DestroyIsOff,
        _ => return None,
    };
    Some(remark)
}
