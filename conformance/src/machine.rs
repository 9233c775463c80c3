//! The machines that compiled code is run on: this one, and others under `qemu-user`.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::{Configuration, Failure, Outcome, Run, Tier, runtime};

/// With it set, a check that lacks a tool for another machine fails instead of being skipped.
const REQUIRE_TOOLS: &str = "JOIST_REQUIRE_TARGETS";

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct CrossTarget {
    pub name: &'static str,
    pub triple: &'static str,
    pub c_compiler: &'static str,
    emulator: &'static str,
    backends: &'static [&'static str],
}

pub(crate) const I686: CrossTarget = CrossTarget {
    name: "i686",
    triple: "i686-unknown-linux-gnu",
    c_compiler: "i686-linux-gnu-gcc",
    emulator: "qemu-i386",
    backends: &["llvm", "bytecode"],
};
pub(crate) const AARCH64: CrossTarget = CrossTarget {
    name: "aarch64",
    triple: "aarch64-unknown-linux-gnu",
    c_compiler: "aarch64-linux-gnu-gcc",
    emulator: "qemu-aarch64",
    backends: &["cranelift", "llvm", "bytecode"],
};
pub(crate) const ARMV7: CrossTarget = CrossTarget {
    name: "armv7",
    triple: "armv7-unknown-linux-gnueabihf",
    c_compiler: "arm-linux-gnueabihf-gcc",
    emulator: "qemu-arm",
    backends: &["llvm"],
};
pub(crate) const RISCV64: CrossTarget = CrossTarget {
    name: "riscv64",
    triple: "riscv64gc-unknown-linux-gnu",
    c_compiler: "riscv64-linux-gnu-gcc",
    emulator: "qemu-riscv64",
    backends: &["cranelift"],
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Machine {
    Host,
    Emulated(CrossTarget),
}

impl Machine {
    /// The name of a suite's row for this machine.
    pub fn row(self, suite: &str) -> String {
        match self {
            Self::Host => suite.into(),
            Self::Emulated(target) => format!("{suite}-{}", target.name),
        }
    }

    pub fn triple(self) -> Option<&'static str> {
        let Self::Emulated(target) = self else { return None };
        Some(target.triple)
    }

    pub fn tier(self) -> Tier {
        if self == Self::Host { Tier::Quick } else { Tier::Emulated }
    }

    pub fn configurations(self) -> impl Iterator<Item = Configuration> {
        Configuration::all().filter(move |configuration| match self {
            Self::Host => true,
            Self::Emulated(target) => target.backends.contains(&configuration.backend),
        })
    }

    pub fn target_arguments(self) -> Vec<OsString> {
        match self {
            Self::Host => Vec::new(),
            Self::Emulated(target) => vec!["--target".into(), target.triple.into()],
        }
    }

    /// A C compiler whose executables [`Machine::run`] can run.
    pub fn c_compiler(self) -> Run {
        let Self::Emulated(target) = self else { return Run::new("cc") };
        let mut run = Run::new(target.c_compiler);
        run.command.arg("-static");
        run
    }

    pub fn run(self, program: &Path) -> Run {
        let Self::Emulated(target) = self else { return Run::with_small_stack(program) };
        let mut run = Run::new(target.emulator);
        run.command.arg(program);
        run
    }

    /// Runs the check if this machine's C compiler and emulator are installed, and with
    /// `needs_runtime` a Rust standard library for it.
    pub fn run_if_available(
        self,
        needs_runtime: bool,
        check: impl FnOnce() -> Result<Outcome, Failure>,
    ) -> Result<Outcome, Failure> {
        let Self::Emulated(target) = self else { return check() };
        let tools = [target.c_compiler, target.emulator];
        let missing = missing_tool(tools, needs_runtime.then_some(target.triple))?;
        missing.map_or_else(check, |reason| Ok(Outcome::Skipped(reason)))
    }

    /// The options of `joist build` that link for this machine, with the checked runtime library.
    pub fn link_arguments(self) -> Result<Vec<OsString>, Failure> {
        let mut arguments = self.target_arguments();
        arguments.extend(["--runtime".into(), runtime::checked_library(self)?.into()]);
        if let Self::Emulated(target) = self {
            arguments.extend(["--static", "--linker", target.c_compiler].map(Into::into));
        }
        Ok(arguments)
    }
}

/// Why a check that needs these programs, and Rust's standard library for a target, is skipped.
pub(crate) fn missing_tool<'t>(
    programs: impl IntoIterator<Item = &'t str>,
    target: Option<&str>,
) -> Result<Option<String>, Failure> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_missing = |name: &&str| !std::env::split_paths(&path).any(|it| it.join(name).exists());
    let reason = match (programs.into_iter().find(is_missing), target) {
        (Some(program), _) => format!("needs {program}"),
        (_, Some(target)) if !has_standard_library(target) => {
            format!("needs `rustup target add {target}`")
        }
        _ => return Ok(None),
    };
    if std::env::var_os(REQUIRE_TOOLS).is_some() { Err(reason.into()) } else { Ok(Some(reason)) }
}

fn has_standard_library(target: &str) -> bool {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    let output = rustc.args(["--print", "target-libdir", "--target", target]).output();
    output.is_ok_and(|it| Path::new(String::from_utf8_lossy(&it.stdout).trim()).is_dir())
}
