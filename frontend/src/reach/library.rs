//! The modules that have been read, and what stands behind each function's name.

use joist_abi::symbol::NativeForm;
use joist_ir::ssa::{Callee, ExternalKind, Function};
use joist_ir::{Atom, FunctionName, verify};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assemble::for_each_call;
use super::policy;
use crate::beam::FunctionCode;
use crate::translate::{is_stub, native_wrapper, translate};
use crate::{Beam, BeamError, Error, Location, ModuleSource, Natives, Provenance};

/// What goes before the name of an overridden function to name its own code.
const ORIGINAL: &str = "-original-";

pub(super) struct Module {
    pub beam: Beam,
    pub location: Location,
    /// The file's exports, in order. Those of `erlang` include natives that an older release has no
    /// stub for, and those of a replacement all of the original's.
    pub exports: Vec<(Atom, u8)>,
}

/// How much is known of the ways in which a module calls and is called.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// joist's own modules, and those of erts, kernel and stdlib.
    Core,
    /// Another application of OTP, or a library of the user's.
    Extension,
    Input,
}

pub(super) enum Definition {
    Code(Function),
    External(ExternalKind),
}

pub(super) struct Library<'a> {
    source: &'a dyn ModuleSource,
    /// Without those that are overridden.
    natives: Natives,
    /// For each overridden function, the one that takes its place.
    overrides: FxHashMap<FunctionName, FunctionName>,
    /// `None` once a module is known not to exist.
    modules: FxHashMap<Atom, Option<Module>>,
}

impl Module {
    /// Names the file in what is wrong with it.
    pub fn blame(&self, problem: BeamError) -> Error {
        Error::Beam { file: self.location.file.clone(), problem }
    }

    /// Whether it came from the user, as an input or as a dependency.
    pub fn is_users(&self) -> bool {
        matches!(self.location.provenance, Provenance::Input | Provenance::Dependency)
    }

    pub fn role(&self) -> Role {
        match &self.location.provenance {
            Provenance::Input => Role::Input,
            Provenance::Runtime => Role::Core,
            Provenance::Otp { application }
                if policy::CORE_APPLICATIONS.contains(&application.as_str()) =>
            {
                Role::Core
            }
            Provenance::Otp { .. } | Provenance::Dependency => Role::Extension,
        }
    }

    pub fn application(&self) -> Option<&Atom> {
        match &self.location.provenance {
            Provenance::Otp { application } => Some(application),
            _ => None,
        }
    }

    pub fn exported(&self) -> impl Iterator<Item = FunctionName> {
        self.exports.iter().map(|export| self.name_of(export))
    }

    fn is_exported(&self, name: &FunctionName) -> bool {
        self.exports.binary_search(&(name.name.clone(), name.arity)).is_ok()
    }

    /// The exports as `module_info` lists them.
    pub fn listed_exports(&self) -> Vec<(Atom, u8)> {
        let is_added = |export: &&(Atom, u8)| self.beam.exports().binary_search(export).is_err();
        let added = self.exports.iter().filter(is_added);
        self.beam.listed_exports().iter().chain(added).cloned().collect()
    }

    pub fn exported_as(&self, name: &Atom) -> impl Iterator<Item = FunctionName> + Clone {
        let start = self.exports.partition_point(|export| export.0 < *name);
        let exports = self.exports[start..].iter().take_while(move |export| export.0 == *name);
        exports.map(|export| self.name_of(export))
    }

    fn name_of(&self, (name, arity): &(Atom, u8)) -> FunctionName {
        FunctionName::new(self.beam.name().clone(), name.clone(), *arity)
    }

    fn code(&self, name: &FunctionName) -> Result<Option<&FunctionCode>, Error> {
        Ok(self.beam.functions().map_err(|problem| self.blame(problem))?.named(name))
    }

    pub fn on_load(&self) -> Result<Option<&FunctionName>, Error> {
        self.beam.on_load().map_err(|problem| self.blame(problem))
    }
}

impl<'a> Library<'a> {
    pub fn natives(&self) -> &Natives {
        &self.natives
    }

    pub fn new(source: &'a dyn ModuleSource, natives: &Natives) -> Result<Self, Error> {
        let (overrides, modules) = Default::default();
        let mut library = Self { source, natives: natives.clone(), overrides, modules };
        let holders = policy::OVERRIDES.map(Atom::new);
        library.load(&holders)?;
        let holders = holders.iter().filter_map(|holder| library.get(holder));
        let replacements: Vec<_> = holders.flat_map(Module::exported).collect();
        for replacement in replacements {
            if let Some((module, name)) = replacement.name.as_str().split_once(':') {
                let replaced = FunctionName::new(module, name, replacement.arity);
                library.natives.remove(&replaced);
                library.overrides.insert(replaced, replacement);
            }
        }
        Ok(library)
    }

    /// The functions that have another in their place, whether or not this release has them.
    pub fn overridden(&self) -> impl Iterator<Item = &FunctionName> {
        self.overrides.keys()
    }

    /// Whether a loaded module has code for the function.
    pub fn has_code(&self, name: &FunctionName) -> Result<bool, Error> {
        self.get(&name.module).map_or(Ok(false), |module| Ok(module.code(name)?.is_some()))
    }

    /// Whether the function is a NIF of a loaded module that loads no library for it.
    pub fn is_nif(&self, name: &FunctionName) -> bool {
        let module = self.get(&name.module).filter(|it| it.beam.nif_version().is_none());
        module.and_then(|it| it.code(name).ok()?).is_some_and(|code| code.is_nif)
    }

