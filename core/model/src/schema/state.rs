record! {
    /// A managed resource in a root's state.
    pub struct Resource {
        pub address: String,
        pub r#type as "type": String,
        pub provider: String,
    }
}

open_enum! {
    /// One thing that an apply did to a resource.
    pub enum AppliedAction {
        Create = "create", Update = "update", Replace = "replace", Delete = "delete", Import = "import",
        Move = "move", Forget = "forget",
    }
}

record! {
    /// What an apply did to a resource, without any value.
    pub struct AppliedChange {
        pub address: String,
        pub r#type as "type": String,
        pub actions: Vec<AppliedAction>,
        /// The top-level attributes that an update or a replacement changed.
        pub attributes: Vec<String>,
        pub previous_address: Option<String> = default,
        pub record_versions: Option<RecordVersions> = default,
    }
}

record! {
    /// The versions that choudoufu keeps of a resource's record.
    pub struct RecordVersions {
        pub kept: Option<bool> = default,
        pub store: Option<String> = default,
        /// Newest first.
        pub versions: Option<Vec<RecordVersion>> = default,
        pub error: Option<String> = default,
        /// When they were listed.
        pub read: String,
    }
}

record! {
    /// One version of a record.
    pub struct RecordVersion {
        pub version_id: String,
        pub last_modified: String,
        pub current: bool,
        pub deleted: bool,
    }
}

open_enum! {
    /// Whether a backend keeps earlier states.
    pub enum Versioning { Unknown = "unknown", On = "on", Off = "off", }
}

record! {
    /// The state object after an apply, from its metadata alone.
    pub struct State {
        pub backend: String,
        pub location: Option<String> = default,
        pub version_id: Option<String> = default,
        pub versioning: Versioning,
        /// Why there is no version.
        pub note: Option<String> = default,
    }
}
