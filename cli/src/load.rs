//! From the inputs to a closed program in SSA form.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use joist_frontend::{Beam, Chains, Natives, Provenance, Request};
use joist_ir::{Atom, Constant, FunctionName, ssa, text};

use crate::applications::{Application, Applications, Owner};
use crate::build::Build;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::input::{self, Inputs, Module, Surroundings};
use crate::modules::Modules;
use crate::otp::{Otp, Task, Vm};
use crate::{entry, files, runtime, terms};

/// A program, and what the commands tell about it.
pub struct Loaded {
    pub program: ssa::Program,
    /// What its output is called by default.
    pub(crate) name: String,
    /// Why each function is there. A `.jir` program has all that its text has.
    pub(crate) chains: Option<Chains>,
    /// The application, or other group, that each module belongs to.
    pub(crate) groups: BTreeMap<Atom, String>,
}

/// All that was read from the inputs and from OTP.
struct Parts {
    modules: Modules,
    own_applications: Vec<Application>,
    other_applications: BTreeMap<Atom, Result<Application>>,
    config: Config,
}

/// What the outcome of a task is for.
enum Purpose {
    Module(Provenance),
    Application(Owner),
    Config,
}

impl Build {
    /// A program that is not `runnable`, such as a library, needs no function to run.
    pub fn load(&self, runnable: bool) -> Result<Loaded> {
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
        let surroundings = Surroundings { vm: &vm, scratch: scratch.path(), reporter: *reporter };
        let mut inputs = reporter.stage("find inputs", || Inputs::gather(paths, &surroundings))?;
        vm.includes.append(&mut inputs.includes);
        vm.libraries.append(&mut inputs.libraries);

        let mut parts = reporter.stage("compile sources", || self.read_parts(&inputs, &vm))?;
        let main = self.main(&inputs, &parts.modules)?;
        if let ([_], [Module::Source(lone) | Module::Script { file: lone, .. }]) =
            (paths, &inputs.modules[..])
        {
            input::siblings::add(lone, &mut parts.modules, &vm, *reporter)?;
        }
        let mut conventions = inputs.conventions;
        if main.is_none() && runnable {
            if !parts.own_applications.iter().any(Application::has_callback) {
                return Err(entry::missing(parts.modules.inputs()));
            }
            if conventions.start.is_empty() {
                conventions.start.extend(parts.own_applications.iter().map(|it| it.name.clone()));
            }
        }
        reporter.stage("reach and translate", || {
            self.close(parts, main, conventions, &otp, &natives, runnable)
        })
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
        Ok(Loaded { program, name, chains: None, groups: BTreeMap::new() })
    }

