//! Lists the Erlang files of this folder.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).expect("Cargo names its folders"));
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder("CARGO_MANIFEST_DIR"))? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|it| it == "erl" || it == "hrl"));
    paths.sort();
    let pair = |path: &PathBuf| {
        let name = Path::file_name(path).unwrap_or_default();
        format!("({name:?}, include_str!({path:?})),\n")
    };
    let pairs: String = paths.iter().map(pair).collect();
    fs::write(folder("OUT_DIR").join("sources.rs"), format!("&[{pairs}]"))
}
