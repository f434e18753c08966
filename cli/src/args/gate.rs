//! The flags of `stage tf-apply`, and of the commands that answer its gate.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use terragucci_core::{ForgeKind, GateRule};
use terragucci_pipeline::gate::Mode;

use super::{OutputArgs, RepositoryArgs, forge_parser};

pub const APPLY_EXAMPLES: &str = "\
Examples:
  terragucci stage tf-apply --wave 1 --rest               every wave in turn
  terragucci stage tf-apply --wave 2 --shares 4           decide the gate for four jobs
  terragucci stage tf-apply --wave 2 --shares 4 --share 1

It takes the roots that the commits since their last apply reach. The rules come from --base or TG_BASE, else from the
last commit that applied whole.

Exit codes:
  0  applied, nothing to do, or decided for its shares
  1  a root failed or was denied, or what was applied could not be written down
  2  a usage or config error; the base or the ledger cannot be read or written; or it is not this commit's or a root's turn
  3  a root waits for an approval
  4  plans moved after an approval, a review or an override";

fn one_of<T: Copy + Default + Send + Sync + 'static>(names: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    let chosen = move |word: String| names.iter().find(|(name, _)| *name == word).map_or(T::default(), |(_, it)| *it);
    PossibleValuesParser::new(names.iter().map(|(name, _)| *name)).map(chosen)
}

#[derive(Args)]
#[command(mut_arg("root", |root| root.help("Only the roots that match, whether or not a commit reaches them")), mut_arg("base", |base| base.help("The commit whose rules judge this one")))]
pub struct ApplyArgs {
    /// The wave to apply, from 1; `terragucci roots` lists them
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub wave: u32,
    #[command(flatten)]
    pub failing: super::FailOnArgs,
    /// Go on through the later waves. A root that follows one which waits or fails is left out
    #[arg(long, conflicts_with = "shares")]
    pub rest: bool,
    /// With --rest, stop after this wave
    #[arg(long, value_name = "N", requires = "rest")]
    pub up_to: Option<u32>,
    /// Every root of the wave, whether or not a commit reaches it
    #[arg(long, conflicts_with = "root")]
    pub all: bool,
    /// A plan's report that was reviewed. Any change that none of these showed waits; repeatable
    #[arg(long, value_name = "REPORT")]
    pub reviewed: Vec<PathBuf>,
    /// When the wave waits. It cannot loosen a gate that the config names [default: on-risk]
    #[arg(long, value_parser = one_of(&GateRule::NAMES))]
    pub gate: Option<GateRule>,
    /// What counts as an approval, if the base's config does not say [default: ledger]
    #[arg(long, value_parser = one_of(&Mode::NAMES))]
    pub approval: Option<Mode>,
    /// Split the wave over this many jobs [default N: waves.jobs]. Without --share, decide for them and apply nothing
    #[arg(long, value_name = "N")]
    pub shares: Option<Option<NonZeroU32>>,
    /// Apply this share of a wave that was decided
    #[arg(long, value_name = "S", requires = "shares")]
    pub share: Option<NonZeroU32>,
    /// The decision on a split wave [default: terragucci-wave/wave-N.json]
    #[arg(long, value_name = "FILE", requires = "shares")]
    pub decided: Option<PathBuf>,
    #[command(flatten)]
    pub repository: RepositoryArgs,
    #[command(flatten)]
    pub output: OutputArgs,
}

#[derive(Args)]
pub struct AnswerArgs {
    /// Your name in the ledger [default: GITHUB_ACTOR, GITLAB_USER_LOGIN or USER]
    #[arg(long, value_name = "NAME")]
    pub actor: Option<String>,
    /// Sign with this SSH key; `approval: sealed` always signs [default KEY: git's user.signingkey]
    #[arg(long, value_name = "KEY")]
    pub sign: Option<Option<String>>,
    /// Show it, and record nothing
    #[arg(long)]
    pub dry_run: bool,
    /// The config file [default: terragucci.yml, .yaml or .json here or in a folder above]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Args)]
pub struct ApproveArgs {
    /// `wave-N`, or `ephemeral` and a pull request's number [default: the only wave that waits]
    #[arg(value_name = "GATE", num_args = 0..=2)]
    pub gate: Vec<String>,
    /// Approve only if this is the digest that waits, and do not ask
    #[arg(long, value_name = "DIGEST")]
    pub plan: Option<String>,
    /// The same for the exact digest, which also sees moves and very large numbers
    #[arg(long, value_name = "DIGEST", requires = "plan")]
    pub exact: Option<String>,
    /// The same for the id of the request, which stands for all that an approval binds
    #[arg(long, value_name = "ID")]
    pub request: Option<String>,
    /// Also approve whatever those values become that have differed from one plan of this commit to the next
    #[arg(long)]
    pub leave_open: bool,
    /// Upstream's flag. We never start a job
    #[arg(long, hide = true)]
    no_resume: bool,
    #[command(flatten)]
    pub answer: AnswerArgs,
}

#[derive(Args)]
pub struct OverrideArgs {
    /// The root that was denied
    pub root: String,
    /// Each rule that denied it; repeat it or separate them with commas
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    pub rule: Vec<String>,
    /// Why this plan may apply all the same
    #[arg(long, value_name = "TEXT")]
    pub reason: String,
    /// Override only if this is the id of the denial that waits, and do not ask
    #[arg(long, value_name = "ID")]
    pub request: Option<String>,
    #[command(flatten)]
    pub answer: AnswerArgs,
}

#[derive(Args)]
pub struct PlanNoteArgs {
    /// The folder of a plan's report
    #[arg(long, value_name = "DIR", default_value = "terragucci-report")]
    pub report: PathBuf,
    /// The pull request's number [default: TG_PR, else from CI variables or the report]
    #[arg(long, value_name = "N")]
    pub pr: Option<u64>,
    /// Where pull requests live [default: from the config or CI variables]
    #[arg(long, value_parser = forge_parser())]
    pub forge: Option<ForgeKind>,
    /// The config file [default: terragucci.yml, .yaml or .json here or in a folder above]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where the report is kept, if the note has no link yet
    #[arg(long, value_name = "URL")]
    pub report_url: Option<String>,
    /// Print the comment, and post nothing
    #[arg(long)]
    pub dry_run: bool,
}
