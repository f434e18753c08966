//! The settings that guard an object or expose it, and the objects that are themselves a guard.

use std::sync::LazyLock;

use foldhash::HashMap;
use terragucci_model::schema::{Action, Finding};

use self::Turn::{Becomes, Leaves, Lower, Off, On, Removed, Shorter, Zero};
use super::object::{Object, Types, doubted, has_type, shown, text_of};
use crate::redact::Value;
use crate::rules::*;

/// The change of a value that raises a rule.
#[derive(Debug, Clone, Copy)]
pub(super) enum Turn {
    /// From `true`.
    Off,
    /// To `true`.
    On,
    /// From any value to none.
    Removed,
    /// From one of these words to none of them.
    Leaves(&'static [&'static str]),
    /// To one of these words.
    Becomes(&'static [&'static str]),
    /// From a positive number to zero.
    Zero,
    /// To a smaller positive number.
    Lower,
    /// The same, where zero means no limit.
    Shorter,
}

/// A rule, the types that it judges, the path of a value, and the turn.
pub(super) struct Setting(pub &'static Rule, pub Types, pub &'static str, pub Turn);

const AWS: Types = &["aws_*"];
const AZURE: Types = &["azurerm_*"];
const GOOGLE: Types = &["google_*"];
const S3_BLOCKS: Types = &["aws_s3_bucket_public_access_block", "aws_s3_account_public_access_block"];
const SEARCH: Types = &["aws_opensearch_domain", "aws_elasticsearch_domain"];
const CLOUD_SQL: Types = &["google_sql_database_instance"];
const GKE: Types = &["google_container_cluster"];
const GCS: Types = &["google_storage_bucket"];
const STORAGE_ACCOUNT: Types = &["azurerm_storage_account"];
const WORKLOADS: Types =
    &["kubernetes_deployment*", "kubernetes_stateful_set*", "kubernetes_daemon*", "kubernetes_job*"];
const PODS: Types = &["kubernetes_pod", "kubernetes_pod_v1"];
const OLD_TLS: Turn = Becomes(&["1.0", "1.1", "TLS1_0", "TLS1_1", "TLS_1_0", "TLS_1_1"]);
const ANYWHERE: Turn = Becomes(&["0.0.0.0/0", "::/0"]);
const S3_EVERYONE: Turn = Becomes(&[
    "http://acs.amazonaws.com/groups/global/AllUsers",
    "http://acs.amazonaws.com/groups/global/AuthenticatedUsers",
]);
const EVERYONE: Turn = Becomes(&["allUsers", "allAuthenticatedUsers"]);

