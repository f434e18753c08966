/// A stable sort by a number, lowest first.
///
/// Every use of the standard sort compiles to several kilobytes of its own, and each page carries the viewer's code.
/// All uses of this one share a single sort.
pub fn sort_by_rank<T>(items: &mut Vec<T>, rank: impl FnMut(&T) -> u64) {
    let order = order(items.iter().map(rank).collect());
    let mut unsorted: Vec<_> = items.drain(..).map(Some).collect();
    items.extend(order.into_iter().filter_map(|(_, at)| unsorted[at].take()));
}

#[inline(never)]
fn order(ranks: Vec<u64>) -> Vec<(u64, usize)> {
    let mut order: Vec<_> = ranks.into_iter().zip(0..).collect();
    order.sort_unstable();
    order
}

/// Ranks stretches of a text from left to right, and of two that start together the longer first.
pub(crate) fn span_rank(span: &std::ops::Range<usize>) -> u64 {
    ((span.start as u64) << 32) | u64::from(u32::MAX - span.end as u32)
}
