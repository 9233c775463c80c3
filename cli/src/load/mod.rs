//! From the inputs to a program in SSA form.

mod applications;
mod carry;
mod config;
mod entry;
mod homes;
mod native_files;
mod parts;
mod profile;
mod reach;
mod strip;

use std::collections::BTreeMap;
use std::path::PathBuf;

use applications::Application;
use joist_abi::profile::Profile;
use joist_frontend::{Chains, Natives};
use joist_ir::{Atom, Constant, FunctionName, ssa, text};

use crate::build::Build;
use crate::error::{Error, Result};
use crate::files;
use crate::input::{self, Inputs, Module, Surroundings};
use crate::otp::{Otp, Vm};
use crate::why::Cause;

/// A program, and what the commands tell about it.
pub struct Loaded {
    pub program: ssa::Program,
    /// What its output is called by default.
    pub(crate) name: String,
    /// Why each function is there, and why it is open or closed. A `.jir` program has neither.
    pub(crate) reasons: Option<(Chains, Cause)>,
    /// The application, or other group, that each module belongs to.
    pub(crate) groups: BTreeMap<Atom, String>,
}

impl Build {
    /// A program that is not `runnable`, such as a library, has no main function.
    pub fn load(&self, runnable: bool) -> Result<Loaded> {
        let profile = profile::read(&self.options.pgo)?;
        let mut loaded = self.load_inputs(runnable, profile.as_ref())?;
        self.apply_profile(&mut loaded.program, profile.as_ref());
        Ok(loaded)
    }

    fn load_inputs(&self, runnable: bool, profile: Option<&Profile>) -> Result<Loaded> {
        let here = [PathBuf::from(".")];
        let paths = if self.options.inputs.is_empty() { &here } else { &self.options.inputs[..] };
        let text_ir = input::text_ir(paths)?;
        let natives = self.runtime.natives()?;
        if !text_ir.is_empty() {
            return self.load_text(&text_ir, &natives);
        }

        let Self { options, cache, reporter, .. } = self;
        let otp = Otp::find(options.otp.as_deref(), !options.offline, cache, *reporter)?;
        reporter.detail(format!("OTP {} in {}", otp.version(), otp.root().display()));
        let (includes, libraries) = (options.includes.clone(), library_folders(&options.libraries));
        let mut vm = Vm { otp: &otp, cache, includes, defines: &options.defines, libraries };
        let scratch = files::scratch()?;
        let chooses_main = runnable && options.main.is_none();
        let (scratch, reporter) = (scratch.path(), *reporter);
        let surroundings = Surroundings { vm: &vm, scratch, reporter, options, chooses_main };
        let mut inputs = reporter.stage("find inputs", || Inputs::gather(paths, &surroundings))?;
        vm.includes.append(&mut inputs.includes);
        vm.libraries.append(&mut inputs.libraries);

        let mut parts = reporter.stage("compile sources", || self.read_parts(&inputs, &vm))?;
        let mut main = None;
        // A release runs no main function of its own accord.
        if runnable && (options.main.is_some() || inputs.conventions.release.is_none()) {
            main = entry::choose(options.main.as_ref(), &inputs.conventions, &parts.modules)?;
        }
        if let [Module::Source(lone) | Module::Script { file: lone, .. }] = &inputs.modules[..] {
            input::siblings::add(lone, &mut parts.modules, &vm, reporter)?;
        }
        let mut conventions = inputs.conventions;
        if main.is_none() && conventions.release.is_none() {
            if runnable && !parts.own_applications.iter().any(Application::has_callback) {
                return Err(entry::missing(&parts.modules));
            }
            if conventions.start.is_empty() {
                conventions.start = applications::outermost(&parts.own_applications);
            }
        }
        self.reach(parts, main, conventions, (&otp, &natives), runnable, profile)
    }

    fn load_text(&self, paths: &[PathBuf], natives: &Natives) -> Result<Loaded> {
        let mut texts = Vec::new();
        for path in paths {
            let not_text = |_| Error::in_file(path, "is not UTF-8 text", "save it as UTF-8");
            let text = String::from_utf8(files::read(path)?).map_err(not_text)?;
            texts.push((path.display().to_string(), text));
        }
        let sources: Vec<_> =
            texts.iter().map(|(name, text)| text::Source { name, text }).collect();
        let start =
            self.options.main.clone().map(|(module, name)| FunctionName::new(module, name, 1));
        let program = text::parse_program(&sources, start, &|name, form| natives.has(name, form))?;
        let name = files::stem(&paths[0]).into();
        Ok(Loaded { program, name, reasons: None, groups: BTreeMap::new() })
    }
}

/// `--pa` takes an application's folder as well as its `ebin`.
fn library_folders(given: &[PathBuf]) -> Vec<PathBuf> {
    let ebin = |folder: &PathBuf| Some(folder.join("ebin")).filter(|ebin| ebin.is_dir());
    given.iter().map(|folder| ebin(folder).unwrap_or(folder.clone())).collect()
}

/// Adds to the program's data what the search for its functions must not take for their names.
fn add_data(program: &mut ssa::Program, added: impl IntoIterator<Item = (&'static str, Constant)>) {
    if let Constant::Map(pairs) = &program.data {
        let added = added.into_iter().map(|(key, value)| (Constant::atom(key), value));
        program.data = Constant::map(pairs.iter().cloned().chain(added));
    }
}
