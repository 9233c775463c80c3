//! What a suite is given, and what it gives back.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use joist::Otp;

use crate::Configuration;

#[derive(Clone)]
pub struct Context {
    /// Whether to write expectations anew instead of checking them.
    pub record: bool,
    /// Whether every case runs in every configuration, whatever that costs.
    pub exhaustive: bool,
    pub otp: Option<Otp>,
}

impl Context {
    /// Why a check that needs this release of OTP, or a newer one, cannot run.
    pub fn lacks_otp(&self, oldest: u32) -> Option<String> {
        match &self.otp {
            None => Some("needs OTP".into()),
            Some(otp) => (otp.release() < oldest).then(|| format!("needs OTP {oldest}")),
        }
    }

    /// A path from the root of the repository.
    pub fn path(&self, relative: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(relative)
    }
}

pub enum Verdict {
    Passed,
    /// It passed, and this many things were counted. The table shows their sum.
    Counted(usize),
    /// Something that it needs is missing here.
    Skipped(String),
}

/// Why a check failed. Any error or text becomes one through `?` or `into`.
#[derive(Clone, Debug)]
pub struct Failure(pub String);

impl<Reason: Display> From<Reason> for Failure {
    fn from(reason: Reason) -> Self {
        Self(reason.to_string())
    }
}

/// One test, named `suite::name::configuration`. Without LLVM, the runner skips those that need it.
pub struct Check {
    pub(crate) suite: String,
    pub(crate) name: String,
    pub(crate) configuration: Option<Configuration>,
    pub(crate) run: Box<dyn FnOnce() -> Result<Verdict, Failure> + Send>,
}

impl Check {
    /// A check that is not about one configuration has none.
    pub fn new(
        suite: &str,
        name: &str,
        configuration: Option<Configuration>,
        run: impl FnOnce() -> Result<Verdict, Failure> + Send + 'static,
    ) -> Self {
        Self { suite: suite.into(), name: name.into(), configuration, run: Box::new(run) }
    }
}
