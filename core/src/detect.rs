//! Detecting what an input file holds, even when it is compressed, re-encoded or mixed into a CI log.

use terragucci_model::json::{Fault, Index, Kind, MAX_DEPTH, Node};
use terragucci_model::schema::MARKER;
use terragucci_model::{Error, ErrorKind, Result};

use crate::input::{Decoded, Unsupported, bad_encoding, decode, json_error, stored_plan_error};
use crate::openvox;
use crate::plan::Plan;
use crate::records::{RecordFormat, Records};
use crate::terraform::stream::{Stream, Streams};
use crate::terraform::terragrunt::{RunLog, RunReport};

const RECORD_FORMATS: [RecordFormat; 1] = [openvox::FORMAT];

/// What a file holds.
pub(crate) enum Content<P = Plan> {
    /// One or more plans. A damaged one is an error.
    Plans(Vec<Result<P>>),
    Streams(Vec<Stream>),
    RunReport(RunReport),
    RunLog(RunLog),
    Records(Box<dyn Records>),
    Unsupported(Unsupported),
}

impl Content {
    /// Maps each plan. The second argument of `change` says whether the plan is the only one in its file.
    pub fn map_plans<P>(self, mut change: impl FnMut(Plan, bool) -> P) -> Content<P> {
        match self {
            Self::Plans(plans) => {
                let is_alone = plans.len() == 1;
                Content::Plans(plans.into_iter().map(|plan| plan.map(|plan| change(plan, is_alone))).collect())
            }
            Self::Streams(streams) => Content::Streams(streams),
            Self::RunReport(report) => Content::RunReport(report),
            Self::RunLog(log) => Content::RunLog(log),
            Self::Records(records) => Content::Records(records),
            Self::Unsupported(unsupported) => Content::Unsupported(unsupported),
        }
    }
}

pub(crate) fn detect(bytes: Vec<u8>) -> Result<Content> {
    if let Some(unsupported) = Unsupported::of_bytes(&bytes) {
        return Ok(Content::Unsupported(unsupported));
    }
    let Decoded { text, damaged } = decode(bytes)?;
    if Unsupported::is_tar(&text) {
        return Ok(Content::Unsupported(Unsupported::Archive));
    }
    let is_json = text.trim_start().starts_with(['{', '[']);
    let converted = if is_json { None } else { RECORD_FORMATS.iter().find_map(|format| (format.to_json)(&text)) };
    let text = converted.unwrap_or(Ok(text))?;
    Ok(match Index::new(&text) {
        Ok(index) if Plan::is_plan(index.root(&text)) => Content::Plans(vec![plan(text, index, damaged)]),
        Ok(index) => match RECORD_FORMATS.iter().find_map(|format| (format.read)(index.root(&text))) {
            Some(records) => Content::Records(records?),
            None => of_document(index.root(&text), damaged),
        },
        Err(fault) => of_log(&text, fault, damaged),
    })
}

/// The plan in a file that must hold exactly one.
pub fn only_plan(bytes: Vec<u8>) -> Result<Plan> {
    let refused =
        |cause| Error::new(ErrorKind::Input, cause).with_hint("give the output of `show -json` for one saved plan");
    match detect(bytes)? {
        Content::Plans(mut plans) if plans.len() == 1 => plans.remove(0),
        Content::Plans(_) => Err(refused("this holds several plans")),
        Content::Unsupported(unsupported) => Err(unsupported.error()),
        _ => Err(refused("this is the record of a run, and not a plan")),
    }
}

