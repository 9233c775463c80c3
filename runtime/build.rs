//! Tells dependents where this crate's sources are, as `DEP_JOIST_RUNTIME_SOURCE`, and gathers
//! the texts of the `atom!` constants into a table with the layout of a program's atom table.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use joist_abi::{WordSize, atom};

fn main() -> io::Result<()> {
    let folder = variable("CARGO_MANIFEST_DIR");
    println!("cargo::metadata=source={folder}");
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_IMPLEMENTATION").is_none() {
        return Ok(());
    }
    println!("cargo::rerun-if-changed=src");
    let mut texts = BTreeSet::new();
    gather(&Path::new(&folder).join("src"), &mut texts)?;
    let size = match variable("CARGO_CFG_TARGET_POINTER_WIDTH").as_str() {
        "32" => WordSize::Bits32,
        _ => WordSize::Bits64,
    };
    fs::write(PathBuf::from(variable("OUT_DIR")).join("atoms.rs"), table(&texts, size))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("cargo did not set {name}"))
}

fn gather(folder: &Path, texts: &mut BTreeSet<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            gather(&path, texts)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let source = fs::read_to_string(&path)?;
            let uses = source.split("atom!(").skip(1);
            let quoted = uses.filter_map(|rest| rest.trim_start().strip_prefix('"'));
            texts.extend(quoted.filter_map(|rest| Some(rest.split_once('"')?.0.to_owned())));
        }
    }
    Ok(())
}

fn table(texts: &BTreeSet<String>, size: WordSize) -> String {
    let places = (texts.len() * 3 / 2 + 1).next_power_of_two();
    let (mut words, mut offsets, mut bytes) = (vec![0; places], vec![0; places], Vec::new());
    for text in texts {
        let word = atom::word(text, size);
        let mut place = atom::first_place(word, places);
        while words[place] != 0 {
            assert_ne!(words[place], word, "the atom {text} has the word of another");
            place = (place + 1) % places;
        }
        words[place] = word;
        offsets[place] = bytes.len();
        bytes.extend((text.len() as u16).to_le_bytes());
        bytes.extend(text.bytes());
    }
    format!(
        "static RUNTIME_ATOMS: StaticTable = \
         StaticTable {{ words: &{words:?}, offsets: &{offsets:?}, texts: {bytes:?}.as_ptr() }};"
    )
}
