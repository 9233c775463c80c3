//! Links objects and the runtime library into an executable.
//!
//! The linker runs in a scratch folder and sees the objects under fixed names, so the same objects
//! give the same bytes.

mod linker;
mod linux;
mod macos;
mod windows;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use joist_ir::ssa::Program;
use target_lexicon::Triple;

pub(crate) use self::linker::{Linker, NO_LINKER, c_compiler, faster_linker};
pub(crate) use self::linux::MUSL_FILES;
use crate::build::Build;
use crate::codegen::Object;
use crate::error::{Error, Result};
use crate::target::System;
use crate::{files, tool};

/// What the linker writes. MinGW would add the ending to any other name.
const OUTPUT: &str = "program.exe";

/// What a system's rules need to know of one link.
struct Job<'a> {
    target: &'a Triple,
    linker: &'a Linker,
    folder: &'a Path,
    objects: &'a [Object],
    runtime: PathBuf,
    /// The functions that a library of NIFs must find in the executable.
    exports: Vec<String>,
    is_static: bool,
}

impl Job<'_> {
    /// The program's objects and then the runtime, as arguments.
    fn inputs(&self) -> [OsString; 2] {
        ["@objects".into(), self.runtime.clone().into()]
    }

    fn options(&self, options: impl IntoIterator<Item = impl Into<String>>) -> Vec<OsString> {
        let options = Vec::from_iter(options.into_iter().map(Into::into));
        self.linker.options(&options).into_iter().map(Into::into).collect()
    }
}

impl Build {
    pub(crate) fn linker(&self) -> Result<Linker> {
        if self.options.link_statically && System::of(&self.codegen.target)? == System::Macos {
            return Err(Error::Usage("macOS has no --static".into()));
        }
        Linker::find(&self.codegen.target, self.options.linker.as_deref())
    }

    /// What keeps this build's executables from loading libraries of NIFs, as in "with musl".
    pub(crate) fn obstacle_to_nifs(&self) -> Option<&'static str> {
        match System::of(&self.codegen.target) {
            Ok(System::Musl) => Some("with musl"),
            Ok(System::Windows) => Some("on Windows"),
            _ => self.options.link_statically.then_some("with --static"),
        }
    }

    pub(crate) fn link(&self, program: &Program, objects: &[Object]) -> Result<Vec<u8>> {
        let (target, linker, scratch) = (&self.codegen.target, &self.linker()?, files::scratch()?);
        let (folder, runtime) = (scratch.path(), self.runtime_to_link()?);
        self.reporter.stage("link", || {
            files::write(&folder.join("objects"), write_objects(objects, folder)?.join("\n"))?;
            let mut externals = program.externals.iter();
            let can_load = externals.any(|it| it.name.parts() == ("joist", "load_nif", 5));
            let exports = match can_load && self.obstacle_to_nifs().is_none() {
                true => runtime.nif_interface()?,
                false => Vec::new(),
            };
            let (runtime, is_static) = (runtime.file(folder)?, self.options.link_statically);
            let job = Job { target, linker, folder, objects, runtime, exports, is_static };
            let mut arguments = match System::of(target)? {
                System::Glibc => linux::with_glibc(&job)?,
                System::Musl => linux::with_musl(&job)?,
                System::Windows => windows::arguments(&job)?,
                System::Macos => macos::arguments(&job)?,
            };
            let keeps_lines = self.options.debug_lines;
            arguments.extend(job.options((!keeps_lines).then_some("-S")));
            let bytes = self.run_linker(&job, &arguments)?;
            let trimmed = (!keeps_lines).then(|| linux::with_short_symbols(&bytes));
            Ok(trimmed.flatten().unwrap_or(bytes))
        })
    }

    fn run_linker(&self, job: &Job, arguments: &[OsString]) -> Result<Vec<u8>> {
        let attempt = |choice: &[String]| {
            let mut command = job.linker.command(job.folder);
            command.args(choice).args(["-o", OUTPUT]).args(arguments);
            self.reporter.detail(format!("{command:?}"));
            tool::run(&mut command, "the linker", NO_LINKER)
        };
        // A C compiler may be too old for the faster linker, or not know it at all.
        let may_choose = matches!(job.linker, Linker::Compiler(_)) && self.options.linker.is_none();
        let faster = may_choose.then(|| faster_linker(job.target)).flatten();
        let first = faster.map(|(_, choice)| attempt(&choice));
        let messages = first.and_then(Result::ok).map_or_else(|| attempt(&[]), Ok)?;
        messages.lines().for_each(|line| self.reporter.detail(line));
        let output = job.folder.join(OUTPUT);
        std::fs::read(&output).map_err(Error::io("read what the linker wrote,", &output))
    }
}

/// Writes the objects into a folder, and gives their names.
pub(crate) fn write_objects(objects: &[Object], folder: &Path) -> Result<Vec<String>> {
    let write = |(number, object): (usize, &Object)| {
        let name = format!("{number}.o");
        files::write(&folder.join(&name), &object.bytes).map(|()| name)
    };
    objects.iter().enumerate().map(write).collect()
}
