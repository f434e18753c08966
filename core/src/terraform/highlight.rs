//! Which changes deserve a second look, and which can be folded.

use terragucci_analysis::tags::is_tag;
use terragucci_catalog::{Kind, ResourceType};
use terragucci_model::schema::{Action, Change, ChangeKind, Fold, HighlightReason, Remark};

const HIGHLIGHTED: [(Kind, HighlightReason); 5] = [
    (Kind::Iam, HighlightReason::Iam),
    (Kind::SecurityGroup, HighlightReason::SecurityGroup),
    (Kind::NetworkAcl, HighlightReason::NetworkAcl),
    (Kind::KmsKey, HighlightReason::KmsKey),
    (Kind::Dns, HighlightReason::Dns),
];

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
        Action::Create | Action::Update if change.kind.is_none() => {
            let r#type = ResourceType::of(&change.r#type);
            HIGHLIGHTED.into_iter().find(|(kind, _)| r#type.is(*kind)).map(|(_, why)| why)
        }
        _ => None,
    };
}

fn kind(change: &Change) -> Option<ChangeKind> {
    let attributes = || change.attributes.iter();
    // An update that also moves or imports its resource is never folded, whichever attributes it changes.
    let is_plain = change.previous_address.is_none() && change.importing.is_none();
    if change.action != Action::Update || change.attributes.is_empty() || !is_plain {
        None
    } else if attributes().all(|attribute| is_tag(&attribute.path)) {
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
