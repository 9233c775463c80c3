//! The subcommands, and the statuses that they end with.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};

use clap::{CommandFactory, Parser, Subcommand};
use target_lexicon::Triple;

use crate::build::{Build, STACK_BYTES};
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::options::{self, Emit, Options};
use crate::report::{self, Reporter};
use crate::{doctor, files, target, why};

const EXAMPLES: &str = "\
Examples:
  joist build tool.erl              write the executable ./tool
  joist run tool.erl -- a b         build it and run it with two arguments
  joist build                       build the rebar3, Mix or Gleam project in this folder
  joist build --backend llvm src/   build faster code, more slowly
  joist build --target x86_64-unknown-linux-musl
                                    build for any x86-64 Linux; `joist targets` lists others
  joist why io_lib_pretty tool.erl  show what keeps a module in the executable
  joist why tool.erl                show whether the program is open, and why";

#[derive(Parser)]
#[command(name = "joist", version, about, after_help = EXAMPLES)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile a program to an executable
    #[command(after_help = EXAMPLES)]
    Build {
        /// The file to write [default: named after the program; text goes to standard output]
        #[arg(short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// What to write
        #[arg(long, value_enum, default_value_t = Emit::Exe)]
        emit: Emit,
        /// Print the executable's bytes by application and module
        #[arg(long)]
        size_report: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Compile a program and run it
    Run {
        #[command(flatten)]
        options: Options,
        /// The program's arguments
        #[arg(last = true, value_name = "ARG")]
        arguments: Vec<OsString>,
    },
    /// Show what opens the program, and the chain that keeps a module or a function in it
    Why {
        #[arg(value_name = "MODULE[:FUNCTION/ARITY]")]
        subject: Option<String>,
        #[command(flatten)]
        options: Options,
    },
    /// Show OTP, the linker, the backends and the cache as joist finds them
    Doctor {
        /// The Erlang/OTP installation to check
        #[arg(long, value_name = "DIR")]
        otp: Option<PathBuf>,
        /// The C compiler to check
        #[arg(long, value_name = "PROGRAM")]
        linker: Option<PathBuf>,
    },
    /// List the machines that --target can name, and what a build for each lacks here
    Targets {
        /// Build the runtime for this target now, and print the folder that holds it
        #[arg(long, value_name = "TRIPLE", value_parser = options::target)]
        prepare: Vec<Triple>,
    },
    /// Manage the cache of compiled code
    #[command(subcommand)]
    Cache(CacheCommand),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
enum CacheCommand {
    /// Remove all compiled code and runtimes; an OTP that joist installed stays
    Clean,
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let command = CommandLine::parse().command;
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| execute(command));
    let outcome = match thread {
        Ok(thread) => thread.join().unwrap_or(Err(Error::Bug("the compiler panicked".into()))),
        Err(cause) => Err(Error::fault(format!("cannot start a thread: {cause}"), "free memory")),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| {
        report::error(&error);
        error.status()
    }))
}

fn execute(command: Command) -> Result<u8> {
    match command {
        Command::Build { output, emit, size_report, options } => {
            Build::new(options)?.emit(emit, output, size_report)?;
        }
        Command::Run { options, arguments } => return run(&Build::new(options)?, &arguments),
        Command::Why { subject, options } => why::run(subject, options)?,
        Command::Doctor { otp, linker } => doctor::run(otp.as_deref(), linker.as_deref())?,
        Command::Targets { prepare } if prepare.is_empty() => target::list()?,
        Command::Targets { prepare } => target::prepare(&prepare)?,
        Command::Cache(CacheCommand::Clean) => {
            let cache = Cache::open();
            let (entries, bytes) = cache.usage();
            cache.clean()?;
            let removed = format!("{entries} entries, {}", report::size(bytes));
            Reporter::default().status("Removed", removed);
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "joist", &mut script);
            files::print(script)?;
        }
    }
    Ok(0)
}

fn run(build: &Build, arguments: &[OsString]) -> Result<u8> {
    // With a runtime of the user's own, the kernel may well have an emulator for the program.
    if !target::runs_here(&build.codegen.target) && build.options.runtime.is_none() {
        let problem = format!("this machine cannot run a program for {}", build.codegen.target);
        return Err(Error::fault(problem, "use `joist build`, and run the executable there"));
    }
    build.check_runtime()?;
    let loaded = build.load(true)?;
    let scratch = files::scratch()?;
    let program = scratch.path().join("program");
    build.write_executable(&loaded, &program)?;
    let command = |path: &Path| {
        let mut command = process::Command::new(path);
        command.arg0(&loaded.name).args(arguments);
        command
    };

    // Where an open file has a name, the program takes this process over, signals and all, and
    // leaves nothing to clean up.
    let open = File::open(&program).map_err(Error::io("read", &program))?;
    let by_descriptor = PathBuf::from(format!("/proc/self/fd/{}", open.as_raw_fd()));
    if by_descriptor.exists() {
        drop(scratch);
        return Err(Error::io("run", &program)(command(&by_descriptor).exec()));
    }
    let status = command(&program).status().map_err(Error::io("run", &program))?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
