use serde::Serialize;
use terragucci_core::schema::Entry;
use terragucci_core::{Query, ReportIndex, Selection};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::failure::Result;

#[derive(Serialize)]
struct Match<'a> {
    root: &'a str,
    changes: Vec<Entry>,
}

/// The selected roots with their selected changes, as JSON.
#[wasm_bindgen]
pub fn query(report: Vec<u8>, query: &str) -> Result<String> {
    let query: Query = query.parse()?;
    let report = crate::parsed(report)?;
    let index = ReportIndex::new(&report);
    let selection = Selection::new(query, &index);
    let matches = selection.entries(&index).into_iter().map(|(root, changes)| Match { root, changes });
    // These types have only string keys, so they always serialize.
    Ok(serde_json::to_string(&matches.collect::<Vec<_>>()).unwrap_or_default())
}
