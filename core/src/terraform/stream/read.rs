//! Parsing the messages of a `plan -json` or `apply -json` stream.

use std::collections::BTreeMap;

use jiff::Timestamp;
use terragucci_model::json::{Index, Node};
use terragucci_model::schema::{Action, Binary, Diagnostic, Invocation};

use crate::host::Workers;
use crate::plan::Verb;
use crate::redact::{Rules, Secrets, collect_secrets, without_opaque_words};

/// One run of the binary. Import ids, resource ids and snippets are never kept.
#[derive(Default)]
pub struct Stream {
    pub(super) binary: Option<Binary>,
    pub(super) unsupported: bool,
    is_init: bool,
    pub(super) planned: Vec<Planned>,
    pub(super) drift: Vec<Planned>,
    pub(super) invocations: Vec<Invocation>,
    /// Name, action and sensitivity.
    pub(super) planned_outputs: Vec<(String, String, bool)>,
    /// The outputs after an apply, wrapped as a plan's `planned_values` so that the plan's redaction applies to them.
    pub(super) applied_outputs: Option<String>,
    pub(super) plan_summary: Option<Summary>,
    pub(super) apply_summary: Option<Summary>,
    pub(super) diagnostics: Vec<Diagnostic>,
    pub(super) hooks: Vec<Hook>,
    /// By resource, what its provisioners printed, until they end well. It is for a job's log, and never for a report.
    provisioner_output: BTreeMap<String, String>,
    pub(super) damaged_lines: usize,
    pub(super) first: Option<Timestamp>,
    pub(super) last: Option<Timestamp>,
    /// When a wait for the state lock began, and when the next message came.
    pub(super) lock_wait: Option<(Timestamp, Option<Timestamp>)>,
}

pub(super) struct Planned {
    pub address: String,
    /// `Err` holds a word that this version does not know.
    pub verb: Result<Verb, String>,
    pub reason: Option<String>,
    pub previous_address: Option<String>,
    pub importing: bool,
}

#[derive(Clone, Copy, PartialEq, Default)]
pub(super) struct Summary {
    pub add: u64,
    pub change: u64,
    /// The number of destroys. (In a planned change, by contrast, the action `remove` means a forget.)
    pub remove: u64,
    pub import: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    Start,
    Complete,
    Errored,
}

/// The start or the end of one operation on a resource.
pub(super) struct Hook {
    pub address: String,
    /// `None` for a refresh.
    pub action: Option<Action>,
    pub moment: Moment,
    pub at: Option<Timestamp>,
    pub elapsed_seconds: Option<f64>,
}

/// The runs in one file, each starting at its `version` message.
#[derive(Default)]
pub(crate) struct Streams(Vec<Stream>);

impl Streams {
    pub fn add(&mut self, message: Node<'_>) {
        let from_binary = message.get("@level").or(message.get("@module")).is_some();
        let Some(kind) = message.str_of("type").filter(|_| from_binary) else { return };
        if kind == "version" {
            self.0.push(Stream::default());
        }
        self.current().add(&kind, message);
    }

    pub fn add_damaged_line(&mut self) {
        self.current().damaged_lines += 1;
    }

    fn current(&mut self) -> &mut Stream {
        if self.0.is_empty() {
            self.0.push(Stream::default());
        }
        let last = self.0.len() - 1;
        &mut self.0[last]
    }

    /// The runs, without those of `init`.
    pub fn finish(mut self) -> Vec<Stream> {
        self.0.retain(|stream| !stream.is_init || stream.has_error());
        self.0
    }
}

impl Stream {
    pub fn is_apply(&self) -> bool {
        let changes_something = |hook: &Hook| hook.action.as_ref().is_some_and(|action| *action != Action::Read);
        self.apply_summary.is_some() || self.hooks.iter().any(changes_something)
    }

    pub fn has_applied(&self) -> bool {
        self.apply_summary.is_some()
    }

    pub fn has_diagnostics(&self) -> bool {
        !self.diagnostics.is_empty()
    }

    pub fn hide_possible_secrets(&mut self) {
        for diagnostic in &mut self.diagnostics {
            for text in diagnostic.detail.iter_mut().chain([&mut diagnostic.summary]) {
                *text = without_opaque_words(text);
            }
        }
    }

    pub fn has_error(&self) -> bool {
        self.first_error().is_some()
    }

    pub fn first_error(&self) -> Option<&str> {
        self.diagnostics.iter().find(|diagnostic| diagnostic.severity == "error").map(|error| error.summary.as_str())
    }

    pub(crate) fn collect_secrets(&self, rules: &Rules) -> Secrets {
        let outputs = self.applied_outputs.as_deref().unwrap_or("{}");
        Index::with_depth(outputs, usize::MAX)
            .map(|index| collect_secrets(index.root(outputs), rules, Workers::NONE).0)
            .unwrap_or_default()
    }

    fn add(&mut self, kind: &str, message: Node<'_>) {
        let at = message.str_of("@timestamp").and_then(|at| at.parse::<Timestamp>().ok());
        self.first = self.first.into_iter().chain(at).min();
        self.last = self.last.max(at);
        if let Some((_, end @ None)) = &mut self.lock_wait {
            *end = at;
        }
        let part = |name| message.get(name).unwrap_or(message);
        match kind {
            "version" => self.add_version(message),
            "init_output" => self.is_init = true,
            "planned_change" => self.planned.push(planned(part("change"))),
            "resource_drift" => self.drift.push(planned(part("change"))),
            "planned_action_invocation" => self.invocations.push(invocation(part("invocation"))),
            "change_summary" => self.add_summary(part("changes")),
            "outputs" => self.add_outputs(part("outputs")),
            "diagnostic" => self.diagnostics.push(diagnostic(part("diagnostic"))),
            "provision_progress" | "provision_complete" => self.add_provision(kind, part("hook")),
            "state_lock_acquire" => self.lock_wait = at.map(|at| (at, None)),
            "apply_start" | "refresh_start" => self.hooks.push(hook(part("hook"), Moment::Start, at)),
            "apply_complete" | "refresh_complete" => self.hooks.push(hook(part("hook"), Moment::Complete, at)),
            "apply_errored" => self.hooks.push(hook(part("hook"), Moment::Errored, at)),
            _ => {}
        }
    }

