//! Asking Terragrunt for its units.

use std::collections::BTreeSet;
use std::num::NonZero;

use terragucci_model::Error;
use terragucci_model::text::listed;
use terragucci_pipeline::graph::Order;
use terragucci_pipeline::paths::{file_name, parent, relative, resolved};
use terragucci_pipeline::terragrunt::{STACK_FILE, Template, Unit, is_catalog, stack_templates, unit_graph};
use terragucci_pipeline::{Repository, Tree};

use super::code;
use crate::Result;
use crate::stage::progress::Progress;
use crate::stage::tools::{Binaries, Terragrunt};
use crate::stage::{Checkout, schedule};

pub fn add_units(
    repository: &mut Repository,
    stack_files: &[String],
    layers: &[Vec<String>],
    checkout: &Checkout,
    tree: Tree<'_>,
    binaries: &Binaries,
    notices: &mut Vec<String>,
) -> Result<()> {
    let settings = &repository.settings;
    let unusable =
        |error: Error| error.with_hint("this needs Terragrunt 1.0 or later, on PATH or in TERRAGUCCI_TERRAGRUNT");
    let terragrunt = Terragrunt::for_discovery(checkout, binaries, settings).map_err(unusable)?;
    let mut templates = templates_in(stack_files, checkout);
    for file in stack_files.iter() {
        checkout.leftovers.expect(checkout.path(parent(file)).join(".terragrunt-stack"));
    }
    for template in templates.iter() {
        checkout.leftovers.expect(checkout.path(&template.place));
    }
    if !stack_files.is_empty() {
        let skipped: Vec<_> = stack_files
            .iter()
            .map(|file| parent(file))
            .filter(|folder| is_catalog(folder) || templates.iter().any(|template| template.is_source_of(folder)))
            .collect();
        terragrunt.generate_stacks(&checkout.top, &skipped)?;
        let all = code::files_under(&checkout.top, |name| {
            (name.starts_with('.') && name != ".terragrunt-stack") || name == "node_modules"
        })?;
        templates = templates_in(&all, checkout);
    }
    let is_template = |path: &str| templates.iter().any(|template| template.is_source_of(path));
    let is_wanted = |unit: &Unit| match layers {
        [] => !is_catalog(&unit.path) && !settings.terragrunt.exclude.matches(&unit.path) && !is_template(&unit.path),
        _ => layers.iter().flatten().any(|listed| *listed == unit.path),
    };
    let units_for = |command| -> Result<Vec<_>> {
        let mut units = Unit::all_in(&terragrunt.find(command).map_err(unusable)?)?;
        Unit::drop_parents(&mut units, &repository.modules);
        Ok(units.into_iter().filter(is_wanted).collect())
    };
    let mut units = units_for("plan")?;
    if !repository.mode.checks_drift() {
        notices.extend(keep_exclusions(&mut units, &units_for("apply")?));
    }
    for unit in &mut units {
        unit.read_files(|path| checkout.read(path).ok());
        for folder in unit.folders() {
            Terragrunt::expect_leftovers(checkout, folder);
        }
    }

    let progress = Progress::new("Reading units", units.len());
    let render = |unit: &Unit| {
        Terragrunt::for_unit(checkout, binaries, settings, unit, None)
            .ok()?
            .0
            .render_offline(&checkout.top, &unit.path)
            .ok()
    };
    let cores = std::thread::available_parallelism().map_or(2, NonZero::get);
    let rendered = schedule::each(&units, cores, |_, unit| progress.during(&unit.path, || render(unit)));
    let paths = units.iter().map(|unit| unit.path.clone()).collect();
    for (unit, rendered) in units.iter_mut().zip(rendered) {
        unit.rendered = rendered;
        unit.add_stacks(&paths);
    }
    let sources = units.iter().filter_map(|unit| unit.rendered.as_ref()?.local_source.clone());
    code::add_folders(&mut repository.modules, sources.collect(), checkout);

    let order = Order { canary: &settings.canary, gates: &settings.config.gate, after: &[], layers };
    repository.graph = unit_graph(
        &units,
        &templates,
        &repository.modules,
        &resolved(tree.top, &relative(&repository.prefix, ".")),
        tree,
        &order,
    )?;
    repository.units = units.into_iter().map(|unit| (unit.path.clone(), unit)).collect();
    repository.templates = templates;
    repository.uses_terragrunt = true;
    Ok(())
}

/// Marks the units that Terragrunt would plan and not apply. Returns notices on those, and on those that it would apply
/// and not plan, which are left out since no one could review them.
fn keep_exclusions(planned: &mut [Unit], applied: &[Unit]) -> Vec<String> {
    let paths = |units: &[Unit]| BTreeSet::from_iter(units.iter().map(|unit| unit.path.clone()));
    let (to_plan, to_apply) = (paths(planned), paths(applied));
    for unit in planned {
        unit.is_never_applied = !to_apply.contains(&unit.path);
    }
    let kinds = [(&to_plan - &to_apply, "from applies"), (&to_apply - &to_plan, "from plans, and so from applies too")];
    let notice = |(units, from): (BTreeSet<_>, _)| {
        (!units.is_empty())
            .then(|| format!("an `exclude` block keeps these units {from}: {}", listed(units.iter(), 20)))
    };
    kinds.into_iter().filter_map(notice).collect()
}

fn templates_in(files: &[String], checkout: &Checkout) -> Vec<Template> {
    let stacks = files.iter().filter(|path| file_name(path) == STACK_FILE);
    stacks.flat_map(|path| stack_templates(path, checkout.read(path).unwrap_or_default())).collect()
}
