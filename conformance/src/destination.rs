//! The other targets that joist ships programs to, and that a program can be run for here.
//!
//! Some have folders in `conformance/targets`. One holds cases that only it runs, and a file
//! `left-out` with a line `SUITE/CASE: REASON` for each that it cannot. `*` stands for any case.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Configuration, Failure, Run, machine, qemu, repository_path, wine};

#[derive(Clone, Copy, PartialEq)]
enum Launcher {
    Itself,
    Qemu,
    Wine,
}

#[derive(PartialEq)]
pub(crate) struct Destination {
    pub triple: &'static str,
    pub configurations: [Configuration; 2],
    /// It links programs or compiles NIFs, if the target needs one.
    pub c_compiler: Option<&'static str>,
    folders: &'static [&'static str],
    launcher: Launcher,
}

const BOTH_BACKENDS: [Configuration; 2] = [Configuration::CRANELIFT, Configuration::LLVM];

pub(crate) static DESTINATIONS: [Destination; 4] = [
    Destination {
        triple: "x86_64-unknown-linux-musl",
        // Its objects are this machine's, whose libraries LLVM compiles in another tier.
        configurations: [Configuration::CRANELIFT, Configuration::MIXED],
        c_compiler: None,
        folders: &["musl"],
        launcher: Launcher::Itself,
    },
    Destination {
        triple: "aarch64-unknown-linux-gnu",
        configurations: BOTH_BACKENDS,
        c_compiler: Some("aarch64-linux-gnu-gcc"),
        folders: &[],
        launcher: Launcher::Qemu,
    },
    Destination {
        triple: "aarch64-unknown-linux-musl",
        configurations: BOTH_BACKENDS,
        c_compiler: None,
        folders: &["musl"],
        launcher: Launcher::Qemu,
    },
    Destination {
        triple: "x86_64-pc-windows-gnu",
        configurations: BOTH_BACKENDS,
        c_compiler: Some("x86_64-w64-mingw32-gcc"),
        folders: &["x86_64-pc-windows-gnu"],
        launcher: Launcher::Wine,
    },
];

impl Destination {
    pub fn row(&self) -> String {
        format!("on-{}", self.triple)
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.folders.iter().map(|name| repository_path("conformance/targets").join(name))
    }

    /// Why a case does not run for this target, if it does not.
    pub fn reason_to_leave_out(&self, suite: &str, case: &str) -> Option<String> {
        let lists = self.folders().filter_map(|it| fs::read_to_string(it.join("left-out")).ok());
        let lists = lists.collect::<String>();
        let names = [format!("{suite}/{case}"), format!("{suite}/*")];
        let mut entries = lists.lines().filter_map(|line| line.split_once(": "));
        entries.find(|(name, _)| names.iter().any(|it| it == name)).map(|(_, why)| why.into())
    }

    /// What this machine lacks to build and run its programs.
    pub fn missing_tool(&self) -> Result<Option<String>, Failure> {
        let launcher = match self.launcher {
            Launcher::Itself => None,
            Launcher::Qemu => Some(qemu::EMULATOR),
            Launcher::Wine => Some("wine"),
        };
        machine::missing_tool(self.c_compiler.into_iter().chain(launcher), Some(self.triple))
    }

    pub fn executable_name(&self, stem: &str) -> String {
        if self.launcher == Launcher::Wine { format!("{stem}.exe") } else { stem.into() }
    }

    pub fn run(&self, program: &Path) -> Result<Run, Failure> {
        match self.launcher {
            Launcher::Itself => Ok(Run::with_small_stack(program)),
            Launcher::Wine => wine::run(program),
            Launcher::Qemu => Ok(qemu::run(program)),
        }
    }
}
