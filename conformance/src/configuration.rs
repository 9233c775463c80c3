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
    /// Whether the libraries are compiled by Cranelift, and only the inputs by `backend`.
    pub is_mixed: bool,
}

impl Configuration {
    /// What `joist build` uses by default.
    pub const CRANELIFT: Self =
        Self { backend: "cranelift", transfer: "trampoline", level: Level::O2, is_mixed: false };
    /// What `joist build --backend llvm` uses.
    pub const LLVM: Self = Self { backend: "llvm", transfer: "musttail", ..Self::CRANELIFT };
    pub const LLVM_TRAMPOLINE: Self = Self { transfer: "trampoline", ..Self::LLVM };
    /// Tests LLVM on a case without the cost of compiling the libraries again.
    pub const MIXED: Self = Self { is_mixed: true, ..Self::LLVM };

    /// What `joist build --backend bytecode` uses. It has no optimizer.
    pub const BYTECODE: Self = Self { backend: "bytecode", ..Self::CRANELIFT.unoptimized() };

    /// Those that generate machine code.
    pub const NATIVE: [Self; 6] = [
        Self::CRANELIFT.unoptimized(),
        Self::CRANELIFT,
        Self::LLVM.unoptimized(),
        Self::LLVM,
        Self::LLVM_TRAMPOLINE.unoptimized(),
        Self::LLVM_TRAMPOLINE,
    ];

    /// Those that a user can choose.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::NATIVE.into_iter().chain([Self::BYTECODE])
    }

    pub fn all_and_mixed() -> impl Iterator<Item = Self> {
        Self::all().chain([Self::MIXED])
    }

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
        let arguments: Vec<_> = arguments.into_iter().map(Into::into).collect();
        let mut build = Build::new(Options::from_arguments(own.chain(arguments.clone()))?)?;
        if self.is_mixed {
            let cranelift = Self { level: self.level, ..Self::CRANELIFT };
            build.library_build = Some(Box::new(cranelift.build(arguments)?));
        }
        Ok(build)
    }
}

/// Such as `cranelift-O2`, `llvm-O0`, `llvm-trampoline-O2`, `llvm-mixed-O2` or `bytecode`.
impl fmt::Display for Configuration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variant = match self {
            Self { backend: "bytecode", .. } => return formatter.write_str(self.backend),
            Self { is_mixed: true, .. } => "-mixed",
            Self { backend: "llvm", transfer: "trampoline", .. } => "-trampoline",
            _ => "",
        };
        write!(formatter, "{}{variant}-{:?}", self.backend, self.level)
    }
}
