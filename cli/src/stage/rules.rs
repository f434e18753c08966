//! Who may approve and override, and the job that asks for it.

use std::path::Path;

use terragucci_model::schema::Root;
use terragucci_pipeline::gate::{Asker, Mode, Overrides, Rules, Signers, decide_overrides};
use terragucci_pipeline::paths::resolved;
use terragucci_pipeline::report::Findings;
use terragucci_pipeline::settings::Settings;

use super::{Base, Survey};
use crate::forge::CiEnvironment;
use crate::ledger::Branch;
use crate::{Result, clock, host};

/// `read` gives a file by its path from the top. `asked` is the mode where neither the config nor a workspace names one.
fn rules(settings: &Settings, asked: Option<Mode>, read: &dyn Fn(&str) -> Option<Vec<u8>>) -> Rules {
    let text = |path: &str| terragucci_core::decode_text(read(&resolved(".", path))?).ok();
    let signers = text(".chant/trust.json").and_then(|json| Signers::path_in(&json));
    let of_workspace = || Mode::of_workspace(&text("chant.workspace.json")?);
    Rules {
        gate: settings.config.gate,
        mode: settings.approval.or_else(of_workspace).or(asked).unwrap_or_default(),
        signers: Signers::parse(&text(signers.as_deref().unwrap_or(Signers::DEFAULT_PATH)).unwrap_or_default()),
        overriders: settings.policy.iter().flat_map(|policy| policy.overriders.clone()).collect(),
    }
}

pub fn of_checkout(settings: &Settings, top: &Path) -> Rules {
    rules(settings, None, &|path| host::read_file(&top.join(path)).ok())
}

/// The ledger, and the rules by which a stage reads it.
pub struct Authority {
    pub branch: Branch,
    pub rules: Rules,
    asker: Asker,
}

impl Authority {
    pub fn new(survey: &Survey, top: &Path, mode: Option<Mode>, share: Option<(u32, u32)>) -> Self {
        let (settings, branch) =
            (&survey.repository.settings, Branch::of_checkout(survey.base.as_ref().map_or(top, Base::top)));
        let rules = match &survey.base {
            Some(base) => rules(settings, mode, &|path| base.file(path).ok().flatten()),
            None => of_checkout(settings, top),
        };
        let (repository, commit) = (branch.repository(&survey.run.project), survey.run.commit.clone());
        Self {
            branch,
            rules,
            asker: Asker { repository, commit, run_id: CiEnvironment::get().run_id(), share, now: 0 },
        }
    }

    pub fn asker(&self) -> Asker {
        Asker { now: clock::millis(), ..self.asker.clone() }
    }

    /// Adds the overrides that stand to the verdicts. The ledger is read only if one could.
    pub fn overrides(&self, roots: &[&Root], findings: &mut Findings) -> Result<Overrides> {
        let could = !self.rules.overriders.is_empty() && findings.verdicts.values().any(|it| !it.denials.is_empty());
        let ledger = if could { self.branch.read()?.ledger } else { Default::default() };
        Ok(decide_overrides(roots, &mut findings.verdicts, &ledger, &self.rules, &self.asker()))
    }
}
