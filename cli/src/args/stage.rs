//! The flags of the commands that work on a repository. They are upstream's, so that its pipelines can call us.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand, ValueHint};
use terragucci_core::ForgeKind;

use super::{APPLY_EXAMPLES, ApplyArgs, BucketArgs};

pub const STAGE_EXAMPLES: &str = "\
Examples:
  terragucci stage tf-plan                 every root, or in a pull request's job those that it reaches
  terragucci stage tf-plan --base main     the roots that this branch reaches
  terragucci stage tf-drift --root 'prod/**'

Exit codes:
  0  done, also when a wave will wait or a root has drifted
  1  a root failed or was denied (the report is still written)
  2  a usage or config error, or no root; nothing is written";

#[derive(Subcommand)]
pub enum StageCommand {
    /// Plan the roots that a change reaches
    #[command(name = "tf-plan", after_help = STAGE_EXAMPLES)]
    Plan(PlanArgs),
    /// Check every root for changes made outside the code
    #[command(name = "tf-drift", after_help = STAGE_EXAMPLES)]
    Drift(PlanArgs),
    /// Plan one wave, take it through its gate, and apply exactly those plans
    #[command(name = "tf-apply", after_help = APPLY_EXAMPLES)]
    Apply(ApplyArgs),
}

#[derive(Args, Default)]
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
    /// How many roots to work on at once [default: 4, or 16 units]
    #[arg(long, value_name = "N")]
    pub parallelism: Option<NonZeroUsize>,
    /// The config file [default: terragucci.yml, .yaml or .json here or at the top of the repository]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The repository, as host/path [default: from CI variables or git]
    #[arg(long)]
    pub project: Option<String>,
    /// Where pull requests live [default: from the config or CI variables]
    #[arg(long, value_parser = forge_parser())]
    pub forge: Option<ForgeKind>,
}

/// Takes the names that [`ForgeKind`] knows.
pub fn forge_parser() -> impl TypedValueParser<Value = ForgeKind> {
    PossibleValuesParser::new(ForgeKind::NAMES.map(|(name, _)| name))
        .try_map(|name| ForgeKind::named(&name).ok_or("this is no forge"))
}

#[derive(Args)]
pub struct PlanArgs {
    #[command(flatten)]
    pub repository: RepositoryArgs,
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
    #[arg(long, value_parser = ["github", "gitlab", "forgejo", "gitea"])]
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
        /// The config file [default: terragucci.yml, .yaml or .json here or at the top of the repository]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        /// The repository, as host/path [default: from CI variables or git]
        #[arg(long)]
        project: Option<String>,
    },
}