fn plan(text: String, index: Index, damaged: bool) -> Result<Plan> {
    let plan = Plan::new(text, index)?;
    let is_withheld = |(_, variable): (_, Node<'_>)| variable.get("value").is_some_and(|value| value.is_text(MARKER));
    if damaged && plan.text().contains(char::REPLACEMENT_CHARACTER) {
        Err(bad_encoding())
    } else if plan.root().members_of("variables").any(is_withheld) {
        Err(stored_plan_error())
    } else {
        Ok(plan)
    }
}

/// The plans and stream messages among the documents of a file.
#[derive(Default)]
struct Found {
    plans: Vec<Result<Plan>>,
    streams: Streams,
}

impl Found {
    fn add(&mut self, document: Node<'_>, damaged: bool) {
        if Plan::is_plan(document) {
            let text = document.raw();
            let index = Index::new(text).map_err(|fault| json_error(text, fault));
            self.plans.push(index.and_then(|index| plan(text.to_owned(), index, damaged)));
        } else {
            self.streams.add(document);
        }
    }

    fn content(self) -> Option<Content> {
        let streams = self.streams.finish();
        if !self.plans.is_empty() {
            Some(Content::Plans(self.plans))
        } else if !streams.is_empty() {
            Some(Content::Streams(streams))
        } else {
            None
        }
    }
}

fn of_document(document: Node<'_>, damaged: bool) -> Content {
    if let Some(report) = RunReport::from_json(document) {
        return Content::RunReport(report);
    }
    let mut found = Found::default();
    if document.kind() == Kind::Array {
        for item in document.items() {
            found.add(item, damaged);
        }
    } else {
        found.add(document, damaged);
    }
    found.content().unwrap_or_else(|| Content::Unsupported(Unsupported::of_json(document)))
}

/// Reads a file with several JSON documents, or with documents among log lines. `fault` is the error from parsing the
/// whole file as one document.
fn of_log(text: &str, fault: Fault, damaged: bool) -> Content {
    let mut found = Found::default();
    let mut other = None;
    let mut at = 0;
    while let Some(start) = next_document(text, at) {
        let rest = &text[start..];
        match Index::leading(rest, MAX_DEPTH, 0) {
            Ok(index) => {
                let document = index.root(rest);
                found.add(document, damaged);
                other = other
                    .or(Some(Unsupported::of_json(document))
                        .filter(|unsupported| *unsupported != Unsupported::OtherJson));
                at = start + index.end();
            }
            Err(fault) => {
                let offset = start + fault.offset;
                if starts_like_plan(rest) {
                    // Finding a fault's line number scans the text before it, so only the first 100 faults get one.
                    found.plans.push(Err(match found.plans.len() {
                        ..100 => json_error(text, Fault { offset, ..fault }),
                        _ => Error::new(ErrorKind::Input, "this plan's JSON is malformed or cut short"),
                    }));
                } else if rest.starts_with("{\"@") {
                    found.streams.add_damaged_line();
                }
                at = line_end(text, offset);
            }
        }
    }
    let unsupported = || match Unsupported::of_text(text) {
        Unsupported::Other if text.trim_start().starts_with(['{', '[']) && fault.offset > 2 => {
            other.unwrap_or_else(|| Unsupported::BrokenJson(json_error(text, fault)))
        }
        Unsupported::Other => other.unwrap_or(Unsupported::Other),
        unsupported => unsupported,
    };
    found
        .content()
        .or_else(|| RunReport::from_csv(text).map(Content::RunReport))
        .or_else(|| RunLog::from_text(text).map(Content::RunLog))
        .unwrap_or_else(|| Content::Unsupported(unsupported()))
}

fn line_end(text: &str, at: usize) -> usize {
    let rest = text.as_bytes().get(at..).unwrap_or_default();
    memchr::memchr(b'\n', rest).map_or(text.len(), |length| at + length)
}

fn starts_like_plan(text: &str) -> bool {
    let first_name = text.strip_prefix('{').unwrap_or(text).trim_start();
    ["\"format_version\"", "\"resource_changes\"", "\"terraform_version\"", "\"applyable\"", "\"planned_values\""]
        .iter()
        .any(|name| first_name.starts_with(name))
}

/// The next `{` that starts a line, or that starts a plan or a message after a log line's prefix.
fn next_document(text: &str, from: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let (mut at, mut line_start) = (from, from);
    loop {
        let found = at + memchr::memchr(b'{', &bytes[at..])?;
        line_start = memchr::memrchr2(b'\n', b'\r', &bytes[at..found]).map_or(line_start, |end| at + end + 1);
        let prefix = text[line_start..found].trim_start();
        line_start = found - prefix.len();
        // The workflow commands of setup-terraform's wrapper repeat the plan that it has just printed.
        let is_echo =
            prefix.len() < 80 && ["::debug::", "::set-output", "##[debug]"].iter().any(|c| prefix.contains(c));
        let is_ours = text[found..].starts_with("{\"format_version\"") || text[found..].starts_with("{\"@level\"");
        if is_echo {
            at = line_end(text, found);
        } else if prefix.is_empty() || is_ours {
            return Some(found);
        } else {
            at = found + 1;
        }
    }
}

/// The last run in what `plan -json` or `apply -json` printed.
pub fn last_stream(output: Vec<u8>) -> Option<Stream> {
    let Ok(Content::Streams(mut streams)) = detect(output) else { return None };
    streams.pop()
}
