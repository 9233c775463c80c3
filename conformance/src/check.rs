//! A suite's input, the [`Context`], and its output, the [`Check`]s.

use std::fmt::Display;

use joist::Otp;

use crate::{Configuration, Tier};

#[derive(Clone)]
pub struct Context {
    /// Whether to rewrite the expected outputs instead of checking them.
    pub record: bool,
    pub otp: Option<Otp>,
}

impl Context {
    /// Why a check that needs this release of OTP, or a newer one, cannot run.
    pub fn missing_otp(&self, oldest: u32) -> Option<String> {
        match &self.otp {
            None => Some("needs OTP".into()),
            Some(otp) => (otp.release() < oldest).then(|| format!("needs OTP {oldest}")),
        }
    }
}

pub enum Outcome {
    Passed,
    /// It passed, and covered this many items, such as programs or scenarios. The table sums them.
    Counted(usize),
    /// A tool that it needs is not installed.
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
    pub(crate) tier: Tier,
    pub(crate) run: Box<dyn FnOnce() -> Result<Outcome, Failure> + Send>,
}

impl Check {
    /// A check of the quick tier. `configuration` is none if the check does not depend on one.
    pub fn new(
        suite: &str,
        name: &str,
        configuration: Option<Configuration>,
        run: impl FnOnce() -> Result<Outcome, Failure> + Send + 'static,
    ) -> Self {
        let (suite, name) = (suite.into(), name.into());
        Self { suite, name, configuration, tier: Tier::Quick, run: Box::new(run) }
    }

    pub fn in_tier(self, tier: Tier) -> Self {
        Self { tier, ..self }
    }
}
