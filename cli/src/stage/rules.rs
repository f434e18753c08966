//! Reading the approval rules, and consulting the ledger under them.

use std::io;
use std::path::Path;

use jiff::Timestamp;
use terragucci_core::decode_text;
use terragucci_model::Error;
use terragucci_pipeline::gate::{ApprovalRules, Job, Mode, Overrides, Signers, WORKSPACE_FILE, decide_overrides};
use terragucci_pipeline::ledger::Ledger;
use terragucci_pipeline::paths::resolved;
use terragucci_pipeline::report::{Drafts, RunResults};
use terragucci_pipeline::settings::Settings;

use super::{Base, RunContext};
use crate::forge::CiEnvironment;
use crate::ledger::Branch;
use crate::{Result, host};

pub(super) const TRUST_FILE: &str = ".chant/trust.json";

/// Where the files with the rules are read.
#[derive(Clone, Copy)]
enum Source<'a> {
    Base(&'a Base),
    /// The working tree under this folder.
    Checkout(&'a Path),
}

impl Source<'_> {
    /// `None` only if there is nothing at `path`. A folder or a broken link is an error.
    fn text(self, path: &str) -> Result<Option<String>> {
        let path = resolved(".", path);
        let bytes = match self {
            Self::Base(base) if !base.has_entry(&path)? => return Ok(None),
            Self::Base(base) => {
                base.file(&path)?.ok_or_else(|| Error::config("it is not a file, nor a link to one"))?
            }
            Self::Checkout(top) => match top.join(&path).symlink_metadata() {
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
                _ => host::read_file(&top.join(&path))?,
            },
        };
        decode_text(bytes).map(Some)
    }

    /// The mode that the workspace file requires. It may require seals, so a file that cannot be read is an error.
    fn workspace_mode(self) -> Result<Option<Mode>> {
        let mode = self.text(WORKSPACE_FILE).and_then(|text| text.map_or(Ok(None), |json| Mode::of_workspace(&json)));
        mode.map_err(|error| {
            Error::refused(format!(
                "{WORKSPACE_FILE} cannot be read, so it is not known whether approvals must be signed: {}",
                error.message()
            ))
            .with_hint("mend that file, or set `approval` in the config")
        })
    }

    /// `asked` is the mode to use if neither the config nor the workspace file names one.
    fn rules(self, settings: &Settings, asked: Option<Mode>) -> Result<ApprovalRules> {
        let mode = match settings.approval {
            Some(mode) => mode,
            None => self.workspace_mode()?.or(asked).unwrap_or_default(),
        };
        let signers_file = self.text(TRUST_FILE).and_then(|json| json.map_or(Ok(None), |json| Signers::path_in(&json)));
        // Only a seal needs the signers, and the default file may list someone whom this one has dropped.
        let signers_file =
            signers_file.or_else(|error| if mode == Mode::Sealed { Err(error.about(TRUST_FILE)) } else { Ok(None) })?;
        let text = |path: &str| self.text(path).ok().flatten();
        // A signers file that cannot be read lists no one, so no seal counts.
        let signers = text(signers_file.as_deref().unwrap_or(Signers::DEFAULT_PATH)).unwrap_or_default();
        Ok(ApprovalRules {
            gate: settings.config.gate.clone(),
            mode,
            signers: Signers::parse(&signers),
            overriders: settings.policy.iter().flat_map(|policy| policy.overriders.clone()).collect(),
        })
    }
}

/// The rules as the working tree under `top` has them.
pub fn of_checkout(settings: &Settings, top: &Path) -> Result<ApprovalRules> {
    Source::Checkout(top).rules(settings, None)
}

/// `asked` is from `--approval`.
pub fn at_base(settings: &Settings, base: &Base, asked: Option<Mode>) -> Result<ApprovalRules> {
    Source::Base(base).rules(settings, asked)
}

/// The ledger, and the rules by which a stage reads it.
pub struct Authority {
    pub branch: Branch,
    pub rules: ApprovalRules,
    job: Job,
}

impl Authority {
    /// `mode` is from `--approval`. `share` is this job's number and the number of shares, if the wave is split.
    pub fn new(context: &RunContext, top: &Path, mode: Option<Mode>, share: Option<(u32, u32)>) -> Result<Self> {
        let source = context.judge.as_ref().map_or(Source::Checkout(top), Source::Base);
        let rules = source.rules(&context.repository.settings, mode)?;
        let branch = Branch::of_checkout(context.base.as_ref().map_or(top, Base::top));
        let job = Job {
            repository: branch.repository(&context.project),
            scope: context.scope.clone(),
            commit: context.run.commit.clone(),
            run_id: CiEnvironment::get().run_id(),
            share,
            now: Timestamp::now(),
        };
        Ok(Self { branch, rules, job })
    }

    /// This job at the present time. The ledger is ordered by time, so `SOURCE_DATE_EPOCH` must not fix this clock.
    pub fn job(&self) -> Job {
        Job { now: Timestamp::now(), ..self.job.clone() }
    }

    /// Adds to each denied verdict the override that covers it. The ledger is fetched only if there could be one.
    pub fn overrides(&self, drafts: &Drafts<'_>, results: &mut RunResults) -> Result<Overrides> {
        let has_denial = results.verdicts.values().any(|verdict| !verdict.denials.is_empty());
        let may_override = has_denial && !self.rules.overriders.is_empty();
        let ledger = if may_override { self.branch.read()?.ledger } else { Ledger::default() };
        Ok(decide_overrides(
            &drafts.to_check(),
            &drafts.binding(),
            &mut results.verdicts,
            &ledger,
            &self.rules,
            &self.job(),
        ))
    }
}
