//! Prepares what the `joist` command carries: the runtime as a library and as sources, and names
//! for this build of it and of the compiler.

#[path = "../src/runtime/cargo.rs"]
mod cargo;
mod runtime;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

/// The crates that decide which object a unit in SSA form becomes.
const COMPILER_CRATES: [&str; 5] =
    ["abi", "ir", "backend-bytecode", "backend-cranelift", "backend-llvm"];

fn main() -> io::Result<()> {
    let out = folder("OUT_DIR");
    let runtime = folder("DEP_JOIST_RUNTIME_SOURCE");
    let sources = runtime::Sources::around(&runtime);
    sources.build(&out)?;
    println!("cargo::rustc-env=JOIST_RUNTIME_BUILD={:016x}", sources.list(&out)?);
    println!("cargo::rustc-env=JOIST_HEADER={}", runtime.join("include/joist.h").display());
    println!("cargo::rustc-env=JOIST_COMPILER_BUILD={:016x}", compiler_build()?);
    println!("cargo::rustc-env=JOIST_HOST={}", variable("TARGET"));
    println!("cargo::rustc-env=JOIST_RUST_LINKERS={}", rust_linkers()?.display());
    Ok(())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

fn folder(name: &str) -> PathBuf {
    variable(name).into()
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// Every file under a folder, in a fixed order.
fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() { files.extend(files_under(&path)?) } else { files.push(path) }
    }
    files.sort();
    Ok(files)
}

/// A hash of the compiler's sources, so that a change to the runtime alone keeps cached objects.
/// A package has no such sources beside it, and is named by the time of its build.
fn compiler_build() -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    let workspace = folder("CARGO_MANIFEST_DIR").join("..");
    for sources in COMPILER_CRATES.map(|name| workspace.join(name).join("src")) {
        if !sources.is_dir() {
            SystemTime::now().hash(&mut hasher);
            continue;
        }
        watch(&sources);
        for file in files_under(&sources)? {
            fs::read(file)?.hash(&mut hasher);
        }
    }
    Ok(hasher.finish())
}

/// Where the Rust toolchain keeps its copy of lld under the names that a C compiler looks for.
fn rust_linkers() -> io::Result<PathBuf> {
    let output = std::process::Command::new(variable("RUSTC")).arg("--print=sysroot").output()?;
    let sysroot = PathBuf::from(String::from_utf8_lossy(&output.stdout).trim());
    Ok(sysroot.join("lib/rustlib").join(variable("TARGET")).join("bin/gcc-ld"))
}
