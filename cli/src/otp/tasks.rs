//! Has OTP compile sources and read term files, starting its VM once for all that is not cached.
//!
//! `tasks.escript` is the other half, and describes the files by which the two talk.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use joist_frontend::Beam;
use joist_ir::Constant;

use super::Otp;
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::{files, runtime, saving, tool};

pub(super) const SCRIPT: &str = include_str!("tasks.escript");

/// The most that an `.app` or configuration file may hold. More could fill the VM's atom table.
const MAX_TERM_FILE_BYTES: u64 = 4 << 20;

pub(crate) enum Task<'a> {
    /// Gives the `.beam` of an `.erl`, `.yrl` or `.xrl` file.
    Compile(PathBuf),
    /// Gives the `.beam` of an escript, from its text after the first line.
    Script { file: PathBuf, text: &'a [u8] },
    /// Gives the `.beam` of one of the runtime's modules, which may include any of `all`.
    Runtime { module: &'a runtime::Source, all: &'a [runtime::Source] },
    /// Gives the terms in a file, as a list in external format.
    Consult(PathBuf),
    /// Gives the functions that OTP's virtual machine implements, in the same form.
    Builtins,
    /// Gives the flags in the text of a `vm.args` that have no effect, in the same form. The
    /// runtime's own module decides.
    IgnoredFlags { module: &'a runtime::Source, text: &'a [u8], is_closed: bool },
}

pub(crate) struct Outcome {
    pub bytes: Vec<u8>,
    pub warnings: String,
}

pub(crate) struct Vm<'a> {
    pub otp: &'a Otp,
    pub cache: &'a Cache,
    pub includes: Vec<PathBuf>,
    pub defines: &'a [String],
    /// Where parse transforms, behaviours and `include_lib` headers are looked for.
    pub libraries: Vec<PathBuf>,
}

impl Task<'_> {
    pub fn file(&self) -> &Path {
        match self {
            Self::Compile(file) | Self::Consult(file) | Self::Script { file, .. } => file,
            Self::Runtime { module, .. } | Self::IgnoredFlags { module, .. } => {
                Path::new(&module.name)
            }
            Self::Builtins => Path::new("OTP's list of built-in functions"),
        }
    }

    /// The bytes that the task starts from.
    pub(super) fn input(&self) -> Result<Vec<u8>> {
        match self {
            Self::Compile(file) => files::read(file),
            Self::Consult(file) => {
                files::read_at_most(file, MAX_TERM_FILE_BYTES).map_err(Error::io("read", file))
            }
            Self::Script { text, .. } | Self::IgnoredFlags { text, .. } => Ok(text.to_vec()),
            Self::Runtime { module, .. } => Ok(module.text.to_vec()),
            Self::Builtins => Ok(Vec::new()),
        }
    }

    fn failure(&self, messages: String) -> Error {
        let problem = match self {
            Self::Compile(_) | Self::Script { .. } => "does not compile",
            Self::Runtime { .. } | Self::IgnoredFlags { .. } => {
                "of joist's runtime does not compile with this OTP"
            }
            Self::Consult(_) | Self::Builtins => "cannot be read as Erlang terms",
        };
        let own = self.input().ok().and_then(|text| saving::advice(&text));
        let own = own.map(|advice| format!("{} {advice}", self.file().display()));
        let in_header = |line: &str| {
            saving::advice_on(Path::new(&format!("{}.hrl", line.split_once(".hrl:")?.0)))
        };
        // The cause comes first, since OTP may follow it with an error for every line.
        let cause = own.or_else(|| messages.lines().find_map(in_header));
        let messages = cause.map(|cause| cause + "\n").unwrap_or_default() + &messages;
        Error::Refused { problem: format!("{} {problem}:", self.file().display()), messages }
    }
}

impl Outcome {
    /// The terms that a [`Task::Consult`] of `file` read.
    pub fn terms(&self, file: &Path) -> Result<Vec<Constant>> {
        let list = joist_frontend::decode_term(&self.bytes).map_err(|problem| {
            Error::in_file(file, &problem.to_string(), "make the file's terms smaller")
        })?;
        Ok(crate::terms::elements(&list).unwrap_or_default().to_vec())
    }
}

