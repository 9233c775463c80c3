//! Tells the front end what the program starts from, and what its boot module must know.

use std::collections::{BTreeMap, BTreeSet};

use joist_abi::profile::Profile;
use joist_frontend::{Beam, Natives, Outcome, Provenance, Reached, Request, World};
use joist_ir::ssa::Function;
use joist_ir::{Atom, Constant, FunctionName};

use super::applications::{Application, Applications, Owner};
use super::homes::Homes;
use super::parts::Parts;
use super::{Loaded, add_data};
use crate::build::Build;
use crate::error::Result;
use crate::modules::Modules;
use crate::otp::Otp;
use crate::why::Cause;
use crate::{input, terms};

impl Build {
    /// Decides what the program holds, and translates that.
    pub(super) fn reach(
        &self,
        mut parts: Parts,
        main: Option<FunctionName>,
        conventions: input::Conventions,
        (otp, natives): (&Otp, &Natives),
        runnable: bool,
        profile: Option<&Profile>,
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
        let (mut own, mut others) = (parts.own_applications, parts.other_applications);
        let release = conventions.release.as_ref();
        wanted.extend(release.iter().flat_map(|release| release.applications.iter().cloned()));
        for (name, included) in release.iter().flat_map(|release| &release.included) {
            let library = others.get_mut(name).and_then(|library| library.as_mut().ok());
            let found = own.iter_mut().find(|own| own.name == *name).or(library);
            if let Some(application) = found.filter(|it| it.owner != Owner::Otp) {
                application.set_included(included);
            }
        }
        let applications = Applications::choose(own, wanted, others, self.reporter)?;

        let arguments = if conventions.arguments_are_binaries { "binaries" } else { "strings" };
        // As in a release and under `erl -s`, the plain arguments leave out the program's name.
        let arguments_are_bare = conventions.arguments_are_bare
            || main.as_ref().map_or(runnable, |main| main.arity == 0);
        // Only settings that a tool has worked out can be set again over those of `--config`.
        let added_config = match conventions.settings.is_some() || release.is_some() {
            true => parts.added_config.into_term(),
            false => Constant::Nil,
        };
        let data = [
            ("main", main.as_ref().map_or(Constant::atom("none"), function_term)),
            ("library", Constant::boolean(!runnable)),
            ("arguments", Constant::atom(arguments)),
            ("bare_arguments", Constant::boolean(arguments_are_bare)),
            ("applications", applications.specifications(&BTreeSet::new())),
            ("start", terms::atom_list(&conventions.start)),
            ("config", parts.config.into_term()),
            ("added_config", added_config),
            ("presets_config", Constant::boolean(conventions.presets_config)),
            ("otp_release", Constant::string(&otp.release().to_string())),
            ("otp_version", Constant::string(otp.version())),
            ("erts_version", Constant::string(otp.erts_version())),
        ];
        let mut data: Vec<_> = data.into_iter().map(|(key, value)| (key.into(), value)).collect();
        let prelude = conventions.prelude.clone().map(Constant::ExternalFun);
        data.extend(prelude.map(|prelude| ("prelude".into(), prelude)));
        let described = release.map(|release| self.describe(release));
        if release.is_some() {
            data.push(("launcher".into(), external("joist_release", "launch", 2)));
            // An open program loads what the boot steps call, which runs only once.
            let commands = external("joist_commands", "run", 4);
            let searched = described.clone().filter(|_| self.options.closed);
            data.push(("release".into(), searched.unwrap_or(commands)));
        }
        let is_service = (runnable && main.is_none()) || release.is_some();
        let starter = FunctionName::new("application", "ensure_all_started", 2);
        let opened = modules.opened();
        let request = Request {
            world: World::Closed,
            source: modules,
            natives,
            start: FunctionName::new("joist_boot", "start", 1),
            roots: main.into_iter().chain(conventions.start.first().map(|_| starter)).collect(),
            inputs,
            keep: self.options.keep.clone(),
            profile,
            application_callbacks: applications.library_callbacks(modules),
            loaded: Vec::new(),
            runtime_modules: Vec::new(),
            applications: applications.declared(),
            carried: &|known, called, among| {
                let homes = Homes::new(&opened, &applications);
                let carried = homes.carried(known, called, &applications);
                among.iter().filter(|module| homes.is_in(module, &carried)).cloned().collect()
            },
            data,
        };
        let (reached, cause) = self.reporter.stage("reach and translate", || {
            self.search(request, &opened, is_service.then_some(&applications))
        })?;
        for warning in &reached.warnings {
            self.reporter.warning(format!("{}:{}: {warning}", warning.file, warning.line));
        }

        let mut program = reached.program;
        let modules = if program.open.is_some() { &opened } else { modules };
        // The list is too much for a program that cannot ask for it.
        let asks =
            |function: &Function| function.constants().any(|it| *it == Constant::atom("snifs"));
        if program.open.is_some() || program.functions.iter().any(asks) {
            add_data(&mut program, [("natives", Constant::proper_list(parts.builtins))]);
        }
        if let Some(described) = described {
            add_data(&mut program, [("release", described)]);
        }
        let names = program.modules.iter().map(|module| &module.name);
        let groups = names.map(|it| (it.clone(), group(it, modules, &applications))).collect();
        self.reporter.stage("carry", || {
            self.carry(&mut program, modules, &applications, otp, &conventions)
        })?;
        program.leave_to_loader(&reached.unused);
        Ok(Loaded { groups, program, name, reasons: Some((reached.chains, cause)) })
    }

    /// As a `joist_release:release()`.
    fn describe(&self, release: &input::Release) -> Constant {
        let commands = ("commands", external("joist_commands", "run", 4));
        let keys = release.data.iter().cloned().chain((!self.options.closed).then_some(commands));
        Constant::map(keys.map(|(key, value)| (Constant::atom(key), value)))
    }

    /// Searches the program as a closed one, and again as an open one if it turns out to be that.
    /// `service` has the applications of a service.
    fn search<'a>(
        &self,
        request: Request<'a>,
        opened: &'a Modules,
        service: Option<&Applications>,
    ) -> Result<(Reached, Cause)> {
        let (world, mut cause) = match (self.options.closed, service) {
            (true, _) => (World::Closed, Cause::Forced),
            (false, Some(_)) => (World::Open, Cause::Service),
            (false, None) if request.keep.iter().any(|it| it.module.as_str() == "net_kernel") => {
                (World::Open, Cause::KeepsNetKernel)
            }
            (false, None) => (World::Undecided, Cause::NothingOpensIt),
        };
        let open = Request {
            world: World::Open,
            source: opened,
            runtime_modules: opened.named(|provenance| *provenance == Provenance::Runtime),
            // As in a release, a service's own modules and its libraries' are all there at once.
            loaded: service.map_or(Vec::new(), |it| it.modules_outside_otp(opened)),
            ..request.clone()
        };
        let mut request = &Request { world, ..request };
        loop {
            match joist_frontend::reach(if request.world == World::Open { &open } else { request })?
            {
                Outcome::Reached(reached) => return Ok((*reached, cause)),
                Outcome::Opened(chain, opening) => {
                    (request, cause) = (&open, Cause::Code(chain, opening))
                }
            }
        }
    }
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

fn external(module: &str, name: &str, arity: u8) -> Constant {
    Constant::ExternalFun(FunctionName::new(module, name, arity))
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
