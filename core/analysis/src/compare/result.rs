use terragucci_model::schema::{ApprovalVerdict, Difference, Edit, Finding, Named, RootStatus};

use crate::index::PartialReason;

/// The fields mean what those of [`terragucci_model::Comparison`] do.
pub struct ReportDiff {
    pub uncertain: bool,
    pub now_failing: Vec<String>,
    pub new_findings: Vec<Finding>,
    pub gone_findings: Vec<Finding>,
    pub new_destroys: Vec<Named>,
    pub gone_destroys: Vec<Named>,
    pub new_edits: Vec<Edit>,
    pub gone_edits: Vec<Edit>,
    pub roots: Vec<ComparedRoot>,
    pub groups: Vec<AlikeRoots>,
    /// By the wave's number.
    pub waves: Vec<(u32, WaveReason)>,
    pub caveats: Vec<Caveat>,
}

#[derive(Default)]
pub struct ComparedRoot {
    pub path: String,
    pub status: RootStatus,
    pub notes: Vec<RootNote>,
    pub differences: Vec<Difference>,
    pub hidden_only: bool,
}

pub struct AlikeRoots {
    pub status: RootStatus,
    pub roots: Vec<String>,
    pub notes: Vec<RootNote>,
    pub differences: Vec<Difference>,
}

/// What differs in a root besides its changes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum RootNote {
    /// With the error.
    FailsNow(String),
    FailsDifferently(String),
    NoLongerFails,
    Now(RootFact),
    NoLonger(RootFact),
    /// The digests differ and nothing that is shown does. `addresses` are the changes that hide something.
    HiddenValueDiffers {
        addresses: Vec<String>,
        is_coarse: bool,
    },
    /// A hidden value differs in this root, or in another of its wave that hides one.
    HiddenValueOfWaveDiffers,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum RootFact {
    Partial(PartialReason),
    /// With the check's address.
    CheckFails(String),
}

/// What limits a comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Caveat {
    NoExtensions,
    OtherKey,
    OtherRules,
    HiddenValuesUnchecked,
    RootsWithoutDigest,
    DifferentProjects,
    DifferentFormats,
    DifferentStages,
}

/// Why an approval of a wave in the old report would, or would not, cover the same wave in the new one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WaveReason {
    OnlyInNew,
    OnlyInOld,
    RootFailed,
    OldHadNoDigest,
    NewHasNoDigest,
    ChangesNothing,
    PlansAgain,
    OtherKey,
    OtherKindOfDigest,
    SameDigests,
    RootsMoved(usize),
    DigestsCoverDifferentRoots,
    UnlistedPartMoved,
}

impl WaveReason {
    pub fn verdict(self) -> ApprovalVerdict {
        match self {
            Self::SameDigests => ApprovalVerdict::Holds,
            Self::OnlyInOld | Self::ChangesNothing => ApprovalVerdict::NotNeeded,
            Self::NewHasNoDigest | Self::OtherKey | Self::OtherKindOfDigest | Self::DigestsCoverDifferentRoots => {
                ApprovalVerdict::Unknown
            }
            Self::OnlyInNew
            | Self::RootFailed
            | Self::OldHadNoDigest
            | Self::PlansAgain
            | Self::RootsMoved(_)
            | Self::UnlistedPartMoved => ApprovalVerdict::Void,
        }
    }
}
