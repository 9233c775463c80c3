//! Sorts what the command line names into the files that a build reads.

mod archive;
mod elixir;
mod escript;
mod folder;
mod gleam;
mod rebar;
mod release;
pub(crate) mod siblings;

use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) use elixir::APPLICATIONS as ELIXIR_APPLICATIONS;
pub(crate) use folder::without_derived;
use joist_frontend::Beam;
use joist_ir::{Atom, Constant, FunctionName};
pub(crate) use release::Release;

use crate::error::{Error, Result};
use crate::options::Options;
use crate::otp::Vm;
use crate::report::Reporter;
use crate::{files, saving, tool};

/// One of the program's own modules.
pub(crate) enum Module {
    Source(PathBuf),
    /// The text is that after the first line.
    Script {
        file: PathBuf,
        text: Vec<u8>,
    },
    Beam {
        file: PathBuf,
        bytes: Vec<u8>,
    },
}

#[derive(Default)]
pub(crate) struct Inputs {
    pub modules: Vec<Module>,
    /// The program's own `.app` and `.app.src` files.
    pub applications: Vec<PathBuf>,
    /// Folders with a `priv` and no `.app` file. As on OTP, their names stand for applications.
    pub implied_applications: Vec<PathBuf>,
    /// Folders of modules and `.app` files that are kept as far as they are reached.
    pub libraries: Vec<PathBuf>,
    pub includes: Vec<PathBuf>,
    pub conventions: Conventions,
}

/// What a project or an escript says of how it is run.
#[derive(Default)]
pub(crate) struct Conventions {
    pub name: Option<String>,
    /// The module whose `main` runs.
    pub main: Option<Atom>,
    /// Where `main` is looked for first, though the program may have none.
    pub likely_mains: Vec<Atom>,
    /// The escript that the program is, which it may read.
    pub escript: Option<PathBuf>,
    /// What runs before any application starts.
    pub prelude: Option<FunctionName>,
    pub arguments_are_binaries: bool,
    /// Whether `init`'s plain arguments leave out the program's name, as they do under `erl`.
    pub arguments_are_bare: bool,
    /// The applications that are started first.
    pub start: Vec<Atom>,
    pub release: Option<Release>,
    /// Whether `--as` had a meaning for it.
    pub has_profiles: bool,
    pub config_file: Option<PathBuf>,
    /// Settings that the project's tool has worked out, and the file that they come from.
    pub settings: Option<(PathBuf, Vec<Constant>)>,
    /// Whether an application has its settings before it is loaded, as under Mix.
    pub presets_config: bool,
}

/// What is needed to look into projects and archives.
pub(crate) struct Surroundings<'a> {
    pub vm: &'a Vm<'a>,
    /// Lasts as long as the inputs are read.
    pub scratch: &'a Path,
    pub reporter: Reporter,
    pub options: &'a Options,
    /// Whether it is up to the project which function runs.
    pub chooses_main: bool,
}

/// The `.jir` files among the inputs. They make a program by themselves, without OTP.
pub(crate) fn text_ir(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_text_ir = |path: &PathBuf| files::extension(path) == "jir";
    let mut all = Vec::new();
    for path in paths {
        if !path.metadata().map_err(|cause| unreadable(path, cause))?.is_dir() {
            all.push(path.clone());
            continue;
        }
        let mut inside = files::list(path)?;
        inside.retain(|file| is_source(file) || matches!(files::extension(file), "jir" | "beam"));
        let only_text_ir = !inside.is_empty() && inside.iter().all(is_text_ir);
        all.extend(if only_text_ir { inside } else { vec![path.clone()] });
    }
    let (text_ir, others): (Vec<_>, Vec<_>) = all.into_iter().partition(is_text_ir);
    match (text_ir.first(), others.first()) {
        (Some(one), Some(other)) => {
            let problem = format!("cannot be built together with {}", other.display());
            Err(Error::in_file(one, &problem, "a .jir program is made of .jir files alone"))
        }
        _ => Ok(text_ir),
    }
}

fn unreadable(path: &Path, cause: std::io::Error) -> Error {
    let source = path.with_extension("erl");
    let remedy = match source.exists() {
        true => format!("did you mean {}?", source.display()),
        false => "check the path; a program's own arguments go after `--`".into(),
    };
    Error::fault(Error::io("read", path)(cause).to_string(), remedy)
}

impl Inputs {
    pub fn gather(paths: &[PathBuf], surroundings: &Surroundings) -> Result<Self> {
        let mut inputs = Self::default();
        let mut seen = std::collections::HashSet::new();
        for path in paths {
            if !seen.insert(path.canonicalize().map_err(Error::io("read", path))?) {
                continue;
            }
            match path.is_dir() {
                true => inputs.add_folder(path, surroundings)?,
                false => inputs.add_file(path, surroundings)?,
            }
        }
        let (options, conventions) = (surroundings.options, &inputs.conventions);
        if options.release.is_some() && conventions.release.is_none() {
            return Err(Error::Usage("--release is for a Mix or rebar3 project".into()));
        }
        if options.profile.is_some() && !conventions.has_profiles {
            return Err(Error::Usage("--as is for a rebar3 project; Mix takes MIX_ENV".into()));
        }
        Ok(inputs)
    }

