//! Running the policy engine on each plan.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use terragucci_model::Error;
use terragucci_model::schema::RootPolicy;
use terragucci_pipeline::RunMode;
use terragucci_pipeline::checks::cost::{Estimate, wave_cost};
use terragucci_pipeline::checks::policy::{Query, queries, unchecked};
use terragucci_pipeline::checks::{PolicyContext, policy_input};
use terragucci_pipeline::report::Drafts;
use terragucci_pipeline::settings::PolicySettings;

use crate::stage::checkout::write;
use crate::stage::failure::without_hint;
use crate::stage::process::run;
use crate::stage::progress::Progress;
use crate::stage::{Checkout, RunContext, git, schedule};
use crate::{Result, child};

/// `plan_of` gives a root's plan, which the engine sees unredacted.
pub fn judge_all(
    context: &RunContext,
    checkout: &Checkout,
    settings: &PolicySettings,
    drafts: &Drafts<'_>,
    estimates: &[Estimate],
    plan_of: &(dyn Fn(&str) -> Option<Vec<u8>> + Sync),
) -> BTreeMap<String, RootPolicy> {
    // An apply has nothing to deny in a root that changes nothing, so a commit that only mends the policy can pass.
    let is_real_apply = matches!(context.repository.mode, RunMode::Apply);
    let roots: Vec<_> = drafts
        .to_check()
        .into_iter()
        .filter(|root| !is_real_apply || root.would_act())
        .map(|root| root.path.as_str())
        .collect();
    let policy = std::sync::LazyLock::new(|| prepare(context, checkout, settings));
    let cost = context.repository.settings.cost.as_ref();
    let wave_costs: BTreeMap<_, _> = drafts
        .waves()
        .into_iter()
        .filter_map(|(wave, roots)| Some((wave, wave_cost(&roots, estimates, cost?))))
        .collect();
    let judge = |number: usize, root: &str| {
        let (folder, queries) = policy.as_ref().map_err(Clone::clone)?;
        let wave = context.repository.graph.roots[root].wave;
        let figures = || {
            Some((
                cost?.estimator(),
                &estimates.iter().find(|estimate| estimate.cost.root == root)?.cost,
                wave_costs.get(&wave)?,
            ))
        };
        let policy_context = PolicyContext { run: &context.run, root, wave, cost: figures() };
        let input =
            policy_input(plan_of(root).unwrap_or_default(), &settings.input, &policy_context).map_err(without_hint)?;
        // The engine runs outside the checkout, where a `conftest.toml` of the change could switch rules off.
        let here = checkout.folder(format!("policy-input/{number}"));
        write(&here.join("plan.json"), input)?;
        let engine = settings.engine.as_str();
        let mut verdict = RootPolicy::default();
        for query in queries {
            if let Some((name, text)) = query.file() {
                write(&here.join(name), text)?;
            }
            let ran = run(child::command(engine)
                .current_dir(&here)
                .args(query.arguments(&folder.to_string_lossy(), "plan.json")));
            let failure =
                (!ran.is_ok()).then(|| ran.failure(engine, 10).replace(&*folder.to_string_lossy(), &settings.path));
            query.add_answer(&mut verdict, &ran.text(), failure);
        }
        _ = fs::remove_dir_all(here);
        Ok(verdict)
    };
    let progress = Progress::new("Checking policy", roots.len());
    let verdicts = schedule::each(&roots, context.parallelism, |number, root| {
        (
            (*root).to_owned(),
            progress.during(root, || judge(number, root)).unwrap_or_else(|error: Error| unchecked(&error)),
        )
    });
    verdicts.into_iter().collect()
}

/// The policy's folder, and what to ask of it.
fn prepare(context: &RunContext, checkout: &Checkout, settings: &PolicySettings) -> Result<(PathBuf, Vec<Query>)> {
    let copy = checkout.folder("policy");
    let folder = match (&settings.source, context.judge.as_ref().filter(|_| context.has_policy_at_base)) {
        (Some((url, reference)), _) => git::fetch(url, reference, &copy).map(|()| copy.join(&settings.path))?,
        (None, Some(base)) => base.export(&settings.path, &copy).map(|()| copy)?,
        _ => checkout.path(&settings.path),
    };
    if !folder.is_dir() {
        return Err(Error::config(format!("there is no folder {}", settings.path)));
    }
    let source = |entry: walkdir::DirEntry| {
        let path = entry.path().strip_prefix(&folder).ok()?.to_string_lossy().into_owned();
        if !path.ends_with(".rego") && path != "policies.hcl" {
            return None;
        }
        Some((path, String::from_utf8_lossy(&fs::read(entry.path()).ok()?).into_owned()))
    };
    let files: Vec<_> = walkdir::WalkDir::new(&folder).into_iter().flatten().filter_map(source).collect();
    Ok((folder.clone(), queries(settings, &files)?))
}
