//! The documents of a report store. None holds a value of an attribute, an output or a state.
//!
//! A `path` is a run's folder. That of an attempt which a rerun has followed ends in `attempts/<id>`.

mod audit;
mod dora;
mod estate;
mod index;
mod project;
mod roots;
mod run_view;

pub use audit::*;
pub use dora::*;
pub use estate::*;
pub use index::*;
pub use project::*;
pub use roots::*;
pub use run_view::*;

use crate::{Error, ErrorKind, Result};

/// A JSON file with a `schema`.
pub trait Document: serde::Serialize + serde::de::DeserializeOwned + Default {
    const SCHEMA: &str;
    const FILE: &str;

    fn schema(&mut self) -> &mut String;

    fn empty() -> Self {
        let mut document = Self::default();
        *document.schema() = Self::SCHEMA.into();
        document
    }

    fn parse(text: &str) -> Result<Self> {
        let damaged =
            |cause: String| Error::new(ErrorKind::Input, format!("this is no sound {}: {cause}", Self::SCHEMA));
        let mut document: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| damaged(format!("it breaks off or goes wrong at line {}", error.line())))?;
        if document.schema() == Self::SCHEMA { Ok(document) } else { Err(damaged("it has another `schema`".into())) }
    }

    fn to_json(&self) -> String {
        crate::json::indented(self)
    }
}

macro_rules! documents {
    ($($type:ident: $name:literal in $file:literal,)*) => {
        $(impl Document for $type {
            const SCHEMA: &str = concat!("terragucci.", $name, "/v1");
            const FILE: &str = $file;

            fn schema(&mut self) -> &mut String {
                &mut self.schema
            }
        })*

        /// The JSON Schema of one of these, by the name in its `schema`.
        #[cfg(feature = "json-schema")]
        pub(super) fn json_schema(name: &str) -> Option<String> {
            match name {
                $($name => Some(super::generate::generate::<$type>($type::SCHEMA)),)*
                _ => None,
            }
        }
    };
}

documents! {
    RunIndex: "report-index" in "index.json",
    Inventory: "inventory" in "inventory.json",
    Changes: "changes" in "changes.json",
    States: "state-versions" in "states.json",
    Edges: "state-edges" in "edges.json",
    Roots: "roots" in "roots.json",
    RunView: "run" in "run.json",
    Environments: "ephemeral" in "ephemeral.json",
    Estate: "estate" in "estate.json",
    History: "history" in "history.json",
    Dora: "dora" in "dora.json",
    AuditEntry: "audit" in "audit.jsonl",
    AuditSummary: "audit-summary" in "audit.json",
}
