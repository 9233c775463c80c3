//! The ways to compile a program, all of which must behave alike.

use std::ffi::OsString;
use std::fmt;

use joist::{Build, Options};
use joist_ir::Level;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Configuration {
    /// As `--backend` spells it.
    pub backend: &'static str,
    /// As `--transfer` spells it.
    pub transfer: &'static str,
    pub level: Level,
}

impl Configuration {
    /// What `joist build` uses by default.
    pub const CRANELIFT: Self =
        Self { backend: "cranelift", transfer: "trampoline", level: Level::O2 };
    /// What `joist build --backend llvm` uses.
    pub const LLVM: Self = Self { backend: "llvm", transfer: "musttail", level: Level::O2 };
    pub const LLVM_TRAMPOLINE: Self = Self { transfer: "trampoline", ..Self::LLVM };

    pub const ALL: [Self; 6] = [
        Self::CRANELIFT.unoptimized(),
        Self::CRANELIFT,
        Self::LLVM.unoptimized(),
        Self::LLVM,
        Self::LLVM_TRAMPOLINE.unoptimized(),
        Self::LLVM_TRAMPOLINE,
    ];

    pub const fn unoptimized(self) -> Self {
        Self { level: Level::O0, ..self }
    }

    pub fn needs_llvm(self) -> bool {
        self.backend == "llvm"
    }

    /// A quiet build that verifies each stage. `arguments` are its inputs and further options.
    pub fn build<Word: Into<OsString>>(
        self,
        arguments: impl IntoIterator<Item = Word>,
    ) -> Result<Build, joist::Error> {
        let level = format!("-{:?}", self.level);
        let own = ["--quiet", "--verify", "--backend", self.backend, "--transfer", self.transfer];
        let own = own.into_iter().chain([level.as_str()]).map(OsString::from);
        Build::new(Options::from_arguments(own.chain(arguments.into_iter().map(Into::into)))?)
    }
}

/// Such as `cranelift-O2`, `llvm-O0` or `llvm-trampoline-O2`.
impl fmt::Display for Configuration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unusual = self.needs_llvm() && self.transfer == "trampoline";
        let transfer = if unusual { "-trampoline" } else { "" };
        write!(formatter, "{}{transfer}-{:?}", self.backend, self.level)
    }
}
