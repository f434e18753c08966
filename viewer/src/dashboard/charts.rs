use terragucci_view::dashboard::Chart;
use yew::prelude::*;

use crate::widgets::span;

pub fn view(charts: &[Chart]) -> Html {
    let bar = |(week, share, figure): &(String, f64, String)| {
        let style = format!("--share:{}%", (share.clamp(0.0, 1.0) * 100.0).ceil() as u8);
        html! { <li><span class="well"><i {style}>{span("number", figure)}</i></span>{span("muted", week)}</li> }
    };
    let chart = |chart: &Chart| {
        html! {
            <figure>
                <figcaption><strong>{chart.title}</strong>{" "}{span("muted", &chart.overall)}</figcaption>
                <ul>{for chart.bars.iter().map(bar)}</ul>
            </figure>
        }
    };
    html! { <div class="weeks">{for charts.iter().map(chart)}</div> }
}
