//! The spans of a run: ours, and those that OpenTofu sends us.

mod exporter;
mod receiver;

use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::time::{SystemTime, UNIX_EPOCH};

use terragucci_model::schema::Run;
use terragucci_pipeline::report::Attempt;
use terragucci_pipeline::settings::Settings;
use terragucci_pipeline::telemetry::Span;

use self::exporter::Exporter;
use self::receiver::Receiver;
use super::process::locked;
use crate::environment::variable;

pub struct Tracer {
    trace_id: String,
    stage: Span,
    ended: Mutex<Vec<Span>>,
    /// Started on first use. `None` inside if no port could be opened, which only costs detail in the timings.
    receiver: OnceLock<Option<Receiver>>,
    exporter: Option<Exporter>,
}

/// A span that ends when it is dropped.
pub struct OpenSpan<'a> {
    tracer: &'a Tracer,
    span: Span,
    pub failed: bool,
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_nanos() as u64)
}

fn random_id() -> String {
    format!("{:016x}", getrandom::u64().unwrap_or_else(|_| now()))
}

/// Keeps a binary from sending spans past us: Terraform's are named after command lines, with their `-var` values.
pub fn withhold_exporter(command: &mut Command) {
    let names = std::env::vars_os().map(|(name, _)| name).filter(|name| name.as_encoded_bytes().starts_with(b"OTEL_"));
    for name in names {
        command.env_remove(name);
    }
}

impl Tracer {
    pub fn start(settings: &Settings) -> Self {
        let inherited = variable("TRACEPARENT").unwrap_or_default();
        let is_id = |id: &str, length| id.len() == length && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (trace_id, parent) = match inherited.split('-').collect::<Vec<_>>()[..] {
            [_, trace, parent, ..] if is_id(trace, 32) && is_id(parent, 16) => (trace.into(), parent.into()),
            _ => (random_id() + &random_id(), String::new()),
        };
        let stage = Span { id: random_id(), parent, start: now(), ..Span::default() };
        Self {
            trace_id,
            stage,
            ended: Mutex::default(),
            receiver: OnceLock::new(),
            exporter: Exporter::configured(settings),
        }
    }

    /// Names the trace in a run's facts, if there will be one.
    pub fn describe(&self, run: &mut Run, settings: &Settings) {
        run.trace_id = self.exporter.as_ref().map(|_| self.trace_id.clone());
        run.trace_url =
            settings.trace_url.as_ref().zip(run.trace_id.as_ref()).map(|(url, id)| url.replace("{trace_id}", id));
    }

    pub fn headers(&self) -> Vec<(String, String)> {
        self.exporter.as_ref().map(|exporter| exporter.headers.clone()).unwrap_or_default()
    }

    pub fn root_span(&self, root: &str) -> OpenSpan<'_> {
        self.open(format!("root {root}"), &self.stage)
    }

    fn open(&self, name: String, parent: &Span) -> OpenSpan<'_> {
        let span = Span { id: random_id(), parent: parent.id.clone(), name, start: now(), ..Span::default() };
        OpenSpan { tracer: self, span, failed: false }
    }

    pub fn export(&self, run: &Run, attempts: &[Attempt], scrub: &dyn Fn(&str) -> String) {
        let Some(exporter) = &self.exporter else { return };
        let attributes = [("terragucci.project", &run.project), ("terragucci.commit", &run.commit)]
            .map(|(key, text)| (key.into(), text.clone()));
        let name = format!("terragucci {}", run.stage);
        let failed = attempts.iter().any(Attempt::has_failed);
        let mut spans = vec![Span { name, end: now(), failed, attributes: attributes.into(), ..self.stage.clone() }];
        spans.extend(locked(&self.ended).drain(..).chain(attempts.iter().flat_map(|attempt| attempt.spans.clone())));
        exporter.send(&self.trace_id, &spans, scrub);
    }
}

impl<'a> OpenSpan<'a> {
    pub fn child(&self, name: String) -> OpenSpan<'a> {
        self.tracer.open(name, &self.span)
    }

    /// Runs a command of `binary`, and gives the spans that it sent. Terraform has none that are of use.
    pub fn receiving<T>(
        self,
        command: &mut Command,
        binary: &str,
        run: impl FnOnce(&mut Command) -> T,
    ) -> (T, Vec<Span>) {
        let receiver =
            (binary != "terraform").then(|| self.tracer.receiver.get_or_init(Receiver::start).as_ref()).flatten();
        let Some(receiver) = receiver else { return (run(command), Vec::new()) };
        command.env("TRACEPARENT", format!("00-{}-{}-01", self.tracer.trace_id, self.span.id));
        receiver.during(&self.span.id, command, run)
    }
}

impl Drop for OpenSpan<'_> {
    fn drop(&mut self) {
        locked(&self.tracer.ended).push(Span { end: now(), failed: self.failed, ..std::mem::take(&mut self.span) });
    }
}
