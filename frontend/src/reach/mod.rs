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
mod indirect;
mod library;
mod open_world;
mod opening;
mod policy;
mod private;
mod profiled;
mod roots;
mod warning;

use std::collections::BTreeSet;

use joist_ir::ssa::{ExternalKind, Function, Program};
use joist_ir::{Atom, FunctionName};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

pub use chains::{Chains, Link, Reason};
use facts::{Facts, Pattern, Reference, Use};
use guess::{Guess, Guesser, Source};
use library::{Definition, Library, Module, Role};
pub use opening::Opening;
pub use warning::{Warning, WarningKind};

use crate::{Error, Request, World};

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
    /// What [`Program::leave_to_loader`] can take out, once it is settled what the program carries.
    pub unused: Vec<FunctionName>,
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
        optional: Vec::new(),
        prepared: FxHashSet::default(),
        on_load: Vec::new(),
        opening: None,
    };
    search.add_hot_roots()?;
    search.follow_all()?;
    search.add_cold_roots()?;
    search.follow_all()?;
    if search.is_open() {
        request.profile.map_or(Ok(()), |profile| search.add_profiled(profile))?;
        search.follow_all()?;
        search.add_carried_nifs()?;
        search.follow_all()?;
    }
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
    /// The calls that wait for the name of their module to become live.
    optional: Vec<Guess>,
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
        } else if !self.is_open() && from.is_some_and(|from| policy::is_behind_option(from, name)) {
            self.absent.insert(name.clone(), ExternalKind::Pruned);
            self.optional.push(Guess { function: name.clone(), reason, from: from.cloned() });
        } else if *is_failing || (runs_once && heat::is_output(name)) {
            self.add_unless_cold(true, name, reason, from);
        } else {
            self.add(name, reason, from);
        }
    }

    /// Whether a use goes through the exports and does not find the function there.
    fn is_refused(&self, name: &FunctionName, from: Option<&FunctionName>) -> bool {
        let is_inside = from.is_some_and(|from| from.module == name.module)
            || policy::OVERRIDES.contains(&name.module.as_str());
        !is_inside && self.library.is_private(name)
    }
}
