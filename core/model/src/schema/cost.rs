record! {
    /// The estimated monthly cost of a run. A figure is null when no root was estimated.
    pub struct Cost {
        pub estimator: String,
        pub currency: String,
        pub monthly_delta: Option<f64>,
        pub monthly_total: Option<f64>,
        pub past_monthly_total: Option<f64>,
        pub roots: Vec<RootCost>,
    }
}

record! {
    /// The estimate for one root.
    pub struct RootCost {
        pub root: String,
        pub monthly_delta: Option<f64>,
        pub monthly_total: Option<f64>,
        pub past_monthly_total: Option<f64>,
        /// The path of the estimator's output.
        pub output: Option<String> = default,
        /// Why there is no estimate.
        pub error: Option<String> = default,
    }
}

record! {
    /// The sums over a wave's estimated roots.
    pub struct WaveCost {
        pub currency: String,
        pub monthly_delta: Option<f64>,
        pub monthly_total: Option<f64>,
        pub past_monthly_total: Option<f64>,
        pub unestimated: Vec<String> = default,
        /// The monthly change above which the wave waits.
        pub approve_above: Option<f64> = default,
        pub over: Option<bool> = default,
    }
}
