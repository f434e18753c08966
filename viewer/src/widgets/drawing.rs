use terragucci_view::{BOX_HEIGHT, BOX_WIDTH, Drawing};
use yew::prelude::*;

/// A graph of boxes and arrows, as SVG. `label` describes it to screen readers.
pub fn drawing(drawing: &Drawing, label: &'static str) -> Html {
    let boxes = drawing.boxes.iter().map(|(name, class, x, y)| {
        html! {
            <g class={*class} transform={format!("translate({x} {y})")}>
                <rect width={BOX_WIDTH.to_string()} height={BOX_HEIGHT.to_string()} rx="5" /><text x="8" y="18">{name}</text>
            </g>
        }
    });
    html! {
        <div class="graph" tabindex="0" role="img" aria-label={label}>
            <svg width={drawing.width.to_string()} height={drawing.height.to_string()}><path d={drawing.curves.clone()} />{for boxes}</svg>
        </div>
    }
}
