//! Runs every instruction of the frame form on edge values, against Rust's own arithmetic.
//!
//! It needs no runtime library, only a C compiler for a small driver, so it reaches targets that
//! the other suites do not.

mod probes;

use std::fs;

use joist_ir::text::{Source, parse_frames};
use joist_ir::{OutputKind, WordSize};

use self::probes::Probe;
use crate::machine::{AARCH64, ARMV7, I686, Machine, RISCV64};
use crate::{Check, Configuration, Context, Failure, Outcome};

pub(crate) fn checks(_: &Context) -> Vec<Check> {
    let emulated = [I686, AARCH64, ARMV7, RISCV64].map(Machine::Emulated);
    let check = |machine: Machine, configuration| {
        Check::new(&machine.row("operators"), "all", Some(configuration), move || {
            machine.run_if_available(false, || compare(machine, configuration))
        })
        .in_tier(machine.tier())
    };
    let machines = [Machine::Host].into_iter().chain(emulated);
    machines
        .flat_map(|machine| {
            let native = machine.configurations().filter(|it| Configuration::NATIVE.contains(it));
            native.map(move |it| check(machine, it))
        })
        .collect()
}

fn module_text(probes: &[Probe], word: WordSize) -> String {
    let mut text = format!(
        "jir 1 frames {} import function 10 @weigh import function 1 @invert export data @probes
         local code @finish body @finish {{ a(P): store word process[P, 16] = 7 suspend }}
         local data @table data @table {{ 11, @table+{}, 33 }}
         local data @cell data @cell writable {{ 0, 0, 0, 0 }}\n",
        word.bits(),
        2 * word.bytes(),
    );
    let mut table = String::new();
    for (number, Probe { code, .. }) in probes.iter().enumerate() {
        table += &format!("@p{number}, ");
        text += &format!(
            "local code @p{number} body @p{number} {{ start(P):
                 A = load word process[P] B = load word process[P, 8]
                 X = load float process[P] Y = load float process[P, 8]
                 {code} }}\n"
        );
    }
    format!("{text}data @probes {{ {table} }}")
}

fn compare(machine: Machine, configuration: Configuration) -> Result<Outcome, Failure> {
    let build = configuration.build(machine.target_arguments())?;
    let probes = probes::all(build.pipeline.word);
    let text = module_text(&probes, build.pipeline.word);
    let module = parse_frames(Source { name: "probes", text: &text })?;

    let folder = tempfile::tempdir()?;
    let [object, driver, program] =
        ["probes.o", "driver.c", "program"].map(|it| folder.path().join(it));
    fs::write(&object, build.compile(module, OutputKind::Object)?)?;
    fs::write(&driver, include_str!("driver.c"))?;
    let mut link = machine.c_compiler();
    link.command
        .args(["-O2", "-fomit-frame-pointer"])
        .args([&driver, &object])
        .arg("-o")
        .arg(&program);
    link.finish()?.expect(0, b"")?;

    let cases = probes.iter().zip(0_u64..).flat_map(|(probe, number)| {
        probe
            .cases
            .iter()
            .map(move |&[left, right, wanted]| (probe, [left, right, 0, number], wanted))
    });
    let mut run = machine.run(&program);
    run.stdin = cases.clone().flat_map(|case| case.1).flat_map(u64::to_le_bytes).collect();
    let sent = run.stdin.len();
    let output = run.finish()?;
    if output.stdout.len() != sent {
        return Err(format!("the driver ended early, with status {}", output.status).into());
    }
    let results = output.stdout.as_chunks().0.iter().skip(2).step_by(4);
    for ((probe, [left, right, ..], wanted), &got) in cases.zip(results) {
        let (got, code) = (u64::from_le_bytes(got), &probe.code);
        if got != wanted {
            return Err(
                format!("{code}\non {left:#X}, {right:#X}: {got:#X}, not {wanted:#X}").into()
            );
        }
    }
    Ok(Outcome::Passed)
}
