//! Tables and lists of facts, described as data.

use terragucci_core::view::visible;
use yew::prelude::*;

use super::{Shared, UnitList, badge, code, link, message, span, unit_link, use_pager};
use crate::dom;
use crate::model::Model;

#[derive(Clone, Default)]
pub enum Cell {
    #[default]
    Empty,
    Text(String),
    Code(String),
    Number(String),
    /// Its kind, which is a class, and its words.
    Badge(&'static str, String),
    Unit(String),
    Units(Vec<String>),
    /// Words and address.
    Link(String, String),
    Digest(String),
    /// A share of the longest bar, and its label.
    Bar(f64, String),
    Several(Vec<Cell>),
}

impl Cell {
    pub fn text(text: Option<impl ToString>) -> Self {
        text.map_or(Self::Empty, |text| Self::Text(text.to_string()))
    }

    pub fn code(text: Option<&String>) -> Self {
        text.cloned().map_or(Self::Empty, Self::Code)
    }

    pub fn digest(digest: Option<&String>) -> Self {
        digest.cloned().map_or(Self::Empty, Self::Digest)
    }

    pub fn link(words: &str, url: Option<&String>) -> Self {
        url.map_or(Self::Empty, |url| Self::Link(words.into(), url.clone()))
    }

    pub fn lines(lines: &[String]) -> Self {
        Self::Text(lines.join("\n"))
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Empty => true,
            Self::Text(text) => text.is_empty(),
            Self::Units(units) => units.is_empty(),
            Self::Several(cells) => cells.iter().all(Self::is_empty),
            _ => false,
        }
    }

    fn view(&self, model: Model) -> Html {
        match self {
            Self::Empty => Html::default(),
            Self::Text(text) => message(text),
            Self::Code(text) => code(text),
            Self::Number(text) => span("number", text),
            Self::Badge(kind, text) => badge(kind, text),
            Self::Unit(unit) => unit_link(Some(model), unit),
            Self::Units(units) => html! { <UnitList {model} units={Shared::new(units.clone())} /> },
            Self::Link(words, url) => link(words, url),
            Self::Digest(digest) => html! { <Digest digest={digest.clone()} /> },
            Self::Bar(share, label) => {
                let style = format!("width:{}%", (share.clamp(0.0, 1.0) * 100.0).ceil() as u8);
                html! { <div class="bar">{span("number", label)}<span class="track"><i {style}></i></span></div> }
            }
            Self::Several(cells) => {
                html! { <div class="several">{for cells.iter().map(|cell| cell.view(model))}</div> }
            }
        }
    }
}

pub type Facts = Vec<(&'static str, Cell)>;

/// The facts that have a value.
pub fn facts(model: Model, facts: Facts) -> Html {
    let rows = facts.iter().filter(|(_, cell)| !cell.is_empty());
    html! { <dl class="facts">{for rows.map(|(name, cell)| html! { <><dt>{*name}</dt><dd>{cell.view(model)}</dd></> })}</dl> }
}

/// A table without its empty columns; or nothing, without rows.
pub fn table(model: Model, title: &'static str, heads: &[&str], rows: Vec<Vec<Cell>>) -> Html {
    let is_used =
        |column: &(usize, &&str)| rows.iter().any(|row| row.get(column.0).is_some_and(|cell| !cell.is_empty()));
    let columns = heads.iter().enumerate().filter(is_used).map(|(at, head)| (at, visible(head).into_owned())).collect();
    if rows.is_empty() {
        Html::default()
    } else {
        html! { <Table {model} {title} contents={Shared::new((columns, rows))} /> }
    }
}

/// The position and the head of each column that is shown, and the rows.
type Contents = (Vec<(usize, String)>, Vec<Vec<Cell>>);

#[derive(Properties, PartialEq)]
struct TableProps {
    model: Model,
    title: &'static str,
    contents: Shared<Contents>,
}

#[component]
fn Table(&TableProps { model, title, ref contents }: &TableProps) -> Html {
    let (columns, rows) = &**contents;
    let pager = use_pager(12);
    let row = |row: &Vec<Cell>| {
        html! {
            <tr>{for columns.iter().map(|(at, _)| html! { <td>{row.get(*at).map(|cell| cell.view(model))}</td> })}</tr>
        }
    };
    html! {
        <div class="table" tabindex="0" role="group" aria-label={title}>
            <table>
                <caption>{title}</caption>
                <thead><tr>{for columns.iter().map(|(_, head)| html! { <th scope="col">{head}</th> })}</tr></thead>
                <tbody>{for rows.iter().take(pager.shown).map(row)}</tbody>
            </table>
            {pager.more(rows.len())}
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct DigestProps {
    digest: String,
}

#[component]
fn Digest(DigestProps { digest }: &DigestProps) -> Html {
    let words = use_state(|| "Copy");
    let (setter, text) = (words.setter(), digest.clone());
    let onclick = move |_| {
        let (setter, text) = (setter.clone(), text.clone());
        wasm_bindgen_futures::spawn_local(async move {
            setter.set(if dom::copy(&text).await { "Copied" } else { "Select it to copy" })
        });
    };
    html! { <span class="digest">{code(digest)}<button aria-live="polite" {onclick}>{*words}</button></span> }
}
