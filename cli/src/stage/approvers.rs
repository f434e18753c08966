//! Who must approve a run's roots: the rules, the roles and the code owners, all as the base has them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use terragucci_core::decode_text;
use terragucci_core::waves::waiting_roots;
use terragucci_model::Report;
use terragucci_model::schema::ApprovalNeed;
use terragucci_pipeline::gate::{MatchedRules, Mode, People, codeowners_paths, owners_of, roles_in};
use terragucci_pipeline::paths::resolved;

use super::rules::{self, TRUST_FILE};
use super::{Base, Checkout, RunContext};
use crate::conversation::warn_unless;
use crate::forge;

/// `authors_of` gives those who wrote what a root is about to apply.
pub fn needs_of(
    waiting: &[&str],
    rules: &MatchedRules<'_>,
    (context, checkout): (&RunContext, &Checkout),
    mode: Mode,
    authors_of: &dyn Fn(&str) -> Vec<String>,
) -> Vec<ApprovalNeed> {
    let (repository, settings) = (&context.repository, &context.repository.settings);
    let head = || Base::new("HEAD".into(), &checkout.top);
    let judge = settings.approval_rules.first().map(|_| context.judge.clone().unwrap_or_else(head));
    let text = |judge: &Base, path: &str| decode_text(judge.file(path).ok()??).ok();
    let roles = judge
        .as_ref()
        .and_then(|judge| text(judge, TRUST_FILE))
        .map(|json| roles_in(&json, context.forge))
        .unwrap_or_default();
    let top = judge.as_ref().map(|judge| judge.seen_from("."));
    let codeowners = top
        .and_then(|top| codeowners_paths(context.forge).iter().find_map(|path| text(&top, path)))
        .unwrap_or_default();
    let teams = RefCell::new(BTreeMap::new());
    // A job's own token cannot list a team, so a role can stand for it.
    let members = |owner: &String| {
        let Some((_, team)) = owner.split_once('/') else { return vec![owner.clone()] };
        let of_forge = || {
            let what = format!("no one counts as a member of @{owner}, unless {TRUST_FILE} has a role of that name");
            warn_unless(&what, forge::connect(context.forge).and_then(|forge| forge.team_members(owner)))
                .unwrap_or_default()
        };
        let listed = || roles.get(owner).or(roles.get(team)).cloned().unwrap_or_else(of_forge);
        teams.borrow_mut().entry(owner.clone()).or_insert_with(listed).clone()
    };
    // One of several roots in a folder is told from the others by its last var file.
    let owners_of = |root: &str| {
        let own_file =
            repository.plain.get(root).filter(|it| it.setup.variant.is_some()).and_then(|it| it.setup.var_files.last());
        let folder = repository.graph.roots.get(root).map_or(root, |node| &node.folder);
        let code = resolved(folder, if repository.units.contains_key(root) { "terragrunt.hcl" } else { "main.tf" });
        let lists = owners_of(&codeowners, context.forge, &resolved(&repository.prefix, own_file.unwrap_or(&code)));
        lists.iter().map(|owners| owners.iter().flat_map(members).collect()).collect()
    };
    let people = People {
        mode,
        may_allow_authors: !settings.has_own_approval_rules || mode == Mode::Ledger,
        in_role: &|role| roles.get(role).cloned().unwrap_or_default(),
        owners_of: &owners_of,
        authors_of,
    };
    rules.needs(waiting, &people)
}

/// Says in a plan's waves who will have to approve them. Its authors are known only to the forge.
pub fn add_needs(report: &mut Report, context: &RunContext, checkout: &Checkout) {
    let settings = &context.repository.settings;
    let mode = || {
        context
            .judge
            .as_ref()
            .map_or_else(|| rules::of_checkout(settings, &checkout.top), |base| rules::at_base(settings, base, None))
    };
    let mut waves = std::mem::take(&mut report.waves);
    let matched = MatchedRules::new(&settings.approval_rules, report);
    for wave in &mut waves {
        wave.held_by_rules = matched.held(&wave.roots);
        let waiting = waiting_roots(wave, report, &settings.config.gate);
        if !waiting.is_empty() {
            wave.waits = Some(true);
            let mode = mode().map_or(Mode::Sealed, |rules| rules.mode);
            wave.approval_rules = needs_of(&waiting, &matched, (context, checkout), mode, &|_| Vec::new());
        }
    }
    report.waves = waves;
}
