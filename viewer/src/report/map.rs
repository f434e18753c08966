//! The "at a glance" grid: one coloured cell for each root, the unusual ones first. In a report on one root, each
//! change has a cell. Once an edit is chosen, the cells that it does not land in fade.

use std::collections::HashSet;

use terragucci_model::schema::{Action as ChangeAction, Change, Edit, OutlierKind, Root};
use terragucci_model::text::{counted, grouped_digits, visible};
use yew::prelude::*;

use crate::model::{Model, ModelProps};
use crate::state::{Action, encoded};
use crate::widgets::{code, span, unit_url, use_store};

/// With more units than this, one cell stands for several units of a common kind.
const MAX_CELLS: usize = 1_500;

/// What decides a cell's colour, in the order of the cells.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Failed,
    Destroys,
    Risk,
    Outlier,
    Doubtful,
    Changed,
    Unchanged,
}

/// How a kind is drawn and explained.
struct Look {
    class: &'static str,
    /// Shown in the legend, for readers who cannot tell the colours apart.
    glyph: &'static str,
    words: String,
    /// The search that lists them.
    query: Option<&'static str>,
}

impl Kind {
    fn look(self, model: &Model) -> Look {
        let (class, glyph, words, query) = match self {
            Self::Failed => ("failed", "✕", "failed".into(), Some("is:failed")),
            Self::Destroys => {
                ("destroy", "−", format!("{} or replacing", model.words.destroying), Some("action:destroy"))
            }
            Self::Risk => {
                ("risk", "▲", format!("with a high finding and no {}", model.words.destroy_noun), Some("is:high"))
            }
            Self::Outlier => {
                ("near", "≈", format!("with an outlier and no {}", model.words.destroy_noun), Some("is:outlier"))
            }
            Self::Doubtful => ("doubtful", "!", "partial, forgetting or failing a check".into(), None),
            Self::Changed => ("changed", "", "with other changes".into(), None),
            Self::Unchanged => ("none", "", "with no changes".into(), Some("is:unchanged")),
        };
        Look { class, glyph, words, query }
    }

    fn of_change(change: &Change) -> Self {
        if change.action.destroys() {
            Self::Destroys
        } else if change.action == ChangeAction::Forget || change.forgets {
            Self::Doubtful
        } else {
            Self::Changed
        }
    }

    fn of_root(root: &Root, model: &Model) -> Self {
        let is_partial = !model.index().partial(root).is_empty();
        let own = [
            (root.is_failed(), Self::Failed),
            (model.index().high_findings(root) > 0, Self::Risk),
            (model.outliers.contains(&root.path), Self::Outlier),
            (is_partial || !root.checks.is_empty(), Self::Doubtful),
            (root.is_changed(), Self::Changed),
        ];
        let own = own.into_iter().filter(|(holds, _)| *holds).map(|(_, kind)| kind);
        own.chain(root.changes.iter().map(Self::of_change)).min().unwrap_or(Self::Unchanged)
    }
}

/// Each cell's kind and its name: a root's path, or in a report on one root an address.
fn units(model: &Model) -> Vec<(Kind, &str)> {
    let mut units: Vec<_> = match &model.report().roots[..] {
        [only] => {
            let outliers = model.folded().outliers.iter().filter(|outlier| outlier.kind != OutlierKind::Missing);
            let odd: HashSet<_> = outliers.flat_map(|outlier| &outlier.places).map(|place| &place.address).collect();
            let risky: HashSet<_> = model.report().high_findings().map(|finding| &finding.address).collect();
            let kind = |change: &Change| {
                let marks = [(&risky, Kind::Risk), (&odd, Kind::Outlier)];
                let mark = marks.into_iter().find(|(addresses, _)| addresses.contains(&change.address));
                Kind::of_change(change).min(mark.map_or(Kind::Unchanged, |(_, kind)| kind))
            };
            only.changes.iter().map(|change| (kind(change), change.address.as_str())).collect()
        }
        roots => roots.iter().map(|root| (Kind::of_root(root, model), root.path.as_str())).collect(),
    };
    units.sort_by_cached_key(|(kind, _)| *kind);
    units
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
    let units = units(model);
    let chosen = model.folded().edits.iter().find(|edit| Some(&edit.id) == chosen.as_ref());
    let reached = chosen.map(|edit| landings(edit, model));
    let noun = if model.report().roots.len() == 1 { "change" } else { model.words.root };
    let scale = units.len().div_ceil(MAX_CELLS);
    let (mut cells, mut legend) = (Vec::new(), Vec::new());
    for alike in units.chunk_by(|a, b| a.0 == b.0) {
        let (look, per_cell) = (alike[0].0.look(model), if alike.len() > 100 { scale } else { 1 });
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
        let href = look.query.map(|query| format!("#?q={}", encoded(query)));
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
