//! Erlang programs against what OTP printed for them: a suite for each folder of `cases`, and the
//! same executables again in the runtime's hostile modes and on other numbers of schedulers, and
//! the same programs built for other targets.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, OnceLock};

use joist::{Loaded, Otp};
use tempfile::TempDir;

use crate::case::{self, Case, Marks};
use crate::destination::{DESTINATIONS, Destination};
use crate::nifs::Libraries;
use crate::runtime::Runtime;
use crate::stress::HOSTILE_RUNS;
use crate::{Check, Configuration, Context, Failure, Outcome, Run, Tier, repository_path};

/// The suites that test generated code. The others test the runtime library, which is the same in
/// every configuration.
const CODEGEN_SUITES: [&str; 3] = ["seed", "language", "regressions"];
/// The suites that also run on 1 and on 8 schedulers.
const CONCURRENT_SUITES: [&str; 3] = ["processes", "load", "nifs"];
/// The suites about cost, which the quick tier also runs with the release library.
const COST_SUITES: [&str; 2] = ["growth", "load"];
/// The one run for another target that the quick tier has time for, since it builds a runtime.
const QUICK_SHIPPED_RUN: (&str, &str, Configuration) =
    ("x86_64-unknown-linux-musl", "musl/empty_root", Configuration::CRANELIFT);

pub(crate) fn checks(context: &Context) -> Vec<Check> {
    let (mut checks, mut suites) = (Vec::new(), Vec::new());
    for folder in case::list(&repository_path("conformance/cases")) {
        let (suite, programs) = read_suite(context, &folder, &mut checks);
        checks.extend(comparisons(&suite, &programs));
        suites.push((suite, programs));
    }
    // OTP here cannot say what a case for another system prints.
    for destination in DESTINATIONS.iter().filter(|_| !context.record) {
        let own = destination.folders().map(|folder| read_suite(context, &folder, &mut checks));
        let all = [&Vec::from_iter(own)[..], &suites].concat();
        for configuration in destination.configurations {
            for (suite, programs) in &all {
                let check = |program| shipped_run(destination, suite, program, configuration);
                checks.extend(programs.iter().map(check));
            }
        }
    }
    checks
}

/// A folder's name and programs. It adds a check for each case that is bad or is to be recorded.
fn read_suite(
    context: &Context,
    folder: &Path,
    checks: &mut Vec<Check>,
) -> (String, Vec<Arc<Program>>) {
    let suite = folder.file_name().unwrap_or_default().to_string_lossy();
    let mut cases = Vec::new();
    let libraries = context.otp.as_ref().and_then(|otp| Libraries::of_suite(folder, otp));
    let libraries = libraries.map(Arc::new);
    for case in Case::all_in(folder) {
        let case = case.with_libraries(libraries.clone()).with_otp(context.otp.as_ref());
        match case.marks() {
            Err(failure) => checks.push(Check::new(&suite, case.name(), None, || Err(failure))),
            Ok(_) if context.record => checks.push(recording(context, &suite, case)),
            Ok(marks) => cases.push((case, marks)),
        }
    }
    let files = cases.iter().flat_map(|(case, _)| case.files("erl")).collect();
    let sources = Arc::new(SuiteSources { files, compiled: Once::new() });
    let program = |(case, marks): (Case, Marks)| {
        let (skip_reason, sources) = (context.missing_otp(marks.oldest_otp), sources.clone());
        Arc::new(Program { case, marks, skip_reason, sources, loaded: OnceLock::new() })
    };
    (suite.into(), cases.into_iter().map(program).collect())
}

fn recording(context: &Context, suite: &str, case: Case) -> Check {
    let otp = context.otp.clone().filter(|otp| otp.release() == Otp::NEWEST_RELEASE);
    let name = case.name().to_owned();
    Check::new(suite, &name, None, move || {
        case.record(&otp.ok_or("recording needs the newest OTP that joist supports")?)?;
        Ok(Outcome::Passed)
    })
}

