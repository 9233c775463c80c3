//! Builds the runtime as a static library, through a wrapper package in the build folder, and lists
//! the sources from which joist builds it for other targets.
//!
//! Stable Cargo cannot depend on an artifact, so this starts a second Cargo with a target folder
//! and a profile of its own. Programs get an optimized runtime whichever way joist was built.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::{cargo, files_under, variable, watch};

/// Names an archive that joist reads when it runs, instead of carrying one.
const PREBUILT: &str = "JOIST_RUNTIME_ARCHIVE";

/// The runtime's crate and those beneath it, each with its folder in a checkout.
const LAYERS: [(&str, &str); 15] = [
    ("joist-runtime", "runtime/image"),
    ("joist-abi", "abi"),
    ("joist-sys", "runtime/sys"),
    ("joist-term", "runtime/term"),
    ("joist-regex", "runtime/regex"),
    ("joist-vm", "runtime/vm"),
    ("joist-bifs", "runtime/bifs"),
    ("joist-nif", "runtime/nif"),
    ("joist-crypto", "runtime/crypto"),
    ("joist-interpreter", "runtime/interpreter"),
    ("joist-ir", "ir"),
    ("joist-frontend", "frontend"),
    ("joist-backend-bytecode", "backend-bytecode"),
    ("joist-loader", "runtime/loader"),
    ("joist-trace", "runtime/trace"),
];

/// Crates that many programs link and none spends time in. `joist-crypto` has a copy of generic
/// code for each curve and each size of nonce, and every open program has the last two.
const SMALL_CRATES: &str = r#"regex-syntax.opt-level = "z"
terminfo-lean.opt-level = "z"
joist-crypto.opt-level = "s"
joist-nif.opt-level = "s"
joist-trace.opt-level = "s""#;

/// Where the runtime's sources are: in a checkout, or in packages that are unpacked side by side.
pub struct Sources {
    root: PathBuf,
    is_packaged: bool,
    /// Each crate's name and its folder in the root. A package that is not unpacked there is left
    /// out, and Cargo fetches it.
    layers: Vec<(&'static str, String)>,
}

impl Sources {
    pub fn around(runtime: &Path) -> Self {
        let is_packaged = runtime.join("Cargo.toml.orig").exists();
        let root = runtime.ancestors().nth(if is_packaged { 1 } else { 2 });
        let root = PathBuf::from(root.expect("a crate's folder has parents"));
        let version = variable("CARGO_PKG_VERSION");
        let layers = LAYERS.iter().map(|&(name, in_checkout)| {
            (name, if is_packaged { format!("{name}-{version}") } else { in_checkout.into() })
        });
        let layers = layers.filter(|(_, folder)| root.join(folder).is_dir()).collect();
        Self { root, is_packaged, layers }
    }

    /// Leaves `runtime.a` in `out`. It is empty if joist is not to carry the library.
    pub fn build(&self, out: &Path) -> io::Result<()> {
        println!("cargo::rerun-if-env-changed={PREBUILT}");
        println!("cargo::rerun-if-env-changed=CLIPPY_ARGS");
        let archive = out.join("runtime.a");
        let only_checking = env::var_os("CLIPPY_ARGS").is_some();
        if only_checking || env::var_os(PREBUILT).is_some_and(|path| !path.is_empty()) {
            return fs::write(archive, []);
        }

        // Each set of features has an `OUT_DIR` of its own, and one runtime serves them all.
        let shared = out.ancestors().nth(2).filter(|folder| folder.ends_with("build"));
        let wrapper = shared.unwrap_or(out).join("joist-runtime-library");
        self.write_wrapper(&wrapper, &self.root)?;
        let (mut command, built) = cargo::build(&wrapper, &variable("TARGET"));
        if !command.status()?.success() {
            return Err(io::Error::other("the runtime library did not build"));
        }
        fs::copy(built, archive).map(drop)
    }

    /// Leaves `sources.rs` in `out`: each file's name and contents. Returns a hash of them.
    pub fn list(&self, out: &Path) -> io::Result<u64> {
        let wrapper = out.join("wrapper");
        self.write_wrapper(&wrapper, Path::new("../sources"))?;
        // The crates of a checkout inherit from its manifest.
        let mut parts = Vec::from_iter((!self.is_packaged).then(|| self.root.join("Cargo.toml")));
        for (_, folder) in &self.layers {
            let names = ["Cargo.toml", "build.rs", "src"];
            parts.extend(names.map(|name| self.root.join(folder).join(name)));
        }
        let mut files = Vec::new();
        for part in parts.into_iter().filter(|part| part.exists()) {
            watch(&part);
            for file in if part.is_dir() { files_under(&part)? } else { vec![part] } {
                let inner = file.strip_prefix(&self.root).map_err(io::Error::other)?;
                files.push((Path::new("sources").join(inner), file));
            }
        }
        for file in files_under(&wrapper)? {
            files.push((file.strip_prefix(out).map_err(io::Error::other)?.into(), file));
        }

        let (mut list, mut hasher) = (String::new(), DefaultHasher::new());
        for (name, file) in files {
            (name.to_str(), fs::read(&file)?).hash(&mut hasher);
            list += &format!("({name:?}, include_bytes!({file:?})),\n");
        }
        fs::write(out.join("sources.rs"), format!("&[\n{list}]\n"))?;
        Ok(hasher.finish())
    }

    /// `root` is the way from the wrapper to the sources.
    fn write_wrapper(&self, wrapper: &Path, root: &Path) -> io::Result<()> {
        let tuning = if variable("PROFILE") == "release" {
            "lto = true\ncodegen-units = 1"
        } else {
            "incremental = true\ncodegen-units = 16"
        };
        let dependency = |(name, folder): &(&str, String)| {
            format!("{name} = {{ path = {:?} }}\n", root.join(folder))
        };
        let runtime = dependency(&self.layers[0]);
        let mut manifest = format!(
            "[workspace]\n\
             [package]\nname = \"joist-runtime-library\"\nedition = \"2024\"\n\
             [lib]\nname = \"joist\"\npath = \"lib.rs\"\ncrate-type = [\"staticlib\"]\n\
             [dependencies]\n{runtime}\
             [profile.release]\npanic = \"abort\"\n{tuning}\n\
             [profile.release.package]\n{SMALL_CRATES}\n"
        );
        // A package names the layers by version and has a lock file of its own.
        let mut locked = self.root.join("Cargo.lock");
        if self.is_packaged {
            manifest += "[patch.crates-io]\n";
            manifest.extend(self.layers[1..].iter().map(dependency));
            locked = self.root.join(&self.layers[0].1).join("Cargo.lock");
        }
        cargo::write_if_changed(&wrapper.join("Cargo.toml"), manifest.as_bytes())?;
        cargo::write_if_changed(&wrapper.join("lib.rs"), b"extern crate joist_runtime;\n")?;
        if locked.exists() {
            watch(&locked);
            cargo::write_if_changed(&wrapper.join("Cargo.lock"), &fs::read(locked)?)?;
        }
        Ok(())
    }
}