#[rustfmt::skip]
pub(super) static SETTINGS: &[Setting] = &[
    Setting(&DELETION_PROTECTION_OFF, &["aws_*", "google_*"], "deletion_protection", Off),
    Setting(&DELETION_PROTECTION_OFF, &["aws_*", "google_*"], "deletion_protection_enabled", Off),
    Setting(&DELETION_PROTECTION_OFF, &["aws_cognito_user_pool"], "deletion_protection", Leaves(&["ACTIVE"])),
    Setting(&DELETION_PROTECTION_OFF, &["aws_lb", "aws_alb"], "enable_deletion_protection", Off),
    Setting(&DELETION_PROTECTION_OFF, &["aws_instance"], "disable_api_termination", Off),
    Setting(&DELETION_PROTECTION_OFF, &["aws_emr_cluster"], "termination_protection", Off),
    Setting(&DELETION_PROTECTION_OFF, &["aws_networkfirewall_firewall"], "delete_protection", Off),
    Setting(&DELETION_PROTECTION_OFF, AZURE, "purge_protection_enabled", Off),
    Setting(&DELETION_PROTECTION_OFF, GOOGLE, "deletion_policy", Leaves(&["PREVENT"])),
    Setting(&DELETION_PROTECTION_OFF, CLOUD_SQL, "settings.deletion_protection_enabled", Off),
    Setting(&DELETION_PROTECTION_OFF, &["google_firestore_database"], "delete_protection_state", Leaves(&["DELETE_PROTECTION_ENABLED"])),

    Setting(&BACKUPS_OFF, AWS, "backup_retention_period", Zero),
    Setting(&BACKUPS_OFF, AWS, "snapshot_retention_limit", Zero),
    Setting(&BACKUPS_OFF, AWS, "automatic_backup_retention_days", Zero),
    Setting(&BACKUPS_OFF, &["aws_redshift_cluster"], "automated_snapshot_retention_period", Zero),
    Setting(&BACKUPS_OFF, &["aws_dynamodb_table"], "point_in_time_recovery.enabled", Off),
    Setting(&BACKUPS_OFF, &["aws_efs_backup_policy"], "backup_policy.status", Leaves(&["ENABLED"])),
    Setting(&BACKUPS_OFF, STORAGE_ACCOUNT, "blob_properties.delete_retention_policy.days", Zero),
    Setting(&BACKUPS_OFF, &["azurerm_redis_cache"], "redis_configuration.rdb_backup_enabled", Off),
    Setting(&BACKUPS_OFF, CLOUD_SQL, "settings.backup_configuration.enabled", Off),
    Setting(&BACKUPS_OFF, CLOUD_SQL, "settings.backup_configuration.point_in_time_recovery_enabled", Off),
    Setting(&BACKUPS_OFF, &["google_alloydb_cluster"], "continuous_backup_config.enabled", Off),
    Setting(&BACKUPS_OFF, &["google_firestore_database"], "point_in_time_recovery_enablement", Leaves(&["POINT_IN_TIME_RECOVERY_ENABLED"])),

    Setting(&VERSIONING_OFF, &["aws_s3_bucket_versioning"], "versioning_configuration.status", Leaves(&["Enabled"])),
    Setting(&VERSIONING_OFF, &["aws_s3_bucket", "google_storage_bucket"], "versioning.enabled", Off),
    Setting(&VERSIONING_OFF, STORAGE_ACCOUNT, "blob_properties.versioning_enabled", Off),

    Setting(&ENCRYPTION_OFF, AWS, "storage_encrypted", Off),
    Setting(&ENCRYPTION_OFF, AWS, "encrypted", Off),
    Setting(&ENCRYPTION_OFF, AWS, "at_rest_encryption_enabled", Off),
    Setting(&ENCRYPTION_OFF, &["aws_instance"], "root_block_device.encrypted", Off),
    Setting(&ENCRYPTION_OFF, &["aws_ebs_encryption_by_default"], "enabled", Off),
    Setting(&ENCRYPTION_OFF, &["aws_kms_key"], "is_enabled", Off),
    Setting(&ENCRYPTION_OFF, &["aws_sns_topic"], "kms_master_key_id", Removed),
    Setting(&ENCRYPTION_OFF, &["aws_kinesis_stream"], "encryption_type", Leaves(&["KMS"])),
    Setting(&ENCRYPTION_OFF, SEARCH, "encrypt_at_rest.enabled", Off),
    Setting(&ENCRYPTION_OFF, &["azurerm_mssql_database"], "transparent_data_encryption_enabled", Off),
    Setting(&ENCRYPTION_OFF, &["azurerm_*_virtual_machine"], "encryption_at_host_enabled", Off),
    Setting(&ENCRYPTION_OFF, GKE, "database_encryption.state", Becomes(&["DECRYPTED"])),

    Setting(&AUDIT_LOG_OFF, &["aws_cloudtrail"], "enable_logging", Off),
    Setting(&AUDIT_LOG_OFF, &["aws_cloudtrail"], "is_multi_region_trail", Off),
    Setting(&AUDIT_LOG_OFF, &["aws_guardduty_detector"], "enable", Off),
    Setting(&AUDIT_LOG_OFF, &["aws_config_configuration_recorder_status"], "is_enabled", Off),
    Setting(&AUDIT_LOG_OFF, &["azurerm_mssql_*_auditing_policy"], "enabled", Off),
    Setting(&LOGGING_OFF, &["aws_lb", "aws_alb", "aws_elb"], "access_logs.enabled", Off),
    Setting(&LOGGING_OFF, AWS, "enabled_cloudwatch_logs_exports", Removed),
    Setting(&LOGGING_OFF, &["aws_eks_cluster"], "enabled_cluster_log_types", Leaves(&["audit"])),
    Setting(&LOGGING_OFF, &["aws_cloudfront_distribution"], "logging_config", Removed),
    Setting(&LOGGING_OFF, &["aws_api_gateway_stage", "aws_apigatewayv2_stage"], "access_log_settings", Removed),
    Setting(&LOGGING_OFF, &["azurerm_network_watcher_flow_log"], "enabled", Off),
    Setting(&LOGGING_OFF, &["azurerm_monitor_diagnostic_setting"], "enabled_log", Removed),
    Setting(&LOGGING_OFF, &["google_compute_subnetwork", "google_compute_firewall"], "log_config", Removed),
    Setting(&LOGGING_OFF, &["google_compute_backend_service"], "log_config.enable", Off),
    Setting(&LOGGING_OFF, &["google_logging_*_sink"], "disabled", On),
    Setting(&LOGGING_OFF, GCS, "logging", Removed),

    Setting(&PUBLIC_ACCESS_BLOCK_OFF, S3_BLOCKS, "block_public_acls", Off),
    Setting(&PUBLIC_ACCESS_BLOCK_OFF, S3_BLOCKS, "block_public_policy", Off),
    Setting(&PUBLIC_ACCESS_BLOCK_OFF, S3_BLOCKS, "ignore_public_acls", Off),
    Setting(&PUBLIC_ACCESS_BLOCK_OFF, S3_BLOCKS, "restrict_public_buckets", Off),
    Setting(&PUBLIC_ACCESS_BLOCK_OFF, STORAGE_ACCOUNT, "allow_nested_items_to_be_public", On),
    Setting(&PUBLIC_ACCESS_BLOCK_OFF, GCS, "public_access_prevention", Leaves(&["enforced"])),

    Setting(&TLS_OFF, AWS, "transit_encryption_enabled", Off),
    Setting(&TLS_OFF, SEARCH, "domain_endpoint_options.enforce_https", Off),
    Setting(&TLS_OFF, SEARCH, "node_to_node_encryption.enabled", Off),
    Setting(&TLS_OFF, &["aws_lb_listener", "aws_alb_listener"], "protocol", Leaves(&["HTTPS", "TLS"])),
    Setting(&TLS_OFF, &["aws_cloudfront_distribution"], "default_cache_behavior.viewer_protocol_policy", Becomes(&["allow-all"])),
    Setting(&TLS_OFF, &["aws_msk_cluster"], "encryption_info.encryption_in_transit.client_broker", Leaves(&["TLS"])),
    Setting(&TLS_OFF, AZURE, "https_only", Off),
    Setting(&TLS_OFF, STORAGE_ACCOUNT, "https_traffic_only_enabled", Off),
    Setting(&TLS_OFF, &["azurerm_postgresql_server"], "ssl_enforcement_enabled", Off),
    Setting(&TLS_OFF, &["azurerm_redis_cache"], "non_ssl_port_enabled", On),
    Setting(&TLS_OFF, &["azurerm_*", "google_*"], "min_tls_version", OLD_TLS),
    Setting(&TLS_OFF, AZURE, "minimum_tls_version", OLD_TLS),
    Setting(&TLS_OFF, AZURE, "site_config.minimum_tls_version", OLD_TLS),
    Setting(&TLS_OFF, CLOUD_SQL, "settings.ip_configuration.ssl_mode", Becomes(&["ALLOW_UNENCRYPTED_AND_ENCRYPTED"])),
    Setting(&TLS_OFF, &["kubernetes_ingress", "kubernetes_ingress_v1"], "spec.tls", Removed),

    Setting(&AUTHENTICATION_OFF, &["aws_api_gateway_method"], "authorization", Becomes(&["NONE"])),
    Setting(&AUTHENTICATION_OFF, &["aws_apigatewayv2_route"], "authorization_type", Becomes(&["NONE"])),
    Setting(&AUTHENTICATION_OFF, &["aws_cognito_user_pool"], "mfa_configuration", Leaves(&["ON"])),
    Setting(&AUTHENTICATION_OFF, &["aws_cognito_identity_pool"], "allow_unauthenticated_identities", On),
    Setting(&AUTHENTICATION_OFF, &["aws_instance", "aws_launch_template"], "metadata_options.http_tokens", Leaves(&["required"])),
    Setting(&AUTHENTICATION_OFF, &["aws_msk_cluster"], "client_authentication.unauthenticated", On),
    Setting(&AUTHENTICATION_OFF, SEARCH, "advanced_security_options.enabled", Off),
    Setting(&AUTHENTICATION_OFF, &["azurerm_container_registry"], "anonymous_pull_enabled", On),
    Setting(&AUTHENTICATION_OFF, &["azurerm_kubernetes_cluster"], "role_based_access_control_enabled", Off),
    Setting(&AUTHENTICATION_OFF, &["azurerm_linux_virtual_machine"], "disable_password_authentication", Off),
    Setting(&AUTHENTICATION_OFF, &["azurerm_redis_cache"], "redis_configuration.authentication_enabled", Off),
    Setting(&AUTHENTICATION_OFF, AZURE, "auth_settings_v2.require_authentication", Off),
    Setting(&AUTHENTICATION_OFF, &["google_redis_instance"], "auth_enabled", Off),
    Setting(&AUTHENTICATION_OFF, &["google_compute_backend_service"], "iap.enabled", Off),
    Setting(&AUTHENTICATION_OFF, &["google_cloud_run_v2_service"], "invoker_iam_disabled", On),
    Setting(&AUTHENTICATION_OFF, GKE, "enable_legacy_abac", On),

    Setting(&FORCE_DESTROY_ON, &["aws_*", "google_*"], "force_destroy", On),
    Setting(&FORCE_DESTROY_ON, &["aws_ecr_repository"], "force_delete", On),
    Setting(&FORCE_DESTROY_ON, AWS, "skip_final_snapshot", On),
    Setting(&FORCE_DESTROY_ON, &["google_bigquery_dataset"], "delete_contents_on_destroy", On),
    Setting(&FORCE_DESTROY_ON, &["kubernetes_persistent_volume*"], "spec.persistent_volume_reclaim_policy", Leaves(&["Retain"])),

    Setting(&RETENTION_SHORTENED, &["aws_cloudwatch_log_group"], "retention_in_days", Shorter),
    Setting(&RETENTION_SHORTENED, AWS, "backup_retention_period", Lower),
    Setting(&RETENTION_SHORTENED, AWS, "snapshot_retention_limit", Lower),
    Setting(&RETENTION_SHORTENED, AZURE, "retention_in_days", Lower),
    Setting(&RETENTION_SHORTENED, AZURE, "backup_retention_days", Lower),
    Setting(&RETENTION_SHORTENED, &["google_logging_*_bucket_config"], "retention_days", Lower),
    Setting(&RETENTION_SHORTENED, CLOUD_SQL, "settings.backup_configuration.backup_retention_settings.retained_backups", Lower),

    Setting(&REDUNDANCY_OFF, AWS, "multi_az", Off),
    Setting(&REDUNDANCY_OFF, &["aws_elasticache_replication_group"], "automatic_failover_enabled", Off),
    Setting(&REDUNDANCY_OFF, AZURE, "zone_redundant", Off),
    Setting(&REDUNDANCY_OFF, &["azurerm_*_flexible_server"], "high_availability", Removed),
    Setting(&REDUNDANCY_OFF, CLOUD_SQL, "settings.availability_type", Leaves(&["REGIONAL"])),
    Setting(&KEY_ROTATION_OFF, &["aws_kms_key"], "enable_key_rotation", Off),
    Setting(&KEY_ROTATION_OFF, &["google_kms_crypto_key"], "rotation_period", Removed),

    Setting(&PUBLIC_BUCKET, &["aws_s3_bucket", "aws_s3_bucket_acl"], "acl", Becomes(&["public-read", "public-read-write", "authenticated-read"])),
    Setting(&PUBLIC_BUCKET, &["aws_s3_bucket_acl"], "access_control_policy.grant.grantee.uri", S3_EVERYONE),
    Setting(&PUBLIC_BUCKET, &["aws_s3_bucket"], "grant.uri", S3_EVERYONE),
    Setting(&PUBLIC_BUCKET, &["google_storage_bucket_acl"], "role_entity", Becomes(&["READER:allUsers", "WRITER:allUsers", "READER:allAuthenticatedUsers"])),
    Setting(&PUBLIC_BUCKET, &["azurerm_storage_container"], "container_access_type", Becomes(&["blob", "container"])),
    Setting(&PUBLIC_BUCKET, &["google_storage_*_access_control"], "entity", EVERYONE),
    Setting(&PUBLIC_BUCKET, &["google_storage_bucket_acl"], "predefined_acl", Becomes(&["publicRead", "publicReadWrite"])),
    Setting(&PUBLIC_DATABASE, &["aws_db_instance", "aws_rds_cluster_instance", "aws_redshift*", "aws_neptune_cluster_instance"], "publicly_accessible", On),
    Setting(&PUBLIC_DATABASE, &["aws_db_snapshot", "aws_db_cluster_snapshot"], "shared_accounts", Becomes(&["all"])),
    Setting(&PUBLIC_DATABASE, CLOUD_SQL, "settings.ip_configuration.authorized_networks.value", ANYWHERE),
    Setting(&PUBLIC_DATABASE, &["google_bigquery_dataset"], "access.special_group", EVERYONE),
    Setting(&PUBLIC_DATABASE, &["google_bigquery_dataset_access"], "special_group", EVERYONE),
    Setting(&PUBLIC_DATABASE, &["google_bigquery_dataset_access"], "iam_member", EVERYONE),
    Setting(&PUBLIC_ACCESS, &["aws_lambda_function_url"], "authorization_type", Becomes(&["NONE"])),
    Setting(&PUBLIC_ACCESS, &["aws_ami_launch_permission"], "group", Becomes(&["all"])),

    Setting(&BOUNDARY_REMOVED, &["aws_iam_role", "aws_iam_user"], "permissions_boundary", Removed),
    Setting(&BOUNDARY_REMOVED, &["google_iam_workload_identity_pool_provider"], "attribute_condition", Removed),

    Setting(&PUBLIC_ENDPOINT, &["aws_eks_cluster"], "vpc_config.endpoint_public_access", On),
    Setting(&PUBLIC_ENDPOINT, &["aws_eks_cluster"], "vpc_config.public_access_cidrs", ANYWHERE),
    Setting(&PUBLIC_ENDPOINT, &["aws_lb", "aws_alb", "aws_elb"], "internal", Off),
    Setting(&PUBLIC_ENDPOINT, &["aws_instance"], "associate_public_ip_address", On),
    Setting(&PUBLIC_ENDPOINT, AZURE, "public_network_access_enabled", On),
    Setting(&PUBLIC_ENDPOINT, STORAGE_ACCOUNT, "network_rules.default_action", Leaves(&["Deny"])),
    Setting(&PUBLIC_ENDPOINT, &["azurerm_storage_account_network_rules"], "default_action", Leaves(&["Deny"])),
    Setting(&PUBLIC_ENDPOINT, &["azurerm_key_vault"], "network_acls.default_action", Leaves(&["Deny"])),
    Setting(&PUBLIC_ENDPOINT, &["azurerm_kubernetes_cluster"], "api_server_access_profile.authorized_ip_ranges", Removed),
    Setting(&PUBLIC_ENDPOINT, CLOUD_SQL, "settings.ip_configuration.ipv4_enabled", On),
    Setting(&PUBLIC_ENDPOINT, GKE, "master_authorized_networks_config", Removed),
    Setting(&PUBLIC_ENDPOINT, GKE, "master_authorized_networks_config.cidr_blocks.cidr_block", ANYWHERE),
    Setting(&PUBLIC_ENDPOINT, &["google_cloud_run_v2_service"], "ingress", Becomes(&["INGRESS_TRAFFIC_ALL"])),
    Setting(&PUBLIC_ENDPOINT, &["kubernetes_service", "kubernetes_service_v1"], "spec.type", Becomes(&["LoadBalancer"])),
    Setting(&PUBLIC_ENDPOINT, &["kubernetes_service", "kubernetes_service_v1"], "spec.load_balancer_source_ranges", Removed),

    Setting(&PRIVILEGED_POD, WORKLOADS, "spec.template.spec.container.security_context.privileged", On),
    Setting(&PRIVILEGED_POD, WORKLOADS, "spec.template.spec.host_network", On),
    Setting(&PRIVILEGED_POD, WORKLOADS, "spec.template.spec.host_pid", On),
    Setting(&PRIVILEGED_POD, PODS, "spec.container.security_context.privileged", On),
    Setting(&PRIVILEGED_POD, PODS, "spec.host_network", On),
];

