//! The built-in rules. `terragucci-view` has their titles and meanings.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::schema::Severity;
use crate::text::clipped;
use crate::{Error, Result};

/// From the gravest down, which is the order of findings. A rule's id is its name in kebab case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    DataLoss,
    StillProtected,
    MissingMoved,
    StillNamed,
    TwoOwners,
    OpenIngress,
    PublicAccess,
    PublicBucket,
    PublicDatabase,
    AdminAccess,
    PrivilegeEscalation,
    WildcardAccess,
    OutsideAccount,
    BoundaryRemoved,
    DeletionProtectionOff,
    BackupsOff,
    VersioningOff,
    EncryptionOff,
    AuditLogOff,
    PublicAccessBlockOff,
    TlsOff,
    AuthenticationOff,
    ContentsLost,
    ForceDestroyOn,
    LoggingOff,
    RetentionShortened,
    RedundancyOff,
    KeyRotationOff,
    PublicEndpoint,
    PrivilegedPod,
    OpenWeb,
    BroadAccess,
    DenyRemoved,
    AccessUnknown,
    AccessWider,
}

impl Rule {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn with_id(id: &str) -> Result<Self> {
        id.parse().map_err(|_| {
            let ids = Self::ALL.iter().map(|rule| rule.id());
            let closest = ids.min_by_key(|known| strsim::damerau_levenshtein(known, id)).unwrap_or_default();
            Error::config(format!("there is no built-in rule `{}`", clipped(id, 100)))
                .with_hint(format!("did you mean `{closest}`? `terragucci explain` lists them all"))
        })
    }

    pub fn id(self) -> &'static str {
        self.into()
    }

    pub fn severity(self) -> Severity {
        if self < Self::ContentsLost {
            Severity::High
        } else if self < Self::AccessWider {
            Severity::Medium
        } else {
            Severity::Low
        }
    }
}
