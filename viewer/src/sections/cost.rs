use terragucci_model::schema::Report;
use terragucci_model::text::grouped_digits;
use yew::prelude::*;

use crate::model::Model;
use crate::widgets::{Cell, facts, file_url, table};

pub fn money(amount: Option<f64>, currency: &str, is_change: bool) -> String {
    let Some(amount) = amount else { return "not estimated".into() };
    let cents = (amount.abs() * 100.0).round() as u64;
    let sign = if cents == 0 {
        ""
    } else if amount < 0.0 {
        "−"
    } else if is_change {
        "+"
    } else {
        ""
    };
    format!("{sign}{}.{:02} {currency}", grouped_digits(cents / 100), cents % 100)
}

pub fn summary(report: &Report) -> Option<String> {
    report.cost.as_ref().map(|cost| format!("{} a month", money(cost.monthly_delta, &cost.currency, true)))
}

pub fn view(model: &Model) -> Html {
    let Some(cost) = &model.report().cost else { return Html::default() };
    let amount = |amount| money(amount, &cost.currency, false);
    let size = |delta: Option<f64>| delta.map_or(0.0, f64::abs);
    let mut roots: Vec<_> = cost.roots.iter().collect();
    roots.sort_by_key(|root| std::cmp::Reverse(size(root.monthly_delta).to_bits()));
    let largest = roots.first().map_or(0.0, |root| size(root.monthly_delta)).max(0.01);
    let rows = roots.iter().map(|root| {
        vec![
            Cell::Unit(root.root.clone()),
            Cell::Bar(size(root.monthly_delta) / largest, money(root.monthly_delta, &cost.currency, true)),
            root.past_monthly_total.map(|total| Cell::Number(amount(Some(total)))).unwrap_or_default(),
            root.monthly_total.map(|total| Cell::Number(amount(Some(total)))).unwrap_or_default(),
            Cell::Several(vec![
                Cell::link("estimate", root.output.as_deref().map(file_url).as_ref()),
                Cell::text(root.error.as_ref()),
            ]),
        ]
    });
    let totals = vec![
        ("Monthly", Cell::Text(format!("{} → {}", amount(cost.past_monthly_total), amount(cost.monthly_total)))),
        ("Estimator", Cell::Code(cost.estimator.clone())),
    ];
    let table = table(model, "Monthly cost by root", &["Root", "Change", "Before", "After", "Source"], rows.collect());
    [facts(model, totals), table].into_iter().collect()
}
