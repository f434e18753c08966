//! What running the binary on one root gave.

use serde::{Deserialize, Serialize};
use terragucci_core::detect::last_stream;
use terragucci_core::digest::short_name;
use terragucci_core::draft::Draft;
use terragucci_core::redact::Scrubber;
use terragucci_core::terraform::stream::{Stream, add_own_runs};
use terragucci_model::address::without_keys;
use terragucci_model::schema::{
    Action, Binary, Change, HighlightReason, Read, RecordVersions, Resource, Reused, RootTimings, State, StepRun,
    TerragruntUnit, TimingSource,
};
use terragucci_model::text::clipped;

use crate::telemetry::{Span, add_spans};
use crate::{PlanFacts, Repository};

/// What planning one root gave, and then applying it. Its texts are not yet redacted.
#[derive(Default, Serialize, Deserialize)]
pub struct Attempt {
    pub path: String,
    /// The host's inputs that hold the plan's JSON and its text.
    pub plan: Option<usize>,
    pub text: Option<usize>,
    #[serde(skip)]
    pub facts: Option<PlanFacts>,
    #[serde(skip)]
    pub stream: Option<UiStream>,
    pub error: Option<String>,
    pub binary: Option<Binary>,
    pub terragrunt: Option<TerragruntUnit>,
    pub steps: Vec<StepRun>,
    /// What its failed steps printed. It goes to the job's log, and into no file.
    pub step_output: Vec<String>,
    pub reads: Vec<Read>,
    /// For a root that the change deletes: the roots that it followed, which must outlast it.
    pub former_upstreams: Vec<String>,
    /// The time of all its commands, without the wait between plan and apply.
    pub seconds: f64,
    pub plan_seconds: Option<f64>,
    pub spans: Vec<Span>,
    /// Set if an earlier run made its plan.
    pub reused: Option<Reused>,
    /// Set once its wave is cleared to apply, if it has anything to do.
    #[serde(skip)]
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
    /// For a root that choudoufu runs live, the versions of each record, by address.
    pub records: Vec<(String, RecordVersions)>,
    /// What `show -json` printed of the state afterwards. It is read only if some message could quote a new secret.
    pub new_state: Option<String>,
}

/// What `plan -json` or `apply -json` printed.
#[derive(Default)]
pub struct UiStream(pub(super) Stream);

impl UiStream {
    /// Reads the last run in `output`, which has several if the command was retried.
    pub fn of(output: Vec<u8>) -> Option<Self> {
        last_stream(output).map(Self)
    }

    /// Whether an apply ran to its end.
    pub fn has_applied(&self) -> bool {
        self.0.has_applied()
    }

    pub fn has_diagnostics(&self) -> bool {
        self.0.has_diagnostics()
    }

    /// Hides each word of its diagnostics that could be a secret. For when the secrets that an apply made are not
    /// known.
    pub fn hide_possible_secrets(&mut self) {
        self.0.hide_possible_secrets();
    }

