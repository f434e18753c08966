//! Assigning input files to roots: each root has a plan, and may have its text, streams and a Terragrunt unit.

use std::collections::BTreeMap;

use foldhash::HashMap;
use terragucci_model::json::code_unit_order;
use terragucci_model::schema::MockRead;
use terragucci_model::text::{counted, listed};
use terragucci_model::{Error, ErrorKind, Result};

use super::scan::{Scanned, ScannedPlan};
use super::units;
use crate::detect::Content;
use crate::input::{Input, Origin, Unsupported, joined, root_path};
use crate::records::{RecordSelection, Records, Unreadable};
use crate::terraform::stream::Stream;
use crate::terraform::terragrunt::UnitRun;

/// Where a root's changes come from.
pub(super) enum ChangeSource {
    Plan(usize, ScannedPlan),
    Streams,
    /// The root is a host in [`Layout::records`].
    Records,
    /// It has no plan. Only Terragrunt's run report, or the host, knows of it.
    Missing,
    Failed(Error),
}

/// The inputs of one root, ready to be read.
pub(super) struct Job {
    pub path: String,
    pub source: ChangeSource,
    /// The input that it comes from, for messages.
    pub input: Option<usize>,
    pub text: Option<usize>,
    pub streams: Vec<Stream>,
    pub unit: Option<UnitRun>,
}

impl Job {
    pub fn new(path: String, source: ChangeSource, input: Option<usize>) -> Self {
        Self { path, source, input, text: None, streams: Vec::new(), unit: None }
    }
}

pub(super) struct Layout {
    /// Sorted by path.
    pub jobs: Vec<Job>,
    pub mock_reads: Vec<MockRead>,
    pub warnings: Vec<String>,
    /// Set when the inputs are records of runs, and not plans.
    pub records: Option<Box<dyn Records>>,
}

impl Layout {
    /// See [`super::Options::renamed`]. A host keeps the name that its runs give it. Returns the roots that it leaves out.
    pub fn rename(&mut self, renamed: &BTreeMap<String, Option<String>>) -> Result<Vec<String>> {
        let left_out = self.jobs.extract_if(.., |job| renamed.get(&job.path) == Some(&None));
        let left_out = left_out.map(|job| job.path).collect();
        for job in self.jobs.iter_mut().filter(|job| !matches!(job.source, ChangeSource::Records)) {
            if let Some(Some(path)) = renamed.get(&job.path) {
                job.path = root_path(path);
            }
        }
        self.jobs.sort_by(|a, b| code_unit_order(&a.path, &b.path));
        match self.jobs.windows(2).find(|pair| pair[0].path == pair[1].path) {
            Some(pair) => Err(Error::config(format!("two roots would have the name `{}`", pair[0].path))),
            None if self.jobs.is_empty() && !renamed.is_empty() => Err(Error::config("no root would be left")),
            None => Ok(left_out),
        }
    }

    pub fn has_apply(&self) -> bool {
        self.jobs.iter().any(|job| job.streams.iter().any(Stream::is_apply))
    }
}

struct Roots<'a> {
    inputs: &'a [Input],
    jobs: BTreeMap<String, Job>,
    /// The roots that have a plan, by the folder of their file.
    plans_in: HashMap<&'a str, Vec<String>>,
    records: Option<Box<dyn Records>>,
    /// The files that `records` came from.
    record_inputs: Vec<&'a Input>,
    warnings: Vec<String>,
}

