//! What can be wrong with a valid function.

use crate::FunctionName;

/// A function that is beyond what joist can compile.
#[derive(Debug, thiserror::Error)]
#[error("{function} {problem}")]
pub struct LimitError {
    pub function: FunctionName,
    pub problem: &'static str,
}

impl LimitError {
    pub const TOO_MANY_CALLS: &str =
        "makes more than 65,535 calls; split it into smaller functions";
    pub const TOO_MANY_VALUES: &str =
        "keeps more than 65,534 values across a call; split it into smaller functions";
}
