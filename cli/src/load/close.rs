//! Tells the front end what the program starts from, and what its boot module must know.

use std::collections::{BTreeMap, BTreeSet};

use joist_frontend::{Beam, Natives, Provenance, Request};
use joist_ir::{Atom, Constant, FunctionName};

use super::Loaded;
use super::applications::{Application, Applications};
use super::parts::Parts;
use crate::build::Build;
use crate::error::Result;
use crate::modules::Modules;
use crate::otp::Otp;
use crate::{input, terms};

impl Build {
    /// Decides what the program holds, and translates that.
    pub(super) fn close(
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
        let mut applications = Applications::choose(own, wanted, others, self.reporter)?;
        applications.spare_ssl(&conventions.start, self.reporter);

        let arguments = if conventions.arguments_are_binaries { "binaries" } else { "strings" };
        let data = [
            ("main", main.as_ref().map_or(Constant::atom("none"), function_term)),
            ("library", Constant::boolean(!runnable)),
            ("arguments", Constant::atom(arguments)),
            ("bare_arguments", Constant::boolean(conventions.arguments_are_bare)),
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
