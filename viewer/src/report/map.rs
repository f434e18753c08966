//! The "at a glance" grid: one coloured cell for each root, instance or host, the unusual ones first.

use terragucci_model::index::ReportIndex;
use terragucci_model::schema::{Action, Group};
use terragucci_model::text::{counted, grouped_digits, visible};
use terragucci_view::unit_noun;
use yew::prelude::*;

use crate::model::{Model, ModelProps};
use crate::state::encoded;
use crate::widgets::{span, unit_url};

/// With more units than this, one cell stands for several units of a common kind.
const MAX_CELLS: usize = 1_500;
const GROUP_COLOURS: [&str; 4] = ["g0", "g1", "g2", "g3"];

/// Units whose cells have the same colour, and share a line of the legend.
struct Kind<'a> {
    class: &'static str,
    /// Shown in the legend, for readers who cannot tell the colours apart.
    glyph: &'static str,
    words: String,
    /// The search that lists them.
    query: Option<String>,
    units: Vec<&'a str>,
}

fn kinds<'a>(model: &'a Model, index: &ReportIndex<'_>) -> Vec<Kind<'a>> {
    let kind = |class, glyph, words: &str, query: Option<&str>| Kind {
        class,
        glyph,
        words: words.into(),
        query: query.map(String::from),
        units: Vec::new(),
    };
    let mut failed = kind("failed", "✕", "failed", Some("is:failed"));
    let mut destroys =
        kind("destroy", "−", &format!("{} or replacing", model.words.destroying), Some("action:destroy"));
    let mut doubtful = kind("doubtful", "!", "partial, forgetting or failing a check", None);
    let mut near = kind("near", "≈", &format!("near miss with no {}", model.words.destroy_noun), Some("is:near"));
    let mut other = kind("other", "•", "with other changes", None);
    let mut unchanged = kind("none", "", "with no changes", Some("is:unchanged"));
    let mut large = Vec::<Kind<'_>>::new();
    failed.units.extend(model.report().roots.iter().filter(|root| root.is_failed()).map(|root| root.path.as_str()));
    for card in &model.cards {
        let groups = model.groups_of(card);
        let is_plain = |group: &&&Group| {
            !group.no_changes && group.destroys == 0 && group.near.is_none() && group.extends.is_none()
        };
        let alike: usize = groups.iter().filter(is_plain).map(|group| group.units.len()).sum();
        let is_rest = matches!(card, terragucci_view::Card::Rest(_));
        let colour = GROUP_COLOURS.get(large.len()).filter(|_| alike > 1 && !is_rest);
        if let Some(colour) = colour {
            let label = index.label(&groups[0].id);
            let is_one = groups.len() == 1;
            let words = if is_one { format!("alike, in group {label}") } else { "alike but for their values".into() };
            large.push(kind(colour, "", &words, is_one.then_some(&format!("group:{label}"))));
        }
        for group in groups {
            let forgets = group.changes.iter().any(|change| change.action == Action::Forget);
            let is_doubtful = |unit: &&str| {
                forgets
                    || index.root(unit).is_some_and(|root| !root.checks.is_empty() || !index.partial(root).is_empty())
            };
            let kind = match large.last_mut().filter(|_| colour.is_some()) {
                _ if group.destroys > 0 => &mut destroys,
                _ if group.no_changes => &mut unchanged,
                _ if group.near.is_some() || group.extends.is_some() => &mut near,
                Some(kind) => kind,
                _ => &mut other,
            };
            // A failed host is also a member of a group, and already has its cell among the failed.
            let has_failed = |unit: &&str| index.root(unit).is_some_and(|root| root.is_failed());
            for unit in group.units.iter().map(String::as_str).filter(|unit| !has_failed(unit)) {
                if group.destroys == 0 && is_doubtful(&unit) {
                    doubtful.units.push(unit)
                } else {
                    kind.units.push(unit)
                }
            }
        }
    }
    [failed, destroys, doubtful, near, other]
        .into_iter()
        .chain(large)
        .chain([unchanged])
        .filter(|kind| !kind.units.is_empty())
        .collect()
}

#[component]
pub fn Map(ModelProps { model }: &ModelProps) -> Html {
    let kinds = model.with_index(|index| kinds(model, index));
    let total: usize = kinds.iter().map(|kind| kind.units.len()).sum();
    if total < 2 {
        return Html::default();
    }
    let noun = model.with_index(unit_noun);
    let scale = total.div_ceil(MAX_CELLS);
    let per_cell = |kind: &Kind<'_>| if kind.units.len() > 100 { scale } else { 1 };
    let cells = kinds.iter().flat_map(|kind| {
        kind.units.chunks(per_cell(kind)).map(move |units| {
            let more = if units.len() > 1 { format!(" and {} more", units.len() - 1) } else { String::new() };
            let title = format!("{}{more}: {}", visible(units[0]), kind.words);
            // The Tab key skips the cells: there can be hundreds, and the lists below hold the same links.
            html! { <a class={kind.class} href={unit_url(model, units[0])} {title} tabindex="-1"></a> }
        })
    });
    let legend = kinds.iter().map(|kind| {
        let each = if per_cell(kind) > 1 { format!(" ({scale} to a cell)") } else { String::new() };
        let words = format!("{} {}{each}", grouped_digits(kind.units.len() as u64), kind.words);
        let href = kind.query.as_ref().map(|query| format!("#?q={}", encoded(query)));
        html! { <li><i class={kind.class} aria-hidden="true">{kind.glyph}</i><a {href}>{words}</a></li> }
    });
    let size = match total {
        ..=120 => "large",
        121..=500 => "medium",
        _ => "small",
    };
    html! {
        <section class="map">
            <h2>{format!("The {} at a glance ", model.words.whole)}{span("count", &counted(total, noun))}</h2>
            <div class={classes!("cells", size)}>{for cells}</div>
            <ul class="legend">{for legend}</ul>
        </section>
    }
}
