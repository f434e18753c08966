record! {
    /// What a run's changes can reach.
    pub struct Blast {
        /// The roots that change.
        pub roots: Vec<String>,
        /// Nearest first.
        pub downstream: Vec<Downstream>,
        pub resources: Vec<BlastResource> = default,
    }
}

record! {
    /// A root that follows a changed one.
    pub struct Downstream {
        pub root: String,
        /// Its direct upstreams inside the radius.
        pub reads: Vec<String>,
        /// 1 when it follows a changed root directly.
        #[cfg_attr(feature = "json-schema", schemars(range(min = 1)))]
        pub depth: u32,
        pub wave: Option<u32> = default,
        /// Whether this run planned it.
        pub planned: bool,
    }
}

record! {
    /// A changing resource, and the resources that depend on it.
    pub struct BlastResource {
        pub root: String,
        pub address: String,
        pub actions: Vec<String>,
        pub reaches: Vec<Reach>,
    }
}

record! {
    /// A resource that depends on a changing one.
    pub struct Reach {
        pub root: String,
        pub address: String,
        pub through: Option<Through> = default,
    }
}

record! {
    /// The output by which a change crosses into another root.
    pub struct Through {
        pub root: String,
        pub output: String,
    }
}
