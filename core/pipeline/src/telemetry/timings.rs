//! A root's timings, from the spans that the binary sent.

use std::collections::BTreeMap;

use foldhash::HashMap;
use terragucci_core::redact::Scrubber;
use terragucci_model::schema::{
    Aggregate, LockWait, ProviderCall, ProviderInit, RootTimings, TimedResource, TimingDetail,
};

use super::Span;

const SLOWEST: usize = 10;

fn milliseconds(nanoseconds: u64) -> f64 {
    (nanoseconds as f64 / 1e5).round() / 10.0
}

fn slowest<T>(items: impl Iterator<Item = T>, ms: fn(&T) -> f64) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort_by(|a, b| ms(b).total_cmp(&ms(a)));
    items.truncate(SLOWEST);
    items
}

/// Fills a root's lists from the spans of its plan. Where they say nothing, what the UI stream gave stays.
pub(crate) fn add_spans(timings: &mut RootTimings, spans: &[Span], scrubber: &Scrubber) {
    let text = |span: &Span, name: &str| {
        span.attributes.get(&format!("opentofu.{name}")).map(|text| scrubber.scrub(text).into_owned())
    };
    let length = |span: &Span| span.end.saturating_sub(span.start);
    let named = |name: &'static str| spans.iter().filter(move |span| span.name == name);
    let by_id: HashMap<_, _> = spans.iter().map(|span| (&span.id, span)).collect();
    let mut refreshes = HashMap::<_, u64>::default();
    for span in named("Refresh resource instance") {
        *refreshes.entry(&span.parent).or_default() += length(span);
    }

    let resource = |span: &Span| {
        let address = text(span, "resource_instance.address")?;
        Some(TimedResource {
            r#type: text(span, "resource.type")
                .or_else(|| Some(terragucci_model::address::parts(&address).r#type.into())),
            address,
            action: text(span, "resource_instance.action"),
            provider: text(span, "provider_instance.address"),
            ms: milliseconds(length(span)),
            refresh_ms: refreshes.get(&span.id).copied().map(milliseconds),
            ..TimedResource::default()
        })
    };
    let resources =
        named("Plan resource instance changes").chain(named("Apply resource instance changes")).filter_map(resource);
    let resources = slowest(resources, |resource| resource.ms);
    if !resources.is_empty() {
        timings.resources = resources;
        timings.detail = TimingDetail::Resources;
        timings.note = None;
    }

    let call = |span: &Span| {
        let (_, method) = span.name.strip_prefix("tfplugin")?.split_once(".Provider/")?;
        let mut above = std::iter::successors(Some(span), |span| by_id.get(&span.parent).copied()).take(8);
        Some(ProviderCall {
            method: scrubber
                .scrub(span.attributes.get("rpc.method").map_or(method, |name| crate::paths::file_name(name)))
                .into(),
            provider: text(span, "provider.address"),
            r#type: text(span, "resource.type"),
            address: above.find_map(|span| text(span, "resource_instance.address")),
            ms: milliseconds(length(span)),
            ..ProviderCall::default()
        })
    };
    timings.provider_calls = slowest(spans.iter().filter_map(call), |call| call.ms);

    let mut starts = BTreeMap::<String, Vec<u64>>::new();
    for span in named(if named("Start provider").next().is_some() { "Start provider" } else { "Configure provider" }) {
        let provider = text(span, "provider.address").or_else(|| text(span, "provider.source"));
        let provider = provider.filter(|provider| provider != "terraform.io/builtin/terraform");
        if let Some(provider) = provider {
            starts.entry(provider).or_default().push(length(span));
        }
    }
    let start = |(provider, lengths): (String, Vec<u64>)| ProviderInit {
        provider,
        count: lengths.len() as u64,
        ms: milliseconds(lengths.iter().fold(0, |sum, length| sum.saturating_add(*length))),
        max_ms: milliseconds(lengths.into_iter().max().unwrap_or(0)),
        ..ProviderInit::default()
    };
    timings.provider_init = slowest(starts.into_iter().map(start), |start| start.ms);

    let wait = |span: &Span| LockWait {
        backend: text(span, "state.backend"),
        operation: text(span, "state.lock.operation"),
        attempts: text(span, "state.lock.attempts").and_then(|count| count.parse().ok()),
        ms: milliseconds(length(span)),
        ..LockWait::default()
    };
    if named("State lock wait").next().is_some() {
        timings.lock_waits = slowest(named("State lock wait").map(wait), |wait| wait.ms);
    }
    timings.aggregates = spans.iter().filter_map(|span| aggregate(span, scrubber)).collect();
    timings.aggregates.sort_by(|a, b| b.ms.total_cmp(&a.ms));
    timings.aggregates.truncate(2 * SLOWEST);
    if !timings.aggregates.is_empty() {
        timings.detail = if timings.resources.is_empty() { TimingDetail::Aggregate } else { TimingDetail::Resources };
        timings.note = Some("the binary summed some of its spans, so single resources and calls may be missing".into());
    }
    timings.spans = spans.len() as u64;
}

/// choudoufu sends one span for many when an estate is large.
fn aggregate(span: &Span, scrubber: &Scrubber) -> Option<Aggregate> {
    let of = span.name.strip_prefix("Aggregate: ")?;
    let text = |name: &str| span.attributes.get(name).map(|text| scrubber.scrub(text).into_owned());
    let number = |name: &str| {
        span.attributes.get(&format!("choudoufu.aggregate.{name}"))?.parse::<f64>().ok().filter(|it| it.is_finite())
    };
    let ms = |name| (number(name).unwrap_or(0.0) * 10.0).round() / 10.0;
    Some(Aggregate {
        of: scrubber.scrub(of).into(),
        kind: text("choudoufu.aggregate.kind"),
        r#type: text("opentofu.resource.type"),
        provider: text("opentofu.provider.address"),
        method: text("rpc.method"),
        count: number("count").unwrap_or(0.0) as u64,
        detailed: number("detailed_count").unwrap_or(0.0) as u64,
        ms: ms("duration_total_ms"),
        max_ms: ms("duration_max_ms"),
        slowest: text("choudoufu.aggregate.slowest"),
        groups: number("groups").map(|count| count as u64),
        ..Aggregate::default()
    })
}
