//! Links a parsed program: adds the natives that it names, and infers its modules and its start.

use joist_abi::symbol::NativeForm;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ParseError;
use super::program::{Declarations, HasNative, Location};
use crate::ssa::{
    External, ExternalKind, Function, Instruction, Module, Operation, Origin, Program, SiteData,
    Terminator,
};
use crate::verify::{self, Reference, external_funs, references};
use crate::{Constant, FunctionName};

impl<'s> Declarations<'s> {
    /// Errors that belong to no declaration are put at `first`.
    pub fn link(
        mut self,
        first: Location<'s>,
        has_native: HasNative<'_>,
    ) -> Result<Program, ParseError> {
        let (start, start_location) = match self.start.clone() {
            Some((start, location)) => (start, location),
            None => (self.only_main().map_err(|message| first.error(message))?, first),
        };
        let declared = self.functions.len();
        for name in self.natives_named(has_native)? {
            if has_native(&name, NativeForm::Suspending) {
                let external = External { name, kind: ExternalKind::Suspending };
                self.externals.push((external, first));
            } else {
                self.functions.push(leaf_wrapper(name));
            }
        }
        let program = Program {
            modules: self.modules(declared),
            functions: self.functions,
            externals: self.externals.into_iter().map(|external| external.0).collect(),
            ..Program::new(start, self.data.map_or(Constant::map([]), |data| data.0))
        };
        let Err(error) = verify::program(&program) else { return Ok(program) };
        let mut functions = program.functions.iter().zip(&self.names);
        if let Some((_, (names, location))) =
            functions.find(|it| it.0.name.to_string() == error.subject)
        {
            return Err(names.locate_error(error.place, &error.problem).in_file(location.file));
        }
        let module = self.modules.iter().rfind(|it| it.0.module.name.to_string() == error.subject);
        Err(module.map_or(start_location, |module| module.1).error(error.problem))
    }

    fn only_main(&self) -> Result<FunctionName, &'static str> {
        let names = self.functions.iter().map(|function| &function.name);
        let mains: Vec<_> = names.filter(|name| matches!(name.parts(), (_, "main", 1))).collect();
        match mains[..] {
            [main] => Ok(main.clone()),
            [] => Err("there is no main/1; define one, or state `start MODULE:FUNCTION/1`"),
            _ => Err("there are several main/1; choose one with `start MODULE:main/1`"),
        }
    }

    /// The natives that need an entry and have no declaration. Checks the others that are named.
    fn natives_named(&self, has_native: HasNative<'_>) -> Result<Vec<FunctionName>, ParseError> {
        let mut known = FxHashSet::default();
        let functions =
            self.functions.iter().zip(&self.names).map(|(it, names)| (&it.name, names.1));
        for (name, location) in functions.chain(self.externals.iter().map(|it| (&it.0.name, it.1)))
        {
            if !known.insert(name) {
                return Err(location.error(format!("{name} is defined twice")));
            }
        }
        for (External { name, kind }, location) in &self.externals {
            if *kind == ExternalKind::Suspending && !has_native(name, NativeForm::Suspending) {
                return Err(location.error(missing(name, NativeForm::Suspending)));
            }
        }
        let mut named = Vec::new();
        for (function, (names, location)) in self.functions.iter().zip(&self.names) {
            let mut outcome = Ok(());
            references(function, &mut |place, name, reference| match reference {
                Reference::Entry => named.push(name),
                Reference::Native(form) if outcome.is_ok() && !has_native(name, form) => {
                    outcome = Err(names.locate_error(Some(place), &missing(name, form)));
                }
                _ => {}
            });
            outcome.map_err(|error| error.in_file(location.file))?;
        }
        let infos = self.modules.iter().map(|declared| &declared.0.module.info);
        for constant in infos.chain(self.data.as_ref().map(|data| &data.0)) {
            external_funs(constant, &mut |name| named.push(name));
        }
        let callable = [NativeForm::Leaf, NativeForm::Suspending];
        named.retain(|name| known.insert(name) && callable.iter().any(|&it| has_native(name, it)));
        Ok(named.into_iter().cloned().collect())
    }

    /// The declared modules, and one for each other module that has a function or a native. The
    /// first `declared` functions are the files' own.
    fn modules(&self, declared: usize) -> Vec<Module> {
        let mut modules: Vec<_> = self.modules.iter().map(|it| it.0.module.clone()).collect();
        let mut places: FxHashMap<_, _> = (self.modules.iter().enumerate())
            .map(|(place, (it, _))| (&it.module.name, (!it.lists_exports).then_some(place)))
            .collect();
        let functions = self.functions.iter().enumerate().map(|(index, function)| {
            let origin = if index < declared { Origin::Input } else { Origin::Library };
            (&function.name, origin, function.lambda.is_none())
        });
        let natives = self.externals.iter().filter(|it| it.0.kind == ExternalKind::Suspending);
        let natives = natives.map(|(external, _)| (&external.name, Origin::Library, true));
        for (function, origin, exported) in functions.chain(natives) {
            let place = *places.entry(&function.module).or_insert_with(|| {
                let name = function.module.clone();
                modules.push(Module::new(name, origin, Vec::new()));
                Some(modules.len() - 1)
            });
            if let Some(place) = place.filter(|_| exported) {
                modules[place].exports.push((function.name.clone(), function.arity));
            }
        }
        modules
    }
}

fn missing(name: &FunctionName, form: NativeForm) -> String {
    match form {
        NativeForm::Leaf => format!("the runtime has no leaf native {name}; try `call`"),
        NativeForm::Suspending => format!("the runtime has no suspending native {name}"),
        NativeForm::Attempt => format!("the runtime has no attempt form of {name}; try `call`"),
    }
}

/// The function that gives a leaf native its entry.
fn leaf_wrapper(name: FunctionName) -> Function {
    let mut function = Function::new(name.clone());
    let site = SiteData { function: name.clone(), file: "".into(), line: 0, caller: None };
    let operation = Operation::Native(name);
    let instruction = Instruction {
        result: function.add_variable(operation.result_representation()),
        operation,
        operands: function.parameters().to_vec(),
        site: Some(function.sites.push(site)),
    };
    let block = &mut function.blocks[Function::ENTRY];
    block.terminator = Terminator::Return(instruction.result);
    block.instructions.push(instruction);
    function
}