    fn add_file(&mut self, path: &Path, surroundings: &Surroundings) -> Result<()> {
        let file = as_erlc_names_it(path);
        if is_application(&file) {
            self.applications.push(file);
            return Ok(());
        }
        let bytes = files::read(&file)?;
        match files::extension(&file) {
            "beam" => self.modules.push(Module::Beam { file, bytes }),
            "ex" | "exs" if files::name(&file) != "mix.exs" => {
                self.add_elixir_file(&file, surroundings)?
            }
            _ if escript::has_shebang(&bytes) => self.add_escript(file, &bytes, surroundings)?,
            "escript" => self.add_escript(file, &bytes, surroundings)?,
            _ if is_source(&file) => self.modules.push(Module::Source(file)),
            other => {
                let remedy = match other {
                    "exs" | "gleam" | "toml" => "give joist the folder of its project",
                    "hrl" => "give its folder with -I",
                    "config" => "give a sys.config with --config, and a project by its folder",
                    _ => "joist takes .erl, .ex, .beam, .app and .jir files, scripts and folders",
                };
                // A byte-order mark hides the first line of an escript.
                let advice = saving::advice_on_name(&file, has_input_name)
                    .or_else(|| other.is_empty().then(|| saving::advice_on(&file))?);
                let remedy = advice.unwrap_or_else(|| remedy.into());
                return Err(Error::in_file(&file, "is not a kind of input", remedy));
            }
        }
        Ok(())
    }

    /// Adds what a build tool has put in the `ebin` folder of one of the program's applications.
    fn add_ebin(&mut self, ebin: &Path) -> Result<()> {
        for file in files::list(ebin)? {
            match files::extension(&file) {
                "beam" => self.modules.push(Module::Beam { bytes: files::read(&file)?, file }),
                "app" => self.applications.push(file),
                _ => {}
            }
        }
        Ok(())
    }

    /// Sees to the `priv` of a folder that may have no `.app` file among those `found` in it.
    fn note_priv(&mut self, folder: &Path, found: &[PathBuf]) {
        if folder.join("priv").is_dir() && !found.iter().any(|file| is_application(file)) {
            self.implied_applications.push(folder.into());
        }
    }

    /// Adds a folder of built applications, as the program's own or else as libraries.
    fn add_built(&mut self, folder: &Path, is_own: impl Fn(&str) -> bool) -> Result<()> {
        for application in files::list(folder)? {
            let ebin = application.join("ebin");
            if ebin.is_dir() && is_own(files::name(&application)) {
                self.add_ebin(&ebin)?;
            } else if ebin.is_dir() {
                self.libraries.push(ebin);
            }
        }
        Ok(())
    }
}

/// Erlang, or a grammar for yecc or leex.
const SOURCE_EXTENSIONS: [&str; 3] = ["erl", "yrl", "xrl"];

pub(crate) fn is_source(file: &Path) -> bool {
    SOURCE_EXTENSIONS.contains(&files::extension(file))
}

fn has_input_name(file: &Path) -> bool {
    let is_other = matches!(files::extension(file), "beam" | "escript" | "ex" | "exs" | "jir");
    is_source(file) || is_application(file) || is_other
}

fn is_application(file: &Path) -> bool {
    files::name(file).ends_with(".app") || files::name(file).ends_with(".app.src")
}

fn exports_main(module: &Path, arity: u8) -> bool {
    let beam = files::read(module).ok().and_then(|bytes| Beam::parse(bytes).ok());
    beam.is_some_and(|beam| beam.exports().contains(&(Atom::new("main"), arity)))
}

/// erlc leaves the current folder out of a path, and stack traces show the path that results.
fn as_erlc_names_it(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    let short = path.strip_prefix(here).or_else(|_| path.strip_prefix("."));
    short.unwrap_or(path).into()
}

impl Surroundings<'_> {
    /// For the files of a project that only a release reads.
    fn warn_of_unread(&self, files: impl Iterator<Item = PathBuf>) {
        for file in files.collect::<std::collections::BTreeSet<_>>() {
            let option = if files::name(&file).contains("args") { "--vm-args" } else { "--config" };
            self.reporter.warning(format!(
                "{} is left out, since no release is built; {option} in JOIST_FLAGS gives such \
                 settings at the start",
                file.display()
            ));
        }
    }

    /// Runs a project's build tool in its folder, and gives what it printed.
    fn run_tool(&self, command: &mut Command, project: &Path, home_page: &str) -> Result<String> {
        let name = command.get_program().display().to_string();
        self.reporter.status("Running", format!("{name} in {}", project.display()));
        // Last, since a tool may work only with the OTP that it was installed beside.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths(std::env::split_paths(&path).chain([self.vm.otp.bin()]));
        command.envs(path.map(|path| ("PATH", path))).current_dir(project);
        let remedy = format!("install {name}, from {home_page}");
        let messages = tool::run(command, "the project's build tool", &remedy)?;
        messages.lines().for_each(|line| self.reporter.detail(line));
        Ok(messages)
    }
}