impl Vm<'_> {
    pub fn run_one(&self, task: Task) -> Result<Outcome> {
        self.run(&[task])?.remove(0)
    }

    /// The outcome of each task, in their order.
    pub fn run(&self, tasks: &[Task]) -> Result<Vec<Result<Outcome>>> {
        let keys = tasks.iter().map(|task| self.key(task)).collect::<Result<Vec<_>>>()?;
        let cached: Vec<_> = keys.iter().map(|&key| self.recall(key)).collect();
        if cached.iter().all(Option::is_some) {
            return Ok(cached.into_iter().flatten().map(Ok).collect());
        }

        let scratch = files::scratch()?;
        let folder = scratch.path();
        let started = SystemTime::now();
        self.write_tasks(tasks, &cached, folder)?;
        let stopped = match self.start(folder) {
            Err(Error::Refused { problem, messages }) => format!("{problem}\n{messages}"),
            started => started?,
        };
        let fresh = |number: usize| {
            let part = |extension| fs::read(folder.join(format!("{number}.{extension}")));
            let log = String::from_utf8_lossy(&part("log").unwrap_or_default()).into_owned();
            let Ok(bytes) = part("out") else { return Err(tasks[number].failure(log + &stopped)) };
            let outcome = Outcome { bytes, warnings: log };
            if let Ok(reads) = part("reads") {
                self.remember(keys[number], &tasks[number], &outcome, &reads, started);
            }
            Ok(outcome)
        };
        let numbered = cached.into_iter().enumerate();
        Ok(numbered.map(|(number, cached)| cached.map_or_else(|| fresh(number), Ok)).collect())
    }

    fn start(&self, folder: &Path) -> Result<String> {
        let script = folder.join("tasks.escript");
        files::write(&script, SCRIPT)?;
        let mut command = Command::new(self.otp.bin().join("escript"));
        command.arg(script).arg(folder).env("ERL_CRASH_DUMP_SECONDS", "0");
        // These are meant for the user's own nodes, and could name or halt this one.
        for variable in ["ERL_FLAGS", "ERL_AFLAGS", "ERL_ZFLAGS", "ERL_ROOTDIR"] {
            command.env_remove(variable);
        }
        tool::run(&mut command, "OTP's", "name a complete installation of OTP with --otp")
    }

    fn write_tasks(&self, tasks: &[Task], cached: &[Option<Outcome>], folder: &Path) -> Result<()> {
        let mut terms = Vec::new();
        for (number, (task, cached)) in tasks.iter().zip(cached).enumerate() {
            match (task, cached) {
                (_, None) => terms.push(format!("{{{number}, {}}}", self.term(task, folder)?)),
                // The others may need it as a parse transform or a behaviour.
                (Task::Compile(_), Some(Outcome { bytes, .. })) => {
                    if let Ok(beam) = Beam::parse(bytes.clone()) {
                        let name = beam.name().as_str().replace('/', "_");
                        files::write(&folder.join(format!("built/{name}.beam")), bytes)?;
                    }
                }
                _ => {}
            }
        }
        let libraries = path_list(&self.libraries)?;
        files::write(&folder.join("tasks"), format!("{{{libraries}, [{}]}}.\n", terms.join(",\n")))
    }

    /// The task as `tasks.escript` takes it. What it has only in memory is written to `folder`.
    fn term(&self, task: &Task, folder: &Path) -> Result<String> {
        let on_disk = |subfolder: &str| {
            let name = blake3::hash(task.file().as_os_str().as_encoded_bytes()).to_hex();
            let copy = folder.join(subfolder).join(name.as_str());
            files::write(&copy, task.input()?).and_then(|()| path(&copy))
        };
        let compile = |kind: &str, source: String| {
            let defines: Vec<_> = self.defines.iter().map(|define| string(define)).collect();
            let (shown, includes) = (path(task.file())?, path_list(&self.includes)?);
            Ok(format!("{{{kind}, {source}, {shown}, {includes}, [{}]}}", defines.join(", ")))
        };
        match task {
            Task::Compile(file) => match files::extension(file) {
                "yrl" => compile("yecc", path(file)?),
                "xrl" => compile("leex", path(file)?),
                _ => compile("module", path(file)?),
            },
            Task::Script { .. } => compile("script", on_disk("scripts")?),
            Task::Runtime { module, all } => {
                let sources = folder.join("runtime");
                if !sources.exists() {
                    all.iter()
                        .try_for_each(|file| files::write(&sources.join(&file.name), &file.text))?;
                }
                Ok(format!("{{runtime, {}}}", path(&sources.join(&module.name))?))
            }
            Task::Consult(file) => {
                let (copy, shown) = (on_disk("terms")?, path(file)?);
                Ok(format!("{{consult, {copy}, {shown}, {MAX_TERM_FILE_BYTES}}}"))
            }
            Task::Builtins => Ok("{builtins}".into()),
            Task::IgnoredFlags { module, is_closed, .. } => {
                let source = folder.join(&module.name);
                files::write(&source, &module.text)?;
                let world = if *is_closed { "closed" } else { "open" };
                Ok(format!("{{ignored_flags, {}, {}, {world}}}", path(&source)?, on_disk("flags")?))
            }
        }
    }
}

/// An Erlang string, as a list of numbers so that nothing needs escaping.
fn string(text: &str) -> String {
    format!("{:?}", text.chars().map(u32::from).collect::<Vec<_>>())
}

fn path(path: &Path) -> Result<String> {
    let not_text = || Error::in_file(path, "has a name that is not UTF-8", "rename it");
    path.to_str().map(string).ok_or_else(not_text)
}

fn path_list(paths: &[PathBuf]) -> Result<String> {
    let strings = paths.iter().map(|each| path(each)).collect::<Result<Vec<_>>>()?;
    Ok(format!("[{}]", strings.join(", ")))
}
