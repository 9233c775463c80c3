//! The machines that compiled code is run on: this one, and others under `qemu-user`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use crate::{Configuration, Context, Failure, Run, Verdict};

/// Names a `rustc` that has the foreign targets. With it set, a missing tool is a failure.
const FOREIGN_RUSTC: &str = "JOIST_FOREIGN_RUSTC";

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Foreign {
    pub name: &'static str,
    pub triple: &'static str,
    pub c_compiler: &'static str,
    emulator: &'static str,
    backends: &'static [&'static str],
}

pub(crate) const I686: Foreign = Foreign {
    name: "i686",
    triple: "i686-unknown-linux-gnu",
    c_compiler: "i686-linux-gnu-gcc",
    emulator: "qemu-i386",
    backends: &["llvm"],
};
pub(crate) const AARCH64: Foreign = Foreign {
    name: "aarch64",
    triple: "aarch64-unknown-linux-gnu",
    c_compiler: "aarch64-linux-gnu-gcc",
    emulator: "qemu-aarch64",
    backends: &["cranelift", "llvm"],
};
pub(crate) const ARMV7: Foreign = Foreign {
    name: "armv7",
    triple: "armv7-unknown-linux-gnueabihf",
    c_compiler: "arm-linux-gnueabihf-gcc",
    emulator: "qemu-arm",
    backends: &["llvm"],
};
pub(crate) const RISCV64: Foreign = Foreign {
    name: "riscv64",
    triple: "riscv64gc-unknown-linux-gnu",
    c_compiler: "riscv64-linux-gnu-gcc",
    emulator: "qemu-riscv64",
    backends: &["cranelift"],
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Machine {
    Host,
    Foreign(Foreign),
}

impl Machine {
    /// The name of a suite's row for this machine.
    pub fn row(self, suite: &str) -> String {
        match self {
            Self::Host => suite.into(),
            Self::Foreign(foreign) => format!("{suite}-{}", foreign.name),
        }
    }

    pub fn configurations(self) -> impl Iterator<Item = Configuration> {
        Configuration::ALL.into_iter().filter(move |configuration| match self {
            Self::Host => true,
            Self::Foreign(foreign) => foreign.backends.contains(&configuration.backend),
        })
    }

    pub fn target_arguments(self) -> Vec<OsString> {
        match self {
            Self::Host => Vec::new(),
            Self::Foreign(foreign) => vec!["--target".into(), foreign.triple.into()],
        }
    }

    /// A C compiler whose executables [`Machine::run`] can run.
    pub fn c_compiler(self) -> Run {
        let Self::Foreign(foreign) = self else { return Run::new("cc") };
        let mut run = Run::new(foreign.c_compiler);
        run.command.arg("-static");
        run
    }

    pub fn run(self, program: &Path) -> Run {
        let Self::Foreign(foreign) = self else { return Run::with_small_stack(program) };
        let mut run = Run::new(foreign.emulator);
        run.command.arg(program);
        run
    }

    /// Runs the check if this machine's C compiler and emulator are installed, and with
    /// `needs_runtime` a Rust standard library for it.
    pub fn check(
        self,
        needs_runtime: bool,
        check: impl FnOnce() -> Result<Verdict, Failure>,
    ) -> Result<Verdict, Failure> {
        let Self::Foreign(foreign) = self else { return check() };
        let is_missing = |tool: &&str| Command::new(tool).arg("--version").output().is_err();
        let lacking = match [foreign.c_compiler, foreign.emulator].into_iter().find(is_missing) {
            Some(tool) => format!("needs {tool}"),
            None if needs_runtime && !foreign.has_standard_library() => {
                format!("needs `rustup target add {}`", foreign.triple)
            }
            None => return check(),
        };
        match std::env::var_os(FOREIGN_RUSTC) {
            Some(_) => Err(lacking.into()),
            None => Ok(Verdict::Skipped(lacking)),
        }
    }

    /// What `joist build` is told, to link an executable for this machine.
    pub fn link_arguments(self, context: &Context) -> Result<Vec<OsString>, Failure> {
        let Self::Foreign(foreign) = self else { return Ok(Vec::new()) };
        let tools = ["--static", "--linker", foreign.c_compiler, "--runtime"].map(Into::into);
        Ok([self.target_arguments(), tools.into(), vec![foreign.runtime(context)?.into()]].concat())
    }
}

fn rustc() -> OsString {
    std::env::var_os(FOREIGN_RUSTC).unwrap_or("rustc".into())
}

impl Foreign {
    fn has_standard_library(self) -> bool {
        let question = ["--print", "target-libdir", "--target", self.triple];
        let answer = Command::new(rustc()).args(question).output();
        answer.is_ok_and(|it| Path::new(String::from_utf8_lossy(&it.stdout).trim()).is_dir())
    }

    /// The whole runtime library, built at its first use.
    fn runtime(self, context: &Context) -> Result<PathBuf, Failure> {
        static BUILT: Mutex<Vec<(Foreign, Result<(), Failure>)>> = Mutex::new(Vec::new());
        let folder = context.path("target/foreign");
        let mut built = BUILT.lock()?;
        let place = built.iter().position(|known| known.0 == self).unwrap_or_else(|| {
            built.push((self, self.build_runtime(context, &folder)));
            built.len() - 1
        });
        built[place].1.clone()?;
        Ok(folder.join(self.triple).join("release/libjoist_runtime.a"))
    }

    fn build_runtime(self, context: &Context, folder: &Path) -> Result<(), Failure> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(context.path("runtime")).env("RUSTC", rustc());
        cargo.args(["rustc", "--quiet", "--release", "--lib", "--crate-type", "staticlib"]);
        cargo.args(["--target", self.triple, "--target-dir"]).arg(folder);
        // Enough for the emulator to get through the long cases, and quick to build.
        for setting in ["opt-level=1", "panic='abort'", "lto=false", "codegen-units=16"] {
            cargo.args(["--config", &format!("profile.release.{setting}")]);
        }
        let ended = cargo.output()?;
        if ended.status.success() {
            Ok(())
        } else {
            Err(String::from_utf8_lossy(&ended.stderr).into())
        }
    }
}
