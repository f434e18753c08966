//! What each root is planned from, and whether an earlier report has a plan of exactly that.

mod files;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use terragucci_model::Error;
use terragucci_pipeline::gate::{Command, Comment, Record};
use terragucci_pipeline::reuse::{PlanInputs, given_inputs, unknown_in_code, variable_input};

use self::files::FileHashes;
use super::handover::{HandedRoot, Handover, PlanKey};
use super::tools::{Binary, Terragrunt};
use super::{Checkout, Recorder, RunContext};
use crate::run_directory::HANDOVER;
use crate::{Result, child, console, forge};

/// A program up to this size is a script, which its version does not describe.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

/// What a root is planned from, or why that cannot be known.
pub type Inputs = std::result::Result<PlanInputs, String>;

pub struct Reuse {
    /// By selected root, without its upstreams' outputs. They are taken before `init` or a plan writes any file.
    own_inputs: BTreeMap<String, Inputs>,
    pub earlier: Handover,
    record: Record,
    max_age: SignedDuration,
}

impl Reuse {
    /// `report` is the folder of an earlier report. If that is of no use, a warning says why and every root is planned.
    pub fn new(context: &RunContext, checkout: &Checkout, report: Option<&Path>, max_age: SignedDuration) -> Self {
        let opened = report.map(|report| open(report, context, checkout)).transpose();
        let warn = |error: &Error| console::warning(&format!("no plan is reused: {}", error.message()));
        let (earlier, record) = opened.inspect_err(warn).ok().flatten().unwrap_or_default();
        let mut files = FileHashes::new(checkout, context.repository.graph.roots.values().map(|node| &node.folder));
        let variables = Vec::from_iter(child::variables());
        let common = common_inputs(checkout, &variables);
        let inputs_of = |root: &String| {
            let mut inputs = given_inputs(common.clone(), &context.repository, root, &variables);
            inputs.add("what it follows", format!("{:?}", context.selection.roots[root].after));
            let known = add_files(&mut inputs, root, context, checkout, &mut files).map_err(String::from);
            let known =
                known.and_then(|()| add_binary(&mut inputs, root, context, checkout).map_err(|it| it.message().into()));
            (root.clone(), known.map(|()| inputs))
        };
        Self { own_inputs: context.selection.roots.keys().map(inputs_of).collect(), earlier, record, max_age }
    }

    pub fn own_inputs(&self, root: &str) -> Inputs {
        self.own_inputs[root].clone()
    }

    pub fn has_applies_on_record(&self) -> bool {
        self.record.is_in_use()
    }

    /// The earlier plan of a root, unless it is out of date. The error says why it is, and `None` is a new root.
    pub fn find<'a>(
        &self,
        root: &'a str,
        upstreams: impl IntoIterator<Item = &'a str>,
        inputs: &Inputs,
    ) -> Option<std::result::Result<&HandedRoot, String>> {
        let earlier = self.earlier.roots.get(root)?;
        let check = || {
            let (was, now) = (earlier.inputs.as_ref()?, inputs.as_ref()?);
            if let Some(input) = now.first_difference(was) {
                return Err(format!("{input} changed"));
            }
            let planned =
                self.time_if_recent(earlier).ok_or_else(|| format!("its plan is older than {:#}", self.max_age))?;
            match upstreams.into_iter().chain([root]).find(|root| self.record.may_have_applied_since(root, planned)) {
                Some(applied) if applied == root => Err("it has applied since".into()),
                Some(upstream) => Err(format!("{upstream} has applied since")),
                None => Ok(earlier),
            }
        };
        Some(check())
    }

    /// Whether only an upstream could still keep a root from being reused.
    pub fn is_likely(&self, root: &str) -> bool {
        let Some((earlier, Ok(now))) = self.earlier.roots.get(root).zip(self.own_inputs.get(root)) else {
            return false;
        };
        let is_current = |planned| !self.record.may_have_applied_since(root, planned);
        earlier.inputs.as_ref().is_ok_and(|was| now.first_not_in(was).is_none())
            && self.time_if_recent(earlier).is_some_and(is_current)
    }

    fn time_if_recent(&self, root: &HandedRoot) -> Option<Timestamp> {
        root.origin.planned.parse().ok().filter(|planned| Timestamp::now().duration_since(*planned) <= self.max_age)
    }
}

