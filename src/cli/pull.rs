//! A pull request as the target of `rolecall review`.
