//! The values that a report stores as English phrases. Stored reports are parsed by these spellings, so they are part
//! of the format: to say something in other words, change `terragucci-view`.

use super::Outcome;

stored_phrases! {
    /// What sets a change apart besides its values. Group ids hash the variants' names, so a rename changes them.
    pub enum Remark {
        Imported = "imported",
        ForgetsOldObject = "the old object is forgotten, not destroyed",
        CreatedFirst = "the new one is created first",
        InvokedDirectly = "invoked directly",
        NewObject = "a new object",
        InReplacement = "in its replacement",

        // Why the binary chose the action.
        Tainted = "tainted",
        ReplaceRequested = "requested with -replace",
        ReplaceTriggered = "triggered by replace_triggered_by",
        NotInConfiguration = "no longer in the configuration",
        ModuleNotInConfiguration = "its module is no longer in the configuration",
        NoMoveTarget = "the target of its move is not in the configuration",
        RepetitionChanged = "count or for_each was added or removed",
        IndexPastCount = "its index is past count",
        KeyNotInForEach = "its key is no longer in for_each",
        Disabled = "enabled is false",
        ConfigurationUnknown = "its configuration is known only after apply",
        DependencyPending = "it depends on a pending change",
        InsideCheck = "it belongs to a check",
        DestroyIsOff = "lifecycle.destroy is false",

        // What became of it in an apply, or in a host's run.
        Applied = "applied",
        Failed = "failed",
        Interrupted = "interrupted",
        NotStarted = "not started",
        NotNeeded = "turned out to need nothing",
        Pending = "pending",
        Audited = "audited",
        Corrective = "corrective",
        Refreshed = "refreshed",
        WouldRefresh = "would be restarted or run again",
        ;
        MovedFrom = "moved from ",
        ImportedFrom = "imported from ",
        ForcedBy = "forced by ",
        OnEvent = "on ",
        TriggeredBy = "triggered by ",
        Deferred = "deferred: ",
        Repeats = "changed in each of the last ",
    }
}

impl Remark {
    /// Whether it says how far a change got, and not what the change is.
    pub fn is_outcome(&self) -> bool {
        matches!(
            self,
            Self::Applied | Self::Failed | Self::Interrupted | Self::NotStarted | Self::NotNeeded | Self::Pending
        )
    }

    /// Whether it is true of each changed value, and so needs no edit of the whole object.
    pub fn goes_with_values(&self) -> bool {
        self.is_outcome() || matches!(self, Self::Corrective | Self::NewObject | Self::InReplacement)
    }
}

impl From<&Outcome> for Remark {
    fn from(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Applied => Self::Applied,
            Outcome::Failed => Self::Failed,
            Outcome::Interrupted => Self::Interrupted,
            Outcome::NotStarted => Self::NotStarted,
            Outcome::NotNeeded => Self::NotNeeded,
            Outcome::Pending => Self::Pending,
            Outcome::Audited => Self::Audited,
            Outcome::Other(word) => Self::Other(word.replace('-', " ")),
        }
    }
}

stored_phrases! {
    /// Why a change deserves a second look.
    pub enum HighlightReason {
        Destroys = "destroys",
        DestroysProtected = "destroys a resource under prevent_destroy",
        Replaces = "replaces",
        Forgets = "forgets: leaves the resource running, out of state",
        Protected = "under prevent_destroy",
        Iam = "IAM: changes who may do what",
        SecurityGroup = "security group: changes what traffic gets in or out",
        NetworkAcl = "network ACL: changes what traffic a subnet allows",
        KmsKey = "KMS key: data encrypted under it depends on it",
        Dns = "DNS: changes where names resolve",
        Removes = "removes",
        ResourceFailed = "a resource failed",
        Corrective = "corrective: it undoes a change made by hand",
        ;
        ReplacesForcedBy = "replaces, forced by ",
    }
}

impl Default for HighlightReason {
    fn default() -> Self {
        Self::Other(String::new())
    }
}

impl HighlightReason {
    /// Whether something is destroyed or has failed.
    pub fn is_grave(&self) -> bool {
        matches!(
            self,
            Self::Destroys
                | Self::DestroysProtected
                | Self::Replaces
                | Self::ReplacesForcedBy(_)
                | Self::Removes
                | Self::ResourceFailed
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_phrase_is_parsed_and_written_back_unchanged() {
        let cases = [
            ("imported", Remark::Imported),
            ("imported from i-1", Remark::ImportedFrom("i-1".into())),
            ("triggered by replace_triggered_by", Remark::ReplaceTriggered),
            ("triggered by aws_instance.web", Remark::TriggeredBy("aws_instance.web".into())),
            ("moved from imported.x", Remark::MovedFrom("imported.x".into())),
            ("of a later version", Remark::Other("of a later version".into())),
        ];
        for (phrase, remark) in cases {
            assert_eq!(Remark::from(phrase), remark);
            assert_eq!(remark.to_string(), phrase);
        }
    }
}
