//! The key `gate`: which changes to which roots wait for an approval.

use std::fmt;

use serde::de::{IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use terragucci_model::glob::RootGlob;

use super::choice;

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

#[derive(Debug, Clone)]
struct Line {
    /// `None` for every root.
    roots: Option<(String, RootGlob)>,
    rule: GateRule,
}

impl PartialEq for Line {
    fn eq(&self, other: &Self) -> bool {
        self.rule == other.rule && self.roots.as_ref().map(|it| &it.0) == other.roots.as_ref().map(|it| &it.0)
    }
}

/// The rule of each root, from one config or from several. Within a config the first line that matches counts, and
/// among configs the strictest.
#[derive(Debug, Clone, PartialEq)]
pub struct Gates(Vec<Vec<Line>>);

impl Default for Gates {
    fn default() -> Self {
        GateRule::default().into()
    }
}

impl From<GateRule> for Gates {
    fn from(rule: GateRule) -> Self {
        Self(vec![vec![Line { roots: None, rule }]])
    }
}

impl Gates {
    pub fn of_root(&self, root: &str) -> GateRule {
        let matches = |line: &&Line| line.roots.as_ref().is_none_or(|(_, glob)| glob.matches(root));
        let of_config = |lines: &Vec<Line>| lines.iter().find(matches).map(|line| line.rule).unwrap_or_default();
        self.0.iter().map(of_config).max().unwrap_or_default()
    }

    pub fn globs(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flatten().filter_map(|line| Some(line.roots.as_ref()?.0.as_str()))
    }

    /// The strictest rule that any root can have.
    pub fn strictest(&self) -> GateRule {
        let lines = self.0.iter().flatten().map(|line| line.rule);
        lines.chain([self.of_root("")]).max().unwrap_or_default()
    }

    /// Gives one root at least this rule.
    pub fn tighten_root(&mut self, root: &str, rule: GateRule) {
        let own = Line { roots: Some((root.into(), RootGlob::new(root))), rule };
        self.0.push(vec![own, Line { roots: None, rule: GateRule::Never }]);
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
            lines.push(Line { roots: None, rule: GateRule::Always });
            for line in lines.iter_mut().filter(|line| line.rule != GateRule::Never) {
                line.rule = GateRule::Always;
            }
        }
    }
}

impl<'de> Deserialize<'de> for Gates {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct GatesVisitor;

        impl<'de> Visitor<'de> for GatesVisitor {
            type Value = Gates;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("always, on-risk, on-destroy or never, or lines of `glob: rule`")
            }

            fn visit_str<E: serde::de::Error>(self, name: &str) -> Result<Gates, E> {
                GateRule::deserialize(name.into_deserializer()).map(Gates::from)
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Gates, A::Error> {
                let mut lines = Vec::new();
                while let Some((written, rule)) = map.next_entry::<String, GateRule>()? {
                    let glob = RootGlob::new(&written);
                    lines.push(Line { roots: Some((written, glob)), rule });
                }
                Ok(Gates(vec![lines]))
            }
        }

        deserializer.deserialize_any(GatesVisitor)
    }
}