pub(super) fn lay_out(inputs: &[Input], scanned: Vec<Scanned>, selection: &RecordSelection<'_>) -> Result<Layout> {
    let expected = selection.expected;
    let mut roots = Roots {
        inputs,
        jobs: BTreeMap::new(),
        plans_in: HashMap::default(),
        records: None,
        record_inputs: Vec::new(),
        warnings: Vec::new(),
    };
    let mut streams = Vec::new();
    let mut others = Vec::new();
    let mut reports = Vec::new();
    let mut logs = Vec::new();

    // Sorted by name, so that the order in which inputs are given cannot change the report.
    let mut scanned: Vec<_> = scanned.into_iter().enumerate().collect();
    scanned.sort_by_key(|(at, _)| (&inputs[*at].root, &inputs[*at].label));
    for (at, content) in scanned {
        match content {
            Ok(Content::Unsupported(unsupported)) => others.push((at, Ok(unsupported))),
            _ if inputs[at].origin == Origin::Beside => {}
            Ok(Content::Plans(plans)) => roots.add_plans(at, plans)?,
            Ok(Content::Streams(found)) => streams.push((at, found)),
            Ok(Content::RunReport(report)) => reports.push((&inputs[at], report)),
            Ok(Content::RunLog(log)) => logs.push((&inputs[at], log)),
            Ok(Content::Records(records)) => roots.add_records(at, records)?,
            Err(error) => others.push((at, Err(error))),
        }
    }
    for (at, found) in streams {
        roots.add_streams(at, found)?;
    }
    roots.select_records(selection)?;
    for (at, other) in others {
        roots.add_other(at, other)?;
    }

    let Roots { mut jobs, mut warnings, records, .. } = roots;
    units::add_units(&mut jobs, reports);
    if expected.is_empty()
        && jobs.values().all(|job| matches!(job.source, ChangeSource::Failed(_)) && job.unit.is_none())
    {
        return Err(no_input(jobs));
    }
    add_expected(&mut jobs, expected, records.as_deref(), &mut warnings);
    let mock_reads = units::mock_reads(&jobs, &logs);
    let mut layout = Layout { jobs: jobs.into_values().collect(), mock_reads, warnings, records };
    layout.jobs.sort_by(|a, b| code_unit_order(&a.path, &b.path));
    if layout.has_apply() {
        let was_applied =
            |job: &&Job| matches!(job.source, ChangeSource::Failed(_)) || job.streams.iter().any(Stream::is_apply);
        let only_planned: Vec<_> = layout.jobs.iter().filter(|job| !was_applied(job)).map(|job| &job.path).collect();
        if !only_planned.is_empty() {
            let names = listed(only_planned.iter(), 5);
            layout.warnings.push(format!("this is a report on an apply, but these roots have only a plan: {names}"));
        }
    }
    Ok(layout)
}

