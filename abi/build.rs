//! Tells dependents where this crate's sources are, as `DEP_JOIST_ABI_SOURCE`.

fn main() {
    let folder = std::env::var("CARGO_MANIFEST_DIR").expect("cargo names the package folder");
    println!("cargo::metadata=source={folder}");
    println!("cargo::rerun-if-changed=build.rs");
}
