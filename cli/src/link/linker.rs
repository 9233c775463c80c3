//! Chooses the program that links for a target.

use std::path::{Path, PathBuf};
use std::process::Command;

use target_lexicon::Triple;

use crate::error::{Error, Result};
use crate::target::{self, HOST, System};
use crate::{files, rust, tool};

pub(crate) const NO_LINKER: &str =
    "install a C compiler (gcc on Debian, `xcode-select --install` on macOS), or use --linker";

pub(crate) enum Linker {
    /// A C compiler, which knows where the target's C library is.
    Compiler(PathBuf),
    /// A linker itself, for a target that needs no files but those that joist has.
    Direct(PathBuf),
}

impl Linker {
    pub fn find(target: &Triple, given: Option<&Path>) -> Result<Self> {
        let name = match System::of(target)? {
            System::Musl => "ld.lld",
            System::Macos => "ld64.lld",
            System::Glibc | System::Windows => {
                return c_compiler(target, given).map(Self::Compiler);
            }
        };
        if given.is_some() || *target == *HOST {
            return c_compiler(target, given).map(Self::Compiler);
        }
        let systems_own = || tool::find("ld").filter(|_| target::runs_here(target));
        let found = lld(name).or_else(|| rust::installed_lld(name)).or_else(systems_own);
        found.map(Self::Direct).ok_or_else(|| {
            let remedy = "install lld, or Rust, which has it; or use --linker";
            Error::fault(format!("cannot find the linker `{name}`"), remedy)
        })
    }

    pub fn program(&self) -> &Path {
        let (Self::Compiler(program) | Self::Direct(program)) = self;
        program
    }

    pub fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(self.program());
        command.current_dir(folder);
        command
    }

    /// A linker's options, as this program takes them.
    pub fn options(&self, options: &[String]) -> Vec<String> {
        match self {
            Self::Compiler(_) => options.iter().map(|option| format!("-Wl,{option}")).collect(),
            Self::Direct(_) => options.into(),
        }
    }
}

/// The one that was given, or else the one that has the usual name for the target.
pub(crate) fn c_compiler(target: &Triple, given: Option<&Path>) -> Result<PathBuf> {
    let (processor, system) = (target.architecture.to_string(), System::of(target)?);
    let (name, package) = match (given, system) {
        // A path must still be right from the scratch folder.
        (Some(path), _) if path.components().count() > 1 => return files::absolute(path),
        (Some(name), _) => return Ok(name.into()),
        _ if *target == *HOST => ("cc".into(), "gcc".into()),
        (_, System::Glibc) => {
            let package = format!("gcc-{}-linux-gnu", processor.replace('_', "-"));
            (format!("{processor}-linux-gnu-gcc"), package)
        }
        (_, System::Musl) => (format!("{processor}-linux-musl-gcc"), "musl-dev".into()),
        (_, System::Windows) => (format!("{processor}-w64-mingw32-gcc"), "gcc-mingw-w64".into()),
        (_, System::Macos) => {
            let problem = format!("this needs a C compiler for {target}");
            return Err(Error::fault(problem, "name one with --linker"));
        }
    };
    let remedy = match *target == *HOST {
        true => NO_LINKER.into(),
        false => format!("install it ({package} on Debian), or use --linker"),
    };
    let missing = || Error::fault(format!("cannot find the linker `{name}`"), remedy);
    tool::find(&name).ok_or_else(missing).and_then(|path| files::absolute(&path))
}

fn lld(name: &str) -> Option<PathBuf> {
    tool::find(name).and_then(|path| files::absolute(&path).ok()).or_else(|| rust::known_lld(name))
}

/// The name of a linker that is faster than a C compiler's default, and the flags that choose it.
pub(crate) fn faster_linker(target: &Triple) -> Option<(&'static str, Vec<String>)> {
    if matches!(System::of(target), Ok(System::Macos)) {
        return None;
    }
    let Some(lld) = lld("ld.lld") else {
        let gold = tool::find("ld.gold").filter(|_| *target == *HOST);
        return gold.map(|_| ("gold", vec!["-fuse-ld=gold".into()]));
    };
    let mut flags = vec!["-fuse-ld=lld".into()];
    // A folder of the system's programs would give a cross compiler this machine's assembler too.
    if !lld.with_file_name("as").exists() {
        flags.push(format!("-B{}", files::folder_of(&lld).display()));
    }
    Some(("lld", flags))
}
