//! The key `gate`: which changes to which roots wait for an approval.

use serde::{Deserialize, Deserializer};
use terragucci_model::glob::RootGlob;

use super::choice;
use super::forms::{ByRoot, by_root, for_every_root, of_root};

/// When a root makes its wave wait. Each holds more than the one before.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum GateRule {
    Never,
    OnDestroy,
    #[default]
    OnRisk,
    Always,
}

impl GateRule {
    pub const NAMES: [(&str, Self); 5] = [
        ("always", Self::Always),
        ("never", Self::Never),
        ("on-risk", Self::OnRisk),
        ("on-destroy", Self::OnDestroy),
        ("on-destructive", Self::OnDestroy),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, rule)| *rule == self).map_or("on-risk", |(name, _)| name)
    }
}

impl<'de> Deserialize<'de> for GateRule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        choice(deserializer, &Self::NAMES)
    }
}

/// The rule of each root, from one config or from several. Within a config the first line that matches counts, and
/// among configs the strictest.
#[derive(Debug, Clone, PartialEq)]
pub struct Gates(Vec<ByRoot<GateRule>>);

impl Default for Gates {
    fn default() -> Self {
        GateRule::default().into()
    }
}

impl From<GateRule> for Gates {
    fn from(rule: GateRule) -> Self {
        Self(vec![vec![for_every_root(rule)]])
    }
}

impl Gates {
    pub fn of_root(&self, root: &str) -> GateRule {
        self.0.iter().map(|lines| of_root(lines, root).copied().unwrap_or_default()).max().unwrap_or_default()
    }

    pub fn globs(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flatten().map(|(glob, _)| glob.written.as_str()).filter(|glob| *glob != "**")
    }

    /// The strictest rule that any root can have.
    pub fn strictest(&self) -> GateRule {
        let lines = self.0.iter().flatten().map(|(_, rule)| *rule);
        lines.chain([self.of_root("")]).max().unwrap_or_default()
    }

    /// Gives one root at least this rule.
    pub fn tighten_root(&mut self, root: &str, rule: GateRule) {
        self.0.push(vec![(RootGlob::new(root), rule), for_every_root(GateRule::Never)]);
    }

    /// Gives each root the stricter of its two rules.
    pub fn tighten(&mut self, other: Self) {
        self.0.extend(other.0);
        self.0.dedup();
    }

    /// Whether any of `roots` has a looser rule here than in `other`.
    pub fn is_looser_than<'a>(&self, other: &Self, mut roots: impl Iterator<Item = &'a String>) -> bool {
        roots.any(|root| self.of_root(root) < other.of_root(root))
    }

    /// Makes every rule but `never` into `always`.
    pub fn hold_all_unless_never(&mut self) {
        for lines in &mut self.0 {
            lines.push(for_every_root(GateRule::Always));
            for (_, rule) in lines.iter_mut().filter(|(_, rule)| *rule != GateRule::Never) {
                *rule = GateRule::Always;
            }
        }
    }
}

impl<'de> Deserialize<'de> for Gates {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        by_root(deserializer, "always, on-risk, on-destroy or never, or lines of `glob: rule`").map(|it| Self(vec![it]))
    }
}