fn common_inputs(checkout: &Checkout, variables: &[(String, String)]) -> PlanInputs {
    let mut inputs = PlanInputs::default();
    inputs.add("the config", checkout.config.as_ref().and_then(|config| fs::read(config).ok()).unwrap_or_default());
    let read = |path: &str| {
        let path = checkout.top.join(path);
        fs::metadata(&path)
            .ok()
            .filter(|it| it.is_file() && it.len() <= MAX_SCRIPT_BYTES)
            .and_then(|_| fs::read(path).ok())
    };
    for (name, value) in variables {
        if let Some(input) = variable_input(name, value, read) {
            inputs.add(format!("the variable {name}"), input);
        }
    }
    inputs
}

/// When a comment last asked for new plans. Its job may have been unable to replace the report that later pushes reuse.
fn asked_afresh(context: &RunContext) -> Result<Option<Timestamp>> {
    let number = context.run.pull_request.as_ref().and_then(|number| number.parse().ok());
    let Some((number, forge)) = number.zip(forge::connect(context.forge).ok()) else { return Ok(None) };
    let asks = |comment: &Comment| matches!(Command::parse(&comment.body), Some(Ok(Command::Plan { .. })));
    Ok(forge.comments(number)?.into_iter().filter(asks).filter_map(|comment| comment.at).max())
}

fn open(report: &Path, context: &RunContext, checkout: &Checkout) -> Result<(Handover, Record)> {
    let earlier = Handover::read(&report.join(HANDOVER), &PlanKey::get()?)?;
    let (was, now) = (&earlier.run, &context.run);
    if (&was.project, &was.pull_request) != (&now.project, &now.pull_request) {
        return Err(Error::input("it is of another pull request or project").about(report.display()));
    }
    if asked_afresh(context)? >= Some(was.started.parse().unwrap_or(Timestamp::MIN)) {
        return Err(Error::input("a comment has since asked for new plans"));
    }
    // Outside git nothing applies, so there is no ledger.
    let record = Recorder::open(checkout, &context.scope).ok().map(|recorder| recorder.read()).transpose()?;
    Ok((earlier, record.unwrap_or_default()))
}

fn add_files(
    inputs: &mut PlanInputs,
    name: &str,
    context: &RunContext,
    checkout: &Checkout,
    files: &mut FileHashes<'_>,
) -> std::result::Result<(), &'static str> {
    let repository = &context.repository;
    if let Some(cause) = unknown_in_code(repository, name) {
        return Err(cause);
    }
    let node = &repository.graph.roots[name];
    inputs.add("a file in its folder", files.of_root(&node.folder, &node.not_its_own)?);
    let root = repository.plain.get(name);
    for path in node.sources.keys().chain(root.into_iter().flat_map(|root| &root.files)) {
        inputs.add(path, files.of_path(path)?);
    }
    if let Some(root) = root {
        inputs.add("its workspace", fs::read(checkout.data_folder(root).join("environment")).unwrap_or_default());
    }
    for root in node.upstreams().into_iter().filter(|it| repository.units.contains_key(*it)).chain([name]) {
        if let Some(file) = repository.state_file(root) {
            inputs.add(format!("the state of {root}"), files.of_path(file)?);
        }
    }
    Ok(())
}

fn add_binary(inputs: &mut PlanInputs, root: &str, context: &RunContext, checkout: &Checkout) -> Result<()> {
    let (repository, binaries) = (&context.repository, &context.binaries);
    let programs = match repository.units.get(root) {
        Some(unit) => {
            let (terragrunt, binary) =
                Terragrunt::for_unit(checkout, binaries, &repository.settings, unit, Some(repository))?;
            vec![("terragrunt".to_owned(), terragrunt.program), (binary.name, terragrunt.binary)]
        }
        None => {
            let binary = Binary::of(root, checkout, binaries, &repository.settings, Some(repository))?;
            vec![(binary.facts.name, binary.program)]
        }
    };
    for (name, program) in programs {
        let size = fs::metadata(&program).map_or(0, |file| file.len());
        inputs.add("the binary", format!("{name} {:?} {size}", binaries.version(&name, &program)));
        if size <= MAX_SCRIPT_BYTES {
            inputs.add("the binary", fs::read(program).unwrap_or_default());
        }
    }
    Ok(())
}
