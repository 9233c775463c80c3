//! `--profile`: where a program's processor time goes, by the symbols that `perf` samples.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::Bench;
use super::program::Program;
use crate::shell::{self, Result};

const HOTTEST: usize = 5;

/// A virtual machine has no hardware counters. The rate is prime, so that it stays out of step
/// with timers.
const RECORD: [&str; 8] =
    ["perf", "record", "--quiet", "--no-buildid-cache", "-e", "cpu-clock", "-F", "3989"];

/// Where the collector's functions are. Samples have no stack, so what these call in the
/// allocator or libc counts as natives.
const COLLECTOR: [&str; 4] =
    ["::heap::collect::", "::heap::evacuate::", "::heap::sizing::", "::process::collect::"];

/// The stubs that save registers around a call from generated code.
const STUBS: [&str; 2] = ["keep_words.", "keep_floats."];

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Generated,
    Natives,
    Collector,
    Bytecode,
    Kernel,
}

const PARTS: [(Part, &str); 5] = [
    (Part::Generated, "generated"),
    (Part::Natives, "natives"),
    (Part::Collector, "collector"),
    (Part::Bytecode, "bytecode"),
    (Part::Kernel, "kernel"),
];

struct Symbol {
    name: String,
    part: Part,
    samples: u32,
}

pub fn require_perf() -> Result<()> {
    if !shell::is_on_path("perf") {
        return Err("--profile needs Linux's `perf` on the path (in Debian, linux-perf)".into());
    }
    Ok(())
}

impl Bench {
    pub(super) fn profile(&self, set: &str, programs: &[Program]) -> Result<()> {
        let titles = PARTS.map(|(_, title)| format!("{title:>10}"));
        println!("\n{set:20} {:14}{}", "", titles.concat());
        let data = self.scratch.0.join("perf.data");
        for program in programs {
            for build in &self.builds {
                let mut command = Vec::from(RECORD.map(PathBuf::from));
                command.extend(["-o".into(), data.clone(), "--".into()]);
                command.extend(self.for_joist(program, build)?);
                program.run(&command)?;
                print(&format!("{:20} {build:14}", program.name), &symbols(&data)?);
                if excludes_kernel(&data)? {
                    eprintln!("kernel.perf_event_paranoid hides the kernel's share; set it to 1");
                }
            }
        }
        Ok(())
    }
}

fn print(label: &str, symbols: &[Symbol]) {
    let total: u32 = symbols.iter().map(|symbol| symbol.samples).sum();
    let per_cent = |samples: u32| 100.0 * f64::from(samples) / f64::from(total);
    let shares = PARTS.map(|(part, _)| {
        let samples = symbols.iter().filter(|it| it.part == part).map(|it| it.samples).sum();
        format!("{:9.1}%", per_cent(samples))
    });
    println!("{label}{}", shares.concat());
    for symbol in symbols.iter().take(HOTTEST) {
        println!("  {:5.1}%  {}", per_cent(symbol.samples), symbol.name);
    }
}

/// The symbols of a recording, the hottest first.
fn symbols(data: &Path) -> Result<Vec<Symbol>> {
    let mut perf = Command::new("perf");
    perf.args(["report", "--stdio", "--quiet", "--fields", "sample,symbol", "-i"]).arg(data);
    let report = shell::output(&mut perf)?;
    let lines = report.lines().map(str::trim).filter(|line| !line.is_empty());
    let parsed = lines.map(|line| parse(line).ok_or(format!("cannot read perf's line `{line}`")));
    let mut symbols = parsed.collect::<std::result::Result<Vec<_>, _>>()?;
    if symbols.is_empty() {
        return Err("perf recorded no samples".into());
    }
    symbols.sort_by_key(|symbol| std::cmp::Reverse(symbol.samples));
    Ok(symbols)
}

/// Reads `SAMPLES [LEVEL] NAME`, where the level is `k` in the kernel.
fn parse(line: &str) -> Option<Symbol> {
    let (samples, rest) = line.split_once('[')?;
    let (level, name) = rest.split_once("] ")?;
    let part = if level == "k" { Part::Kernel } else { part_of(name) };
    Some(Symbol { name: name.into(), part, samples: samples.trim().parse().ok()? })
}

fn part_of(name: &str) -> Part {
    if name == "joist_interpret" {
        Part::Bytecode
    } else if name.starts_with("joist.") {
        Part::Natives
    } else if STUBS.iter().any(|stub| name.starts_with(stub)) || is_body(name) {
        Part::Generated
    } else if COLLECTOR.iter().any(|module| name.contains(module)) {
        Part::Collector
    } else {
        Part::Natives
    }
}

/// Whether it has `module:function/arity`. No name from Rust or C has a slash.
fn is_body(name: &str) -> bool {
    name.split_once(':').is_some_and(|(_, function)| function.contains('/'))
}

/// Without the right to sample the kernel, perf goes on with user space alone.
fn excludes_kernel(data: &Path) -> Result<bool> {
    let events = shell::output(Command::new("perf").args(["evlist", "-v", "-i"]).arg(data))?;
    Ok(events.contains("exclude_kernel: 1"))
}