impl Roots<'_> {
    fn insert(&mut self, mut job: Job) -> Result<String> {
        let input = |job: &Job| job.input.map(|at| &self.inputs[at]);
        if let Some((first, second)) = self.jobs.get(&job.path).and_then(input).zip(input(&job)) {
            // In one folder, `prod.json` and `prod.json.gz` are told apart by their whole names.
            let whole_name = joined(&second.folder, &second.file_name);
            let is_sibling =
                first.origin == Origin::Found && first.file_name != second.file_name && !second.is_generic();
            if !is_sibling || self.jobs.contains_key(&whole_name) {
                return Err(duplicate(&job.path, first, second));
            }
            job.path = whole_name;
        }
        let path = job.path.clone();
        self.jobs.insert(path.clone(), job);
        Ok(path)
    }

    /// Root paths for the `count` runs in one file. If there are several, they are numbered, with a warning.
    fn numbered(&mut self, input: &Input, count: usize, noun: &str) -> Vec<String> {
        if count == 1 {
            return vec![input.root.clone()];
        }
        let width = count.to_string().len();
        let paths: Vec<_> = (1..=count).map(|number| joined(&input.root, &format!("plan-{number:0width$}"))).collect();
        self.warnings.push(format!(
            "{} holds {}, and the names of their roots are not known: they are numbered in order, from {}. To keep \
             the names, give one file for each root, as Terragrunt's --json-out-dir writes them",
            input.label,
            counted(count, noun),
            paths[0],
        ));
        paths
    }

    fn add_plans(&mut self, at: usize, plans: Vec<Result<ScannedPlan>>) -> Result<()> {
        let input = &self.inputs[at];
        for (path, plan) in self.numbered(input, plans.len(), "plan").into_iter().zip(plans) {
            let source = plan.map_or_else(
                |error| ChangeSource::Failed(error.about(&input.label)),
                |plan| ChangeSource::Plan(at, plan),
            );
            let path = self.insert(Job::new(path, source, Some(at)))?;
            self.plans_in.entry(&input.folder).or_default().push(path);
        }
        Ok(())
    }

    fn add_records(&mut self, at: usize, new: Box<dyn Records>) -> Result<()> {
        let input = &self.inputs[at];
        match &mut self.records {
            None => self.records = Some(new),
            Some(known) => known
                .append(new)
                .map_err(|new| mixed_formats((self.record_inputs[0], known.noun()), (input, new.noun())))?,
        }
        self.record_inputs.push(input);
        Ok(())
    }

    fn select_records(&mut self, selection: &RecordSelection<'_>) -> Result<()> {
        let Some(records) = &mut self.records else {
            if selection.since.is_some() {
                self.warnings.push("--since applies only to Puppet runs, and there are none".into());
            }
            return Ok(());
        };
        if let Some(plan) = self.jobs.values().find_map(|job| job.input) {
            return Err(mixed_formats((self.record_inputs[0], records.noun()), (&self.inputs[plan], "a plan")));
        }
        for name in records.select(selection, &mut self.warnings)? {
            self.jobs.insert(name.clone(), Job::new(name, ChangeSource::Records, None));
        }
        Ok(())
    }

    /// The root that a stream or a text belongs to: the one of its own name, or else the only plan in its folder, if
    /// one of the two has a generic name.
    fn owner(&self, input: &Input) -> Option<String> {
        if self.jobs.contains_key(&input.root) {
            return Some(input.root.clone());
        }
        let [only] = &self.plans_in.get(input.folder.as_str())?[..] else { return None };
        (input.is_generic() || *only == input.folder).then(|| only.clone())
    }

    fn add_streams(&mut self, at: usize, streams: Vec<Stream>) -> Result<()> {
        let input = &self.inputs[at];
        let fits = |known: &[Stream], new: &[Stream]| {
            let applies = known.iter().chain(new).filter(|stream| stream.is_apply()).count();
            applies <= 1 && known.len() + new.len() - applies <= 1
        };
        if let Some(job) = self.owner(input).and_then(|path| self.jobs.get_mut(&path))
            && fits(&job.streams, &streams)
        {
            job.streams.extend(streams);
            job.streams.sort_by_key(Stream::is_apply);
            return Ok(());
        }
        let runs = if fits(&[], &streams) { vec![streams] } else { streams.into_iter().map(|one| vec![one]).collect() };
        for (path, streams) in self.numbered(input, runs.len(), "run").into_iter().zip(runs) {
            self.insert(Job { streams, ..Job::new(path, ChangeSource::Streams, Some(at)) })?;
        }
        Ok(())
    }

    /// Handles a file that is not a plan. It may be a plan's text, a by-product next to a plan, a failed root, or
    /// unrelated.
    fn add_other(&mut self, at: usize, other: Result<Unsupported>) -> Result<()> {
        let input = &self.inputs[at];
        let is_json = input.has_extension("json") && input.origin != Origin::Beside;
        let has_sibling = self.plans_in.contains_key(input.folder.as_str());
        let owner = self.owner(input).filter(|owner| *owner == input.root || input.is_generic());
        let job = owner.and_then(|path| self.jobs.get_mut(&path));
        match (&other, job) {
            (Ok(Unsupported::PlanText | Unsupported::Other), Some(job)) if !is_json => {
                let is_text = input.has_extension("txt") || input.origin == Origin::Beside;
                if is_text {
                    job.text = Some(at);
                }
                return Ok(());
            }
            (_, Some(job))
                if input.origin != Origin::Given && (!is_json || matches!(job.source, ChangeSource::Failed(_))) =>
            {
                if let Err(error) = other {
                    self.warnings.push(format!("{}: {}", input.label, error.message()));
                }
                return Ok(());
            }
            (Ok(Unsupported::SavedPlan), None) if input.origin == Origin::Found && has_sibling => return Ok(()),
            _ => {}
        }
        let error = match other {
            Ok(unsupported) if input.was_meant_as_plan(&unsupported) => unsupported.error(),
            Ok(unsupported @ (Unsupported::State | Unsupported::Validation | Unsupported::BrokenJson(_)))
                if input.origin == Origin::Found =>
            {
                self.warnings.push(format!("passed over {}: {}", input.label, unsupported.error().message()));
                return Ok(());
            }
            Ok(_) => return Ok(()),
            Err(error) => error,
        };
        if let Some(records) = &mut self.records {
            match records.unreadable(input, error.about(&input.label), &self.record_inputs) {
                Unreadable::OwnRoot(error) => {
                    _ = self.insert(Job::new(input.root.clone(), ChangeSource::Failed(error), Some(at)))?
                }
                Unreadable::Fails(root, error) => {
                    _ = self.jobs.insert(root.clone(), Job::new(root, ChangeSource::Failed(error), Some(at)))
                }
                Unreadable::PassedOver(warning) => self.warnings.push(warning),
            }
            return Ok(());
        }
        let source = ChangeSource::Failed(error.about(&input.label));
        match self.jobs.get_mut(&input.root) {
            // A plan that failed leaves an empty file, and its stream says why.
            Some(job) if job.streams.iter().any(Stream::has_error) => {}
            // The root has a stream but its plan is broken. It fails, instead of silently being reported without
            // values.
            Some(job) if matches!(job.source, ChangeSource::Streams) => job.source = source,
            _ => _ = self.insert(Job::new(input.root.clone(), source, Some(at)))?,
        }
        Ok(())
    }
}

