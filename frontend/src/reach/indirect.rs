//! What the search adds between waves: guesses, met conditions, and what modules need.

use joist_ir::{Atom, FunctionName};
use rustc_hash::FxHashSet;

use super::facts::Pattern;
use super::guess::Guess;
use super::library::{Module, Role};
use super::{Opening, Reason, Search, heat};
use crate::Error;

impl Search<'_> {
    /// Adds what no reached function names outright.
    pub(super) fn add_indirect(&mut self) -> Result<(), Error> {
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
        let is_chosen = |call: &mut Guess| self.guesser.is_live(&call.function.module);
        for call in self.optional.extract_if(.., is_chosen).collect::<Vec<_>>() {
            self.add(&call.function, call.reason, call.from.as_ref());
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

    pub(super) fn has_reached(&self, wanted: &Pattern) -> bool {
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
    pub(super) fn module_names(&self) -> Vec<Atom> {
        // The code server cannot wait for a module to be loaded, so all that it may call are there.
        let deferred = self.absent.keys().map(|name| &name.module).filter(|module| {
            self.is_open() && self.library.get(module).is_some_and(|it| it.role() == Role::Core)
        });
        let names = self.chains.modules().chain(self.guesser.known_modules()).chain(deferred);
        let mut names: Vec<_> = names
            .chain(&self.request.loaded)
            .chain(&self.request.runtime_modules)
            .cloned()
            .collect();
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
