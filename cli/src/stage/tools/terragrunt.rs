//! Calling Terragrunt on one unit, with [our wrapper](super::wrapper) in the place of the binary.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use terragucci_model::Error;
use terragucci_model::schema::{self, TerragruntBinary};
use terragucci_pipeline::Repository;
use terragucci_pipeline::code::LOCK_FILE;
use terragucci_pipeline::ephemeral::SUFFIX_VARIABLES;
use terragucci_pipeline::pins::Pin;
use terragucci_pipeline::settings::Settings;
use terragucci_pipeline::terragrunt::{Rendered, Unit};

use super::wrapper::{self, Orders};
use super::{Binaries, Binary};
use crate::console::io_error;
use crate::stage::process::{self, Ran, run};
use crate::stage::{Checkout, checkout, telemetry};
use crate::{Result, child};

pub struct Terragrunt<'a> {
    pub program: PathBuf,
    /// The real binary.
    pub binary: PathBuf,
    checkout: &'a Checkout,
    /// It runs with an empty suffix even in an ephemeral environment, and so sees the unit's real state.
    is_original: bool,
}

fn configured_pin(settings: &Settings) -> Option<Pin> {
    settings
        .terragrunt
        .version
        .clone()
        .map(|version| Pin { version, source: "terragucci.yml terragrunt.version".into() })
}

impl<'a> Terragrunt<'a> {
    /// For listing the units, which any release can do. A unit whose pinned release is missing then fails on its own.
    pub fn for_discovery(checkout: &'a Checkout, binaries: &Binaries, settings: &Settings) -> Result<Self> {
        let own = || binaries.find("terragrunt", None).map_err(|_| Error::io("terragrunt is not on PATH"));
        let program = binaries.find("terragrunt", configured_pin(settings).as_ref()).or_else(|_| own())?;
        let binary = Binary::of(".", checkout, binaries, settings, None)
            .map_or_else(|_| binaries.name.clone().into(), |binary| binary.program);
        Ok(Self { program, binary, checkout, is_original: false })
    }

    /// With the releases of Terragrunt and of the binary that the unit pins. Also returns what the report says of them.
    pub fn for_unit(
        checkout: &'a Checkout,
        binaries: &Binaries,
        settings: &Settings,
        unit: &Unit,
        repository: Option<&Repository>,
    ) -> Result<(Self, schema::Binary)> {
        let pin = unit.pin.clone().or_else(|| configured_pin(settings));
        let program = binaries.find("terragrunt", pin.as_ref())?;
        let Binary { program: binary, mut facts, .. } =
            match unit.rendered.as_ref().and_then(|rendered| rendered.binary.as_deref()) {
                Some(named) => Binary::named(named, &unit.path, checkout, binaries, settings, repository)?,
                None => Binary::of(&unit.path, checkout, binaries, settings, repository)?,
            };
        facts.terragrunt = Some(TerragruntBinary {
            version: binaries.version("terragrunt", &program).unwrap_or_else(|| "unknown".into()),
            pin: pin.map(|pin| pin.source),
            ..TerragruntBinary::default()
        });
        Ok((Self { program, binary, checkout, is_original: false }, facts))
    }

    pub fn for_original(self) -> Self {
        Self { is_original: true, ..self }
    }

    pub fn expect_leftovers(checkout: &Checkout, unit: &str) {
        for name in [".terragrunt-cache", ".terraform", LOCK_FILE] {
            checkout.leftovers.expect(checkout.path(unit).join(name));
        }
    }

    fn command(&self, top: &Path, arguments: &[&str], orders: Orders) -> Result<Command> {
        let mut command = child::command(&self.program);
        command.current_dir(top).args(arguments).env("TG_TF_PATH", self.wrapper()?);
        command.envs([
            ("TG_NON_INTERACTIVE", "true"),
            ("TG_NO_COLOR", "true"),
            ("TG_LOG_CUSTOM_FORMAT", "%msg"),
            ("TG_NO_TIPS", "true"),
        ]);
        // The wrapper knows an upstream by the folder that it is called in, and has to be asked for its outputs.
        command
            .env_remove("TG_DOWNLOAD_DIR")
            .env("TG_NO_DEPENDENCY_FETCH_OUTPUT_FROM_STATE", "true")
            .env_remove("TF_DATA_DIR");
        if let Some(suffix) = &self.checkout.ephemeral_suffix {
            command.envs(SUFFIX_VARIABLES.map(|name| (name, if self.is_original { "" } else { suffix })));
        }
        let orders = Orders { binary: self.binary.clone(), ..orders };
        command.env(wrapper::ORDERS, serde_json::to_string(&orders).map_err(|_| Error::input("a path is not UTF-8"))?);
        command.env("TERRAGUCCI_PROGRAM", std::env::current_exe().map_err(|error| io_error("terragucci", &error))?);
        command.envs(child::provider_tokens());
        telemetry::withhold_exporter(&mut command);
        Ok(command)
    }

    /// Writes the wrapper script. It has the binary's file name, since Terragrunt puts that name in its messages.
    fn wrapper(&self) -> Result<PathBuf> {
        let path = self.checkout.folder("wrapper").join(self.binary.file_name().unwrap_or_default());
        process::without_spawning(|| {
            if !path.exists() {
                checkout::write(&path, "#!/bin/sh\nexec \"$TERRAGUCCI_PROGRAM\" wrap -- \"$@\"\n")?;
                _ = fs::set_permissions(&path, fs::Permissions::from_mode(0o700));
            }
            Ok(path)
        })
    }

    pub fn generate_stacks(&self, top: &Path, skipped: &[&str]) -> Result<()> {
        let mut command = self.command(top, &["stack", "generate"], Orders::offline())?;
        command.args(skipped.iter().map(|folder| format!("--filter=!{{./{folder}}} | type=stack")));
        run(&mut command).or_failure("`terragrunt stack generate`").map(drop)
    }

    /// The units that `run --all` would run a command in, which leaves out those whose `exclude` block names it.
    pub fn find(&self, command: &str) -> Result<String> {
        let arguments =
            ["find", "--json", "--dependencies", "--include", "--reading", &format!("--queue-construct-as={command}")];
        Ok(run(&mut self.command(&self.checkout.top, &arguments, Orders::offline())?)
            .or_failure("`terragrunt find`")?
            .text())
    }

    /// Reads no state: every dependency has no outputs.
    pub fn render_offline(&self, top: &Path, unit: &str) -> Result<Rendered> {
        self.render(top, unit, Orders::offline())
    }

    pub fn render(&self, top: &Path, unit: &str, orders: Orders) -> Result<Rendered> {
        let mut command = self.command(top, &["render", "--json", &format!("--working-dir={unit}")], orders)?;
        let output = run(&mut command).or_failure("`terragrunt render`")?.text();
        Rendered::parse(&output, unit, &top.to_string_lossy())
            .ok_or_else(|| Error::input("`terragrunt render` printed no JSON"))
    }

    /// The caller adds Terragrunt's flags, `--` and the binary's arguments.
    pub fn run_command(&self, top: &Path, unit: &str, orders: Orders) -> Result<Command> {
        self.command(top, &["run", &format!("--working-dir={unit}")], orders)
    }

    pub fn run(&self, top: &Path, unit: &str, orders: Orders, arguments: &[&str]) -> Result<Ran> {
        run(self.run_command(top, unit, orders)?.arg("--").args(arguments)).or_failure(arguments[0])
    }
}
