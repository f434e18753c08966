//! The flags of the commands that work on a repository. They are upstream's, so that its pipelines can call us.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand, ValueHint};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use terragucci_core::ForgeKind;

use super::{APPLY_EXAMPLES, ApplyArgs, BucketArgs, FailOnArgs};

pub const STAGE_EXAMPLES: &str = "\
Examples:
  terragucci stage tf-plan                 every root, or in a pull request's job those that it reaches
  terragucci stage tf-plan --base main     the roots that this branch reaches
  terragucci stage tf-plan --reuse terragucci-report
  terragucci stage tf-drift --root 'prod/**'

Exit codes:
  0  done, also when a wave will wait or a root has drifted
  1  a root failed or was denied (the report is still written)
  2  a usage or config error, or no root; nothing is written
  3  a --fail-on condition holds";

pub const MERGE_EXAMPLES: &str = "\
Example:
  terragucci stage tf-plan --shares 2 --share 1 --out shares
  terragucci stage tf-plan --shares 2 --share 2 --out shares
  terragucci merge shares

Shares are encrypted. Jobs on different machines need the same secret in TERRAGUCCI_PLAN_KEY.";

#[derive(Subcommand)]
pub enum StageCommand {
    /// Plan the roots that a change reaches
    #[command(name = "tf-plan", after_help = STAGE_EXAMPLES)]
    Plan(ReusingArgs),
    /// Check every root for changes made outside the code
    #[command(name = "tf-drift", after_help = STAGE_EXAMPLES)]
    Drift(PlanArgs),
    /// Plan one wave, take it through its gate, and apply exactly those plans
    #[command(name = "tf-apply", after_help = APPLY_EXAMPLES)]
    Apply(ApplyArgs),
}

#[derive(Args, Clone, Default, Serialize, Deserialize)]
pub struct RepositoryArgs {
    /// The branch or commit that the change is measured against [default: TG_BASE, else the request's target]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Only the roots that match; repeat it or separate them with commas
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    pub root: Vec<String>,
    /// The roots, instead of finding them: commas within a layer, and semicolons between layers
    #[arg(long, value_name = "A,B;C")]
    pub layers: Option<String>,
    /// The roots that go first [default: waves.canary]
    #[arg(long, value_name = "GLOBS", value_delimiter = ',')]
    pub canary: Vec<String>,
    /// The program that plans [default: from the config, the code or PATH]
    #[arg(long, value_parser = ["tofu", "terraform", "choudoufu"])]
    pub binary: Option<String>,
    /// Use Terragrunt even if no file of it is found
    #[arg(long)]
    pub terragrunt: bool,
    /// How many roots to work on at once [default: from the cores and the memory]
    #[arg(long, value_name = "N")]
    pub parallelism: Option<NonZeroUsize>,
    /// The config file [default: terragucci.yml, .yaml or .json here or in a folder above]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The repository, as host/path [default: from CI variables or git]
    #[arg(long)]
    pub project: Option<String>,
    /// Where pull requests live [default: from the config or CI variables]
    #[arg(long, value_parser = forge_parser())]
    #[serde(skip)]
    pub forge: Option<ForgeKind>,
}

/// Takes the names that [`ForgeKind`] knows.
pub fn forge_parser() -> impl TypedValueParser<Value = ForgeKind> {
    PossibleValuesParser::new(ForgeKind::NAMES.map(|(name, _)| name))
        .try_map(|name| ForgeKind::named(&name).ok_or("this is no forge"))
}

#[derive(Args)]
pub struct ReusingArgs {
    /// An earlier report of this pull request. A root keeps its plan if nothing that it depends on has changed
    #[arg(long, value_name = "REPORT", value_hint = ValueHint::AnyPath)]
    pub reuse: Option<PathBuf>,
    /// The age past which no plan is reused, such as 30m or 48h
    #[arg(long, value_name = "AGE", default_value = "12h")]
    pub max_age: SignedDuration,
    #[command(flatten)]
    pub plan: PlanArgs,
}

#[derive(Args)]
pub struct PlanArgs {
    #[command(flatten)]
    pub repository: RepositoryArgs,
    /// Spread the roots over this many jobs, for `terragucci merge` to report on
    #[arg(long, value_name = "N", requires = "share", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub shares: Option<u16>,
    /// Which of those jobs this is, from 1. It writes only an encrypted file into --out
    #[arg(long, value_name = "K", requires = "shares", conflicts_with = "json", value_parser = clap::value_parser!(u16).range(1..))]
    pub share: Option<u16>,
    /// Plan nothing, and print how many shares the roots are worth
    #[arg(long, conflicts_with = "shares")]
    pub count_shares: bool,
    #[command(flatten)]
    pub reporting: ReportingArgs,
}

#[derive(Args)]
pub struct MergeArgs {
    /// The folders that hold the shares, at any depth. The roots of a share that is missing have failed
    #[arg(value_name = "DIR", required = true, value_hint = ValueHint::DirPath)]
    pub folders: Vec<PathBuf>,
    #[command(flatten)]
    pub reporting: ReportingArgs,
    #[command(flatten, next_help_heading = "Accepted and not used, so that one list of flags serves every job")]
    _repository: RepositoryArgs,
    #[arg(long = "max-age", hide = true)]
    _max_age: Option<SignedDuration>,
}

#[derive(Args)]
pub struct ReportingArgs {
    #[command(flatten)]
    pub failing: FailOnArgs,
    /// Do not estimate cost, whatever the config says
    #[arg(long)]
    pub no_cost: bool,
    /// Print report.json instead of the summary
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct OutputArgs {
    /// The folder to write the report into
    #[arg(long, short, value_name = "DIR", default_value = "terragucci-report", value_hint = ValueHint::DirPath)]
    pub out: PathBuf,
    /// Where report.html will be served, for the note to link to
    #[arg(long, value_name = "URL", value_hint = ValueHint::Url)]
    pub report_url: Option<String>,
    #[command(flatten)]
    pub bucket: BucketArgs,
}

#[derive(Args)]
pub struct RootsArgs {
    #[command(flatten)]
    pub repository: RepositoryArgs,
    /// Print JSON instead of a table
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct InitArgs {
    /// Whose CI runs the pipeline [default: from the remote and the repository's files]
    #[arg(long, value_parser = ForgeKind::NAMES.map(|(name, _)| name))]
    pub forge: Option<String>,
    /// The URL that holds terragucci's releases [default: that of this release]
    #[arg(long, value_name = "URL", value_hint = ValueHint::Url)]
    pub releases: Option<String>,
    /// A repository and a commit for the jobs to build terragucci from [default: those that cargo installed it from]
    #[arg(long, value_name = "URL#COMMIT", conflicts_with = "releases")]
    pub source: Option<String>,
}

#[derive(Subcommand)]
pub enum ConfigCommand {
    /// Find the mistakes in the config, and the roots that cannot be planned, without planning
    Check {
        /// The config file [default: terragucci.yml, .yaml or .json here or in a folder above]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        /// The repository, as host/path [default: from CI variables or git]
        #[arg(long)]
        project: Option<String>,
    },
}
