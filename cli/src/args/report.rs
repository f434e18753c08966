//! The arguments of `report` and `show`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint};

use crate::conditions::Conditions;

#[derive(Args)]
pub struct ReportArgs {
    /// A folder (searched recursively), a file, NAME=FILE, NAME=FOLDER, or - for standard input
    #[arg(value_name = "INPUT", required = true, value_hint = ValueHint::AnyPath)]
    pub inputs: Vec<OsString>,
    /// The folder to write the report into
    #[arg(long, short, value_name = "DIR", default_value = "terragucci-report", value_hint = ValueHint::DirPath)]
    pub out: PathBuf,
    /// Where report.html will be served, for the note to link to
    #[arg(long, value_name = "URL", value_hint = ValueHint::Url)]
    pub report_url: Option<String>,
    /// The repository, as host/path [default: from CI variables or git]
    #[arg(long)]
    pub project: Option<String>,
    /// Open report.html in the browser
    #[arg(long)]
    pub open: bool,
    #[command(flatten)]
    pub failing: FailOnArgs,
    #[command(flatten)]
    pub reading: ReadingArgs,
}

#[derive(Args)]
pub struct ShowArgs {
    /// A report or its folder, or whatever `report` takes: a plan, a saved plan, a folder, or - for standard input
    #[arg(value_hint = ValueHint::AnyPath)]
    pub input: OsString,
    /// More plans; then the terms below, and free text
    #[arg(value_name = "INPUT|TERM")]
    pub rest: Vec<OsString>,
    /// Print a short verdict as JSON, whose schema is `terragucci schema verdict`
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub failing: FailOnArgs,
    #[command(flatten, next_help_heading = "For plans")]
    pub reading: ReadingArgs,
}

#[derive(Args)]
pub struct ReadingArgs {
    /// What to report on. The stream of an apply makes it tf-apply
    #[arg(long, value_enum, default_value = "tf-plan")]
    pub stage: StageArg,
    /// The commit that was planned [default: from CI variables or git]
    #[arg(long)]
    pub commit: Option<String>,
    /// A file that lists the roots or hosts that must be there; a missing one has failed
    #[arg(long, value_name = "FILE")]
    pub expect: Option<PathBuf>,
    /// Take in all of each host's Puppet runs since a time (2026-03-02T09:00Z) or for a duration (2h, 1d)
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    /// The config file [default: terragucci.yml, .yaml or .json here or in a folder above]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Show the values of plans from before Terraform 0.15.1, which do not mark their secrets
    #[arg(long)]
    pub show_unmarked: bool,
}

#[derive(Args)]
pub struct FailOnArgs {
    /// Exit 3 on a `destroy` (or replacement), a `risk` (what the default gate holds), any `change`, a `hole` (a change
    /// that could not be read), or a change that a query selects, such as '-address:module.cache'. Repeat it for several
    #[arg(long, value_name = "WHAT", allow_hyphen_values = true)]
    pub fail_on: Vec<Conditions>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum StageArg {
    /// What the plans would do
    TfPlan,
    /// What the plans found changed outside Terraform
    TfDrift,
}

/// The program's arguments, with a space before each term of `show` such as `-attr:tags`, which would be taken for flags.
pub fn with_terms_escaped(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments = Vec::from_iter(arguments);
    if arguments.get(1).is_some_and(|command| command == "show") {
        for argument in &mut arguments {
            let is_term =
                |word: &&str| word.len() > 1 && word.starts_with('-') && !word.starts_with("--") && *word != "-h";
            if let Some(term) = argument.to_str().filter(is_term) {
                *argument = format!(" {term}").into();
            }
        }
    }
    arguments
}
