#[cfg(unix)]
mod gate;
mod report;
#[cfg(unix)]
mod request;
#[cfg(unix)]
mod stage;
#[cfg(unix)]
mod store;

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::error::{ContextKind, ContextValue};
use clap::{Args, Parser, Subcommand, ValueEnum};
use terragucci_model::schema::SCHEMA_NAMES;
use terragucci_view::QUERY_HELP;

pub use self::report::*;
#[cfg(unix)]
pub use self::{gate::*, request::*, stage::*, store::*};

const EXIT_CODES: &str = "\
Exit codes:
  0  done
  1  a root failed or could not be read (the report is still written), or a report does not verify
  2  a usage or config error, or no usable input; nothing is written
  3  a person must look: a wave waits, a --fail-on condition holds, or --exit-code found a difference
  4  plans moved after an approval";

const EXAMPLES: &str = "\
Examples:
  terragucci init                               a config and a pipeline for this repository
  terragucci stage tf-plan --base main          plan what this branch changes
  terragucci report plans/                      every plan under a folder
  terragucci report dev=a.json prod=b.json      files, each with the name of its root
  tofu show -json tfplan | terragucci report -  one plan from a pipe
  terragucci report plans/ --fail-on destroy    exit 3 if anything is destroyed or replaced
  terragucci report reportdir/ --since 2h       what a Puppet fleet did in the last two hours
  terragucci show terragucci-report action:delete
  terragucci diff approved/report.json terragucci-report/report.json";

/// One grouped, redacted report for many Terraform or OpenTofu plans.
#[derive(Parser)]
#[command(name = "terragucci", version, max_term_width = 110, after_help = format!("{EXAMPLES}\n\n{EXIT_CODES}"))]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

/// Exits on a usage error. Terraform's own commands, typed from habit, are pointed to their stages.
pub fn parse() -> Cli {
    Cli::try_parse_from(with_terms_escaped(std::env::args_os())).unwrap_or_else(|mut error| {
        let command = std::env::args_os().nth(1).unwrap_or_default();
        if let stage @ ("plan" | "apply" | "drift") = command.to_string_lossy().trim_start_matches("tf-") {
            let meant = ContextValue::String(format!("terragucci stage tf-{stage}"));
            error.insert(ContextKind::SuggestedSubcommand, meant);
        }
        error.exit()
    })
}

#[derive(Subcommand)]
pub enum Command {
    /// Write a report on plans, UI streams, Terragrunt output, or OpenVox and Puppet runs
    #[command(after_help = format!("{EXAMPLES}\n\n{EXIT_CODES}"))]
    Report(ReportArgs),
    /// Write a config and a CI pipeline for this repository. No file is overwritten
    #[cfg(unix)]
    Init(InitArgs),
    /// Check the config
    #[cfg(unix)]
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Plan or apply the roots of a repository, or check them for drift, and write the report
    #[cfg(unix)]
    #[command(subcommand, after_help = STAGE_EXAMPLES)]
    Stage(StageCommand),
    /// Write the one report on the shares of a plan or a check for drift, in a checkout of the same commit
    #[cfg(unix)]
    #[command(after_help = MERGE_EXAMPLES)]
    Merge(MergeArgs),
    /// List a repository's roots by wave, and say why each would be planned
    #[cfg(unix)]
    #[command(after_help = "Example:\n  terragucci roots --base main")]
    Roots(RootsArgs),
    /// Show a wave that waits, and approve exactly its plans
    #[cfg(unix)]
    #[command(
        after_help = "Examples:\n  terragucci approve\n  terragucci approve wave-2 --plan jcs1-sha256:… --sign ~/.ssh/id_ed25519"
    )]
    Approve(ApproveArgs),
    /// Let one plan through that policy denied
    #[cfg(unix)]
    #[command(
        after_help = "Example:\n  terragucci override prod/logs --rule main.deny_public --reason 'it serves the status page'"
    )]
    Override(OverrideArgs),
    /// Post a plan's note on its pull request, or update the one that is there
    #[cfg(unix)]
    #[command(after_help = "It needs TG_TOKEN, and the variables that the forge's CI sets.")]
    PlanNote(PlanNoteArgs),
    /// Check a pull request against its plan
    #[cfg(unix)]
    #[command(subcommand)]
    Respond(RespondCommand),
    /// Give a pull request a copy of some roots, and destroy it again
    #[cfg(unix)]
    #[command(subcommand)]
    Ephemeral(EphemeralCommand),
    /// Keep a report in a store
    #[cfg(unix)]
    #[command(after_help = STORE_EXAMPLES)]
    Upload(UploadArgs),
    /// Say what waits, has drifted or has failed in all of a store's projects, and write the pages on them
    #[cfg(unix)]
    #[command(after_help = STORE_EXAMPLES)]
    Estate(EstateArgs),
    /// Add the approvals and applies that a store's audit trail lacks
    #[cfg(unix)]
    #[command(after_help = STORE_EXAMPLES)]
    Audit(AuditArgs),
    /// Build a store's indexes and other documents again from its reports
    #[cfg(unix)]
    #[command(after_help = STORE_EXAMPLES)]
    Reindex(StoreArgs),
    /// What a stage has Terragrunt run in the place of the binary
    #[cfg(unix)]
    #[command(hide = true)]
    Wrap { arguments: Vec<std::ffi::OsString> },
    /// Print the review of some plans or of a report, or what a query selects of it. It writes nothing
    #[command(after_help = query_help())]
    Show(ShowArgs),
    /// Print a report's counts and its highest severity, as `name=value` lines for a CI job
    Outputs {
        /// A report.json, a report.html, their folder, or - for standard input
        report: PathBuf,
    },
    /// Say what moved between two reports
    #[command(after_help = "Examples:\n  terragucci diff old/report.json new/report.json --exit-code\n  \
        terragucci diff old/report.html new/report.html --format html > moved.html")]
    Diff(DiffArgs),
    /// Say what the rule of a finding means, or list every rule
    #[command(after_help = "Example:\n  terragucci explain open-ingress")]
    Explain {
        /// The rule's id, as a finding gives it
        rule: Option<String>,
    },
    /// Check a report against the schema, and recompute its set digests
    #[command(after_help = "Example:\n  terragucci verify terragucci-report/report.html")]
    Verify(VerifyArgs),
    /// Print the JSON Schema of a document
    Schema {
        /// `report` for report.json, `verdict` for `show --json`, `diff` for the JSON of `terragucci diff`, `config`, or a store's document
        #[arg(value_parser = PossibleValuesParser::new(SCHEMA_NAMES.iter().chain(&["config"])))]
        name: String,
    },
    /// Print the completions for a shell
    #[command(
        after_help = "Example:\n  terragucci completions bash > ~/.local/share/bash-completion/completions/terragucci"
    )]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
}

fn query_help() -> String {
    QUERY_HELP.iter().fold("Terms:".into(), |help, (term, meaning)| format!("{help}\n  {term:22} {meaning}"))
}

#[derive(Args)]
pub struct DiffArgs {
    /// The earlier report: a report.json, a report.html or their folder
    pub old: PathBuf,
    /// The later report
    pub new: PathBuf,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    /// Exit 3 when the reports differ
    #[arg(long)]
    pub exit_code: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
    Html,
}

#[derive(Args)]
pub struct VerifyArgs {
    /// A report.json, a report.html, their folder, or - for standard input
    pub report: PathBuf,
}
