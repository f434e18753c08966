//! Calling OpenTofu or Terraform on one folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use terragucci_core::decode_text;
use terragucci_model::schema;
use terragucci_pipeline::Repository;
use terragucci_pipeline::code::LOCK_FILE;
use terragucci_pipeline::graph::Node;
use terragucci_pipeline::layout::{PlainRoot, variable_flags_of};
use terragucci_pipeline::paths::{ancestors, file_name, resolved};
use terragucci_pipeline::pins::{pin, version_file};
use terragucci_pipeline::settings::Settings;
use terragucci_store::keys::fingerprint;

use super::{Binaries, plugin_cache};
use crate::environment::variable;
use crate::stage::checkout::write;
use crate::stage::process::{locked, run};
use crate::stage::{Checkout, telemetry};
use crate::{Result, child};

/// In a data folder, the file that says where each module is.
pub const MODULE_MANIFEST: &str = "modules/modules.json";

/// The variable with more flags for `plan`.
pub const PLAN_FLAGS: &str = "TF_CLI_ARGS_plan";

pub struct Binary<'a> {
    pub program: PathBuf,
    /// What the report says of it.
    pub facts: schema::Binary,
    checkout: &'a Checkout,
}

impl<'a> Binary<'a> {
    /// The release that `root` pins, else the job's own.
    pub fn of(
        root: &str,
        checkout: &'a Checkout,
        binaries: &Binaries,
        settings: &Settings,
        repository: Option<&Repository>,
    ) -> Result<Self> {
        let setup = repository.and_then(|it| it.plain.get(root)).map(|root| &root.setup);
        // A release in `atlantis.yaml` is one of Terraform, unless the config says otherwise.
        let of_release =
            setup.and_then(|it| it.release.as_ref()).filter(|_| !binaries.is_chosen).map(|(name, _)| *name);
        let name = setup.and_then(|it| it.distribution).or(of_release).unwrap_or(&binaries.name);
        Self::named(name, root, checkout, binaries, settings, repository)
    }

    /// As [`Self::of`], for a root that names its program. Another would rewrite its state in that one's own way.
    pub fn named(
        name: &str,
        root: &str,
        checkout: &'a Checkout,
        binaries: &Binaries,
        settings: &Settings,
        repository: Option<&Repository>,
    ) -> Result<Self> {
        let folder = repository.map_or(root, |repository| repository.folder(root));
        if name.contains('/') {
            let facts = schema::Binary { name: file_name(name).into(), ..schema::Binary::default() };
            return Ok(Self { program: checkout.path(folder).join(name), facts, checkout });
        }
        let file_in = |folder: &str| decode_text(checkout.read(&resolved(folder, version_file(name)?)).ok()?).ok();
        let file = file_in(folder);
        let module = repository.and_then(|repository| repository.modules.get(repository.code_folder(root)));
        // The releases in the config are those of the job's own binary.
        let versions = if name == binaries.name { &settings.versions[..] } else { &[] };
        let pin = pin(
            root,
            name,
            versions,
            file.as_deref(),
            module,
            repository.and_then(|it| it.plain.get(root)?.setup.release.as_ref()),
        );
        // Version managers take the nearest such file, up to the top.
        let pin = pin.or_else(|| {
            terragucci_pipeline::pins::pin(root, name, &[], ancestors(folder).find_map(file_in).as_deref(), None, None)
        });
        let program = binaries.find(name, pin.as_ref())?;
        let (version, pin) = pin.map(|pin| (pin.version, pin.source)).unzip();
        let facts = schema::Binary { name: name.into(), version, pin, ..schema::Binary::default() };
        Ok(Self { program, facts, checkout })
    }

    /// `folder` is the root's own, or an absolute path that stands in for it.
    pub fn command(&self, root: &PlainRoot, folder: &Path) -> Command {
        let mut command = child::command(&self.program);
        if root.starts_in_folder() {
            command
                .current_dir(self.checkout.path(&root.folder))
                .arg(format!("-chdir={}", self.checkout.top.join(folder).display()));
        } else {
            command.current_dir(&self.checkout.top).arg(format!("-chdir={}", folder.display()));
        }
        command.envs(child::provider_tokens());
        telemetry::withhold_exporter(&mut command);
        self.checkout.set_variables(&mut command, Some(root));
        command
    }

    /// The flags that give a root its variables.
    pub fn variable_flags(&self, root: &PlainRoot) -> Vec<String> {
        let files = root.setup.var_files.iter().map(|file| format!("-var-file={}", self.checkout.path(file).display()));
        files.chain(root.setup.vars.iter().map(|(name, value)| format!("-var={name}={value}"))).collect()
    }

    /// `apply`, with the variables that the plan had.
    pub fn apply_with_variables(&self, root: &PlainRoot) -> Command {
        let own = root.setup.env.iter().rfind(|(name, _)| name == PLAN_FLAGS).map(|(_, flags)| flags.clone());
        let of_job = variable_flags_of(&own.or_else(|| variable(PLAN_FLAGS)).unwrap_or_default());
        let mut command = self.command(root, Path::new(&root.folder));
        command.arg("apply").args(of_job).args(self.variable_flags(root));
        command
    }

