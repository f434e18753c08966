//! The flags of the commands that work on a report store.

use std::path::PathBuf;

use clap::{Args, ValueHint, value_parser};
use terragucci_pipeline::settings::Reports;

use crate::environment::variable;

pub const STORE_EXAMPLES: &str = "\
Examples:
  terragucci upload terragucci-report           into the folder terragucci-store, if no bucket is set
  terragucci upload --bucket s3://acme-reports
  terragucci audit && terragucci estate         the estate takes approvers and applies from the trail

Exit codes:
  0  done
  1  something in the store could not be read or written
  2  a usage or config error";

#[derive(Args)]
#[command(next_help_heading = "Store")]
pub struct BucketArgs {
    /// file://FOLDER, s3://BUCKET, gs://BUCKET or az://ACCOUNT/CONTAINER [default: reports.bucket]
    #[arg(long, value_name = "URL")]
    bucket: Option<String>,
    /// The service's address, if it is not the cloud's own [default: reports.endpoint]
    #[arg(long, value_name = "URL", value_hint = ValueHint::Url)]
    bucket_endpoint: Option<String>,
    /// The folder in the bucket [default: reports.prefix]
    #[arg(long, value_name = "PATH")]
    bucket_prefix: Option<String>,
    /// Where the bucket is served, for links [default: reports.url]
    #[arg(long, value_name = "URL", value_hint = ValueHint::Url)]
    bucket_url: Option<String>,
}

impl BucketArgs {
    /// The config's settings, with the flags in their place. A pipeline passes an empty flag for what is not set.
    pub fn over(&self, configured: Reports) -> Reports {
        let given = |flag: &Option<String>| flag.clone().filter(|text| !text.trim().is_empty());
        // A folder in a flag counts from where the command runs, and one in the config from the config.
        let bucket = given(&self.bucket).map(|bucket| {
            match bucket.strip_prefix("file://").or(bucket.starts_with('.').then_some(&bucket)) {
                Some(folder) if folder.starts_with("~/") => {
                    folder.replacen('~', &variable("HOME").unwrap_or_default(), 1)
                }
                Some(folder) if !folder.starts_with('/') => {
                    std::path::absolute(folder).map_or(bucket.clone(), |path| path.to_string_lossy().into())
                }
                _ => bucket,
            }
        });
        Reports {
            bucket: bucket.or(configured.bucket),
            endpoint: given(&self.bucket_endpoint).or(configured.endpoint),
            prefix: given(&self.bucket_prefix).or(configured.prefix),
            url: given(&self.bucket_url).or(configured.url),
            ..configured
        }
    }
}

#[derive(Args)]
pub struct StoreArgs {
    /// The config file [default: terragucci.yml, .yaml or .json here or in a folder above]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub bucket: BucketArgs,
}

#[derive(Args)]
pub struct UploadArgs {
    /// The folder of a report
    #[arg(value_name = "REPORT_DIR", default_value = "terragucci-report", value_hint = ValueHint::DirPath)]
    pub report: PathBuf,
    #[command(flatten)]
    pub store: StoreArgs,
}

#[derive(Args)]
pub struct EstateArgs {
    /// The folder that gets a copy of the documents and pages
    #[arg(long, short, value_name = "DIR", default_value = "terragucci-estate", value_hint = ValueHint::DirPath)]
    pub out: PathBuf,
    /// How long the signed link to the page lasts
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = value_parser!(u64).range(1..=168))]
    pub link_hours: u64,
    #[command(flatten)]
    pub store: StoreArgs,
}

#[derive(Args)]
pub struct AuditArgs {
    /// Write nothing, and exit 1 if the trail lacks an event or was edited
    #[arg(long)]
    pub check: bool,
    /// Record the edits that were found as looked into, so that they fail no later run
    #[arg(long, conflicts_with = "check")]
    pub accept_edits: bool,
    /// The git remote that has a project's ledger; repeat it [default: this checkout's origin, and the config's projects]
    #[arg(long, value_name = "PROJECT=URL")]
    pub ledger: Vec<String>,
    /// The project of this checkout [default: from CI variables or git]
    #[arg(long)]
    pub project: Option<String>,
    /// The folder that gets a copy of the trail and its page
    #[arg(long, short, value_name = "DIR", default_value = "terragucci-audit", value_hint = ValueHint::DirPath)]
    pub out: PathBuf,
    /// How long the signed link to the page lasts
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = value_parser!(u64).range(1..=168))]
    pub link_hours: u64,
    #[command(flatten)]
    pub store: StoreArgs,
}