/// The rules that a new object can raise too. The others need a safeguard that was there.
static OF_NEW_OBJECTS: [&Rule; 4] = [&PUBLIC_ACCESS, &PUBLIC_BUCKET, &PUBLIC_DATABASE, &PRIVILEGED_POD];

/// The types whose destroy raises a rule, unless what they guard goes too.
#[rustfmt::skip]
pub(super) static GUARDS: &[(&Rule, Types)] = &[
    (&DELETION_PROTECTION_OFF, &["azurerm_management_lock", "google_resource_manager_lien"]),
    (&BACKUPS_OFF, &["aws_backup_plan", "aws_backup_selection", "aws_dlm_lifecycle_policy", "azurerm_backup_protected_vm", "google_compute_disk_resource_policy_attachment"]),
    (&VERSIONING_OFF, &["aws_s3_bucket_versioning"]),
    (&ENCRYPTION_OFF, &["aws_ebs_encryption_by_default"]),
    (&AUDIT_LOG_OFF, &["aws_cloudtrail", "aws_guardduty_detector", "aws_securityhub_account", "aws_config_configuration_recorder", "google_*_iam_audit_config"]),
    (&LOGGING_OFF, &["aws_flow_log", "aws_s3_bucket_logging", "azurerm_monitor_diagnostic_setting", "azurerm_network_watcher_flow_log", "google_logging_*_sink"]),
    (&PUBLIC_ACCESS_BLOCK_OFF, S3_BLOCKS),
    (&BOUNDARY_REMOVED, &["aws_organizations_policy_attachment", "aws_ssoadmin_permissions_boundary_attachment", "google_org_policy_policy"]),
    (&ACCESS_UNKNOWN, &["kubernetes_network_policy", "kubernetes_network_policy_v1", "azurerm_*_network_security_group_association", "aws_wafv2_web_acl_association"]),
];