    fn add_provision(&mut self, kind: &str, hook: Node<'_>) {
        let address = hook.at(&["resource", "addr"]).map(|address| address.text().into_owned()).unwrap_or_default();
        let line = hook.str_of("output").unwrap_or_default();
        if kind == "provision_complete" {
            self.provisioner_output.remove(&address);
        // The first line repeats the command, with the values that were put into it.
        } else if !line.starts_with("Executing: [") {
            self.provisioner_output.entry(address).or_default().extend([&line, "\n"]);
        }
    }

    /// Each resource whose provisioner did not end well, with what that printed. It is not redacted.
    pub fn failed_provisioners(&self) -> impl Iterator<Item = (&String, &String)> {
        self.provisioner_output.iter()
    }

    fn add_version(&mut self, message: Node<'_>) {
        let binary =
            |name: &str| Some(Binary { version: Some(text(message, name)?), name: name.into(), ..Default::default() });
        self.binary = binary("tofu").or_else(|| binary("terraform"));
        self.unsupported = message.str_of("ui").is_some_and(|ui| !ui.starts_with("0.") && !ui.starts_with("1."));
    }

    fn add_summary(&mut self, changes: Node<'_>) {
        let [add, change, remove, import] =
            ["add", "change", "remove", "import"].map(|name| changes.get(name).and_then(Node::as_u64).unwrap_or(0));
        let is_plan = changes.get("operation").is_none_or(|operation| operation.is_text("plan"));
        let summary = Some(Summary { add, change, remove, import });
        if is_plan {
            self.plan_summary = summary;
        } else {
            self.apply_summary = summary;
        }
    }

    fn add_outputs(&mut self, outputs: Node<'_>) {
        let count = self.planned_outputs.len();
        for (name, output) in outputs.sorted_members() {
            if let Some(action) = text(output, "action") {
                self.planned_outputs.push((name.into_owned(), action, output.flag("sensitive")));
            }
        }
        if self.planned_outputs.len() == count {
            self.applied_outputs = Some(format!(r#"{{"planned_values":{{"outputs":{}}}}}"#, outputs.raw()));
        }
    }
}

fn text(object: Node<'_>, name: &str) -> Option<String> {
    object.str_of(name).filter(|text| !text.is_empty()).map(String::from)
}

fn address(holder: Node<'_>, name: &str) -> Option<String> {
    text(holder.get(name)?, "addr")
}

fn planned(change: Node<'_>) -> Planned {
    let (previous_address, importing) = (address(change, "previous_resource"), change.get("importing").is_some());
    let word = text(change, "action").unwrap_or_default();
    let verb = match word.as_str() {
        "create" => Ok(Verb::Create),
        "update" => Ok(Verb::Update),
        "replace" => Ok(Verb::DeleteThenCreate),
        "delete" => Ok(Verb::Delete),
        "read" => Ok(Verb::Read),
        "remove" => Ok(Verb::Forget),
        "open" => Ok(Verb::Open),
        "move" | "import" => Ok(Verb::NoOp),
        // A real no-op gets no message, so a `noop` that neither moves nor imports is how OpenTofu reports a create
        // that forgets the old object.
        "noop" if previous_address.is_none() && !importing => Ok(Verb::CreateAndForget),
        "noop" => Ok(Verb::NoOp),
        _ => Err(word.clone()),
    };
    Planned {
        address: address(change, "resource").unwrap_or_default(),
        verb,
        reason: text(change, "reason"),
        previous_address,
        importing: importing || word == "import",
    }
}

fn invocation(invocation: Node<'_>) -> Invocation {
    let trigger = invocation.get("lifecycle_trigger");
    Invocation {
        address: address(invocation, "action_addr").unwrap_or_else(|| "unknown".into()),
        trigger: trigger.and_then(|trigger| address(trigger, "triggering_resource")),
        event: trigger.and_then(|trigger| text(trigger, "triggering_event")),
        ..Invocation::default()
    }
}

fn diagnostic(diagnostic: Node<'_>) -> Diagnostic {
    let location =
        |range: Node<'_>| Some(format!("{}:{}", text(range, "filename")?, range.at(&["start", "line"])?.as_u64()?));
    let is_warning = diagnostic.get("severity").is_some_and(|severity| severity.is_text("warning"));
    Diagnostic {
        severity: if is_warning { "warning" } else { "error" }.into(),
        summary: text(diagnostic, "summary").unwrap_or_default(),
        detail: text(diagnostic, "detail"),
        address: text(diagnostic, "address"),
        location: diagnostic.get("range").and_then(location),
        ..Diagnostic::default()
    }
}

fn hook(hook: Node<'_>, moment: Moment, at: Option<Timestamp>) -> Hook {
    let action = |word: String| match word.as_str() {
        "create" | "update" | "delete" | "replace" => word.as_str().into(),
        "remove" => Action::Forget,
        _ => Action::Read,
    };
    Hook {
        address: address(hook, "resource").unwrap_or_default(),
        action: text(hook, "action").map(action),
        moment,
        at,
        elapsed_seconds: hook.get("elapsed_seconds").and_then(Node::as_f64),
    }
}
