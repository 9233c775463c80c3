//! Compiles a few programs for every target, and looks at what comes out. Nothing is run.
//!
//! With `musttail`, the table shows how many transfers were found to be tail calls.

use std::path::Path;

use joist::Build;
use joist_ir::frame::{self, SymbolKind, Terminator};
use joist_ir::text::{Source, parse_frames};
use joist_ir::{Level, OutputKind};
use object::{Architecture, BinaryFormat, Object, ObjectSection, ObjectSymbol};

use crate::frames::FOLDER;
use crate::{Check, Configuration, Context, Failure, Outcome, repository_path};

/// Between them, they have every kind of transfer.
const PROGRAMS: [&str; 3] = ["handlers", "tail_calls", "wait"];

const BOTH: &[&str] = &["cranelift", "llvm"];
const TARGETS: [(&str, Architecture, BinaryFormat, &[&str]); 8] = [
    ("x86_64-unknown-linux-gnu", Architecture::X86_64, BinaryFormat::Elf, BOTH),
    ("x86_64-pc-windows-msvc", Architecture::X86_64, BinaryFormat::Coff, BOTH),
    ("i686-unknown-linux-gnu", Architecture::I386, BinaryFormat::Elf, &["llvm"]),
    ("i686-pc-windows-msvc", Architecture::I386, BinaryFormat::Coff, &["llvm"]),
    ("aarch64-unknown-linux-gnu", Architecture::Aarch64, BinaryFormat::Elf, BOTH),
    ("aarch64-apple-darwin", Architecture::Aarch64, BinaryFormat::MachO, BOTH),
    ("armv7-unknown-linux-gnueabihf", Architecture::Arm, BinaryFormat::Elf, &["llvm"]),
    ("riscv64gc-unknown-linux-gnu", Architecture::Riscv64, BinaryFormat::Elf, &["cranelift"]),
];

pub(crate) fn checks(_: &Context) -> Vec<Check> {
    let mut checks = Vec::new();
    for (triple, architecture, format, backends) in TARGETS {
        for configuration in Configuration::NATIVE {
            let folder = repository_path(FOLDER);
            let is_supported = backends.contains(&configuration.backend);
            let (row, name) = match is_supported {
                true => (format!("target-{triple}"), "compiles"),
                false => ("target-refusals".into(), triple),
            };
            checks.push(Check::new(&row, name, Some(configuration), move || {
                let mut tail_calls = 0;
                for program in PROGRAMS {
                    let (build, module) = lower(configuration, triple, &folder, program)?;
                    if !is_supported {
                        return check_refusal(&build, module, backends[0]);
                    }
                    check_object(&build, &module, (architecture, format))?;
                    if configuration.transfer == "musttail" {
                        tail_calls += check_tail_calls(&build, &module)?;
                    }
                }
                Ok(Outcome::Counted(tail_calls))
            }));
        }
    }
    checks
}

fn ensure(condition: bool, message: &str) -> Result<(), Failure> {
    if condition { Ok(()) } else { Err(message.into()) }
}

fn lower(
    configuration: Configuration,
    triple: &str,
    folder: &Path,
    program: &str,
) -> Result<(Build, frame::Module), Failure> {
    let file = folder.join(program).with_extension("jir");
    let build = configuration.build(["-g", "--target", triple, &file.to_string_lossy()])?;
    let loaded = build.load(true)?;
    let plan = build.plan(&loaded)?;
    let module = plan.lower_frames(&plan.units().iter().collect::<Vec<_>>())?;
    let text = module.to_string();
    let reread = parse_frames(Source { name: program, text: &text })?;
    ensure(reread.to_string() == text, "the frame form does not round-trip through its text")?;
    Ok((build, module))
}

fn check_refusal(build: &Build, module: frame::Module, other: &str) -> Result<Outcome, Failure> {
    let error = build.compile(module, OutputKind::Object).err().ok_or("it was compiled")?;
    ensure(error.to_string().to_lowercase().contains(other), "the other backend is not named")?;
    Ok(Outcome::Passed)
}

fn check_object(
    build: &Build,
    module: &frame::Module,
    kind: (Architecture, BinaryFormat),
) -> Result<(), Failure> {
    let bytes = build.compile(module.clone(), OutputKind::Object)?;
    ensure(bytes == build.compile(module.clone(), OutputKind::Object)?, "two objects differ")?;
    let file = object::File::parse(&*bytes)?;
    ensure((file.architecture(), file.format()) == kind, "the object is for another target")?;
    let has_lines = file.sections().any(|it| it.name().is_ok_and(|it| it.ends_with("debug_line")));
    ensure(has_lines, "there is no line table")?;
    let mut sections = Vec::new();
    for body in &module.bodies {
        let name = &module.symbols[body.symbol].name;
        let symbol = file.symbol_by_name(name).or_else(|| file.symbol_by_name(&format!("_{name}")));
        let section = symbol.and_then(|it| it.section_index()).ok_or("a body has no symbol")?;
        // A Mach-O linker divides sections at their symbols.
        let is_apart = kind.1 == BinaryFormat::MachO || !sections.contains(&section);
        ensure(is_apart, "two bodies share a section, so the linker cannot drop one")?;
        sections.push(section);
    }
    Ok(())
}

/// Returns the number of `musttail` calls. Optimizing may merge or copy them, but never makes one
/// into a return or a call.
fn check_tail_calls(build: &Build, module: &frame::Module) -> Result<usize, Failure> {
    let text = |kind| Ok::<_, Failure>(String::from_utf8(build.compile(module.clone(), kind)?)?);
    let (ir, assembly) = (text(OutputKind::NativeIr)?, text(OutputKind::Assembly)?);
    let count = |part| ir.matches(part).count();
    let tail_calls = count("musttail call");
    // LLVM joins a body's suspensions into one return.
    let joins = ir.lines().filter(|line| line.contains("%common.ret.op = phi"));
    let joined = joins.filter(|it| it.matches('[').count() == it.matches("[ null,").count());
    let suspensions = count(" ret ptr null") + joined.count();
    ensure(count(" ret ") == tail_calls + suspensions, "a transfer is not `musttail`")?;

    let is_code = |operand: &str| {
        let name = operand.trim_end_matches("@PLT").trim_matches('"');
        let mut codes = module.symbols.values().filter(|it| it.kind == SymbolKind::Code);
        codes.any(|code| name == code.name || name.strip_prefix('_') == Some(&code.name))
    };
    let is_register = |operand: &str| {
        operand.starts_with('*')
            || operand.strip_prefix(['r', 'x']).is_some_and(|it| it.parse::<u8>().is_ok())
    };
    let mut jumps = 0;
    for line in assembly.lines() {
        let mut words = line.split_whitespace().skip_while(|&word| word == "rex64");
        let (Some(mnemonic), Some(operand)) = (words.next(), words.next()) else { continue };
        if is_code(operand) || is_register(operand) {
            let is_call = mnemonic.starts_with("call") || ["bl", "blr", "blx"].contains(&mnemonic);
            ensure(!is_call, &format!("a transfer became a call: {line}"))?;
            jumps += usize::from(mnemonic.starts_with(['j', 'b']));
        }
    }
    let blocks = module.bodies.iter().flat_map(|body| body.blocks.values());
    let transfers = blocks.filter(|it| matches!(it.terminator, Terminator::Transfer(_))).count();
    match build.codegen.level {
        Level::O0 => ensure(tail_calls == transfers && jumps >= transfers, "a transfer is lost")?,
        Level::O2 => ensure(jumps >= module.bodies.len(), "a body has no jump out of it")?,
    }
    Ok(tail_calls)
}