/// The plain runs come first, so that checks which run at once build different executables and do
/// not wait for the same one.
fn comparisons(suite: &str, programs: &[Arc<Program>]) -> Vec<Check> {
    let (mut checks, mut reruns) = (Vec::new(), Vec::new());
    for configuration in Configuration::all_and_mixed() {
        for (index, program) in programs.iter().enumerate() {
            let Some(tier) = tier(suite, index, configuration) else { continue };
            let executable = Executable::new(program, configuration, Runtime::Checked);
            checks.push(executable.check(suite, None).in_tier(tier));
            reruns.extend(hostile_runs(suite, &executable));
            if configuration == Configuration::CRANELIFT {
                reruns.extend(scheduler_runs(suite, &executable));
                reruns.push(release_run(suite, program));
            }
        }
    }
    checks.extend(reruns);
    checks
}

/// The tier of a suite's case with this index, or none if it never runs in the configuration.
///
/// What costs time is compiling the libraries that a case reaches, and LLVM is several times slower
/// at it. So in the quick tier it compiles them only for `seed`, which reaches few.
fn tier(suite: &str, index: usize, configuration: Configuration) -> Option<Tier> {
    let tests_codegen = CODEGEN_SUITES.contains(&suite);
    Some(match configuration {
        Configuration::CRANELIFT => Tier::Quick,
        // Each tier finds NIFs by code of its own, and `-O0` calls them as bytecode does.
        Configuration::MIXED | Configuration::BYTECODE if suite == "nifs" => Tier::Quick,
        Configuration::MIXED if suite != "seed" && (tests_codegen || index == 0) => Tier::Quick,
        Configuration::MIXED => return None,
        Configuration::LLVM => Tier::of_configuration(suite == "seed"),
        _ => Tier::of_configuration(tests_codegen && !configuration.needs_llvm()),
    })
}

fn hostile_runs(suite: &str, executable: &Arc<Executable>) -> Vec<Check> {
    let (configuration, marks) = (executable.configuration, &executable.program.marks.stress);
    let applies = match configuration {
        Configuration::CRANELIFT | Configuration::LLVM | Configuration::BYTECODE => true,
        Configuration::MIXED => false,
        _ => CODEGEN_SUITES.contains(&suite),
    };
    let check = |run| {
        let stress = marks.stress(run).filter(|_| applies)?;
        let tier = match configuration {
            Configuration::CRANELIFT if marks.is_slow(run) => Tier::Slow,
            Configuration::BYTECODE => {
                Tier::of_configuration(CODEGEN_SUITES.contains(&suite) && !marks.is_slow(run))
            }
            _ => Tier::of_configuration(configuration == Configuration::CRANELIFT),
        };
        let executable = match marks.is_unchecked(run) {
            true => &Executable::new(&executable.program, configuration, Runtime::Release),
            false => executable,
        };
        Some(executable.check(run.name, Some(("JOIST_STRESS", stress))).in_tier(tier))
    };
    HOSTILE_RUNS.into_iter().filter_map(check).collect()
}

fn scheduler_runs(suite: &str, executable: &Arc<Executable>) -> Vec<Check> {
    let counts: &[u32] = if CONCURRENT_SUITES.contains(&suite) { &[1, 8] } else { &[] };
    let check = |count| {
        let flags = ("JOIST_FLAGS", format!("--schedulers {count}"));
        executable.check(&format!("schedulers-{count}"), Some(flags))
    };
    counts.iter().map(check).collect()
}

fn release_run(suite: &str, program: &Arc<Program>) -> Check {
    let executable = Executable::new(program, Configuration::CRANELIFT, Runtime::Release);
    let tier = Tier::of_configuration(COST_SUITES.contains(&suite));
    executable.check("release-runtime", None).in_tier(tier)
}

