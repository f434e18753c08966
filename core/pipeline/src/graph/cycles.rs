//! Roots that follow each other in a cycle. Only those are affected by it.

use std::collections::BTreeSet;

use terragucci_model::Error;
use terragucci_model::schema::UnknownRead;

use super::{Graph, Untraced};

impl Graph {
    /// Takes one link out of each cycle. The binaries let roots read each other, so in a cycle of reads one gives way.
    /// Any other cycle has an order that cannot be kept, and its roots are refused.
    pub(super) fn break_cycles(&mut self) {
        while let Some(cycle) = self.find_cycle() {
            let links = || cycle.iter().zip(&cycle[1..]);
            let is_only_read = |(reader, upstream): &(&String, &String)| {
                !self.roots[*reader].dependencies.contains(*upstream) && self.roots[*upstream].address.is_some()
            };
            let is_read = |(reader, upstream): (&String, &String)| {
                self.roots[reader].reads.iter().any(|it| it.upstream == *upstream)
            };
            match links().filter(is_only_read).min().filter(|_| links().all(is_read)) {
                Some((reader, upstream)) => self.loosen_reads(reader, upstream, &cycle.join(" → ")),
                None => self.refuse_cycle(&cycle),
            }
        }
    }

    /// The reader is still selected with its upstream, and no longer goes after it.
    fn loosen_reads(&mut self, reader: &str, upstream: &str, cycle: &str) {
        let address = self.roots[upstream].address.clone();
        let (Some(node), Some(address)) = (self.roots.get_mut(reader), address) else { return };
        let why = format!("it is in a cycle with {upstream}, and sees what that last applied");
        for link in node.reads.extract_if(.., |link| link.upstream == upstream) {
            node.unknown_reads.push(UnknownRead {
                data: link.label.clone(),
                why: why.clone(),
                ..UnknownRead::default()
            });
            node.untraced.push(Untraced { label: link.label, address: address.clone(), outputs: link.outputs });
        }
        self.warnings.push(format!(
            "these roots read each other in a cycle: {cycle}. {reader} goes before {upstream}; `waves.after` can turn that round"
        ));
    }

    fn refuse_cycle(&mut self, cycle: &[String]) {
        let refusal = Error::config(format!("these roots follow each other in a cycle: {}", cycle.join(" → ")))
            .with_hint("remove one of the dependencies or `waves.after` entries between them");
        for (root, upstream) in cycle.iter().zip(&cycle[1..]) {
            if let Some(node) = self.roots.get_mut(root) {
                node.refusal.get_or_insert(refusal.clone());
                node.dependencies.remove(upstream);
                node.reads.retain(|link| link.upstream != *upstream);
            }
        }
    }

    /// Each root is followed by its upstream, and the last is the first again.
    fn find_cycle(&self) -> Option<Vec<String>> {
        let ordered = BTreeSet::from_iter(self.in_order().into_iter().map(|(path, _)| path));
        let is_left = |path: &&str| self.roots.contains_key(*path) && !ordered.contains(path);
        // Each root that is left follows another that is left, so following those links must end in a cycle.
        let mut walk = vec![self.roots.keys().map(String::as_str).find(is_left)?];
        loop {
            let next = self.roots[*walk.last()?].upstreams().into_iter().find(is_left)?;
            let met = walk.iter().position(|earlier| *earlier == next);
            walk.push(next);
            if let Some(start) = met {
                return Some(walk[start..].iter().map(|&path| path.into()).collect());
            }
        }
    }
}
