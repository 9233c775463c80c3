//! The checked runtime library: optimized, with debug assertions and overflow checks.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use crate::destination::Destination;
use crate::machine::Machine;
use crate::{Failure, repository_path};

/// The profile in the workspace's manifest.
const PROFILE: &str = "checked";

/// Which runtime library a program links.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Runtime {
    Checked,
    /// The one that joist carries, and users get.
    Release,
    /// The one that joist finds or builds for another target.
    Shipped(&'static Destination),
}

impl Runtime {
    /// The options of `joist build` that choose it.
    pub fn arguments(self) -> Result<Vec<OsString>, Failure> {
        Ok(match self {
            Self::Checked => vec!["--runtime".into(), checked_library(Machine::Host)?.into()],
            Self::Release => Vec::new(),
            Self::Shipped(destination) => vec!["--target".into(), destination.triple.into()],
        })
    }
}

/// The path of the library, which the first call for each machine builds.
pub(crate) fn checked_library(machine: Machine) -> Result<PathBuf, Failure> {
    type Libraries = BTreeMap<Option<&'static str>, Result<PathBuf, Failure>>;
    static BUILT: Mutex<Libraries> = Mutex::new(BTreeMap::new());
    let triple = machine.triple();
    BUILT.lock()?.entry(triple).or_insert_with(|| build(triple)).clone()
}

fn build(triple: Option<&str>) -> Result<PathBuf, Failure> {
    let mut folder = repository_path("target/conformance");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository_path("."));
    cargo.args(["rustc", "--package", "joist-runtime", "--lib", "--crate-type", "staticlib"]);
    cargo.args(["--profile", PROFILE, "--target-dir"]).arg(&folder);
    if let Some(triple) = triple {
        cargo.args(["--quiet", "--target", triple]);
        folder.push(triple);
    }
    if !cargo.status()?.success() {
        return Err("the checked runtime library did not build".into());
    }
    Ok(folder.join(PROFILE).join("libjoist_runtime.a"))
}
