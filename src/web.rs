//! The HTTP client for an endpoint that the operator named.

use std::error::Error;

use crate::config::models::Endpoint;

pub const USER_AGENT: &str = concat!("rolecall/", env!("CARGO_PKG_VERSION"));

/// It follows no redirect: a key goes to the host that it was given for.
pub fn client(endpoint: &Endpoint) -> reqwest::ClientBuilder {
    let builder = reqwest::Client::builder().user_agent(USER_AGENT).redirect(reqwest::redirect::Policy::none());
    match (endpoint.is_loopback(), endpoint.is_encrypted()) {
        // Reading the system's roots takes longer than the rest of start-up, and fails where there are none.
        (true, false) => builder.no_proxy().tls_certs_only([]),
        (true, true) => builder.no_proxy(),
        (false, _) => builder,
    }
}

/// The innermost cause is the one that says "connection refused" or "unknown issuer".
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source()).last().unwrap_or(error).to_string()
}
