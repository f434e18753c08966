//! The HTTP clients that the program uses.

use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// A client that trusts what the system trusts, and follows the usual proxy variables.
pub fn client(limit: Duration) -> Agent {
    config(limit).timeout_recv_response(Some(limit.min(START_TIMEOUT))).build().into()
}

/// A client for requests that carry credentials. It follows no redirect, and treats no status as an error.
pub fn api_client(limit: Duration) -> Agent {
    config(limit).max_redirects(0).http_status_as_error(false).build().into()
}

/// The longest wait for a connection, or for the start of a response.
const START_TIMEOUT: Duration = Duration::from_secs(20);

fn config(limit: Duration) -> ConfigBuilder<AgentScope> {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but aws-lc takes minutes to compile")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
    let config =
        Agent::config_builder().tls_config(tls.build()).user_agent(concat!("terragucci/", env!("CARGO_PKG_VERSION")));
    config.timeout_global(Some(limit)).timeout_connect(Some(limit.min(START_TIMEOUT)))
}

/// Waits before another try: longer each time, and at random, so that competing writers stop colliding.
pub fn back_off(tries: u32) {
    let longest = 40 << tries.min(5);
    std::thread::sleep(Duration::from_millis(10 + getrandom::u64().unwrap_or(0) % longest));
}
