//! Finds the functions that a program can run, and translates them as it goes.
//!
//! The search follows calls and funs in waves, each translated in parallel. When none are left it
//! asks [`guess`] what dynamic calls add, and ends once that is nothing. It does so twice: first
//! for what is hot, putting off the calls that [`heat`] takes for cold, and then for the rest.

mod assemble;
mod chains;
mod facts;
mod guess;
mod heat;
mod library;
mod open_world;
mod opening;
mod policy;
mod private;
mod warning;

use std::collections::BTreeSet;

use joist_ir::ssa::{ExternalKind, Function, Program};
use joist_ir::{Atom, Constant, FunctionName};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use chains::{Chains, Link, Reason};
use facts::{Facts, Pattern, Reference, Use};
use guess::{Guess, Guesser, Source};
use library::{Definition, Library, Module, Role};
pub use opening::Opening;
pub use warning::{Warning, WarningKind};

use crate::{Error, Keep, Request, World};

pub enum Outcome {
    Reached(Box<Reached>),
    /// The program cannot be closed, because of what the last function of the chain does.
    Opened(Vec<Link>, Opening),
}

pub struct Reached {
    pub program: Program,
    /// In the order of their files and lines.
    pub warnings: Vec<Warning>,
    pub chains: Chains,
}

/// The program that the request's roots lead to. The same request gives the same program.
pub fn reach(request: &Request) -> Result<Outcome, Error> {
    let mut search = Search {
        request,
        library: Library::new(request.source, request.natives)?,
        guesser: Guesser::new(&request.applications),
        chains: Chains::default(),
        entries: FxHashSet::default(),
        wave: Vec::new(),
        put_off: Some(Vec::new()),
        cold: BTreeSet::new(),
        functions: Vec::new(),
        externals: FxHashMap::default(),
        absent: FxHashMap::default(),
        conditions: Vec::new(),
        prepared: FxHashSet::default(),
        on_load: Vec::new(),
        opening: None,
    };
    search.add_hot_roots()?;
    search.follow_all()?;
    search.add_cold_roots()?;
    search.follow_all()?;
    Ok(match search.opening.take() {
        Some((function, opening)) => {
            Outcome::Opened(search.chains.to_function(&function).unwrap_or_default(), opening)
        }
        None => Outcome::Reached(search.assemble()?.into()),
    })
}

struct Search<'a> {
    request: &'a Request<'a>,
    library: Library<'a>,
    guesser: Guesser,
    chains: Chains,
    /// The functions that have an entry, or will once the wave is done.
    entries: FxHashSet<FunctionName>,
    wave: Vec<FunctionName>,
    /// The cold calls that have been met, as long as the search is for what is hot.
    put_off: Option<Vec<Guess>>,
    cold: BTreeSet<FunctionName>,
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
    /// What has opened an undecided program, which ends the search.
    opening: Option<(FunctionName, Opening)>,
}

