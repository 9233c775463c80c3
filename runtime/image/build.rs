//! Tells dependents where this crate's sources are, as `DEP_JOIST_RUNTIME_SOURCE`.

fn main() {
    let folder = std::env::var("CARGO_MANIFEST_DIR").expect("Cargo names the package's folder");
    println!("cargo::metadata=source={folder}");
    println!("cargo::rerun-if-changed=build.rs");
}
