//! The "at a glance" grid: one coloured cell for each root, the unusual ones first. In a report on one root, each
//! change has a cell. Once an edit is chosen, the cells that it does not land in fade.

use std::collections::HashSet;

use terragucci_analysis::query::{Standing, standings};
use terragucci_model::schema::Edit;
use terragucci_model::text::{counted, grouped_digits, visible};
use yew::prelude::*;

use crate::model::{Model, ModelProps};
use crate::state::{Action, encoded};
use crate::widgets::{code, span, unit_url, use_store};

/// With more units than this, one cell stands for several units of a common kind.
const MAX_CELLS: usize = 1_500;

/// How a standing is drawn and explained.
struct Look {
    class: &'static str,
    /// Shown in the legend, for readers who cannot tell the colours apart.
    glyph: &'static str,
    words: String,
    /// Narrows the search for its roots to the changes that give them their standing.
    term: &'static str,
}

fn look(standing: Standing, model: &Model) -> Look {
    let graver = model.words.destroy_noun;
    let (class, glyph, words, term) = match standing {
        Standing::Failed => ("failed", "✕", "failed".into(), ""),
        Standing::Destroys => ("destroy", "−", model.words.destroying.into(), " action:destroy"),
        Standing::Risk => ("risk", "▲", format!("with a high finding and no {graver}"), " is:high"),
        Standing::Outlier => ("near", "≈", format!("with an outlier and no {graver}"), " is:outlier"),
        Standing::Doubtful => ("doubtful", "!", "partial, forgetting or failing a check".into(), ""),
        Standing::Changed => ("changed", "", "with other changes".into(), ""),
        Standing::Unchanged => ("none", "", "with no changes".into(), ""),
    };
    Look { class, glyph, words, term }
}

pub fn is_drawn(model: &Model) -> bool {
    match &model.report().roots[..] {
        [only] => only.changes.len() > 1,
        roots => !roots.is_empty(),
    }
}

fn landings<'a>(edit: &'a Edit, model: &Model) -> HashSet<&'a str> {
    let is_one_root = model.report().roots.len() == 1;
    edit.places.iter().map(|place| if is_one_root { place.address.as_str() } else { place.root.as_str() }).collect()
}

#[component]
pub fn Map(ModelProps { model }: &ModelProps) -> Html {
    let store = use_store();
    let chosen = store.chosen_edit.clone();
    html! { if is_drawn(model) { <Grid model={model.clone()} {chosen} view={store.dispatcher()} /> } }
}

/// Apart from [`Map`], so that it is not drawn again when something else in the view changes.
#[derive(Properties, PartialEq)]
struct GridProps {
    model: Model,
    chosen: Option<String>,
    view: UseReducerDispatcher<crate::state::View>,
}

#[component]
fn Grid(GridProps { model, chosen, view }: &GridProps) -> Html {
    let mut units = standings(model.index(), model.folded());
    units.sort_by_key(|(standing, _)| *standing);
    let chosen = model.review().edits.iter().map(|edit| &**edit).find(|edit| Some(&edit.id) == chosen.as_ref());
    let reached = chosen.map(|edit| landings(edit, model));
    let noun = if model.report().roots.len() == 1 { "change" } else { model.words.root };
    let scale = units.len().div_ceil(MAX_CELLS);
    let (mut cells, mut legend) = (Vec::new(), Vec::new());
    for alike in units.chunk_by(|a, b| a.0 == b.0) {
        let (look, per_cell) = (look(alike[0].0, model), if alike.len() > 100 { scale } else { 1 });
        let is_reached = |name: &str| reached.as_ref().is_none_or(|reached| reached.contains(name));
        let mut names: Vec<_> = alike.iter().map(|(_, name)| *name).collect();
        // One cell must not stand both for units that the edit reaches and for others.
        if per_cell > 1 {
            names.sort_by_cached_key(|name| !is_reached(name));
        }
        for names in names.chunk_by(|a, b| is_reached(a) == is_reached(b)).flat_map(|run| run.chunks(per_cell)) {
            let more = if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
            let title = format!("{}{more}: {}", visible(names[0]), look.words);
            let class = classes!(look.class, (!is_reached(names[0])).then_some("faded"));
            // The Tab key skips the cells: there can be hundreds, and the lists below hold the same links.
            cells.push(html! { <a {class} href={unit_url(model, names[0])} {title} tabindex="-1"></a> });
        }
        let each = if per_cell > 1 { format!(" ({scale} to a cell)") } else { String::new() };
        let words = format!("{} {}{each}", grouped_digits(alike.len() as u64), look.words);
        let href = format!("#?q={}&view=report", encoded(&format!("map:{}{}", alike[0].0.name(), look.term)));
        legend.push(html! { <li><i class={look.class} aria-hidden="true">{look.glyph}</i><a {href}>{words}</a></li> });
    }
    let size = match units.len() {
        ..=120 => "large",
        121..=500 => "medium",
        _ => "small",
    };
    let view = view.clone();
    html! {
        <section class={classes!("map", chosen.map(|_| "pinned"))}>
            <h2>{format!("The {} at a glance ", model.words.whole)}{span("count", &counted(units.len(), noun))}</h2>
            if let Some((edit, reached)) = chosen.zip(reached.as_ref()) {
                <p role="status">
                    {code(edit.path.as_deref().or(edit.address.as_deref()).unwrap_or_default())}
                    {format!(" lands in {} of {}. ", grouped_digits(reached.len() as u64), counted(units.len(), noun))}
                    <button class="quiet" onclick={move |_| view.dispatch(Action::ChooseEdit(None))}>{"Show all"}</button>
                </p>
            }
            <div class={classes!("cells", size)}>{for cells}</div>
            <ul class="legend">{for legend}</ul>
        </section>
    }
}