impl Search<'_> {
    fn is_open(&self) -> bool {
        self.request.world == World::Open
    }

    fn follow_all(&mut self) -> Result<(), Error> {
        while self.opening.is_none() {
            if self.wave.is_empty() {
                self.add_indirect()?;
            }
            if self.wave.is_empty() {
                break;
            }
            self.follow_wave()?;
        }
        Ok(())
    }

    fn add(&mut self, name: &FunctionName, reason: Reason, from: Option<&FunctionName>) {
        let is_root = matches!(reason, Reason::Root | Reason::Keep);
        let party = |name| self.party(name);
        let is_cold =
            self.put_off.is_some() && !is_root && heat::is_cold_call(from.map(party), party(name));
        self.add_unless_cold(is_cold, name, reason, from);
    }

    fn party<'n>(&self, name: &'n FunctionName) -> heat::Party<'n> {
        (name, self.role(&name.module))
    }

    fn add_unless_cold(
        &mut self,
        is_cold: bool,
        name: &FunctionName,
        reason: Reason,
        from: Option<&FunctionName>,
    ) {
        match &mut self.put_off {
            _ if self.entries.contains(name) => return,
            Some(put_off) if is_cold => {
                return put_off.push(Guess { function: name.clone(), reason, from: from.cloned() });
            }
            Some(_) => {}
            None => _ = self.cold.insert(name.clone()),
        }
        self.entries.insert(name.clone());
        self.chains.add(name, reason, from);
        self.wave.push(name.clone());
    }

    fn add_hot_roots(&mut self) -> Result<(), Error> {
        let request = self.request;
        for root in &request.roots {
            self.add_exports(&root.module, Some((root.name.clone(), root.arity)), Reason::Root)?;
        }
        self.library.load(request.inputs.iter().chain(&request.application_callbacks))?;
        for input in &request.inputs {
            self.add_exports(input, None, Reason::InputExport)?;
        }
        for Keep { module, function } in &request.keep {
            self.add_exports(module, function.clone(), Reason::Keep)?;
        }
        if self.is_open() {
            self.add_code_servers_loops()?;
        }
        request.data.iter().try_for_each(|(_, value)| self.add_data(value))
    }

    fn add_cold_roots(&mut self) -> Result<(), Error> {
        let (put_off, start) = (self.put_off.take().unwrap_or_default(), &self.request.start);
        self.add_exports(&start.module, Some((start.name.clone(), start.arity)), Reason::Root)?;
        for Guess { function, reason, from } in put_off {
            let is_local = from.as_ref().is_some_and(|from| from.module == function.module);
            if self.is_open() && !is_local && !self.is_compiled_when_cold(&function) {
                self.absent.insert(function, ExternalKind::Pruned);
            } else {
                self.add(&function, reason, from.as_ref());
            }
        }
        if self.is_open() { self.add_loaders_needs() } else { Ok(()) }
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
        let is_recursive = || facts.references.iter().any(|it| Some(&it.name) == from);
        let is_main = |from: &FunctionName| {
            self.request.roots.contains(from)
                || (from.name.as_str() == "main" && self.is_input(&from.module))
        };
        let runs_once = from.is_some_and(is_main) && !is_recursive();
        for reference in &facts.references {
            let target = is_users.then(|| self.library.get(&reference.name.module)).flatten();
            if let Some(application) = target.and_then(Module::application) {
                self.guesser.widen_scope(application);
            }
            self.follow(reference, from, runs_once);
        }
        let role = from.map_or(Role::Input, |from| self.role(&from.module));
        self.guesser.learn(facts, &Source { function: from.cloned(), role });
        let Some(from) = from else { return };
        for condition in &facts.conditions {
            self.conditions.push((
                condition.wanted.clone(),
                condition.lambda.clone(),
                from.clone(),
            ));
        }
        if role != Role::Core {
            self.note_opening(from, || Opening::of(from, facts));
        }
    }

    fn note_opening(&mut self, function: &FunctionName, opening: impl FnOnce() -> Option<Opening>) {
        if self.request.world == World::Undecided && self.opening.is_none() {
            self.opening = opening().map(|opening| (function.clone(), opening));
        }
    }

    fn follow(&mut self, reference: &Reference, from: Option<&FunctionName>, runs_once: bool) {
        let Reference { name, how, is_failing, .. } = reference;
        let reason = match (how, from) {
            (_, None) => Reason::Data,
            (Use::Call | Use::Native, _) => Reason::Called,
            (Use::Lambda | Use::ExternalFun, _) => Reason::Fun,
        };
        if *how == Use::Native {
            self.chains.add(name, reason, from);
        } else if self.is_refused(name, from) {
            self.absent.insert(name.clone(), ExternalKind::Undefined);
        } else if from.is_some_and(|from| self.is_left_to_loader(reference, from)) {
            self.absent.insert(name.clone(), ExternalKind::Pruned);
        } else if let Some((module, from)) = policy::explained_module(name).zip(from) {
            self.absent.insert(name.clone(), ExternalKind::Pruned);
            let wanted = Pattern { module: Some(module.into()), name: None, arity: None };
            self.conditions.push((wanted, name.clone(), from.clone()));
        } else if *is_failing || (runs_once && heat::is_output(name)) {
            self.add_unless_cold(true, name, reason, from);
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

    /// Adds what no reached function names outright.
    fn add_indirect(&mut self) -> Result<(), Error> {
        let entries = &self.entries;
        for guess in self.guesser.guess(&mut self.library, |name| !entries.contains(name))? {
            let is_wanted = match (self.put_off.is_some(), self.is_open()) {
                (true, _) => !self.is_idle(&guess),
                (false, true) => {
                    !self.is_idle(&guess) && self.is_compiled_when_cold(&guess.function)
                }
                (false, false) => true,
            };
            if is_wanted {
                self.add(&guess.function, guess.reason, guess.from.as_ref());
            }
        }
        self.add_application_starts();
        for (wanted, function, caller) in std::mem::take(&mut self.conditions) {
            if self.has_reached(&wanted) {
                self.add(&function, Reason::Service, Some(&caller));
            } else {
                self.conditions.push((wanted, function, caller));
            }
        }
        for module in self.module_names() {
            self.prepare(&module)?;
            if self.put_off.is_some() && self.chains.has_module(&module) {
                for &worker in heat::workers(module.as_str()) {
                    self.add_exports(&worker.into(), None, Reason::Service)?;
                }
            }
        }
        Ok(())
    }

    /// Whether a guess has no better ground than common words, such as `inets` and `start`. Only a
    /// closed program, for which a miss is an error, follows it.
    fn is_idle(&self, Guess { function, reason, from }: &Guess) -> bool {
        let application = |name: &FunctionName| self.library.get(&name.module)?.application();
        let is_extension = |name: &FunctionName| self.role(&name.module) == Role::Extension;
        let is_stranger = |from| is_extension(from) && application(from) != application(function);
        match reason {
            Reason::LiveNames => true,
            Reason::DynamicCall => {
                is_extension(function)
                    && application(function).is_some()
                    && from.iter().any(is_stranger)
            }
            _ => false,
        }
    }

    /// One of OTP's applications is hot only if hot code uses it, and not for being started.
    fn add_application_starts(&mut self) {
        let application = |module| self.library.get(module).and_then(Module::application);
        let used: FxHashSet<_> = self.chains.modules().filter_map(application).collect();
        let mut callbacks = self.request.application_callbacks.clone();
        callbacks.retain(|module| {
            let application = self.library.get(module).and_then(Module::application);
            (self.put_off.is_none() && !self.is_open())
                || application.is_none_or(|it| used.contains(it))
        });
        for module in callbacks {
            self.add(&FunctionName::new(module, "start", 2), Reason::Data, None);
        }
    }

    fn has_reached(&self, wanted: &Pattern) -> bool {
        // An open program can reach anything.
        if self.is_open() {
            return true;
        }
        let Some(module) = &wanted.module else { return false };
        let Some(name) = &wanted.name else { return self.chains.has_module(module) };
        let mut arities = wanted.arity.map_or(0..=u8::MAX, |arity| arity..=arity);
        let function = |arity| FunctionName::new(module.clone(), name.clone(), arity);
        arities.any(|arity| self.chains.has_function(&function(arity)))
    }

    /// The modules that the program will know of, in the order of their names.
    fn module_names(&self) -> Vec<Atom> {
        // The code server cannot wait for a module to be loaded, so all that it may call are there.
        let deferred = self.absent.keys().map(|name| &name.module).filter(|module| {
            self.is_open() && self.library.get(module).is_some_and(|it| it.role() == Role::Core)
        });
        let names = self.chains.modules().chain(self.guesser.known_modules()).chain(deferred);
        let mut names: Vec<_> = names.chain(&self.request.loaded).cloned().collect();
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
        let records = module.beam.record_definitions().map_err(|problem| module.blame(problem))?;
        if let Some(function) = module.on_load()?.cloned() {
            self.add(&function, Reason::OnLoad, None);
            self.chains.add(&function, Reason::OnLoad, None);
            self.note_opening(&function, || Some(Opening::RunsOnLoad));
            self.on_load.push(function);
        }
        records.iter().try_for_each(|record| self.add_data(record))
    }
}
