//! Parsing a Puppet run's report: the agent's formats 2 to 12, and PuppetDB's wire and query formats. Logs may hold
//! secrets, so only one error message is kept from them.

use base64::Engine;
use jiff::Timestamp;
use terragucci_model::buckets::bucketed;
use terragucci_model::json::{self, Kind, Node};
use terragucci_model::schema::{HostRun, ResourceCounts, TimeSpent};
use terragucci_model::{Error, ErrorKind, Result};

use super::bolt::{self, TargetResult};

const FORMATS: std::ops::RangeInclusive<u64> = 2..=12;
const COMPILE_ERROR: &str = "Could not retrieve catalog";
const WOULD_REFRESH: &str = "Would have triggered 'refresh'";

/// One run on one host, before redaction.
#[derive(Default)]
pub(super) struct PuppetRun {
    pub(super) host: String,
    pub(super) started: Timestamp,
    pub(super) version: Option<String>,
    /// The version of the Puppet code: `code_id`, or else `configuration_version` unless that is only a timestamp.
    pub(super) code: Option<String>,
    pub(super) facts: HostRun,
    pub(super) resources: Vec<Resource>,
    /// The resources whose entry is null or empty.
    pub(super) blank: Vec<String>,
    pub(super) audit_events: u64,
    pub(super) times: Vec<TimeSpent>,
    pub(super) logged_error: Option<String>,
    pub(super) compile_failed: bool,
    pub(super) is_unfinished: bool,
}

#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Resource {
    pub address: String,
    pub r#type: String,
    pub class: Option<String>,
    pub file: Option<String>,
    pub line: Option<u64>,
    pub skipped: bool,
    pub failed: bool,
    pub events: Vec<Event>,
}

impl Resource {
    /// Whether the run's metrics count it as changed, failed or out of sync. A refresh that was only logged is none.
    pub fn is_in_metrics(&self) -> bool {
        self.failed || self.events.iter().any(|event| *event != would_refresh())
    }
}

#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Event {
    pub property: Option<String>,
    pub name: String,
    pub status: String,
    /// The old value, as JSON text. `after` is the new one.
    pub before: String,
    pub after: String,
    pub redacted: bool,
    pub corrective: bool,
    /// Kept only for a failed event, since other messages merely repeat the values.
    pub message: Option<String>,
}

/// The runs in a document. `None` when it is neither a run's report nor a list of reports.
pub(super) fn runs_in(document: Node<'_>) -> Option<Result<Vec<PuppetRun>>> {
    let is_run = |node: Node<'_>| {
        node.get("host").or(node.get("certname")).is_some()
            && ["report_format", "resource_statuses", "puppet_version", "records"]
                .iter()
                .any(|name| node.get(name).is_some())
    };
    let reports: Vec<_> = if document.kind() == Kind::Array { document.items().collect() } else { vec![document] };
    if is_run(*reports.first()?) {
        return Some(reports.into_iter().map(read).collect());
    }
    let results = document.get("format_version").is_none().then(|| bolt::results_in(document))?;
    (!results.is_empty()).then(|| read_bolt(results))
}

/// A target without a report is a run that failed, at the time of the last one that has a report.
fn read_bolt(results: Vec<TargetResult<'_>>) -> Result<Vec<PuppetRun>> {
    let (mut runs, mut failures) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            TargetResult::Report(report) => runs.push(read(report)?),
            TargetResult::Failure(host, cause) => failures.push((host, cause)),
        }
    }
    let started = runs.iter().map(|run| run.started).max().unwrap_or_default();
    let facts = HostRun { noop: runs.iter().all(|run| run.facts.noop), ..HostRun::default() };
    let failed = |(host, cause)| PuppetRun {
        host,
        started,
        facts: facts.clone(),
        logged_error: Some(cause),
        ..PuppetRun::default()
    };
    runs.extend(failures.into_iter().map(failed));
    Ok(runs)
}

/// A scalar as text. YAML gives a title such as `8080` as a number.
fn text(object: Node<'_>, name: &str) -> Option<String> {
    let value = object.get(name).filter(|value| matches!(value.kind(), Kind::String | Kind::Number | Kind::Bool))?;
    Some(value.as_str().unwrap_or(value.raw().into()).into_owned()).filter(|text| !text.is_empty())
}

/// A list, which PuppetDB's query shape wraps as `{href, data}`.
fn rows<'a>(object: Node<'a>, name: &str) -> impl Iterator<Item = Node<'a>> + Clone + use<'a> {
    object.get(name).map(|list| list.get("data").unwrap_or(list)).into_iter().flat_map(Node::items)
}

fn time(object: Node<'_>, name: &str) -> Option<Timestamp> {
    // Ruby's YAML has a space before the offset.
    text(object, name)?.replace(" +", "+").replace(" -", "-").replace(" Z", "Z").parse().ok()
}

