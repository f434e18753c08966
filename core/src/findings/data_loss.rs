//! Destroying what holds data, or what is still protected.

use std::borrow::Cow;

use foldhash::HashMap;
use terragucci_model::schema::{Action, Finding};

use super::object::{Object, Types, has_type, shown};
use super::settings::{SETTINGS, Setting};
use crate::rules::{CONTENTS_LOST, DATA_LOSS, DELETION_PROTECTION_OFF, Rule, STILL_PROTECTED};

#[rustfmt::skip]
pub(super) static HOLDERS: &[(&Rule, Types)] = &[
    (&DATA_LOSS, &[
        "aws_db_instance", "aws_rds_cluster", "aws_docdb_cluster", "aws_neptune_cluster", "aws_redshift_cluster",
        "aws_redshiftserverless_namespace", "aws_dynamodb_table", "aws_keyspaces_table", "aws_timestreamwrite_table",
        "aws_memorydb_cluster", "aws_opensearch_domain", "aws_elasticsearch_domain", "aws_msk_cluster", "aws_s3_bucket",
        "aws_s3_directory_bucket", "aws_glacier_vault", "aws_ebs_volume", "aws_efs_file_system", "aws_fsx_*_file_system",
        "aws_backup_vault", "aws_kms_key", "aws_kms_external_key", "aws_secretsmanager_secret", "aws_cognito_user_pool",
        "aws_acmpca_certificate_authority", "aws_codecommit_repository", "aws_route53_zone", "aws_eks_cluster",
        "aws_organizations_account",
        "azurerm_resource_group", "azurerm_storage_account", "azurerm_storage_container", "azurerm_storage_share",
        "azurerm_storage_table", "azurerm_storage_data_lake_gen2_filesystem", "azurerm_managed_disk", "azurerm_netapp_volume",
        "azurerm_mssql_server", "azurerm_mssql_database", "azurerm_mssql_managed_instance", "azurerm_postgresql_server",
        "azurerm_postgresql_database", "azurerm_*_flexible_server", "azurerm_postgresql_flexible_server_database",
        "azurerm_mysql_flexible_database", "azurerm_cosmosdb_account", "azurerm_cosmosdb_*_database",
        "azurerm_cosmosdb_sql_container", "azurerm_cosmosdb_mongo_collection", "azurerm_key_vault", "azurerm_key_vault_key",
        "azurerm_recovery_services_vault", "azurerm_dns_zone", "azurerm_kubernetes_cluster",
        "google_project", "google_storage_bucket", "google_compute_disk", "google_compute_region_disk",
        "google_filestore_instance", "google_sql_database_instance", "google_sql_database", "google_alloydb_cluster",
        "google_spanner_instance", "google_spanner_database", "google_bigtable_instance", "google_bigtable_table",
        "google_bigquery_dataset", "google_bigquery_table", "google_firestore_database", "google_kms_crypto_key",
        "google_secret_manager_secret", "google_dns_managed_zone", "google_container_cluster",
        "kubernetes_namespace", "kubernetes_namespace_v1", "kubernetes_persistent_volume*",
    ]),
    (&CONTENTS_LOST, &[
        "aws_sqs_queue", "aws_kinesis_stream", "aws_mq_broker", "aws_elasticache_cluster", "aws_elasticache_replication_group",
        "aws_cloudwatch_log_group", "aws_ecr_repository", "aws_db_snapshot", "aws_db_cluster_snapshot", "aws_ebs_snapshot",
        "azurerm_servicebus_namespace", "azurerm_servicebus_queue", "azurerm_eventhub", "azurerm_storage_queue",
        "azurerm_redis_cache", "azurerm_log_analytics_workspace", "azurerm_container_registry",
        "google_pubsub_subscription", "google_redis_instance", "google_artifact_registry_repository",
    ]),
];

/// With one of these set, an object is a copy or a view of another's data.
pub(super) const COPY_OF: [&str; 4] = ["replicate_source_db", "master_instance_name", "view", "materialized_view"];

/// Attributes that name the object which this one is a part of.
const OWNERS: [&str; 11] = [
    "bucket",
    "vpc_id",
    "subnet_id",
    "role",
    "scope",
    "target_resource_id",
    "security_group_id",
    "queue_url",
    "repository",
    "project",
    "disk",
];

