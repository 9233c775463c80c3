//! Runs Windows programs under Wine, in a prefix of the suites' own.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::{Failure, Run, repository_path};

/// Rust's standard library takes random bytes from a library that Wine 8 lacks.
const RANDOM_LIBRARY: &str = "drive_c/windows/system32/bcryptprimitives.dll";
const RANDOM_SOURCE: &str = "
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
  return RtlGenRandom(data, (ULONG)size);
}";

static PREFIX: LazyLock<Result<PathBuf, Failure>> = LazyLock::new(|| {
    let prefix = repository_path("target/conformance/wine");
    if !prefix.join(RANDOM_LIBRARY).exists() {
        fs::create_dir_all(&prefix)?;
        let mut boot = wine(&prefix);
        boot.command.args(["wineboot", "--init"]);
        boot.finish()?.expect(0, b"")?;
    }
    // A later Wine has made its own.
    if !prefix.join(RANDOM_LIBRARY).exists() {
        let mut gcc = Run::new("x86_64-w64-mingw32-gcc");
        gcc.command.args(["-shared", "-xc", "-", "-o"]).arg(prefix.join(RANDOM_LIBRARY));
        gcc.stdin = RANDOM_SOURCE.into();
        gcc.finish()?.expect(0, b"")?;
    }
    Ok(prefix)
});

fn wine(prefix: &Path) -> Run {
    let mut run = Run::new("wine");
    run.command.env("WINEPREFIX", prefix).env("WINEDEBUG", "-all");
    // Wine would offer to download these, and start a debugger after a crash.
    run.command.env("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe=");
    run
}

pub(crate) fn run(program: &Path) -> Result<Run, Failure> {
    let mut run = wine(PREFIX.as_ref().map_err(Clone::clone)?);
    run.command.arg(program);
    Ok(run)
}
