//! The built-in rules. `terragucci-view` has their titles and meanings.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::schema::Severity;
use crate::text::clipped;
use crate::{Error, Result};

/// From the gravest down, which is the order of findings. A rule's id is its name in kebab case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    IndexShifted,
    DataLoss,
    StillProtected,
    MissingMoved,
    StillNamed,
    TwoOwners,
    OwnedElsewhere,
    UnlistedRemoved,
    UndoesItself,
    OtherEnvironment,
    OpenIngress,
    PublicAccess,
    PublicBucket,
    PublicDatabase,
    AdminAccess,
    PrivilegeEscalation,
    WildcardAccess,
    OutsideAccount,
    AnyRepository,
    BoundaryRemoved,
    DeletionProtectionOff,
    BackupsOff,
    VersioningOff,
    EncryptionOff,
    AuditLogOff,
    PublicAccessBlockOff,
    TlsOff,
    AuthenticationOff,
    Irreversible,
    DataDropped,
    DataExpires,
    StopsRunning,
    NoCapacity,
    RequestsRefused,
    AccessLost,
    TrafficCut,
    TrafficMoved,
    HealthCheckChanged,
    CapacityCut,
    LimitCut,
    SharpCut,
    MajorVersion,
    ScheduleChanged,
    AlertsOff,
    ReviewsOff,
    PointsElsewhere,
    ModeChanged,
    MatchChanged,
    TooTolerant,
    RedundancyOff,
    ForceDestroyOn,
    PublicEndpoint,
    PrivilegedPod,
    GuardOff,
    ContentsLost,
    Restarts,
    AccessNarrower,
    LoggingOff,
    RetentionShortened,
    KeyRotationOff,
    OpenWeb,
    OpenEgress,
    BroadAccess,
    DenyRemoved,
    SettingLost,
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

    /// Whether it is only medium for an object that serves no users.
    pub fn matters_only_if_live(self) -> bool {
        (Self::Irreversible..=Self::GuardOff).contains(&self)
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
