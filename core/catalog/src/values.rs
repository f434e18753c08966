//! The values that mean something to a provider.

use std::sync::LazyLock;

use strum::{EnumCount, EnumString};

use crate::table::{Patterns, by_label};

/// `data/values.txt` says what each means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumCount, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Class {
    AdministratorRole,
    EscalatingRole,
    BroadRole,
    AllHoldingRole,
    ViewerRole,
    Anyone,
    EscalatingAction,
    AgentActions,
    SecretReadingAction,
    LogDeliveryAccount,
    OpenIssuer,
    RepositorySubject,
    IdentifyingConditionKey,
    HygieneConditionKey,
    AnyonesConditionKey,
    GlobalIdStart,
    ProtocolNumber,
    Production,
    OtherEnvironment,
    RegionStart,
}

static VALUES: LazyLock<Vec<Patterns>> = LazyLock::new(|| {
    let all = by_label(include_str!("../data/values.txt"), Class::COUNT, |class: Class| class as usize);
    all.into_iter().map(Patterns::new).collect()
});

impl Class {
    pub fn values(self) -> &'static [&'static str] {
        &VALUES[self as usize].written
    }

    /// Whether one of its values matches, with `*` for any text.
    pub fn matches(self, value: &str) -> bool {
        VALUES[self as usize].matches(value)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_class_has_values() {
        assert!(super::VALUES.iter().all(|class| !class.written.is_empty()));
    }
}
