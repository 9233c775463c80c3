//! Finds the functions that a program can run, and translates them as it goes.
//!
//! The search follows calls and funs in waves, each translated in parallel. When none are left it
//! asks [`guess`] what dynamic calls add, and ends once that is nothing.

mod assemble;
mod chains;
mod facts;
mod guess;
mod library;
mod policy;
mod warning;

use joist_ir::ssa::{ExternalKind, Function, Program};
use joist_ir::{Atom, Constant, FunctionName};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use chains::{Chains, Link, Reason};
use facts::{Facts, Pattern, Reference, Use};
use guess::{Guesser, Source};
use library::{Definition, Library, Module, Role};
pub use warning::{Warning, WarningKind};

use crate::{Error, Keep, Request};

pub struct Reached {
    pub program: Program,
    /// In the order of their files and lines.
    pub warnings: Vec<Warning>,
    pub chains: Chains,
}

/// The closed program that the request's roots lead to. The same request gives the same program.
pub fn reach(request: &Request) -> Result<Reached, Error> {
    let mut search = Search {
        library: Library::new(request.source, request.natives)?,
        guesser: Guesser::new(&request.applications),
        chains: Chains::default(),
        entries: FxHashSet::default(),
        wave: Vec::new(),
        functions: Vec::new(),
        externals: FxHashMap::default(),
        absent: FxHashMap::default(),
        conditions: Vec::new(),
        prepared: FxHashSet::default(),
        on_load: Vec::new(),
    };
    search.add_roots(request)?;
    loop {
        while !search.wave.is_empty() {
            search.follow_wave()?;
        }
        search.add_indirect()?;
        if search.wave.is_empty() {
            return search.assemble(request);
        }
    }
}

struct Search<'a> {
    library: Library<'a>,
    guesser: Guesser,
    chains: Chains,
    /// The functions that have an entry, or will once the wave is done.
    entries: FxHashSet<FunctionName>,
    wave: Vec<FunctionName>,
    functions: Vec<(Function, Facts)>,
    externals: FxHashMap<FunctionName, ExternalKind>,
    /// What is named but not followed, for being private or cut off.
    absent: FxHashMap<FunctionName, ExternalKind>,
    /// What is waited for, the function that it brings, and that function's caller. Most come from
    /// `joist:if_reached/4`.
    conditions: Vec<(Pattern, FunctionName, FunctionName)>,
    /// The modules whose records and `on_load` function have been seen to.
    prepared: FxHashSet<Atom>,
    on_load: Vec<FunctionName>,
}

