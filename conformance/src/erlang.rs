//! Erlang programs against what OTP printed for them: a suite for each folder of `cases`, and the
//! same programs again in the runtime's hostile modes and on other numbers of schedulers.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use joist::Loaded;
use tempfile::TempDir;

use crate::case::{self, Case};
use crate::{Check, Configuration, Context, Failure, Run, Verdict};

/// A way to run a program that must not change what it prints: its row in the table, and the
/// variable and the value that tell the runtime.
type Mode = (&'static str, &'static str, &'static str);

pub(crate) const HOSTILE_MODES: [Mode; 3] = [
    ("hostile-collect", "JOIST_STRESS", "collect"),
    ("hostile-migrate", "JOIST_STRESS", "yield,migrate"),
    ("hostile-stack", "JOIST_STRESS", "stack"),
];

const SCHEDULERS: [Mode; 2] = [
    ("schedulers-1", "JOIST_FLAGS", "--schedulers 1"),
    ("schedulers-8", "JOIST_FLAGS", "--schedulers 8"),
];

/// Where a suite runs unless `--exhaustive` is given. What costs time is compiling the libraries
/// that it reaches, once for each configuration. So the suites about generated code, which reach
/// few, run in all; those about the runtime library, which is the same in all, in fewer.
fn configurations(suite: &str) -> &'static [Configuration] {
    match suite {
        "seed" | "language" | "regressions" => &Configuration::ALL,
        "growth" | "storage" => &[Configuration::CRANELIFT],
        _ => &[Configuration::CRANELIFT, Configuration::LLVM],
    }
}

/// The further runs of a case. Those about scheduling need only one backend.
fn modes(suite: &str, case: &Case, configuration: Configuration) -> Vec<Mode> {
    let is_default = configuration == Configuration::CRANELIFT;
    let hostile = matches!(suite, "language" | "regressions" | "processes") && !case.is_gentle();
    let concurrent = matches!(suite, "processes" | "load") && is_default;
    let hostile = HOSTILE_MODES.into_iter().filter(|_| hostile);
    hostile.chain(SCHEDULERS.into_iter().filter(|_| concurrent)).collect()
}

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let mut checks = Vec::new();
    for folder in case::list(&context.path("conformance/cases")) {
        let suite = folder.file_name().unwrap_or_default().to_string_lossy();
        for case in Case::all_in(&folder) {
            let program = Arc::new(Program { case, loaded: OnceLock::new() });
            match context.record {
                true => checks.push(recording(context, &suite, program)),
                false => checks.extend(comparisons(context, &suite, &program)),
            }
        }
    }
    checks
}

fn recording(context: &Context, suite: &str, program: Arc<Program>) -> Check {
    let (otp, name) = (context.otp.clone(), program.case.name().to_owned());
    Check::new(suite, &name, None, move || {
        let newest = otp.filter(|otp| otp.release() == joist::Otp::NEWEST_RELEASE);
        program
            .case
            .record(&newest.ok_or("recording needs the newest OTP that joist supports")?)?;
        Ok(Verdict::Passed)
    })
}

fn comparisons(context: &Context, suite: &str, program: &Arc<Program>) -> Vec<Check> {
    let case = &program.case;
    let lacking = context.lacks_otp(case.oldest_otp());
    let chosen = if context.exhaustive { &Configuration::ALL } else { configurations(suite) };
    let mut checks = Vec::new();
    for &configuration in chosen {
        let executable = Arc::new(Executable {
            program: program.clone(),
            configuration,
            built: OnceLock::new(),
        });
        let further = modes(suite, case, configuration).into_iter().map(Some);
        for mode in [None].into_iter().chain(further) {
            let (executable, lacking) = (executable.clone(), lacking.clone());
            let row = mode.map_or(suite, |(row, ..)| row);
            checks.push(Check::new(row, case.name(), Some(configuration), move || {
                lacking.map_or_else(|| executable.check(mode), |it| Ok(Verdict::Skipped(it)))
            }));
        }
    }
    checks
}

/// A case, translated once for all configurations. It goes when its last check is done.
struct Program {
    case: Case,
    loaded: OnceLock<Result<Loaded, Failure>>,
}

/// A case in one configuration, built once for all modes.
struct Executable {
    program: Arc<Program>,
    configuration: Configuration,
    built: OnceLock<Result<(TempDir, PathBuf), Failure>>,
}

impl Executable {
    fn build(&self) -> Result<(TempDir, PathBuf), Failure> {
        let Program { case, loaded } = &*self.program;
        let build = self.configuration.build(case.build_arguments())?;
        let loaded = loaded.get_or_init(|| Ok(build.load(true)?)).as_ref().map_err(Clone::clone)?;
        let folder = tempfile::tempdir()?;
        let path = folder.path().join(case.name());
        build.write_executable(loaded, &path)?;
        Ok((folder, path))
    }

    fn check(&self, mode: Option<Mode>) -> Result<Verdict, Failure> {
        let (_, path) = self.built.get_or_init(|| self.build()).as_ref().map_err(Clone::clone)?;
        let mut run = Run::with_small_stack(path);
        run.command.envs(mode.map(|(_, variable, value)| (variable, value)));
        let case = &self.program.case;
        case.compare(&case.run(run)?).map(|()| Verdict::Passed)
    }
}
