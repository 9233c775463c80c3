//! Builds the runtime as a static library, through a wrapper package in the build folder.
//!
//! Stable Cargo cannot depend on an artifact, so this starts a second Cargo with a target folder
//! and a profile of its own. Programs get an optimized runtime whichever way joist was built.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use crate::{folder, variable, watch};

/// Names an archive that joist reads when it runs, instead of carrying one.
const PREBUILT: &str = "JOIST_RUNTIME_ARCHIVE";

/// Leaves `runtime.a` in `out`. It is empty if joist is not to carry the library.
pub fn prepare(runtime: &Path, out: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    let archive = out.join("runtime.a");
    let only_checking = env::var_os("CLIPPY_ARGS").is_some();
    if only_checking || env::var_os(PREBUILT).is_some_and(|path| !path.is_empty()) {
        return fs::write(archive, []);
    }

    let abi = folder("DEP_JOIST_ABI_SOURCE");
    watch(runtime);
    for root in [&abi] {
        ["src", "build.rs", "Cargo.toml"].iter().for_each(|part| watch(&root.join(part)));
    }
    // Each set of features has an `OUT_DIR` of its own, and one runtime serves them all.
    let shared = out.ancestors().nth(2).filter(|folder| folder.ends_with("build"));
    let wrapper = shared.unwrap_or(out).join("joist-runtime-library");
    write_wrapper(&wrapper, runtime, &abi)?;
    let target = variable("TARGET");
    let mut cargo = Command::new(variable("CARGO"));
    cargo.current_dir(&wrapper).args(["build", "--release", "--target", &target]);
    cargo.args(["--target-dir", "target"]).stdout(io::stderr());
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(is_inherited_setting) {
            cargo.env_remove(name);
        }
    }
    if !cargo.status()?.success() {
        return Err(io::Error::other("the runtime library did not build"));
    }
    fs::copy(wrapper.join("target").join(target).join("release/libjoist.a"), archive).map(drop)
}

/// Whether a variable carries settings of the outer build, which must not shape users' programs.
fn is_inherited_setting(name: &str) -> bool {
    let prefixes = ["CARGO_PROFILE_", "CARGO_FEATURE_", "CARGO_CFG_", "CARGO_BUILD_BUILD_DIR"];
    name.ends_with("RUSTFLAGS")
        || name == "RUSTC_WORKSPACE_WRAPPER"
        || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn write_wrapper(wrapper: &Path, runtime: &Path, abi: &Path) -> io::Result<()> {
    let tuning = if variable("PROFILE") == "release" {
        "lto = true\ncodegen-units = 1"
    } else {
        "incremental = true\ncodegen-units = 16"
    };
    let mut manifest = format!(
        "[workspace]\n\
         [package]\nname = \"joist-runtime-library\"\nedition = \"2024\"\n\
         [lib]\nname = \"joist\"\npath = \"lib.rs\"\ncrate-type = [\"staticlib\"]\n\
         [dependencies]\njoist-runtime = {{ path = {runtime:?} }}\n\
         [profile.release]\npanic = \"abort\"\n{tuning}\n"
    );
    // A package names joist-abi by version and has a lock file of its own.
    let packaged = runtime.join("Cargo.toml.orig").exists();
    if packaged {
        manifest += &format!("[patch.crates-io]\njoist-abi = {{ path = {abi:?} }}\n");
    }
    fs::create_dir_all(wrapper)?;
    write_if_changed(&wrapper.join("Cargo.toml"), &manifest)?;
    write_if_changed(&wrapper.join("lib.rs"), "extern crate joist_runtime;\n")?;
    let locked = runtime.join(if packaged { "Cargo.lock" } else { "../Cargo.lock" });
    if locked.exists() {
        fs::write(wrapper.join("Cargo.lock"), fs::read(locked)?)?;
    }
    Ok(())
}

/// Cargo goes by modification times, so a file that is rewritten is rebuilt.
fn write_if_changed(path: &Path, text: &str) -> io::Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(());
    }
    fs::write(path, text)
}
