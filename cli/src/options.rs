//! The options of a build, as the command line spells them.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use joist_frontend::Keep;
use joist_ir::{Atom, Level};
use target_lexicon::Triple;

use crate::error::{Error, Result};

const PROGRAM: &str = "Program";
const CODE: &str = "Code generation";
const TOOLS: &str = "Tools";

#[derive(Clone, Debug, Parser)]
#[command(about = None, long_about = None, args_override_self = true)]
pub struct Options {
    /// .erl, .yrl, .xrl, .beam, .app or .jir files, folders of them, an escript, an .ex or .exs
    /// file, a release, or a rebar3, Mix or Gleam project [default: the current folder]
    #[arg(value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,

    /// The function to run [default: the one input module that exports main/1]
    #[arg(long, value_name = "MODULE[:FUNCTION]", value_parser = main, help_heading = PROGRAM)]
    pub(crate) main: Option<(Atom, Atom)>,
    /// The release of a Mix or rebar3 project to build [default: the project's default one]
    #[arg(long, value_name = "NAME", help_heading = PROGRAM)]
    pub(crate) release: Option<String>,
    /// The rebar3 profile to build, or several with commas between
    #[arg(long = "as", value_name = "NAME", help_heading = PROGRAM)]
    pub(crate) profile: Option<String>,
    /// Look for included files in this folder
    #[arg(short = 'I', value_name = "DIR", help_heading = PROGRAM)]
    pub(crate) includes: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = PROGRAM)]
    pub(crate) defines: Vec<String>,
    /// Add a folder of library modules, compiled as far as they are reached
    #[arg(long = "pa", value_name = "DIR", help_heading = PROGRAM)]
    pub(crate) libraries: Vec<PathBuf>,
    /// Compile this code natively, even if it seems cold or nothing is seen to call it
    #[arg(long, value_name = "MODULE[:FUNCTION/ARITY]", value_parser = selection)]
    #[arg(help_heading = PROGRAM)]
    pub(crate) keep: Vec<Keep>,
    /// Leave out all code that nothing is seen to call, and the means to load any
    #[arg(long, help_heading = PROGRAM)]
    pub(crate) closed: bool,
    /// Build in the applications' settings from this sys.config file
    #[arg(long, value_name = "FILE", help_heading = PROGRAM)]
    pub(crate) config: Option<PathBuf>,

    /// The code generator
    #[arg(long, value_enum, default_value_t = BackendName::Cranelift, help_heading = CODE)]
    pub(crate) backend: BackendName,
    /// Optimization level
    #[arg(short = 'O', value_name = "0|2", default_value = "2", value_parser = level)]
    #[arg(help_heading = CODE)]
    pub(crate) level: Level,
    /// How one piece of code hands over to the next [default: musttail with LLVM]
    #[arg(long, value_enum, help_heading = CODE)]
    pub(crate) transfer: Option<TransferName>,
    /// The machine to compile for, as `joist targets` lists it [default: this one]
    #[arg(long, value_name = "TRIPLE", value_parser = target, help_heading = CODE)]
    pub(crate) target: Option<Triple>,
    /// Count what the program runs, and write that to a profile as it ends
    #[arg(long, help_heading = CODE)]
    pub(crate) instrument: bool,
    /// Optimize for what this profile counted
    #[arg(long, value_name = "FILE", help_heading = CODE)]
    pub(crate) pgo: Vec<PathBuf>,
    /// Add line tables, for debuggers and profilers
    #[arg(short = 'g', help_heading = CODE)]
    pub(crate) debug_lines: bool,
    /// Link the C library into the executable too
    #[arg(long = "static", help_heading = CODE)]
    pub(crate) link_statically: bool,

    /// The Erlang/OTP installation to use [default: JOIST_OTP, then PATH, then joist's own copy]
    #[arg(long, value_name = "DIR", help_heading = TOOLS)]
    pub(crate) otp: Option<PathBuf>,
    /// Never download Erlang/OTP, or the crates of a target's runtime
    #[arg(long, help_heading = TOOLS)]
    pub(crate) offline: bool,
    /// The runtime library, built for the target [default: joist's own]
    #[arg(long, value_name = "ARCHIVE", help_heading = TOOLS)]
    pub(crate) runtime: Option<PathBuf>,
    /// The C compiler that links [default: cc, or what the target needs]
    #[arg(long, value_name = "PROGRAM", help_heading = TOOLS)]
    pub(crate) linker: Option<PathBuf>,

    /// Print only errors
    #[arg(short, long, conflicts_with = "verbose")]
    pub(crate) quiet: bool,
    /// Print each stage and its time
    #[arg(short, long)]
    pub(crate) verbose: bool,

    /// For work on joist: code reports each entry, return and tail call to the runtime
    #[arg(long, hide = true)]
    pub(crate) trace_frames: bool,
    /// For work on joist: run the verifier after every stage
    #[arg(long, hide = true)]
    pub(crate) verify: bool,
    /// For work on joist: use this folder in place of the embedded runtime/erlang
    #[arg(long, value_name = "DIR", hide = true)]
    pub(crate) runtime_sources: Option<PathBuf>,
}

impl Options {
    /// From what would follow `joist run` on a command line.
    pub fn from_arguments(
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Self> {
        let words = std::iter::once("joist".into()).chain(arguments.into_iter().map(Into::into));
        Self::try_parse_from(words).map_err(|error| Error::Usage(error.to_string()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum)]
pub(crate) enum BackendName {
    Cranelift,
    Llvm,
    Bytecode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum TransferName {
    Trampoline,
    Musttail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Emit {
    /// An executable
    Exe,
    /// A static library and its C header
    Lib,
    /// One object file with the input modules
    Obj,
    /// Their assembly
    Asm,
    /// Their SSA form
    Ir,
    /// Their frame form
    Frames,
    /// The backend's own form of them
    NativeIr,
}

fn level(text: &str) -> Result<Level, &'static str> {
    match text {
        "0" => Ok(Level::O0),
        "2" => Ok(Level::O2),
        _ => Err("the levels are -O0 and -O2"),
    }
}

pub(crate) fn target(text: &str) -> Result<Triple, String> {
    text.parse().map_err(|error| format!("{error}; a target looks like aarch64-unknown-linux-gnu"))
}

/// An atom, with or without the quotes that Erlang would need.
fn atom(text: &str) -> Result<Atom, &'static str> {
    let bare = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).unwrap_or(text);
    if bare.is_empty() { Err("a name is empty") } else { Ok(Atom::new(bare)) }
}

fn main(text: &str) -> Result<(Atom, Atom), &'static str> {
    let (module, function) = text.split_once(':').unwrap_or((text, "main"));
    Ok((atom(module)?, atom(function)?))
}

/// `MODULE` or `MODULE:FUNCTION/ARITY`.
pub(crate) fn selection(text: &str) -> Result<Keep, &'static str> {
    let Some((module, function)) = text.split_once(':') else {
        return Ok(Keep { module: atom(text)?, function: None });
    };
    let (name, arity) = function.rsplit_once('/').ok_or("add the arity, as in lists:sort/1")?;
    let arity = arity.parse().map_err(|_| "an arity is a number from 0 to 255")?;
    Ok(Keep { module: atom(module)?, function: Some((atom(name)?, arity)) })
}
