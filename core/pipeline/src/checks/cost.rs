//! Estimates in Infracost's output format, and their sums.

use std::collections::BTreeSet;

use serde_json::Value;
use terragucci_model::schema::{Cost, RootCost, WaveCost};
use terragucci_model::{Error, Result};

use crate::paths::file_name;
use crate::settings::CostSettings;

const DEFAULT_COMMAND: &str = r#"infracost breakdown --path "$TG_PLAN_JSON" --format json --log-level error"#;

#[derive(Clone)]
pub struct Estimate {
    pub cost: RootCost,
    currency: Option<String>,
    /// The estimator's document, if it gave an estimate.
    pub output: Option<String>,
}

impl CostSettings {
    pub fn command(&self) -> &str {
        self.command.as_deref().unwrap_or(DEFAULT_COMMAND)
    }

    /// The name of the program, after any variables that the command sets.
    pub fn estimator(&self) -> &str {
        let program = self.command().split_whitespace().find(|word| !word.contains('='));
        file_name(program.unwrap_or("sh").trim_matches(['"', '\'']))
    }
}

impl Estimate {
    /// `output` is what the estimator printed, or why it failed.
    pub fn new(root: &str, output: Result<String>) -> Self {
        let cost = RootCost { root: root.into(), ..RootCost::default() };

        let read = |output: String| {
            let document = crate::output::json_in(&output);
            let figures: Value =
                serde_json::from_str(document).map_err(|_| Error::input("the estimator printed no JSON"))?;
            // Infracost exits 0 and gives totals of zero when it cannot price a project.
            let projects = figures["projects"].as_array().into_iter().flatten();
            if let Some(fault) = projects.filter_map(|project| project["metadata"]["errors"].get(0)).next() {
                return Err(Error::input(format!(
                    "the estimator failed: {}",
                    fault["message"].as_str().unwrap_or("it gives no cause")
                )));
            }
            let figure = |name: &str| {
                let number = figures[name].as_f64().or_else(|| figures[name].as_str()?.trim().parse().ok());
                number.filter(|number: &f64| number.abs() < 1e15)
            };
            let monthly_total = figure("totalMonthlyCost");
            let past_monthly_total = figure("pastTotalMonthlyCost");
            let delta =
                figure("diffTotalMonthlyCost").or_else(|| Some(monthly_total? - past_monthly_total.unwrap_or(0.0)));
            let monthly_delta =
                Some(delta.ok_or_else(|| {
                    Error::input("the estimator gave neither totalMonthlyCost nor diffTotalMonthlyCost")
                })?);
            let is_code = |currency: &&str| {
                (1..=8).contains(&currency.len()) && currency.bytes().all(|byte| byte.is_ascii_alphabetic())
            };
            Ok(Self {
                cost: RootCost { monthly_delta, monthly_total, past_monthly_total, ..cost.clone() },
                currency: Some(figures["currency"].as_str().filter(is_code).unwrap_or("USD").into()),
                output: Some(document.into()),
            })
        };
        let failed = |error: Error| Self {
            cost: RootCost { error: Some(error.to_string()), ..cost.clone() },
            currency: None,
            output: None,
        };
        output.and_then(read).unwrap_or_else(failed)
    }
}

/// The sums over the estimates of a wave's `roots`. `estimates` is sorted by root.
pub fn wave_cost(roots: &[String], estimates: &[Estimate], settings: &CostSettings) -> WaveCost {
    let estimate = |root: &String| {
        let found = &estimates[estimates.binary_search_by(|estimate| estimate.cost.root.cmp(root)).ok()?];
        found.cost.monthly_delta.map(|_| found)
    };
    let known: Vec<_> = roots.iter().filter_map(estimate).collect();
    let sum = |figure: fn(&RootCost) -> Option<f64>| {
        let sum: f64 = known.iter().filter_map(|estimate| figure(&estimate.cost)).sum();
        (!known.is_empty()).then(|| (sum * 100.0 + 0.5).floor() / 100.0)
    };
    let currencies: BTreeSet<_> = known.iter().filter_map(|estimate| estimate.currency.as_deref()).collect();
    let unestimated: Vec<_> = roots.iter().filter(|root| estimate(root).is_none()).cloned().collect();
    let monthly_delta = sum(|cost| cost.monthly_delta);
    WaveCost {
        currency: if known.is_empty() { "USD".into() } else { Vec::from_iter(currencies).join(", ") },
        monthly_delta,
        monthly_total: sum(|cost| cost.monthly_total),
        past_monthly_total: sum(|cost| cost.past_monthly_total),
        approve_above: settings.approve_above,
        over: settings
            .approve_above
            .map(|limit| !unestimated.is_empty() || monthly_delta.is_none_or(|delta| delta > limit)),
        unestimated,
        ..WaveCost::default()
    }
}

pub(crate) fn run_cost(estimates: &[Estimate], settings: &CostSettings) -> Cost {
    let roots: Vec<_> = estimates.iter().map(|estimate| estimate.cost.root.clone()).collect();
    let WaveCost { currency, monthly_delta, monthly_total, past_monthly_total, .. } =
        wave_cost(&roots, estimates, settings);
    let estimator = settings.estimator().into();
    let roots = estimates.iter().map(|estimate| estimate.cost.clone()).collect();
    Cost { estimator, currency, monthly_delta, monthly_total, past_monthly_total, roots, ..Cost::default() }
}
