record! {
    /// The estimated monthly cost of a run. A figure is null when no root was estimated.
    pub struct Cost {
        pub estimator: String,
        pub currency: String,
        #[serialize_always]
        pub monthly_delta: Option<f64>,
        #[serialize_always]
        pub monthly_total: Option<f64>,
        #[serialize_always]
        pub past_monthly_total: Option<f64>,
        pub roots: Vec<RootCost>,
    }
}

record! {
    /// The estimate for one root.
    pub struct RootCost {
        pub root: String,
        #[serialize_always]
        pub monthly_delta: Option<f64>,
        #[serialize_always]
        pub monthly_total: Option<f64>,
        #[serialize_always]
        pub past_monthly_total: Option<f64>,
        /// The path of the estimator's output.
        pub output: Option<String>,
        /// Why there is no estimate.
        pub error: Option<String>,
    }
}

record! {
    /// The sums over a wave's estimated roots.
    pub struct WaveCost {
        pub currency: String,
        #[serialize_always]
        pub monthly_delta: Option<f64>,
        #[serialize_always]
        pub monthly_total: Option<f64>,
        #[serialize_always]
        pub past_monthly_total: Option<f64>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub unestimated: Vec<String>,
        /// The monthly change above which the wave waits.
        pub approve_above: Option<f64>,
        pub over: Option<bool>,
    }
}