fn unreadable(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Input, cause)
        .with_hint("copy the run's report again, whole; from PuppetDB, query all of a report's fields")
}

fn read(report: Node<'_>) -> Result<PuppetRun> {
    let format = report
        .get("report_format")
        .and_then(Node::as_u64)
        .unwrap_or(u64::from(report.get("resource_statuses").is_some()));
    let is_whole =
        ["resource_statuses", "resources"].iter().any(|name| report.get(name).is_some_and(|part| !part.is_null()))
            || report.at(&["resource_events", "data"]).is_some();
    if !FORMATS.contains(&format) && (is_whole || report.get("records").is_some()) {
        let cause = format!("this is Puppet report format {format}, and only formats 2 to 12 are read");
        return Err(Error::new(ErrorKind::UnsupportedVersion, cause)
            .with_hint("report on agents from Puppet 2.6.5 to OpenVox 8"));
    }
    if !is_whole {
        return Err(unreadable("this run's report is cut short: it has no resources"));
    }
    let host = text(report, "host")
        .or(text(report, "certname"))
        .ok_or_else(|| unreadable("this run's report names no host"))?;
    let started = time(report, "time")
        .or(time(report, "start_time"))
        .ok_or_else(|| unreadable("this run's report has no time"))?;

    let metrics = metrics(report);
    let metric = |category: &str, name: &str| {
        metrics.iter().find(|metric| metric.0 == category && metric.1 == name).map(|metric| metric.2)
    };
    let count = |name| metric("resources", name).unwrap_or(0.0) as u64;
    let is_error =
        |log: &Node<'_>| text(*log, "level").is_some_and(|level| matches!(&*level, "err" | "alert" | "emerg" | "crit"));
    // Puppet logs a command's output and a file's diff under these sources, at whatever level the manifest chose. Both
    // may hold secrets.
    let is_output = |log: &Node<'_>| {
        text(*log, "source").is_some_and(|source| source.ends_with("/returns") || source.ends_with("/content"))
    };
    let errors: Vec<_> = rows(report, "logs")
        .filter(|log| is_error(log) && !is_output(log))
        .filter_map(|log| text(log, "message"))
        .collect();
    let compile_error = errors.iter().find(|error| error.starts_with(COMPILE_ERROR));
    let (resources, blank) = resources(report);
    let version = text(report, "configuration_version");
    let is_time = |version: &String| version.bytes().all(|byte| byte.is_ascii_digit());
    let spent = |(_, name, seconds): &(String, String, f64)| TimeSpent {
        name: name.clone(),
        seconds: *seconds,
        ..TimeSpent::default()
    };
    Ok(PuppetRun {
        host,
        started,
        version: text(report, "puppet_version"),
        code: text(report, "code_id").or(version.clone().filter(|version| !is_time(version))),
        facts: HostRun {
            status: text(report, "status"),
            noop: report.flag("noop"),
            environment: text(report, "environment"),
            time: Some(format!("{started:.3}")),
            transaction_uuid: text(report, "transaction_uuid"),
            configuration_version: version,
            cached_catalog_status: text(report, "cached_catalog_status"),
            server_used: text(report, "server_used").or(text(report, "master_used")),
            report_format: Some(format),
            resources: ResourceCounts {
                total: count("total"),
                changed: count("changed"),
                failed: count("failed"),
                skipped: count("skipped"),
                out_of_sync: count("out_of_sync"),
                restarted: count("restarted"),
                corrective: count("corrective_change"),
                ..ResourceCounts::default()
            },
            seconds: metric("time", "total").map(|seconds| (seconds.clamp(0.0, 1e9) * 1000.0).round() / 1000.0),
            ..HostRun::default()
        },
        resources,
        blank,
        audit_events: metric("events", "audit").unwrap_or(0.0) as u64,
        times: metrics.iter().filter(|metric| metric.0 == "time" && metric.1 != "total").map(spent).collect(),
        compile_failed: compile_error.is_some(),
        is_unfinished: report.get("transaction_completed").is_some_and(|flag| flag.raw() == "false"),
        logged_error: compile_error.or(errors.first()).cloned(),
    })
}

/// Each metric as (category, name, value).
fn metrics(report: Node<'_>) -> Vec<(String, String, f64)> {
    let flat = rows(report, "metrics")
        .filter_map(|row| Some((text(row, "category")?, text(row, "name")?, row.get("value")?.as_f64()?)));
    let nested = report.members_of("metrics").flat_map(|(category, metric)| {
        let value = move |value: Node<'_>| {
            Some((category.text().into(), value.items().next()?.text().into(), value.items().nth(2)?.as_f64()?))
        };
        metric.items_of("values").filter_map(value)
    });
    flat.chain(nested).collect()
}

