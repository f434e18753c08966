//! How much a text stands for: an amount with its unit, a machine's size, a version or a schedule.

use terragucci_catalog::Words;

const MINUTE: f64 = 60.0;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;

/// In bytes or seconds. A bare `m` is minutes here.
fn factor(unit: &str) -> Option<f64> {
    Some(match unit.trim().to_ascii_lowercase().trim_end_matches('s') {
        _ if unit == "ms" => 0.001,
        "" | "%" | "b" | "sec" | "second" => 1.0,
        "k" | "ki" | "kb" | "kib" => 1e3,
        "mi" | "mb" | "mib" | "mbp" => 1e6,
        "m" if unit == "M" => 1e6,
        "g" | "gi" | "gb" | "gib" | "gbp" => 1e9,
        "t" | "ti" | "tb" | "tib" => 1e12,
        "m" | "min" | "minute" => MINUTE,
        "h" | "hour" | "hourly" => HOUR,
        "d" | "day" | "daily" => DAY,
        "w" | "week" | "weekly" => 7.0 * DAY,
        "month" | "monthly" => 30.0 * DAY,
        "y" | "year" | "yearly" => 365.0 * DAY,
        _ => return None,
    })
}

/// `12`, `2Gi`, `30s`, `7 days` or `P30D`.
pub(super) fn amount(text: &str) -> Option<f64> {
    if text.starts_with('P') {
        let seconds =
            text.parse().and_then(|span: jiff::Span| span.total((jiff::Unit::Second, jiff::civil::date(2001, 1, 1))));
        // Azure spells "never" as more days than a calendar holds.
        return seconds.ok().or_else(|| Some(text[1..].split_once('D')?.0.parse::<f64>().ok()? * DAY));
    }
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !".-".contains(c)).unwrap_or(text.len()));
    Some(number.parse::<f64>().ok()? * factor(unit)?)
}

/// Beside a bare number, as for Kubernetes' processors, `m` is thousandths.
pub(super) fn amounts(old: &str, new: &str) -> Option<(f64, f64)> {
    let read = |own: &str, other: &str| match own.strip_suffix('m') {
        Some(thousandths) if other.parse::<f64>().is_ok() => Some(thousandths.parse::<f64>().ok()? / 1000.0),
        _ => amount(own),
    };
    read(old, new).zip(read(new, old))
}

/// The day of a time as RFC 3339 writes it.
pub(in crate::findings) fn date(text: &str) -> Option<jiff::civil::Date> {
    text.get(..10)?.parse().ok()
}

fn numbers(text: &str) -> Vec<f64> {
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
}

/// Sizes that are named as clothes are, with `large` as 1.
fn named_size(text: &str) -> Option<f64> {
    let words = Words::of(&text.replace("X-", "X"));
    let last = words.each().next_back()?;
    Some(match last.trim_start_matches(|c: char| c.is_ascii_digit()) {
        "nano" => 1.0 / 16.0,
        "micro" | "xsmall" => 1.0 / 8.0,
        "small" => 0.25,
        "medium" => 0.5,
        "large" => 1.0,
        "xlarge" => 2.0 * numbers(last).first().unwrap_or(&1.0),
        "xxlarge" => 4.0,
        _ => return None,
    })
}

/// What part of a machine's size is left, by the number in its name that falls most.
pub(super) fn size_ratio(old: &str, new: &str) -> Option<f64> {
    let without_service = |text| str::trim_end_matches(str::trim_end_matches(text, ".search"), ".elasticsearch");
    if let Some((old, new)) = named_size(without_service(old)).zip(named_size(without_service(new))) {
        return Some(new / old);
    }
    let (old, new) = (numbers(old), numbers(new));
    let ratios = old.iter().zip(&new).filter(|(was, _)| **was > 0.0).map(|(was, now)| now / was);
    ratios.reduce(f64::min).filter(|_| old.len() == new.len())
}

#[derive(Debug, PartialEq)]
pub(super) enum VersionStep {
    Jump,
    Back,
}

