//! The document that a policy is given.

use serde_json::{Value, json};
use terragucci_core::detect::only_plan;
use terragucci_model::Result;
use terragucci_model::schema::{PolicyInput, RootCost, Run, Stage, WaveCost};

pub struct PolicyContext<'a> {
    pub run: &'a Run,
    pub root: &'a str,
    pub wave: u32,
    /// With cost on: the estimator's name, and the figures of the root and of its wave.
    pub cost: Option<(&'a str, &'a RootCost, &'a WaveCost)>,
}

/// The plan goes in as the binary wrote it, secrets and exact numbers included.
pub fn policy_input(plan_json: Vec<u8>, form: &PolicyInput, context: &PolicyContext<'_>) -> Result<String> {
    let plan = only_plan(plan_json)?;
    let plan = plan.root().raw();
    let cost = context.cost.map(|(estimator, root, wave)| {
        let cost = json!({
            "estimator": estimator,
            "currency": wave.currency,
            "approve_above": wave.approve_above,
            "root": {
                "monthly_delta": root.monthly_delta,
                "monthly_total": root.monthly_total,
                "past_monthly_total": root.past_monthly_total,
            },
            "wave": {
                "number": context.wave,
                "monthly_delta": wave.monthly_delta,
                "monthly_total": wave.monthly_total,
                "past_monthly_total": wave.past_monthly_total,
            },
        });
        format!("\"cost\":{cost},")
    });
    let cost = cost.unwrap_or_default();
    Ok(match form {
        PolicyInput::Hcp => format!("{{{cost}\"plan\":{plan},\"run\":{}}}", hcp_run(context)),
        _ => format!("{{{cost}{}", &plan[1..]),
    })
}

fn hcp_run(context: &PolicyContext<'_>) -> Value {
    let run = context.run;
    let mut names = run.project.rsplit('/');
    let project = names.next();
    let organization = names.next().unwrap_or_default();
    let mut document = json!({
        "workspace": { "name": context.root, "working_directory": context.root, "tags": [] },
        "organization": { "name": organization },
        "project": { "name": project },
        "commit_sha": run.commit,
        "speculative": run.stage != Stage::Apply,
        "message": run.pull_request.as_ref().map(|number| format!("pull request {number}")).unwrap_or_default(),
        "refresh": true,
        "is_destroy": false,
        "refresh_only": false,
        "replace_addrs": [],
        "target_addrs": [],
        "variables": {},
    });
    if let Some((_, root, _)) = context.cost.filter(|(_, root, _)| root.monthly_delta.is_some()) {
        let amount = |figure: Option<f64>| format!("{:.2}", figure.unwrap_or(0.0));
        document["cost_estimate"] = json!({
            "prior_monthly_cost": amount(root.past_monthly_total),
            "proposed_monthly_cost": amount(root.monthly_total),
            "delta_monthly_cost": amount(root.monthly_delta),
        });
    }
    document
}
