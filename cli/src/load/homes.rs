//! Which application each module belongs to, and which applications an open program carries.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use joist_frontend::{Beam, ModuleSource, Provenance};
use joist_ir::Atom;
use rayon::prelude::*;

use super::applications::{Application, Applications, Owner};
use crate::files;
use crate::input::ELIXIR_APPLICATIONS;
use crate::modules::Modules;

/// Whether it is part of Erlang or of Elixir themselves. These name other applications, and read
/// the chunks of files, only for their shells and to word warnings and errors.
pub(super) fn is_language(application: &Application) -> bool {
    matches!(
        application.name.as_str(),
        "erts" | "kernel" | "stdlib" | "compiler" | "sasl" | "elixir" | "iex" | "logger"
    )
}

/// Whether an application is carried because another, which is, has a call to it.
fn is_brought_by(caller: &Application, called: &Application) -> bool {
    match called.name.as_str() {
        // It cannot run without its NIFs.
        "wx" => false,
        // OTP's applications use it only in a program that has set it up.
        "mnesia" => caller.owner != Owner::Otp,
        _ => true,
    }
}

pub(super) struct Homes<'a> {
    pub modules: &'a Modules,
    by_name: BTreeMap<&'a Atom, &'a Application>,
    by_module: BTreeMap<&'a Atom, &'a Application>,
    by_folder: BTreeMap<&'a Path, &'a Application>,
}

impl<'a> Homes<'a> {
    pub fn new(modules: &'a Modules, applications: &'a Applications) -> Self {
        // Of two that claim a module, the later wins.
        let all = || applications.spare.iter().chain(applications.iter());
        let own = || all().filter(|application| application.owner != Owner::Otp);
        let listed = |it: &'a Application| it.atoms_at("modules").map(move |module| (module, it));
        Self {
            modules,
            by_name: all().map(|it| (&it.name, it)).collect(),
            by_module: own().flat_map(listed).collect(),
            by_folder: own().map(|it| (files::folder_of(&it.file), it)).collect(),
        }
    }

    pub fn of(&self, module: &Atom) -> Option<&'a Application> {
        let erts = Atom::new("erts");
        let is_joists = self.modules.provenance(module) == Some(&Provenance::Runtime);
        match self.modules.otp_application(module).or(is_joists.then_some(&erts)) {
            Some(application) => self.by_name.get(application),
            None => (self.by_module.get(module))
                .or_else(|| self.by_folder.get(files::folder_of(self.modules.file(module)?))),
        }
        .copied()
    }

    /// The applications that are declared, all of the user's libraries, those that the program
    /// knows or calls a module of, and those that any of these may call.
    pub fn carried(
        &self,
        known: &[Atom],
        mut called: BTreeSet<&Atom>,
        applications: &'a Applications,
    ) -> Vec<&'a Application> {
        // It is large, and OTP's core calls it only for options that few programs use. Any other
        // caller brings it below.
        called.remove(&Atom::new("crypto"));
        let libraries = applications.spare.iter().filter(|spare| {
            spare.owner != Owner::Otp && !ELIXIR_APPLICATIONS.contains(&spare.name.as_str())
        });
        let mut pending: Vec<_> = applications.iter().chain(libraries).collect();
        pending.extend(called.into_iter().chain(known).filter_map(|module| self.of(module)));

        let mut carried = BTreeMap::new();
        while let Some(application) = pending.pop() {
            if carried.insert(&application.name, application).is_none() && !is_language(application)
            {
                let homes = self.called_by(application).into_iter().filter_map(|it| self.of(&it));
                pending.extend(homes.filter(|home| is_brought_by(application, home)));
            }
        }
        carried.into_values().collect()
    }

    /// Whether the module belongs to one of these applications.
    pub fn is_in(&self, module: &Atom, applications: &[&Application]) -> bool {
        self.of(module).is_some_and(|home| applications.iter().any(|it| it.name == home.name))
    }

    /// The modules that any of the application's code calls by name.
    fn called_by(&self, application: &Application) -> BTreeSet<Atom> {
        let imports = |module: &&Atom| {
            let beam = Beam::parse(self.modules.read(module).ok()?).ok()?;
            Some(beam.imports().iter().map(|it| it.module.clone()).collect::<BTreeSet<_>>())
        };
        let modules: Vec<_> = application.atoms_at("modules").collect();
        modules.par_iter().filter_map(imports).flatten().collect()
    }
}
