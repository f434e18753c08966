//! Calling OpenTofu or Terraform on one folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use terragucci_core::decode_text;
use terragucci_model::schema;
use terragucci_pipeline::Repository;
use terragucci_pipeline::code::LOCK_FILE;
use terragucci_pipeline::paths::file_name;
use terragucci_pipeline::pins::{pin, version_file};
use terragucci_pipeline::settings::Settings;

use super::{Binaries, plugin_cache};
use crate::environment::variable;
use crate::stage::process::run;
use crate::stage::{Checkout, telemetry};
use crate::{Result, child, host};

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
        Self::named(&binaries.name, root, checkout, binaries, settings, repository)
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
        if name.contains('/') {
            let facts = schema::Binary { name: file_name(name).into(), ..schema::Binary::default() };
            return Ok(Self { program: checkout.path(root).join(name), facts, checkout });
        }
        let file = version_file(name)
            .and_then(|name| host::read_file(&checkout.path(root).join(name)).and_then(decode_text).ok());
        let module = repository.and_then(|repository| repository.modules.get(repository.code_folder(root)));
        // The releases in the config are those of the job's own binary.
        let versions = if name == binaries.name { &settings.versions[..] } else { &[] };
        let pin = pin(root, name, versions, file.as_deref(), module);
        let program = binaries.find(name, pin.as_ref())?;
        let (version, pin) = pin.map(|pin| (pin.version, pin.source)).unzip();
        let facts = schema::Binary { name: name.into(), version, pin, ..schema::Binary::default() };
        Ok(Self { program, facts, checkout })
    }

    /// `folder` is `root`, or an absolute path that stands in for it.
    pub fn command(&self, root: &str, folder: &Path) -> Command {
        let mut command = child::command(&self.program);
        command.current_dir(&self.checkout.top).arg(format!("-chdir={}", folder.display()));
        telemetry::withhold_exporter(&mut command);
        self.checkout.set_variables(&mut command, root);
        command
    }

    /// Runs `init`. The settings in `backend` overrule those in the code.
    pub fn init(&self, root: &str, folder: &Path, may_need_providers: bool, backend: &[(&str, String)]) -> Result<()> {
        let mut command = self.command(root, folder);
        let absolute = self.checkout.path(&folder.to_string_lossy());
        let data = variable("TF_DATA_DIR").filter(|data| Path::new(data).is_relative());
        for name in [data.as_deref().unwrap_or(".terraform"), LOCK_FILE] {
            self.checkout.leftovers.expect(absolute.join(name));
        }
        command.args(["init", "-input=false", "-no-color"]);
        command.args(backend.iter().map(|(name, value)| format!("-backend-config={name}={value}")));
        let _turn = if may_need_providers {
            plugin_cache::prepare(&mut command, &absolute)
        } else {
            // This `init` takes no lock on the cache, so it must not write there, as it would for a provider that only
            // the state names.

            command.env_remove("TF_PLUGIN_CACHE_DIR");
            None
        };
        run(&mut command).or_failure("init").map(drop)
    }
}
