//! Reading and writing a report.

use std::borrow::Cow;

use crate::json::{self, Index, MAX_REPORT_DEPTH, Node, Splices, indented};
use crate::schema::{Comparison, Field, REPORT_SCHEMA, Report, UnknownMembers};
use crate::{Error, ErrorKind, Result};

pub const REPORT_ISLAND: &str = "terragucci-report";
const MAX_INDENTED_CHANGES: usize = 1_000;

/// The tag that opens a document inside a page. It is put together at run time, so that a search of a page for it
/// does not also find the viewer's own code.
pub fn island_opening(id: &str) -> String {
    format!("<script type=\"application/json\" id={}>", json::quoted(id))
}

fn not_a_report(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::NotAReport, cause)
        .with_hint("give the report.json or report.html that `terragucci report` wrote")
}

impl Report {
    /// Reads a `report.json` or a `report.html`, of any minor version and from any writer.
    pub fn parse(text: &str) -> std::result::Result<Self, Error> {
        // One of ours needs none of `readable_json`'s work, whose index would double the memory that reading takes.
        let is_ours = |report: &Self| report.schema == REPORT_SCHEMA && report.extensions.is_some();
        if is_our_json(text.as_bytes())
            && let Some(report) = serde_json::from_str(text).ok().filter(is_ours)
        {
            return Ok(report);
        }
        serde_json::from_str(&readable_json(text)?).map_err(|error| {
            // serde's wording quotes the value that it met, and only a missing field's name is safe to repeat.
            let wording = error.to_string();
            let missing = wording.split(" at line").next().filter(|cause| cause.starts_with("missing field"));
            let cause = missing.unwrap_or("a field has the wrong type");
            not_a_report(format!("this report is damaged: {cause} (line {}, column {})", error.line(), error.column()))
        })
    }

    /// The report as `report.json` holds it, with a final newline.
    pub fn to_json(&self) -> String {
        let mut text = String::new();
        self.write_json(&mut |part| text.push_str(part));
        text
    }

    /// Only programs read a large report, which indenting would make twice as large.
    pub fn write_json(&self, out: &mut dyn FnMut(&str)) {
        if self.roots.iter().map(|root| root.changes.len().max(1)).sum::<usize>() <= MAX_INDENTED_CHANGES {
            return out(&indented(self));
        }
        json::write_compact(self, out);
        out("\n");
    }
}

impl Comparison {
    /// The comparison as indented JSON, with a final newline.
    pub fn to_json(&self) -> String {
        indented(self)
    }
}

/// The JSON of a report, taken out of its page if it is in one. In a report without `extensions`, members that have
/// the name of an extension field are renamed, so that they are kept but not interpreted.
pub fn readable_json(text: &str) -> Result<Cow<'_, str>> {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let text = if text.starts_with('<') { island(text)? } else { text };
    let index = Index::with_depth(text, MAX_REPORT_DEPTH).map_err(|fault| match fault.kind {
        _ if text.is_empty() => not_a_report("this file is empty"),
        json::FaultKind::Truncated => not_a_report("this JSON stops early"),
        json::FaultKind::Malformed => not_a_report(format!("this is not valid JSON (byte {})", fault.offset)),
        json::FaultKind::Repetitive => not_a_report("an object in this JSON repeats its names too often"),
        json::FaultKind::TooDeep => not_a_report(format!("this JSON nests deeper than {MAX_REPORT_DEPTH} levels")),
    })?;
    let root = index.root(text);
    check_schema(root)?;
    if root.get("extensions").and_then(Node::as_u64).is_some() {
        return Ok(text.into());
    }
    let mut splices = Splices::default();
    Report::find_extensions(root, &mut |key| {
        let inside_quote = key.span().start + 1;
        splices.replace(inside_quote..inside_quote, UnknownMembers::SET_ASIDE);
    });
    Ok(if splices.is_empty() { text.into() } else { splices.apply(text).into() })
}

/// Whether a text starts as we write a report: with `extensions`, before any member that holds others.
fn is_our_json(text: &[u8]) -> bool {
    let start = text.strip_prefix(b"{").and_then(|members| members.split(|byte| b"{[".contains(byte)).next());
    start.is_some_and(|start| start.split(|byte| *byte == b'"').any(|word| word == b"extensions"))
}

fn check_schema(root: Node<'_>) -> Result<()> {
    let schema = root.str_of("schema").unwrap_or_default();
    match schema.strip_prefix("terragucci.report/v").map(str::parse::<u32>) {
        Some(Ok(1)) => Ok(()),
        Some(Ok(major)) => {
            let cause = format!("this report is terragucci.report/v{major}, and this version reads {REPORT_SCHEMA}");
            Err(Error::new(ErrorKind::UnsupportedVersion, cause).with_hint("open it with the terragucci that wrote it"))
        }
        _ if root.get("resource_changes").or(root.get("planned_values")).is_some() => {
            Err(not_a_report("this is a plan, not a report").with_hint("run `terragucci report` on it first"))
        }
        _ => Err(not_a_report(format!("this is not a report: its `schema` is not {REPORT_SCHEMA}"))),
    }
}

fn island(page: &str) -> Result<&str> {
    let (_, rest) =
        page.split_once(&island_opening(REPORT_ISLAND)).ok_or_else(|| not_a_report("this page holds no report"))?;
    rest.split_once("</script>").map(|(json, _)| json).ok_or_else(|| not_a_report("this page stops early"))
}
