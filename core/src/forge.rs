//! The services that host pull requests, as far as a report needs to know them.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ForgeKind {
    #[default]
    GitHub,
    GitLab,
    Forgejo,
}

impl ForgeKind {
    pub const ALL: [Self; 3] = [Self::GitHub, Self::GitLab, Self::Forgejo];

    /// The names that the config, the `--forge` flag and the npm package take. Forgejo is a fork of Gitea, with its API.
    pub const NAMES: [(&str, Self); 4] =
        [("github", Self::GitHub), ("gitlab", Self::GitLab), ("forgejo", Self::Forgejo), ("gitea", Self::Forgejo)];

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
