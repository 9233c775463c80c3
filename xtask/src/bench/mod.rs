//! `cargo xtask bench`: the programs of `benches` on OTP and on each backend, in alternating runs.
//!
//! `JOIST` names a joist to measure in place of a release build of this checkout.

mod footprint;
mod measure;
mod program;
mod speed;

use std::path::PathBuf;

use program::Program;

use crate::setup::{self, Workspace};
use crate::shell::{self, Result, TempDir};

pub struct Bench {
    joist: PathBuf,
    /// The `bin` folder of the OTP that joist uses.
    otp: PathBuf,
    backends: Vec<String>,
    runs: usize,
    scratch: TempDir,
}

pub fn run(arguments: &[String]) -> Result<()> {
    let workspace = Workspace::find(false)?;
    let mut backends = vec!["cranelift".to_owned()];
    backends.extend(workspace.has_llvm.then(|| "llvm".to_owned()));
    let (mut runs, mut filter) = (3, "");
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let mut value = || words.next().ok_or(format!("{word} needs a value"));
        match word.as_str() {
            "--runs" => runs = value()?.parse::<std::num::NonZero<usize>>()?.get(),
            "--backend" => backends = vec![value()?.clone()],
            _ if word.starts_with('-') => return Err(format!("unknown option {word}").into()),
            _ => filter = word,
        }
    }
    let joist = match std::env::var_os("JOIST") {
        Some(joist) => joist.into(),
        None => {
            shell::run(workspace.cargo("build").args(["--release", "--bin", "joist"]))?;
            shell::target_folder().join("release/joist")
        }
    };
    setup::ensure_otp(&joist)?;
    let otp = setup::otp_root(&joist)?.join("bin");
    let bench = Bench { joist, otp, backends, runs, scratch: TempDir::new("bench")? };

    let mut found = false;
    for set in ["sequential", "concurrent", "library", "system", "crypto", "cluster", "footprint"] {
        let mut programs = Program::all_in(set)?;
        programs.retain(|program| format!("{set}/{}", program.name).contains(filter));
        found |= !programs.is_empty();
        match set {
            _ if programs.is_empty() => {}
            "footprint" => programs.iter().try_for_each(|program| bench.footprint(program))?,
            _ => bench.speed(set, &programs)?,
        }
    }
    if found { Ok(()) } else { Err(format!("no benchmark's name has `{filter}` in it").into()) }
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
