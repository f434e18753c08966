//! What running the binary on one root gave.

use terragucci_core::detect::last_stream;
use terragucci_core::draft::Draft;
use terragucci_core::redact::Scrubber;
use terragucci_core::terraform::stream::{Stream, add_own_runs};
use terragucci_model::schema::{
    Action, Binary, Change, HighlightReason, Read, RecordVersions, Resource, RootTimings, State, StepRun,
    TerragruntUnit, TimingSource,
};
use terragucci_model::text::clipped;

use super::Repository;
use crate::PlanFacts;
use crate::telemetry::{Span, add_spans};

/// Its texts are not yet redacted.
#[derive(Default)]
pub struct Attempt {
    pub path: String,
    /// The host's inputs that hold the plan's JSON and its text.
    pub plan: Option<usize>,
    pub text: Option<usize>,
    pub facts: Option<PlanFacts>,
    pub stream: Option<UiStream>,
    pub error: Option<String>,
    pub binary: Option<Binary>,
    pub terragrunt: Option<TerragruntUnit>,
    pub steps: Vec<StepRun>,
    pub reads: Vec<Read>,
    /// Of all its commands, without the wait between plan and apply; and of the plan alone.
    pub seconds: f64,
    pub plan_seconds: Option<f64>,
    pub spans: Vec<Span>,
    /// Set once its wave is cleared to apply, if it has anything to do.
    pub apply: Option<Apply>,
    /// Set after its wave has applied, unless it failed.
    pub state: Option<State>,
}

/// What applying a saved plan gave.
#[derive(Default)]
pub struct Apply {
    /// Empty if the binary never ran.
    pub stream: UiStream,
    pub seconds: Option<f64>,
    /// For a live root, by address.
    pub records: Vec<(String, RecordVersions)>,
}

/// What `plan -json` or `apply -json` printed.
#[derive(Default)]
pub struct UiStream(pub(super) Stream);

impl UiStream {
    /// Of several runs, the last.
    pub fn of(output: Vec<u8>) -> Option<Self> {
        last_stream(output).map(Self)
    }

    /// Whether an apply ran to its end.
    pub fn has_applied(&self) -> bool {
        self.0.has_applied()
    }

    /// What went wrong first, in a line.
    pub fn first_error(&self) -> Option<&str> {
        self.0.first_error()
    }
}

impl Attempt {
    pub fn has_failed(&self) -> bool {
        let mut streams = self.stream.iter().chain(self.apply.as_ref().map(|apply| &apply.stream));
        self.error.is_some() || streams.any(|stream| stream.first_error().is_some())
    }

    pub(super) fn add_to(&self, draft: &mut Draft, repository: &Repository, scrubber: &Scrubber) {
        let shown = |text: &str| clipped(&scrubber.scrub(text), 8000).into_owned();
        if self.has_failed() {
            // Our own cause says more than that the plan is marked as errored.
            draft.root.error = None;
        }
        let applied = self.apply.as_ref().map(|apply| &apply.stream.0);
        add_own_runs(draft, self.stream.as_ref().map(|stream| &stream.0), applied, scrubber);
        self.error.iter().for_each(|error| draft.fail(shown(error)));

        if repository.copy.is_some() && draft.root.changes.iter().any(|change| change.importing.is_some()) {
            draft.fail("a copy must not import, since its destroy would take the real object with it");
        }

        let root = &mut draft.root;
        let records: foldhash::HashMap<_, _> =
            self.apply.iter().flat_map(|it| &it.records).map(|(address, it)| (shown(address), it)).collect();
        for change in root.applied_changes.iter_mut().flatten() {
            let error = |it: &RecordVersions| it.error.as_ref().map(|error| clipped(&shown(error), 2000).into_owned());
            change.record_versions =
                records.get(&change.address).map(|it| RecordVersions { error: error(it), ..(*it).clone() });
        }
        let planned_by = root.binary.take().and_then(|binary| binary.version);
        root.binary =
            self.binary.clone().map(|binary| Binary { version: binary.version.clone().or(planned_by), ..binary });
        root.terragrunt.clone_from(&self.terragrunt);
        root.steps = self.steps.iter().map(|step| StepRun { name: shown(&step.name), ..step.clone() }).collect();
        root.reads =
            self.reads.iter().map(|read| Read { why: read.why.as_deref().map(shown), ..read.clone() }).collect();
        root.timings = self.plan_seconds.map(|plan_seconds| self.timings(plan_seconds, root.timings.take(), scrubber));
        if let Some((state, facts)) = self.state.as_ref().zip(self.facts.as_ref()) {
            let [location, note] = [&state.location, &state.note].map(|text| text.as_deref().map(shown));
            root.state = Some(State { location, note, ..state.clone() });
            let resource = |resource: &Resource| Resource { address: shown(&resource.address), ..resource.clone() };
            root.resources = Some(facts.resources.iter().map(resource).collect());
        }
        let Some(node) = repository.graph.roots.get(&self.path) else { return };
        root.dependencies = node.dependencies.iter().cloned().collect();
        if !repository.is_drift {
            (root.unknown_reads, root.unaddressed) = (node.unknown_reads.clone(), node.unaddressed.clone());
        }
        root.changes
            .iter_mut()
            .filter(|change| is_protected(change, &self.path, repository))
            .for_each(highlight_protected);
    }

    fn timings(&self, plan_seconds: f64, of_stream: Option<RootTimings>, scrubber: &Scrubber) -> RootTimings {
        let rounded = |seconds: f64| (seconds * 100.0).round() / 100.0;
        let none =
            || RootTimings { note: Some("the binary sent no spans for resources".into()), ..RootTimings::default() };
        let mut timings = RootTimings {
            seconds: rounded(self.seconds),
            plan_seconds: Some(rounded(plan_seconds)),
            apply_seconds: self.apply.as_ref().and_then(|apply| apply.seconds).map(rounded),
            source: self.terragrunt.as_ref().map(|_| TimingSource::Terragrunt),
            ..of_stream.unwrap_or_else(none)
        };
        add_spans(&mut timings, &self.spans, scrubber);
        timings
    }
}

/// A plan does not say so, but the code of the module that declares the resource does.
fn is_protected(change: &Change, root: &str, repository: &Repository) -> bool {
    let address = terragucci_model::address::without_keys(&change.address);
    let (mut folder, mut rest) = (repository.code_folder(root).to_owned(), &*address);
    while let Some((call, inner)) = rest.strip_prefix("module.").and_then(|rest| rest.split_once('.')) {
        let Some(child) =
            repository.modules.get(&folder).and_then(|module| module.calls.get(call)?.local_folder(&folder))
        else {
            return false;
        };
        (folder, rest) = (child, inner);
    }
    repository.modules.get(&folder).is_some_and(|module| module.protected.contains(rest))
}

fn highlight_protected(change: &mut Change) {
    match change.action {
        Action::Delete => change.why = Some(HighlightReason::DestroysProtected),
        Action::Create | Action::Update | Action::NoOp if change.kind.is_none() && !change.forgets => {
            change.why = Some(HighlightReason::Protected);
        }
        _ => {}
    }
}

impl Repository {
    /// The folder of a root's own module. A unit's is its source.
    pub fn code_folder<'a>(&'a self, root: &'a str) -> &'a str {
        self.units.get(root).and_then(|unit| unit.rendered.as_ref()?.local_source.as_deref()).unwrap_or(root)
    }
}