fn duplicate(path: &str, first: &Input, second: &Input) -> Error {
    Error::new(
        ErrorKind::DuplicateRoot,
        format!("{} and {} both stand for the root `{path}`", first.label, second.label),
    )
    .with_hint("leave one out, or give each a name of its own with NAME=FILE or NAME=FOLDER")
}

/// The error for inputs of two formats. Each argument is a file and a noun for what it holds.
fn mixed_formats(first: (&Input, &str), second: (&Input, &str)) -> Error {
    let [first, second] = [first, second].map(|(input, noun)| format!("{} is {noun}", input.label));
    Error::new(ErrorKind::Input, format!("{first} and {second}, and one report cannot hold both"))
        .with_hint("make one report for each kind")
}

fn no_input(jobs: BTreeMap<String, Job>) -> Error {
    let errors: Vec<_> = jobs
        .into_values()
        .filter_map(|job| if let ChangeSource::Failed(error) = job.source { Some(error) } else { None })
        .collect();
    let Some(first) = errors.first() else {
        return Error::new(ErrorKind::NoInput, "no plan was found in the inputs, nor any Puppet run").with_hint(
            "write one for each root with `terraform show -json tfplan > plan.json` (or the same with `tofu`)",
        );
    };
    let mut causes: Vec<_> = errors.iter().take(20).map(Error::message).collect();
    let more = format!("and {} more", errors.len().saturating_sub(20));
    if errors.len() > 20 {
        causes.push(&more);
    }
    if errors.len() > 1 {
        causes.insert(0, "no input could be read");
    }
    let error = Error::new(
        if errors.len() == 1 && first.kind() != ErrorKind::Input { first.kind() } else { ErrorKind::NoInput },
        causes.join("\n  "),
    );
    match first.hint() {
        Some(hint) => error.with_hint(hint),
        None => error,
    }
}

fn add_expected(
    jobs: &mut BTreeMap<String, Job>,
    expected: &[String],
    records: Option<&dyn Records>,
    warnings: &mut Vec<String>,
) {
    let wanted: foldhash::HashSet<_> = expected.iter().collect();
    let unexpected: Vec<_> = jobs.keys().filter(|path| !wanted.is_empty() && !wanted.contains(path)).collect();
    if !unexpected.is_empty() {
        warnings.push(format!("these are reported, but were not expected: {}", listed(unexpected.iter(), 5)));
    }
    let missing = |path: &str| match records {
        Some(records) => records.missing(path),
        None => Error::new(ErrorKind::Input, "this root was expected, but no input stands for it")
            .with_hint("check that its job ran to the end, and that its plan was copied here under this path"),
    };
    for path in expected {
        jobs.entry(path.clone()).or_insert_with(|| Job::new(path.clone(), ChangeSource::Failed(missing(path)), None));
    }
}
