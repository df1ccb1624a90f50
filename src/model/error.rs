/// Why a call gave no reply. No text here holds a key or any part of a prompt, so it may be logged and posted.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ModelError {
    /// A smaller request may succeed.
    #[error("the request is larger than the model takes")]
    Overflow,
    /// Trying later may succeed: a rate limit, an outage, a deadline.
    #[error("{0}")]
    Unavailable(String),
    /// No request will succeed until a person acts: a wrong key, no money, an unknown model.
    #[error("{0}")]
    Unusable(String),
    /// This request failed, and others may not.
    #[error("{0}")]
    Rejected(String),
}
