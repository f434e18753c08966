use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// A client that trusts what the system trusts, and follows the usual proxy variables.
pub fn client(limit: Duration) -> Agent {
    config(limit).timeout_recv_response(Some(limit.min(PATIENCE))).build().into()
}

/// The same for requests that carry credentials. It follows no redirect, and gives every status to its caller.
pub fn api_client(limit: Duration) -> Agent {
    config(limit).max_redirects(0).http_status_as_error(false).build().into()
}

const PATIENCE: Duration = Duration::from_secs(20);

fn config(limit: Duration) -> ConfigBuilder<AgentScope> {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but aws-lc takes minutes to compile")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
    let config =
        Agent::config_builder().tls_config(tls.build()).user_agent(concat!("terragucci/", env!("CARGO_PKG_VERSION")));
    config.timeout_global(Some(limit)).timeout_connect(Some(limit.min(PATIENCE)))
}

/// Waits before another try: longer each time, and at random, so that rivals fall out of step.
pub fn back_off(tries: u32) {
    let longest = 40 << tries.min(5);
    std::thread::sleep(Duration::from_millis(10 + getrandom::u64().unwrap_or(0) % longest));
}
