//! The Cargo command that builds the runtime library. The build script has this file too.

use std::path::{Path, PathBuf};
use std::process::Command;

/// The name of the static library.
pub const ARCHIVE: &str = "libjoist.a";

/// Builds the wrapper package in a folder. Returns the command, and the library that it leaves.
pub fn build(wrapper: &Path, target: &str) -> (Command, PathBuf) {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(wrapper).args(["build", "--release", "--target", target]);
    cargo.args(["--target-dir", "target"]).stdout(std::io::stderr());
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(is_inherited_setting) {
            cargo.env_remove(name);
        }
    }
    (cargo, wrapper.join("target").join(target).join("release").join(ARCHIVE))
}

/// Whether a variable carries settings of another build, which must not shape users' programs.
fn is_inherited_setting(name: &str) -> bool {
    let prefixes = ["CARGO_PROFILE_", "CARGO_FEATURE_", "CARGO_CFG_", "CARGO_BUILD_BUILD_DIR"];
    name.ends_with("RUSTFLAGS")
        || name == "RUSTC_WORKSPACE_WRAPPER"
        || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// Cargo goes by modification times, so a file that is rewritten is rebuilt.
pub fn write_if_changed(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    if std::fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    path.parent().into_iter().try_for_each(std::fs::create_dir_all)?;
    std::fs::write(path, bytes)
}
