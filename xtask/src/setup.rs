//! Builds joist, with LLVM where that is installed, and installs OTP if there is none.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::shell::{self, Result, is_on_path, run};

const LLVM_RELEASE: &str = "22";

pub struct Workspace {
    pub has_llvm: bool,
}

impl Workspace {
    pub fn find(require_llvm: bool) -> Result<Self> {
        let has_llvm = has_llvm();
        if require_llvm && !has_llvm {
            return Err(format!(
                "LLVM {LLVM_RELEASE} was not found; install llvm-{LLVM_RELEASE}-dev, or set \
                 LLVM_SYS_221_PREFIX"
            )
            .into());
        }
        Ok(Self { has_llvm })
    }

    /// Every task selects the same packages and features, so that they share what is built.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut command = shell::cargo();
        command.args([subcommand, "--workspace"]);
        // They have no unit tests, and their dependencies take minutes. Programs test them.
        command.args(["--exclude", "joist-runtime", "--exclude", "joist-crypto"]);
        command.args(self.has_llvm.then_some("--features=joist/llvm"));
        command
    }

    /// Builds `joist`, makes sure that it finds an OTP, and returns its path.
    pub fn prepare(&self) -> Result<PathBuf> {
        // Asking for a test as well gives dependencies the features that `cargo test` gives them.
        run(self.cargo("build").args(["--bin", "joist", "--test", "conformance"]))?;
        let joist = shell::target_folder().join("debug/joist");
        ensure_otp(&joist).map(|()| joist)
    }

    /// The same for an optimized `joist`, unless the variable `JOIST` names one.
    pub fn prepare_release(&self) -> Result<PathBuf> {
        let joist = match std::env::var_os("JOIST") {
            Some(joist) => joist.into(),
            None => {
                run(self.cargo("build").args(["--release", "--bin", "joist"]))?;
                shell::target_folder().join("release/joist")
            }
        };
        ensure_otp(&joist).map(|()| joist)
    }
}

/// Looks where the `llvm-sys` crate does.
fn has_llvm() -> bool {
    let prefix = std::env::var_os("LLVM_SYS_221_PREFIX").map(|it| Path::new(&it).join("bin"));
    [format!("llvm-config-{LLVM_RELEASE}"), "llvm-config".into()].iter().any(|name| {
        let version =
            Command::new(prefix.clone().unwrap_or_default().join(name)).arg("--version").output();
        version.is_ok_and(|it| it.stdout.starts_with(format!("{LLVM_RELEASE}.").as_bytes()))
    })
}

/// The root of the OTP that joist uses.
pub fn otp_root(joist: &Path) -> Result<PathBuf> {
    let report = Command::new(joist).arg("doctor").output()?.stdout;
    let report = String::from_utf8_lossy(&report);
    let found = report.lines().find_map(|line| line.strip_prefix("OTP ")?.split_once(" in "));
    Ok(found.ok_or("joist finds no Erlang/OTP; see `joist doctor`")?.1.into())
}

pub fn ensure_otp(joist: &Path) -> Result<()> {
    if otp_root(joist).is_ok() {
        return Ok(());
    }
    // Any build makes joist install OTP if it can, or else say why it has none.
    let mut build = Command::new(joist);
    build.args(["why", "ring"]).arg(shell::root().join("examples/ring.erl"));
    let attempt = build.stdout(Stdio::null()).status()?;
    if !attempt.success() && otp_root(joist).is_err() && std::env::var_os("JOIST_OTP").is_none() {
        install_system_package()?;
    }
    otp_root(joist).map(drop)
}

fn install_system_package() -> Result<()> {
    if is_on_path("apt-get") {
        eprintln!("xtask: installing the packages erlang-nox and erlang-dev with apt-get");
        let is_root = shell::output(Command::new("id").arg("-u"))?.trim() == "0";
        let apt = || {
            let mut command = Command::new(if is_root { "env" } else { "sudo" });
            command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes"]);
            command.stdout(std::io::stderr());
            command
        };
        shell::output(apt().arg("update"))?;
        let packages = ["install", "--no-install-recommends", "erlang-nox", "erlang-dev"];
        shell::output(apt().args(packages)).map(drop)
    } else if is_on_path("brew") {
        eprintln!("xtask: installing the package erlang with brew");
        run(Command::new("brew").args(["install", "erlang"]))
    } else {
        Err("install Erlang/OTP 25 to 29, and run this again".into())
    }
}
