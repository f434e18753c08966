//! What the first pass over a run's plans learns, so that the second looks only for what another root makes worth it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use foldhash::HashSet;
use terragucci_model::json::Node;

use super::object::{Types, has_type, is_cloud_type};
use crate::plan::{Verb, type_of};

/// These have the id of the object that they are a setting of.
const BORROW_IDS: Types = &[
    "aws_default_*",
    "aws_s3_bucket_*",
    "aws_*_association",
    "aws_*_attachment",
    "aws_*_accepter",
    "aws_sqs_queue_*",
    "aws_sns_topic_policy",
    "aws_sns_topic_data_protection_policy",
    "aws_efs_*_policy",
    "aws_*_endpoint_policy",
    "aws_*_resource_policy",
    "aws_secretsmanager_secret_*",
    "aws_kms_key_policy",
    "aws_*_options",
    "azurerm_*_association",
    "azurerm_storage_account_*",
    "azurerm_*_customer_managed_key",
    "azurerm_monitor_diagnostic_setting",
];

#[derive(Default)]
pub(crate) struct Survey {
    plans: usize,
    /// The ids that no object will have any more.
    doomed: BTreeSet<String>,
    deleted_types: HashSet<String>,
    created_types: HashSet<String>,
}

impl Survey {
    pub fn of(plan: Node<'_>) -> Self {
        let mut survey = Self { plans: 1, ..Self::default() };
        for entry in plan.items_of("resource_changes") {
            let Some((change, verb)) = entry.get("change").and_then(|change| Some((change, Verb::of(change)?))) else {
                continue;
            };
            if matches!(verb, Verb::NoOp | Verb::Update) {
                continue;
            }
            let r#type = type_of(entry);
            survey.doomed.extend(doomed_ids(&r#type, verb, change.get("before")).into_iter().map(String::from));
            let types = match verb {
                Verb::Delete => &mut survey.deleted_types,
                Verb::Create => &mut survey.created_types,
                _ => continue,
            };
            if !types.contains(&*r#type) {
                types.insert(r#type.into());
            }
        }
        survey
    }

    pub fn merge(&mut self, other: Self) {
        self.plans += other.plans;
        self.doomed.extend(other.doomed);
        self.deleted_types.extend(other.deleted_types);
        self.created_types.extend(other.created_types);
    }

    pub fn into_sought(self) -> Sought {
        let has_several_roots = self.plans > 1;
        let doomed = Vec::from_iter(self.doomed.into_iter().filter(|_| has_several_roots));
        let searcher = (!doomed.is_empty()).then(|| AhoCorasick::new(doomed.iter().map(|id| format!("\"{id}\""))).ok());
        let moving_types = &self.deleted_types & &self.created_types;
        Sought { has_several_roots, doomed, searcher: searcher.flatten(), moving_types }
    }
}

/// What each root is searched for. It holds values that are not redacted, so it cannot be printed.
pub(crate) struct Sought {
    pub(super) has_several_roots: bool,
    /// Sorted.
    pub(super) doomed: Vec<String>,
    /// Finds each of `doomed` as a whole JSON string.
    pub(super) searcher: Option<AhoCorasick>,
    /// The types that the run both destroys and creates.
    pub(super) moving_types: HashSet<String>,
}

/// Such as `sg-0a1b2c3d`, or an ARN that ends in a generated id. A successor gets another.
fn is_generated(id: &str) -> bool {
    let last = id.rsplit(['-', '/']).next().unwrap_or_default();
    last.len() >= 8 && last.len() < id.len() && last.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The ids of an object that no other object in any account has.
pub(super) fn unique_ids<'a>(r#type: &str, values: Option<Node<'a>>) -> Vec<Cow<'a, str>> {
    if !is_cloud_type(r#type) || has_type(BORROW_IDS, r#type) {
        return Vec::new();
    }
    let is_unique = |id: &Cow<'_, str>| {
        let is_path = ["arn:", "/subscriptions/", "projects/", "https://"].iter().any(|start| id.starts_with(start));
        is_path || (r#type.starts_with("aws_") && is_generated(id)) || (r#type == "aws_s3_bucket" && id.len() >= 8)
    };
    let ids = values.into_iter().flat_map(|values| values.pick(["arn", "id", "self_link"]));
    let mut ids: Vec<_> = ids.flatten().filter_map(Node::as_str).filter(is_unique).collect();
    ids.dedup();
    ids
}

pub(super) fn doomed_ids<'a>(r#type: &str, verb: Verb, before: Option<Node<'a>>) -> Vec<Cow<'a, str>> {
    match verb {
        Verb::Delete => unique_ids(r#type, before),
        Verb::DeleteThenCreate | Verb::CreateThenDelete => {
            unique_ids(r#type, before).into_iter().filter(|id| is_generated(id)).collect()
        }
        _ => Vec::new(),
    }
}
