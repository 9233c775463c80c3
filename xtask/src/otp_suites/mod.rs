//! `cargo xtask otp-suites`: runs OTP's own test suites on OTP and on joist, and compares them.

mod application;
mod journal;
mod list;
mod pool;
mod report;
mod sandbox;
mod suite;
mod variants;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use application::Application;
use journal::Verdict;
use list::List;
use suite::Suite;

use crate::setup::{self, Workspace};
use crate::shell::{self, Result};

const APPLICATIONS: [&str; 8] =
    ["emulator", "stdlib", "kernel", "compiler", "crypto", "public_key", "ssl", "mnesia"];
/// Why a case may be expected to fail.
const REASONS: [&str; 3] = ["insides", "drivers", "difference"];
/// The VM that is not a backend of joist's.
const OTP: &str = "otp";
/// A case that OTP has passed in time may take this many times as long.
const PATIENCE: u32 = 3;

pub struct Session {
    joist: PathBuf,
    /// The root of OTP.
    otp: PathBuf,
    work: PathBuf,
    expected: List,
    is_quick: bool,
}

#[derive(Default)]
struct Options {
    backend: Option<String>,
    limit: Option<u64>,
    jobs: Option<usize>,
    quick: bool,
    again: bool,
    fresh: bool,
    /// The tree, and then the filters.
    words: Vec<String>,
}

impl Options {
    fn parse(arguments: &[String]) -> Result<Self> {
        let (mut options, mut arguments) = (Self::default(), arguments.iter());
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().ok_or(format!("{argument} needs a value"));
            match argument.as_str() {
                "--backend" => options.backend = Some(value()?.clone()),
                "--limit" => options.limit = Some(value()?.parse()?),
                "--jobs" => options.jobs = Some(value()?.parse()?),
                "--quick" => options.quick = true,
                "--again" => options.again = true,
                "--fresh" => options.fresh = true,
                _ if argument.starts_with('-') => return Err(format!("unknown {argument}").into()),
                _ => options.words.push(argument.clone()),
            }
        }
        Ok(options)
    }
}

pub fn run(arguments: &[String]) -> Result<()> {
    let options = Options::parse(arguments)?;
    let (tree, filters) = options.words.split_first().ok_or("name a source tree of OTP")?;
    let tree = fs::canonicalize(tree).ok().filter(|it| it.join("erts/emulator/test").is_dir());
    let tree = tree.ok_or("that folder is not a source tree of OTP with its tests")?;
    for program in ["bwrap", "prlimit", "make", "cc"] {
        shell::is_on_path(program).then_some(()).ok_or(format!("{program} is not installed"))?;
    }
    let session = Session::new(&options)?;
    let left_out = List::read("left-out", &["benchmarks", "repeats", "machine"])?;

    let names = named_applications(filters, &tree);
    let applications: Vec<_> =
        names.iter().map(|name| Application::new(name, &tree, &session.work)).collect();
    let mut suites = Vec::new();
    for application in &applications {
        for (module, original) in application.suites()? {
            let [name, listed_as] =
                [&module, &original].map(|it| format!("{}/{it}", application.name));
            let is_chosen = filters.is_empty() || filters.iter().any(|it| selects(it, &name));
            if is_chosen && left_out.of(&listed_as).all(|entry| !entry.name.is_empty()) {
                suites.push(Suite { session: &session, application, module, name, listed_as });
            }
        }
    }
    let is_needed =
        |it: &&Application| suites.iter().any(|suite| suite.application.name == it.name);
    let needed: Vec<_> = applications.iter().filter(is_needed).collect();
    if needed.is_empty() {
        return Err("no suite has such a name".into());
    }
    pool::run(&needed, pool::cores(), |it| it.compile(&session.otp, &session.work.join("tmp")))?;

    let backend = options.backend.as_deref().unwrap_or("cranelift");
    let jobs = options.jobs.unwrap_or(4 * pool::cores());
    pool::run(&suites, jobs, |suite| compare(suite, backend, &options, &left_out))?;
    report::print(&suites, backend)
}

/// The usual ones, and any other that a filter names.
fn named_applications<'a>(filters: &'a [String], tree: &Path) -> Vec<&'a str> {
    let named = filters.iter().filter_map(|filter| filter.split('/').next());
    let others = named.filter(|name| tree.join("lib").join(name).join("test").is_dir());
    let others: BTreeSet<_> = others.filter(|name| !APPLICATIONS.contains(name)).collect();
    APPLICATIONS.into_iter().chain(others).collect()
}

/// A filter is an application, a suite, or the start of `application/suite`.
fn selects(filter: &str, name: &str) -> bool {
    let (application, module) = name.split_once('/').unwrap_or_default();
    if filter.contains('/') {
        name.starts_with(filter)
    } else {
        application == filter || module == filter
    }
}

fn compare(suite: &Suite, backend: &str, options: &Options, left_out: &List) -> Result<()> {
    let limit = Duration::from_secs(options.limit.unwrap_or(100));
    let left_out: BTreeSet<_> =
        left_out.of(&suite.listed_as).map(|it| format!("/{}", it.name)).collect();
    if !options.quick {
        suite.run(OTP, &left_out, limit)?;
    }
    let (otp, joist) = (suite.journal(OTP), suite.journal(backend));
    let is_moot = |case: &str| otp.outcome(case).is_some_and(|it| it.verdict != Verdict::Passed);
    if options.fresh {
        joist.forget_all()?;
    } else if options.again {
        joist.forget_failures(|case| is_moot(case) || suite.excuse(&joist, case).is_some())?;
    }
    let patience = if otp.passed().next().is_some() { PATIENCE } else { 1 };
    suite.run(
        backend,
        &(&left_out | &otp.settled(|it| it != Verdict::Passed)),
        patience * limit,
    )?;

    let joist = suite.journal(backend);
    if options.quick && joist.failures().any(|path| !otp.has_run(path)) {
        suite.run(OTP, &(&left_out | &joist.settled(|it| it == Verdict::Passed)), limit)?;
        suite.journal(OTP).reopen()?;
    }
    Ok(())
}

impl Session {
    fn new(options: &Options) -> Result<Self> {
        let joist = Workspace::find(false)?.prepare_release()?;
        let otp = setup::otp_root(&joist)?;
        let work = shell::target_folder().join("otp-suites");
        fs::create_dir_all(work.join("driver"))?;
        let mut erlc = Command::new(otp.join("bin/erlc"));
        erlc.arg("-o").arg(work.join("driver"));
        shell::run(erlc.arg(shell::root().join(list::FOLDER).join("otp_suites.erl")))?;
        let expected = List::read("expected-failures", &REASONS)?;
        Ok(Self { joist, otp, work, expected, is_quick: options.quick })
    }
}

/// OTP's root is `lib/erlang` in a prefix that may also hold the C libraries which it links.
fn prefix_of(otp: &Path) -> &Path {
    otp.ancestors().nth(2).filter(|_| otp.ends_with("lib/erlang")).unwrap_or(otp)
}
