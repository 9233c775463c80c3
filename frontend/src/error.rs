//! What can be wrong with a module or a program.

use std::io;

use joist_ir::{Atom, FunctionName};

/// A fault in one `.beam` file or encoded term. Each reads on from the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BeamError {
    #[error("is not a BEAM file")]
    NotBeam,
    #[error("is damaged: {0}")]
    Damaged(String),
    #[error("is beyond a limit: {0}")]
    Limit(String),
    #[error("was compiled by {0}; joist reads OTP 25 to 29, so compile it again with one of those")]
    Release(String),
    #[error("holds {0}, which joist does not support")]
    Unsupported(String),
}

/// Why a program cannot be built.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file} {problem}")]
    Beam { file: String, problem: BeamError },
    #[error("cannot read {file}: {cause}")]
    Read { file: String, cause: io::Error },
    #[error("{file} holds the module {found}, not {expected}; give it the module's name")]
    WrongModule { file: String, expected: Atom, found: Atom },
    /// An input, a root or a module to keep.
    #[error("there is no module {0}")]
    MissingModule(Atom),
    /// A root or a function to keep.
    #[error("{0} is not exported")]
    MissingFunction(FunctionName),
}
