//! The flags of what a pull request gets beside its plan: answers to its text and its comments, and its ephemeral copy.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use super::{BucketArgs, RepositoryArgs};

#[derive(Subcommand)]
pub enum RespondCommand {
    /// Check whether a pull request's text admits its destroys and replacements
    #[command(
        after_help = "Example:\n  terragucci respond description --mode apply && terragucci plan-note\n\nA flag is no failure: the exit code is 0."
    )]
    Description(DescriptionArgs),
    /// Answer the comment or the review that started the job, and print what is to run as `name=value` lines
    #[command(
        after_help = "Without such an event, as on GitLab, it answers the new commands on the pull requests that were updated last."
    )]
    Comment(RespondArgs),
    /// Open, update or close the issue on drift and on roots that are merged but not applied
    Drift(DriftIssueArgs),
}

#[derive(Args)]
pub struct RespondArgs {
    /// The config file [default: terragucci.yml, .yaml or .json here or at the top of the repository]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Args)]
pub struct DriftIssueArgs {
    /// The folder of the report of `stage tf-drift`
    #[arg(long, value_name = "DIR", default_value = "terragucci-report")]
    pub report: PathBuf,
    #[command(flatten)]
    pub respond: RespondArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ModeArg {
    /// Print the result
    DryRun,
    /// Also put it in the report, the page and the note, and store them again if a bucket is set
    Apply,
}

#[derive(Args)]
pub struct DescriptionArgs {
    /// The folder of a plan's report, or its report.json
    #[arg(long, value_name = "DIR", default_value = "terragucci-report")]
    pub report: PathBuf,
    /// The pull request's title [default: from CI variables, the event or the forge]
    #[arg(long, allow_hyphen_values = true)]
    pub title: Option<String>,
    /// Its description
    #[arg(long, allow_hyphen_values = true)]
    pub description: Option<String>,
    /// What to do with the result
    #[arg(long, value_enum, default_value = "dry-run")]
    pub mode: ModeArg,
    /// Whose config names the service [default: TG_BASE, else the request's target, else the checkout]
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// The config file [default: terragucci.yml, .yaml or .json here or at the top of the repository]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    #[command(flatten)]
    pub bucket: BucketArgs,
}

#[derive(Subcommand)]
pub enum EphemeralCommand {
    /// Make or update a pull request's copy of the roots in `ephemeral.roots`
    Up {
        /// The pull request's number [default: TG_PR, else from CI variables]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
        pr: Option<u64>,
        /// The commit whose code is applied [default: the request's head, else HEAD]
        #[arg(long, value_name = "REF")]
        head: Option<String>,
        #[command(flatten)]
        common: EphemeralArgs,
    },
    /// Destroy a pull request's copy
    Down {
        /// The pull request's number [default: TG_PR, else from CI variables]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
        pr: Option<u64>,
        /// For the record
        #[arg(long, value_parser = ["closed", "expired"], default_value = "closed")]
        reason: String,
        /// The commit whose code destroys it [default: the one that applied it]
        #[arg(long, value_name = "REF")]
        head: Option<String>,
        /// Destroy nothing, and only take it off the list
        #[arg(long, conflicts_with_all = ["head", "reason"])]
        forget: bool,
        #[command(flatten)]
        common: EphemeralArgs,
    },
    /// Destroy the copies that have expired, and those of closed pull requests
    Sweep(EphemeralArgs),
}

#[derive(Args)]
#[command(
    mut_arg("base", |base| base.help("Whose config counts [default: TG_BASE, else the default branch]")),
    mut_arg("root", |root| root.hide(true)),
    mut_arg("layers", |layers| layers.hide(true)),
    mut_arg("canary", |canary| canary.hide(true))
)]
pub struct EphemeralArgs {
    #[command(flatten)]
    pub repository: RepositoryArgs,
    #[command(flatten)]
    pub bucket: BucketArgs,
}
