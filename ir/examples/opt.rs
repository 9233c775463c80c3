//! Runs optimizer passes on a `.jir` file, and prints its functions.
//!
//! ```text
//! cargo run -p joist-ir --example opt -- FILE [PASS]...
//! ```

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::{env, fs};

use joist_ir::WordSize;
use joist_ir::optimize::{Pass, run_passes};
use joist_ir::text::{Source, parse_program};

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("{error}");
    ExitCode::FAILURE
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let Some(name) = arguments.next().filter(|name| !name.starts_with('-')) else {
        let names: Vec<_> = Pass::ALL.iter().map(|pass| pass.name()).collect();
        return Err(format!("usage: opt FILE [PASS]...\npasses: {}", names.join(", ")).into());
    };
    let passes: Vec<Pass> = arguments.map(|pass| pass.parse()).collect::<Result<_, _>>()?;
    let text = fs::read_to_string(&name).map_err(|error| format!("cannot read {name}: {error}"))?;
    // There is no runtime library to ask, so whatever the file does not define is a native.
    let program = parse_program(&[Source { name: &name, text: &text }], None, &|_, _| true)?;
    for function in run_passes(&program, &passes, WordSize::Bits64)? {
        writeln!(io::stdout(), "{function}")?;
    }
    Ok(())
}
