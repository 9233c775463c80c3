//! What the search does only for an open program, which can load whatever it does not compile.

use joist_abi::symbol::NativeForm;
use joist_ir::ssa::{OpenWorld, called_modules};
use joist_ir::{Atom, FunctionName};

use super::facts::{Reference, Use, is_condition};
use super::library::Module;
use super::{Reason, Search, heat, policy};
use crate::{Error, Provenance};

/// What the runtime calls to have a module loaded.
const HANDLERS: [&str; 2] = ["error_handler", "joist_code"];

impl Search<'_> {
    /// As it starts, the code server spends most of its time on the names of files.
    pub(super) fn add_code_servers_loops(&mut self) -> Result<(), Error> {
        self.add_exports(&"filename".into(), Some(("join".into(), 1)), Reason::Loader)?;
        self.add_exports(&"prim_file".into(), Some(("list_dir".into(), 1)), Reason::Loader)
    }

    /// Adds the functions that loaded code may need and that no `.beam` file can supply.
    pub(super) fn add_loaders_needs(&mut self) -> Result<(), Error> {
        self.library.load(&self.request.runtime_modules)?;
        // Only a build can resolve `joist:if_reached/4`.
        let has_conditions = |module: &&Atom| {
            self.library.get(module).is_some_and(|it| it.beam.imports().iter().any(is_condition))
        };
        let mut whole: Vec<_> =
            self.request.runtime_modules.iter().filter(has_conditions).cloned().collect();
        for module in ["binary", "unicode"] {
            // The code server calls it as it starts, which no guess finds.
            self.add_exports(&module.into(), Some(("module_info".into(), 1)), Reason::Loader)?;
        }
        whole.extend(HANDLERS.map(Atom::new));
        whole.iter().try_for_each(|module| self.add_exports(module, None, Reason::Loader))?;
        let replacements =
            self.request.runtime_modules.iter().filter_map(|it| self.library.get(it));
        let unsupported = |module: &Module| {
            module.exported().filter(|name| !module.beam.is_exported(name)).collect::<Vec<_>>()
        };
        for name in replacements.flat_map(unsupported).collect::<Vec<_>>() {
            self.add(&name, Reason::Loader, None);
        }
        self.add_natives(|module| !policy::NIF_MODULES.contains(&module.as_str()))
    }

    /// Adds the natives of the carried modules that have NIFs, which loaded code may call.
    pub(super) fn add_carried_nifs(&mut self) -> Result<(), Error> {
        let called = called_modules(self.functions.iter().map(|it| &it.0)).collect();
        let modules = policy::NIF_MODULES.map(Atom::new);
        let carried = (self.request.carried)(&self.module_names(), called, &modules);
        self.add_natives(|module| carried.contains(module))
    }

    /// Gives an entry to each suspending native and each overridden function of these modules.
    fn add_natives(&mut self, is_wanted: impl Fn(&Atom) -> bool) -> Result<(), Error> {
        let natives = self.library.natives();
        let suspending = natives.names().filter(|name| natives.has(name, NativeForm::Suspending));
        let names = suspending.chain(self.library.overridden());
        let mut names: Vec<_> = names.filter(|name| is_wanted(&name.module)).cloned().collect();
        names.sort_unstable();
        self.library.load(names.iter().map(|name| &name.module))?;
        for name in names {
            if self.library.natives().contains(&name) || self.library.has_code(&name)? {
                self.add(&name, Reason::Loader, None);
            }
        }
        Ok(())
    }

    /// Whether a remote call is so unlikely that its callee need not be compiled. In a closed
    /// program it then fails by name.
    pub(super) fn is_left_to_loader(&self, reference: &Reference, from: &FunctionName) -> bool {
        let (caller, module) = (from.module.as_str(), reference.name.module.as_str());
        let is_unlikely = match self.is_open() {
            true => {
                let is_for_errors = reference.is_failing || heat::words_errors(module);
                let is_rare =
                    self.put_off.is_none() && !self.is_compiled_when_cold(&reference.name);
                let is_tool =
                    heat::is_tool_for(caller, module) && !policy::is_probe(&reference.name);
                is_for_errors || is_rare || is_tool
            }
            false => matches!((caller, module), ("erl_eval", "qlc") | ("qlc_pt", "compile")),
        };
        is_unlikely
            && caller != module
            && reference.how != Use::Lambda
            && self
                .library
                .get(&reference.name.module)
                .is_some_and(|it| it.beam.is_exported(&reference.name))
            && !self.library.natives().contains(&reference.name)
    }

    /// Whether an open program compiles the function when it is cold. That only saves the time to
    /// load it, which counts for what runs at every start.
    pub(super) fn is_compiled_when_cold(&self, name: &FunctionName) -> bool {
        let provenance = self.library.get(&name.module).map(|module| &module.location.provenance);
        matches!(provenance, None | Some(Provenance::Input | Provenance::Runtime))
            || heat::runs_at_start(name)
            || self.library.natives().contains(name)
    }

    /// `known` are the modules that the program has tables of.
    pub(super) fn open_world(&self, known: &[Atom]) -> OpenWorld {
        let mut open = OpenWorld::default();
        for module in known.iter().filter_map(|name| self.library.get(name)) {
            let is_fixed = match &module.location.provenance {
                Provenance::Otp { application } => {
                    policy::is_fixed(application.as_str(), module.beam.name().as_str())
                }
                other => *other == Provenance::Runtime,
            };
            open.fixed.extend(is_fixed.then(|| module.beam.name().clone()));
            open.atoms.extend(module.beam.atoms());
        }
        let natives = self.library.natives();
        let is_linked = |module: &Atom| {
            !policy::NIF_MODULES.contains(&module.as_str()) || known.contains(module)
        };
        for name in natives.names().filter(|name| is_linked(&name.module)) {
            let forms = NativeForm::ALL.into_iter().filter(|&form| natives.has(name, form));
            open.natives.insert(name.clone(), forms.collect());
        }
        let overridden = self.library.overridden().filter(|name| self.entries.contains(name));
        let overridden =
            overridden.filter(|name| !self.externals.get(name).is_some_and(|it| it.is_absent()));
        open.natives.extend(overridden.map(|name| (name.clone(), Vec::new())));
        open
    }
}
