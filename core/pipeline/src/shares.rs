//! Spreading the plans of a run over jobs, and ordering them within one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::Repository;

/// Starting a job takes about a minute, so a shorter share would gain little.
const SECONDS_OF_A_SHARE: f64 = 90.0;
/// GitHub runs this many jobs at once for a free account.
const MAX_SHARES: usize = 20;
/// More roots than this that read one another may be split. Each part then plans the upstreams that it needs.
const MAX_KEPT_TOGETHER: usize = 20;

/// The roots of a run.
#[derive(Default)]
pub struct Workload {
    roots: BTreeMap<String, Task>,
}

struct Task {
    seconds: f64,
    /// The roots of the run whose plans it waits for.
    needs: Vec<String>,
}

/// A guess from the code alone, so that every job makes the same one.
fn estimated_seconds(repository: &Repository, root: &str) -> f64 {
    let node = &repository.graph.roots[root];
    let folders = node.modules.iter().map(String::as_str).chain([repository.code_folder(root)]);
    let modules = folders.filter_map(|folder| repository.modules.get(folder));
    let blocks: usize = modules.map(|module| module.lines.len()).sum();
    let start = if node.may_need_providers || repository.units.contains_key(root) { 15.0 } else { 1.0 };
    let fetching = if node.calls_remote_modules { 10.0 } else { 0.0 };
    start + fetching + blocks as f64 * 0.2
}

impl Workload {
    pub fn new<'a>(repository: &Repository, roots: impl IntoIterator<Item = &'a String>) -> Self {
        let roots = BTreeSet::from_iter(roots.into_iter().map(String::as_str));
        let task = |root: &str| {
            let node = &repository.graph.roots[root];
            // A plain root waits only for the roots that it reads: `waves.after` orders applies and not plans. A check
            // for drift uses no other root's plan.
            let is_needed = |upstream: &&str| {
                repository.units.contains_key(root)
                    || (!repository.mode.checks_drift() && node.reads.iter().any(|link| link.upstream == *upstream))
            };
            let needs = node.upstreams().into_iter().filter(|upstream| roots.contains(upstream)).filter(is_needed);
            Task { seconds: estimated_seconds(repository, root), needs: needs.map(String::from).collect() }
        };
        Self { roots: roots.iter().map(|root| (root.to_string(), task(root))).collect() }
    }

    /// Replaces the guesses wherever a root's time is known.
    pub fn with_times(mut self, seconds_of: impl Fn(&str) -> Option<f64>) -> Self {
        for (root, task) in &mut self.roots {
            task.seconds = seconds_of(root).unwrap_or(task.seconds);
        }
        self
    }

    pub fn needs(&self, root: &str) -> &[String] {
        &self.roots[root].needs
    }

    /// The root and all that it waits for, however indirectly.
    fn with_needs<'a>(&'a self, root: &'a str) -> BTreeSet<&'a str> {
        reachable(root, |root| self.needs(root).iter().map(String::as_str).collect())
    }

    fn seconds_of<'a>(&self, roots: impl IntoIterator<Item = &'a str>) -> f64 {
        roots.into_iter().map(|root| self.roots[root].seconds).sum()
    }

    /// The order in which to start: a slow root first, and an upstream as early as its slowest reader.
    pub fn slowest_first(&self) -> Vec<&str> {
        let mut longest = BTreeMap::<&str, f64>::new();
        for root in self.roots.keys() {
            let chain = self.with_needs(root);
            let seconds = self.seconds_of(chain.iter().copied());
            for member in chain {
                let own = longest.entry(member).or_default();
                *own = own.max(seconds);
            }
        }
        let mut order = Vec::from_iter(longest.keys().copied());
        order.sort_by(|a, b| longest[b].total_cmp(&longest[a]));
        order
    }

    /// How many jobs the run is worth. `is_reused` says which roots will likely need no plan, unless an upstream does.
    pub fn share_count(&self, parallelism: usize, is_reused: impl Fn(&str) -> bool) -> usize {
        let roots = self.roots.keys().map(String::as_str);
        let reused = BTreeSet::from_iter(roots.clone().filter(|root| is_reused(root)));
        let planned = Vec::from_iter(roots.filter(|root| !self.with_needs(root).is_subset(&reused)));
        let wanted = self.seconds_of(planned.iter().copied()) / parallelism as f64 / SECONDS_OF_A_SHARE;
        let wanted = (wanted.ceil() as usize).min(planned.len().div_ceil(parallelism)).clamp(1, MAX_SHARES);
        self.shares(wanted).iter().filter(|share| !share.is_empty()).count().max(1)
    }

    /// The roots of each of `count` shares. Every reader is with its upstreams.
    pub fn shares(&self, count: usize) -> Vec<BTreeSet<&str>> {
        let fair = self.seconds_of(self.roots.keys().map(String::as_str)) / count as f64;
        let mut parts = Vec::new();
        for group in self.groups() {
            if group.len() > MAX_KEPT_TOGETHER && self.seconds_of(group.iter().copied()) > fair {
                let read = BTreeSet::from_iter(group.iter().flat_map(|root| self.needs(root)).map(String::as_str));
                parts.extend(group.difference(&read).map(|last| self.with_needs(last)));
            } else {
                parts.push(group);
            }
        }
        parts.sort_by_cached_key(|part| Reverse((self.seconds_of(part.iter().copied()) * 1000.0) as u64));
        let mut shares = vec![(0.0, BTreeSet::new()); count];
        for part in parts {
            let with_part = |(seconds, roots): &(f64, BTreeSet<&str>)| {
                seconds + self.seconds_of(part.iter().copied().filter(|root| !roots.contains(root)))
            };
            if let Some(lightest) = shares.iter_mut().min_by(|a, b| with_part(a).total_cmp(&with_part(b))) {
                lightest.0 = with_part(lightest);
                lightest.1.extend(part);
            }
        }
        shares.into_iter().map(|(_, roots)| roots).collect()
    }

    /// The sets of roots that are linked by what they wait for.
    fn groups(&self) -> Vec<BTreeSet<&str>> {
        let mut neighbours = BTreeMap::<&str, Vec<&str>>::new();
        for (root, task) in &self.roots {
            neighbours.entry(root).or_default().extend(task.needs.iter().map(String::as_str));
            for needed in &task.needs {
                neighbours.entry(needed).or_default().push(root);
            }
        }
        let (mut groups, mut seen) = (Vec::new(), BTreeSet::new());
        for root in self.roots.keys() {
            if !seen.contains(root.as_str()) {
                let group = reachable(root, |root| neighbours[root].clone());
                seen.extend(group.iter().copied());
                groups.push(group);
            }
        }
        groups
    }
}

