//! A page of the store: its first rows as static HTML, its documents, and the viewer.

use terragucci_core::host::joined_parts;
use terragucci_core::render::page::{Frame, Island, Viewer, escaped};
use terragucci_model::text::{grouped_digits, listed, safe_url};
use terragucci_view::dashboard::{Dashboard, Panel, StorePage};
use terragucci_view::{Cell, Outline, Paragraph, Rich, Section, Style, Tone, terminal};

/// The most rows of a panel in the static HTML. A panel that needs attention has all of its rows.
const STATIC_ROWS: usize = 50;

pub fn store_page(subject: &StorePage, viewer: &Viewer<'_>) -> String {
    let Dashboard { title, facts, tone, headline, scope, caveats, panels } = subject.dashboard();
    let title = escaped(&title);
    let facts = facts.iter().map(cell).collect::<Vec<_>>().join(" · ");
    let caveats: String = caveats.iter().map(|caveat| format!("<p>{}</p>", escaped(caveat))).collect();
    let mut body = format!(
        "<h1>{title}</h1>\n<p>{facts}</p>\n<div class=\"verdict {}\"><p><strong>{}</strong> {}</p>{caveats}</div>\n",
        tone.class(),
        escaped(&headline),
        escaped(&scope),
    );
    body.extend(panels.iter().filter(|panel| panel.starts_open).map(panel));
    let islands = subject.islands();
    let writers = Vec::from_iter(islands.iter().map(|(id, json)| (*id, move |out: &mut dyn FnMut(&str)| out(json))));
    let islands = Vec::from_iter(writers.iter().map(|(id, write)| (*id, write as Island<'_>)));
    joined_parts(&mut |out| Frame { title: &title, body: &body, islands: &islands }.write(viewer, out))
}

/// What stands at `estate.html` until `estate` first runs, so that the links up to it lead somewhere.
pub const NO_ESTATE_YET: &str = "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>Estate</title>\n\
    <p>This store has no estate yet. <code>terragucci estate</code> writes it.\n<p><a href=\"index.html\">All runs</a>\n</html>\n";

/// The verdict and what needs attention, for a terminal.
pub fn store_summary(dashboard: &Dashboard) -> String {
    let section = |panel: &Panel| {
        let row = |row: &Vec<Cell>| {
            let cells = panel.heads.iter().zip(row).filter(|(_, cell)| !cell.is_empty());
            let cells: Vec<_> =
                cells.map(|(head, cell)| format!("{}: {}", head.to_lowercase(), cell.words())).collect();
            Paragraph::item(Rich::default().quote(cells.join(" · ")), 1)
        };
        Section { title: panel.title.into(), paragraphs: panel.rows.iter().map(row).collect(), ..Section::default() }
    };
    let lead = vec![Rich::default().words(format!("{}. {}.", dashboard.headline, dashboard.scope))];
    let sections = dashboard.panels.iter().filter(|panel| panel.tone > Tone::Plain).map(section).collect();
    terminal::text(&Outline { lead, sections, ..Outline::default() }, Style::FILE)
}

fn panel(panel: &Panel) -> String {
    let rows = &panel.rows[..panel.rows.len().min(panel.rows_at_first().max(STATIC_ROWS))];
    let used: Vec<_> = (0..panel.heads.len()).filter(|at| rows.iter().any(|row| !row[*at].is_empty())).collect();
    let heads: String = used.iter().map(|at| format!("<th scope=\"col\">{}</th>", panel.heads[*at])).collect();
    let row = |row: &Vec<Cell>| {
        let cell = |at: &usize| format!("<td data-head=\"{}\">{}</td>", panel.heads[*at], cell(&row[*at]));
        format!("<tr>{}</tr>\n", String::from_iter(used.iter().map(cell)))
    };
    let more = Some(panel.rows.len() - rows.len()).filter(|more| *more > 0);
    let more =
        more.map(|more| format!("<p class=\"muted\">and {} more, which need scripts</p>", grouped_digits(more as u64)));
    let rows: String = rows.iter().map(row).collect();
    format!(
        "<section class=\"table\"><h2>{}</h2><table><thead><tr>{heads}</tr></thead>\n{rows}</table>{}</section>\n",
        panel.title,
        more.unwrap_or_default()
    )
}

fn cell(it: &Cell) -> String {
    match it {
        Cell::Link(words, url) if safe_url(url).is_some() => {
            format!("<a href=\"{}\">{}</a>", escaped(url), escaped(words))
        }
        Cell::Hash(_, Some(url)) => cell(&Cell::Link(it.words(), url.clone())),
        Cell::Badge(class, words) => format!("<span class=\"badge {class}\">{}</span>", escaped(words)),
        Cell::Code(text) | Cell::Digest(text) => format!("<code>{}</code>", escaped(text)),
        Cell::Units(units) => escaped(&listed(units.iter(), 10)),
        Cell::Several(cells) => cells.iter().map(cell).collect::<Vec<_>>().join(" "),
        _ => escaped(&it.words()),
    }
}
