//! Builds the runtime as a static library, through a wrapper package in the build folder.
//!
//! Stable Cargo cannot depend on an artifact, so this starts a second Cargo with a target folder
//! and a profile of its own. Programs get an optimized runtime whichever way joist was built.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::{variable, watch};

/// Names an archive that joist reads when it runs, instead of carrying one.
const PREBUILT: &str = "JOIST_RUNTIME_ARCHIVE";

/// The crates beneath the runtime's, and the way to each from there in a checkout.
const LAYERS: [(&str, &str); 14] = [
    ("joist-abi", "../../abi"),
    ("joist-sys", "../sys"),
    ("joist-term", "../term"),
    ("joist-regex", "../regex"),
    ("joist-vm", "../vm"),
    ("joist-bifs", "../bifs"),
    ("joist-nif", "../nif"),
    ("joist-crypto", "../crypto"),
    ("joist-interpreter", "../interpreter"),
    ("joist-ir", "../../ir"),
    ("joist-frontend", "../../frontend"),
    ("joist-backend-bytecode", "../../backend-bytecode"),
    ("joist-loader", "../loader"),
    ("joist-trace", "../trace"),
];

/// Crates that many programs link and none spends time in. `joist-crypto` has a copy of generic
/// code for each curve and each size of nonce, and every open program has the last two.
const SMALL_CRATES: &str = r#"regex-syntax.opt-level = "z"
terminfo-lean.opt-level = "z"
joist-crypto.opt-level = "s"
joist-nif.opt-level = "s"
joist-trace.opt-level = "s""#;

/// Leaves `runtime.a` in `out`. It is empty if joist is not to carry the library.
pub fn prepare(runtime: &Path, out: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
    let archive = out.join("runtime.a");
    let only_checking = env::var_os("CLIPPY_ARGS").is_some();
    if only_checking || env::var_os(PREBUILT).is_some_and(|path| !path.is_empty()) {
        return fs::write(archive, []);
    }

    let layers = layers(runtime);
    for folder in layers.iter().map(|(_, folder)| folder.as_path()).chain([runtime]) {
        ["src", "Cargo.toml"].iter().for_each(|part| watch(&folder.join(part)));
    }
    // Each set of features has an `OUT_DIR` of its own, and one runtime serves them all.
    let shared = out.ancestors().nth(2).filter(|folder| folder.ends_with("build"));
    let wrapper = shared.unwrap_or(out).join("joist-runtime-library");
    write_wrapper(&wrapper, runtime, &layers)?;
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

fn is_packaged(runtime: &Path) -> bool {
    runtime.join("Cargo.toml.orig").exists()
}

/// The names and folders of the crates beneath the runtime. A package that is not unpacked beside
/// the runtime's is left out, and Cargo fetches it.
fn layers(runtime: &Path) -> Vec<(String, PathBuf)> {
    let version = variable("CARGO_PKG_VERSION");
    let layers = LAYERS.iter().map(|(name, in_checkout)| {
        let packaged = format!("../{name}-{version}");
        (
            name.to_string(),
            runtime.join(if is_packaged(runtime) { &packaged } else { *in_checkout }),
        )
    });
    layers.filter(|(_, folder)| folder.is_dir()).collect()
}

/// Whether a variable carries settings of the outer build, which must not shape users' programs.
fn is_inherited_setting(name: &str) -> bool {
    let prefixes = ["CARGO_PROFILE_", "CARGO_FEATURE_", "CARGO_CFG_", "CARGO_BUILD_BUILD_DIR"];
    name.ends_with("RUSTFLAGS")
        || name == "RUSTC_WORKSPACE_WRAPPER"
        || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn write_wrapper(wrapper: &Path, runtime: &Path, layers: &[(String, PathBuf)]) -> io::Result<()> {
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
         [profile.release]\npanic = \"abort\"\n{tuning}\n\
         [profile.release.package]\n{SMALL_CRATES}\n"
    );
    // A package names the layers by version and has a lock file of its own.
    let packaged = is_packaged(runtime);
    if packaged {
        manifest += "[patch.crates-io]\n";
        manifest
            .extend(layers.iter().map(|(name, path)| format!("{name} = {{ path = {path:?} }}\n")));
    }
    fs::create_dir_all(wrapper)?;
    write_if_changed(&wrapper.join("Cargo.toml"), &manifest)?;
    write_if_changed(&wrapper.join("lib.rs"), "extern crate joist_runtime;\n")?;
    let locked = runtime.join(if packaged { "Cargo.lock" } else { "../../Cargo.lock" });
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
