//! An ephemeral environment has states of its own, but no cloud of its own. An object with a real one's name would
//! overwrite that, and the environment's destroy would then remove it.

use terragucci_model::text::listed;
use terragucci_pipeline::StateFacts;
use terragucci_pipeline::report::Attempt;

use super::Planner;
use crate::Result;
use crate::stage::failure::without_hint;
use crate::stage::process::run;
use crate::stage::tools::Terragrunt;
use crate::stage::tools::wrapper::Orders;

/// The error of an ephemeral environment's root that would create an object which its real state holds.
pub(super) fn find(planner: &Planner<'_>, attempt: &Attempt, number: usize) -> Option<String> {
    planner.context.repository.mode.ephemeral()?;
    let created = &attempt.facts.as_ref().filter(|facts| !facts.created.is_empty())?.created;
    let real = match real_state(planner, &attempt.path, number) {
        Ok(real) => real.objects,
        Err(cause) => {
            return Some(format!("its real state cannot be read, so it is not known which names are taken\n{cause}"));
        }
    };
    let taken: Vec<_> = created.iter().filter(|own| real.iter().any(|real| own.collides_with(real))).collect();
    (!taken.is_empty()).then(|| {
            format!(
                "these would be the same as a real object, and overwrite it: {}\n\
                 hint: put `var.terragucci_ephemeral_suffix` into their names, or into those of the objects that they belong to",
                listed(taken.iter().map(|object| &object.address), 50)
            )
        })
}

fn real_state(planner: &Planner<'_>, root: &str, number: usize) -> Result<StateFacts> {
    let (context, checkout) = (planner.context, planner.checkout);
    let repository = &context.repository;

    if let Some(unit) = repository.units.get(root) {
        let (terragrunt, _) =
            Terragrunt::for_unit(checkout, &context.binaries, &repository.settings, unit, Some(repository))?;
        let terragrunt = terragrunt.for_original();
        if let Some(file) = terragrunt.render_offline(&checkout.top, root)?.state_file {
            return planner.state_file(&file);
        }
        // The unit's own working folder is set up for the environment's state.
        let folder = checkout.folder(format!("real/{number}"));
        let mut command = terragrunt.run_command(&checkout.top, root, Orders::default())?;
        command.env("TG_DOWNLOAD_DIR", folder).args(["--", "state", "pull"]);
        return StateFacts::of_state(run(&mut command).or_failure("state pull")?.stdout).map_err(without_hint);
    }
    planner.state_apart(&repository.plain[root], &format!("real/{number}"))
}
