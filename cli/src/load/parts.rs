//! Reads the modules, applications and settings that a program may be made of.

use std::collections::BTreeMap;
use std::path::Path;

use joist_frontend::Provenance;
use joist_ir::{Atom, Constant};

use super::applications::{Application, Owner};
use super::config::Config;
use crate::build::Build;
use crate::error::{Error, Result};
use crate::input::{self, Inputs, Module};
use crate::modules::Modules;
use crate::otp::{Outcome, Task, Vm};
use crate::{files, runtime};

/// All that was read from the inputs and from OTP.
pub(super) struct Parts {
    pub modules: Modules,
    pub own_applications: Vec<Application>,
    pub other_applications: BTreeMap<Atom, Result<Application>>,
    pub config: Config,
    /// The part of it that came from a file, and not from the project's tool.
    pub added_config: Config,
    /// `{Module, Function, Arity}` for each function that OTP's virtual machine implements.
    pub builtins: Vec<Constant>,
}

/// What the outcome of a task is for.
enum Purpose {
    Module(Provenance),
    Application(Owner),
    Config,
    Builtins,
}

impl Build {
    /// Compiles and reads everything with at most one start of the VM.
    pub(super) fn read_parts(&self, inputs: &Inputs, vm: &Vm) -> Result<Parts> {
        let sources = runtime::sources(self.options.runtime_sources.as_deref())?;
        let (mut purposes, mut tasks) = (Vec::new(), Vec::new());
        let mut library_beams = Vec::new();
        let mut add = |purpose, task| {
            purposes.push(purpose);
            tasks.push(task);
        };
        for module in sources.iter().filter(|file| file.name.ends_with(".erl")) {
            add(Purpose::Module(Provenance::Runtime), Task::Runtime { module, all: &sources });
        }
        for module in &inputs.modules {
            let task = match module {
                Module::Source(file) => Task::Compile(file.clone()),
                Module::Script { file, text } => Task::Script { file: file.clone(), text },
                Module::Beam { .. } => continue,
            };
            add(Purpose::Module(Provenance::Input), task);
        }
        for file in &inputs.applications {
            add(Purpose::Application(Owner::Program), Task::Consult(file.clone()));
        }
        for folder in &vm.libraries {
            for file in input::without_derived(files::list(folder)?) {
                match files::extension(&file) {
                    "beam" => library_beams.push(file),
                    _ if input::is_source(&file) => {
                        add(Purpose::Module(Provenance::Dependency), Task::Compile(file))
                    }
                    _ => add(Purpose::Application(Owner::Library), Task::Consult(file)),
                }
            }
        }
        let otp_files = vm.otp.applications().map(|(name, ebin)| ebin.join(format!("{name}.app")));
        for file in otp_files.filter(|file| file.exists()) {
            add(Purpose::Application(Owner::Otp), Task::Consult(file));
        }
        if let Some(file) = self.options.config.as_ref().or(inputs.conventions.config_file.as_ref())
        {
            add(Purpose::Config, Task::Consult(file.clone()));
        }
        add(Purpose::Builtins, Task::Builtins);

        let mut parts = Parts {
            modules: Modules::of_otp(vm.otp)?,
            own_applications: Vec::new(),
            other_applications: BTreeMap::new(),
            config: Config::default(),
            added_config: Config::default(),
            builtins: Vec::new(),
        };
        if let Some((file, settings)) = &inputs.conventions.settings {
            settings.iter().try_for_each(|item| parts.config.add_application(file, item))?;
        }
        let mut failures = Vec::new();
        for ((purpose, task), outcome) in purposes.into_iter().zip(&tasks).zip(vm.run(&tasks)?) {
            if let (Purpose::Module(Provenance::Input), Ok(outcome)) = (&purpose, &outcome) {
                self.reporter.relay(&outcome.warnings);
            }
            failures.extend(parts.take(purpose, task.file(), outcome, vm).err());
        }
        Error::all(failures)?;
        for module in &inputs.modules {
            if let Module::Beam { file, bytes } = module {
                parts.modules.add_input(file, bytes.clone())?;
            }
        }
        for folder in &inputs.implied_applications {
            let implied = Application::implied_by(folder)?;
            if !parts.other_applications.contains_key(&implied.name) {
                parts.own_applications.push(implied);
            }
        }
        for file in library_beams {
            parts.modules.add_library(&file, None, Provenance::Dependency);
        }
        Ok(parts)
    }
}

impl Parts {
    fn take(
        &mut self,
        purpose: Purpose,
        file: &Path,
        outcome: Result<Outcome>,
        vm: &Vm,
    ) -> Result<()> {
        match purpose {
            Purpose::Module(Provenance::Input) => self.modules.add_input(file, outcome?.bytes)?,
            Purpose::Module(other) => self.modules.add_library(file, Some(outcome?.bytes), other),
            Purpose::Builtins => self.builtins = outcome?.terms(file)?,
            Purpose::Config => {
                let contents = outcome?.terms(file)?;
                self.config.add(file, &contents, vm)?;
                self.added_config.add(file, &contents, vm)?;
            }
            Purpose::Application(owner) => {
                let terms = outcome.and_then(|outcome| outcome.terms(file));
                let application = terms.and_then(|terms| Application::parse(file, &terms, owner));
                if owner == Owner::Program {
                    self.own_applications.push(application?);
                } else {
                    let name = files::name(file).trim_end_matches(".src").trim_end_matches(".app");
                    self.other_applications.entry(name.into()).or_insert(application);
                }
            }
        }
        Ok(())
    }
}