impl Search<'_> {
    fn add(&mut self, name: &FunctionName, reason: Reason, from: Option<&FunctionName>) {
        if !self.entries.contains(name) {
            self.entries.insert(name.clone());
            self.chains.add(name, reason, from);
            self.wave.push(name.clone());
        }
    }

    fn add_roots(&mut self, request: &Request) -> Result<(), Error> {
        for root in request.roots.iter().chain([&request.start]) {
            self.add_exports(&root.module, Some((root.name.clone(), root.arity)), Reason::Root)?;
        }
        self.library.load(&request.inputs)?;
        for input in &request.inputs {
            self.add_exports(input, None, Reason::InputExport)?;
        }
        for Keep { module, function } in &request.keep {
            self.add_exports(module, function.clone(), Reason::Keep)?;
        }
        request.data.iter().try_for_each(|(_, value)| self.add_data(value))
    }

    /// One export of a module, or all of them.
    fn add_exports(
        &mut self,
        module: &Atom,
        only: Option<(Atom, u8)>,
        reason: Reason,
    ) -> Result<(), Error> {
        self.library.load([module])?;
        let found = self.library.get(module).ok_or_else(|| Error::MissingModule(module.clone()))?;
        let exports: Vec<_> = match only {
            None => found.exported().collect(),
            Some((name, arity)) => match FunctionName::new(module.clone(), name, arity) {
                name if self.library.is_private(&name) => return Err(Error::MissingFunction(name)),
                name => vec![name],
            },
        };
        if let Some(application) = found.application() {
            self.guesser.widen_scope(application);
        }
        exports.iter().for_each(|export| self.add(export, reason, None));
        Ok(())
    }

    fn add_data(&mut self, data: &Constant) -> Result<(), Error> {
        let facts = Facts::of_constant(data);
        self.library.load(facts.references.iter().map(|reference| &reference.name.module))?;
        self.learn(&facts, None);
        Ok(())
    }

    fn follow_wave(&mut self) -> Result<(), Error> {
        let wave = std::mem::take(&mut self.wave);
        let defined = wave.par_iter().map(|name| {
            let definition = self.library.define(name)?;
            let facts = match &definition {
                Definition::Code(function) => Facts::of_function(function),
                Definition::External(_) => Facts::default(),
            };
            Ok((definition, facts))
        });
        // Of several errors, the first in the wave is reported, whichever thread met it first.
        let defined: Vec<Result<_, Error>> = defined.collect();
        let defined = defined.into_iter().collect::<Result<Vec<_>, _>>()?;
        let references = defined.iter().flat_map(|(_, facts)| &facts.references);
        self.library.load(references.map(|reference| &reference.name.module))?;
        for (name, (definition, facts)) in wave.into_iter().zip(defined) {
            self.learn(&facts, Some(&name));
            match definition {
                Definition::Code(function) => {
                    if self.is_input(&name.module) {
                        self.guesser.learn_input_names(&function);
                    }
                    self.functions.push((function, facts));
                }
                Definition::External(kind) => _ = self.externals.insert(name, kind),
            }
        }
        Ok(())
    }

    fn role(&self, module: &Atom) -> Role {
        self.library.get(module).map_or(Role::Core, Module::role)
    }

    fn is_input(&self, module: &Atom) -> bool {
        self.role(module) == Role::Input
    }

    /// Takes in the facts of a function, or of the program's data.
    fn learn(&mut self, facts: &Facts, from: Option<&FunctionName>) {
        let is_users =
            from.is_none_or(|from| self.library.get(&from.module).is_some_and(Module::is_users));
        for reference in &facts.references {
            let target = is_users.then(|| self.library.get(&reference.name.module)).flatten();
            if let Some(application) = target.and_then(Module::application) {
                self.guesser.widen_scope(application);
            }
            self.follow(reference, from);
        }
        let role = from.map_or(Role::Input, |from| self.role(&from.module));
        let source = Source { function: from.cloned(), role };
        self.guesser.learn(facts, &source);
        let Some(from) = from else { return };
        for condition in &facts.conditions {
            self.conditions.push((
                condition.wanted.clone(),
                condition.lambda.clone(),
                from.clone(),
            ));
        }
        if policy::approves_calls(from) {
            self.add_approved(&from.module, &source);
        }
    }

    fn follow(&mut self, Reference { name, how, .. }: &Reference, from: Option<&FunctionName>) {
        let reason = match (how, from) {
            (_, None) => Reason::Data,
            (Use::Call | Use::Native, _) => Reason::Called,
            (Use::Lambda | Use::ExternalFun, _) => Reason::Fun,
        };
        if *how == Use::Native {
            self.chains.add(name, reason, from);
        } else if self.is_refused(name, from)
            || from.is_some_and(|from| policy::is_dispensable(from, name))
        {
            self.absent.insert(name.clone(), ExternalKind::Undefined);
        } else if from.is_some_and(|from| policy::is_cut(from, name)) {
            self.absent.insert(name.clone(), ExternalKind::Pruned);
        } else if let Some((module, from)) = policy::explained_module(name).zip(from) {
            self.absent.insert(name.clone(), ExternalKind::Pruned);
            let wanted = Pattern { module: Some(module.into()), name: None, arity: None };
            self.conditions.push((wanted, name.clone(), from.clone()));
        } else {
            self.add(name, reason, from);
        }
    }

    /// Whether a use goes through the exports and does not find the function there.
    fn is_refused(&self, name: &FunctionName, from: Option<&FunctionName>) -> bool {
        let is_inside = from.is_some_and(|from| from.module == name.module)
            || name.module.as_str() == policy::OVERRIDES;
        !is_inside && self.library.is_private(name)
    }

    /// Any two atoms of the module may be the names of a function that is then applied.
    fn add_approved(&mut self, approver: &Atom, source: &Source) {
        let atoms = self.library.get(approver).map(|it| it.beam.atoms()).unwrap_or_default();
        for module in atoms.iter().filter(|atom| self.library.locate(atom).is_some()) {
            for name in &atoms {
                let (module, name) = (Some(module.clone()), Some(name.clone()));
                self.guesser.add_pattern(&Pattern { module, name, arity: None }, source);
            }
        }
    }

    /// Adds what no reached function names outright.
    fn add_indirect(&mut self) -> Result<(), Error> {
        let entries = &self.entries;
        for guess in self.guesser.guess(&mut self.library, |name| !entries.contains(name))? {
            self.add(&guess.function, guess.reason, guess.from.as_ref());
        }
        for (wanted, function, caller) in std::mem::take(&mut self.conditions) {
            if self.has_reached(&wanted) {
                self.add(&function, Reason::Service, Some(&caller));
            } else {
                self.conditions.push((wanted, function, caller));
            }
        }
        for module in self.module_names() {
            self.prepare(&module)?;
        }
        Ok(())
    }

    fn has_reached(&self, wanted: &Pattern) -> bool {
        let Some(module) = &wanted.module else { return false };
        let Some(name) = &wanted.name else { return self.chains.has_module(module) };
        let mut arities = wanted.arity.map_or(0..=u8::MAX, |arity| arity..=arity);
        let function = |arity| FunctionName::new(module.clone(), name.clone(), arity);
        arities.any(|arity| self.chains.has_function(&function(arity)))
    }

    /// The modules that the program will know of, in the order of their names.
    fn module_names(&self) -> Vec<Atom> {
        let names = self.chains.modules().chain(self.guesser.known_modules());
        let mut names: Vec<_> = names.cloned().collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Adds what a user's module needs merely for being in the program.
    fn prepare(&mut self, name: &Atom) -> Result<(), Error> {
        if !self.prepared.insert(name.clone()) {
            return Ok(());
        }
        self.library.load([name])?;
        let Some(module) = self.library.get(name).filter(|it| it.is_users()) else { return Ok(()) };
        let records = module.beam.records().map_err(|problem| module.blame(problem))?;
        let records: Vec<_> = records.iter().map(|record| record.to_constant()).collect();
        if let Some(function) = module.on_load()?.cloned() {
            self.add(&function, Reason::OnLoad, None);
            self.on_load.push(function);
        }
        records.iter().try_for_each(|record| self.add_data(record))
    }
}
