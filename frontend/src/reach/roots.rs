//! Where each of the two searches starts.

use joist_ir::ssa::ExternalKind;
use joist_ir::{Atom, Constant, FunctionName};

use super::facts::Facts;
use super::guess::Guess;
use super::{Reason, Search};
use crate::{Error, Keep};

impl Search<'_> {
    pub(super) fn add_hot_roots(&mut self) -> Result<(), Error> {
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

    pub(super) fn add_cold_roots(&mut self) -> Result<(), Error> {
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
    pub(super) fn add_exports(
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

    pub(super) fn add_data(&mut self, data: &Constant) -> Result<(), Error> {
        let facts = Facts::of_constant(data);
        self.library.load(facts.references.iter().map(|reference| &reference.name.module))?;
        self.learn(&facts, None);
        Ok(())
    }
}