/// The resources that have events, failed or were skipped; and the addresses of resources whose entry is empty.
fn resources(report: Node<'_>) -> (Vec<Resource>, Vec<String>) {
    let address = |row: Node<'_>| {
        format!(
            "{}[{}]",
            text(row, "resource_type").unwrap_or_default(),
            text(row, "resource_title").unwrap_or_default()
        )
    };
    let (mut all, mut blank) = (Vec::new(), Vec::new());
    for (key, status) in report.members_of("resource_statuses") {
        match status.members().next() {
            Some(_) => all.push(resource(key.text().into(), status, status.items_of("events"))),
            None => blank.push(key.text().into()),
        }
    }
    all.extend(rows(report, "resources").map(|row| resource(address(row), row, row.items_of("events"))));
    let by_address = bucketed(rows(report, "resource_events").map(|row| (address(row), row)));
    all.extend(by_address.into_iter().map(|(address, rows)| resource(address, rows[0], rows.into_iter())));
    for address in rows(report, "logs").filter_map(would_be_refreshed) {
        let position = all.iter().position(|resource| resource.address == address).unwrap_or_else(|| {
            let r#type = address.split('[').next().unwrap_or_default().into();
            all.push(Resource { address, r#type, ..Resource::default() });
            all.len() - 1
        });
        if all[position].events.iter().all(|event| event.name != "refresh") {
            all[position].events.push(would_refresh());
        }
    }
    all.retain(|resource| resource.skipped || resource.failed || !resource.events.is_empty());
    (all, blank)
}

/// A noop run has no event for a refresh. It logs one under the resource's path, such as `/Stage[main]/Db/Service[db]`.
/// The classes around it log the same, under a source that is no path.
fn would_be_refreshed(log: Node<'_>) -> Option<String> {
    text(log, "message").filter(|message| message.starts_with(WOULD_REFRESH))?;
    let source = text(log, "source").filter(|source| source.starts_with('/') && source.ends_with(']'))?;
    let (mut depth, mut start) = (0_usize, 0);
    for (at, byte) in source.bytes().enumerate() {
        match byte {
            b'[' => depth += 1,
            b']' => depth = depth.saturating_sub(1),
            b'/' if depth == 0 => start = at + 1,
            _ => {}
        }
    }
    Some(source[start..].to_owned()).filter(|address| !address.starts_with("Stage["))
}

fn would_refresh() -> Event {
    let [name, status, before, after] = ["refresh", "noop", "null", "null"].map(String::from);
    Event { name, status, before, after, ..Event::default() }
}

fn resource<'a>(address: String, status: Node<'a>, events: impl Iterator<Item = Node<'a>>) -> Resource {
    // PuppetDB records a skipped resource as an event with the status `skipped`.
    let (skips, events): (Vec<_>, Vec<_>) = events.map(event).partition(|event| event.status == "skipped");
    // `containment_path` lists the stage, classes, defined types and the resource. Only the last two have brackets, so
    // the last step without any is the class.
    let class = status
        .items_of("containment_path")
        .map(Node::text)
        .filter(|step| !step.is_empty() && !step.contains('['))
        .last();
    Resource {
        r#type: text(status, "resource_type").unwrap_or_else(|| address.split('[').next().unwrap_or_default().into()),
        address,
        class: class.map(String::from),
        file: text(status, "file"),
        line: text(status, "line").and_then(|line| line.parse().ok()),
        skipped: status.flag("skipped") || !skips.is_empty(),
        failed: status.flag("failed") || events.iter().any(|event| event.status == "failure"),
        events,
    }
}

fn event(event: Node<'_>) -> Event {
    let status = text(event, "status").unwrap_or_default();
    let value =
        |names: [&str; 2]| names.iter().find_map(|name| event.get(name)).map_or("null".into(), checksum_decoded);
    let found = value(["previous_value", "old_value"]);
    let (before, after) = if status == "audit" {
        (value(["historical_value"; 2]), found)
    } else {
        (found, value(["desired_value", "new_value"]))
    };
    Event {
        property: text(event, "property"),
        name: text(event, "name").unwrap_or_default(),
        // PuppetDB drops the `redacted` flag, and keeps only the text `[redacted]`.
        redacted: event.flag("redacted") || [&before, &after].iter().any(|side| side.contains("[redacted]")),
        corrective: event.flag("corrective_change"),
        message: text(event, "message").filter(|_| status == "failure"),
        status,
        before,
        after,
    }
}

/// A value as JSON. Puppet 7 and later give a file's new checksum, but not its old one, in base64.
fn checksum_decoded(value: Node<'_>) -> String {
    let decoded = || {
        let text = value.as_str().filter(|text| text.starts_with("e2") || text.starts_with("e3"))?;
        let decoded =
            String::from_utf8(base64::engine::general_purpose::STANDARD.decode(text.replace('\n', "")).ok()?).ok()?;
        let (algorithm, hex) = decoded.strip_prefix('{')?.split_once('}')?;
        let is_checksum = algorithm.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_checksum.then(|| json::quoted(&decoded))
    };
    decoded().unwrap_or_else(|| value.exact())
}
