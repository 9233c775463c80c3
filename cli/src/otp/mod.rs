//! The Erlang/OTP installation, which compiles the sources and supplies the libraries.

mod install;
mod task_cache;
mod tasks;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub(crate) use tasks::{Outcome, Task, Vm};

use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::report::Reporter;
use crate::{files, tool};

const RELEASES: RangeInclusive<u32> = 25..=Otp::NEWEST_RELEASE;

#[derive(Clone, Debug, Hash)]
pub struct Otp {
    root: PathBuf,
    version: String,
    release: u32,
    /// The folder of each application's newest version.
    applications: BTreeMap<String, PathBuf>,
}

impl Otp {
    pub const NEWEST_RELEASE: u32 = 29;

    /// The installation that a build without `--otp` uses. If there is none and `may_install`,
    /// it is installed.
    pub fn of_environment(may_install: bool) -> Result<Self> {
        Self::find(None, may_install, &Cache::open(), Reporter::default())
    }

    pub(crate) fn find(
        given: Option<&Path>,
        may_install: bool,
        cache: &Cache,
        reporter: Reporter,
    ) -> Result<Self> {
        if let Some(folder) = given {
            return Self::named(folder, "--otp");
        }
        if let Some(folder) = env::var_os("JOIST_OTP").filter(|folder| !folder.is_empty()) {
            return Self::named(Path::new(&folder), "JOIST_OTP");
        }
        let problem = match Self::on_path().map(Self::supported) {
            Some(Ok(otp)) => return Ok(otp),
            Some(Err(problem)) => problem,
            None => "cannot find Erlang/OTP, which joist needs to build a program".into(),
        };
        match install::find(cache) {
            Some(otp) => Ok(otp),
            None if may_install && install::is_possible(cache) => install::run(cache, reporter),
            None => Err(Error::fault(problem, install::advice())),
        }
    }

    fn named(folder: &Path, setting: &str) -> Result<Self> {
        let remedy = format!("set {setting} to the folder that holds bin/erlc");
        let missing = || format!("there is no Erlang/OTP in {} ({setting})", folder.display());
        let otp = Self::under(folder).ok_or_else(missing).and_then(Self::supported);
        otp.map_err(|problem| Error::fault(problem, remedy))
    }

    fn supported(self) -> Result<Self, String> {
        if RELEASES.contains(&self.release) {
            return Ok(self);
        }
        let (root, oldest, newest) = (self.root.display(), RELEASES.start(), RELEASES.end());
        Err(format!("{root} is OTP {}, and joist needs OTP {oldest} to {newest}", self.version))
    }

    fn on_path() -> Option<Self> {
        let erl = tool::find("erl")?;
        erl.canonicalize().ok()?.parent()?.parent().and_then(Self::at).or_else(|| {
            // A version manager's shim says nothing of where the installation is.
            let mut command = Command::new(&erl);
            command.args(["-boot", "no_dot_erlang", "-noshell", "-eval"]);
            command.arg("io:put_chars(code:root_dir()), halt().");
            let root = tool::run(command.env("ERL_CRASH_DUMP_SECONDS", "0"), "erl", "").ok()?;
            Self::at(Path::new(root.lines().last()?))
        })
    }

    /// Takes the root itself, the prefix that it was installed in, or the `bin` of either.
    fn under(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        let prefix = if files::name(&folder) == "bin" { folder.parent()? } else { &folder };
        ["", "lib/erlang", "lib64/erlang"].iter().find_map(|inner| Self::at(&prefix.join(inner)))
    }

    fn at(root: &Path) -> Option<Self> {
        let root = root.canonicalize().ok()?;
        let versions = files::list(&root.join("releases")).ok()?.into_iter().filter_map(|folder| {
            let version = fs::read_to_string(folder.join("OTP_VERSION")).ok()?;
            Some((files::name(&folder).parse().ok()?, version.trim().to_owned()))
        });
        let (release, version) = versions.max()?;
        let mut folders = files::list(&root.join("lib")).ok()?;
        folders.sort_by_cached_key(|folder| {
            let numbers = split_version(folder).1.split('.');
            numbers.map(|number| number.parse().unwrap_or(0)).collect::<Vec<u32>>()
        });
        let named = |folder: PathBuf| (split_version(&folder).0.to_owned(), folder);
        let applications = folders.into_iter().map(named).collect();
        Some(Self { root, version, release, applications })
    }

    /// Such as 29.
    pub fn release(&self) -> u32 {
        self.release
    }

    /// Such as `29.0.1`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The folder of `erl`, `erlc` and `escript`.
    pub fn bin(&self) -> PathBuf {
        self.root.join("bin")
    }

    /// Each application's name and `ebin` folder.
    pub fn applications(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        let all = self.applications.iter().map(|(name, root)| (name.as_str(), root.join("ebin")));
        all.filter(|(_, ebin)| ebin.is_dir())
    }

    /// The folder of `erl_nif.h`.
    pub fn headers(&self) -> PathBuf {
        self.root().join("usr/include")
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn erts_version(&self) -> &str {
        self.applications.get("erts").map_or("", |folder| split_version(folder).1)
    }
}

/// The name and the version in a folder name such as `stdlib-8.0`.
fn split_version(folder: &Path) -> (&str, &str) {
    let name = files::name(folder);
    name.split_once('-').unwrap_or((name, ""))
}
