//! Advice on a repository's code. It never changes a result. `docs/checks.md` lists the rules.

use std::collections::BTreeMap;

use terragucci_core::config::GateRule;
use terragucci_model::schema::{Root, Tip};
use terragucci_model::text::listed;

use crate::Repository;
use crate::code::{Call, Module};
use crate::pins::{has_fixed_ref, has_oci_tag, is_repository, parameter, release};
use crate::terragrunt::Rendered;

const PROVIDERS: &str = "https://opentofu.org/docs/language/providers/requirements/";
const SETTINGS: &str = "https://opentofu.org/docs/language/settings/";
const SOURCES: &str = "https://opentofu.org/docs/language/modules/sources/";
const LOCK_FILE: &str = "https://opentofu.org/docs/language/files/dependency-lock/";
const LIFECYCLE: &str = "https://opentofu.org/docs/language/meta-arguments/lifecycle/";
const TERRAGRUNT: &str = "https://docs.terragrunt.com/reference/hcl/blocks/";
const CANARIES: &str = "https://sre.google/workbook/canarying-releases/";

struct Tips<'a> {
    all: Vec<Tip>,
    root: Option<&'a str>,
}

pub(crate) fn tips(repository: &Repository, roots: &[Root]) -> Vec<Tip> {
    let graph = &repository.graph;
    let settings = &repository.settings;
    let mut tips = Tips { all: Vec::new(), root: None };
    if graph.roots.len() > 5 && settings.canary.is_empty() {
        tips.add(
            "terragucci-no-canary",
            CANARIES,
            "No root is a canary. Name one in waves.canary, and a bad change stops there.",
        );
    }
    if roots.len() >= 100 {
        tips.add(
            "terragucci-many-roots",
            CANARIES,
            format!("This run plans {} roots. Roll a change of this reach out in parts.", roots.len()),
        );
    }
    let mut users = BTreeMap::<&str, usize>::new();
    for (path, node) in &graph.roots {
        tips.root = Some(path);
        for module in &node.modules {
            *users.entry(module).or_default() += 1;
        }
        match repository.units.get(path) {
            Some(unit) => {
                if let Some(rendered) = &unit.rendered {
                    tips.of_unit(rendered);
                }
            }
            None => {
                if let Some(module) = repository.modules.get(&node.folder) {
                    tips.of_code(module, node.may_need_providers);
                }
            }
        }
    }
    for (module, count) in users.into_iter().filter(|(_, count)| *count >= 10) {
        tips.root = Some(module);
        tips.add(
            "terragucci-shared-module",
            SOURCES,
            format!(
                "An edit of this module reaches {count} roots at once. \
             Give it releases, and move the roots over in turn."
            ),
        );
    }
    let destroying = roots.iter().filter(|root| root.changes.iter().any(|change| change.action.destroys()));
    for root in destroying
        .filter(|root| settings.config.gate.of_root(&root.path) == GateRule::Never && !repository.mode.checks_drift())
    {
        tips.root = Some(&root.path);
        tips.add(
            "terragucci-ungated-destroy",
            LIFECYCLE,
            "This plan destroys something, and with gate: never nobody is asked first.",
        );
    }
    tips.all
}

impl Tips<'_> {
    fn add(&mut self, rule: &str, url: &str, message: impl Into<String>) {
        let rule = rule.into();
        let root = self.root.map(String::from);
        self.all.push(Tip { rule, root, message: message.into(), url: url.into(), ..Tip::default() });
    }

    fn of_code(&mut self, module: &Module, may_need_providers: bool) {
        for name in module.providers_in_use.iter().filter(|_| module.has_terraform_block) {
            if !module
                .required_providers
                .get(name)
                .is_some_and(|entry| entry.source.is_some() && entry.version.is_some())
            {
                self.add(
                    "TF002",
                    PROVIDERS,
                    format!("Give the provider {name} a source and a version in required_providers."),
                );
            }
        }
        if module.has_terraform_block && module.required_versions.is_empty() {
            self.add(
                "TF003",
                SETTINGS,
                "Set required_version, so that another release of the binary cannot plan this root unnoticed.",
            );
        }
        for (name, call) in &module.calls {
            self.of_call(name, call);
        }
        let has_providers = !module.providers_in_use.is_empty() || !module.required_providers.is_empty();
        if may_need_providers && has_providers && !module.has_lock_file && !module.is_live {
            self.add(
                "TF040",
                LOCK_FILE,
                "Commit .terraform.lock.hcl, so that the plan and the apply use the same providers.",
            );
        }
        let is_range = |version: &String| release(version).is_none();
        let floating: Vec<_> = module
            .required_providers
            .iter()
            .filter(|(_, entry)| entry.version.as_ref().is_some_and(is_range))
            .collect();
        if !floating.is_empty() {
            let names = listed(floating.iter().map(|(name, _)| name), 5);
            self.add(
                "terragucci-floating-range",
                PROVIDERS,
                format!("A range of versions lets {names} move without a change to this code."),
            );
        }
    }

    fn of_call(&mut self, name: &str, call: &Call) {
        let Some(source) = call.source.as_deref().filter(|_| call.local_folder(".").is_none()) else { return };
        let is_registry = !source.contains(':')
            && (3..=4).contains(&source.split("//").next().unwrap_or_default().split('/').count());
        match &call.version {
            _ if is_repository(source) && !has_fixed_ref(source) => {
                self.add(
                    "TF005",
                    SOURCES,
                    format!("Give the module {name} a ref that is a release tag or a whole commit hash."),
                );
            }
            _ if source.starts_with("oci://") && !has_oci_tag(source) => {
                self.add("TF038", SOURCES, format!("Give the module {name} a digest, or a tag other than latest."));
            }
            _ if is_repository(source) || !is_registry => {}
            None => self.add("TF004", SOURCES, format!("Give the registry module {name} a version.")),
            Some(version) if release(version).is_none() => {
                self.add(
                    "TF039",
                    SOURCES,
                    format!("Give the module {name} one exact version. No lock file covers modules."),
                );
            }
            Some(_) => {}
        }
    }

    fn of_unit(&mut self, unit: &Rendered) {
        for block in &unit.dependencies {
            if block.mocks_allowed("apply") {
                self.add(
                    "TF041",
                    TERRAGRUNT,
                    format!(
                        "The mock outputs of {} could be applied. \
                     Leave apply out of mock_outputs_allowed_terraform_commands.",
                        block.label
                    ),
                );
            }
            if block.skips_outputs && block.mocks.is_some() {
                self.add(
                    "TF042",
                    TERRAGRUNT,
                    format!(
                        "With skip_outputs, {} always gives its mock outputs and never the real ones.",
                        block.label
                    ),
                );
            }
        }
        let is_pinned = |source: &str| {
            ["ref", "rev", "version"].iter().any(|name| parameter(source, name).is_some()) || has_oci_tag(source)
        };
        let needs_pin =
            |source: &str| is_repository(source) || source.starts_with("tfr:") || source.starts_with("oci:");
        if unit.source.as_deref().is_some_and(|source| needs_pin(source) && !is_pinned(source)) {
            self.add("TF043", TERRAGRUNT, "Give terraform.source a git ref, a version or a tag.");
        }
        if unit.backend.as_deref() == Some("local") {
            self.add(
                "TF044",
                TERRAGRUNT,
                "This unit keeps its state in a local file, which other machines do not have. Use a remote backend.",
            );
        }
    }
}
