//! Why a command failed, and what the user can do about it.

use std::io;
use std::path::{Path, PathBuf};

use joist_ir::BackendError;
use joist_ir::LimitError;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Options that do not go together.
    #[error("{0}")]
    Usage(String),
    /// A fault in an input, or something that the build needs and this machine lacks.
    #[error("{problem}")]
    Fault { problem: String, remedy: String },
    /// Another program refused its input, and its own messages say why.
    #[error("{problem}\n{}", messages.trim_end())]
    Refused { problem: String, messages: String },
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Frontend(#[from] joist_frontend::Error),
    #[error(transparent)]
    Text(#[from] joist_ir::text::ParseError),
    #[error(transparent)]
    Limit(#[from] LimitError),
    #[error(transparent)]
    Backend(#[from] BackendError),
    #[error("internal error: {0}")]
    Bug(String),
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Several(Vec<Error>),
}

impl From<joist_ir::verify::VerifyError> for Error {
    fn from(error: joist_ir::verify::VerifyError) -> Self {
        Self::Bug(error.to_string())
    }
}

impl Error {
    pub(crate) fn fault(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Fault { problem: problem.into(), remedy: remedy.into() }
    }

    /// A fault that reads on from the name of the file that has it.
    pub(crate) fn in_file(file: &Path, problem: &str, remedy: impl Into<String>) -> Self {
        Self::fault(format!("{} {problem}", file.display()), remedy)
    }

    /// As [`Self::in_file`], for a text that lacks what it should hold. The way that it was saved
    /// may be why: with carriage returns alone, a comment never ends.
    pub(crate) fn in_text(file: &Path, problem: &str, remedy: impl Into<String>) -> Self {
        Self::in_file(
            file,
            problem,
            crate::saving::advice_on(file).unwrap_or_else(|| remedy.into()),
        )
    }

    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }

    /// Fails with all of these, if there are any.
    pub(crate) fn all(errors: Vec<Self>) -> Result<()> {
        if errors.is_empty() { Ok(()) } else { Err(Self::Several(errors)) }
    }

    pub(crate) fn remedy(&self) -> Option<&str> {
        use joist_frontend::Error::{MissingFunction, MissingModule};
        match self {
            Self::Usage(_) => Some("see `joist help build`"),
            Self::Fault { remedy, .. } => Some(remedy),
            Self::Frontend(MissingModule(_)) => {
                Some("add its file to the inputs, or its folder with --pa")
            }
            Self::Frontend(MissingFunction(_)) => Some("add it to its module's -export list"),
            Self::Bug(_) | Self::Backend(BackendError::Bug(_)) => {
                Some("this is a bug in joist; please report it, with the program")
            }
            _ => None,
        }
    }

    pub(crate) fn status(&self) -> u8 {
        if matches!(self, Self::Usage(_)) { 2 } else { 1 }
    }
}