    /// Compiles and reads everything with at most one start of the VM.
    fn read_parts(&self, inputs: &Inputs, vm: &Vm) -> Result<Parts> {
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
                    "erl" => add(Purpose::Module(Provenance::Dependency), Task::Compile(file)),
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

        let mut parts = Parts {
            modules: Modules::of_otp(vm.otp)?,
            own_applications: Vec::new(),
            other_applications: BTreeMap::new(),
            config: Config::default(),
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
        for file in library_beams {
            parts.modules.add_library(&file, None, Provenance::Dependency);
        }
        Ok(parts)
    }

    fn main(&self, inputs: &Inputs, modules: &Modules) -> Result<Option<FunctionName>> {
        let main = Atom::new("main");
        let conventional = inputs.conventions.main.clone().map(|module| (module, main.clone()));
        if let Some((module, function)) = self.options.main.as_ref().or(conventional.as_ref()) {
            return entry::named(modules, module, function).map(Some);
        }
        let likely = inputs.conventions.likely_main.as_ref();
        match likely.and_then(|module| entry::named(modules, module, &main).ok()) {
            None => entry::only_main(modules.inputs()),
            found => Ok(found),
        }
    }

    /// Decides what the program holds, and translates that.
    fn close(
        &self,
        mut parts: Parts,
        main: Option<FunctionName>,
        conventions: input::Conventions,
        otp: &Otp,
        natives: &Natives,
        runnable: bool,
    ) -> Result<Loaded> {
        let modules = &parts.modules;
        let inputs: Vec<_> = modules.inputs().iter().map(|beam| beam.name().clone()).collect();
        parts.own_applications.iter_mut().for_each(|own| own.complete_source(&inputs));
        let name = (conventions.name.as_deref())
            .or(main.as_ref().map(|main| main.module.as_str()))
            .or(parts.own_applications.first().map(|own| own.name.as_str()))
            .or(inputs.first().map(Atom::as_str))
            .map_or("program".into(), |name| name.replace('/', "_"));
        let mut wanted = used_applications(modules, &parts.other_applications);
        wanted.extend(conventions.start.iter().cloned());
        let (own, others) = (parts.own_applications, parts.other_applications);
        let applications = Applications::choose(own, wanted, others, self.reporter)?;

        let arguments = if conventions.arguments_are_binaries { "binaries" } else { "strings" };
        let data = [
            ("main", main.as_ref().map_or(Constant::atom("none"), function_term)),
            ("library", Constant::boolean(!runnable)),
            ("name", Constant::string(&name)),
            ("arguments", Constant::atom(arguments)),
            ("applications", applications.specifications(&BTreeSet::new())),
            ("start", terms::atom_list(&conventions.start)),
            ("config", parts.config.into_term()),
            ("priv", applications.priv_files()?),
            ("otp_release", Constant::string(&otp.release().to_string())),
            ("otp_version", Constant::string(otp.version())),
            ("erts_version", Constant::string(otp.erts_version())),
        ];
        let reached = joist_frontend::reach(&Request {
            source: modules,
            natives,
            start: FunctionName::new("joist_boot", "start", 1),
            roots: main.into_iter().collect(),
            inputs,
            keep: self.options.keep.clone(),
            applications: applications.declared(),
            data: data.into_iter().map(|(key, value)| (key.into(), value)).collect(),
        })?;
        for warning in &reached.warnings {
            self.reporter.warning(format!("{}:{}: {warning}", warning.file, warning.line));
        }

        let mut program = reached.program;
        let kept = program.modules.iter().map(|module| &module.name).collect();
        if let Constant::Map(pairs) = &program.data {
            let listed = (Constant::atom("applications"), applications.specifications(&kept));
            program.data = Constant::map(pairs.iter().cloned().chain([listed]));
        }
        let groups = kept.iter().map(|&it| (it.clone(), group(it, modules, &applications)));
        Ok(Loaded { groups: groups.collect(), program, name, chains: Some(reached.chains) })
    }
}

impl Parts {
    fn take(
        &mut self,
        purpose: Purpose,
        file: &Path,
        outcome: Result<crate::otp::Outcome>,
        vm: &Vm,
    ) -> Result<()> {
        match purpose {
            Purpose::Module(Provenance::Input) => self.modules.add_input(file, outcome?.bytes)?,
            Purpose::Module(other) => self.modules.add_library(file, Some(outcome?.bytes), other),
            Purpose::Config => self.config.add(file, &outcome?.terms(file)?, vm)?,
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

/// `--pa` takes an application's folder as well as its `ebin`.
fn library_folders(given: &[PathBuf]) -> Vec<PathBuf> {
    let ebin = |folder: &PathBuf| Some(folder.join("ebin")).filter(|ebin| ebin.is_dir());
    given.iter().map(|folder| ebin(folder).unwrap_or(folder.clone())).collect()
}

/// The applications that the inputs use without declaring them, as a script does: by calling
/// their modules, or by naming them where it loads or starts applications.
fn used_applications(
    modules: &Modules,
    available: &BTreeMap<Atom, Result<Application>>,
) -> BTreeSet<Atom> {
    let imports = modules.inputs().iter().flat_map(Beam::imports);
    let called: BTreeSet<_> = imports.map(|function| &function.module).collect();
    let starts_applications = |beam: &&Beam| {
        beam.imports().iter().any(|function| {
            let (module, name, _) = function.parts();
            module == "application"
                && ["start", "load", "ensure_"].iter().any(|it| name.starts_with(it))
        })
    };
    let starters = modules.inputs().iter().filter(starts_applications);
    let mut used: BTreeSet<_> = starters.flat_map(Beam::atoms).collect();
    used.retain(|name| available.contains_key(name));
    let is_library = |module| modules.provenance(module) != Some(&Provenance::Input);
    for application in available.values().flatten() {
        if application.atoms_at("modules").any(|it| called.contains(it) && is_library(it)) {
            used.insert(application.name.clone());
        }
    }
    used.remove(&Atom::new("erts"));
    used
}

fn function_term(function: &FunctionName) -> Constant {
    let [module, name] = [&function.module, &function.name].map(|it| Constant::Atom(it.clone()));
    Constant::tuple([module, name, Constant::Integer(function.arity.into())])
}

fn group(module: &Atom, modules: &Modules, applications: &Applications) -> String {
    let listing = applications.iter().find(|it| it.atoms_at("modules").any(|it| it == module));
    match (modules.provenance(module), listing) {
        (Some(Provenance::Otp { application }), _) => application.as_str().into(),
        (Some(Provenance::Runtime), _) => "(joist's modules)".into(),
        (_, Some(application)) => application.name.as_str().into(),
        (Some(Provenance::Input), None) => "(inputs)".into(),
        _ => "(libraries)".into(),
    }
}
