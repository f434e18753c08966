//! Addresses and ports as ranges of numbers.

use std::net::{IpAddr, Ipv4Addr};
use std::ops::RangeInclusive;

pub(in crate::findings) type Range = RangeInclusive<u128>;

/// IPv4 addresses come first, and IPv6 addresses after them, so the two never overlap.
const IPV4_END: u128 = u32::MAX as u128;
pub(super) const ANY_IPV4: Range = 0..=IPV4_END;
pub(super) const ANY_ADDRESS: Range = 0..=u128::MAX;
pub(super) const ANY_PORT: Range = 0..=65_535;
/// An address on the internet that no one's rule names on purpose, from a range for documentation.
pub(super) const A_STRANGER: u128 = Ipv4Addr::new(198, 51, 100, 251).to_bits() as u128;

/// An address, a network such as `10.0.0.0/8`, or `first-last`.
pub(in crate::findings) fn addresses(text: &str) -> Option<Range> {
    if let Some((first, last)) = text.split_once('-') {
        return Some(*addresses(first)?.start()..=*addresses(last)?.end());
    }
    let (address, length) =
        text.trim().split_once('/').map_or((text.trim(), None), |(address, length)| (address, Some(length)));
    let (bits, width, first): (u128, u32, u128) = match address.parse().ok()? {
        IpAddr::V4(address) => (address.to_bits().into(), 32, 0),
        IpAddr::V6(address) => (address.to_bits(), 128, IPV4_END + 1),
    };
    let free = width.checked_sub(length.map_or(Some(width), |length| length.parse().ok())?)?;
    let host = 1_u128.checked_shl(free).map_or(u128::MAX, |size| size - 1);
    Some((bits & !host).max(first)..=(bits | host).max(first))
}

/// Whether a range is a sixteenth of all addresses of its kind, or more.
pub(in crate::findings) fn is_vast(range: &Range) -> bool {
    let size = range.end().saturating_sub(*range.start());
    size >= if *range.start() <= IPV4_END { IPV4_END >> 4 } else { u128::MAX >> 4 }
}

/// `80`, `1000-2000` or `*`.
pub(super) fn ports(text: &str) -> Option<Range> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    if text == "*" { Some(ANY_PORT) } else { Some(first.trim().parse().ok()?..=last.trim().parse().ok()?) }
}

/// What is left of some ports from some addresses without each of `others`. `None` if that is in too many pieces.
pub(super) fn left_over(whole: [Range; 2], others: impl Iterator<Item = [Range; 2]>) -> Option<Vec<[Range; 2]>> {
    const MAX_PIECES: usize = 256;
    let mut pieces = vec![whole];
    for other in others {
        pieces = pieces.into_iter().flat_map(|piece| without(piece, &other)).collect();
        if pieces.len() > MAX_PIECES {
            return None;
        }
    }
    Some(pieces)
}

fn without(mut piece: [Range; 2], other: &[Range; 2]) -> Vec<[Range; 2]> {
    if (0..2).any(|axis| piece[axis].end() < other[axis].start() || other[axis].end() < piece[axis].start()) {
        return vec![piece];
    }
    let mut pieces = Vec::new();
    for axis in 0..2 {
        let ((start, end), (from, to)) = (piece[axis].clone().into_inner(), other[axis].clone().into_inner());
        let outside = [(start < from).then(|| start..=from - 1), (to < end).then(|| to + 1..=end)];
        for range in outside.into_iter().flatten() {
            piece[axis] = range;
            pieces.push(piece.clone());
        }
        piece[axis] = start.max(from)..=end.min(to);
    }
    pieces
}
