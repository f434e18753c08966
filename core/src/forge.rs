//! The services that host pull requests, as far as a report needs to know them.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ForgeKind {
    #[default]
    GitHub,
    GitLab,
    Forgejo,
}

impl ForgeKind {
    /// Every forge, with the name that the config, the `--forge` flag and the npm package use for it.
    pub const NAMES: [(&str, Self); 3] =
        [("github", Self::GitHub), ("gitlab", Self::GitLab), ("forgejo", Self::Forgejo)];

    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.into_iter().find(|(known, _)| *known == name).map(|(_, forge)| forge)
    }

    /// The most characters in a comment.
    pub fn note_limit(self) -> usize {
        match self {
            Self::GitHub => 65_536,
            // GitLab takes 1,048,576 bytes, and a character can take three.
            Self::GitLab => 349_000,
            Self::Forgejo => 1_000_000,
        }
    }
}
