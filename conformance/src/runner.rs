//! Reads the command line, runs the checks as tests, and prints the table.
//!
//! Besides the arguments of any Rust test program, such as a filter, it takes `--backend NAME`,
//! `--require-llvm`, `--full`, `--tier NAME` and `--record`.

use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use joist::Otp;
use libtest_mimic::{Arguments, Completion, Trial};

use crate::machine::Machine;
use crate::table::Table;
use crate::{Check, Configuration, Context, Failure, Outcome, Tier, runtime};

/// A program's constants are walked by recursion, here as in `joist` itself.
const STACK_BYTES: usize = 256 << 20;

/// Many checks spend their time waiting, for a timer, a child or another check's build.
const CHECKS_PER_CORE: usize = 2;

struct Options {
    record: bool,
    require_llvm: bool,
    backends: Vec<String>,
    tiers: Vec<Tier>,
    libtest: Arguments,
}

impl Options {
    fn parse(mut words: Vec<String>) -> Result<Self, Failure> {
        let mut flag = |name: &str| words.extract_if(.., |word| word == name).count() > 0;
        let (record, full, require_llvm) =
            (flag("--record"), flag("--full"), flag("--require-llvm"));
        let backends = take_values(&mut words, "--backend");
        if !backends.iter().all(|name| Configuration::all().any(|it| it.backend == name)) {
            return Err("--backend takes cranelift, llvm or bytecode".into());
        }
        let tier = |name: &String| {
            let names = Tier::ALL.map(|tier| tier.to_string()).join(", ");
            let found = Tier::ALL.into_iter().find(|tier| tier.to_string() == *name);
            found.ok_or(format!("--tier takes one of {names}"))
        };
        let tiers = match &take_values(&mut words, "--tier")[..] {
            _ if full => Tier::ALL.into(),
            [] => vec![Tier::Quick],
            names => names.iter().map(tier).collect::<Result<_, _>>()?,
        };
        let mut libtest = Arguments::from_iter(words);
        let cores = thread::available_parallelism()?.get();
        libtest.test_threads.get_or_insert(CHECKS_PER_CORE * cores);
        Ok(Self { record, require_llvm, backends, tiers, libtest })
    }

    fn selects_backend(&self, configuration: Configuration) -> bool {
        self.backends.is_empty() || self.backends.iter().any(|name| name == configuration.backend)
    }
}

/// Removes each `NAME VALUE` from the command line, and returns the values.
fn take_values(words: &mut Vec<String>, name: &str) -> Vec<String> {
    let mut values = Vec::new();
    while let Some(at) = words.iter().position(|word| word == name) {
        let end = words.len().min(at + 2);
        values.push(words.drain(at..end).nth(1).unwrap_or_default());
    }
    values
}

pub(crate) fn run(suites: &[fn(&Context) -> Vec<Check>]) -> Result<ExitCode, Failure> {
    let options = Options::parse(std::env::args().collect())?;
    let has_llvm = Configuration::LLVM.build::<&str>([]).is_ok();
    if options.require_llvm && !has_llvm {
        return Err("--require-llvm was given, and joist was built without the feature llvm".into());
    }
    let otp = Otp::of_environment(!options.libtest.list);
    let otp = otp.inspect_err(|error| eprintln!("note: {error}")).ok();
    let context = Context { record: options.record, otp };

    let table = Arc::new(Mutex::new(Table::default()));
    let mut trials = Vec::new();
    for check in suites.iter().flat_map(|suite| suite(&context)) {
        let (suite, configuration, tier) = (check.suite.clone(), check.configuration, check.tier);
        let trial = trial(check, has_llvm, table.clone());
        if options.libtest.is_filtered_out(&trial)
            || configuration.is_some_and(|it| !options.selects_backend(it))
        {
            continue;
        }
        let mut table = table.lock()?;
        table.add_row(&suite);
        if options.tiers.contains(&tier) {
            trials.push(trial);
        } else if options.tiers.contains(&Tier::Quick) {
            table.defer(&suite, configuration, tier);
        }
    }
    // Built here, its time is charged to no suite and its errors are printed once.
    let only_ships = options.tiers == [Tier::Targets];
    if !(trials.is_empty() || options.libtest.list || options.record || only_ships) {
        runtime::checked_library(Machine::Host)?;
    }
    let conclusion = libtest_mimic::run(&options.libtest, trials);
    if !options.libtest.list {
        print!("{}", table.lock()?);
    }
    Ok(conclusion.exit_code())
}

fn trial(check: Check, has_llvm: bool, table: Arc<Mutex<Table>>) -> Trial {
    let Check { suite, name, configuration, run, .. } = check;
    let column = configuration.map(|it| format!("::{it}")).unwrap_or_default();
    Trial::ignorable_test(format!("{suite}::{name}{column}"), move || {
        let start = Instant::now();
        let outcome = if configuration.is_some_and(Configuration::needs_llvm) && !has_llvm {
            Ok(Outcome::Skipped("needs LLVM".into()))
        } else {
            let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(run)?;
            thread.join().unwrap_or(Err("it panicked".into()))
        };
        table.lock().unwrap().add(&suite, configuration, &outcome, start.elapsed());
        match outcome {
            Ok(Outcome::Skipped(reason)) => Ok(Completion::ignored_with(reason)),
            Ok(_) => Ok(Completion::Completed),
            Err(Failure(reason)) => Err(reason.into()),
        }
    })
}
