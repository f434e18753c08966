//! `core` for JavaScript. `js/index.ts` is the public interface; this crate only converts.
//!
//! Documents cross as bytes or text, never as objects, because JavaScript rounds large numbers.

mod build;
mod failure;
mod inputs;
mod memory;
mod query;

use serde::Serialize;
use serde::de::DeserializeOwned;
use terragucci_core::digest::Digests;
use terragucci_core::{ForgeKind, Query, Report, Style, Verdict, compare, decode_text, render, verify_report};
use terragucci_embed::VIEWER;
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};

use failure::{Failure, Result};

fn from_js<T: DeserializeOwned>(value: JsValue, what: &str) -> Result<T> {
    // The converter's own message quotes the value, which may be a secret.
    serde_wasm_bindgen::from_value(value)
        .map_err(|_| Failure::argument(format!("{what} has a value of the wrong type")))
}

fn to_js(value: &impl Serialize) -> Result<JsValue> {
    serde_wasm_bindgen::to_value(value).map_err(|error| Failure::Thrown(error.into()))
}

fn parsed(report: Vec<u8>) -> Result<Report> {
    Ok(Report::parse(&decode_text(report)?)?)
}

fn digests(key: Option<String>) -> Digests {
    key.filter(|key| !key.is_empty()).map_or_else(Digests::default, |key| Digests::keyed(key.as_bytes()))
}

fn forge_named(name: &str) -> Result<ForgeKind> {
    ForgeKind::named(name).ok_or_else(|| {
        Failure::argument(format!("`forge` is not one of {}", ForgeKind::NAMES.map(|(name, _)| name).join(", ")))
    })
}

#[wasm_bindgen]
pub fn read_report(report: Vec<u8>) -> Result<String> {
    Ok(parsed(report)?.to_json())
}

#[derive(Serialize)]
struct Verification<'a> {
    ok: bool,
    problems: &'a [String],
    checks: Vec<Check<'a>>,
}

#[derive(Serialize)]
struct Check<'a> {
    field: &'a str,
    verdict: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<&'static str>,
}

#[wasm_bindgen]
pub fn verify(report: Vec<u8>, key: Option<String>) -> Result<JsValue> {
    let found = verify_report(&decode_text(report)?, &digests(key))?;
    let checks = found.checks.iter().map(|check| {
        let (verdict, why) = match check.verdict {
            Verdict::Matches => ("matches", None),
            Verdict::NeedsKey => ("needs-key", None),
            Verdict::Unchecked(why) => ("unchecked", Some(why)),
            _ => ("differs", None),
        };
        Check { field: &check.field, verdict, why }
    });
    to_js(&Verification { ok: found.holds(), problems: &found.schema_problems, checks: checks.collect() })
}

#[wasm_bindgen]
pub fn plan_digest(plan: Vec<u8>, key: Option<String>) -> Result<String> {
    Ok(digests(key).of_whole_plan(terragucci_core::detect::only_plan(plan)?.root())?)
}

#[wasm_bindgen]
pub fn set_digest(members: JsValue, key: Option<String>) -> Result<String> {
    let members: Vec<(String, Option<String>)> = from_js(members, "a member")?;
    Ok(digests(key).set(members.iter().map(|(root, digest)| (root.as_str(), digest.as_deref()))))
}

#[wasm_bindgen]
pub fn note(report: Vec<u8>, forge: &str) -> Result<String> {
    Ok(render::note(&parsed(report)?, forge_named(forge)?))
}

#[wasm_bindgen]
pub fn summary(report: Vec<u8>, query: &str, colour: bool) -> Result<String> {
    let query: Query = query.parse()?;
    Ok(render::summary(&parsed(report)?, &query, if colour { Style::COLOUR } else { Style::FILE }))
}

#[wasm_bindgen]
pub fn verdict(report: Vec<u8>, query: &str) -> Result<String> {
    let query: Query = query.parse()?;
    Ok(render::verdict(&parsed(report)?, &query))
}

#[wasm_bindgen]
pub fn page(report: Vec<u8>) -> Result<String> {
    Ok(render::report_page(&parsed(report)?, &VIEWER))
}

#[wasm_bindgen]
pub fn comparison(old: Vec<u8>, new: Vec<u8>, format: &str, forge: &str) -> Result<String> {
    let old = parsed(old).map_err(|failure| failure.about("the old report"))?;
    let new = parsed(new).map_err(|failure| failure.about("the new report"))?;
    match format {
        "json" => Ok(compare(&old, &new).to_json()),
        "text" => Ok(render::comparison_text(&compare(&old, &new), Style::FILE)),
        "markdown" => Ok(render::comparison_note(&compare(&old, &new), forge_named(forge)?)),
        "html" => Ok(render::comparison_page(&old, &new, &VIEWER)),
        _ => Err(Failure::argument("`format` is not text, markdown or html")),
    }
}