fn shipped_run(
    destination: &'static Destination,
    suite: &str,
    program: &Arc<Program>,
    configuration: Configuration,
) -> Check {
    let executable = Executable::new(program, configuration, Runtime::Shipped(destination));
    let left_out = destination.reason_to_leave_out(suite, program.case.name());
    let run =
        move || match left_out.map_or_else(|| destination.missing_tool(), |it| Ok(Some(it)))? {
            Some(reason) => Ok(Outcome::Skipped(reason)),
            None => executable.run(None),
        };
    let name = format!("{suite}/{}", program.case.name());
    let is_quick = (destination.triple, name.as_str(), configuration) == QUICK_SHIPPED_RUN;
    let tier = if is_quick { Tier::Quick } else { Tier::Targets };
    Check::new(&destination.row(), &name, Some(configuration), run).in_tier(tier)
}

/// The Erlang files of all the cases of a suite.
struct SuiteSources {
    files: Vec<PathBuf>,
    compiled: Once,
}

impl SuiteSources {
    /// Puts their bytecode in the cache with one start of OTP, which costs more than compiling a
    /// case does. A file that fails is left for its own case to report.
    fn precompile(&self) {
        self.compiled.call_once(|| {
            _ = Configuration::CRANELIFT.build(&self.files).and_then(|build| build.load(false));
        });
    }
}

/// A case, translated once for all configurations. It is dropped when its last check is done.
struct Program {
    case: Case,
    marks: Marks,
    skip_reason: Option<String>,
    sources: Arc<SuiteSources>,
    loaded: OnceLock<Result<Loaded, Failure>>,
}

/// A case in one configuration, built once for all its runs.
struct Executable {
    program: Arc<Program>,
    configuration: Configuration,
    runtime: Runtime,
    built: OnceLock<Result<(TempDir, PathBuf), Failure>>,
}

impl Executable {
    fn new(program: &Arc<Program>, configuration: Configuration, runtime: Runtime) -> Arc<Self> {
        Arc::new(Self { program: program.clone(), configuration, runtime, built: OnceLock::new() })
    }

    /// A check that runs it, with an environment variable that must not change what it prints.
    fn check(self: &Arc<Self>, row: &str, variable: Option<(&'static str, String)>) -> Check {
        let executable = self.clone();
        let name = self.program.case.name();
        Check::new(row, name, Some(self.configuration), move || executable.run(variable))
    }

    fn run(&self, variable: Option<(&str, String)>) -> Result<Outcome, Failure> {
        let Program { case, skip_reason, .. } = &*self.program;
        if let Some(reason) = skip_reason {
            return Ok(Outcome::Skipped(reason.clone()));
        }
        let (_, path) = self.built.get_or_init(|| self.build()).as_ref().map_err(Clone::clone)?;
        let (mut run, c_compiler) = match self.runtime {
            Runtime::Shipped(destination) => (destination.run(path)?, destination.c_compiler),
            _ => (Run::with_small_stack(path), None),
        };
        run.command.envs(variable).env("EXECUTABLE", path);
        let output = case.run_with_nifs_by(c_compiler.unwrap_or("cc"), run)?;
        case.compare(&output).map(|()| Outcome::Passed)
    }

    fn build(&self) -> Result<(TempDir, PathBuf), Failure> {
        let Program { case, sources, loaded, .. } = &*self.program;
        sources.precompile();
        let arguments = [case.build_arguments(), self.runtime.arguments()?].concat();
        let build = self.configuration.build(arguments)?;
        let loaded = loaded.get_or_init(|| Ok(build.load(true)?)).as_ref().map_err(Clone::clone)?;
        let folder = tempfile::tempdir()?;
        let path = folder.path().join(match self.runtime {
            Runtime::Shipped(destination) => destination.executable_name(case.name()),
            _ => case.name().into(),
        });
        build.write_executable(loaded, &path)?;
        Ok((folder, path))
    }
}
