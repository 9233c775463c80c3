//! Reads the command line, runs the checks as tests, and prints the table.
//!
//! Besides the arguments of any Rust test program, such as a filter, it takes `--backend NAME`,
//! `--require-llvm`, `--exhaustive` and `--record`.

use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use joist::Otp;
use libtest_mimic::{Arguments, Completion, Trial};

use crate::table::Table;
use crate::{Check, Configuration, Context, Failure, Verdict};

/// A program's constants are walked by recursion, here as in `joist` itself.
const STACK_BYTES: usize = 256 << 20;

pub(crate) fn run(suites: &[fn(&Context) -> Vec<Check>]) -> ExitCode {
    let mut words: Vec<_> = std::env::args().collect();
    let mut flag = |name: &str| words.extract_if(.., |word| word == name).count() > 0;
    let (record, exhaustive) = (flag("--record"), flag("--exhaustive"));
    let require_llvm = flag("--require-llvm");
    let backend = words.iter().position(|word| word == "--backend").map(|at| {
        let end = words.len().min(at + 2);
        words.drain(at..end).nth(1).unwrap_or_default()
    });
    let arguments = Arguments::from_iter(words);

    let has_llvm = Configuration::LLVM.build::<&str>([]).is_ok();
    if backend.as_ref().is_some_and(|name| name != "cranelift" && name != "llvm") {
        eprintln!("error: --backend takes cranelift or llvm");
        return ExitCode::from(2);
    }
    if require_llvm && !has_llvm {
        eprintln!("error: --require-llvm was given, and joist was built without the feature llvm");
        return ExitCode::FAILURE;
    }
    let otp = Otp::of_environment(!arguments.list).inspect_err(|error| eprintln!("note: {error}"));
    let context = Context { record, exhaustive, otp: otp.ok() };

    let table = Arc::new(Mutex::new(Table::default()));
    let mut checks: Vec<_> = suites.iter().flat_map(|suite| suite(&context)).collect();
    checks.retain(|check| {
        check.configuration.zip(backend.as_ref()).is_none_or(|(it, name)| it.backend == name)
    });
    checks.iter().for_each(|check| table.lock().unwrap().declare(&check.suite));
    let trials = checks.into_iter().map(|check| trial(check, has_llvm, table.clone()));
    let conclusion = libtest_mimic::run(&arguments, trials.collect());
    print!("{}", table.lock().unwrap());
    conclusion.exit_code()
}

fn trial(check: Check, has_llvm: bool, table: Arc<Mutex<Table>>) -> Trial {
    let Check { suite, name, configuration, run } = check;
    let column = configuration.map(|it| format!("::{it}")).unwrap_or_default();
    Trial::ignorable_test(format!("{suite}::{name}{column}"), move || {
        let start = Instant::now();
        let outcome = if configuration.is_some_and(Configuration::needs_llvm) && !has_llvm {
            Ok(Verdict::Skipped("needs LLVM".into()))
        } else {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run)?;
            thread.join().unwrap_or(Err("it panicked".into()))
        };
        table.lock().unwrap().add(&suite, configuration, &outcome, start.elapsed());
        match outcome {
            Ok(Verdict::Skipped(reason)) => Ok(Completion::ignored_with(reason)),
            Ok(_) => Ok(Completion::Completed),
            Err(Failure(reason)) => Err(reason.into()),
        }
    })
}
