//! What Terragrunt runs in the place of the binary.
//!
//! It answers for an upstream's outputs, takes its turn at the plugin cache, and turns the saved plan into JSON and
//! text while the unit's folder and variables are at hand. All else goes to the real binary.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};
use signal_hook::consts::SIGINT;

use terragucci_pipeline::layout::{variable_flags_in, variable_flags_of};

use super::binary::PLAN_FLAGS;
use super::plugin_cache;
use crate::console;

/// The variable that holds the [`Orders`].
pub const ORDERS: &str = "TERRAGUCCI_WRAPPER";

/// In the plan's folder: what its apply printed, and the folder that the plan ran in.
pub const APPLY_STREAM: &str = "apply.jsonl";
pub const WORKING_FOLDER: &str = "working-folder";
const VARIABLE_FLAGS: &str = "variable-flags.json";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Orders {
    pub binary: PathBuf,
    /// Touch no state, and say that there are no outputs.
    pub is_offline: bool,
    pub answers: Vec<Answer>,
    /// Where `tfplan` is saved, and `plan.json` and `plan.txt` are wanted.
    pub plan_folder: Option<PathBuf>,
    /// Give the apply the plan's variables. Terragrunt leaves them out for a saved plan.
    pub repeats_variables: bool,
    pub running_providers: super::Attachments,
}

/// What to say when asked for the outputs of one upstream.
#[derive(Clone, Serialize, Deserialize)]
pub struct Answer {
    pub unit: PathBuf,
    /// If it does not exist, the real binary is asked and its answer is kept here.
    pub file: PathBuf,
    /// Made when the answer is given.
    pub receipt: PathBuf,
}

impl Orders {
    pub fn offline() -> Self {
        Self { is_offline: true, ..Self::default() }
    }
}

pub fn run(arguments: &[OsString]) -> ExitCode {
    let orders = std::env::var(ORDERS).ok().and_then(|orders| serde_json::from_str::<Orders>(&orders).ok());
    let ended =
        orders.ok_or_else(|| io::Error::other("only a stage calls this")).and_then(|orders| follow(&orders, arguments));
    let status = ended.inspect_err(|error| console::error(&console::io_error("the binary", error)));
    status.map_or(1, |status| status.code().unwrap_or(1) as u8).into()
}

fn follow(orders: &Orders, arguments: &[OsString]) -> io::Result<ExitStatus> {
    // The binary gets the interrupt too, and must be waited for.
    signal_hook::flag::register(SIGINT, Arc::new(AtomicBool::new(false)))?;
    let here = std::env::current_dir()?;
    let answer = orders
        .answers
        .iter()
        .find(|answer| here == answer.unit || here.starts_with(answer.unit.join(".terragrunt-cache")));
    let is_answered = answer.is_some_and(|answer| answer.file.exists());
    let mut real = Command::new(&orders.binary);
    real.args(arguments);
    let verb = arguments.first().and_then(|verb| verb.to_str()).unwrap_or_default();
    if !matches!(verb, "plan" | "apply") {
        real.env_remove("OTEL_TRACES_EXPORTER");
    }
    match (verb, answer, &orders.plan_folder) {
        ("init", ..) if orders.is_offline || is_answered => Ok(ExitStatus::default()),
        ("init", ..) => {
            let _turn = plugin_cache::prepare(&mut real, &here);
            real.status()
        }
        ("output", ..) if orders.is_offline => io::stdout().write_all(b"{}\n").map(|()| ExitStatus::default()),
        ("output", Some(answer), _) if arguments.iter().any(|argument| argument == "-json") => give(answer, &mut real),
        ("plan", _, Some(folder)) => {
            let status = real.status()?;
            fs::write(folder.join(WORKING_FOLDER), here.as_os_str().as_encoded_bytes())?;
            let mut flags = variable_flags_of(&std::env::var(PLAN_FLAGS).unwrap_or_default());
            flags.extend(variable_flags_in(arguments.iter().map(|word| word.to_string_lossy().into())));
            fs::write(folder.join(VARIABLE_FLAGS), serde_json::to_vec(&flags)?)?;
            for (flag, name) in [("-json", "plan.json"), ("-no-color", "plan.txt")]
                .into_iter()
                .filter(|_| folder.join("tfplan").exists())
            {
                show(orders, &here, flag, folder, name)?;
            }
            Ok(status)
        }
        ("apply", _, Some(folder)) => {
            let flags: Vec<String> = serde_json::from_slice(&fs::read(folder.join(VARIABLE_FLAGS))?)?;
            let mut real = Command::new(&orders.binary);
            real.arg(verb).args(flags.iter().filter(|_| orders.repeats_variables)).args(&arguments[1..]);
            // A retry of Terragrunt's would meet a stale plan, and must not replace the record of what was done.
            Err(real.stdout(File::create_new(folder.join(APPLY_STREAM))?).exec())
        }
        _ => Err(real.exec()),
    }
}

fn give(answer: &Answer, real: &mut Command) -> io::Result<ExitStatus> {
    if !answer.file.exists() {
        let mut file = tempfile::NamedTempFile::new_in(answer.file.parent().unwrap_or(&answer.file))?;
        let output = real.stderr(Stdio::inherit()).output()?;
        if !output.status.success() {
            return Ok(output.status);
        }
        file.write_all(&output.stdout)?;
        file.persist(&answer.file)?;
    }
    io::stdout().write_all(&fs::read(&answer.file)?)?;
    fs::write(&answer.receipt, "").map(|()| ExitStatus::default())
}

fn show(orders: &Orders, code: &Path, flag: &str, folder: &Path, name: &str) -> io::Result<()> {
    let command = || {
        let mut command = Command::new(&orders.binary);
        command.args(["show", flag]).arg(folder.join("tfplan")).env_remove("OTEL_TRACES_EXPORTER");
        command
    };
    let is_shown =
        |command: &mut Command| io::Result::Ok(command.stdout(File::create(folder.join(name))?).status()?.success());
    let mut attached = command();
    let is_attached = orders.running_providers.give(&mut attached, code);
    if (is_attached && is_shown(attached.stderr(Stdio::null()))?) || is_shown(&mut command())? {
        Ok(())
    } else {
        fs::remove_file(folder.join(name))
    }
}
