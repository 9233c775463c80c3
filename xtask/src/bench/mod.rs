//! `cargo xtask bench`: the programs of `benches` on OTP and on each backend, in alternating runs.
//!
//! `JOIST` names a joist to measure in place of a release build of this checkout. `ELIXIR_BIN`
//! names the folder of `mix` and of the OTP that it runs on, if they are not on the path.

mod build;
mod elixir;
mod footprint;
mod measure;
mod profile;
mod program;
mod speed;

use std::path::PathBuf;

use build::Build;
use elixir::Elixir;
use program::Program;

use crate::setup::{self, Workspace};
use crate::shell::{Result, TempDir};

const SETS: [&str; 8] = [
    "sequential",
    "concurrent",
    "library",
    "workloads",
    "system",
    "crypto",
    "cluster",
    "footprint",
];

pub struct Bench {
    joist: PathBuf,
    /// The `bin` folder of the OTP that joist uses.
    otp: PathBuf,
    elixir: Elixir,
    builds: Vec<Build>,
    runs: usize,
    scratch: TempDir,
}

pub fn run(arguments: &[String]) -> Result<()> {
    let workspace = Workspace::find(false)?;
    let mut backends = vec!["cranelift".to_owned()];
    backends.extend(workspace.has_llvm.then(|| "llvm".to_owned()));
    let (mut runs, mut filter) = (3, "");
    let (mut pgo, mut profile) = (false, false);
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        let mut value = || words.next().ok_or(format!("{word} needs a value"));
        match word.as_str() {
            "--runs" => runs = value()?.parse::<std::num::NonZero<usize>>()?.get(),
            "--backend" => backends = vec![value()?.clone()],
            "--pgo" => pgo = true,
            "--profile" => profile = true,
            _ if word.starts_with('-') => return Err(format!("unknown option {word}").into()),
            _ => filter = word,
        }
    }
    if profile {
        profile::require_perf()?;
    }
    let joist = workspace.prepare_release()?;
    let otp = setup::otp_root(&joist)?.join("bin");
    let (elixir, builds) = (Elixir::find()?, Build::all(&backends, pgo));
    let bench = Bench { joist, otp, elixir, builds, runs, scratch: TempDir::new("bench")? };

    let mut found = false;
    for set in SETS {
        let mut programs = Program::all_in(set)?;
        programs.retain(|program| format!("{set}/{}", program.name).contains(filter));
        found |= !programs.is_empty();
        programs.retain(|program| {
            let lack = bench.lack(program);
            lack.inspect(|lack| eprintln!("skipping {set}/{}: {lack}", program.name)).is_none()
        });
        match set {
            _ if programs.is_empty() => {}
            // These end before perf has enough samples.
            "footprint" if profile => {}
            _ if profile => bench.profile(set, &programs)?,
            "footprint" => programs.iter().try_for_each(|program| bench.footprint(program))?,
            _ => bench.speed(set, &programs)?,
        }
    }
    if found { Ok(()) } else { Err(format!("no benchmark's name has `{filter}` in it").into()) }
}

impl Bench {
    /// What is missing to run a program, if anything.
    fn lack(&self, program: &Program) -> Option<&'static str> {
        if program.is_elixir() && !self.elixir.is_installed() {
            Some("Elixir's `mix` is neither in ELIXIR_BIN nor on the path")
        } else if self.builds.iter().any(|build| build.pgo) && !program.can_train() {
            Some("--pgo needs its input for training, in a .train file")
        } else {
            None
        }
    }
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
