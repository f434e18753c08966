//! The commands that a config puts before and after the binary's.

use std::path::Path;

use terragucci_model::Error;
use terragucci_model::schema::{Moment, StepRun, StepStatus};
use terragucci_pipeline::settings::Step;

use super::process::run;
use super::{Checkout, RunContext};
use crate::{Result, child};

pub struct Steps<'a> {
    pub context: &'a RunContext,
    pub checkout: &'a Checkout,
    pub root: &'a str,
}

impl Steps<'_> {
    pub fn at(&self, moment: Moment) -> impl Iterator<Item = &Step> {
        let repository = &self.context.repository;
        let moment = match moment {
            Moment::BeforePlan if repository.mode.checks_drift() => Moment::BeforeDrift,
            Moment::AfterPlan if repository.mode.checks_drift() => Moment::AfterDrift,
            moment => moment,
        };
        // A step runs in its root's folder, which a deleted root no longer has.
        let steps = repository.settings.steps.iter().filter(|_| !self.context.deleted.contains_key(self.root));
        steps.filter(move |step| step.when == moment && step.is_for(self.root))
    }

    /// Runs the steps of a moment, and adds each to `records`. An error fails the root. What a failed step printed may
    /// hold secrets that no plan knows, so it goes to `output` and not into the error.
    pub fn run(
        &self,
        moment: Moment,
        plan_file: Option<&Path>,
        records: &mut Vec<StepRun>,
        output: &mut Vec<String>,
    ) -> Result<()> {
        let repository = &self.context.repository;
        for step in self.at(moment) {
            let mut command = child::command("sh");
            command
                .arg("-c")
                .arg(format!("exec 2>&1; {}", step.run))
                .current_dir(self.checkout.path(repository.folder(self.root)));
            command.envs([
                ("TG_STAGE", self.context.run.stage.as_str()),
                ("TG_STEP", step.when.as_str()),
                ("TG_ROOT", self.root),
            ]);
            command.env("TG_REPO", &self.checkout.top).envs(plan_file.map(|file| ("TG_PLAN_FILE", file)));
            if let Some(environment) = repository.mode.ephemeral() {
                command.env("TG_EPHEMERAL", if environment.destroys { "down" } else { "up" });
            }
            self.checkout.set_variables(&mut command, repository.plain.get(self.root));
            let ran = run(&mut command);
            let status = match (ran.is_ok(), step.holds) {
                (true, _) => StepStatus::Passed,
                (false, true) => StepStatus::Approval,
                (false, false) => StepStatus::Failed,
            };
            records.push(StepRun {
                name: step.name.clone(),
                when: step.when.clone(),
                exit: ran.code.map(i64::from),
                seconds: (ran.seconds * 10.0).round() / 10.0,
                status,
                ..StepRun::default()
            });
            if ran.is_ok() {
                continue;
            }
            let printed = ran.text() + &ran.stderr;
            let has_printed = !printed.trim().is_empty();
            output
                .extend(has_printed.then(|| format!("the step `{}` in {} printed:\n{printed}", step.name, self.root)));
            if !step.holds {
                let code = ran.code.map_or("was killed".into(), |code| format!("failed with exit code {code}"));
                let log = if has_printed { "; the job's log has its output" } else { "" };
                return Err(Error::io(format!("the step `{}` {code}{log}", step.name)));
            }
        }
        Ok(())
    }
}