    /// For the job's log: a heading and the output of each provisioner that failed.
    pub fn provisioner_output(&self, root: &str) -> Vec<String> {
        let failed = self.0.failed_provisioners();
        failed
            .map(|(address, output)| format!("the provisioner of {address} in {root} failed, and printed:\n{output}"))
            .collect()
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

    pub fn had_state(&self) -> bool {
        self.facts.as_ref().is_some_and(|facts| facts.had_state)
    }

    pub(super) fn add_to(&self, draft: &mut Draft, repository: &Repository, scrubber: &Scrubber) {
        let shown = |text: &str| clipped(&scrubber.scrub(text), 8000).into_owned();
        if self.has_failed() {
            // The error below says more than that the plan is marked as errored.
            draft.root.error = None;
        }
        let applied = self.apply.as_ref().map(|apply| &apply.stream.0);
        add_own_runs(draft, self.stream.as_ref().map(|stream| &stream.0), applied, scrubber);
        if let Some(error) = &self.error {
            draft.fail(shown(error));
        }

        if repository.mode.ephemeral().is_some() && draft.root.changes.iter().any(|change| change.importing.is_some()) {
            draft
                .fail("an ephemeral environment must not import, since its destroy would take the real object with it");
        }

        let root = &mut draft.root;
        for change in &mut root.changes {
            change.source = repository.source_of(&root.path, &change.address).map(|source| shown(&source));
        }
        let records: foldhash::HashMap<_, _> = self
            .apply
            .iter()
            .flat_map(|it| &it.records)
            .map(|(address, it)| (scrubber.scrub_address(address).into_owned(), it))
            .collect();
        for change in root.applied_changes.iter_mut().flatten() {
            let error = |it: &RecordVersions| it.error.as_ref().map(|error| clipped(&shown(error), 2000).into_owned());
            change.record_versions =
                records.get(&change.address).map(|it| RecordVersions { error: error(it), ..(*it).clone() });
        }
        let planned_by = root.binary.take().and_then(|binary| binary.version);
        root.binary =
            self.binary.clone().map(|binary| Binary { version: binary.version.clone().or(planned_by), ..binary });
        root.provisioners = self.provisioners(repository, scrubber);
        root.terragrunt.clone_from(&self.terragrunt);
        root.reused.clone_from(&self.reused);
        root.steps = self.steps.iter().map(|step| StepRun { name: shown(&step.name), ..step.clone() }).collect();
        root.reads =
            self.reads.iter().map(|read| Read { why: read.why.as_deref().map(shown), ..read.clone() }).collect();
        root.timings = self.plan_seconds.map(|plan_seconds| self.timings(plan_seconds, root.timings.take(), scrubber));
        if let Some((state, facts)) = self.state.as_ref().zip(self.facts.as_ref()) {
            let [location, note] = [&state.location, &state.note].map(|text| text.as_deref().map(shown));
            root.state = Some(State { location, note, ..state.clone() });
            let resource = |resource: &Resource| Resource {
                address: scrubber.scrub_address(&resource.address).into(),
                ..resource.clone()
            };
            root.resources = Some(facts.resources.iter().map(resource).collect());
        }
        let Some(node) = repository.graph.roots.get(&self.path) else { return };
        root.dependencies = node.dependencies.iter().cloned().collect();
        if !repository.mode.checks_drift() {
            root.unknown_reads = node.unknown_reads.clone();
            root.unaddressed = node.unaddressed.clone();
        }
        for change in &mut root.changes {
            if is_protected(change, &self.path, repository) {
                highlight_protected(change);
            }
        }
    }

    /// A plan has a provisioner's constants and references, and only the code has the text around them.
    fn provisioners(&self, repository: &Repository, scrubber: &Scrubber) -> Vec<String> {
        let Some(facts) = self.facts.as_ref().filter(|facts| !facts.provisioners.is_empty()) else { return Vec::new() };
        let touched = foldhash::HashSet::from_iter(facts.touched.iter().map(|address| without_keys(address)));
        let called =
            repository.graph.roots.get(&self.path).into_iter().flat_map(|node| &node.modules).map(String::as_str);
        let modules =
            called.chain([repository.code_folder(&self.path)]).filter_map(|folder| repository.modules.get(folder));
        let written = Vec::from_iter(modules.flat_map(|module| &module.provisioners));
        let hashed = |(block, json): &(String, String)| {
            let own = written.iter().filter(|text| text.split_once(' ').is_some_and(|(own, _)| block.ends_with(own)));
            let text = String::from_iter(own.map(|text| text.as_str()).chain([json.as_str()]));
            format!("{block} {}", short_name(&scrubber.scrub(&text)))
        };
        facts.provisioners.iter().filter(|(block, _)| touched.contains(block.as_str())).map(hashed).collect()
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

/// Whether the resource has `prevent_destroy`. A plan does not say so, but the code of its module does.
fn is_protected(change: &Change, root: &str, repository: &Repository) -> bool {
    let address = without_keys(&change.address);
    let mut folder = repository.code_folder(root).to_owned();
    let mut rest = &*address;
    while let Some((call, inner)) = rest.strip_prefix("module.").and_then(|rest| rest.split_once('.')) {
        let Some(child) =
            repository.modules.get(&folder).and_then(|module| module.calls.get(call)?.local_folder(&folder))
        else {
            return false;
        };
        folder = child;
        rest = inner;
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
