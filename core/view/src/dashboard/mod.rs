//! The pages of a report store, as data. The static summary and the viewer both draw these.

mod audit;
mod dora;
mod estate;
mod graph;
mod history;
mod index;
mod run_view;
mod words;

use terragucci_model::Result;
use terragucci_model::schema::store::{AuditEntry, AuditSummary, Document, Dora, Estate, History, RunIndex, RunView};

use crate::cell::Cell;
use crate::drawing::Drawing;
use crate::outline::Tone;

#[derive(Default)]
pub struct Dashboard {
    pub title: String,
    /// Times and links, beside the title.
    pub facts: Vec<Cell>,
    pub tone: Tone,
    pub headline: String,
    pub scope: String,
    /// What the page leaves out, or could not know.
    pub caveats: Vec<String>,
    pub panels: Vec<Panel>,
}

#[derive(Default)]
pub struct Panel {
    pub id: &'static str,
    pub title: &'static str,
    pub tone: Tone,
    pub starts_open: bool,
    pub note: String,
    pub charts: Vec<Chart>,
    pub drawing: Option<Drawing>,
    pub heads: &'static [&'static str],
    pub rows: Vec<Vec<Cell>>,
    /// How many of the first rows need a person.
    pub urgent_rows: usize,
    /// For each row, the fragment ids that lead to it. Empty if nothing links to the rows.
    pub anchors: Vec<Vec<String>>,
}

/// One figure, week by week.
pub struct Chart {
    pub title: &'static str,
    pub overall: String,
    /// The week, the figure as a share of the greatest, and the figure in words.
    pub bars: Vec<(String, f64, String)>,
}

impl Panel {
    fn new(
        id: &'static str,
        title: &'static str,
        heads: &'static [&'static str],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        Self { id, title, heads, rows: rows.into_iter().collect(), ..Self::default() }
    }

    /// How many rows are shown unasked. None that needs a person is held back.
    pub fn rows_at_first(&self) -> usize {
        match self.tone {
            Tone::Caution | Tone::Danger => usize::MAX,
            _ if self.drawing.is_some() => 8,
            _ => self.urgent_rows.max(25),
        }
    }

    fn open(self, tone: Tone) -> Self {
        Self { starts_open: true, tone, ..self }
    }

    fn noting(self, note: &str) -> Self {
        Self { note: note.into(), ..self }
    }
}

/// What a page shows.
pub enum StorePage {
    Index(RunIndex),
    Estate(Estate),
    Run(RunView),
    History(History),
    Dora(Dora),
    /// With the newest entries, newest first.
    Audit(AuditSummary, Vec<AuditEntry>),
}

impl StorePage {
    /// The documents to embed in the page for the viewer: the id and the JSON of each script element.
    pub fn islands(&self) -> Vec<(&'static str, String)> {
        use terragucci_model::json::compact;
        match self {
            Self::Index(index) => vec![("terragucci-index", compact(index))],
            Self::Estate(estate) => vec![("terragucci-estate", compact(estate))],
            Self::Run(view) => vec![("terragucci-run", compact(view))],
            Self::History(history) => vec![("terragucci-history", compact(history))],
            Self::Dora(dora) => vec![("terragucci-dora", compact(dora))],
            Self::Audit(summary, entries) => {
                vec![("terragucci-audit", compact(summary)), ("terragucci-entries", compact(entries))]
            }
        }
    }

    /// `island` gives the text of a page's element by its id.
    pub fn of_page(island: &dyn Fn(&str) -> Option<String>) -> Option<Result<Self>> {
        fn read<T: Document>(text: Option<String>, subject: impl FnOnce(T) -> StorePage) -> Option<Result<StorePage>> {
            Some(T::parse(&text?).map(subject))
        }
        let entries = || serde_json::from_str(&island("terragucci-entries").unwrap_or_default()).unwrap_or_default();
        read(island("terragucci-index"), Self::Index)
            .or_else(|| read(island("terragucci-estate"), Self::Estate))
            .or_else(|| read(island("terragucci-run"), Self::Run))
            .or_else(|| read(island("terragucci-history"), Self::History))
            .or_else(|| read(island("terragucci-dora"), Self::Dora))
            .or_else(|| read(island("terragucci-audit"), |summary| Self::Audit(summary, entries())))
    }

    pub fn dashboard(&self) -> Dashboard {
        let mut dashboard = match self {
            Self::Index(index) => index::dashboard(index),
            Self::Estate(estate) => estate::dashboard(estate),
            Self::Run(view) => run_view::dashboard(view),
            Self::History(history) => history::dashboard(history),
            Self::Dora(dora) => dora::dashboard(dora),
            Self::Audit(summary, entries) => audit::dashboard(summary, entries),
        };
        dashboard.panels.retain(|panel| !panel.rows.is_empty());
        dashboard.facts.retain(|fact| !fact.is_empty());
        dashboard
    }
}

impl Cell {
    /// What a search finds it by.
    pub fn searched_text(&self) -> String {
        match self {
            Self::Hash(hash, _) => hash.clone(),
            Self::Several(cells) => Vec::from_iter(cells.iter().map(Self::searched_text)).join(" "),
            _ => self.words(),
        }
    }

    /// The cell as plain text.
    pub fn words(&self) -> String {
        match self {
            Self::Empty => String::new(),
            Self::Text(text) | Self::Code(text) | Self::Number(text) | Self::Unit(text) | Self::Digest(text) => {
                text.clone()
            }
            Self::Badge(_, text) | Self::Link(text, _) | Self::Bar(_, text) => text.clone(),
            Self::Hash(hash, _) => words::short(hash),
            Self::Units(units) => units.join(", "),
            Self::Several(cells) => {
                cells.iter().map(Self::words).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ")
            }
        }
    }
}