fn reachable<'a>(start: &'a str, next: impl Fn(&'a str) -> Vec<&'a str>) -> BTreeSet<&'a str> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(root) = pending.pop() {
        if found.insert(root) {
            pending.extend(next(root));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each root has its seconds, and the positions of the roots that it reads.
    fn workload(roots: &[(f64, Vec<usize>)]) -> Workload {
        let name = |at: &usize| format!("r{at:03}");
        let task = |(at, (seconds, needs)): (usize, &(f64, Vec<usize>))| {
            (name(&at), Task { seconds: *seconds, needs: needs.iter().filter(|it| **it < at).map(name).collect() })
        };
        Workload { roots: roots.iter().enumerate().map(task).collect() }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_root_is_in_a_share_with_its_upstreams(
            roots in prop::collection::vec((1.0..90.0, prop::collection::vec(0..60usize, 0..3)), 0..60),
            count in 1..9usize,
        ) {
            let workload = workload(&roots);
            let shares = workload.shares(count);
            prop_assert_eq!(BTreeSet::from_iter(shares.iter().flatten()).len(), roots.len());
            for share in &shares {
                prop_assert!(share.iter().flat_map(|root| workload.needs(root)).all(|it| share.contains(it.as_str())));
            }
            if roots.len() <= MAX_KEPT_TOGETHER {
                prop_assert_eq!(shares.iter().flatten().count(), roots.len());
            }
        }
    }

    #[test]
    fn the_readers_of_one_upstream_are_spread_evenly() {
        let workload = workload(&vec![(15.0, vec![0]); 101]);
        assert_eq!(Vec::from_iter(workload.shares(4).iter().map(BTreeSet::len)), [26; 4]);
    }

    #[test]
    fn the_upstream_of_a_slow_reader_starts_first() {
        let workload = workload(&[(5.0, vec![]), (20.0, vec![]), (1.0, vec![]), (30.0, vec![2])]);
        assert_eq!(workload.slowest_first(), ["r002", "r003", "r001", "r000"]);
    }

    #[test]
    fn only_much_work_is_worth_more_jobs() {
        let count = |roots: usize, is_reused: fn(&str) -> bool| {
            workload(&vec![(15.0, vec![]); roots]).share_count(4, is_reused)
        };
        assert_eq!([0, 20, 100, 1500].map(|roots| count(roots, |_| false)), [1, 1, 5, 20]);
        assert_eq!(count(1500, |root| root != "r007"), 1);
    }
}
