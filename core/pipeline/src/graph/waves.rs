//! Numbering the waves. A root always comes in a later wave than the roots that it follows.

use std::collections::{BTreeMap, BTreeSet};

use terragucci_core::config::{GateRule, Gates};
use terragucci_model::{Error, Result};

use super::Graph;
use crate::Globs;

/// What the user says about the order.
pub struct Order<'a> {
    pub canary: &'a Globs,
    pub gates: &'a Gates,
    pub after: &'a [(Globs, Vec<Globs>)],
    /// The roots in layers, when they are listed and not discovered.
    pub layers: &'a [Vec<String>],
}

/// What decides when a root applies. Roots with equal places share a wave, and waves follow the order of these fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    /// It is not a canary, or it follows a root that is not.
    is_late: bool,
    listed_layer: usize,
    /// The strictest gate of it and of the roots that it follows. A root need not wait with those that have a stricter
    /// one.
    gate: GateRule,
    depth: usize,
    is_ordinary: bool,
}

impl Graph {
    pub(crate) fn number_waves(&mut self, order: &Order<'_>) -> Result<()> {
        self.break_cycles();
        let listed: BTreeMap<_, _> = order
            .layers
            .iter()
            .enumerate()
            .flat_map(|(at, layer)| layer.iter().map(move |root| (root.as_str(), at)))
            .collect();
        let mut places = BTreeMap::<&str, Place>::new();
        let mut warnings = Vec::new();
        for (path, upstreams) in self.in_order() {
            let is_ordinary = !order.canary.matches(path);
            let listed_layer = listed.get(path).copied().unwrap_or(0);
            let mut place =
                Place { is_late: is_ordinary, listed_layer, gate: order.gates.of_root(path), depth: 0, is_ordinary };
            let followed = upstreams.iter().filter_map(|upstream| places.get(upstream));
            place.gate = followed.map(|earlier| earlier.gate).fold(place.gate, GateRule::max);
            for (upstream, earlier) in upstreams.iter().filter_map(|upstream| places.get_key_value(upstream)) {
                if earlier.listed_layer > listed_layer {
                    return Err(Error::usage(format!("--layers puts {path} before {upstream}, which it follows"))
                        .with_hint("list it in a later layer"));
                }
                if earlier.is_late && !place.is_late {
                    place.is_late = true;
                    warnings
                        .push(format!("the canary {path} follows {upstream}, so it cannot go before all other roots"));
                }
                if (earlier.listed_layer, earlier.gate) == (listed_layer, place.gate) {
                    place.depth = place.depth.max(earlier.depth + 1);
                }
            }
            places.insert(path, place);
        }
        if !order.canary.is_empty() && places.values().all(|place| place.is_ordinary) {
            warnings.push(format!("no root matches the canary {}", order.canary));
        }
        let waves: Vec<_> = places.values().copied().collect::<BTreeSet<_>>().into_iter().collect();
        let numbers: Vec<_> = places
            .values()
            .map(|place| (waves.partition_point(|wave| wave <= place) as u32, (place.is_late, place.listed_layer)))
            .collect();
        for (node, number) in self.roots.values_mut().zip(numbers) {
            (node.wave, node.rank) = number;
        }
        self.warnings.extend(warnings);
        Ok(())
    }

    /// Each root with its upstreams, in an order in which the upstreams come first. It leaves out a cycle, and what follows one.
    pub(crate) fn in_order(&self) -> Vec<(&str, Vec<&str>)> {
        let known = |path: &str| -> Vec<_> {
            self.roots[path].upstreams().into_iter().filter(|upstream| self.roots.contains_key(*upstream)).collect()
        };
        let mut waiting: BTreeMap<_, _> = self.roots.keys().map(|path| (path.as_str(), known(path).len())).collect();
        let mut ready: Vec<_> = waiting.iter().filter(|(_, count)| **count == 0).map(|(path, _)| *path).collect();
        let followers = self.followers();
        let mut ordered = Vec::new();
        while let Some(path) = ready.pop() {
            ordered.push((path, known(path)));
            for follower in followers.get(path).into_iter().flatten() {
                let count = waiting.entry(follower).or_insert(1);
                *count -= 1;
                if *count == 0 {
                    ready.push(*follower);
                }
            }
        }
        ordered
    }
}
