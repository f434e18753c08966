//! Running the estimator and the policy engine on the plans.

mod cost;
mod policy;

use terragucci_core::Host;
use terragucci_model::schema::PolicySource;
use terragucci_pipeline::report::{Attempt, Drafts, Findings};

use super::survey::PolicyPlace;
use super::{Survey, Workplace, process};
use crate::Result;
use crate::run_directory::RunDirectory;

/// Cost goes first, since a policy may judge it.
pub fn check_all(
    survey: &Survey,
    place: &Workplace,
    drafts: &Drafts<'_>,
    attempts: &[Attempt],
    host: &dyn Host,
    out: &RunDirectory,
    findings: &mut Findings,
) -> Result<()> {
    let settings = &survey.repository.settings;
    if let Some(settings) = &settings.cost {
        findings.estimates = cost::estimate_all(survey, place, settings, &drafts.to_check(), out);
    }
    if let Some(settings) = &settings.policy {
        let plan_of = |root: &str| host.read(attempts.iter().find(|attempt| attempt.path == root)?.plan?).ok();
        findings.verdicts = policy::judge_all(survey, place, settings, drafts, &findings.estimates, &plan_of);
        let is_of_checkout = matches!(survey.policy_place, PolicyPlace::Checkout);
        findings.policy_from = if is_of_checkout { PolicySource::Checkout } else { PolicySource::Base };
    }
    process::stop_if_interrupted()
}