pub(super) fn version_step(old: &str, new: &str) -> Option<VersionStep> {
    let (old, new) = (numbers(old), numbers(new));
    let [(old_major, old_minor), (new_major, new_minor)] =
        [&old, &new].map(|numbers| (numbers.first().copied().unwrap_or(f64::NAN), numbers.get(1).copied()));
    // A date or a build's number says nothing of what changes.
    if !(old_major < 1000.0 && new_major < 1000.0) {
        return None;
    }
    let minor_step = old_minor.zip(new_minor).filter(|_| old_major == new_major).map_or(0.0, |(old, new)| new - old);
    // Kubernetes stays at 1, and its nodes can follow only one release at a time.
    let skips_release = old_major == 1.0 && old_minor >= Some(20.0) && minor_step > 1.0;
    if new_major > old_major || skips_release {
        Some(VersionStep::Jump)
    } else {
        (new_major < old_major || minor_step < 0.0).then_some(VersionStep::Back)
    }
}

/// The mean seconds between two runs of a cron line, `rate(5 minutes)`, `every 2 hours`, `daily` or a duration.
pub(super) fn period(schedule: &str) -> Option<f64> {
    let inner = ["cron(", "rate(", "every ", "@"].iter().find_map(|start| schedule.strip_prefix(start));
    let inner = inner.unwrap_or(schedule).trim_end_matches(')');
    let fields = Vec::from_iter(inner.split_whitespace());
    let [minutes, hours, days, months, weekdays] = match fields[..] {
        // AWS adds the year at the end, and others the second at the start.
        [a, b, c, d, e] => [a, b, c, d, e],
        [a, b, c, d, e, _] if schedule.starts_with("cron(") => [a, b, c, d, e],
        [_, a, b, c, d, e, ..] => [a, b, c, d, e],
        _ => return amount(inner).or_else(|| factor(inner).filter(|seconds| *seconds >= HOUR)),
    };
    let shares = [(minutes, 60.0), (hours, 24.0), (days, 30.0), (months, 12.0), (weekdays, 7.0)];
    Some(MINUTE / shares.into_iter().map(|(field, all)| (cron_count(field, all) / all).min(1.0)).product::<f64>())
}

/// How many of `all` values a field names.
fn cron_count(field: &str, all: f64) -> f64 {
    let count = |part: &str| match (part.split_once('/'), &numbers(part)[..]) {
        (Some(_), [.., step]) => all / step.max(1.0),
        (None, [first, last]) if part.contains('-') => (last - first).abs() + 1.0,
        (None, []) if part.contains(['*', '?', '-']) => all,
        _ => 1.0,
    };
    field.split(',').map(count).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_compared_across_units() {
        for (old, new, ratio) in
            [("2Gi", "200Mi", 0.1), ("2", "500m", 0.25), ("1h", "30m", 0.5), ("P10D", "PT24H", 0.1)]
        {
            let (was, now) = amounts(old, new).unwrap();
            assert!((now / was - ratio).abs() < 1e-9, "{old} to {new}");
        }
        assert_eq!(["10.0.1.4", "v2", "Premium", "2027-01-01", ""].map(amount), [None; 5]);
    }

    #[test]
    fn a_size_is_read_in_each_cloud_s_spelling() {
        assert_eq!(size_ratio("db.r6g.4xlarge", "db.r6g.large"), Some(0.125));
        assert_eq!(size_ratio("r6g.2xlarge.search", "r7g.xlarge.search"), Some(0.5));
        assert_eq!(size_ratio("Standard_D16s_v5", "Standard_D4s_v5"), Some(0.25));
        assert_eq!(size_ratio("n2-standard-8", "n2-standard-16"), Some(1.0));
    }

    #[test]
    fn only_a_major_or_skipped_release_is_a_jump() {
        let steps = [("14.12", "16.4"), ("POSTGRES_14", "POSTGRES_15"), ("1.28", "1.31"), ("8.0", "5.7")];
        let (jump, back) = (|| Some(VersionStep::Jump), Some(VersionStep::Back));
        assert_eq!(steps.map(|(old, new)| version_step(old, new)), [jump(), jump(), jump(), back]);
        for (old, new) in
            [("14.12", "14.13"), ("1.30", "1.31"), ("1.2.0", "1.6.0"), ("2023-01", "2024-06"), ("latest", "2")]
        {
            assert_eq!(version_step(old, new), None, "{old} to {new}");
        }
    }

    #[test]
    fn a_schedule_has_a_period() {
        for (schedule, seconds) in
            [("*/5 * * * *", 300.0), ("cron(0 3 ? * SUN *)", 7.0 * DAY), ("rate(2 hours)", 2.0 * HOUR), ("Daily", DAY)]
        {
            assert!((period(schedule).unwrap() - seconds).abs() < 1.0, "{schedule}");
        }
    }
}