pub(super) fn holds_data(r#type: &str) -> Option<&'static Rule> {
    HOLDERS.iter().find(|(_, types)| has_type(types, r#type)).map(|(rule, _)| *rule)
}

/// For an object that `misses_move`, that finding says enough unless data is at stake.
pub(super) fn judge(object: &Object<'_, '_>, is_drift: bool, misses_move: bool) -> Vec<Finding> {
    let before = &object.before;
    let is_kept = || {
        before.text("skip_destroy").as_deref() == Some("true")
            || before.text("deletion_policy").as_deref() == Some("ABANDON")
    };
    if !object.change.action.destroys() || (!is_drift && is_kept()) {
        return Vec::new();
    }
    let is_copy = || COPY_OF.iter().any(|path| !before.at(path).is_empty());
    let loss =
        holds_data(object.r#type()).filter(|rule| !is_copy() && (*rule == &DATA_LOSS || !misses_move)).map(|rule| {
            Finding {
                items: Vec::from_iter(object.change.object_name.clone()),
                notes: if is_drift { vec!["deleted outside the code".into()] } else { circumstances(object) },
                ..object.finding(rule)
            }
        });
    loss.into_iter().chain(still_protected(object).filter(|_| !is_drift)).collect()
}

fn circumstances(object: &Object<'_, '_>) -> Vec<String> {
    let flag = |name: &str| object.before.text(name).map(|text| text == "true");
    let order = match (&object.change.action, object.change.disruption.as_deref()) {
        (Action::Replace, Some("destroy")) => Some("destroyed before its successor exists"),
        (Action::Replace, _) => Some("its successor starts empty"),
        _ => None,
    };
    let snapshot = flag("skip_final_snapshot").map(|skips| !skips).or(flag("final_snapshot"));
    let snapshot = snapshot.map(|takes| if takes { "with a final snapshot" } else { "no final snapshot" });
    let contents = flag("force_destroy")
        .map(|forces| if forces { "with all its contents" } else { "the apply fails unless it is empty" });
    [order, snapshot, contents].into_iter().flatten().map(String::from).collect()
}

/// A destroy is made with the old values, so turning the protection off in the same change does not help.
fn still_protected(object: &Object<'_, '_>) -> Option<Finding> {
    // The provider turns an instance's protection off by itself, and a vault's only keeps it from being purged.
    let stops_destroy = |path: &str| !matches!(path, "purge_protection_enabled" | "disable_api_termination");
    let mut protections = SETTINGS.iter().filter(|setting| std::ptr::eq(setting.0, &DELETION_PROTECTION_OFF));
    protections.find_map(|Setting(_, types, path, turn)| {
        let values = (has_type(types, object.r#type()) && stops_destroy(path)).then(|| object.before.at(path))?;
        let finding = || Finding {
            path: Some((*path).into()),
            before: shown(&values),
            after: shown(&values),
            ..object.finding(&STILL_PROTECTED)
        };
        turn.is_guarded(&values).then(finding)
    })
}

/// The ids and names of the objects that a root destroys for good, each with its type.
pub(super) struct DestroyedIds<'a, 'c>(HashMap<Cow<'a, str>, &'c str>);

impl<'a, 'c> DestroyedIds<'a, 'c> {
    pub fn of(objects: &[Object<'a, 'c>]) -> Self {
        let mut ids = HashMap::default();
        for object in objects.iter().filter(|object| object.change.action == Action::Delete) {
            // A part often has its owner's id, and must not pass for it.
            let is_part = |id: &str| object.r#type() != "aws_s3_bucket" && owners(object).any(|owner| owner == id);
            let own = object.before.raw.into_iter().flat_map(|raw| ["id", "name"].map(|name| raw.str_of(name)));
            ids.extend(own.flatten().filter(|id| !id.is_empty() && !is_part(id)).map(|id| (id, object.r#type())));
        }
        Self(ids)
    }

    /// Whether an object is destroyed together with the one that it is a part of.
    pub fn has_owner_of(&self, object: &Object<'a, 'c>) -> bool {
        object.change.action == Action::Delete
            && owners(object).any(|owner| self.0.get(&owner).is_some_and(|r#type| *r#type != object.r#type()))
    }
}

fn owners<'a>(object: &Object<'a, '_>) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
    object.before.raw.into_iter().flat_map(|raw| raw.pick(OWNERS)).flatten().filter_map(|owner| owner.as_str())
}