impl Setting {
    pub fn judges_new_objects(&self) -> bool {
        OF_NEW_OBJECTS.contains(&self.0)
    }
}

impl Turn {
    /// Whether these values are as the safeguard wants them.
    pub fn is_guarded(self, values: &[Value]) -> bool {
        let has = |words: &[&str]| values.iter().filter_map(text_of).any(|text| words.contains(&text));
        match self {
            Off => has(&["true"]),
            On => !has(&["true"]),
            Removed => !values.is_empty(),
            Leaves(words) => has(words),
            Becomes(words) => !has(words),
            Zero | Lower => number(values) > 0.0,
            Shorter => true,
        }
    }

    /// For an object that was guarded.
    fn is_taken(self, before: &[Value], after: &[Value]) -> bool {
        let (old, new) = (number(before), number(after));
        match self {
            Lower => new > 0.0 && new < old,
            Shorter => new > 0.0 && (new < old || old == 0.0),
            _ => !self.is_guarded(after),
        }
    }
}

fn number(values: &[Value]) -> f64 {
    values.first().and_then(text_of).and_then(|text| text.parse().ok()).unwrap_or(0.0)
}

pub(super) fn judge(object: &Object<'_, '_>) -> Vec<Finding> {
    static BY_ATTRIBUTE: LazyLock<HashMap<&str, Vec<&Setting>>> = LazyLock::new(|| {
        let mut all = HashMap::<_, Vec<_>>::default();
        for setting in SETTINGS {
            all.entry(setting.2.split('.').next().unwrap_or_default()).or_default().push(setting);
        }
        all
    });
    if object.change.action == Action::Delete {
        let guards = GUARDS.iter().filter(|(_, types)| has_type(types, object.r#type()));
        return guards
            .map(|(rule, _)| Finding { notes: vec!["it is destroyed".into()], ..object.finding(rule) })
            .collect();
    }
    let settings = object.change.attributes.iter().filter_map(|attribute| BY_ATTRIBUTE.get(attribute.path.as_str()));
    let applies =
        |setting: &&Setting| has_type(setting.1, object.r#type()) && (!object.is_new() || setting.judges_new_objects());
    settings.flatten().copied().filter(applies).filter_map(|setting| judge_one(object, setting)).collect()
}

fn judge_one(object: &Object<'_, '_>, Setting(rule, _, path, turn): &Setting) -> Option<Finding> {
    let (before, after) = (object.before.at(path), object.after.at(path));
    let is_untold =
        |values: &[Value]| values.iter().any(|value| matches!(value, Value::Unknown | Value::Hidden { .. }));
    let finding =
        || Finding { path: Some((*path).into()), before: shown(&before), after: shown(&after), ..object.finding(rule) };
    if !turn.is_guarded(&before) && !is_untold(&before) {
        None
    } else if !is_untold(&after) {
        turn.is_taken(&before, &after).then(finding)
    } else {
        // A new object has many values that its provider has yet to fill in.
        let is_update = object.change.action == Action::Update;
        let attribute = object.change.attributes.iter().find(|it| path.split('.').next() == Some(&it.path))?;
        let last = path.rsplit('.').next().unwrap_or(path);
        let is_touched = attribute.leaves.iter().any(|leaf| leaf.path.contains(last) || leaf.path == attribute.path);
        (is_update && is_touched).then(|| doubted(finding(), "cannot tell, since the new value is unknown or hidden"))
    }
}
