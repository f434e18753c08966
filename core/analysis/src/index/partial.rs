use terragucci_model::schema::{NoValues, Read, Root};

/// Why a report does not show all that a root will do.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PartialReason {
    /// This many changes could not be read.
    Unreadable(usize),
    /// This many changes are put off to a later plan.
    Deferred(usize),
    /// The plan says that it leaves changes out, as after `-target`.
    Incomplete,
    /// It read outputs that this same run changes.
    StaleOutputs,
    MockOutputs,
    /// The plan is too old to mark its secrets, so no value of it is shown.
    NamesOnly,
    /// A share that is missing may have marked one of its values as secret, so none is shown.
    Withheld,
}

impl PartialReason {
    pub(super) fn all(root: &Root, holes: usize, read_mocks: bool) -> Vec<Self> {
        let deferred_invocations = root.invocations.iter().filter(|item| item.deferred.is_some());
        let deferred = root.deferred_changes.len() + deferred_invocations.count();
        let is_stale = root.reads.iter().any(Read::is_on_old_values);
        let reasons = [
            (holes > 0, Self::Unreadable(holes)),
            (deferred > 0, Self::Deferred(deferred)),
            (root.incomplete && deferred == 0, Self::Incomplete),
            (is_stale, Self::StaleOutputs),
            (read_mocks, Self::MockOutputs),
            (root.no_values == Some(NoValues::Unmarked) && root.is_changed(), Self::NamesOnly),
            (root.no_values == Some(NoValues::Withheld) && root.is_changed(), Self::Withheld),
        ];
        reasons.into_iter().filter(|(applies, _)| *applies).map(|(_, reason)| reason).collect()
    }
}
