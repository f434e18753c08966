//! What Terragrunt says about a `run --all`, beside the plans themselves.

use jiff::Timestamp;
use terragucci_model::json::Node;
use terragucci_model::schema::{RootTimings, TerragruntUnit, TimingSource};
use terragucci_model::text::{clipped, without_colour};

use crate::draft::Draft;
use crate::input::root_path;
use crate::redact::{Scrubber, without_snippets};

pub const STACK_FOLDER: &str = ".terragrunt-stack/";

/// The file of `--report-file`, as JSON or CSV.
pub struct RunReport {
    pub units: Vec<UnitRun>,
}

#[derive(Clone)]
pub struct UnitRun {
    pub name: String,
    pub result: String,
    cause: Option<String>,
    pub seconds: Option<f64>,
}

impl RunReport {
    pub fn from_json(document: Node<'_>) -> Option<Self> {
        Self::new(document.items().map(|item| UnitRun::new(|name| item.str_of(name).map(String::from))).collect())
    }

    pub fn from_csv(text: &str) -> Option<Self> {
        let mut reader = csv::Reader::from_reader(text.starts_with("Name,").then_some(text.as_bytes())?);
        let header = reader.headers().ok()?.clone();
        let unit = |row: csv::StringRecord| {
            UnitRun::new(|name| Some(row.get(header.iter().position(|column| column == name)?)?.to_owned()))
        };
        Self::new(reader.records().map(|row| unit(row.ok()?)).collect())
    }

    fn new(units: Option<Vec<UnitRun>>) -> Option<Self> {
        let mut units = units.filter(|units| !units.is_empty())?;
        units.retain(|unit| unit.result != "excluded");
        Some(Self { units })
    }
}

impl UnitRun {
    fn new(field: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let time = |name| field(name)?.parse::<Timestamp>().ok();
        let seconds = || Some((time("Ended")?.duration_since(time("Started")?).as_secs_f64() * 100.0).round() / 100.0);
        Some(Self {
            name: root_path(&field("Name")?),
            result: field("Result").filter(|_| field("Started").is_some())?,
            cause: field("Cause").filter(|cause| !cause.is_empty()),
            seconds: seconds(),
        })
    }

    pub fn plain_cause(&self) -> Option<String> {
        self.cause.as_deref().map(|cause| without_commands(&without_snippets(&without_colour(cause))))
    }

    /// Adds the unit's facts to its root, and fails the root unless the unit succeeded and left a plan.
    pub fn apply(&self, draft: &mut Draft, has_plan: bool, scrubber: &Scrubber) {
        draft.root.terragrunt = Some(TerragruntUnit {
            selection: "listed in Terragrunt's run report".into(),
            run_result: scrubber.scrub(&self.result).into_owned(),
            ..unit_at(&draft.root.path)
        });
        let timings = |seconds| RootTimings { seconds, source: Some(TimingSource::Terragrunt), ..Default::default() };
        draft.root.timings =
            draft.root.timings.take().or(self.seconds.filter(|_| self.result != "early exit").map(timings));

        let cause = self.plain_cause().map(|cause| clipped(&scrubber.scrub(&cause), 4000).into_owned());
        match (self.result.as_str(), cause) {
            ("succeeded", _) if has_plan => {}
            ("succeeded", _) => draft.fail("the unit ran, but its plan is not among the inputs\nhint: run Terragrunt with --json-out-dir, and give that folder too"),
            ("early exit", Some(cause)) => draft.fail(format!("not planned, because {cause} failed first")),
            ("early exit", None) => draft.fail("not planned, because Terragrunt stopped early"),
            (_, Some(cause)) if !cause.is_empty() => draft.fail(cause),
            _ => draft.fail("the unit failed; Terragrunt's log has the cause"),
        }
    }
}

/// The stack that a unit belongs to, derived from the unit's path.
pub fn unit_at(path: &str) -> TerragruntUnit {
    let generated_in = path.rfind(STACK_FOLDER).map(|at| root_path(&path[..at]));
    let parent = || path.rsplit_once('/').map_or(".", |(parent, _)| parent).to_owned();
    TerragruntUnit {
        stack_file: generated_in.as_ref().map(|stack| crate::input::joined(stack, "terragrunt.stack.hcl")),
        stack: generated_in.unwrap_or_else(parent),
        ..TerragruntUnit::default()
    }
}

/// An error without the lines that Terragrunt wraps it in. They quote the command line, which may hold `-var` secrets.
fn without_commands(cause: &str) -> String {
    let is_frame =
        |line: &str| line.is_empty() || line == "error occurred:" || line.starts_with("* Failed to execute ");
    cause.lines().map(str::trim).filter(|line| !is_frame(line)).collect::<Vec<_>>().join("\n")
}

/// Terragrunt's log, which is the only place that says that a unit was planned on mock outputs.
pub struct RunLog {
    /// Pairs of a unit's folder and the folder of the dependency whose outputs were mocked.
    pub mock_reads: Vec<(String, String)>,
}

impl RunLog {
    pub fn from_text(text: &str) -> Option<Self> {
        const WARNING: &str = " that has no outputs, but mock outputs provided";
        let read = |line: &str| {
            let line = without_colour(line.split_once(WARNING)?.0);
            let (upstream, unit) = line.split_once("Config ")?.1.split_once(" is a dependency of ")?;
            let folder = |file: &str| root_path(file.trim_end_matches("terragrunt.hcl"));
            Some((folder(unit), folder(upstream)))
        };
        // These markers appear only in the log of a `run --all`. The log of a single unit is treated as a plan's text
        // instead.
        let is_of_all = (text.contains("❯❯") && text.contains("Run Summary")) || text.contains("\n- Unit ");
        (is_of_all || text.contains(WARNING)).then(|| Self { mock_reads: text.lines().filter_map(read).collect() })
    }
}