    /// A command other than `init` and `plan`. Older releases refuse variables there, so only a root that needs them gets them.
    pub fn subcommand(&self, root: &PlainRoot, folder: &Path, verb: &[&str]) -> Command {
        let mut command = self.command(root, folder);
        command.args(verb);
        if root.needs_variables_early && (self.facts.name != "terraform" || !["workspace", "apply"].contains(&verb[0]))
        {
            command.args(self.variable_flags(root));
        }
        command
    }

    /// After `init`: the workspaces other than the default one.
    pub fn named_workspaces(&self, root: &PlainRoot) -> Result<Vec<String>> {
        let mut command =
            self.subcommand(&root.in_default_workspace(), Path::new(&root.folder), &["workspace", "list"]);
        let listing = run(&mut command).or_failure("workspace list")?.text();
        // Warnings and the remark on TF_WORKSPACE have spaces in them, which a workspace's name cannot.
        let names = listing.lines().filter_map(|line| line.strip_prefix("* ").or(line.strip_prefix("  ")));
        Ok(names.filter(|name| !["", "default"].contains(name) && !name.contains(' ')).map(String::from).collect())
    }

    /// Runs `init`. `node` is `None` where the root's code is not known. The settings in `backend` overrule its own.
    pub fn init(&self, root: &PlainRoot, node: Option<&Node>, backend: &[(&str, String)]) -> Result<()> {
        let checkout = self.checkout;
        let folder = Path::new(&root.folder);
        let usual = checkout.usual_data_folder(&root.folder);
        let turn = checkout.turn_in(&root.folder);
        let _turn = locked(&turn);
        checkout.leftovers.expect(usual.clone());
        checkout.leftovers.expect(checkout.path(&root.folder).join(LOCK_FILE));
        if root.setup.variant.is_some() && node.is_some_and(|node| node.calls_remote_modules) {
            self.share_modules(root, &usual);
        }
        let files = root.setup.backend_files.iter().map(|file| checkout.path(file).display().to_string());
        let values = root.setup.backend_values.iter().map(|(name, value)| format!("{name}={value}"));
        let settings = files.chain(values).chain(backend.iter().map(|(name, value)| format!("{name}={value}")));
        let settings = Vec::from_iter(settings.map(|setting| format!("-backend-config={setting}")));
        let init_in = |folder: &Path| {
            let mut command = self.command(root, folder);
            command.args(["init", "-input=false", "-no-color"]).args(&settings);
            // `init` refuses a workspace that does not exist yet, though a plan in it works.
            if root.setup.workspace.is_some() && !root.is_hosted() {
                command.env("TF_WORKSPACE", "default");
            }
            command
        };
        let mut command = init_in(folder);
        command.args(self.variable_flags(root));
        checkout.leftovers.expect(usual.join("terraform.tfstate"));
        match root.backend_alone.as_ref().filter(|_| root.local_state().is_some()) {
            // A first `init` beside local workspaces asks whether to migrate them, even onto themselves. So the backend
            // is recorded from a folder that has none.
            Some(code) if checkout.path(&root.folder).join("terraform.tfstate.d").exists() => {
                let apart = checkout.folder(format!("backends/{}", fingerprint(root.name.as_bytes())));
                write(&apart.join("backend.tf"), code)?;
                let mut record = init_in(&apart);
                // Without the variable, it would undo a `workspace select` whose workspace is not in that folder.
                run(record
                    .arg("-reconfigure")
                    .env("TF_DATA_DIR", checkout.data_folder(root))
                    .env("TF_WORKSPACE", "default"));
            }
            // The folder may have been set up by hand for another backend.
            _ if !settings.is_empty() => _ = command.arg("-reconfigure"),
            _ => {}
        }
        let _cache = if node.is_none_or(|node| node.may_need_providers) {
            plugin_cache::prepare(&mut command, &checkout.path(&root.folder))
        } else {
            // This `init` takes no lock on the cache, so it must not write there, as it would for a provider that only
            // the state names.
            command.env_remove("TF_PLUGIN_CACHE_DIR");
            None
        };
        run(&mut command).or_failure("init").map(drop)
    }

    /// Fetches a root's modules into the `usual` data folder, and points its own at them. `path.module` of a fetched
    /// module is in plans and states, so it must be what a run by hand gives. If this fails, `init` says why.
    fn share_modules(&self, root: &PlainRoot, usual: &Path) {
        let own = self.checkout.data_folder(root).join(MODULE_MANIFEST);
        let mut command = self.subcommand(root, Path::new(&root.folder), &["get", "-no-color"]);
        command.env("TF_DATA_DIR", usual.strip_prefix(self.checkout.path(&root.folder)).unwrap_or(usual));
        if run(&mut command).is_ok() {
            _ = own.parent().map(fs::create_dir_all);
            _ = fs::copy(usual.join(MODULE_MANIFEST), own);
        }
    }
}
