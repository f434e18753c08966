use terragucci_model::text::grouped_digits;
use yew::prelude::*;

/// How much of a long list is rendered.
pub struct Pager {
    pub shown: usize,
    setter: UseStateSetter<usize>,
}

#[hook]
pub fn use_pager(first: usize) -> Pager {
    let shown = use_state(|| first);
    Pager { shown: *shown, setter: shown.setter() }
}

impl Pager {
    /// The button for the next part, if there is one. Each part is larger than the last.
    pub fn more(&self, total: usize) -> Html {
        let Some(rest @ 1..) = total.checked_sub(self.shown) else { return Html::default() };
        let setter = self.setter.clone();
        let step = (self.shown * 2).clamp(50, 400);
        let next = self.shown + step;
        let rest_text = grouped_digits(rest as u64);
        let words = if rest <= step {
            format!("Show the other {rest_text}")
        } else {
            format!("Show {step} of {rest_text} more")
        };
        html! { <button class="more" onclick={move |_| setter.set(next)}>{words}</button> }
    }
}
