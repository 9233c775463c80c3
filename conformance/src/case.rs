//! An Erlang program with the behaviour that OTP showed for it.
//!
//! A case is `NAME.erl`, or a folder `NAME` that holds it with the program's other modules and
//! `.app` files. Beside it are `NAME.out` and, where needed, `NAME.args` (one argument a line),
//! `NAME.in`, `NAME.status`, `NAME.sh` (a bash script to run in the program's place, which gets the
//! program as `$1`) and `NAME.marks`. The marks, one a line, are:
//!
//! - `otp N`: the oldest release that can compile it and gives this output
//! - `gentle MODE...: REASON`: it cannot run in these hostile modes
//! - `slow MODE...`: it runs in these hostile modes only with `--full`
//! - `unchecked MODE...`: in these hostile modes it links the release runtime, for lack of time

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use joist::Otp;

use crate::nifs::Libraries;
use crate::stress::StressMarks;
use crate::{Failure, Output, Run};

#[derive(Clone)]
pub struct Case {
    main: PathBuf,
    /// Its suite's, whose folder it finds in the variable `NIFS`.
    libraries: Option<Arc<Libraries>>,
    /// OTP's programs, which it finds in the variable `OTP_BIN`.
    otp_bin: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Marks {
    pub oldest_otp: u32,
    pub stress: StressMarks,
}

/// A folder's entries, sorted.
pub(crate) fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub(crate) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension == wanted)
}

impl Case {
    pub fn new(main: PathBuf) -> Self {
        Self { main, libraries: None, otp_bin: None }
    }

    pub(crate) fn with_libraries(self, libraries: Option<Arc<Libraries>>) -> Self {
        Self { libraries, ..self }
    }

    pub(crate) fn with_otp(self, otp: Option<&Otp>) -> Self {
        Self { otp_bin: otp.map(|otp| otp.bin().to_path_buf()), ..self }
    }

    pub fn all_in(folder: &Path) -> Vec<Self> {
        let main = |path: PathBuf| match path.is_dir() {
            true => path.join(path.file_name().unwrap_or_default()).with_extension("erl"),
            false => path,
        };
        let mains = list(folder).into_iter().map(main);
        mains.filter(|main| has_extension(main, "erl") && main.exists()).map(Self::new).collect()
    }

    pub fn name(&self) -> &str {
        self.main.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    fn read(&self, extension: &str) -> Vec<u8> {
        fs::read(self.main.with_extension(extension)).unwrap_or_default()
    }

    fn lines(&self, extension: &str) -> Vec<String> {
        String::from_utf8_lossy(&self.read(extension)).lines().map(str::to_owned).collect()
    }

    pub(crate) fn marks(&self) -> Result<Marks, Failure> {
        let mut marks = Marks::default();
        for line in self.lines("marks") {
            if let Some(Ok(release)) = line.strip_prefix("otp ").map(str::parse) {
                marks.oldest_otp = release;
            } else if !marks.stress.parse_line(&line)? {
                return Err(format!("`{line}` is not a mark").into());
            }
        }
        Ok(marks)
    }

    pub(crate) fn files(&self, extension: &str) -> Vec<PathBuf> {
        let own_folder = self.main.parent().filter(|folder| folder.ends_with(self.name()));
        let files = own_folder.map_or(vec![self.main.clone()], list);
        files.into_iter().filter(|file| has_extension(file, extension)).collect()
    }

    /// The arguments of `joist build`.
    pub fn build_arguments(&self) -> Vec<OsString> {
        let files = [self.files("erl"), self.files("app")].concat().into_iter().map(Into::into);
        files.chain(["--main".into(), self.name().into()]).collect()
    }

    /// Runs the command with this case's arguments and input, through its script if it has one.
    pub fn run(&self, run: Run) -> Result<Output, Failure> {
        self.run_with_nifs_by("cc", run)
    }

    pub(crate) fn run_with_nifs_by(
        &self,
        c_compiler: &'static str,
        mut run: Run,
    ) -> Result<Output, Failure> {
        let (script, scratch) = (self.main.with_extension("sh"), tempfile::tempdir()?);
        if let Some(libraries) = &self.libraries {
            run.command.env("NIFS", libraries.folder(c_compiler)?);
        }
        run.command.envs(self.otp_bin.iter().map(|folder| ("OTP_BIN", folder)));
        if script.exists() {
            run = run.under_script(&script, &scratch.path().join(self.name()))?;
        }
        run.command.args(self.lines("args"));
        run.stdin = self.read("in");
        run.finish()
    }

    pub fn compare(&self, output: &Output) -> Result<(), Failure> {
        let expected = fs::read(self.main.with_extension("out"));
        let expected = expected.map_err(|_| "nothing is recorded: run with --record")?;
        let status = self.lines("status").first().map_or(Ok(0), |line| line.parse())?;
        output.expect(status, &expected)
    }

    pub fn run_on_otp(&self, otp: &Otp) -> Result<Output, Failure> {
        let ebin = tempfile::tempdir()?;
        let mut erlc = Run::new(otp.bin().join("erlc"));
        erlc.command.arg("-o").arg(ebin.path()).args(self.files("erl"));
        let compiled = erlc.finish()?;
        if compiled.status != 0 {
            return Err(String::from_utf8_lossy(&compiled.stdout).into());
        }
        for file in self.files("app") {
            fs::copy(&file, ebin.path().join(file.file_name().unwrap_or_default()))?;
        }
        let mut escript = Run::new(otp.bin().join("escript"));
        escript.command.env("ERL_FLAGS", format!("-pa \"{}\"", ebin.path().display()));
        escript.command.arg(ebin.path().join(self.name()).with_extension("beam"));
        self.run(escript)
    }

    /// Saves OTP's output and status as the expected ones.
    pub fn record(&self, otp: &Otp) -> Result<(), Failure> {
        let Output { status, stdout, .. } = self.run_on_otp(otp)?;
        fs::write(self.main.with_extension("out"), stdout)?;
        let file = self.main.with_extension("status");
        if status != 0 {
            fs::write(file, format!("{status}\n"))?;
        } else if file.exists() {
            fs::remove_file(file)?;
        }
        Ok(())
    }
}