    pub fn locate(&self, module: &Atom) -> Option<Location> {
        self.source.locate(module)
    }

    /// A module that has been loaded, if it exists.
    pub fn get(&self, module: &Atom) -> Option<&Module> {
        self.modules.get(module)?.as_ref()
    }

    pub fn load<'n>(&mut self, modules: impl IntoIterator<Item = &'n Atom>) -> Result<(), Error> {
        let mut seen = FxHashSet::default();
        let is_new = |module: &&'n Atom| !self.modules.contains_key(module) && seen.insert(*module);
        let wanted: Vec<_> = modules.into_iter().filter(is_new).collect();
        let loaded: Vec<_> = wanted.par_iter().map(|module| self.read(module)).collect();
        for (name, module) in wanted.into_iter().zip(loaded) {
            self.modules.insert(name.clone(), module?);
        }
        Ok(())
    }

    fn read(&self, name: &Atom) -> Result<Option<Module>, Error> {
        let Some(location) = self.source.locate(name) else { return Ok(None) };
        let file = || location.file.clone();
        let bytes = self.source.read(name).map_err(|cause| Error::Read { file: file(), cause })?;
        let mut beam =
            Beam::parse(bytes).map_err(|problem| Error::Beam { file: file(), problem })?;
        if beam.name() != name {
            let (expected, found) = (name.clone(), beam.name().clone());
            return Err(Error::WrongModule { file: file(), expected, found });
        }
        // Natives stand in for the NIFs of OTP's own modules.
        if matches!(location.provenance, Provenance::Input | Provenance::Dependency) {
            beam.allow_nifs(0);
        }
        let mut exports = beam.exports().to_vec();
        if name.as_str() == "erlang" {
            let natives = self.natives.names().filter(|native| native.module == *name);
            exports.extend(natives.map(|native| (native.name.clone(), native.arity)));
        }
        exports.extend(self.source.replaced_exports(name));
        exports.sort_unstable();
        exports.dedup();
        Ok(Some(Module { beam, location, exports }))
    }

    /// Whether a loaded module keeps this function, or its name, to itself.
    pub fn is_private(&self, name: &FunctionName) -> bool {
        let is_hidden = |module: &Module| !module.is_exported(name);
        self.get(&name.module).is_some_and(is_hidden) && !self.natives.contains(name)
    }

    /// The function's module must have been loaded.
    pub fn define(&self, name: &FunctionName) -> Result<Definition, Error> {
        let external = |kind| Ok(Definition::External(kind));
        if self.natives.has(name, NativeForm::Suspending) {
            return external(ExternalKind::Suspending);
        }
        if let Some(wrapper) = native_wrapper(name, &self.natives) {
            return Ok(Definition::Code(wrapper));
        }
        let Some(module) = self.get(&name.module) else { return external(ExternalKind::Undefined) };
        if let Some(overridden) = name.name.as_str().strip_prefix(ORIGINAL) {
            let overridden = FunctionName { name: overridden.into(), ..name.clone() };
            let code = module.code(&overridden)?.expect("only a function with code is overridden");
            let original = self.translate(module, code)?;
            if is_stub(&original) {
                return external(ExternalKind::Unsupported);
            }
            return Ok(Definition::Code(Function { name: name.clone(), ..original }));
        }
        let Some(code) = module.code(name)? else {
            let is_left_out = !module.is_users() && module.is_exported(name);
            return external(if is_left_out {
                ExternalKind::Unsupported
            } else {
                ExternalKind::Undefined
            });
        };
        let function = match self.overriding(name)? {
            Some(mut function) => {
                function.lambda = module.beam.lambda(code).map_err(|it| module.blame(it))?.cloned();
                function
            }
            None if is_known_unsupported(module, code)? => {
                return external(ExternalKind::Unsupported);
            }
            None => self.translate(module, code)?,
        };
        if !module.is_users() && is_stub(&function) {
            return external(ExternalKind::Unsupported);
        }
        Ok(Definition::Code(function))
    }

    fn translate(&self, module: &Module, code: &FunctionCode) -> Result<Function, Error> {
        let function = translate(&module.beam, code, &self.natives);
        let function = function.map_err(|problem| module.blame(problem))?;
        if module.is_users() {
            let damaged = |fault| module.blame(BeamError::Damaged(format!("{fault}")));
            verify::function(&function).map_err(damaged)?;
        }
        Ok(function)
    }

    /// The code that takes a function's place, under that function's name. Where it calls that
    /// function, it means the original.
    fn overriding(&self, name: &FunctionName) -> Result<Option<Function>, Error> {
        let Some(replacement) = self.overrides.get(name) else { return Ok(None) };
        let Some(holder) = self.get(&replacement.module) else { return Ok(None) };
        let Some(code) = holder.code(replacement)? else { return Ok(None) };
        let mut function = self.translate(holder, code)?;
        function.name = name.clone();
        function.sites.values_mut().for_each(|site| site.function = name.clone());
        for_each_call(&mut function, |callee, _| match callee {
            Callee::Function(called) if called == name => {
                called.name = Atom::new(&format!("{ORIGINAL}{}", name.name.as_str()));
            }
            _ => {}
        });
        Ok(Some(function))
    }
}

fn is_known_unsupported(module: &Module, code: &FunctionCode) -> Result<bool, Error> {
    Ok(module.application().is_some() && code.is_nif && module.on_load()?.is_some())
}
